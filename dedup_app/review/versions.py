"""The pages and buttons that make a version current: preview, publish, approve and export."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from fastapi import APIRouter, Response

from dedup_app.review import publishing
from dedup_app.review.changes import changes_between, merges_made, merges_undone
from dedup_app.review.page_request import Locked, PageRequest, Position
from dedup_app.review.session import Notice
from dedup_core.base.errors import DedupError, InputError
from dedup_core.inputs.rows import Rows
from dedup_core.records.profile.schema import Schema
from dedup_core.report.markup import counted
from dedup_core.report.records import show
from dedup_core.stages.run import export_current
from dedup_core.storage.facts import CLUSTER, LEARN, PROFILE, READ
from dedup_core.store import commit
from dedup_core.store.decision_log import Log
from dedup_core.store.report_page import describe_changes
from dedup_core.store.versions import Version

router = APIRouter()

_CHANGES = 20
"""How many are shown at once."""
_RECORDS_OF_A_PART = 4


@router.get("/preview")
def preview(request: Locked, retrain: bool = False, first: Position = 0, back: str = "") -> Response:
    plan = publishing.plan(request.session.store, retrain=retrain)
    request.session.refresh()
    context = _changes(request, plan.version, first)
    return request.render("preview.html", seen=plan.state, retrain=retrain, back=back, **context)


@router.post("/publish")
def publish(request: Locked, retrain: bool = False, seen: str = "", back: str = "") -> Response:
    """Publish at once what the decisions spell out. Anything more must have been `seen` in the preview."""
    session, to_preview = request.session, request.address("preview", retrain=retrain, back=back)
    if not seen:
        plan = publishing.plan(session.store, retrain=retrain)
        session.refresh()
        changes = changes_between(session.opened.version, plan.version, session.log)
        retrains_unasked = not retrain and _has_new_model(request, plan.version)
        if session.held or retrains_unasked or not all(change.decided for change in changes):
            return request.go_to(to_preview)
        seen = plan.state
    path = back.partition("?")[0]
    page = path if path.startswith("entity/") else back  # The entity may have fewer pages now.
    try:
        return _make_current(request, partial(publishing.publish, session.store, seen, retrain=retrain), page)
    except publishing.Outdated as error:
        return request.go_to(to_preview, Notice(f"Nothing was published: {error}.", failed=True))
    except commit.HeldBack:
        return request.go_to("held", Notice("Not yet published: a guard held this version back.", failed=True))


@router.get("/held")
def held(request: Locked, first: Position = 0) -> Response:
    if not (version := request.session.held):
        return request.go_to("", Notice("No version waits for approval."))
    return request.render("held.html", summary=describe_changes(version), **_changes(request, version, first))


@router.post("/approve")
def approve(request: Locked, seen: str) -> Response:
    session = request.session
    if not session.held or session.held.created.isoformat() != seen:
        raise InputError("the version that you saw no longer waits for approval")
    return _make_current(request, lambda: export_current(commit.approve(session.store).store), "")


@router.post("/export")
def export_again(request: Locked, back: str = "") -> Response:
    set_aside = export_current(request.session.store)
    return request.go_to(back, Notice(" ".join(["Wrote the files.", *_edits(set_aside)])))


def _make_current(request: PageRequest, action: Callable[[], Sequence[str]], page: str) -> Response:
    """Commit and export by `action`, and say how far it came."""
    session, before = request.session, request.session.opened.version.number
    try:
        set_aside = action()
    except publishing.Outdated, commit.HeldBack:
        raise
    except (DedupError, OSError) as error:
        session.refresh()
        number = session.opened.version.number
        outcome = "Nothing was published" if number == before else f"Version {number} is current, but not its files"
        return request.go_to(page, Notice(f"{outcome}: {error}", failed=True))
    session.refresh()
    version = session.opened.version
    if version.number == before:
        return request.go_to(page, Notice(f"Nothing has changed since version {before}."))
    entities = counted(version.facts(CLUSTER)["entities"], "entity", "entities")
    news = [f"Published version {version.number}, with {entities}.", *_edits(set_aside)]
    return request.go_to(page, Notice(" ".join(news)))


def _has_new_model(request: PageRequest, proposed: Version) -> bool:
    opened = request.session.opened
    return opened.matcher.learns and proposed.artifact(LEARN) != opened.version.artifact(LEARN)


def _edits(set_aside: Sequence[str]) -> list[str]:
    return [f"Your edits are in {url}." for url in set_aside]


def _changes(request: PageRequest, proposed: Version, first: int) -> dict[str, Any]:
    """For changes.html: a page of what `proposed` changes, with a few records of each part."""
    current, log = request.session.opened.version, Log(request.session.log.entries[: proposed.pin.decisions])
    rows, schema = Rows(proposed.artifact(READ)), Schema.load(proposed.artifact(PROFILE))
    changes = changes_between(current, proposed, log.named_by(rows))
    listed = changes[first : first + _CHANGES]
    wanted = [row for change in listed for part in change.parts for row in part.rows[:_RECORDS_OF_A_PART].tolist()]
    return {
        "proposed": proposed,
        "changes": changes,
        "made": len(merges_made(changes)),
        "undone": len(merges_undone(changes)),
        "shown": dict(zip(wanted, show(rows, schema, wanted), strict=True)),
        "new_model": _has_new_model(request, proposed),
        "first": first,
        "page": _CHANGES,
        "most": _RECORDS_OF_A_PART,
    }
