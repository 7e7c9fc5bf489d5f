"""One request's turn at the session, and the two ways to answer it."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse

from dedup_app.review.differences import differences
from dedup_app.review.session import Notice, ReviewSession
from dedup_core.report.markup import environment
from dedup_core.store.decide import parse_record
from dedup_core.store.decision_log import Record

_TEMPLATES = environment(Path(__file__).parent / "templates")
_TEMPLATES.globals["differences"] = differences


@dataclass(frozen=True)
class PageRequest:
    request: Request

    @property
    def session(self) -> ReviewSession:
        session: ReviewSession = self.request.app.state.session
        return session

    def url(self, page: str = "", **query: Any) -> str:
        """The address of one of our pages. Whatever `page` holds, it cannot lead to another site."""
        return f"{self.request.app.state.home}{page}{'?' if query else ''}{urlencode(query, doseq=True)}"

    def record(self, text: str) -> Record:
        return parse_record(text, self.session.opened.source_names)

    def name(self, record: Record) -> str:
        """A record as a user would write it."""
        return str(record) if len(self.session.opened.source_names) > 1 else record.id

    def render(self, template: str, status: int = 200, **context: Any) -> Response:
        session, url = self.session, self.request.url
        notice, session.notice = session.notice, None
        page = _TEMPLATES.get_template(template).render(
            url=self.url,
            here=f"{url.path.removeprefix(self.url())}?{url.query}",
            session=session,
            version=session.opened.version,
            several=len(session.opened.source_names) > 1,
            learned=session.opened.matcher.learns,
            notice=notice,
            **context,
        )
        return HTMLResponse(page, status)

    def go_to(self, page: str, notice: Notice | None = None) -> Response:
        self.session.notice = notice or self.session.notice
        return RedirectResponse(self.url(page), 303)


async def _take_turn(request: Request) -> AsyncIterator[PageRequest]:
    page_request = PageRequest(request)
    async with page_request.session.lock:
        await run_in_threadpool(page_request.session.refresh)
        yield page_request


Turn = Annotated[PageRequest, Depends(_take_turn, scope="function")]
