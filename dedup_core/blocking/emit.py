"""Emit each candidate pair once, by the rule of Dedoop (Kolb, Thor and Rahm).

Two nodes may share many blocks. Every node carries its sorted block ids, and the pair is emitted only in the smallest
that they share, so shards need no word with each other. A block of `n` nodes has `n(n-1)/2` *slots*, one for each pair;
the slots of all blocks, end to end, can be cut anywhere, even inside a block.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from dedup_core.base.arrays import Flags, Hashes, Ints, frozen, kernel, offsets_of, owners_of, runs_of, sorted_by_hash

_CHUNK_SLOTS = 1 << 18
_SLACK = 0.02


class Pairs(NamedTuple):
    """`left` is below `right`. Both are positions among the index's nodes."""

    left: Ints
    right: Ints
    block: Hashes


@dataclass(frozen=True)
class BlockIndex:
    """Some blocks and their nodes."""

    node_offsets: Ints
    node_blocks: Hashes
    """Each node's block ids in order, including those of blocks that this index does not hold."""
    ids: Hashes
    offsets: Ints
    members: Ints

    @classmethod
    def of(cls, node_offsets: Ints, node_blocks: Hashes, held: Flags) -> Self:
        """The index of those blocks, among `node_blocks`, that are `held`."""
        blocks, members = sorted_by_hash(node_blocks.compress(held), owners_of(node_offsets).compress(held))
        offsets = runs_of(blocks)
        return cls(frozen(node_offsets), frozen(node_blocks), blocks[offsets[:-1]], offsets, members)

    @cached_property
    def _slot_offsets(self) -> Ints:
        sizes = np.diff(self.offsets)
        return offsets_of(sizes * (sizes - 1) // 2)

    def visited(self, start: int, stop: int) -> Flags:
        """Which nodes are in a block that has any of the slots from `start` to `stop`."""
        first, last = np.searchsorted(self._slot_offsets, [start, stop - 1], side="right")
        visited = np.zeros(len(self.node_offsets) - 1, np.bool_)
        visited[self.members[self.offsets[first - 1] : self.offsets[last]]] = True
        return visited

    def emit(self, start: int, stop: int, sides: Ints) -> Iterator[Pairs]:
        """The pairs of the slots from `start` to `stop`, in chunks. Two nodes of the same side are no pair."""
        slot_offsets = self._slot_offsets
        arrays = (self.node_offsets, self.node_blocks, self.ids, self.offsets, self.members, frozen(sides))
        for first in range(start, stop, _CHUNK_SLOTS):
            block = int(np.searchsorted(slot_offsets, first, side="right")) - 1
            yield Pairs(*_emit(*arrays, block, first - int(slot_offsets[block]), min(_CHUNK_SLOTS, stop - first)))


def slot_ranges(slots_by_bucket: list[int], shard: int, shard_count: int) -> list[tuple[int, int, int]]:
    """A shard's equal share of all the slots, as (bucket, start, stop). No bucket is opened for a sliver.

    >>> slot_ranges([10, 0, 20], 0, 2), slot_ranges([999, 1001], 0, 2)
    ([(0, 0, 10), (2, 0, 5)], [(0, 0, 999)])
    """
    borders = [0, *accumulate(slots_by_bucket)]

    def cut(number: int) -> int:
        exact = borders[-1] * number // shard_count
        nearest = min(borders, key=lambda border: abs(border - exact))
        return nearest if abs(nearest - exact) < _SLACK * borders[-1] / shard_count else exact

    start, stop = cut(shard), cut(shard + 1)
    ranges = []
    for bucket, slots in enumerate(slots_by_bucket):
        if max(start, 0) < min(stop, slots):
            ranges.append((bucket, max(start, 0), min(stop, slots)))
        start, stop = start - slots, stop - slots
    return ranges


@kernel
def _emit(
    node_offsets: Ints,
    node_blocks: Hashes,
    ids: Hashes,
    offsets: Ints,
    members: Ints,
    sides: Ints,
    block: int,
    skip: int,
    slots: int,
) -> tuple[Ints, Ints, Hashes]:
    left, right, blocks = np.empty(slots, np.int64), np.empty(slots, np.int64), np.empty(slots, np.uint64)
    first = offsets[block]
    while skip >= offsets[block + 1] - first - 1:
        skip -= offsets[block + 1] - first - 1
        first += 1
    second = first + 1 + skip
    count = 0
    for _ in range(slots):
        while second >= offsets[block + 1]:
            first += 1
            second = first + 1
            block += first == offsets[block + 1]
        a, b = members[first], members[second]
        second += 1
        if sides[a] != sides[b]:
            mine, theirs = np.uint64(node_offsets[a]), np.uint64(node_offsets[b])
            while node_blocks[mine] != node_blocks[theirs]:
                behind = node_blocks[mine] < node_blocks[theirs]
                mine += np.uint64(behind)
                theirs += np.uint64(not behind)
            left[count], right[count], blocks[count] = a, b, ids[block]
            count += node_blocks[mine] == ids[block]
    return left[:count], right[:count], blocks[:count]
