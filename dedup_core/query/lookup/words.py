"""Find candidates without the blocking rules: the nodes that are nearest to a query by its rarer tokens.

`learn.neighbours` indexes the few and scans the many, once. An open index is asked again and again, so here the many
are indexed, a part at a time and only when first needed. A base too large to keep indexed is scanned each time.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Floats, Ints, offsets_of, order_of, owners_of, runs_of, spans
from dedup_core.base.parallel import map_ahead
from dedup_core.base.text.vectors import TokenIds, slots_of
from dedup_core.model.counts import Counts
from dedup_core.model.tokens import record_vectors
from dedup_core.query.lookup.ranking import best_first, places_in
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema

_NEIGHBOURS = 20
_VISITS = 4000
"""A query's tokens are followed from the rarest up, until they are expected to lead to this many nodes."""
_QUERIES_AT_ONCE = 500
_PARTS_KEPT = 8


class _Postings(NamedTuple):
    """An entry for each token of each record."""

    tokens: TokenIds
    records: Ints
    weights: Floats

    def take(self, entries: Ints | slice) -> _Postings:
        return _Postings(self.tokens[entries], self.records[entries], self.weights[entries])


class WordSearch:
    def __init__(self, nodes: Nodes, schema: Schema, counts: Counts) -> None:
        self._nodes, self._schema, self._counts = nodes, schema, counts
        self._index = partial(_index, nodes, schema, counts)
        self._kept = cache(self._index)

    def nearest(self, queries: pa.Table) -> tuple[Ints, Ints]:
        """Positions among some cleaned queries, each with one of its nearest nodes."""
        asked = self._rarest(_postings(queries, self._schema, self._counts))
        cuts = np.searchsorted(asked.records, np.arange(0, len(queries) + _QUERIES_AT_ONCE, _QUERIES_AT_ONCE))
        best: tuple[Ints, Ints, Floats] = asked.records[:0], asked.records[:0], asked.weights[:0]
        for stored in self._indexes(asked.tokens) if len(asked.tokens) else ():
            found = [
                _cosines(asked.take(chunk), stored, self._nodes.count)
                for chunk in map(slice, cuts[:-1], cuts[1:], strict=True)
            ]
            best = _keep_nearest(*map(np.concatenate, zip(best, *found, strict=True)))
        return best[0], best[1]

    def _indexes(self, tokens: TokenIds) -> Iterator[_Postings]:
        """For each part, an index that has at least these tokens."""
        if len(self._nodes.parts) <= _PARTS_KEPT:
            return map(self._kept, self._nodes.parts)
        return map_ahead(partial(self._index, only=tokens), self._nodes.parts)

    def _rarest(self, asked: _Postings) -> _Postings:
        seen = self._counts.tokens[slots_of(asked.tokens)].astype(np.int64)
        order = order_of(asked.records << 32 | seen)
        visits = offsets_of(seen[order])
        spent = visits[1:] - visits[np.arange(len(order)) - places_in(asked.records)]
        return asked.take(order[spent * self._nodes.count <= _VISITS * self._counts.sampled])


def _postings(records: pa.Table, schema: Schema, counts: Counts) -> _Postings:
    vectors = record_vectors(records, schema, counts.idf)
    return _Postings(vectors.ids, owners_of(vectors.offsets), vectors.weights)


def _index(nodes: Nodes, schema: Schema, counts: Counts, part: int, only: TokenIds | None = None) -> _Postings:
    postings = _postings(nodes.read(part), schema, counts)
    if only is not None:  # Arrow hashes them, where `np.isin` would sort them all.
        postings = postings.take(pc.indices_nonzero(pc.is_in(postings.tokens, pa.array(only))).to_numpy())
    return postings._replace(records=postings.records + nodes.offsets[part]).take(order_of(postings.tokens))


def _cosines(asked: _Postings, stored: _Postings, node_count: int) -> tuple[Ints, Ints, Floats]:
    starts = np.searchsorted(stored.tokens, asked.tokens)
    sizes = np.searchsorted(stored.tokens, asked.tokens, side="right") - starts
    met = spans(starts, sizes)
    pairs = np.repeat(asked.records * node_count, sizes) + stored.records[met]
    order = order_of(pairs)
    firsts = runs_of(pairs[order])[:-1]
    cosines = np.add.reduceat((np.repeat(asked.weights, sizes) * stored.weights[met])[order], firsts)
    queries, nodes = np.divmod(pairs[order[firsts]], node_count)
    return _keep_nearest(queries, nodes, cosines)


def _keep_nearest(queries: Ints, nodes: Ints, cosines: Floats) -> tuple[Ints, Ints, Floats]:
    order = best_first(queries, cosines)
    kept = order[places_in(queries[order]) < _NEIGHBOURS]
    return queries[kept], nodes[kept], cosines[kept]
