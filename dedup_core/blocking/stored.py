"""Find the nodes of some blocks in the sorted index that a run left, fetching only the batches that hold them."""

from functools import lru_cache

import numpy as np

from dedup_core.base.arrays import Hashes, Ints, column, order_of, spans
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import BlockFacts

_BATCHES_KEPT = 256
"""A batch is a megabyte."""


class StoredBlocks:
    def __init__(self, index: Artifact[BlockFacts]) -> None:
        fences = [column(index.read(f"fences-{number}"), "block") for number in range(index.facts["ranges"])]
        self._fences = np.concatenate(fences)
        self._places = [(f"index-{number}", at) for number, own in enumerate(fences) for at in range(len(own))]
        self._most = index.facts["max_block"]
        self._batch = lru_cache(_BATCHES_KEPT)(index.read_batch)

    def members(self, blocks: Hashes) -> tuple[Ints, Ints]:
        """Positions among `blocks`, each with a node that is in that block. Of an oversized one, only some."""
        order = order_of(blocks)
        blocks = blocks[order]
        # A block may run on past the end of a batch, so the next fence is included.
        firsts = np.searchsorted(blocks, self._fences)
        lasts = np.append(np.searchsorted(blocks, self._fences[1:], side="right"), len(blocks))[: len(firsts)]
        positions, nodes = [order[:0]], [order[:0]]
        for number in np.flatnonzero(firsts < lasts).tolist():
            batch, asked = self._batch(*self._places[number]), slice(firsts[number], lasts[number])
            stored = column(batch, "block")
            starts = np.searchsorted(stored, blocks[asked])
            sizes = np.minimum(np.searchsorted(stored, blocks[asked], side="right") - starts, self._most)
            positions.append(np.repeat(order[asked], sizes))
            nodes.append(column(batch, "node")[spans(starts, sizes)])
        return np.concatenate(positions), np.concatenate(nodes)
