"""Join a group's nodes along links, in the order given, as far as decisions and hard rules allow."""

from collections.abc import Callable

import numpy as np

from dedup_core.base.arrays import Floats, Ints, column
from dedup_core.cluster.forced import hard_rule_values
from dedup_core.cluster.linkage import Traits, join_in_order
from dedup_core.cluster.means import confidence
from dedup_core.matchers.interfaces import Clustering, Group


def join(
    group: Group,
    joiners: Ints,
    joined: Ints,
    shown: Callable[[Floats], Floats],
    *,
    once_each: bool,
    one_per_source: bool,
) -> Clustering:
    """Forced pairs join first. With `once_each`, a joiner then takes only the first of its links that is allowed."""
    nodes, forced = group.nodes, np.column_stack([column(group.forced, "left"), column(group.forced, "right")])
    same = column(group.forced, "match")
    sources = column(nodes, "source") * one_per_source
    by_source = np.eye(sources.max(initial=0) + 1, dtype=np.int64)[sources]
    labels = join_in_order(
        np.vstack([forced[same], np.column_stack([joiners, joined])]),
        np.append(np.zeros(same.sum(), np.bool_), np.full(len(joiners), once_each)),
        forced[~same],
        Traits(by_source, hard_rule_values(nodes, "must_agree")),
        one_each=one_per_source,
    )
    copies = column(nodes, "copies").astype(np.int64)
    fit = confidence(labels, copies, lambda left, right: shown(group.score(left, right)))
    return Clustering(labels, np.zeros(len(labels), np.bool_), copies, fit)
