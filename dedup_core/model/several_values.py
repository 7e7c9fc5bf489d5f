"""Cells that hold several phones or emails, or a phone and its extension."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Flags, Hashes, Ints
from dedup_core.base.hashing import MISSING, hash_text
from dedup_core.base.roles import Role
from dedup_core.base.text.letters import holds_any
from dedup_core.base.text.rewrite import substitute
from dedup_core.base.text.words import Words
from dedup_core.model.levels import Level, Levels
from dedup_core.records.clean.contacts import EXTENSION

SEVERAL_IN_A_CELL = (Role.PHONE, Role.EMAIL)
_MOST_VALUES = 3


class SeveralValues(NamedTuple):
    compound: Flags
    """Which nodes have more than one value."""
    values: Hashes
    """A row for each place in a cell, and a column for each node."""
    extensions: Hashes

    @classmethod
    def among(cls, text: pa.Array, hashes: Hashes) -> Self | None:
        """None if no cell holds more than one value."""
        if not (compound := holds_any(text, " ")).any():
            return None
        values, extensions = np.zeros((_MOST_VALUES, len(text)), np.uint64), np.zeros(len(text), np.uint64)
        values[0], cells = hashes, text.filter(compound)
        extensions[compound] = hash_text(pc.struct_field(pc.extract_regex(cells, rf" {EXTENSION}(?P<n>\d+)$"), "n"))
        words, first = Words.of(substitute(cells, rf" {EXTENSION}\d+$", "")), np.zeros(len(cells), np.int64)
        for place in range(_MOST_VALUES):
            values[place, compound] = hash_text(words.between(first + place, first + place + 1))
        return cls(compound, values, extensions)

    def mark(self, levels: Levels, left: Ints, right: Ints) -> None:
        """Cells that share any value are equal, unless they name two extensions of it."""
        pairs = np.flatnonzero(self.compound[left] | self.compound[right])
        ours, theirs = self.values[:, None, left[pairs]], self.values[None, :, right[pairs]]
        pairs = pairs[((ours == theirs) & (ours != MISSING)).any(axis=(0, 1))]
        first, second = self.extensions[left[pairs]], self.extensions[right[pairs]]
        two_lines = (first != second) & (first != MISSING) & (second != MISSING)
        levels[pairs] = np.where(two_lines, Level.SIMILAR, Level.EQUAL)
