"""The optimal string alignment distance between pairs of values of a text column."""

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from dedup_core.base.arrays import Bytes, Ints, kernel
from dedup_core.base.hashing import buffers_of

_FEWEST_FOR_KERNEL = 2000
_STRINGS_AT_ONCE = 4096
"""Few enough that Python's allocator reuses their memory."""


def edit_distances(first: pa.Array, second: pa.Array) -> Ints:
    """How many letters must be added, dropped, changed or swapped with the next to turn each value into the other.

    rapidfuzz needs Python strings, which take five times as long to make and compare, and hold the interpreter. So
    where there are many pairs, those that are short and ASCII are measured where they lie.

    >>> edit_distances(pa.array(["marta", "zoë"]), pa.array(["matras", "zoe"])).tolist()
    [2, 1]
    """
    many = len(first) >= _FEWEST_FOR_KERNEL
    edits = _short_distances(*buffers_of(first), *buffers_of(second)) if many else np.full(len(first), -1)
    others = np.flatnonzero(edits < 0)
    for start in range(0, len(others), _STRINGS_AT_ONCE):
        some = others[start : start + _STRINGS_AT_ONCE]
        ours, theirs = (text.take(some).to_pylist() for text in (first, second))
        edits[some] = cpdist(ours, theirs, scorer=OSA.distance, dtype=np.int32)
    return edits


@kernel
def _short_distances(offsets: Ints, data: Bytes, other_offsets: Ints, other_data: Bytes) -> Ints:
    """Hyyrö's bit-parallel algorithm (2003). It gives -1 for a pair that it cannot measure."""
    edits, places, one = np.empty(len(offsets) - 1, np.int64), np.zeros(256, np.uint64), np.uint64(1)
    for pair in range(len(edits)):
        ours = data[offsets[pair] : offsets[pair + 1]]
        theirs = other_data[other_offsets[pair] : other_offsets[pair + 1]]
        if not 0 < len(ours) <= 64:
            edits[pair] = -1
            continue
        seen, distance, last = 0, np.int64(len(ours)), np.uint64(len(ours) - 1)
        for at in range(len(ours)):
            places[ours[at]] |= one << np.uint64(at)
            seen |= ours[at]
        rising, falling, level, before = ~np.uint64(0), np.uint64(0), np.uint64(0), np.uint64(0)
        for letter in theirs:
            equal = places[letter]
            swapped = (~level & equal) << one & before
            level = ((equal & rising) + rising ^ rising) | equal | falling | swapped
            up, down = falling | ~(level | rising), level & rising
            distance += np.int64(up >> last & one) - np.int64(down >> last & one)
            up, down = up << one | one, down << one
            rising, falling, before = down | ~(level | up), up & level, equal
            seen |= letter
        for letter in ours:
            places[letter] = 0
        edits[pair] = distance if seen < 128 else -1
    return edits
