"""Clusters that the parent version worked out already.

Under one model and config, a component's clusters depend on its nodes and their pairs alone. So each node's outcome is
kept under a hash of the node and of its whole component, and the next run clusters only the components that it has not
seen. Its result is that of a full run, and a memo that is lost costs only time.
"""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints, column, kernel
from dedup_core.base.hashing import combine
from dedup_core.base.text.words import WordList
from dedup_core.matchers.interfaces import Clusterer, Clustering, Group
from dedup_core.records.clean.nodes import renumbered

MEMO = pa.schema(
    {"node": pa.uint64(), "label": pa.uint64(), "torn": pa.bool_(), "copies": pa.int64(), "confidence": pa.float32()}
)


def cluster_unseen(
    group: Group, clusterer: Clusterer, memo: pa.Table, settings: np.uint64
) -> tuple[Clustering, pa.Table, int]:
    """The group's clustering, its memo for the next run, and how many nodes had to be clustered.

    `settings` is a hash of all else that the clusters depend on.
    """
    names, forced = _names(group, settings)
    found = WordList(column(memo, "node")).find(names)
    if (unseen := (found < 0) | forced).all():
        clustering = clusterer.cluster(group)
    else:
        recalled = memo.take(found.clip(min=0))
        labels = WordList(names).find(column(recalled, "label"))
        clustering = Clustering(labels, *(column(recalled, name).copy() for name in ("torn", "copies", "confidence")))
        fresh = clusterer.cluster(_only(group, unseen))
        for values, new in zip(clustering, fresh._replace(labels=np.flatnonzero(unseen)[fresh.labels]), strict=True):
            values[unseen] = new
    outcomes = [
        names[clustering.labels],
        clustering.ambiguous,
        clustering.copies,
        clustering.confidence.astype(np.float32),
    ]
    return clustering, pa.table([names, *outcomes], schema=MEMO), int(unseen.sum())


def _names(group: Group, settings: np.uint64) -> tuple[Hashes, Flags]:
    """Each node's name, and whether its component holds a forced pair. Those depend on their order, too."""
    nodes = combine(column(group.nodes, "hash"), column(group.nodes, "copies").astype(np.uint64))
    components = column(group.nodes, "component")
    left, right, log_odds = (column(group.pairs, name) for name in ("left", "right", "log_odds"))
    pairs = combine(combine(nodes[left], nodes[right]), log_odds.view(np.uint32).astype(np.uint64))
    forced = np.bincount(components[column(group.forced, "left")], minlength=len(nodes)) > 0
    totals = _sums(np.append(components, components[left]), np.append(nodes, pairs), len(nodes)) + settings + forced
    return combine(nodes, totals[components]), forced[components]


def _only(group: Group, wanted: Flags) -> Group:
    """The group with only some of its components."""
    kept, positions = np.flatnonzero(wanted), np.cumsum(wanted) - 1
    pairs, forced = (
        renumbered(pairs.filter(wanted[column(pairs, "left")]), positions.take) for pairs in (group.pairs, group.forced)
    )
    return Group(
        group.nodes.take(kept), pairs, forced, lambda left, right: group.score(kept[left], kept[right]), group.learned
    )


@kernel
def _sums(owners: Ints, hashes: Hashes, count: int) -> Hashes:
    """`np.bincount` would round them, and `np.add.at` holds the GIL."""
    sums = np.zeros(count, np.uint64)
    for at, owner in enumerate(owners):
        sums[owner] += hashes[at]
    return sums
