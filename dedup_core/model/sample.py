"""A weighted sample that stands for all the pairs of a table.

Random pairs hold almost no matches, so they stand only for the pairs that are nobody's near neighbours.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Floats, Ints, column, runs_of
from dedup_core.base.hashing import combine
from dedup_core.base.parallel import even_spans, fan_out
from dedup_core.model.competition import MOST_RIVALRY, rivalry
from dedup_core.model.counts import Counts
from dedup_core.model.features import Comparer, Evidence
from dedup_core.model.frequent_people import FrequentPeople
from dedup_core.model.neighbours import nearest
from dedup_core.model.transliteration import Transliteration
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact

_ANCHORS = 5000
_SEARCHED_IN_FULL = 200_000
_NEAR_PAIRS = 80_000
_RANDOM_PAIRS = 40_000
_FEWEST_TASK_PAIRS, _TASK_PAIRS = 20_000, 45_000
_GOOD_CANDIDATE, _NO_CANDIDATE = 0, -16.0


@dataclass(frozen=True)
class PairSample:
    anchor: Ints
    other: Ints
    weight: Floats
    """How many of the table's pairs each stands for."""
    near: Flags
    evidence: Evidence
    node_count: int
    labels: Floats
    """1 for a pair labelled as a match, 0 for one labelled as none, and NaN for the rest."""
    reach: float
    """How many of the table's pairs each of the `distinct_near_pairs` stands for."""
    sources: tuple[Ints, Ints]
    """Of the two ends."""
    rivalry_limits: Floats
    """As `rivalry` takes them."""

    def distinct_near_pairs(self) -> Ints:
        """The positions of the near pairs, each once although either end may have found the other."""
        near = np.flatnonzero(self.near)[::-1]  # A labelled pair comes last, and is the one to keep.
        low, high = np.sort([self.anchor[near], self.other[near]], axis=0)
        return near[np.unique(low * self.node_count + high, return_index=True)[1]]

    def only(self, pairs: Ints) -> PairSample:
        own = {name: getattr(self, name)[pairs] for name in ("anchor", "other", "weight", "near", "labels")}
        sources = self.sources[0][pairs], self.sources[1][pairs]
        return replace(self, **own, evidence=self.evidence.of(pairs), sources=sources)

    def rivalry(self, pairs: Ints, log_odds: Floats) -> Floats:
        """What these distinct pairs lose by competing with each other."""
        sources = self.sources[0][pairs], self.sources[1][pairs]
        return rivalry(self.anchor[pairs], self.other[pairs], log_odds, sources, self.rivalry_limits)

    def two_best(self, log_odds: Floats, source: int) -> tuple[Floats, Floats]:
        """For each anchor outside a source, the log-odds of its best two candidates there. The pairs are distinct."""
        ends: Ints = np.append(self.anchor, self.other)
        chosen = (np.append(*self.sources[::-1]) == source) & np.isin(ends, self.anchor)
        ends, scores = ends[chosen], np.maximum(np.tile(log_odds, 2)[chosen], _NO_CANDIDATE)
        order = np.lexsort((-scores, ends))
        runs, ranked = runs_of(ends[order]), np.append(scores[order], _NO_CANDIDATE)
        return ranked[runs[:-1]], np.where(np.diff(runs) > 1, ranked[runs[:-1] + 1], _NO_CANDIDATE)

    def allowing_for_duplicates(self, log_odds: Floats) -> PairSample:
        """The sample with its rivalry eased in the sources that hold duplicates, going by these rough log-odds.

        If more records of one source have a good candidate in another than the reverse, the surplus are second matches.
        """
        good, count = self.near & (log_odds > _GOOD_CANDIDATE), len(self.rivalry_limits)
        _, firsts = np.unique((self.anchor * count + self.sources[1])[good], return_index=True)
        kinds = (self.sources[0] * count + self.sources[1])[good][firsts]
        found = np.bincount(kinds, minlength=count * count).reshape(count, count)
        noise = 3 + 0.03 * found + 2 * np.sqrt((found + found.T) * (1 - 1 / max(1, self.reach)))
        second_matches = (found.T - found - noise) / np.maximum(found.T, 1)
        return replace(self, rivalry_limits=-np.log(np.maximum(second_matches, np.exp(-MOST_RIVALRY))))


def possible_pairs(sizes_by_source: list[int], *, across_sources: bool) -> int:
    """How many pairs a table has.

    >>> possible_pairs([3, 4], across_sources=True), possible_pairs([3, 4], across_sources=False)
    (12, 21)
    """
    within = sum(size * size for size in sizes_by_source) if across_sources else sum(sizes_by_source)
    return (sum(sizes_by_source) ** 2 - within) // 2


def sample_pairs(nodes: Nodes, schema: Schema, counted: Artifact, labelled: pa.Table, *, link: bool) -> PairSample:
    """Draw the sample. An anchor that has copies is paired with itself; `labelled` pairs come last."""
    # Twice the anchors in a quarter of a large table find half the matches, for a third of the work. Rivals, which
    # linking learns from, must be sought in all of it.
    searched = nodes.count if link else max(min(nodes.count, _SEARCHED_IN_FULL), nodes.count // 4)
    anchors = range(min(nodes.count, _ANCHORS * min(2, nodes.count // max(1, searched))))
    count = min(100, _NEAR_PAIRS // max(1, len(anchors)))
    anchor, neighbour = nearest(anchors, count, nodes, schema, counted, across_sources=link, among=searched)
    first, second = _random_pairs(nodes, len(anchors) * schema.of_people, link)  # Only the mixture needs them.
    frequent = FrequentPeople.load(counted)
    distant = ~np.isin(first * nodes.count + second, anchor * nodes.count + neighbour)
    distant &= ~frequent.are_one(first, second)
    anchor, neighbour = np.compress(~np.isin(anchor, frequent.surplus()), [anchor, neighbour], axis=1)
    # These weigh nothing in the fit. They are drawn so that blocking is made to cover them.
    unweighted = np.array(frequent.surplus_pairs())
    unweighted = unweighted[:, (unweighted[0] < len(anchors)) & (not link)]
    near_weight = nodes.count**2 / max(1, 2 * len(anchors) * searched)
    distant_pairs = possible_pairs(nodes.artifact.facts["by_source"], across_sources=link) - near_weight * len(anchor)
    copied = np.flatnonzero((column(nodes.sample(len(anchors)), "copies") > 1) & (not link))
    strata: list[tuple[Ints, Ints, float]] = [
        (anchor, neighbour, near_weight),
        (unweighted[0], unweighted[1], 0),
        (copied, copied, nodes.count / max(1, len(anchors))),
        (first[distant], second[distant], max(0, distant_pairs) / max(1, int(distant.sum()))),
        (column(labelled, "left"), column(labelled, "right"), near_weight * min(1, 500 / max(1, len(labelled)))),
    ]
    lefts, rights, each_weighs = zip(*strata, strict=True)
    left, right, sizes = np.concatenate(lefts), np.concatenate(rights), [len(ends) for ends in lefts]
    weights, near = np.repeat(each_weighs, sizes), np.repeat([True, True, True, False, True], sizes)
    labels = np.append(np.full(sum(sizes[:-1]), np.nan), column(labelled, "match"))
    reach = nodes.count**2 / max(1, len(anchors) * (2 * searched - len(anchors)))
    evidence = compare_nodes(left, right, nodes, schema, counted)
    sources = sources_of_ends(left, right, nodes)
    limits = np.full([len(nodes.artifact.facts["by_source"])] * 2, MOST_RIVALRY)
    return PairSample(left, right, weights, near, evidence, nodes.count, labels, reach, sources, limits)


def sources_of_ends(left: Ints, right: Ints, nodes: Nodes) -> tuple[Ints, Ints]:
    """The source of each end of some pairs of nodes."""
    first, second = (column(nodes.take(ends, ["source"]), "source").astype(np.int64) for ends in (left, right))
    return first, second


def compare_nodes(
    first: Ints,
    second: Ints,
    nodes: Nodes,
    schema: Schema,
    counted: Artifact,
    transliteration: Transliteration | None = None,
) -> Evidence:
    """The feature vectors of any pairs of nodes."""
    pairs = np.sort([first, second], axis=0)
    pieces = [
        pairs[:, span.start : span.stop] for span in even_spans(len(first), fewest=_FEWEST_TASK_PAIRS, most=_TASK_PAIRS)
    ]
    compared = fan_out(_compare, pieces, nodes, schema, counted, transliteration)
    return Evidence(*(np.hstack(arrays) for arrays in zip(*compared, strict=True)))


def _compare(
    pairs: Ints, nodes: Nodes, schema: Schema, counted: Artifact, transliteration: Transliteration | None
) -> Evidence:
    distinct, positions = np.unique(pairs, return_inverse=True)
    return Comparer(nodes.take(distinct), schema, Counts.load(counted), transliteration).compare(
        *positions.reshape(2, -1)
    )


def _random_pairs(nodes: Nodes, pool: int, link: bool) -> tuple[Ints, Ints]:
    draws = combine(np.arange(_RANDOM_PAIRS * bool(pool), dtype=np.uint64), np.uint64(0))
    first, second = np.divmod(np.unique(draws % np.uint64(max(1, pool * pool))).astype(np.int64), max(1, pool))
    sides = nodes.take(np.arange(pool), ["source"])["source"].to_numpy() if link else np.arange(pool)
    apart = sides[first] != sides[second]
    return first[apart], second[apart]
