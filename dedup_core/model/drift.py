"""Whether a stored model still suits the data."""

import numpy as np

from dedup_core.base.arrays import column
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import CleanFacts, LearnFacts

_SKETCH_NODES = 1000


def write_sketch(out: Artifact, nodes: Nodes) -> None:
    """Keep the lowest node hashes, from which the overlap with any later table can be estimated."""
    out.write("sketch", nodes.sample(_SKETCH_NODES).select(["hash"]))


def outgrown(learned: Artifact[LearnFacts], cleaned: Artifact[CleanFacts]) -> bool:
    """Whether the table now and the table that was learned from have no more than half their nodes in common."""
    then, now = column(learned.read("sketch"), "hash"), column(Nodes(cleaned).sample(_SKETCH_NODES), "hash")
    either = np.union1d(then, now)[:_SKETCH_NODES]
    return bool(2 * (np.isin(either, then) & np.isin(either, now)).sum() <= len(either))


def columns_changed(then: Artifact, now: Artifact) -> bool:
    """Whether a column has become evidence, or has gone."""
    old, new = Schema.load(then), Schema.load(now)
    used = [{(source, at.column) for field in s.fields for source, at in field.origins.items()} for s in (old, new)]
    return not used[1] <= used[0] or any(name not in new.columns.get(source, ()) for source, name in used[0])
