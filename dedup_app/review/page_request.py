"""A request to the review page, which is answered with a page or a redirect."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse

from dedup_app.review.differences import differences, excerpt
from dedup_app.review.search import found_in
from dedup_app.review.session import Notice, ReviewSession
from dedup_core.query.summary import cautions_of
from dedup_core.report.markup import environment
from dedup_core.store.decide import parse_record
from dedup_core.store.decision_log import Record

_TEMPLATES = environment(Path(__file__).parent / "templates")
_TEMPLATES.globals |= {"differences": differences, "excerpt": excerpt, "found_in": found_in}


@dataclass(frozen=True)
class PageRequest:
    request: Request

    @property
    def session(self) -> ReviewSession:
        session: ReviewSession = self.request.app.state.session
        return session

    @staticmethod
    def address(page: str = "", **query: Any) -> str:
        """A page and its query, as `go_to` takes them."""
        return f"{page}{'?' if query else ''}{urlencode(query, doseq=True)}"

    def url(self, page: str = "", **query: Any) -> str:
        """The link to one of our pages. Whatever `page` holds, it cannot lead to another site."""
        return f"{self.request.app.state.home}{self.address(page, **query)}"

    def record(self, text: str) -> Record:
        return parse_record(text, self.session.opened.source_names)

    def name(self, record: Record) -> str:
        """A record as a user would write it."""
        return str(record) if len(self.session.opened.source_names) > 1 else record.id

    def render(self, template: str, status: int = 200, here: str | None = None, **context: Any) -> Response:
        """`here` is the address to which the page's buttons return, if it is not the one that was asked for."""
        session, url = self.session, self.request.url
        notices, session.notices = session.notices, []
        page = _TEMPLATES.get_template(template).render(
            url=self.url,
            here=f"{url.path.removeprefix(self.url())}?{url.query}" if here is None else here,
            session=session,
            version=session.opened.version,
            several=len(session.opened.source_names) > 1,
            learned=session.opened.matcher.learns,
            notices=notices,
            cautions=cautions_of(session.opened.version),
            **context,
        )
        return HTMLResponse(page, status)

    def go_to(self, page: str, *notices: Notice) -> Response:
        self.session.notices += notices
        return RedirectResponse(self.url(page), 303)


async def _lock(request: Request) -> AsyncIterator[PageRequest]:
    page_request = PageRequest(request)
    async with page_request.session.lock:
        await run_in_threadpool(page_request.session.refresh)
        yield page_request


Locked = Annotated[PageRequest, Depends(_lock, scope="function")]
"""A request that has the session to itself, brought up to date with the store."""
Position = Annotated[int, Query(ge=0)]
