"""The pages. None of them changes the store."""

from collections import defaultdict
from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from dedup_app.review.entity import PAGE, describe_entity, entity_ids, rows_of_entity
from dedup_app.review.page_request import PageRequest, Turn
from dedup_app.review.queue import Queue
from dedup_app.review.session import Notice
from dedup_core.base.errors import InputError
from dedup_core.publish.identify import resolve_id
from dedup_core.query.explain import explain
from dedup_core.report.records import field_headings, headings, show
from dedup_core.storage import files
from dedup_core.storage.facts import CLUSTER, IDENTIFY, REPORT
from dedup_core.store.decide import pair_of, rows_of
from dedup_core.store.decision_log import Record
from dedup_core.store.report_page import REPORT_FILE

router = APIRouter()
Position = Annotated[int, Query(ge=0)]

_MOST_RESULTS = 50


@router.get("/")
def suggestions(page_request: Turn, at: Position = 0) -> Response:
    return _next_in(page_request, page_request.session.loaded.suggestions(), "", at)


@router.get("/teach")
def teach(page_request: Turn, at: Position = 0) -> Response:
    return _next_in(page_request, page_request.session.loaded.questions(), "teach", at)


@router.get("/pair")
def pair(page_request: Turn, left: str, right: str) -> Response:
    return page_request.render(
        "pair.html", queue=None, **_side_by_side(page_request, page_request.record(left), page_request.record(right))
    )


@router.get("/search")
def search(page_request: Turn, q: str = "") -> Response:
    opened, q = page_request.session.opened, q.strip()
    with suppress(InputError):
        if resolve_id(opened.artifact(IDENTIFY), q):
            return page_request.go_to(f"entity/{q}")
    named = [Record(source, q.removeprefix(f"{source}:")) for source in opened.source_names]
    exact = [row for row in rows_of(opened.rows, named).tolist() if row >= 0]
    found = list(dict.fromkeys(exact + page_request.session.loaded.index().find(q, _MOST_RESULTS + 1)))
    rows = np.array(found[:_MOST_RESULTS], np.int64)
    records, sizes = show(opened.rows, opened.schema, rows), opened.beside(CLUSTER, "members", "size", rows)
    entities = defaultdict(list)
    for entity_id, size, shown in zip(entity_ids(opened, rows), sizes.to_pylist(), records, strict=True):
        entities[entity_id, size].append(shown)
    return page_request.render("search.html", query=q, records=records, entities=entities, more=len(found) > len(rows))


@router.get("/entity/{entity_id}")
def entity(page_request: Turn, entity_id: str, first: Position = 0) -> Response:
    opened = page_request.session.opened
    if not len(rows_of_entity(opened, entity_id)) and (heir := resolve_id(opened.artifact(IDENTIFY), entity_id)):
        return page_request.go_to(f"entity/{heir}", Notice(f"Entity {entity_id} has merged into this one."))
    found = describe_entity(opened, entity_id, first)
    apart = set(page_request.session.log.pairs("different"))
    records = [shown.record for shown in found.records]
    parted = [[one != other and pair_of(one, other) in apart for other in records] for one in records]
    return page_request.render("entity.html", entity=found, parted=parted, page=PAGE)


@router.get("/decisions")
def decisions(page_request: Turn, first: Position = 0) -> Response:
    entries = page_request.session.standing_by_entry()
    newest_first = sorted(entries.items(), reverse=True)
    return page_request.render("decisions.html", entries=newest_first, first=first, page=PAGE)


@router.get("/report")
def report(page_request: Turn) -> Response:
    return HTMLResponse(files.read_bytes(f"{page_request.session.opened.artifact(REPORT).url}/{REPORT_FILE}"))


def failed(request: Request, error: Exception) -> Response:
    """Say what went wrong: for an action, on the page where it was taken."""
    page_request, notice = PageRequest(request), Notice(str(error), failed=True)
    if request.method == "POST":
        return page_request.go_to(request.query_params.get("back", ""), notice)
    page_request.session.notice = notice
    return page_request.render("page.html", 404 if isinstance(error, InputError) else 500)


def _next_in(page_request: PageRequest, queue: Queue, page: str, at: int) -> Response:
    """The first unanswered pair from a position on."""
    opened = page_request.session.opened
    waiting = np.flatnonzero(queue.unanswered(opened, page_request.session.log))
    progress = {"page": page, "waiting": len(waiting), "total": len(queue.rows)}
    if not len(ahead := waiting[waiting >= at]):
        return page_request.render("finished.html", queue=progress)
    at = int(ahead[0])
    reason = queue.reasons[at].as_py() if queue.reasons else None
    pair = _side_by_side(page_request, *opened.records(queue.rows[at]))
    return page_request.render("pair.html", queue=progress | {"at": at, "reason": reason}, **pair)


def _side_by_side(page_request: PageRequest, left: Record, right: Record) -> dict[str, Any]:
    opened = page_request.session.opened
    why, rows = explain(opened, left, right), rows_of(opened.rows, [left, right])
    records, compared = (
        show(opened.rows, opened.schema, rows),
        set(field_headings(opened.schema).values() if why.fields else ()),
    )
    return {
        "why": why,
        "sizes": opened.beside(CLUSTER, "members", "size", rows).to_pylist(),
        "others": {
            name: [shown.values.get(name, "") for shown in records]
            for name in headings(records)
            if name not in compared
        },
        "standing": page_request.session.log.standing.get(pair_of(left, right)),
    }
