"""An inverted index of TF-IDF vectors, which finds the nearest of them to other vectors."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dedup_core.base.arrays import Flags, Floats, Ints, frozen, kernel
from dedup_core.base.text.vectors import SLOTS, TokenIds, Vectors, slots_of


class Neighbours(NamedTuple):
    """For each query, a row of the nearest records so far, nearest first. An unfilled place has a cosine of 0."""

    records: Ints
    cosines: Floats

    @classmethod
    def none(cls, queries: int, count: int) -> Self:
        return cls(np.zeros((queries, count), np.int64), np.zeros((queries, count), np.float32))

    def pairs(self) -> tuple[Ints, Ints]:
        """Each query with each of its records."""
        queries, ranks = np.nonzero(self.cosines)
        return queries, self.records[queries, ranks]


class TokenIndex(NamedTuple):
    """For each token slot, the records that hold a token of it."""

    offsets: NDArray[np.uint32]
    ids: TokenIds
    records: NDArray[np.uint32]
    weights: Floats

    @classmethod
    def of(cls, vectors: Vectors, *, only: Vectors | None = None) -> Self:
        """Index some vectors: every token, or `only` those that some queries have."""
        wanted = np.full(SLOTS, only is None)
        if only is not None:
            wanted[slots_of(only.ids)] = True
        return cls(*_invert(*vectors, wanted))

    def search(self, queries: Vectors, sides: tuple[Ints, Ints], first: int, nearest: Neighbours) -> None:
        """Update `nearest` with these records, numbered from `first`. A query skips the records of its own side."""
        _search(*self, *queries, frozen(sides[0]), frozen(sides[1]), first, *nearest)


@kernel
def _invert(
    offsets: Ints, ids: TokenIds, weights: Floats, wanted: Flags
) -> tuple[NDArray[np.uint32], TokenIds, NDArray[np.uint32], Floats]:
    places = np.zeros(SLOTS + 2, np.uint32)
    for token in ids:
        places[(token & (SLOTS - 1)) + 2] += wanted[token & (SLOTS - 1)]
    for slot in range(SLOTS):
        places[slot + 2] += places[slot + 1]
    out_ids, records = np.empty(places[-1], np.uint32), np.empty(places[-1], np.uint32)
    out_weights = np.empty(places[-1], np.float32)
    for record in range(len(offsets) - 1):
        for at in range(offsets[record], offsets[record + 1]):
            slot = ids[at] & (SLOTS - 1)
            if wanted[slot]:
                place = places[slot + 1]
                out_ids[place], records[place], out_weights[place] = ids[at], record, weights[at]
                places[slot + 1] += 1
    return places[:-1], out_ids, records, out_weights


@kernel
def _search(
    slot_offsets: NDArray[np.uint32],
    posted_ids: TokenIds,
    posted_records: NDArray[np.uint32],
    posted_weights: Floats,
    offsets: Ints,
    ids: TokenIds,
    weights: Floats,
    query_sides: Ints,
    record_sides: Ints,
    first: int,
    nearest: Ints,
    cosines: Floats,
) -> None:
    sums, touched = np.zeros(len(record_sides), np.float32), np.empty(len(record_sides) + 1, np.uint32)
    for query in range(len(query_sides)):
        met = np.uint64(0)  # Unsigned indexes spare numba its check for negative ones.
        for at in range(offsets[query], offsets[query + 1]):
            token, weight, slot = ids[at], weights[at], ids[at] & (SLOTS - 1)
            for posting in range(np.uint64(slot_offsets[slot]), np.uint64(slot_offsets[slot + 1])):
                if posted_ids[posting] == token:
                    record = posted_records[posting]
                    so_far, touched[met] = sums[record], record
                    met += np.uint64(so_far == 0)
                    sums[record] = so_far + posted_weights[posting] * weight
        to_beat, last = cosines[query, -1], cosines.shape[1] - 1
        for record in touched[:met]:
            cosine, sums[record] = sums[record], 0
            if cosine >= to_beat and query_sides[query] != record_sides[record]:
                rank = last + 1  # Of two that are equally near, the lower record comes first.
                while rank and (cosines[query, rank - 1], -nearest[query, rank - 1]) < (cosine, -first - record):
                    rank -= 1
                    if rank < last:
                        cosines[query, rank + 1], nearest[query, rank + 1] = cosines[query, rank], nearest[query, rank]
                if rank <= last:
                    cosines[query, rank], nearest[query, rank] = cosine, first + record
                    to_beat = cosines[query, last]
