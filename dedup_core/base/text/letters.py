"""Whole-column operations on the characters of folded text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Bytes, Flags, Hashes, Ints, inner_kernel, kernel
from dedup_core.base.hashing import buffers_of, hash_spans, is_ascii, text_from
from dedup_core.base.take import text_between

_SPACE = 32


def hash_ends(text: pa.Array | pa.ChunkedArray, length: int) -> Hashes:
    """Hash the first `length` characters of each value, or the last if `length` is negative."""
    offsets, data = buffers_of(text)
    return hash_spans(data, *_ends(offsets, data, length))


def lengths_of(text: pa.Array) -> Ints:
    """How many characters each value has."""
    lengths: Ints = np.diff(buffers_of(text)[0]) if is_ascii(text) else pc.utf8_length(text).to_numpy()
    return lengths


def first_letters(text: pa.Array | pa.ChunkedArray, length: int) -> pa.Array:
    """The first `length` characters of each value."""
    offsets, data = buffers_of(text)
    fits = np.diff(offsets).max(initial=0) <= length
    return text_from(offsets, data) if fits else text_between(data, *_ends(offsets, data, length))


def last_letters(text: pa.Array, length: int) -> pa.Array:
    """The last `length` characters of each value."""
    offsets, data = buffers_of(text)
    return text_between(data, *_ends(offsets, data, -length))


def before(text: pa.Array | pa.ChunkedArray, mark: str) -> pa.Array:
    """Each value up to the first `mark`, an ASCII character; or whole, if it has none.

    >>> before(pa.array(["ann@example.org", "ann"]), "@").to_pylist()
    ['ann', 'ann']
    """
    offsets, data = buffers_of(text)
    return text_between(data, offsets[:-1], _first(offsets, data, ord(mark)))


def onward_from(text: pa.Array | pa.ChunkedArray, mark: str) -> pa.Array:
    """What `before` leaves of each value.

    >>> onward_from(pa.array(["ann@example.org", "ann"]), "@").to_pylist()
    ['@example.org', '']
    """
    offsets, data = buffers_of(text)
    return text_between(data, _first(offsets, data, ord(mark)), offsets[1:])


def holds_any(text: pa.Array | pa.ChunkedArray, marks: str) -> Flags:
    """Which values hold any of these ASCII characters.

    >>> holds_any(pa.array(["a b", "ab", "a;"]), " ;").tolist()
    [True, False, True]
    """
    wanted = np.zeros(256, np.bool_)
    wanted[list(marks.encode())] = True
    return _holds(*buffers_of(text), wanted)


def letter_bags(text: pa.Array | pa.ChunkedArray) -> Hashes:
    """A bit for each character of a value, and another each time that it recurs.

    Two values that share few bits are far apart by any edit distance, which spares comparing them.
    """
    return _bags(*buffers_of(text))


def letter_runs(text: pa.Array | pa.ChunkedArray, length: int) -> tuple[Ints, Hashes]:
    """Hash every run of `length` characters, spaces left out. Returns each value's offsets into the hashes too."""
    offsets, data, starts, ends = _runs(*buffers_of(text), length)
    return offsets, hash_spans(data, starts, ends)


@inner_kernel
def _continues(byte: np.uint8) -> bool:
    return bool(byte & 0xC0 == 0x80)


@kernel
def _ends(offsets: Ints, data: Bytes, length: int) -> tuple[Ints, Ints]:
    starts, ends = offsets[:-1].copy(), offsets[1:].copy()
    step = 1 if length > 0 else -1
    for value in range(len(starts)):
        at, limit = (starts[value], ends[value]) if length > 0 else (ends[value], starts[value])
        left = abs(length)
        while left and at != limit:
            at += step
            left -= at == limit or not _continues(data[at])
        if length > 0:
            ends[value] = at
        else:
            starts[value] = at
    return starts, ends


@kernel
def _first(offsets: Ints, data: Bytes, mark: int) -> Ints:
    found = offsets[:-1].copy()
    for value in range(len(found)):
        while found[value] < offsets[value + 1] and data[found[value]] != mark:
            found[value] += 1
    return found


@kernel
def _bags(offsets: Ints, data: Bytes) -> Hashes:
    bags = np.zeros(len(offsets) - 1, np.uint64)
    for value in range(len(bags)):
        once = twice = thrice = np.uint64(0)
        for at in range(np.uint64(offsets[value]), np.uint64(offsets[value + 1])):
            byte = data[at]
            # The leading bytes of a character beyond ASCII only name its script.
            bit = np.uint64((byte != _SPACE) & (byte < 0xC0)) << np.uint64(byte & 63)
            thrice |= twice & bit
            twice |= once & bit
            once |= bit
        twice = (twice << np.uint64(31)) | (twice >> np.uint64(33))
        thrice = (thrice << np.uint64(45)) | (thrice >> np.uint64(19))
        bags[value] = once | twice | thrice
    return bags


@kernel
def _runs(offsets: Ints, data: Bytes, length: int) -> tuple[Ints, Bytes, Ints, Ints]:
    most = offsets[-1] - offsets[0]
    out, starts, ends = np.empty(most, np.uint8), np.empty(most, np.int64), np.empty(most, np.int64)
    run_offsets = np.zeros(len(offsets), np.int64)
    size = count = 0
    for value in range(len(offsets) - 1):
        first = count
        for at in range(offsets[value], offsets[value + 1]):
            if data[at] != _SPACE:
                if not _continues(data[at]):
                    starts[count] = size
                    count += 1
                out[size] = data[at]
                size += 1
        letters, count = count, min(count, max(first + 1, count - length + 1))
        for run in range(first, count):
            ends[run] = starts[run + length] if run + length < letters else size
        run_offsets[value + 1] = count
    return run_offsets, out[:size], starts[:count], ends[:count]


@kernel
def _holds(offsets: Ints, data: Bytes, wanted: Flags) -> Flags:
    found, value = np.zeros(len(offsets) - 1, np.bool_), 0
    for at in range(offsets[0], offsets[-1]):
        if wanted[data[at]]:
            while offsets[value + 1] <= at:
                value += 1
            found[value] = True
    return found
