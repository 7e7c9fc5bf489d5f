"""Where the rows of two ordered tables lie when one is spliced into the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dedup_core.base.arrays import Flags, Ints, find, offsets_of, order_of
from dedup_core.base.take import take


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

    def keeps(self, rows: Ints) -> Flags:
        return find(self.removed, rows) < 0

    def of_base(self, rows: Ints) -> Ints:
        """Where some of the base's rows are in the result, if it `keeps` them."""
        return rows - np.searchsorted(self.removed, rows) + np.searchsorted(self.before, rows, side="right")

    def of_own(self, rows: Ints) -> Ints:
        return self._places[rows]

    def is_in(self, part: int, own_rows: Ints) -> Flags:
        inside: Flags = self.parts[self._ranks[own_rows]] == part
        return inside

    def merge(self, part: int, base: pa.Table, own: pa.Table, first: int = 0) -> pa.Table:
        """A part of the result, from that of the base and the own rows from the `first` on."""
        start, stop = self.offsets[part : part + 2]
        kept = np.delete(np.arange(stop - start), self.removed[(self.removed >= start) & (self.removed < stop)] - start)
        if not (here := self.parts == part).any() and len(kept) == len(base):
            return base
        places = np.searchsorted(kept, self.before[here] - start)
        both = pa.concat_tables([base, take(own, self.order[here] - first)])
        return take(both, np.insert(kept, places, len(base) + np.arange(len(places))))

    @cached_property
    def _ranks(self) -> Ints:
        return order_of(self.order)

    @cached_property
    def _places(self) -> Ints:
        return (self.before - np.searchsorted(self.removed, self.before) + np.arange(len(self.before)))[self._ranks]
