"""Score pairs by a composite distance. A score is minus the distance, so that higher is better."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from dedup_core.base.arrays import Flags, Floats, Ints, kernel, order_of
from dedup_core.base.hashing import hash_one
from dedup_core.config.matchers import Distance, Distances
from dedup_core.inputs.input_part import id_order
from dedup_core.matchers.coordinates import entries_of
from dedup_core.matchers.vectors import OF_NUMBERS, Entries, SparseVectors, trigrams

TOLERANCE = 1e-9
"""Distances are rounded to this, so that 0.1 + 0.2 is within a radius of 0.3."""
_MOST_TABULATED = 1000
"""With no more distinct texts than this, the edit distance of every two is worked out once."""

type _Measure = Callable[[Ints, Ints], Floats]


class _Measures(NamedTuple):
    """How to work out a component's distance."""

    quick: _Measure | None
    """The distance if there is no `full`, and otherwise no more than it."""
    full: _Measure | None = None


def columns_of(nodes: pa.Table, component: int, kind: str) -> dict[str, pa.Array]:
    """A component's columns of one kind, by their names in the input. The nodes name them `component kind name`."""
    prefix = f"{component} {kind} "
    names = [name for name in nodes.column_names if name.startswith(prefix)]
    return {name.removeprefix(prefix): nodes[name].combine_chunks() for name in names}


class DistanceScorer:
    """The nodes' missing numbers must have been filled in."""

    def __init__(self, nodes: pa.Table, options: Distances) -> None:
        self._nodes, self._options = nodes, options
        terms = [(one.weight, _measures(nodes, number, one.distance)) for number, one in enumerate(options.components)]
        terms.sort(key=lambda term: -term[0])
        self._quick = [(weight, quick) for weight, (quick, full) in terms if quick and not full]
        self._dear = [(weight, quick, full) for weight, (quick, full) in terms if full]

    def score(self, left: Ints, right: Ints) -> Floats:
        return -self._within(left, right, np.full(len(left), np.inf))[1]

    def plausible(self, left: Ints, right: Ints) -> tuple[Ints, Floats]:
        """The pairs within the radius. With `k`, only those that are among either node's nearest so far."""
        bounds = np.full(len(left), np.inf if self._options.radius is None else self._options.radius)
        if self._options.k:
            bounds = np.minimum(bounds, self._nearest.reach(left, right))
        kept, distances = self._within(left, right, bounds)
        if self._options.k:
            near = self._nearest.offer(left[kept], right[kept], distances)
            kept, distances = kept[near], distances[near]
        return kept, -distances

    def _within(self, left: Ints, right: Ints, bounds: Floats) -> tuple[Ints, Floats]:
        """No term is negative, so a pair is dropped, at no loss, as soon as its sum passes its bound."""
        sums, bounds = np.zeros(len(left)), bounds + TOLERANCE
        for weight, measure in self._quick:
            sums += weight * measure(left, right)
        kept = np.flatnonzero(sums <= bounds)
        for weight, at_least, measure in self._dear:
            if at_least:
                kept = kept[sums[kept] + weight * at_least(left[kept], right[kept]) <= bounds[kept]]
            sums[kept] += weight * measure(left[kept], right[kept])
            kept = kept[sums[kept] <= bounds[kept]]
        return kept, np.round(sums[kept] / TOLERANCE) * TOLERANCE

    @cached_property
    def _nearest(self) -> Nearest:
        return Nearest(self._nodes, self._options.k or 0)


class Nearest:
    """Each node's `k - 1` nearest others, among the pairs that it has been offered. Ties go to the lowest id."""

    def __init__(self, nodes: pa.Table, k: int) -> None:
        self._order = id_order(nodes)
        self._ranks = order_of(self._order)
        shape = (len(nodes), max(1, min(k, len(nodes)) - 1))
        self._distances, self._others = np.full(shape, np.inf), np.full(shape, len(nodes))

    def reach(self, left: Ints, right: Ints) -> Floats:
        """The distance beyond which each pair is of no use to either node."""
        reach: Floats = np.maximum(self._distances[left, -1], self._distances[right, -1])
        return reach

    def offer(self, left: Ints, right: Ints, distances: Floats) -> Flags:
        """Which pairs were taken, if only for now."""
        return _offer(self._distances, self._others, self._ranks, left.copy(), right.copy(), distances)

    def pairs(self) -> tuple[Ints, Ints, Floats]:
        nodes, places = np.nonzero(self._others < len(self._order))
        return nodes, self._order[self._others[nodes, places]], self._distances[nodes, places]


def _measures(nodes: pa.Table, component: int, distance: Distance) -> _Measures:
    texts, numbers, vectors = (columns_of(nodes, component, kind) for kind in ("text", "number", "vector"))
    if distance == "levenshtein":
        distinct = next(iter(texts.values())).dictionary_encode()
        codes, words = np.asarray(distinct.indices), distinct.dictionary.to_numpy(zero_copy_only=False)
        if len(words) <= _MOST_TABULATED:
            table = process.cdist(words, words, scorer=Levenshtein.distance)
            return _Measures(lambda left, right: table.take(codes[left] * len(words) + codes[right]))
        edits = partial(process.cpdist, scorer=Levenshtein.distance)
        return _Measures(None, lambda left, right: edits(words[codes[left]], words[codes[right]]))
    if distance in OF_NUMBERS and len(numbers) == 1 and not vectors:
        places, power = np.asarray(*numbers.values()), 2 if distance == "squared_euclidean" else 1
        return _Measures(lambda left, right: np.abs(places[left] - places[right]) ** power)
    owners = np.arange(len(nodes))
    pieces = [Entries(owners, np.full(len(nodes), hash_one(name)), np.asarray(one)) for name, one in numbers.items()]
    pieces += [*map(trigrams, texts.values()), *map(entries_of, vectors.values())]
    sparse = SparseVectors.of(pieces, len(nodes))
    exact = partial(sparse.distances, distance)
    if "jaccard" in distance and not vectors:
        return _Measures(partial(sparse.jaccard_at_least, distance == "weighted_jaccard"), exact)
    return _Measures(None, exact) if texts or vectors else _Measures(exact)


@kernel
def _offer(nearest: Floats, others: Ints, ranks: Ints, left: Ints, right: Ints, distances: Floats) -> Flags:
    taken, places = np.zeros(len(left), np.bool_), nearest.shape[1]
    for pair in range(len(left)):
        for node, other in ((left[pair], ranks[right[pair]]), (right[pair], ranks[left[pair]])):
            place = places
            while place and (distances[pair], other) < (nearest[node, place - 1], others[node, place - 1]):
                place -= 1
                if place + 1 < places:
                    nearest[node, place + 1], others[node, place + 1] = nearest[node, place], others[node, place]
            if place < places:
                nearest[node, place], others[node, place], taken[pair] = distances[pair], other, True
    return taken
