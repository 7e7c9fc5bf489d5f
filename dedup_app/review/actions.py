"""The buttons that decide. Each saves at once, and then leads to a page; `back` is the one that it was pressed on.

A page may be older than the store. So a button sends what the reviewer saw, and is refused if that has changed.
"""

from itertools import product
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Response

from dedup_app.review.entity import fingerprint, rows_of_entity
from dedup_app.review.page_request import Locked
from dedup_app.review.queue import QUEUE_PAGES
from dedup_app.review.session import Notice
from dedup_app.review.standing import standing_decisions
from dedup_core.base.errors import InputError
from dedup_core.report.markup import counted
from dedup_core.store.decide import pair_of, rows_of
from dedup_core.store.decision_log import Decision, Verdict
from dedup_core.store.names import keys_in

router = APIRouter()

_MOST_PAIRS = 5000


@router.post("/decide")
def decide(
    request: Locked,
    left: str,
    right: str,
    verdict: Verdict,
    seen: str = "",
    replacing: Verdict | None = None,
    back: str = "",
) -> Response:
    opened, pair = request.session.opened, pair_of(request.record(left), request.record(right))
    names = " and ".join(map(request.name, pair))
    if verdict == "forget":
        description, page = f"Withdrew the decision on {names}.", back
    else:
        if (rows := rows_of(opened.rows, pair)).min() < 0:
            raise InputError(f"{request.name(pair[rows.argmin()])} was edited, or has left the input")
        if seen and seen != fingerprint(opened, rows):
            raise InputError(f"a record changed while you were looking at it; check {names} again")
        path = back.partition("?")[0]
        description, page = f"Saved as {verdict}: {names}.", path if path in QUEUE_PAGES else back
    request.session.decide([Decision(pair, verdict)], description, back, replacing=replacing)
    return request.go_to(page, Notice(description))


@router.post("/skip")
def skip(request: Locked, left: str, right: str, back: str = "") -> Response:
    keys = keys_in(request.session.opened.rows, [request.record(left), request.record(right)])
    if len(keys) == 2:
        request.session.skipped.append(list(keys.values()))
    return request.go_to(back.partition("?")[0])


@router.post("/unskip")
def unskip(request: Locked, back: str = "") -> Response:
    request.session.skipped.clear()
    return request.go_to(back)


@router.post("/split")
def split(
    request: Locked, entity: str, record: Annotated[list[str], Query()], seen: str = "", back: str = ""
) -> Response:
    """Part some records from the rest of their entity. Every pair across is decided, so that none can rejoin them."""
    opened, leaving = request.session.opened, [request.record(text) for text in record]
    members, rows = rows_of_entity(opened, entity), rows_of(opened.rows, leaving)
    if not np.isin(rows, members).all() or (seen and seen != fingerprint(opened, members)):
        raise InputError("this entity changed while you were looking at it; check it again")
    if len(members) * len(rows) > _MOST_PAIRS:
        raise InputError(
            f"an entity of {len(members):,} records is too large to split by hand; "
            "ignore the column that joins them, or add a must_agree rule"
        )
    staying = opened.records(np.setdiff1d(members, rows))
    decisions = [Decision(pair_of(*ends), "different") for ends in product(leaving, staying)]
    who = request.name(leaving[0]) if len(leaving) == 1 else counted(len(leaving), "record")
    description = f"Saved: {who} will leave entity {entity}."
    request.session.decide(decisions, description, back, removed=leaving)
    return request.go_to(back, Notice(description))


@router.post("/withdraw")
def withdraw(request: Locked, entry: int, back: str = "") -> Response:
    """Withdraw an answer or a split. An imported label is withdrawn through `decide`, by its pair."""
    listed = standing_decisions(request.session.log)
    found = [standing for standing in listed if standing.position == entry and not standing.entry.labels]
    if not found:
        raise InputError("that decision was withdrawn or replaced meanwhile")
    pairs = [decision.pair for decision in found[0].decisions]
    more = f", and {counted(len(pairs) - 1, 'more pair')}" if len(pairs) > 1 else ""
    description = f"Withdrew the decision on {' and '.join(map(request.name, pairs[0]))}{more}."
    request.session.decide([Decision(pair, "forget") for pair in pairs], description, back)
    return request.go_to(back, Notice(description))


@router.post("/undo")
def undo(request: Locked, seen: int | None = None) -> Response:
    if not request.session.undoable:
        raise InputError("there is nothing to undo; earlier decisions can be withdrawn under Decisions")
    last = request.session.undoable[-1]
    if seen not in (None, last.position):
        raise InputError(f"another tab acted meanwhile, and Undo would now reverse “{last.description}”")
    reversed_pairs, made = request.session.undo(), request.session.log.entries[last.position].decisions
    path, _, query = last.page.partition("?")
    # The pair may have other names by now.
    page = (
        request.address(path, left=made[0].pair[0], right=made[0].pair[1]) if query.startswith("left=") else last.page
    )
    if reversed_pairs == len(made):
        return request.go_to(page, Notice(f"Undone: “{last.description}”"))
    outcome = "Undone in part:" if reversed_pairs else "Nothing is left to undo of"
    since = f"Someone has decided {counted(len(made) - reversed_pairs, 'pair')} again since, and that stands."
    return request.go_to(page, Notice(f"{outcome} “{last.description}” {since}", failed=True))
