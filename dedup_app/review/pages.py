"""The pages on the current version. None of them changes the store."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from dedup_app.review.entity import PAGE, describe_entity, entity_ids, fingerprint, rows_of_entity
from dedup_app.review.page_request import Locked, PageRequest, Position
from dedup_app.review.queue import Queue
from dedup_app.review.search import words_of
from dedup_app.review.session import Notice, verdict_on
from dedup_app.review.standing import standing_decisions, states_of
from dedup_core.base.errors import InputError
from dedup_core.publish.identify import resolve_id
from dedup_core.query.explain import explain
from dedup_core.report.records import field_headings, headings, show
from dedup_core.stages.delta.reporting import report_of
from dedup_core.storage.facts import CLUSTER, IDENTIFY
from dedup_core.store.constraints import Constraints, rows_of_pairs
from dedup_core.store.decide import pair_of, rows_of
from dedup_core.store.decision_log import Contradiction, Record

router = APIRouter()

_RESULTS = 50
"""How many are shown at once."""


@router.get("/")
def suggestions(request: Locked, left: str = "", right: str = "") -> Response:
    return _next_in(request, request.session.loaded.suggestions(), "", left, right)


@router.get("/teach")
def teach(request: Locked, left: str = "", right: str = "") -> Response:
    session = request.session
    pairs, _ = session.loaded.questions().choose(session.log, 1 + len(session.skipped))
    return _next_in(request, Queue(pairs, None), "teach", left, right)


@router.get("/pair")
def pair(request: Locked, left: str, right: str) -> Response:
    return request.render("pair.html", queue=None, **_side_by_side(request, *map(request.record, (left, right))))


@router.get("/search")
def search(request: Locked, q: str = "", first: Position = 0) -> Response:
    opened, q = request.session.opened, q.strip()
    with suppress(InputError):
        resolve_id(opened.artifact(IDENTIFY), q.lower())
        return request.go_to(f"entity/{q.lower()}")
    exact = rows_of(opened.rows, [Record(source, q.removeprefix(f"{source}:")) for source in opened.source_names])
    words = words_of(q)
    found = request.session.loaded.index().find(words)
    found = np.append(exact[exact >= 0], found[~np.isin(found, exact)])
    first = first if first < len(found) else 0
    rows = found[first : first + _RESULTS]
    records, sizes = show(opened.rows, opened.schema, rows), opened.beside(CLUSTER, "members", "size", rows)
    entities = defaultdict(list)
    for entity_id, size, shown in zip(entity_ids(opened, rows), sizes.to_pylist(), records, strict=True):
        entities[entity_id, size].append(shown)
    paging: dict[str, Any] = {"first": first, "page": _RESULTS, "total": len(found)}
    return request.render("search.html", query=q, words=words, records=records, entities=entities, **paging)


@router.get("/entity/{entity_id}")
def entity(request: Locked, entity_id: str, first: Position = 0) -> Response:
    opened, log = request.session.opened, request.session.log
    if not len(rows := rows_of_entity(opened, entity_id)):
        if heir := resolve_id(opened.artifact(IDENTIFY), entity_id):
            return request.go_to(f"entity/{heir}", Notice(f"Entity {entity_id} has merged into this one."))
        explanation = f"Entity {entity_id} existed in an earlier version, and all of its records have left the input."
        return request.render("error.html", 410, heading="This entity is gone", explanation=explanation)
    found = describe_entity(opened, entity_id, first if first < len(rows) else 0)
    apart, members = set(log.pairs("different")), set(opened.records(rows))
    records = [shown.record for shown in found.records]
    return request.render(
        "entity.html",
        entity=found,
        seen=fingerprint(opened, rows),
        parted=[[one != other and pair_of(one, other) in apart for other in records] for one in records],
        leaving=members & {record for record, left_behind in log.removals if left_behind in members},
        page=PAGE,
    )


@router.get("/decisions")
def decisions(request: Locked, first: Position = 0) -> Response:
    standing = standing_decisions(request.session.log)
    first = first if first < len(standing) else 0
    listed = standing[first : first + PAGE]
    rows = list(zip(listed, states_of(request.session, [one.decisions for one in listed]), strict=True))
    return request.render("decisions.html", rows=rows, first=first, page=PAGE, total=len(standing))


@router.get("/report")
def report(request: Locked) -> Response:
    """The report as it is exported, with links. The records' text in it is escaped, so none can pass for our tags."""
    page = report_of(request.session.opened.version).decode()
    page = re.sub(r'<code class="entity">(\w+)</code>', rf'<a href="{request.url("entity/")}\1">\g<0></a>', page)
    return HTMLResponse(page.replace("<main>", f'<main><p><a href="{request.url()}">Back to review</a></p>', 1))


def failed(raw: Request, error: Exception) -> Response:
    """Say what went wrong: for an action, on the page where it was taken."""
    request, refused = PageRequest(raw), isinstance(error, InputError)
    if raw.method == "POST":
        text = f"{'Nothing was saved' if refused else 'That failed'}: {error}"
        in_the_way = error.decisions if isinstance(error, Contradiction) else ()
        return request.go_to(raw.query_params.get("back", ""), Notice(text, True, in_the_way))
    status, heading = (404, "Not found") if refused else (500, "This page failed")
    return request.render("error.html", status, heading=heading, explanation=str(error))


def _next_in(request: PageRequest, queue: Queue, page: str, left: str, right: str) -> Response:
    """The pair that the address names, if the version has it, or else the first that waits and was not skipped."""
    session, opened = request.session, request.session.opened
    waiting = Constraints(opened.version, session.log, opened.artifact).are_open(queue.rows)
    waiting &= ~queue.among(rows_of_pairs(opened.rows, list(session.log.standing)))
    skipped = opened.rows.find_keys(np.array(session.skipped, np.uint64).ravel()).reshape(-1, 2)
    ahead = np.flatnonzero(waiting & ~queue.among(skipped))
    progress = {"page": page, "waiting": int(waiting.sum()), "total": len(queue.rows)}
    records = [request.record(left), request.record(right)] if left and right else []
    if not records or rows_of(opened.rows, records).min() < 0:
        if not len(ahead):
            return request.render("finished.html", queue=progress, here=page)
        records = opened.records(queue.rows[ahead[0]])
    at = np.flatnonzero(queue.among(rows_of(opened.rows, records)[None]))
    reason = queue.reasons[at[0]].as_py() if queue.reasons and len(at) else None
    here = request.address(page, left=str(records[0]), right=str(records[1]))
    return request.render(
        "pair.html", queue=progress | {"reason": reason}, here=here, **_side_by_side(request, *records)
    )


def _side_by_side(request: PageRequest, left: Record, right: Record) -> dict[str, Any]:
    opened, log = request.session.opened, request.session.log
    left, right = sorted((left, right), key=lambda record: opened.source_names.index(record.source))
    why, rows = explain(opened, left, right), rows_of(opened.rows, [left, right])
    records, standing = show(opened.rows, opened.schema, rows), log.standing.get(pair_of(left, right))
    compared = set(field_headings(opened.schema).values() if why.fields else ())
    return {
        "why": why,
        "sizes": opened.beside(CLUSTER, "members", "size", rows).to_pylist(),
        "others": {
            name: [shown.values.get(name, "") for shown in records]
            for name in headings(records)
            if name not in compared
        },
        "standing": standing,
        "state": standing and states_of(request.session, [[standing[0]]])[0],
        "seen": fingerprint(opened, rows),
        "replacing": verdict_on(log, pair_of(left, right)),
    }
