"""Why two records are one entity, or why not."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Ints, column
from dedup_core.base.hashing import MISSING
from dedup_core.query.opened import OpenVersion
from dedup_core.storage.facts import CLUSTER, DECISIONS
from dedup_core.store.decision_log import Record

_COST_OF_A_STEP = 0.1
"""Added to minus the log of each link's score, so that of two sure paths the shorter is shown."""


class Reason(StrEnum):
    DECISION = "decision"
    HARD_RULE = "hard rule"
    HIGH_SCORE = "high score"
    THROUGH_OTHERS = "joined through others"
    LOW_SCORE = "low score"
    NEVER_COMPARED = "never compared"
    FITS_TWO = "fits two entities"
    CONFLICT = "conflict"


type Why = tuple[Reason, str]


@dataclass(frozen=True)
class Link:
    """One step of the path between two records of an entity."""

    left: Record
    right: Record
    score: float | None
    """None if a decision or a hard rule made the link."""


class Case(NamedTuple):
    """Two records as the run saw them."""

    records: Sequence[Record]
    rows: Ints
    nodes: Ints
    compared: bool
    merges: bool
    """Whether their own score is good enough."""
    merges_without_rivals: bool


def why_together(opened: OpenVersion, case: Case) -> Why:
    """The nearest cause of a merge."""
    if len(_decisions(opened, case.rows[:1], case.rows[1:], match=True)):
        return Reason.DECISION, "They were decided or labelled to be the same."
    if name := _always_matching(opened, case):
        return Reason.HARD_RULE, f"They have the same {name}, which always matches."
    if case.compared and case.merges:
        return Reason.HIGH_SCORE, f"Their score reaches {opened.clusterer.threshold}."
    alone = f"Their score falls short of {opened.clusterer.threshold}" if case.compared else "No rule paired them"
    return Reason.THROUGH_OTHERS, f"{alone}, but other records join them."


def why_apart(opened: OpenVersion, case: Case) -> Why:
    """The nearest cause of a separation: first what lies in the two records, then what lies in their entities."""
    left, right = case.rows[:1], case.rows[1:]
    if barred := _barred(opened, left, right):
        return barred
    forced = len(_decisions(opened, left, right, match=True)) or _always_matching(opened, case)
    if not forced and not case.compared:
        if opened.config.link and case.records[0].source == case.records[1].source:
            return Reason.NEVER_COMPARED, "Linking does not compare the records of one source."
        return Reason.NEVER_COMPARED, "No blocking rule puts them in one block."
    if not forced and not case.merges and case.merges_without_rivals:
        return (
            Reason.FITS_TWO,
            "They would merge, if another candidate did not fit one of them about as well or better.",
        )
    if not forced and not case.merges:
        if case.nodes[0] == case.nodes[1]:
            return Reason.LOW_SCORE, "They are identical, but hold too little to identify anything."
        return Reason.LOW_SCORE, f"Their score falls short of {opened.clusterer.threshold}."
    if barred := _barred(opened, *map(opened.rows_in, opened.clusters_of(case.rows).tolist())):
        return barred
    ambiguous = column(opened.nodes.look_up(opened.artifact(CLUSTER), "labels", case.nodes), "torn")
    if ambiguous.any():
        return Reason.FITS_TWO, f"{case.records[int(ambiguous.argmax())]} fits two entities, and so joins neither."
    return Reason.CONFLICT, "Their score is good enough, but the other records of their entities speak against it."


def path_between(opened: OpenVersion, case: Case) -> list[Link]:
    """A short, strong chain of pairs within the entity, from the first record to the second."""
    import networkx as nx

    members = opened.nodes.of_rows(opened.rows_in(int(opened.clusters_of(case.rows)[0])))
    scored, forced = opened.kept_pairs(members), opened.forced_pairs()
    forced = forced.filter(column(forced, "match") & _joins(forced, members, members))
    left, right = (np.append(column(scored, end), column(forced, end)) for end in ("left", "right"))
    log_odds = np.append(column(scored, "log_odds"), np.full(len(forced), np.inf))
    scores = np.append(opened.clusterer.shown(log_odds[: len(scored)]), np.full(len(forced), np.nan))
    costs = _COST_OF_A_STEP + np.logaddexp(0, -log_odds)
    touched = np.isin(left, case.nodes).astype(int) + np.isin(right, case.nodes)
    # Most records are two good steps apart, which spares building the whole graph of a large entity.
    for chosen in ((touched == 1) & opened.clusterer.merges(log_odds), touched < 2):
        graph: nx.Graph[int] = nx.Graph()
        graph.add_nodes_from(ends := case.nodes.tolist())
        edges = zip(*(values[chosen].tolist() for values in (left, right, costs, scores)), strict=True)
        graph.add_edges_from((first, second, {"weight": cost, "score": score}) for first, second, cost, score in edges)
        if ends[0] != ends[1] and nx.has_path(graph, *ends):
            _, path = nx.bidirectional_dijkstra(graph, *ends)
            between = opened.records(column(opened.nodes.take(np.array(path[1:-1]), ["row"]), "row"))
            steps = zip(pairwise([case.records[0], *between, case.records[1]]), pairwise(path), strict=True)
            scored_steps = [(records, graph.edges[edge]["score"]) for records, edge in steps]
            return [Link(*records, None if np.isnan(score) else score) for records, score in scored_steps]
    return []


def _barred(opened: OpenVersion, ours: Ints, theirs: Ints) -> Why | None:
    """The decision or hard rule, if any, that forbids an entity of these two sets of rows."""
    rules, whose = opened.config.hard_rules, "They" if len(ours) + len(theirs) == 2 else "Their entities"
    for decision in _decisions(opened, ours, theirs, match=False).to_pylist():
        left, right = opened.records(np.array([decision["left_row"], decision["right_row"]]))
        since = ", before one of them was edited" if decision["doubted"] else ""
        return Reason.DECISION, f"{left} and {right} were decided or labelled to be different{since}."
    for number, name in enumerate(rules.must_agree):
        values = column(opened.nodes.take(opened.nodes.of_rows(np.append(ours, theirs))), f"must_agree{number}")
        if len(np.unique(values[values != MISSING])) > 1:
            return Reason.HARD_RULE, f"{whose} differ in {name}, which must agree."
    if rules.one_per_source and len(shared := np.intersect1d(opened.sources_of(ours), opened.sources_of(theirs))):
        source = opened.source_names[shared[0]]
        return Reason.HARD_RULE, f"{whose} would put two records of {source} in one entity, where one is allowed."
    return None


def _always_matching(opened: OpenVersion, case: Case) -> str | None:
    for number, name in enumerate(opened.config.hard_rules.always_match):
        ours, theirs = column(opened.nodes.take(case.nodes), f"always_match{number}")
        if ours == theirs != MISSING:
            return name
    return None


def _decisions(opened: OpenVersion, ours: Ints, theirs: Ints, *, match: bool) -> pa.Table:
    pairs = opened.artifact(DECISIONS).read("pairs")
    return pairs.filter((column(pairs, "match") == match) & _joins(pairs, ours, theirs, suffix="_row"))


def _joins(pairs: pa.Table, ours: Ints, theirs: Ints, suffix: str = "") -> Flags:
    left, right = column(pairs, f"left{suffix}"), column(pairs, f"right{suffix}")
    return (np.isin(left, ours) & np.isin(right, theirs)) | (np.isin(left, theirs) & np.isin(right, ours))
