"""Suggestions: for each two entities that might be one, their best pair of records and the reason for doubt."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, runs_of
from dedup_core.base.hashing import MISSING, combine, range_of
from dedup_core.base.parallel import fan_out
from dedup_core.cluster.forced import hard_rule_names
from dedup_core.matchers.interfaces import Clusterer
from dedup_core.records.clean.nodes import Nodes
from dedup_core.storage.artifacts import Artifact

REASONS = LOW_SCORE, FITS_TWO, CONFLICT, EDITED = (
    "below the merge threshold",
    "fits two entities",
    "conflicts with other records of the entity",
    "decided as different, but a record has changed since",
)


DOUBTS = "doubts"
"""The shuffle that brings each pair that is worth a review, and lies in two clusters, to the part of its left node."""
_BEST_FIRST = [("clusters", "ascending"), ("log_odds", "descending"), ("left", "ascending"), ("right", "ascending")]


def write_suggestions(out: Artifact, nodes: Nodes, decisions: pa.Table, clusterer: Clusterer, *, one_each: bool) -> int:
    """Write `suggestions-{part}` from the `DOUBTS`, `labels` and unmerged `copies` in `out`, and count them."""
    apart = decisions.filter(~column(decisions, "match"))
    ends = [column(nodes.look_up(out, "labels", column(apart, end)), "cluster") for end in ("left", "right")]
    rows = {f"{end}_row": nodes.take(column(apart, end), ["row"])["row"] for end in ("left", "right")}
    apart = pa.table(rows | {"clusters": _name_pair(*ends), "doubted": apart["doubted"]})
    fan_out(_send_to_right_ends, nodes.parts, out, nodes)
    fan_out(_send_candidates, nodes.parts, out, nodes, clusterer, one_each)
    return sum(fan_out(_keep_best, nodes.parts, out, nodes, apart, clusterer))


def _name_pair(first: Ints, second: Ints) -> Hashes:
    return combine(np.minimum(first, second).view(np.uint64), np.maximum(first, second).view(np.uint64))


def _describe(ends: Ints, part: int, out: Artifact, nodes: Nodes) -> pa.Table:
    """What a suggestion needs to know of some nodes of one part."""
    table, labels = nodes.read(part), out.read(f"labels-{part}")
    wanted = {name: table[name] for name in ("row", "source", *hard_rule_names(table, "must_agree"))}
    return pa.table(wanted | {name: labels[name] for name in labels.column_names}).take(ends - nodes.offsets[part])


def _send_to_right_ends(part: int, out: Artifact, nodes: Nodes) -> None:
    pairs = out.gather(DOUBTS, part, len(nodes.parts))
    pairs = pairs.append_column("of_left", _describe(column(pairs, "left"), part, out, nodes).to_struct_array())
    out.scatter("described", part, pairs, nodes.part_of(column(pairs, "right")), len(nodes.parts))


def _send_candidates(part: int, out: Artifact, nodes: Nodes, clusterer: Clusterer, one_each: bool) -> None:
    pairs = out.gather("described", part, len(nodes.parts))
    left, right = pa.Table.from_struct_array(pairs["of_left"]), _describe(column(pairs, "right"), part, out, nodes)
    kept = (column(left, "source") != column(right, "source")) | (not one_each)
    for name in hard_rule_names(left, "must_agree"):
        ours, theirs = column(left, name), column(right, name)
        kept &= (ours == theirs) | (ours == MISSING) | (theirs == MISSING)
    pairs, left, right = pairs.filter(kept), left.filter(kept), right.filter(kept)
    conflict = clusterer.merges(column(pairs, "log_odds"))
    ambiguous = column(left, "torn") | column(right, "torn") | (~conflict & _lost_to_a_tie(pairs))
    clusters = _name_pair(column(left, "cluster"), column(right, "cluster"))
    reasons = np.select(
        [ambiguous, conflict], [REASONS.index(FITS_TWO), REASONS.index(CONFLICT)], REASONS.index(LOW_SCORE)
    )
    candidates = {name: pairs[name] for name in ("left", "right", "log_odds")}
    candidates |= {"left_row": left["row"], "right_row": right["row"], "clusters": clusters, "reason": reasons}
    out.scatter("candidates", part, pa.table(candidates), range_of(clusters, len(nodes.parts)), len(nodes.parts))


def _lost_to_a_tie(pairs: pa.Table) -> np.ndarray:
    return (column(pairs, "rivalry") < -1) & (column(pairs, "log_odds") > column(pairs, "rivalry"))


def _keep_best(part: int, out: Artifact, nodes: Nodes, apart: pa.Table, clusterer: Clusterer) -> int:
    candidates = out.gather("candidates", part, len(nodes.parts))
    candidates = candidates.filter(~np.isin(column(candidates, "clusters"), column(apart, "clusters")))
    candidates = candidates.sort_by(_BEST_FIRST)
    best = candidates.take(runs_of(column(candidates, "clusters"))[:-1])
    doubted = apart.filter(column(apart, "doubted") & (range_of(column(apart, "clusters"), len(nodes.parts)) == part))
    copies = out.read(f"copies-{part}")
    copies = copies.filter(clusterer.suggests(column(copies, "log_odds")))
    suggested = (copies, best, doubted)
    columns = {end: np.concatenate([column(some, end) for some in suggested]) for end in ("left_row", "right_row")}
    log_odds = np.append(column(copies, "log_odds"), column(best, "log_odds"))
    scores = np.append(clusterer.shown(log_odds), np.full(len(doubted), 0.5)).astype(np.float32)
    low, edited = np.full(len(copies), REASONS.index(LOW_SCORE)), np.full(len(doubted), REASONS.index(EDITED))
    reasons = np.concatenate([low, column(best, "reason"), edited])
    out.write(f"suggestions-{part}", pa.table(columns | {"score": scores, "reason": pa.array(REASONS).take(reasons)}))
    return len(scores)
