"""Find candidates without the blocking rules: the nodes that are nearest to a query by its rarer tokens.

The base is indexed a part at a time, when first needed. One that is too large to keep indexed is scanned each time.
"""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints
from dedup_core.base.parallel import map_ahead
from dedup_core.base.text.token_index import Neighbours, TokenIndex
from dedup_core.base.text.vectors import Vectors
from dedup_core.model.counts import Counts
from dedup_core.model.neighbours import rarest_tokens
from dedup_core.model.tokens import record_vectors
from dedup_core.query.lookup.overlay import Overlay
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema

_NEIGHBOURS = 20
_VISITS = 4000
"""A query's tokens are followed from the rarest up, until they are expected to lead to this many nodes."""
_PARTS_KEPT = 8


class WordSearch:
    def __init__(self, nodes: Nodes, schema: Schema, counts: Counts) -> None:
        self._nodes, self._schema, self._counts = nodes, schema, counts
        self._index = partial(_index, nodes, schema, counts)
        self._kept = cache(self._index)

    def nearest(self, queries: pa.Table, overlay: Overlay) -> tuple[Ints, Ints]:
        """Positions among some cleaned queries, each with one of its nearest nodes. The overlay's follow the others."""
        visits = _VISITS * self._counts.sampled / max(1, self._nodes.count)
        asked = rarest_tokens(record_vectors(queries, self._schema, self._counts.idf), self._counts, visits)
        found, offsets = Neighbours.none(len(queries), _NEIGHBOURS), self._nodes.offsets
        for part, index in enumerate(self._indexes(asked) if len(asked.ids) else ()):
            sides = np.zeros(len(queries), np.int64), np.ones(offsets[part + 1] - offsets[part], np.int64)
            index.search(asked, sides, int(offsets[part]), found)
        if len(overlay):
            sides = np.zeros(len(queries), np.int64), np.ones(len(overlay), np.int64)
            overlay.words.search(asked, sides, self._nodes.count, found)
        return found.pairs()

    def _indexes(self, asked: Vectors) -> Iterator[TokenIndex]:
        """For each part, an index that has at least these tokens."""
        if len(self._nodes.parts) <= _PARTS_KEPT:
            return map(self._kept, self._nodes.parts)
        return map_ahead(partial(self._index, only=asked), self._nodes.parts)


def _index(nodes: Nodes, schema: Schema, counts: Counts, part: int, only: Vectors | None = None) -> TokenIndex:
    return TokenIndex.of(record_vectors(nodes.read(part), schema, counts.idf), only=only)
