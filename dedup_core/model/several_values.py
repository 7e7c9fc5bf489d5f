"""Cells that hold several phones or emails, or a phone and its extension."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Hashes, Ints
from dedup_core.base.hashing import MISSING, buffers_of, hash_text
from dedup_core.base.roles import Role
from dedup_core.base.text.rewrite import substitute
from dedup_core.base.text.words import Words
from dedup_core.model.levels import Level, Levels
from dedup_core.records.clean.contacts import EXTENSION

SEVERAL_IN_A_CELL = (Role.PHONE, Role.EMAIL)
_MOST_VALUES = 3


class SeveralValues(NamedTuple):
    values: Hashes
    """A row for each place in a cell, and a column for each node."""
    extensions: Hashes

    @classmethod
    def among(cls, text: pa.Array) -> Self | None:
        """None if no cell holds more than one value."""
        offsets, data = buffers_of(text)
        if not (data[offsets[0] : offsets[-1]] == ord(" ")).any():
            return None
        extensions = pc.struct_field(pc.extract_regex(text, rf" {EXTENSION}(?P<digits>\d+)$"), "digits")
        words, first = Words.of(substitute(text, rf" {EXTENSION}\d+$", "")), np.zeros(len(text), np.int64)
        values = [hash_text(words.between(first + place, first + place + 1)) for place in range(_MOST_VALUES)]
        return cls(np.array(values), hash_text(extensions))

    def mark(self, levels: Levels, left: Ints, right: Ints) -> None:
        """Cells that share any value are equal, unless they name two extensions of it."""
        ours, theirs = self.values[:, None, left], self.values[None, :, right]
        shared = ((ours == theirs) & (ours != MISSING)).any(axis=(0, 1))
        first, second = self.extensions[left], self.extensions[right]
        two_lines = (first != second) & (first != MISSING) & (second != MISSING)
        levels[shared] = np.where(two_lines, Level.SIMILAR, Level.EQUAL)[shared]
