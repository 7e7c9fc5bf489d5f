"""Where the rows of two ordered tables lie when one is spliced into the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dedup_core.base.arrays import Flags, Ints, offsets_of, order_of
from dedup_core.base.take import take_either


@dataclass(frozen=True)
class Interleaving:
    """The base's table is in parts, and so is the result. The other table's rows are called *own*.

    >>> letters = Interleaving.by_key([np.array([1, 3]), np.array([5, 7])], np.array([1]), np.array([9, 2]))
    >>> letters.of_base(np.array([0, 2, 3])).tolist(), letters.of_own(np.array([0, 1])).tolist(), letters.sizes.tolist()
    ([0, 2, 3], [4, 1], [2, 3])
    """

    offsets: Ints
    """Of the base's parts."""
    removed: Ints
    """The base's rows that are left out, ascending."""
    order: Ints
    """The own rows in the order of the result. `before` and `parts` follow it."""
    before: Ints
    """The row of the base that each precedes, which may be the one after the last of its part."""
    parts: Ints

    @classmethod
    def by_key(cls, keys: Sequence[NDArray[Any]], removed: Ints, own: NDArray[Any]) -> Self:
        """For a base that is in order of a key, which is given part by part."""
        offsets, order = offsets_of(np.array(list(map(len, keys)))), np.argsort(own, kind="stable")
        before = np.searchsorted(np.concatenate(keys), own[order])
        return cls(offsets, removed, order, before, np.searchsorted(offsets[1:-1], before, side="right"))

    @property
    def sizes(self) -> Ints:
        """Of the result's parts."""
        kept = np.diff(self.offsets - np.searchsorted(self.removed, self.offsets))
        return kept + np.bincount(self.parts, minlength=len(kept))

    def of_base(self, rows: Ints) -> Ints:
        """Where some of the base's rows are in the result, or -1 for those that it leaves out."""
        return self._base_places[rows]

    def of_own(self, rows: Ints) -> Ints:
        return self._places[rows]

    def is_in(self, part: int, own_rows: Ints) -> Flags:
        inside: Flags = self.parts[self._ranks[own_rows]] == part
        return inside

    def merge(self, part: int, base: pa.Table, own: pa.Table, first: int = 0, rows: Ints | None = None) -> pa.Table:
        """A part of the result or some `rows` of it, from that part of the base and the own rows from `first` on."""
        start, stop = self.offsets[part : part + 2]
        removed = self.removed[(self.removed >= start) & (self.removed < stop)] - start
        here, kept = self.parts == part, np.delete(np.arange(stop - start), removed)
        positions = np.insert(kept, np.searchsorted(kept, self.before[here] - start), ~(self.order[here] - first))
        return take_either(base, own, positions if rows is None else positions[rows])

    @cached_property
    def _ranks(self) -> Ints:
        return order_of(self.order)

    @cached_property
    def _base_places(self) -> Ints:
        places = np.full(self.offsets[-1], -1)
        places[np.delete(np.arange(len(places)), self.removed)] = np.delete(np.arange(self.sizes.sum()), self._places)
        return places

    @cached_property
    def _places(self) -> Ints:
        return (self.before - np.searchsorted(self.removed, self.before) + np.arange(len(self.before)))[self._ranks]
