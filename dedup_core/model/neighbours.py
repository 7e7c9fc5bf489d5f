"""Find each of some anchor nodes' nearest neighbours in the whole table, by TF-IDF cosine.

The anchors' tokens are indexed, and every part of the table is scanned against that small index.
"""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Floats, Ints, column, frozen, kernel, offsets_of, order_of, owners_of
from dedup_core.base.parallel import fan_out
from dedup_core.base.text.vectors import SLOTS, TokenIds, Vectors, slots_of
from dedup_core.model.counts import Counts
from dedup_core.model.tokens import record_vectors
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact

_TASK_NODES = 250_000
_SCAN_NODES = 20_000
"""Nodes vectorised at once."""


class _Postings(NamedTuple):
    """For each token slot, the anchors that hold a token of it."""

    offsets: Ints
    ids: TokenIds
    anchors: Ints
    weights: Floats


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
    positions, ranks = np.nonzero(np.take_along_axis(cosines, best, axis=1))
    return anchors.start + positions, neighbours[positions, best[positions, ranks]]


def _scan(
    span: range, anchors: range, count: int, nodes: Nodes, schema: Schema, counted: Artifact, across_sources: bool
) -> tuple[Ints, Floats]:
    counts, anchored = Counts.load(counted), nodes.between(anchors.start, anchors.stop)
    postings = _index(record_vectors(anchored, schema, counts.idf), counts, nodes.count)
    neighbours, cosines = np.zeros((len(anchors), count), np.int64), np.zeros((len(anchors), count), np.float32)
    anchor_sides = _sides(anchored, anchors.start, across_sources)
    for first, chunk in _chunks(nodes, span):
        vectors = record_vectors(chunk, schema, counts.idf)
        _keep_nearest(
            *postings, anchor_sides, *vectors, _sides(chunk, first, across_sources), first, neighbours, cosines
        )
    return neighbours, cosines


def _chunks(nodes: Nodes, span: range) -> Iterator[tuple[int, pa.Table]]:
    """The nodes of a span, a few at a time, each time after the number of the first."""
    for part, (start, stop) in enumerate(pairwise(nodes.offsets.tolist())):
        if firsts := range(max(start, span.start), min(stop, span.stop), _SCAN_NODES):
            table = nodes.read(part)[: firsts.stop - start]
            yield from ((first, table.slice(first - start, _SCAN_NODES)) for first in firsts)


def _sides(table: pa.Table, first: int, across_sources: bool) -> Ints:
    """Two nodes are neighbours only if their sides differ."""
    return column(table, "source").astype(np.int64) if across_sources else first + np.arange(len(table))


def _index(anchors: Vectors, counts: Counts, node_count: int) -> _Postings:
    """Index each anchor's tokens from the rarest up, as far as a budget of visits to other nodes allows."""
    owners, slots = owners_of(anchors.offsets), slots_of(anchors.ids)
    seen = counts.tokens[slots]
    order = order_of(owners * (counts.sampled + SLOTS) + seen)
    visits = offsets_of(seen[order])
    spent = (visits[1:] - visits[anchors.offsets[owners]]) * (node_count / max(1, counts.sampled))
    kept = order[spent <= max(8000, node_count / 200)]
    kept = kept[order_of(slots[kept])]
    offsets = offsets_of(np.bincount(slots[kept], minlength=SLOTS)).astype(np.int32)
    return _Postings(frozen(offsets), anchors.ids[kept], owners[kept], anchors.weights[kept])


@kernel
def _keep_nearest(
    slot_offsets: Ints,
    posted_ids: TokenIds,
    posted_anchors: Ints,
    posted_weights: Floats,
    anchor_sides: Ints,
    offsets: Ints,
    ids: TokenIds,
    weights: Floats,
    sides: Ints,
    first: int,
    neighbours: Ints,
    cosines: Floats,
) -> None:
    sums, touched = np.zeros(len(anchor_sides), np.float32), np.empty(len(anchor_sides) + 1, np.int64)
    to_beat = cosines[:, -1].copy()
    for node in range(len(sides)):
        met = 0
        for at in range(offsets[node], offsets[node + 1]):
            slot = ids[at] & (SLOTS - 1)
            for posting in range(slot_offsets[slot], slot_offsets[slot + 1]):
                if posted_ids[posting] == ids[at]:
                    anchor = touched[met] = posted_anchors[posting]
                    met += sums[anchor] == 0
                    sums[anchor] += posted_weights[posting] * weights[at]
        for anchor in touched[:met]:
            if sums[anchor] > to_beat[anchor] and anchor_sides[anchor] != sides[node]:
                rank = cosines.shape[1] - 1
                while rank and cosines[anchor, rank - 1] < sums[anchor]:
                    cosines[anchor, rank] = cosines[anchor, rank - 1]
                    neighbours[anchor, rank] = neighbours[anchor, rank - 1]
                    rank -= 1
                cosines[anchor, rank], neighbours[anchor, rank] = sums[anchor], first + node
                to_beat[anchor] = cosines[anchor, -1]
            sums[anchor] = 0
