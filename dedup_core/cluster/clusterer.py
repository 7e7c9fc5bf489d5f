"""Turn the scored pairs of some connected components into clusters."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dedup_core.base.arrays import Flags, Floats, Hashes, Ints
from dedup_core.cluster.linkage import Traits, average_linkage, join_in_order
from dedup_core.cluster.means import CONTRADICTION, Scores, Sets, votes
from dedup_core.config.settings import Config

_MOST_ROUNDS = 30
_CLEAR_LEAD = 2.0
"""A node that fits two entities stays in one only if its log-odds there are this much higher: about 7 to 1."""


class Forced(NamedTuple):
    """Pairs that decisions and hard rules settle. Where two cannot both be joined, the earlier one is."""

    left: Ints
    right: Ints
    match: Flags


class Clusters(NamedTuple):
    labels: Ints
    """For each node, the lowest node of its cluster."""
    ambiguous: Flags
    """Nodes that fit two entities, and so join neither."""


@dataclass(frozen=True)
class Clusterer:
    """Average linkage under constraints.

    A first pass takes absent pairs for contradictions, which can only merge too little. Later passes score the absent
    pairs between those clusters that a good pair still connects, so whole components never need all their pairs.
    """

    scores: Scores
    forced: Forced
    components: Ints
    sources: Ints
    must_agree: Hashes
    config: Config

    def run(self) -> Clusters:
        # Joining last lets "these two are the same" bring their whole entities along. Where a constraint
        # then stands in the way, the component starts again from the joined pairs.
        alone = np.arange(len(self.sources))
        labels, ambiguous = self._set_ambiguous_apart(self._agglomerate(alone))
        labels = self._join_forced(labels)
        joined = self._join_forced(alone)
        if (unmet := labels != labels[joined]).any():
            again = np.isin(self.components, self.components[unmet])
            second = self._set_ambiguous_apart(self._agglomerate(joined))
            labels, ambiguous = np.where(again, second.labels, labels), np.where(again, second.ambiguous, ambiguous)
        return Clusters(labels, ambiguous)

    def _pairs_across(self, labels: Ints) -> tuple[Ints, Ints]:
        """The pairs that score enough to merge, and yet lie in two clusters."""
        left, right = self.scores.left, self.scores.right
        across = (labels[left] != labels[right]) & (self._votes >= self.config.thresholds.merge)
        return left[across], right[across]

    @cached_property
    def _votes(self) -> Floats:
        return votes(self.scores.log_odds)

    def _agglomerate(self, labels: Ints) -> Ints:
        # Linkage counts absent pairs as zero, so the votes are moved up by what a contradiction counts.
        threshold, against = self.config.thresholds.merge, 0 if self.config.link else CONTRADICTION
        raised = self._votes - np.where(self._votes >= threshold, against, 0)
        labels = self._merge(labels, labels[self.scores.left], labels[self.scores.right], raised, threshold - against)
        grown = np.ones(len(labels), np.bool_)
        for _ in range(_MOST_ROUNDS):
            ends = np.sort([labels[ends] for ends in self._pairs_across(labels)], axis=0)
            left, right = _distinct(*ends[:, grown[ends].any(axis=0)])
            if not len(left):
                break
            clusters = Sets.of_clusters(labels)
            means, _ = self.scores.between(clusters.only(left), clusters.only(right))
            by_source = self._traits(labels).by_source
            pairs = by_source[left].sum(axis=1) * by_source[right].sum(axis=1)
            pairs -= (by_source[left] * by_source[right]).sum(axis=1) * self.config.link
            before, labels = labels, self._merge(labels, left, right, means * pairs, threshold)
            grown = np.zeros_like(grown)
            grown[labels[before != labels]] = True
        return labels

    def _join_forced(self, labels: Ints) -> Ints:
        """Nodes that share a value are each paired with the first. Those that may not join it join each other."""
        hubs, members = self.forced.left[self.forced.match], self.forced.right[self.forced.match]
        for _ in range(_MOST_ROUNDS):
            if not len(members):
                break
            alike = _first_alike(members, np.column_stack([hubs.astype(np.uint64), self.must_agree[members]]))
            labels = self._join(labels, np.append(hubs, alike), np.tile(members, 2))
            refused = labels[hubs] != labels[members]
            hubs, members = _first_alike(members[refused], hubs[refused, None]), members[refused]
        return labels

    def _join(self, labels: Ints, left: Ints, right: Ints) -> Ints:
        links = labels[np.column_stack([left, right])]
        apart = labels[np.column_stack([self.forced.left, self.forced.right])[~self.forced.match]]
        one_each = self.config.hard_rules.one_per_source
        return join_in_order(links, np.zeros(len(links), np.bool_), apart, self._traits(labels), one_each=one_each)[
            labels
        ]

    def _merge(self, labels: Ints, left: Ints, right: Ints, totals: Floats, threshold: float) -> Ints:
        apart = ~self.forced.match
        merged = average_linkage(
            np.append(left, labels[self.forced.left[apart]]),
            np.append(right, labels[self.forced.right[apart]]),
            np.append(totals, np.full(apart.sum(), -np.inf)),
            self._traits(labels),
            threshold,
            across_sources=self.config.link,
            one_each=self.config.hard_rules.one_per_source,
        )
        return merged[labels]

    def _traits(self, labels: Ints) -> Traits:
        sources = self.sources * (self.config.link or self.config.hard_rules.one_per_source)
        width = sources.max(initial=0) + 1
        must_agree = np.zeros_like(self.must_agree)
        if must_agree.size:
            np.maximum.at(must_agree, labels, self.must_agree)
        return Traits(
            np.bincount(labels * width + sources, minlength=len(labels) * width).reshape(-1, width), must_agree
        )

    def _set_ambiguous_apart(self, labels: Ints) -> Clusters:
        left, right = self._pairs_across(labels)
        nodes, others = _distinct(np.append(left, right), labels[np.append(right, left)])
        # The user's word on a node, or on the other cluster, has settled where it belongs.
        decided = np.append(self.forced.left, self.forced.right)
        sizes = np.bincount(labels, minlength=len(labels))
        open_to_doubt = (sizes[labels[nodes]] > 1) & ~np.isin(nodes, decided) & ~np.isin(others, labels[decided])
        ambiguous = np.zeros(len(labels), np.bool_)
        ambiguous[self._fitting_both(labels, nodes[open_to_doubt], others[open_to_doubt])] = True
        positions = np.arange(len(labels))
        lowest = np.full(len(labels), len(labels))
        np.minimum.at(lowest, labels[~ambiguous], positions[~ambiguous])
        return Clusters(np.where(ambiguous, positions, lowest[labels]), ambiguous)

    def _fitting_both(self, labels: Ints, nodes: Ints, others: Ints) -> Ints:
        """The nodes that fit another cluster about as well as their own, whose other nodes do not fit it."""
        clusters = Sets.of_clusters(labels)
        with_other, fit_with_other = self.scores.between(Sets.of_nodes(nodes), clusters.only(others))
        some = np.flatnonzero(with_other >= self.config.thresholds.merge)
        _, fit_within = self.scores.between(Sets.of_nodes(nodes[some]), clusters.only(labels[nodes[some]]))
        some = some[fit_with_other[some] > fit_within - _CLEAR_LEAD]
        own = clusters.only(labels[nodes[some]])
        all_with_other, _ = self.scores.between(own, clusters.only(others[some]))
        return nodes[some[(all_with_other * own.sizes - with_other[some]) / (own.sizes - 1) < 0.05]]


def _first_alike(nodes: Ints, rows: Hashes | Ints) -> Ints:
    """For each node, the first of those that have the same row."""
    _, firsts, kinds = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return nodes[firsts[kinds]]


def _distinct(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    return np.divmod(np.unique(first << 32 | second), 1 << 32)
