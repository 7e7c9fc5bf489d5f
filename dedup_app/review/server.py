"""Serve the review page to this machine alone."""

import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Thread

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.trustedhost import TrustedHostMiddleware

from dedup_app.review import actions, pages, spot_check, versions
from dedup_app.review.session import ReviewSession
from dedup_app.serving import serving
from dedup_core.base.errors import DedupError

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@contextmanager
def listening(store: str, port: int = 0) -> Iterator[tuple[str, Thread]]:
    """Serve a store until the block ends, or Ctrl-C. Yields the link, and the thread that serves."""
    session, token = ReviewSession(store), secrets.token_urlsafe(24)
    with closing(session), serving(_app(session, token), port) as (address, thread):
        yield f"{address}/{token}/", thread


def _app(session: ReviewSession, token: str) -> FastAPI:
    """The token is the first step of every path. A cookie would also be sent to every other port of this host."""
    app = FastAPI(openapi_url=None)
    app.state.session, app.state.home = session, f"/{token}/"
    for router in (pages.router, actions.router, spot_check.router, versions.router):
        app.include_router(router, prefix=f"/{token}")
    app.mount(f"/{token}/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for failure in (DedupError, OSError):
        app.add_exception_handler(failure, pages.failed)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        own = f"http://{request.headers['host']}"
        if not secrets.compare_digest(request.scope["path"][1:].partition("/")[0].encode(), token.encode()):
            return PlainTextResponse("Open the link that `dedup review` printed.", 403)
        if request.method != "GET" and request.headers.get("origin", own) != own:
            return PlainTextResponse("Another site may not post to this page.", 403)
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"], www_redirect=False)
    return app
