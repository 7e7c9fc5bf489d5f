"""A random sample of a version's merged pairs and near misses, and what its answers say of precision and recall."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from dedup_core.base.arrays import Floats, Ints, column, offsets_of, order_of, runs_of
from dedup_core.model.model import probability
from dedup_core.query.opened import OpenVersion
from dedup_core.storage.facts import CLUSTER, DECISIONS, SCORE
from dedup_core.store.spot_checks import Estimate, SpotCheck

type RowPair = tuple[int, int]
"""The lower first."""

_MERGED, _NEAR_MISSES = 24, 16
_FEWEST_ANSWERS = 8
_TAIL = 0.05
_DRAWS = 4000
"""Of pairs within an entity or across two, to find a few that count."""
_STEPS = np.arange(-7.0, 2.0)
"""The log-odds to which near misses are rounded. A pair that scores higher was kept apart for a reason."""
_SHIFTS, _SLOPES = (axis.reshape(-1, 1) for axis in np.meshgrid(np.arange(-7, 7, 0.1), np.arange(0, 1.6, 0.1)))
_LOG_PRIOR = -(((_SHIFTS / 2) ** 2 + ((_SLOPES - 0.8) / 0.3) ** 2) / 2).ravel()


@dataclass(frozen=True)
class SpotSample:
    pairs: list[RowPair]
    """Shuffled, so that a pair's place does not give away whether it merged."""
    merged: frozenset[RowPair]
    merged_count: int
    """In the whole version, as are the `near_miss_counts` at each of the steps."""
    near_miss_counts: Floats
    step_of: dict[RowPair, int]

    def graded(self, answers: Mapping[RowPair, bool | None]) -> SpotCheck:
        """The spot check that these answers to some of the pairs make."""
        given = {pair: same for pair in self.pairs if (same := answers.get(pair)) is not None}
        right = [same for pair, same in given.items() if pair in self.merged]
        missed = {pair: same for pair, same in given.items() if pair not in self.merged}
        precision = recall = None
        if right and len(right) >= min(_FEWEST_ANSWERS, len(self.merged)):
            precision = wilson(sum(right), len(right), self.merged_count)
        if (precision or not self.merged_count) and len(missed) >= min(_FEWEST_ANSWERS, len(self.step_of)):
            recall = self._recall(precision, missed)
        listed = [(*pair, answers[pair]) for pair in self.pairs if pair in answers]
        return SpotCheck(answers=listed, precision=precision, recall=recall)

    def _recall(self, precision: Estimate | None, missed: dict[RowPair, bool]) -> Estimate | None:
        """So few answers cannot tell the share of matches at each score, so they shift and tilt the model's curve."""
        rates = probability(_SHIFTS + _SLOPES * _STEPS)
        asked = rates[:, [self.step_of[pair] for pair in missed]]
        belief = np.exp(_LOG_PRIOR) * np.where(list(missed.values()), asked, 1 - asked).prod(axis=1)
        unasked = self.near_miss_counts - np.bincount([self.step_of[pair] for pair in missed], minlength=len(_STEPS))
        misses = sum(missed.values()) + np.quantile(
            rates @ unasked, [0.5, 1 - _TAIL, _TAIL], weights=belief, method="inverted_cdf"
        )
        if not precision:  # Nothing merged.
            return Estimate(0, 0, 0, len(missed)) if any(missed.values()) else None
        found = self.merged_count * np.array([precision.share, precision.low, precision.high])
        share, low, high = (found / np.maximum(found + misses, 1e-9)).round(4).tolist()
        return Estimate(share, low, high, precision.answers + len(missed))


def wilson(right: int, asked: int, population: int) -> Estimate:
    """Wilson's interval with a continuity correction, for a sample drawn without replacement.

    >>> str(wilson(22, 24, 10_000)), str(wilson(3, 4, 4))
    ('92% (75% to 99%)', '75% (75% to 75%)')
    """
    share, unseen = right / asked, 1 - asked / population
    spread = NormalDist().inv_cdf(1 - _TAIL) ** 2 * unseen / asked

    def bound(sign: int) -> float:
        edge = min(1, max(0, share + sign * unseen / (2 * asked)))
        reach = (spread * edge * (1 - edge) + spread**2 / 4) ** 0.5
        return round(float((edge + spread / 2 + sign * reach) / (1 + spread)), 4)

    return Estimate(round(share, 4), bound(-1), bound(1), asked)


def draw_sample(opened: OpenVersion, seed: int = 0) -> SpotSample:
    """The same pairs whenever it is asked. None of them was decided, since those taught the model or bound it.

    Merged pairs are all equally likely, and spread evenly over their entities' scores. A near miss is any pair of
    records from two entities between which a pair was scored; those that scored higher are likelier.
    """
    random, entities = np.random.default_rng(seed), _Entities(opened)
    decided = opened.artifact(DECISIONS).read("pairs")
    left, right = np.sort([column(decided, "left_row"), column(decided, "right_row")], axis=0).tolist()
    taken = set(zip(left, right, strict=True))

    def drawn(first: Ints, second: Ints, sizes: Floats | Ints, count: int) -> Iterator[tuple[int, RowPair]]:
        ends = np.cumsum(sizes)
        points = (np.arange(count) + random.random()) * ends[-1:].sum() / max(1, count)
        for at in np.searchsorted(ends, points, side="right").tolist():
            if pair := entities.draw(first[at], second[at], random, lambda pair: pair not in taken):
                taken.add(pair)
                yield at, pair

    whole = np.argsort(entities.confidence, kind="stable")
    within = entities.pairs_within()[whole]
    merged = frozenset(pair for _, pair in drawn(whole, whole, within, min(_MERGED, int(within.sum()))))
    first, second, steps = _neighbours(opened, entities)
    across = entities.pairs_across(first, second)
    count = min(_MERGED + _NEAR_MISSES - len(merged), int(across.sum()))
    chances = across * np.sqrt(probability(_STEPS[steps]))
    step_of = {pair: int(steps[at]) for at, pair in drawn(first, second, chances, count)}
    pairs = sorted([*merged, *step_of])
    random.shuffle(pairs)
    return SpotSample(pairs, merged, int(within.sum()), np.bincount(steps, across, len(_STEPS)), step_of)


class _Entities:
    """A version's entities, numbered from zero. In a link, only the pairs across sources count."""

    def __init__(self, opened: OpenVersion) -> None:
        clusters, parts = opened.version.artifact(CLUSTER), opened.rows.parts
        members = [clusters.read(f"members-{at}", ["cluster", "confidence"]) for at in range(len(parts))]
        cluster, confidence = (
            np.concatenate([column(part, name) for part in members]) for name in ("cluster", "confidence")
        )
        _, self.of_row, self.sizes = np.unique(cluster, return_inverse=True, return_counts=True)
        self.confidence = np.bincount(self.of_row, np.nan_to_num(confidence)) / self.sizes
        self._rows, self._offsets = order_of(self.of_row), offsets_of(self.sizes)
        self._sides, self._by_source = np.arange(len(cluster)), list[Ints]()
        if opened.config.link:
            self._sides = opened.sources_of(self._sides)
            self._by_source = [
                np.bincount(self.of_row[self._sides == source], minlength=len(self.sizes))
                for source in range(len(opened.source_names))
            ]

    def pairs_within(self) -> Ints:
        uncounted = sum(sizes**2 for sizes in self._by_source) if self._by_source else self.sizes
        return np.asarray((self.sizes**2 - uncounted) // 2)

    def pairs_across(self, first: Ints, second: Ints) -> Ints:
        return self.sizes[first] * self.sizes[second] - sum(sizes[first] * sizes[second] for sizes in self._by_source)

    def draw(
        self, first: int, second: int, random: np.random.Generator, wanted: Callable[[RowPair], bool]
    ) -> RowPair | None:
        """A record of each entity, which may be the same entity."""
        ends = np.sort(
            [self._rows[self._offsets[at] + random.integers(self.sizes[at], size=_DRAWS)] for at in (first, second)],
            axis=0,
        )
        left, right = ends[:, self._sides[ends[0]] != self._sides[ends[1]]].tolist()
        return next(filter(wanted, zip(left, right, strict=True)), None)


def _neighbours(opened: OpenVersion, entities: _Entities) -> tuple[Ints, Ints, Ints]:
    """Each two entities between which a pair was scored, and the step of the best such pair, the lowest first."""
    version, clusterer, count = opened.version, opened.clusterer, len(entities.sizes)
    rows = np.concatenate([column(opened.nodes.read(part, ["row"]), "row") for part in opened.nodes.parts])
    keys = []
    for part in opened.nodes.parts:
        scored = version.artifact(SCORE).read(f"pairs-{part}", ["left", "right", "log_odds"])
        copies = version.artifact(CLUSTER).read(f"copies-{part}")
        ends = [np.append(rows[column(scored, end)], column(copies, f"{end}_row")) for end in ("left", "right")]
        first, second = np.sort(entities.of_row[ends], axis=0)
        scores = np.append(column(scored, "log_odds"), column(copies, "log_odds"))
        # A configured matcher's scores are no probabilities, so they all count as doubtful.
        log_odds = scores if opened.matcher.learns else np.where(clusterer.suggests(scores), 0, -3)
        steps = np.clip(np.round(log_odds - _STEPS[0]), 0, len(_STEPS) - 1).astype(np.int64)
        keys.append(np.unique(((first * count + second) * len(_STEPS) + steps)[first != second]))
    pairs, steps = np.divmod(np.unique(np.concatenate(keys)), len(_STEPS))
    best = runs_of(pairs)[1:] - 1
    best = best[np.argsort(steps[best], kind="stable")]
    return *np.divmod(pairs[best], count), steps[best]
