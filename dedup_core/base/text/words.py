"""Whole-column operations on the words of folded text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Bytes, Hashes, Ints, frozen, kernel, offsets_of
from dedup_core.base.hashing import buffers_of, hash_spans, hash_text, text_from

_SPACE = 32


@dataclass(frozen=True)
class Words:
    """Word `w` is `data[starts[w]:ends[w]]`, and value `v` has the words from `offsets[v]` to `offsets[v + 1]`."""

    data: Bytes
    offsets: Ints
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, text: pa.Array | pa.ChunkedArray) -> Self:
        offsets, data = buffers_of(text)
        return cls(data, *_split(offsets, data))

    def hashes(self) -> Hashes:
        return hash_spans(self.data, self.starts, self.ends)

    def total(self, numbers: Hashes) -> Hashes:
        """For each value, the sum of its words' numbers: a hash that ignores their order."""
        running = np.zeros(len(numbers) + 1, np.uint64)
        np.cumsum(numbers, out=running[1:])
        return np.diff(running[self.offsets])

    def between(self, first: Ints, last: Ints) -> pa.Array:
        """For each value, its words from position `first` up to but not including `last`."""
        counts = np.diff(self.offsets)
        first, last = np.clip(first, 0, counts), np.clip(last, 0, counts)
        some = first < last
        starts, ends = self.starts[(self.offsets[:-1] + first)[some]], self.ends[(self.offsets[:-1] + last - 1)[some]]
        return Words(self.data, offsets_of(some), starts, ends).joined()

    def with_digits(self) -> tuple[Ints, pa.Array]:
        """The words that hold a digit, each as a value of its own, and every value's offsets among them."""
        first, last = (self.starts[0], self.ends[-1]) if len(self.starts) else (0, 0)  # A slice shares its data.
        digits = first + np.flatnonzero(self.data[first:last] - ord("0") < 10)
        chosen = np.zeros(len(self.starts), np.bool_)
        chosen[np.searchsorted(self.starts, digits, side="right") - 1] = True
        alone = Words(self.data, np.arange(chosen.sum() + 1), self.starts[chosen], self.ends[chosen])
        return offsets_of(chosen)[self.offsets], alone.joined()

    def each(self) -> pa.Array:
        """Every word as a value of its own."""
        return Words(self.data, np.arange(len(self.starts) + 1), self.starts, self.ends).joined()

    def joined(self) -> pa.Array:
        return text_from(*_join(frozen(self.data), self.offsets, self.starts, self.ends))


def replace_words(text: pa.Array, replacements: Mapping[str, str]) -> pa.Array:
    """Replace whole words, or with "" remove them.

    >>> replace_words(pa.array(["the high street", "streets"]), {"street": "st", "the": ""}).to_pylist()
    ['high st', 'streets']
    """
    words = Words.of(text)
    found = WordList(hash_text(pa.array(list(replacements)))).find(words.hashes())
    new_offsets, new_data = buffers_of(pa.array(list(replacements.values())))
    replaced = np.flatnonzero(found >= 0)
    words.starts[replaced] = len(words.data) + new_offsets[found[replaced]]
    words.ends[replaced] = len(words.data) + new_offsets[found[replaced] + 1]
    return Words(np.concatenate([words.data, new_data]), words.offsets, words.starts, words.ends).joined()


class WordList:
    """Distinct hashes in an open-addressed table: several times quicker to look up than by binary search."""

    def __init__(self, hashes: Hashes) -> None:
        self._hashes = frozen(hashes)
        self._slots = _place(self._hashes, 1 << (4 * len(hashes) + 1).bit_length())

    def find(self, hashes: Hashes) -> Ints:
        """Each hash's position in the list, or -1."""
        return _look_up(self._hashes, frozen(self._slots), frozen(hashes))


@kernel
def _place(hashes: Hashes, size: int) -> Ints:
    slots = np.full(size, -1, np.int64)
    for position in range(len(hashes)):
        slot = np.int64(hashes[position] >> np.uint64(8)) & (size - 1)
        while slots[slot] >= 0:
            slot = (slot + 1) & (size - 1)
        slots[slot] = position
    return slots


@kernel
def _look_up(hashes: Hashes, slots: Ints, wanted: Hashes) -> Ints:
    positions = np.empty(len(wanted), np.int64)
    for at in range(len(wanted)):
        slot = np.int64(wanted[at] >> np.uint64(8)) & (len(slots) - 1)
        while slots[slot] >= 0 and hashes[slots[slot]] != wanted[at]:
            slot = (slot + 1) & (len(slots) - 1)
        positions[at] = slots[slot]
    return positions


@kernel
def _split(offsets: Ints, data: Bytes) -> tuple[Ints, Ints, Ints]:
    most = len(offsets)
    for at in range(np.uint64(offsets[0]), np.uint64(offsets[-1])):
        most += data[at] == _SPACE
    word_offsets = np.zeros(len(offsets), np.int64)
    starts, ends = np.empty(most, np.int64), np.empty(most, np.int64)
    count = 0
    for value in range(len(offsets) - 1):
        if offsets[value] < offsets[value + 1]:
            starts[count] = offsets[value]
            for at in range(np.uint64(offsets[value]), np.uint64(offsets[value + 1])):
                ends[np.uint64(count)] = at  # Writing every time is quicker than a branch.
                count += data[at] == _SPACE
            ends[count] = offsets[value + 1]
            for word in range(word_offsets[value], count):
                starts[word + 1] = ends[word] + 1
            count += 1
        word_offsets[value + 1] = count
    return word_offsets, starts[:count], ends[:count]


@kernel
def _join(data: Bytes, offsets: Ints, starts: Ints, ends: Ints) -> tuple[Ints, Bytes]:
    most = 0
    for word in range(len(starts)):
        most += ends[word] - starts[word] + 1
    out = np.empty(most, np.uint8)
    out_offsets = np.zeros(len(offsets), np.int64)
    size = 0
    for value in range(len(offsets) - 1):
        for word in range(offsets[value], offsets[value + 1]):
            if size > out_offsets[value] and starts[word] < ends[word]:
                out[size] = _SPACE
                size += 1
            for at in range(starts[word], ends[word]):
                out[size] = data[at]
                size += 1
        out_offsets[value + 1] = size
    return out_offsets, out[:size]
