"""The lookup service: its token, its limits and its errors."""

import secrets
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from jinja2 import Environment, FileSystemLoader
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from dedup_app.service.publisher import Publisher
from dedup_app.service.routes import router
from dedup_core.base.errors import DedupError, InputError
from dedup_core.query.lookup.index import Index
from dedup_core.query.lookup.view import IdTaken

_MOST_BODY_BYTES = 32_000
"""No value can then be too long for a cell of a workbook, which would keep the store from publishing."""
_STATUSES = {IdTaken: 409, InputError: 422, DedupError: 503, OSError: 503}


def service(index: Index, token: str) -> FastAPI:
    async def authorised(given: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> None:
        if not secrets.compare_digest(given.credentials.encode(), token.encode()):
            raise HTTPException(401, "the token is wrong", {"WWW-Authenticate": "Bearer"})

    # FastAPI's own pages would load their scripts from another site.
    app = FastAPI(title="dedup", version=version("dedup-pipeline"), docs_url=None, redoc_url=None)
    app.state.index, app.state.publisher = index, Publisher(index)
    app.include_router(router, dependencies=[Depends(authorised)])
    app.add_route("/docs", _documentation, include_in_schema=False)
    for failure in (DedupError, OSError, RequestValidationError):
        app.add_exception_handler(failure, _refusal)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=_MOST_BODY_BYTES)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"], www_redirect=False)
    return app


def _documentation(request: Request) -> HTMLResponse:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    return HTMLResponse(templates.get_template("docs.html").render(api=request.app.openapi(), most=_MOST_BODY_BYTES))


def _refusal(request: Request, error: Exception) -> JSONResponse:
    """Every error is one line under `detail`."""
    if isinstance(error, RequestValidationError):
        mistake = error.errors()[0]
        return JSONResponse({"detail": f"{'.'.join(map(str, mistake['loc']))}: {mistake['msg']}"}, 422)
    return JSONResponse(
        {"detail": str(error)}, next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
    )
