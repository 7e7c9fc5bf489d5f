"""The register lists every record that a store has seen, so that one can be told again under another id.

It holds each record's lasting `key`, its `source`, the hash of its id as `name`, whether it is `absent` from the input,
and a hash of each cell. Only the absent are stored, as the parent's rows give the others.
A run lays its own rows beside these, and pairs the two off.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dedup_core.base.arrays import Flags, Hashes, Ints, column, find, order_of, owners_of, runs_of
from dedup_core.base.hashing import MISSING, buffers_of, combine, hash_one, hash_text
from dedup_core.inputs.header import fold_name

_INITIAL = np.uint64(0xFF)
_LOW_HALF = np.uint64(0xFFFFFFFF)


def cell_name(name: str) -> str:
    """What the register calls a user's column."""
    return f"cell {fold_name(name)}"


def hash_cells(text: pa.ChunkedArray) -> Hashes:
    """Hash values regardless of case and padding. The low byte is the value's first, which a typo seldom changes."""
    plain = pc.utf8_lower(pc.utf8_trim_whitespace(text))
    hashes, (offsets, data) = hash_text(plain), buffers_of(plain)
    initials = np.append(data, np.uint8(0))[offsets[:-1]]
    return np.where(hashes == MISSING, MISSING, hashes & ~_INITIAL | initials)


@dataclass(frozen=True)
class Columns:
    """The cells by which records are told apart. Each mask has a row for every source and a column for every cell."""

    cells: Sequence[str]
    shared: Flags
    """The source had this column before, and has it now."""
    evidence: Flags
    """It is shared, and describes the entity, as a time of export does not."""
    telling: Flags
    """It is evidence, and strangers seldom agree in it."""

    def fingerprints(self, records: pa.Table, mask: Flags) -> Hashes:
        """A hash of each record's source and of its cells under a mask, or MISSING if all those are blank."""
        sources, total = column(records, "source"), np.zeros(len(records), np.uint64)
        for at in np.flatnonzero(mask.any(axis=0)).tolist():
            values = column(records, self.cells[at])
            total += combine(values, hash_one(self.cells[at])) * (mask[sources, at] & (values != MISSING))
        return np.where(total == MISSING, MISSING, combine(total, sources.astype(np.uint64)))

    def all_but_one(self, sources: Flags) -> list[Flags]:
        """For each column of these sources' evidence, their evidence without it."""
        evidence, cells = self.evidence & sources[:, None], np.arange(len(self.cells))
        return [evidence & (cells != at) for at in cells[evidence.any(axis=0)]]

    def identical(self, old: pa.Table, new: pa.Table) -> Flags:
        same: Flags = self.fingerprints(old, self.evidence) == self.fingerprints(new, self.evidence)
        return same

    def nearly_identical(self, old: pa.Table, new: pa.Table) -> Flags:
        """Whether each pair differs in one cell at most, and agrees in two that tell, and the record was present."""
        first, second, sources = self._matrix(old), self._matrix(new), column(new, "source")
        differing = ((first != second) & self.evidence[sources]).sum(axis=1)
        agreeing = ((first == second) & (first != MISSING) & self.telling[sources]).sum(axis=1)
        close: Flags = (differing <= 1) & (agreeing >= 2) & ~column(old, "absent")
        return close

    def maybe_edited(self, old: pa.Table, new: pa.Table) -> Flags:
        """Whether each pair of namesakes can be one record. It cannot, if it differs in all of its telling cells.

        A record that was present may have been edited, so that takes two cells, and a typo in each does not count.
        """
        first, second = self._matrix(old), self._matrix(new)
        compared = (first != MISSING) & (second != MISSING) & self.telling[column(new, "source")]
        agree, start_apart = compared & (first == second), compared & ((first ^ second) & _INITIAL != 0)
        unproven = (compared.sum(axis=1) < 2) | ~start_apart.any(axis=1)
        possible: Flags = agree.any(axis=1) | unproven & ~column(old, "absent")
        return possible

    def _matrix(self, records: pa.Table) -> NDArray[np.uint64]:
        cells = np.array([column(records, name) for name in self.cells], np.uint64)
        return cells.reshape(len(self.cells), len(records)).T


def pair_off(records: pa.Table, hashes: Hashes) -> tuple[Ints, Ints]:
    """Pair records of the register, whose `row` is -1, with rows of the input that have the same hash, one to one.

    Where several share a hash, records that were present go first, and names and keys settle the rest.
    """
    sides, known = [], column(records, "row") < 0
    for side in (known, ~known):
        members = np.flatnonzero(side & (hashes != MISSING))
        for order in (column(records, "key"), column(records, "absent"), hashes):
            members = members[order_of(order[members])]
        runs = runs_of(hashes[members])
        ranks = np.arange(len(members)) - runs[owners_of(runs)]
        sides.append((members, combine(hashes[members], ranks.astype(np.uint64))))
    (old, old_places), (new, new_places) = sides
    order = order_of(old_places)
    found = find(old_places[order], new_places)
    return old[order[found[found >= 0]]], new[found >= 0]


def unused_keys(wanted: Hashes, taken: Hashes) -> Hashes:
    """The wanted keys, each changed until it is not taken. The high half stays, and with it the key's group."""
    keys, taken = wanted.copy(), np.sort(taken)
    while len(clashes := np.flatnonzero(find(taken, keys) >= 0)):
        keys[clashes] = keys[clashes] & ~_LOW_HALF | combine(keys[clashes], MISSING) & _LOW_HALF
    return keys
