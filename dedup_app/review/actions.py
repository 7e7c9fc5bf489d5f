"""What the buttons do. Each saves at once, and then leads to a page; `back` is the one that it was pressed on."""

from itertools import product
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Response

from dedup_app.review.entity import rows_of_entity
from dedup_app.review.page_request import Turn
from dedup_app.review.session import Notice
from dedup_core.base.errors import InputError
from dedup_core.report.markup import counted
from dedup_core.storage.facts import CLUSTER
from dedup_core.store.decide import pair_of, rows_of
from dedup_core.store.decision_log import Decision, Verdict

router = APIRouter()

_MOST_PAIRS = 5000


@router.post("/decide")
def decide(page_request: Turn, left: str, right: str, verdict: Verdict, back: str = "") -> Response:
    pair = pair_of(page_request.record(left), page_request.record(right))
    if verdict != "forget" and rows_of(page_request.session.opened.rows, pair).min() < 0:
        raise InputError(f"{left} or {right} is not in the current version, so nothing was saved")
    page_request.session.decide([Decision(pair, verdict)], back)
    word = "Withdrew the decision on" if verdict == "forget" else f"Saved as {verdict}:"
    return page_request.go_to(back, Notice(f"{word} {page_request.name(pair[0])} and {page_request.name(pair[1])}."))


@router.post("/split")
def split(
    page_request: Turn, entity: str, version: int, record: Annotated[list[str], Query()], back: str = ""
) -> Response:
    """Part some records from the rest of their entity. Every pair across is decided, so that none can rejoin them."""
    opened, leaving = page_request.session.opened, [page_request.record(text) for text in record]
    if version != opened.version.number:
        raise InputError("a newer version was published meanwhile, so nothing was saved; check the entity again")
    members, rows = rows_of_entity(opened, entity), rows_of(opened.rows, leaving)
    if not np.isin(rows, members).all():
        raise InputError(f"entity {entity} does not hold those records, so nothing was saved")
    if len(members) * len(rows) > _MOST_PAIRS:
        raise InputError(
            f"an entity of {len(members):,} records is too large to split by hand; "
            "ignore the column that joins them, or add a must_agree rule"
        )
    staying = opened.records(np.setdiff1d(members, rows))
    page_request.session.decide([Decision(pair_of(*ends), "different") for ends in product(leaving, staying)], back)
    return page_request.go_to(
        back, Notice(f"Saved: {counted(len(leaving), 'record')} will leave this entity when you publish.")
    )


@router.post("/withdraw")
def withdraw(page_request: Turn, entry: int, back: str = "") -> Response:
    decisions = page_request.session.standing_by_entry().get(entry, [])
    page_request.session.decide([Decision(decision.pair, "forget") for decision in decisions], back)
    return page_request.go_to(back, Notice(f"Withdrew {counted(len(decisions), 'decision')}."))


@router.post("/undo")
def undo(page_request: Turn) -> Response:
    if not page_request.session.undoable:
        raise InputError("there is nothing to undo; earlier decisions can be withdrawn under Decisions")
    return page_request.go_to(page_request.session.undo(), Notice("Undone."))


@router.post("/publish")
def publish(page_request: Turn, retrain: bool = False, back: str = "") -> Response:
    session, before = page_request.session, page_request.session.opened.version
    set_aside = session.publish(retrain=retrain)
    session.refresh()
    version = session.opened.version
    if version.number == before.number:
        return page_request.go_to(back, Notice(f"Nothing has changed since version {version.number}."))
    entities = counted(version.facts(CLUSTER)["entities"], "entity", "entities")
    news = [
        f"Published version {version.number}, with {entities}.",
        *(f"Your edits are in {url}." for url in set_aside),
    ]
    page = back.partition("?")[0]  # A position in a queue or an entity belongs to the old version.
    return page_request.go_to(back if page in ("pair", "search") else page, Notice(" ".join(news)))
