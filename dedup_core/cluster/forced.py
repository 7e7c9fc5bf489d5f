"""The pairs of nodes that decisions, and columns that always match, settle without a score."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, column, order_of, owners_of, runs_of
from dedup_core.base.hashing import MISSING, combine, range_of
from dedup_core.base.parallel import fan_out
from dedup_core.records.clean.nodes import Nodes
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import DecisionFacts


def hard_rule_names(nodes: pa.Table, rule: str) -> list[str]:
    """The nodes' columns under the rule `must_agree` or `always_match`."""
    return [name for name in nodes.column_names if name.startswith(rule)]


def hard_rule_values(nodes: pa.Table, rule: str) -> Hashes:
    """Those columns side by side."""
    values = [column(nodes, name) for name in hard_rule_names(nodes, rule)]
    return np.column_stack(values) if values else np.zeros((len(nodes), 0), np.uint64)


def decided_nodes(decided: Artifact[DecisionFacts], nodes: Nodes) -> pa.Table:
    """The decided pairs, with the nodes of their rows in `left` and `right`."""
    pairs = decided.read("pairs")
    ends = nodes.of_rows(np.append(column(pairs, "left_row"), column(pairs, "right_row"))).reshape(2, -1)
    return pairs.append_column("left", [ends.min(axis=0)]).append_column("right", [ends.max(axis=0)])


def write_forced(out: Artifact, decisions: pa.Table, nodes: Nodes) -> int:
    """Write tables `forced-{n}` of `left`, `right` and `match`, and return how many there are."""
    out.write("forced-0", decisions.select(["left", "right", "match"]))
    if not hard_rule_names(nodes.sample(0), "always_match"):
        return 1
    fan_out(_send_values, nodes.parts, out, nodes)
    fan_out(_join_equal_values, nodes.parts, out, len(nodes.parts))
    return 1 + len(nodes.parts)


def _send_values(part: int, out: Artifact, nodes: Nodes) -> None:
    values = hard_rule_values(nodes.read(part), "always_match").T
    numbers, positions = np.nonzero(values != MISSING)
    keys = combine(values[numbers, positions], numbers.astype(np.uint64))
    entries = pa.table({"key": keys, "node": positions + nodes.offsets[part]})
    out.scatter("values", part, entries, range_of(keys, len(nodes.parts)), len(nodes.parts))


def _join_equal_values(number: int, out: Artifact, senders: int) -> None:
    entries = out.gather("values", number, senders)
    order = order_of(column(entries, "key"))
    members, offsets = column(entries, "node")[order], runs_of(column(entries, "key")[order])
    firsts = members[offsets[owners_of(offsets)]]
    pairs = pa.table({"left": firsts, "right": members, "match": np.ones(len(members), np.bool_)})
    out.write(f"forced-{number + 1}", pairs.filter(firsts != members))
