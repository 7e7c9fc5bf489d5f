"""The sorted index that a run leaves, in which lookups and updates find the nodes of some blocks.

An entry is one number: a block's id, with a node in place of its lowest bits. Entries are not compressed, so that a
search reads only the pages that it visits. The rare blocks whose ids agree in all other bits are found as one.
"""

from functools import lru_cache

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, order_of, spans
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import BlockFacts

_BATCH_ENTRIES = 1 << 17
_BATCHES_KEPT = 256
"""A batch is a megabyte."""


def write_index(out: Artifact, number: int, blocks: Hashes, nodes: Ints, node_count: int) -> None:
    """Write one range of sorted blocks, in batches that can be fetched one by one."""
    entries = pa.table({"entry": _entries(blocks, nodes, _node_mask(node_count))})
    out.write_batches(f"index-{number}", entries.schema, entries.to_batches(_BATCH_ENTRIES), plain=True)
    out.write(f"fences-{number}", pa.table({"block": blocks[::_BATCH_ENTRIES]}))


class StoredBlocks:
    def __init__(self, index: Artifact[BlockFacts], node_count: int) -> None:
        fences = [column(index.read(f"fences-{number}"), "block") for number in range(index.facts["ranges"])]
        self._index, self._mask = index, _node_mask(node_count)
        self._fences = np.concatenate(fences) & ~self._mask
        self._places = [(f"index-{number}", at) for number, own in enumerate(fences) for at in range(len(own))]
        self._batch = lru_cache(_BATCHES_KEPT)(self._read)

    def members(self, blocks: Hashes) -> tuple[Ints, Ints]:
        """Positions among `blocks`, each with a node that is in that block. Of an oversized one, only some."""
        order, most = order_of(blocks), self._index.facts["max_block"]
        blocks = blocks[order] & ~self._mask
        # A block may run on past the end of a batch, so the next fence is included.
        firsts = np.searchsorted(blocks, self._fences)
        lasts = np.append(np.searchsorted(blocks, self._fences[1:], side="right"), len(blocks))[: len(firsts)]
        positions, nodes = [order[:0]], [order[:0]]
        for number in np.flatnonzero(firsts < lasts).tolist():
            entries, asked = self._batch(*self._places[number]), slice(firsts[number], lasts[number])
            starts = np.searchsorted(entries, blocks[asked])
            sizes = np.minimum(np.searchsorted(entries, blocks[asked] | self._mask, side="right") - starts, most)
            positions.append(np.repeat(order[asked], sizes))
            nodes.append((entries[spans(starts, sizes)] & self._mask).view(np.int64))
        return np.concatenate(positions), np.concatenate(nodes)

    def _read(self, name: str, number: int) -> Hashes:
        batch = self._index.read_batch(name, number)
        if "node" in batch.column_names:  # Format 1.
            return _entries(column(batch, "block"), column(batch, "node"), self._mask)
        return column(batch, "entry")


def _node_mask(node_count: int) -> np.uint64:
    return np.uint64((1 << node_count.bit_length()) - 1)


def _entries(blocks: Hashes, nodes: Ints, mask: np.uint64) -> Hashes:
    entries = blocks & ~mask
    entries |= nodes.view(np.uint64)
    return entries
