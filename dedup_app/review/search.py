"""Find records by any part of their text."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Ints
from dedup_core.base.hashing import buffers_of
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.text import TEXT


class Index:
    """The lower-cased text of each part, end to end. `bytes.find` scans that many times faster than Arrow would."""

    def __init__(self, rows: Rows) -> None:
        self._parts = []
        for part in rows.parts:
            cells = [rows.identity(part)["record_id"], *rows.text(part).columns, pa.scalar("", TEXT)]
            offsets, letters = buffers_of(pc.utf8_lower(pc.binary_join_element_wise(*cells, pa.scalar(" ", TEXT))))
            self._parts.append((part.first_row, offsets, letters.tobytes()))

    def find(self, query: str, most: int) -> list[int]:
        """The first rows that hold every word of the query, in any case and any column."""
        words = [word.encode() for word in pc.utf8_lower(query).as_py().split()]
        found = (first + row for first, offsets, text in self._parts for row in _holding(words, offsets, text))
        return list(islice(found, most)) if words else []


def _holding(words: list[bytes], offsets: Ints, text: bytes) -> Iterator[int]:
    """Each word in turn skips to the next row that has it, so the rarest sets the pace."""
    row = 0
    while row < len(offsets) - 1:
        candidate = row
        for word in words:
            if (at := text.find(word, offsets[row])) < 0:
                return
            row = int(np.searchsorted(offsets, at, side="right")) - 1
        if row == candidate:
            yield row
            row += 1
