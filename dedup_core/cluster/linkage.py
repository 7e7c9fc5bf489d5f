"""Connected components, and two kinds of constrained linkage on a sparse graph."""

from typing import NamedTuple

import numpy as np

from dedup_core.base.arrays import Flags, Floats, Hashes, Ints, frozen, inner_kernel, kernel


class Components:
    """Union-find that takes its edges in batches, so that they need never be in memory together."""

    def __init__(self, node_count: int) -> None:
        self._parents = np.arange(node_count)

    def join(self, left: Ints, right: Ints) -> None:
        _join(self._parents, frozen(left), frozen(right))

    def labels(self) -> Ints:
        """For each node, the lowest node of its component."""
        return _flatten(self._parents)


class Traits(NamedTuple):
    """What linkage needs to know of each cluster besides its scores."""

    by_source: Ints
    """How many nodes it has from each source. One column, if sources do not matter."""
    must_agree: Hashes
    """Its value in each column that must agree, or 0."""


def average_linkage(
    left: Ints, right: Ints, totals: Floats, traits: Traits, threshold: float, *, across_sources: bool, one_each: bool
) -> Ints:
    """Merge clusters, best first, while their mean score reaches `threshold`. Returns each one's lowest fellow.

    `totals` are sums of scores between clusters; pairs of nodes that no total covers count as zero. A total of minus
    infinity forbids a merge. With `across_sources`, pairs within a source do not count; with `one_each`, they forbid.
    """
    ends, sums = np.column_stack([right, left]).ravel(), np.repeat(totals.astype(np.float64), 2)
    return _link(ends, sums, traits.by_source.copy(), traits.must_agree.copy(), threshold, across_sources, one_each)


def join_in_order(links: Ints, once: Flags, apart: Ints, traits: Traits, *, one_each: bool) -> Ints:
    """Join the two nodes of each row of `links`, unless the traits or a row of `apart` forbid it.

    Among the links marked `once`, a node in the first column takes only the first that is allowed. Returns each
    node's lowest fellow.
    """
    return _follow(links, once, apart.ravel(), traits.by_source.copy(), traits.must_agree.copy(), one_each)


@inner_kernel
def _root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _join(parents: Ints, left: Ints, right: Ints) -> None:
    for edge in range(len(left)):
        a, b = _root(parents, left[edge]), _root(parents, right[edge])
        parents[max(a, b)] = min(a, b)


@kernel
def _flatten(parents: Ints) -> Ints:
    for node in range(len(parents)):
        parents[node] = parents[parents[node]]
    return parents


@inner_kernel
def _pairs_between(a: int, b: int, by_source: Ints, agree: Hashes, across_sources: bool, one_each: bool) -> int:
    """How many pairs of nodes count between two clusters, or 0 if they may not merge."""
    for column in range(agree.shape[1]):
        if agree[a, column] and agree[b, column] and agree[a, column] != agree[b, column]:
            return 0
    size_a = size_b = within = 0
    for source in range(by_source.shape[1]):
        size_a += by_source[a, source]
        size_b += by_source[b, source]
        within += by_source[a, source] * by_source[b, source]
    return 0 if one_each and within else max(1, size_a * size_b - within * across_sources)


@inner_kernel
def _absorb(low: int, high: int, by_source: Ints, agree: Hashes) -> None:
    for source in range(by_source.shape[1]):
        by_source[low, source] += by_source[high, source]
    for column in range(agree.shape[1]):
        agree[low, column] = max(agree[low, column], agree[high, column])


@kernel
def _follow(links: Ints, once: Flags, apart: Ints, by_source: Ints, agree: Hashes, one_each: bool) -> Ints:
    """The ends of `apart` that lie in one cluster form a ring, and swapping two successors makes two rings one."""
    count = len(by_source)
    parents, placed = np.arange(count), np.zeros(count, np.bool_)
    entries, ring = np.full(count, -1), np.arange(len(apart))
    for end in range(len(apart)):
        _splice(ring, entries, apart[end], end)
    for link in range(len(links)):
        if once[link] and placed[links[link, 0]]:
            continue
        a, b = _root(parents, links[link, 0]), _root(parents, links[link, 1])
        low, high = min(a, b), max(a, b)
        if low != high:
            allowed, end = _pairs_between(low, high, by_source, agree, False, one_each) > 0, entries[high]
            while allowed and end >= 0:
                allowed = _root(parents, apart[end ^ 1]) != low
                end = -1 if ring[end] == entries[high] else ring[end]
            if not allowed:
                continue
            parents[high] = low
            _absorb(low, high, by_source, agree)
            _splice(ring, entries, low, entries[high])
        placed[links[link, 0]] |= once[link]
    return _flatten(parents)


@inner_kernel
def _splice(ring: Ints, entries: Ints, cluster: int, end: int) -> None:
    if entries[cluster] < 0:
        entries[cluster] = end
    elif end >= 0:
        ring[end], ring[entries[cluster]] = ring[entries[cluster]], ring[end]


@kernel
def _link(
    ends: Ints, sums: Floats, by_source: Ints, agree: Hashes, threshold: float, across_sources: bool, one_each: bool
) -> Ints:
    """The nearest-neighbour chain algorithm. Each cluster keeps a linked list of half-edges, tidied as it is read."""
    count = len(by_source)
    parents, chain, seen = np.arange(count), np.empty(count + 1, np.int64), np.full(count, -1)
    heads, tails, following = np.full(count, -1), np.full(count, -1), np.full(len(ends), -1)
    for edge in range(len(ends)):
        owner = ends[edge ^ 1]
        following[edge], heads[owner] = heads[owner], edge
        tails[owner] = edge if tails[owner] < 0 else tails[owner]
    for start in range(count):
        depth, chain[0] = 0, start
        while depth >= 0:
            here = _root(parents, chain[depth])
            edge, last = heads[here], -1
            while edge >= 0:
                other = ends[edge] = _root(parents, ends[edge])
                if other != here and seen[other] < 0:
                    seen[other] = edge
                    if last < 0:
                        heads[here] = edge
                    else:
                        following[last] = edge
                    last = edge
                elif other != here:
                    sums[seen[other]] += sums[edge]
                edge = following[edge]
            tails[here] = last
            if last < 0:
                heads[here] = -1
            else:
                following[last] = -1
            edge, best, best_mean = heads[here], -1, threshold
            while edge >= 0:
                other, seen[ends[edge]] = ends[edge], -1
                pairs = _pairs_between(here, other, by_source, agree, across_sources, one_each)
                mean = sums[edge] / pairs
                if pairs and (mean > best_mean or (mean == best_mean and (best < 0 or other < best))):
                    best, best_mean = other, mean
                edge = following[edge]
            # Looking down the whole chain keeps it finite where rounding or a constraint makes nearness one-sided.
            met = depth - 1
            while met >= 0 and _root(parents, chain[met]) != best:
                met -= 1
            if best < 0:
                depth -= 1
            elif met < 0:
                depth += 1
                chain[depth] = best
            else:
                low, high = min(here, best), max(here, best)
                # Both leave the chain: the cluster before them may now be nearer to another than to their union.
                parents[high], depth = low, max(met - 1, 0)
                following[tails[low]], tails[low] = heads[high], tails[high]
                _absorb(low, high, by_source, agree)
    return _flatten(parents)
