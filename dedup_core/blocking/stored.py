"""The index that a run leaves, in which lookups and updates find the nodes of some blocks.

It is a hash table for each range of block ids. The top bits of an id choose a *slot*, whose entries lie together. An
entry is six bytes: a node, and a hash of its block in the bits that are left. Entries are not compressed, so that a
search reads only the pages that it visits. A few searches in a million also find a node of another block.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dedup_core.base.arrays import Hashes, Ints, column, frozen, kernel, order_of, runs_of
from dedup_core.base.hashing import MISSING, combine, range_of
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import BlockFacts

type _Tags = NDArray[np.uint16]
type _Rests = NDArray[np.uint32]

_SLOT_ENTRIES = 32
_BATCH_SLOTS = 1 << 14
_BATCHES_KEPT = 100
"""A batch is three megabytes."""


class Shape(NamedTuple):
    ranges: int
    nodes: int
    max_block: int

    @property
    def node_mask(self) -> np.uint32:
        return np.uint32((1 << self.nodes.bit_length()) - 1)

    def slots_of(self, blocks: Hashes, slots: int) -> Ints:
        """For the blocks of one range, which has so many slots."""
        tops = blocks >> np.uint64(32) << np.uint64(32)
        return range_of(tops * np.uint64(self.ranges), slots)  # The product wraps around at the start of each range.

    def marks_of(self, blocks: Hashes) -> tuple[_Tags, _Rests]:
        """The two columns of an entry, without its node."""
        hashes = combine(blocks, MISSING)
        return (hashes >> np.uint64(48)).astype(np.uint16), hashes.astype(np.uint32) & ~self.node_mask


def write_index(out: Artifact, number: int, blocks: Hashes, nodes: Ints, shape: Shape) -> None:
    """Write one range of sorted blocks, in batches that can be fetched one by one."""
    starts, batches = _packed(blocks, nodes, shape)
    out.write_batches(f"index-{number}", batches[0].schema, batches, plain=True)
    out.write(f"slots-{number}", pa.table({"start": starts}))


class StoredBlocks:
    def __init__(self, index: Artifact[BlockFacts], node_count: int) -> None:
        self._index, self._shape = index, Shape(index.facts["ranges"], node_count, index.facts["max_block"])
        self._range, self._batch = lru_cache(None)(self._open), lru_cache(_BATCHES_KEPT)(index.read_batch)

    def members(self, blocks: Hashes) -> tuple[Ints, Ints]:
        """Positions among `blocks`, each with a node that is in that block. Of an oversized one, only some."""
        order, shape = order_of(blocks), self._shape
        ranges, (tags, marks) = range_of(blocks[order], shape.ranges), shape.marks_of(blocks)
        positions, nodes = [order[:0]], [order[:0]]
        for start, stop in pairwise(runs_of(ranges).tolist()):
            starts, read_batch = self._range(int(ranges[start]))
            slots = shape.slots_of(blocks[order[start:stop]], len(starts) - 1)
            for first, last in pairwise(runs_of(slots // _BATCH_SLOTS).tolist()):
                own, number = slots[first:last], int(slots[first]) // _BATCH_SLOTS
                batch, asked = read_batch(number), order[start + first : start + last]
                firsts, stops = (starts[own + end] - starts[number * _BATCH_SLOTS] for end in (0, 1))
                entries = frozen(column(batch, "tag")), frozen(column(batch, "rest"))
                found, its_nodes = _scan(*entries, firsts, stops, tags[asked], marks[asked], shape.node_mask)
                positions.append(asked[found])
                nodes.append(its_nodes)
        return np.concatenate(positions), np.concatenate(nodes)

    def _open(self, number: int) -> tuple[Ints, Callable[[int], pa.RecordBatch]]:
        """Where each slot of a range starts, and how to get a batch."""
        if f"slots-{number}.arrow" in self._index.file_names():
            return column(self._index.read(f"slots-{number}"), "start"), partial(self._batch, f"index-{number}")
        entries = self._index.read(f"index-{number}")  # Format 1 has whole ids.
        starts, batches = _packed(column(entries, "block"), column(entries, "node"), self._shape)
        return starts, batches.__getitem__


def _packed(blocks: Hashes, nodes: Ints, shape: Shape) -> tuple[Ints, list[pa.RecordBatch]]:
    most = max(1, shape.max_block)
    if len(surplus := np.flatnonzero(blocks[most:] == blocks[:-most])):
        blocks, nodes = np.delete(blocks, most + surplus), np.delete(nodes, most + surplus)
    slots = len(blocks) // _SLOT_ENTRIES + 1
    starts = np.searchsorted(shape.slots_of(blocks, slots), np.arange(slots + 1))
    tags, marks = shape.marks_of(blocks)
    entries = pa.record_batch({"tag": tags, "rest": marks | nodes.astype(np.uint32)})
    return starts, [entries[start:stop] for start, stop in pairwise([*starts[:-1:_BATCH_SLOTS], len(blocks)])]


@kernel
def _scan(
    tags: _Tags, rests: _Rests, firsts: Ints, stops: Ints, wanted_tags: _Tags, marks: _Rests, node_mask: np.uint32
) -> tuple[Ints, Ints]:
    """Search each block's slot for its entries. The first pass counts them."""
    found = np.empty((2, 0), np.int64)
    for fills in (False, True):
        count = 0
        for block in range(len(firsts)):
            for at in range(firsts[block], stops[block]):
                if tags[at] == wanted_tags[block] and rests[at] ^ marks[block] <= node_mask:
                    if fills:
                        found[0, count], found[1, count] = block, rests[at] & node_mask
                    count += 1
        if not fills:
            found = np.empty((2, count), np.int64)
    return found[0], found[1]
