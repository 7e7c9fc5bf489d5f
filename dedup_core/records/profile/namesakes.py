"""Pairs of rows that name the subject alike. What they agree on shows whose each of the other columns is."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints, places_in, spans
from dedup_core.base.hashing import MISSING, hash_text
from dedup_core.base.roles import Role
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.agreement import Agreement
from dedup_core.records.profile.column import Column

type Pairs = Ints
"""Two rows of positions among the sampled rows."""
_FEW_PER_NAME, _MOST_PAIRS = 3, 3000


class Namesakes:
    """`draw` gives some rows of each name, and a hash of that name. It reads the source, so it waits until needed."""

    def __init__(self, draw: Callable[[], tuple[pa.Table, Hashes]]) -> None:
        self._draw = draw
        self._values: dict[tuple[Column, Role], Hashes] = {}

    @property
    def names(self) -> Hashes:
        return self._sample[1]

    @cached_property
    def few_pairs(self) -> Pairs:
        """A few of each name, so that frequent names do not decide."""
        later = np.flatnonzero((self._ranks > 0) & (self._ranks <= _FEW_PER_NAME))
        return np.array([later - 1, later])

    @cached_property
    def all_pairs(self) -> Pairs:
        """It takes all of them to show that namesakes agree more or less often than a rare chance."""
        rows = np.arange(len(self.names))
        return np.array([spans(rows - self._ranks, self._ranks), np.repeat(rows, self._ranks)])

    def values(self, column: Column, role: Role = Role.CATEGORY) -> Hashes:
        """Each row's value, cleaned for this role."""
        if (column, role) not in self._values:
            self._values[column, role] = hash_text(clean_values(self._sample[0][column.name], role))
        return self._values[column, role]

    def agree(self, column: Column, pairs: Pairs, role: Role = Role.CATEGORY) -> Flags:
        first, second = self.values(column, role)[pairs]
        agree: Flags = (first == second) & (first != MISSING)
        return agree

    def agreement(self, column: Column, pairs: Pairs, role: Role = Role.CATEGORY) -> Agreement:
        first, second = self.values(column, role)[pairs]
        return Agreement.of(first, second, column.chance)

    def words(self, column: Column, pairs: Pairs) -> tuple[pa.Array, pa.Array]:
        first, second = (clean_values(self._sample[0][column.name].take(rows), Role.CATEGORY) for rows in pairs)
        return first, second

    def retyped(self, column: Column, pairs: Pairs) -> Flags:
        """Which pairs have the same words in a column, written differently."""
        first, second = hash_text(self._sample[0][column.name])[pairs]
        retyped: Flags = (first != second) & self.agree(column, pairs)
        return retyped

    @cached_property
    def _ranks(self) -> Ints:
        return places_in(self.names)

    @cached_property
    def _sample(self) -> tuple[pa.Table, Hashes]:
        rows, names = self._draw()
        ranks = places_in(names)
        paired = np.cumsum((ranks > 0) & (ranks <= _FEW_PER_NAME)) <= _MOST_PAIRS
        kept = np.flatnonzero(paired & np.isin(names, names[ranks > 0]))
        return rows.take(kept), names[kept]
