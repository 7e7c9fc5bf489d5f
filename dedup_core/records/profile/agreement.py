"""How often pairs of rows agree on a column, against how often they would by chance."""

from math import sqrt
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Floats, Hashes, Ints, order_of
from dedup_core.base.hashing import MISSING
from dedup_core.records.profile.column import Column

FEWEST_PAIRS = 15
DETERMINED = 0.9
SELECTIVE = 0.03
"""Strangers agree less often than this on a column that can confirm a name."""
_DEVIATIONS, _WELL_BELOW = 3, 0.75


class Agreement(NamedTuple):
    """Of the pairs that have a value on both sides, how many agree. Any two values do so with this `chance`."""

    pairs: int
    found: int
    chance: float

    @classmethod
    def of(cls, first: Hashes, second: Hashes, chance: float) -> Self:
        filled = (first != MISSING) & (second != MISSING)
        return cls(int(filled.sum()), int((filled & (first == second)).sum()), chance)

    @property
    def share(self) -> float:
        return self.found / max(1, self.pairs)

    @property
    def kappa(self) -> float:
        """Cohen's: 0 if the pairs agree as often as any two values do, and 1 if they always agree."""
        return (self.share - self.chance + 1e-9) / (1 - self.chance + 1e-9) if self.pairs else 0.0

    @property
    def by_chance(self) -> bool:
        return self.pairs >= FEWEST_PAIRS and abs(self._deviations) <= _DEVIATIONS

    @property
    def above_chance(self) -> bool:
        return self._deviations > _DEVIATIONS

    @property
    def below_chance(self) -> bool:
        return self._deviations < -_DEVIATIONS and self.share < _WELL_BELOW * self.chance

    @property
    def _deviations(self) -> float:
        expected = self.pairs * self.chance
        return (self.found - expected) / sqrt(expected + 1)


def determines(key: Column, other: Column) -> bool:
    """Whether rows that agree on one column agree on the other."""
    first, second = rows_that_agree(key.hashes)
    return Agreement.of(other.hashes[first], other.hashes[second], other.chance).kappa > DETERMINED


def word_overlaps(first: pa.Array, second: pa.Array) -> Floats:
    """For each pair of folded values that are not blank, the share of the shorter's words that the other has."""
    sides = ([set(value.split()) for value in side.to_pylist()] for side in (first, second))
    pairs = [pair for pair in zip(*sides, strict=True) if all(pair)]
    return np.array([len(ours & theirs) / min(len(ours), len(theirs)) for ours, theirs in pairs])


def rows_that_agree(values: Hashes) -> tuple[Ints, Ints]:
    """Pairs of rows with one value, each row with the next that has it."""
    order = order_of(values)
    together = (values[order[1:]] == values[order[:-1]]) & (values[order[1:]] != MISSING)
    return order[1:][together], order[:-1][together]
