"""Score pairs by a weighted sum of fuzzy similarities, each a whole number from 0 to 100."""

import numpy as np
import pyarrow as pa
from rapidfuzz import fuzz, process

from dedup_core.base.arrays import Flags, Floats, Ints, offsets_of, owners_of
from dedup_core.config.matchers import Weighted, WeightedColumn

_PLACES = 6
"""Sums are rounded, so that weights of 0.1 and 0.2 do not make a score above 0.3."""


def above(scores: Floats, threshold: float) -> Flags:
    """Compare at the precision that scores are stored in."""
    return scores.astype(np.float32) > np.float32(threshold)


def members_of(nodes: pa.Table, name: str) -> pa.Array:
    """A column's values as lists: empty for a missing value, and of one member for a single one."""
    return nodes[f"members {name}"].combine_chunks()


class WeightedScorer:
    def __init__(self, nodes: pa.Table, options: Weighted) -> None:
        self._options = options
        columns = [_Column(members_of(nodes, name), column) for name, column in options.columns.items()]
        self._columns = sorted(columns, key=lambda column: (column.scorer != "exact", -column.weight))

    def score(self, left: Ints, right: Ints) -> Floats:
        return self._reaching(left, right, 0)[1]

    def plausible(self, left: Ints, right: Ints) -> tuple[Ints, Floats]:
        kept, scores = self._reaching(left, right, self._options.floor * 100 / self._options.out_of)
        good = above(scores, self._options.floor)
        return kept[good], scores[good]

    def _reaching(self, left: Ints, right: Ints, least: float) -> tuple[Ints, Floats]:
        """Drop a pair as soon as full marks in the other columns could not bring it up to `least` points."""
        kept, points = np.arange(len(left)), np.zeros(len(left))
        for number, column in enumerate(self._columns, 1):
            needed = least - 100 * sum(later.weight for later in self._columns[number:]) - 10**-_PLACES
            cutoff = (needed - points.max(initial=0)) / column.weight - 1
            points += column.weight * column.similarities(left[kept], right[kept], min(max(cutoff, 0), 100))
            kept, points = kept[points >= needed], points[points >= needed]
        return kept, np.round(points * self._options.out_of / 100, _PLACES)


class _Column:
    def __init__(self, lists: pa.Array, options: WeightedColumn) -> None:
        self.weight, self.scorer = options.weight, options.scorer
        self._sizes = np.asarray(lists.value_lengths(), np.int64)
        self._starts = offsets_of(self._sizes)
        distinct = lists.flatten().dictionary_encode()
        self._codes, self._words = np.asarray(distinct.indices), distinct.dictionary.to_numpy(zero_copy_only=False)

    def similarities(self, left: Ints, right: Ints, cutoff: float) -> Floats:
        """The best similarity between a member of each, or 0 if either has none or it is below `cutoff`."""
        offsets = offsets_of(self._sizes[left] * self._sizes[right])
        pairs = owners_of(offsets)
        ours, theirs = np.divmod(np.arange(len(pairs)) - offsets[pairs], self._sizes[right][pairs])
        ours, theirs = self._codes[self._starts[left][pairs] + ours], self._codes[self._starts[right][pairs] + theirs]
        similarities = 100.0 * (ours == theirs)
        if self.scorer != "exact" and (unequal := ours != theirs).any():
            words, scorer = (self._words[ours[unequal]], self._words[theirs[unequal]]), getattr(fuzz, self.scorer)
            similarities[unequal] = process.cpdist(*words, scorer=scorer, score_cutoff=cutoff, dtype=np.float64)
        best = np.zeros(len(left))
        np.maximum.at(best, pairs, np.rint(similarities))
        return best
