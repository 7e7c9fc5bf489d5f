"""Find records by any part of their text, folded as the matcher folds it."""

import mmap
import re
from collections.abc import Sequence
from tempfile import TemporaryFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_app.review.differences import Span
from dedup_core.base.arrays import Ints
from dedup_core.base.hashing import buffers_of, text_from
from dedup_core.base.text.fold import fold
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.text import TEXT

_SCHEMA = pa.schema({"text": TEXT})


class Index:
    """The folded text of every record. It is mapped from a nameless temporary file, so it need not fit in memory."""

    def __init__(self, rows: Rows) -> None:
        with TemporaryFile() as file:
            with pa.ipc.new_file(file, _SCHEMA) as writer:
                for part in rows.parts:
                    cells = map(_searchable, [rows.identity(part)["record_id"], *rows.text(part).columns])
                    writer.write_batch(
                        pa.record_batch([pc.binary_join_element_wise(*cells, pa.scalar("|", TEXT))], _SCHEMA)
                    )
            file.flush()
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._parts, self._text = rows.parts, pa.ipc.open_file(pa.py_buffer(mapped))

    def find(self, words: Sequence[str]) -> Ints:
        """The rows that hold every one of the `words_of` a query, in any column."""
        found = [np.zeros(0, np.int64)]
        for number, part in enumerate(self._parts if words else ()):
            text, rows = self._text.get_batch(number)["text"], part.first_row + np.arange(part.size)
            for word in sorted(words, key=len, reverse=True):
                # A folded word has no special characters, and RE2 finds it faster than `match_substring` does.
                holds = pc.match_substring_regex(text, word)
                text, rows = text.filter(holds), rows[holds.to_numpy(zero_copy_only=False)]
            found.append(rows)
        return np.concatenate(found)


def words_of(query: str) -> list[str]:
    """What to look for.

    >>> words_of("O’Brien, JOSÉ 886-996-9077 12")
    ['obrien', 'jose', '8869969077', '12']
    """
    return " ".join(_searchable(pa.array(query.split(), TEXT)).to_pylist()).split()


def found_in(value: str, words: Sequence[str]) -> list[Span]:
    """A value in spans, with those of its words marked that hold one of the `words_of` a query."""
    if not words:
        return [Span(value, False)]
    # A number that is written in groups counts as one word. Every other piece is the space between two words.
    pieces = re.split(r"((?<![\d\s)])\s+|\s+(?![\s\d(]))", value)
    marked = pc.match_substring_regex(_searchable(pa.array(pieces, TEXT)), "|".join(words))
    return list(map(Span, pieces, marked.to_pylist(), strict=True))


def _searchable(text: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Folded, and without the spaces between digits, so that a number is found however it was grouped."""
    offsets, letters = buffers_of(fold(text))
    digits = (letters >= ord("0")) & (letters <= ord("9"))
    kept = np.ones(len(letters), np.bool_)
    kept[1:-1] = ~(digits[:-2] & (letters[1:-1] == ord(" ")) & digits[2:])
    return text_from(offsets - np.searchsorted(np.flatnonzero(~kept), offsets), letters[kept])
