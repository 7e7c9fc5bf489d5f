"""Sparse vectors, and the distances between them. Numbers, objects and the 3-grams of text all become these."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Floats, Hashes, Ints, kernel, offsets_of, order_of, owners_of, runs_of, spans
from dedup_core.base.hashing import combine
from dedup_core.config.matchers import Distance

OF_NUMBERS = ("euclidean", "squared_euclidean", "manhattan")
_CODE_POINT_BITS = np.uint64(21)


class Entries(NamedTuple):
    """Coordinates of vectors, in any order. Those of one owner and key add up."""

    owners: Ints
    keys: Hashes
    values: Floats


def trigrams(text: pa.Array) -> Entries:
    """An entry for each run of three characters, spaces included."""
    lengths = np.asarray(pc.utf8_length(text), np.int64)
    letters = np.frombuffer("".join(text.to_pylist()).encode("utf-32-le"), "<u4").astype(np.uint64)
    counts = np.maximum(lengths - 2, 0)
    starts = spans(offsets_of(lengths)[:-1], counts)
    keys = combine(letters[starts] << _CODE_POINT_BITS | letters[starts + 1], letters[starts + 2])
    return Entries(owners_of(offsets_of(counts)), keys, np.ones(len(keys)))


@dataclass(frozen=True)
class SparseVectors:
    """Vector `v` has the entries from `offsets[v]` to `offsets[v + 1]`, in order of key, and none is zero."""

    offsets: Ints
    keys: Hashes
    values: Floats

    @classmethod
    def of(cls, pieces: Sequence[Entries], count: int) -> Self:
        owners, keys, values = map(np.concatenate, zip(*pieces, strict=True))
        order = order_of(keys)
        order = order[order_of(owners[order])]
        order = order[values[order] != 0]
        starts = runs_of(combine(keys[order], owners[order].view(np.uint64)))[:-1]
        sizes = np.bincount(owners[order[starts]], minlength=count)
        return cls(offsets_of(sizes), keys[order[starts]], np.add.reduceat(values[order], starts))

    def distances(self, distance: Distance, left: Ints, right: Ints) -> Floats:
        """The distance between each two vectors. Where a formula would divide by zero, it is 1."""
        sums = _merge(self.offsets, self.keys, self.values, left, right)
        shared, minima, products, absolute, squared = (sums[:, place] for place in range(5))
        match distance:
            case "euclidean" | "squared_euclidean" | "manhattan":
                return absolute if distance == "manhattan" else np.sqrt(squared) if distance == "euclidean" else squared
            case "jaccard":
                return _unlikeness(shared, self._sizes[left] + self._sizes[right] - shared)
            case "weighted_jaccard":
                return _unlikeness(minima, self._sums[left] + self._sums[right] - minima)
            case "cosine":
                return _unlikeness(products, self._norms[left] * self._norms[right])
            case "dot_product":
                return 1 / np.maximum(products, 1e-10)
        return np.logaddexp(0, -products)

    def jaccard_at_least(self, weighted: bool, left: Ints, right: Ints) -> Floats:
        """A quick lower bound for vectors of counts: each bit in which two sketches differ is a key that one lacks."""
        low, high = (np.bitwise_count(half[left] ^ half[right]) for half in self._sketches)
        unshared, sizes = (low + high).astype(np.float64), self._sums if weighted else self._sizes
        bounds: Floats = 2 * unshared / np.maximum(sizes[left] + sizes[right] + unshared, 1)
        return bounds

    @cached_property
    def _sketches(self) -> Hashes:
        """128 bits for each vector, in two rows. Each of its keys sets one."""
        sketches = np.zeros((2, len(self._sizes)), np.uint64)
        halves, bits = (self.keys >> np.uint64(63)).view(np.int64), np.uint64(1) << (self.keys & np.uint64(63))
        np.bitwise_or.at(sketches, (halves, owners_of(self.offsets)), bits)
        return sketches

    @cached_property
    def _sizes(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def _sums(self) -> Floats:
        return np.bincount(owners_of(self.offsets), self.values, len(self._sizes)).astype(np.float64)

    @cached_property
    def _norms(self) -> Floats:
        return np.sqrt(np.bincount(owners_of(self.offsets), self.values**2, len(self._sizes)))


def _unlikeness(part: Floats, whole: Floats) -> Floats:
    return np.maximum(1 - part / np.where(whole > 0, whole, 1), 0)


@kernel
def _merge(offsets: Ints, keys: Hashes, values: Floats, left: Ints, right: Ints) -> Floats:
    """For each pair, its shared keys, and its sums of minima, products, absolute and squared differences."""
    sums = np.empty((len(left), 5))
    for pair in range(len(left)):
        a, b = offsets[left[pair]], offsets[right[pair]]
        a_end, b_end = offsets[left[pair] + 1], offsets[right[pair] + 1]
        shared = minima = products = absolute = squared = 0.0
        while a < a_end or b < b_end:
            in_a = b == b_end or (a < a_end and keys[a] <= keys[b])
            in_b = a == a_end or (b < b_end and keys[b] <= keys[a])
            x, y = values[a] if in_a else 0.0, values[b] if in_b else 0.0
            shared, minima, products = shared + (in_a and in_b), minima + min(x, y), products + x * y
            absolute, squared = absolute + abs(x - y), squared + (x - y) ** 2
            a, b = a + in_a, b + in_b
        sums[pair] = shared, minima, products, absolute, squared
    return sums
