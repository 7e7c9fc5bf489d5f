"""The cluster stage: find the components, deal them into groups, cluster each group, and tell every row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Floats, Ints, column, order_of, runs_of
from dedup_core.base.hashing import MISSING, combine, hash_one, range_of, ranges_meeting
from dedup_core.base.parallel import fan_out
from dedup_core.base.take import take
from dedup_core.base.text.words import WordList
from dedup_core.blocking.buckets import home_of
from dedup_core.cluster.forced import decided_nodes, write_forced
from dedup_core.cluster.linkage import Components
from dedup_core.config.settings import Config
from dedup_core.inputs.rows import Rows
from dedup_core.matchers.choice import matcher_of
from dedup_core.matchers.cluster_memo import MEMO, cluster_unseen
from dedup_core.matchers.interfaces import Clusterer, Group, Matcher
from dedup_core.matchers.suggestions import DOUBTS, write_suggestions
from dedup_core.records.clean.nodes import Nodes, among, renumbered
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import (
    CLUSTER,
    CleanFacts,
    ClusterFacts,
    DecisionFacts,
    LearnFacts,
    ProfileFacts,
    ReadFacts,
    ScoreFacts,
)
from dedup_core.store.job import Job


@dataclass(frozen=True)
class _Work:
    out: Artifact
    config: Config
    matcher: Matcher
    clusterer: Clusterer
    rows: Rows
    nodes: Nodes
    learned: Artifact[LearnFacts]
    scored: Artifact[ScoreFacts]
    forced_tables: int
    earlier: Artifact | None
    """The parent version's clusters, whose memos change only how long this takes."""

    @property
    def groups(self) -> int:
        return len(self.nodes.parts)


def _settings(config: Config) -> Any:
    return config.thresholds, config.hard_rules, config.link, config.index_only


@stage(CLUSTER, "Forming entities", lambda job: _settings(job.config))
def cluster(
    out: Artifact,
    job: Job,
    read: Artifact[ReadFacts],
    profiled: Artifact[ProfileFacts],
    learned: Artifact[LearnFacts],
    cleaned: Artifact[CleanFacts],
    decided: Artifact[DecisionFacts],
    scored: Artifact[ScoreFacts],
) -> ClusterFacts:
    """Write `members-{part}` beside each part of the rows, `labels-{part}` beside the nodes, and the suggestions."""
    nodes, matcher = Nodes(cleaned), matcher_of(profiled)
    decisions = decided_nodes(decided, nodes)
    forced_tables = write_forced(out, decisions, nodes)
    clusterer = matcher.clusterer(job.config)
    parent = Artifact.named(job.store, job.pin.lineage.clusters) if job.pin.lineage else None
    earlier = parent if parent and parent.is_complete() and parent.facts.get("model") == learned.name else None
    work = _Work(out, job.config, matcher, clusterer, Rows(read), nodes, learned, scored, forced_tables, earlier)
    fan_out(_find_components, [work])
    fan_out(_send_nodes_and_pairs, nodes.parts, work)
    fan_out(_send_forced, range(forced_tables), work)
    clustered = sum(fan_out(_cluster_group, range(work.groups), work))
    entities = sum(fan_out(_label_nodes, nodes.parts, work))
    fan_out(_label_rows, range(len(work.rows.parts)), work)
    one_each = job.config.hard_rules.one_per_source
    suggestions = write_suggestions(out, nodes, decisions, clusterer, one_each=one_each)
    return {
        "entities": entities,
        "suggestions": suggestions,
        "groups": work.groups,
        "forced": forced_tables,
        "model": learned.name,
        "clustered": clustered,
    }


def _find_components(work: _Work) -> None:
    """The one step that sees the whole table, as one number for each node."""
    components = Components(work.nodes.count)
    for part in work.nodes.parts:
        pairs = work.scored.read(f"pairs-{part}")
        good = work.clusterer.merges(column(pairs, "log_odds"))
        components.join(column(pairs, "left")[good], column(pairs, "right")[good])
    for number in range(work.forced_tables):
        forced = work.out.read(f"forced-{number}")
        components.join(*(column(forced, end)[column(forced, "match")] for end in ("left", "right")))
    labels = components.labels()
    has_company, homes = np.zeros(len(labels), np.bool_), np.empty(len(labels), np.min_scalar_type(work.groups))
    for part in work.nodes.parts:
        start, stop = work.nodes.offsets[part : part + 2]
        # A component goes to the home of its first node, which lasts while the table changes.
        homes[start:stop] = range_of(home_of(column(work.nodes.read(part, ["hash"]), "hash")), work.groups)
        follows = labels[start:stop] != np.arange(start, stop)
        has_company[start:stop] = follows
        has_company[labels[start:stop][follows]] = True
    for part in work.nodes.parts:
        span = slice(*work.nodes.offsets[part : part + 2])
        found = {"component": labels[span], "has_company": has_company[span], "group": homes[labels[span]]}
        work.out.write(f"components-{part}", pa.table(found))


def _send_nodes_and_pairs(part: int, work: _Work) -> None:
    table, components = work.nodes.read(part), work.out.read(f"components-{part}")
    table = table.append_column("node", [work.nodes.offsets[part] + np.arange(len(table))])
    table = table.append_column("component", components["component"])
    sent = np.flatnonzero(column(components, "has_company") | (column(table, "copies") > 1))
    groups = column(components, "group")[sent]
    order = order_of(groups)
    work.out.scatter("nodes", part, take(table, sent[order]), groups[order], work.groups)
    pairs = work.scored.read(f"pairs-{part}", ["left", "right", "log_odds", "rivalry"])
    groups = column(components, "group")[column(pairs, "left") - work.nodes.offsets[part]]
    work.out.scatter("pairs", part, pairs, groups.astype(np.int64), work.groups)


def _send_forced(number: int, work: _Work) -> None:
    forced = work.out.read(f"forced-{number}")
    groups = column(work.nodes.look_up(work.out, "components", column(forced, "left"), ["group"]), "group")
    work.out.scatter("settled", number, forced, groups.astype(np.int64), work.groups)


def _cluster_group(group: int, work: _Work) -> int:
    """Returns how many of the group's nodes could not be recalled."""
    senders = len(work.nodes.parts)
    table = work.out.gather("nodes", group, senders).combine_chunks()
    numbers, sent = column(table, "node"), work.out.gather("pairs", group, senders)
    position_of = _finder(numbers)
    components = position_of(column(table, "component"))
    table = table.drop_columns("component").append_column("component", [components])
    placed = renumbered(sent, position_of)
    forced = renumbered(work.out.gather("settled", group, work.forced_tables), position_of)
    pairs, forced = (some.filter(_together(some, components)) for some in (placed, forced))
    (labels, ambiguous, copies, confidence), memo, clustered = cluster_unseen(
        Group(table, pairs, forced, partial(_score_on_demand, table, work), work.learned),
        work.clusterer,
        _earlier_memo(group, work),
        hash_one(repr(_settings(work.config))),
    )
    work.out.write(f"memo-{group}", memo)
    whole = copies == column(table, "copies")
    outcome = {
        "node": numbers,
        "cluster": numbers[labels],
        "size": np.bincount(labels, copies, len(labels))[labels].astype(np.int32),
        "confidence": confidence.astype(np.float32),
        "torn": ambiguous,
        "whole": whole,
        "copy_log_odds": _score_copies(table, work, ~whole),
    }
    work.out.scatter("outcome", group, pa.table(outcome), work.nodes.part_of(numbers), senders)
    doubts = sent.filter(~_together(placed, labels) & work.clusterer.suggests(column(sent, "log_odds")))
    work.out.scatter(DOUBTS, group, doubts, work.nodes.part_of(column(doubts, "left")), senders)
    return clustered


def _together(pairs: pa.Table, labels: Ints) -> Flags:
    """Which pairs have one label at both ends. An end that is not in the group is at position -1."""
    left, right = (np.append(labels, -1)[column(pairs, end)] for end in ("left", "right"))
    together: Flags = (left == right) & (left >= 0)
    return together


def _finder(numbers: Ints) -> Callable[[Ints], Ints]:
    known = WordList(combine(numbers.view(np.uint64), MISSING))
    return lambda wanted: known.find(combine(wanted.view(np.uint64), MISSING))


def _earlier_memo(group: int, work: _Work) -> pa.Table:
    if not work.earlier:
        return MEMO.empty_table()
    groups = ranges_meeting(group, work.groups, work.earlier.facts["groups"])
    return pa.concat_tables(work.earlier.read(f"memo-{number}") for number in groups)


def _score_on_demand(table: pa.Table, work: _Work, left: Ints, right: Ints) -> Floats:
    few, *ends = among(table, left, right)
    return work.matcher.scorer(few, work.learned).score(*ends)


def _score_copies(table: pa.Table, work: _Work, loose: Flags) -> Floats:
    """The score among each node's rows, where it is all that keeps them apart. Elsewhere NaN."""
    scores, nodes = np.full(len(table), np.nan, np.float32), np.flatnonzero(loose)
    if len(nodes) and not (work.config.index_only or work.config.hard_rules.one_per_source):
        scores[nodes] = _score_on_demand(table, work, nodes, nodes)
    return scores


def _label_nodes(part: int, work: _Work) -> int:
    first, last = work.nodes.offsets[part : part + 2]
    outcome, numbers = work.out.gather("outcome", part, work.groups), np.arange(first, last)
    alone = {"cluster": numbers, "size": np.int32(1), "torn": False, "whole": True}
    alone |= dict.fromkeys(["confidence", "copy_log_odds"], np.float32("nan"))
    labels = {name: np.full(len(numbers), default) for name, default in alone.items()}
    for name, values in labels.items():
        values[column(outcome, "node") - first] = column(outcome, name)
    work.out.write(f"labels-{part}", pa.table({name: labels[name] for name in ("cluster", "torn")}))
    rows, positions = (column(work.nodes.members(part), name) for name in ("row", "position"))
    members = {name: labels[name][positions] for name in ("cluster", "size", "confidence")}
    loose = ~labels["whole"][positions]
    firsts = runs_of(positions)[:-1]
    loose[firsts] = False
    own = positions[loose]
    copies = {"left_row": rows[firsts[own]], "right_row": rows[loose], "log_odds": labels["copy_log_odds"][own]}
    work.out.write(f"copies-{part}", pa.table(copies).filter(~np.isnan(copies["log_odds"])))
    members["cluster"][loose] = work.nodes.count + rows[loose]
    members["size"][loose], members["confidence"][loose] = alone["size"], alone["confidence"]
    work.out.scatter("rows", part, pa.table({"row": rows} | members), work.rows.part_of(rows), len(work.rows.parts))
    return int((labels["cluster"] == numbers).sum() + loose.sum())


def _label_rows(part: int, work: _Work) -> None:
    members = work.out.gather("rows", part, len(work.nodes.parts))
    work.out.write(f"members-{part}", members.drop_columns("row").take(order_of(column(members, "row"))))
