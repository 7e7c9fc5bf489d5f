"""Measure a version against truth. Pairs are counted from the sizes of groups, and never listed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dedup_core.base.arrays import Flags, Ints, column, find, spans
from dedup_core.blocking.buckets import read_bucket
from dedup_core.blocking.search import count_pairs
from dedup_core.query.opened import OpenVersion
from dedup_core.query.truth import read_truth
from dedup_core.storage.facts import DECISIONS, SCORE


@dataclass(frozen=True)
class Figures:
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Missed:
    """True pairs that lie in two entities, by the stage that lost them."""

    blocking: int
    """They were never compared."""
    scoring: int
    """They scored below the merge threshold."""
    clustering: int
    """They scored enough, but other records, a decision or a hard rule kept them apart."""


@dataclass(frozen=True)
class Evaluation:
    records: int
    """Those that have a known entity. No others count."""
    absent: int
    """Lines of the truth whose record the run did not have."""
    labelled_pairs: int
    """Pairs that were labelled or decided, and so are left out of every figure."""
    across_sources: bool
    """Whether the pairwise figures count only pairs across sources, as they do when the truth covers exactly two."""
    pairwise: Figures
    b_cubed: Figures
    true_pairs: int
    found_pairs: int
    wrong_pairs: int
    missed: Missed


@dataclass(frozen=True)
class _Known:
    """The records of the truth. Each array gives every record a number, which those of one group share."""

    true: Ints
    found: Ints
    sources: Ints
    nodes: Ints
    labelled: Ints
    """The two ends of each labelled pair, as positions among these records."""

    @cached_property
    def right(self) -> Ints:
        return _both(self.true, self.found)

    @cached_property
    def across_sources(self) -> bool:
        return len(np.unique(self.sources)) == 2

    def pairs_within(self, groups: Ints) -> int:
        """How many pairs that count lie in one group."""
        within_a_source = self._unlabelled_pairs(_both(groups, self.sources)) if self.across_sources else 0
        return self._unlabelled_pairs(groups) - within_a_source

    def fellows(self, groups: Ints) -> Ints:
        """The size of each record's group, less the records that it was labelled with."""
        labelled = self.labelled[:, self._labelled_within(groups)]
        return np.bincount(groups)[groups] - np.bincount(labelled.ravel(), minlength=len(groups))

    def _unlabelled_pairs(self, groups: Ints) -> int:
        return count_pairs(np.bincount(groups)) - int(self._labelled_within(groups).sum())

    def _labelled_within(self, groups: Ints) -> Flags:
        within: Flags = groups[self.labelled[0]] == groups[self.labelled[1]]
        return within


def evaluate(opened: OpenVersion, truth_url: str) -> Evaluation:
    """Compare a version's entities with a table of `source`, `id` and `entity`, which may cover only some records."""
    rows, entities, absent = read_truth(truth_url, opened.rows)
    decided = opened.artifact(DECISIONS).read("pairs")
    ends = np.array([find(rows, column(decided, f"{end}_row")) for end in ("left", "right")])
    labelled = ends[:, (ends >= 0).all(axis=0)]
    known = _Known(entities, opened.clusters_of(rows), opened.sources_of(rows), opened.nodes.of_rows(rows), labelled)
    true, found, right = map(known.pairs_within, (known.true, known.found, known.right))
    precision, recall = (
        float(np.mean(known.fellows(known.right) / known.fellows(of))) for of in (known.found, known.true)
    )
    return Evaluation(
        records=len(rows),
        absent=absent,
        labelled_pairs=labelled.shape[1],
        across_sources=known.across_sources,
        pairwise=Figures(_share(right, found), _share(right, true), _share(2 * right, found + true)),
        b_cubed=Figures(precision, recall, 2 * precision * recall / (precision + recall)),
        true_pairs=true,
        found_pairs=found,
        wrong_pairs=found - right,
        missed=_by_stage(opened, known, true - right),
    )


class _Holdings:
    """How many records of each group each node holds."""

    def __init__(self, nodes: Ints, groups: Ints) -> None:
        self._width = int(groups.max()) + 1
        self._codes, self._counts = np.unique(nodes * self._width + groups, return_counts=True)

    def pairs_between(self, left: Ints, right: Ints) -> int:
        """Over all these pairs of nodes, the pairs of a record from each that share a group."""
        starts, stops = (np.searchsorted(self._codes, (left + end) * self._width) for end in (0, 1))
        ours = spans(starts, stops - starts)
        theirs = find(self._codes, np.repeat(right, stops - starts) * self._width + self._codes[ours] % self._width)
        return int((self._counts[ours] * self._counts[theirs])[theirs >= 0].sum())


class _MissedCounter:
    """Counts the missed pairs of records that lie between nodes. A node's copies may differ in truth and in entity."""

    def __init__(self, known: _Known, node_count: int) -> None:
        self._node_count = node_count
        self._true, self._right = _Holdings(known.nodes, known.true), _Holdings(known.nodes, known.right)
        self.involved = np.zeros(node_count, np.bool_)
        self.involved[known.nodes[known.fellows(known.true) > known.fellows(known.right)]] = True
        self._sides = np.arange(node_count)
        if known.across_sources:
            self._sides[known.nodes] = known.sources
        self._across_sources = known.across_sources
        low, high = np.sort(known.nodes[known.labelled], axis=0)  # A labelled record has a node to itself.
        self._labelled = np.sort(low * node_count + high)

    def between(self, left: Ints, right: Ints) -> int:
        counted = self.involved[left] & self.involved[right] & (self._sides[left] != self._sides[right])
        counted &= find(self._labelled, left * self._node_count + right) < 0
        return self._missed(left[counted], right[counted])

    def within(self, nodes: Ints) -> int:
        return 0 if self._across_sources else self._missed(nodes, nodes) // 2

    def _missed(self, left: Ints, right: Ints) -> int:
        return self._true.pairs_between(left, right) - self._right.pairs_between(left, right)


def _by_stage(opened: OpenVersion, known: _Known, missed: int) -> Missed:
    counter, merges = _MissedCounter(known, opened.nodes.count), opened.clusterer.merges
    repeated = np.flatnonzero(counter.involved & (np.bincount(known.nodes, minlength=opened.nodes.count) > 1))
    compared = counter.within(repeated) + sum(counter.between(*pairs) for pairs in _compared_pairs(opened))
    scored_enough = counter.within(repeated[merges(opened.weigh(repeated, repeated).log_odds)])
    for part in opened.nodes.parts:
        pairs = opened.artifact(SCORE).read(f"pairs-{part}")
        pairs = pairs.filter(merges(column(pairs, "log_odds")))
        scored_enough += counter.between(column(pairs, "left"), column(pairs, "right"))
    return Missed(blocking=missed - compared, scoring=compared - scored_enough, clustering=scored_enough)


def _compared_pairs(opened: OpenVersion) -> Iterator[tuple[Ints, Ints]]:
    index = opened.index
    for bucket, slots in enumerate(index.facts["slots"]):
        nodes, blocks = read_bucket(index, bucket)
        numbers = column(nodes, "node")
        sides = column(nodes, "source").astype(np.int64) if opened.config.link else numbers
        yield from ((numbers[left], numbers[right]) for left, right, _ in blocks.emit(0, slots, sides))


def _both(first: Ints, second: Ints) -> Ints:
    """The groups of records that agree on both numbers."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 1.0
