"""Sparse TF-IDF vectors over hashed tokens, and their cosines."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dedup_core.base.arrays import Floats, Hashes, Ints, frozen, kernel, offsets_of

SLOTS = 1 << 20
"""Tokens are counted by the low bits of their id. Two that collide share a count, but never match each other."""

_BYTES_AT_ONCE = 1 << 20
"""On the way to its vector, a letter takes a hundred bytes."""
_PILE_BITS = 18
"""Token ids that differ only in so many low bits are in one pile."""

type TokenIds = NDArray[np.uint32]


class Tokens(NamedTuple):
    """The tokens of each value in a column: `hashes[offsets[v]:offsets[v + 1]]`, and how much each counts."""

    offsets: Ints
    hashes: Hashes
    weight: float | Floats = 1.0
    """One weight for the column, or one for each value."""


class Vectors(NamedTuple):
    """Vector `v` has the ascending `ids[offsets[v]:offsets[v + 1]]`, and `weights` of unit length."""

    offsets: Ints
    ids: TokenIds
    weights: Floats

    @classmethod
    def joined(cls, pieces: Iterable[Self]) -> Self:
        """The vectors of one or more pieces, end to end."""
        offsets, ids, weights = zip(*pieces, strict=True)
        sizes = np.concatenate([np.diff(own) for own in offsets])
        return cls(offsets_of(sizes), np.concatenate(ids), np.concatenate(weights))


def slots_of(hashes: Hashes | TokenIds) -> Ints:
    return (hashes & (SLOTS - 1)).astype(np.int64)


def vectorise[Values: pa.Array | pa.Table](
    values: Values, tokens_of: Callable[[Values], Sequence[Tokens]], idf: Floats
) -> Vectors:
    """One vector for each row of a column or table, from all its tokens. A repeated token counts once, at its best."""
    step = max(1, len(values) * _BYTES_AT_ONCE // max(1, values.nbytes))
    return Vectors.joined(_vectorise(tokens_of(values[at : at + step]), idf) for at in range(0, len(values) or 1, step))


def _vectorise(columns: Sequence[Tokens], idf: Floats) -> Vectors:
    offsets = offsets_of(sizes := np.sum([np.diff(tokens.offsets) for tokens in columns], axis=0))
    packed, filled = np.empty(offsets[-1], np.uint64), offsets[:-1].copy()
    for tokens in columns:
        weights = np.broadcast_to(np.asarray(tokens.weight, np.float32), len(filled))
        _pack(frozen(tokens.offsets), frozen(tokens.hashes), frozen(weights), packed, filled)
    _sort_each(offsets, packed, int(sizes.max(initial=0)))
    return Vectors(*_weigh(offsets, packed, frozen(idf)))


def cosines(vectors: Vectors, left: Ints, right: Ints) -> Floats:
    """The cosine of each pair of vectors."""
    return _cosines(*vectors, frozen(left), frozen(right))


@kernel
def _pack(offsets: Ints, hashes: Hashes, weights: Floats, packed: Hashes, filled: Ints) -> None:
    for row in range(len(filled)):
        weight = np.uint64(weights[row] * 65536)
        for at in range(offsets[row], offsets[row + 1]):
            packed[filled[row]] = hashes[at] << np.uint64(32) | weight
            filled[row] += 1


@kernel
def _sort_each(offsets: Ints, packed: Hashes, longest: int) -> None:
    """Sort each vector by token. Tokens are hashes, so dealing them into piles leaves insertion little to do."""
    places, dealt, one = np.empty(2 * longest + 1, np.uint64), np.empty(longest, np.uint64), np.uint64(1)
    for row in range(len(offsets) - 1):
        own = packed[offsets[row] : offsets[row + 1]]
        piles, half = np.uint64(2 * len(own)), np.uint64(32)
        for number in range(piles + one):
            places[number] = 0
        for token in own:
            places[((token >> half) * piles >> half) + one] += one
        for number in range(piles):
            places[number + one] += places[number]
        for token in own:
            pile = (token >> half) * piles >> half
            dealt[places[pile]] = token
            places[pile] += one
        for last in range(len(own)):
            at, token = np.uint64(last), dealt[last]
            while at and own[at - one] > token:
                own[at] = own[at - one]
                at -= one
            own[at] = token


@kernel
def _weigh(offsets: Ints, packed: Hashes, idf: Floats) -> tuple[Ints, TokenIds, Floats]:
    ids, weights = np.empty(len(packed), np.uint32), np.empty(len(packed), np.float32)
    out_offsets = np.zeros(len(offsets), np.int64)
    size = 0
    for row in range(len(offsets) - 1):
        end = offsets[row + 1]
        for at in range(offsets[row], end):  # Of equal tokens the last, which weighs most, stays.
            token = packed[at] >> np.uint64(32)
            ids[size], weights[size] = token, np.uint32(packed[at])
            size += (at + 1 == end) | (packed[min(at + 1, end - 1)] >> np.uint64(32) != token)
        length = 1e-12
        for at in range(np.uint64(out_offsets[row]), np.uint64(size)):
            weights[at] *= idf[ids[at] & np.uint32(SLOTS - 1)]
            length += weights[at] ** 2
        scale = 1 / np.sqrt(length)
        for at in range(np.uint64(out_offsets[row]), np.uint64(size)):
            weights[at] *= scale
        out_offsets[row + 1] = size
    return out_offsets, ids[:size], weights[:size]


@kernel
def _cosines(offsets: Ints, ids: TokenIds, weights: Floats, left: Ints, right: Ints) -> Floats:
    """Look each right token up among the left ones. In a merge of the two, each step would wait for the last."""
    products, firsts, indexed = np.zeros(len(left), np.float32), np.zeros(1 << 32 - _PILE_BITS, np.uint32), -1
    for pair in range(len(left)):
        start, stop = offsets[left[pair]], offsets[left[pair] + 1]
        own, own_weights, last = ids[start:stop], weights[start:stop], np.uint64(stop - start - 1)
        if start == stop:
            continue
        if left[pair] != indexed:  # What earlier vectors left in other piles leads to no equal token.
            indexed = left[pair]
            for at in range(len(own) - 1, -1, -1):
                firsts[own[at] >> _PILE_BITS] = at
        product = 0.0
        for theirs in range(np.uint64(offsets[right[pair]]), np.uint64(offsets[right[pair] + 1])):
            token = ids[theirs]
            mine = min(np.uint64(firsts[token >> _PILE_BITS]), last)
            while 0 < (own[mine] ^ token) < 1 << _PILE_BITS and mine < last:
                mine += np.uint64(1)
            product += own_weights[mine] * weights[theirs] * np.float32(own[mine] == token)
        products[pair] = product
    return products
