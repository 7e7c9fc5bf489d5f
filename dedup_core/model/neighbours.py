"""Find each of some anchor nodes' nearest neighbours in the whole table, by TF-IDF cosine."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints, column
from dedup_core.base.parallel import fan_out
from dedup_core.model.counts import Counts
from dedup_core.model.token_index import Neighbours, TokenIndex, rarest_tokens
from dedup_core.model.tokens import record_vectors
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact

_VISITS, _NODES_PER_VISIT = 8000, 200
"""How many nodes an anchor's tokens may lead to: so many, or in a large table one in so many."""
_TASK_NODES = 250_000
_SCAN_NODES = 20_000
"""Nodes vectorised at once."""


def nearest(
    anchors: range,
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
    end = nodes.count if among is None else among
    step = max(_SCAN_NODES, min(_TASK_NODES, ceil(end / 2)))
    spans = [range(start, min(start + step, end)) for start in range(0, end or 1, step)]
    found = fan_out(_scan, spans, anchors, count, nodes, schema, counted, across_sources)
    neighbours, cosines = (np.hstack(arrays) for arrays in zip(*found, strict=True))
    best = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
    positions, others = Neighbours(*(np.take_along_axis(each, best, axis=1) for each in (neighbours, cosines))).pairs()
    return anchors.start + positions, others


def _scan(
    span: range, anchors: range, count: int, nodes: Nodes, schema: Schema, counted: Artifact, across_sources: bool
) -> Neighbours:
    counts, anchored = Counts.load(counted), nodes.between(anchors.start, anchors.stop)
    visits = max(_VISITS, nodes.count / _NODES_PER_VISIT) * counts.sampled / max(1, nodes.count)
    queries = rarest_tokens(record_vectors(anchored, schema, counts.idf), counts, visits)
    found, anchor_sides = Neighbours.none(len(anchors), count), _sides(anchored, anchors.start, across_sources)
    for first, chunk in _chunks(nodes, span):
        index = TokenIndex.of(record_vectors(chunk, schema, counts.idf), only=queries)
        index.search(queries, (anchor_sides, _sides(chunk, first, across_sources)), first, found)
    return found


def _chunks(nodes: Nodes, span: range) -> Iterator[tuple[int, pa.Table]]:
    """The nodes of a span, a few at a time, each time after the number of the first."""
    for part, (start, stop) in enumerate(pairwise(nodes.offsets.tolist())):
        if firsts := range(max(start, span.start), min(stop, span.stop), _SCAN_NODES):
            table = nodes.read(part)[: firsts.stop - start]
            yield from ((first, table.slice(first - start, _SCAN_NODES)) for first in firsts)


def _sides(table: pa.Table, first: int, across_sources: bool) -> Ints:
    """Two nodes are neighbours only if their sides differ."""
    return column(table, "source").astype(np.int64) if across_sources else first + np.arange(len(table))
