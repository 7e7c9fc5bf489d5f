"""Find each of some anchor nodes' nearest neighbours in the whole table, by TF-IDF cosine."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints, column, offsets_of, order_of, owners_of
from dedup_core.base.parallel import even_spans, fan_out
from dedup_core.base.text.token_index import Neighbours, TokenIndex
from dedup_core.base.text.vectors import Vectors, slots_of
from dedup_core.model.counts import Counts
from dedup_core.model.tokens import record_vectors
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact

_VISITS, _NODES_PER_VISIT = 8000, 200
"""How many nodes an anchor's tokens may lead to: so many, or in a large table one in so many."""
_BETWEEN_SCRIPTS = 2.5
"""So many times more are needed where names agree only in their sounds, which are all common."""
_ALL_VISITS = 250_000_000
"""Past 30,000 anchors each gets fewer, or the search would take most of a run."""
_TASK_NODES = 250_000
_FEWEST_TASK_NODES = 20_000
_INDEXED_BYTES, _ASKING_BYTES = 1 << 23, 1 << 20
"""How much of the nodes is indexed at once, and how much is made into queries at once."""


def nearest(
    anchors: range | Ints,
    count: int,
    nodes: Nodes,
    schema: Schema,
    counted: Artifact,
    *,
    across_sources: bool,
    among: int | None = None,
) -> tuple[Ints, Ints]:
    """Pairs of an anchor and one of its `count` nearest nodes, by anchor and then nearest first.

    With `among`, only that many nodes, from the first, are searched.
    """
    spans = even_spans(nodes.count if among is None else among, fewest=_FEWEST_TASK_NODES, most=_TASK_NODES)
    visits = visits_for(len(anchors), nodes, schema, across_sources)
    found = fan_out(scan, spans, anchors, count, visits, nodes, schema, counted, across_sources)
    neighbours, cosines = (np.hstack(arrays) for arrays in zip(*found, strict=True))
    best = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
    positions, others = Neighbours(*(np.take_along_axis(each, best, axis=1) for each in (neighbours, cosines))).pairs()
    return np.asarray(anchors, np.int64)[positions], others


def visits_for(anchors: int, nodes: Nodes, schema: Schema, across_sources: bool) -> float:
    """How many nodes each anchor's tokens may lead to. A link can spare none, as most may be of the anchor's source."""
    visits = _VISITS if across_sources else min(_VISITS, _ALL_VISITS / max(1, anchors))
    return max(visits * _BETWEEN_SCRIPTS**schema.two_scripts, nodes.count / _NODES_PER_VISIT)


def scan(
    span: range,
    anchors: range | Ints,
    count: int,
    visits: float,
    nodes: Nodes,
    schema: Schema,
    counted: Artifact,
    across_sources: bool,
) -> Neighbours:
    """The anchors' nearest among a span of the nodes, found by one task."""
    counts = Counts.load(counted)
    anchored = nodes.between(anchors.start, anchors.stop) if isinstance(anchors, range) else nodes.take(anchors)
    sampled_visits = visits * counts.sampled / max(1, nodes.count)
    vectors = (record_vectors(some, schema, counts.idf) for _, some in _slices(anchored, _ASKING_BYTES))
    queries = Vectors.joined(rarest_tokens(some, counts, sampled_visits) for some in vectors)
    found, anchor_sides = Neighbours.none(len(anchors), count), _sides(anchored, anchors, across_sources)
    for skipped, chunk in _slices(nodes.between(span.start, span.stop), _INDEXED_BYTES):
        first = span.start + skipped
        index = TokenIndex.of(record_vectors(chunk, schema, counts.idf), only=queries)
        index.search(
            queries, (anchor_sides, _sides(chunk, range(first, first + len(chunk)), across_sources)), first, found
        )
    return found


def rarest_tokens(queries: Vectors, counts: Counts, visits: float) -> Vectors:
    """Each query's tokens from the rarest up, until they are expected to lead to this many of the sampled records."""
    owners, seen = owners_of(queries.offsets), counts.tokens[slots_of(queries.ids)].astype(np.int64)
    order = order_of(owners << 32 | seen)
    spent = offsets_of(seen[order])
    kept = order[spent[1:] - spent[queries.offsets[owners]] <= visits]
    sizes = np.bincount(owners[kept], minlength=len(queries.offsets) - 1)
    return Vectors(offsets_of(sizes), queries.ids[kept], queries.weights[kept])


def _slices(table: pa.Table, size: int) -> Iterator[tuple[int, pa.Table]]:
    """One or more slices of about so many bytes, each after its first row's number."""
    step = max(1, ceil(len(table) / max(1, ceil(table.nbytes / size))))
    return ((first, table.slice(first, step)) for first in range(0, len(table) or 1, step))


def _sides(table: pa.Table, numbers: range | Ints, across_sources: bool) -> Ints:
    """Two nodes are neighbours only if their sides differ."""
    if across_sources:
        return column(table, "source").astype(np.int64)
    return np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else numbers
