"""The decisions that stand, and whether each has taken effect."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from dedup_app.review.session import ReviewSession, verdict_on
from dedup_core.base.arrays import Ints
from dedup_core.query.explain import explain
from dedup_core.store.constraints import rows_of_pairs
from dedup_core.store.decision_log import Decision, Entry, Log, Record


class Standing(NamedTuple):
    """What can be withdrawn at once: an answer, a split, or one imported label."""

    position: int
    """That of its entry in the log."""
    entry: Entry
    decisions: list[Decision]


class State(NamedTuple):
    label: str
    reason: str
    """Why it is not in effect, if it is not."""
    absent: set[Record]
    """Its records that the current version does not have."""


def standing_decisions(log: Log) -> list[Standing]:
    """The newest first."""
    positions, grouped = {id(entry): at for at, entry in enumerate(log.entries)}, defaultdict(list)
    for pair, (decision, entry) in log.standing.items():
        grouped[positions[id(entry)], pair if entry.labels else None].append(decision)
    listed = [Standing(at, log.entries[at], decisions) for (at, _), decisions in grouped.items()]
    return sorted(listed, key=lambda standing: -standing.position)


def states_of(session: ReviewSession, listed: list[list[Decision]]) -> list[State]:
    """The state of each list of decisions, going by the entities and not by the log alone."""
    opened, published = session.opened, session.published_log
    rows = rows_of_pairs(opened.rows, [decision.pair for decisions in listed for decision in decisions])

    def state(decisions: list[Decision], rows: Ints) -> State:
        absent = {decisions[at].pair[end] for at, end in np.argwhere(rows < 0)}
        present = np.flatnonzero((rows >= 0).all(axis=1))
        if not len(present):
            return State("not in effect", f"{min(absent)} was edited, or has left the input.", absent)
        if any(verdict_on(published, decisions[at].pair) != decisions[at].verdict for at in present):
            return State("not yet published", "", absent)
        left, right = opened.clusters_of(rows[present].ravel()).reshape(-1, 2).T
        unmet = present[(left == right) != [decisions[at].verdict == "same" for at in present]]
        if len(unmet):
            return State("not in effect", explain(opened, *decisions[unmet[0]].pair).because, absent)
        return State("published", "", absent)

    ends = np.cumsum([len(decisions) for decisions in listed], dtype=np.int64)
    return list(map(state, listed, np.split(rows, ends)[:-1], strict=True))
