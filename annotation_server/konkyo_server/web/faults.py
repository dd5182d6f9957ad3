"""Turns faults into replies, once: a page for a browser, and `{"detail"}` for a script."""

import logging
from collections.abc import Mapping
from urllib.parse import quote, urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy import exc
from starlette.exceptions import HTTPException

from konkyo_corpus.errors import KonkyoError, Message
from konkyo_server.services.errors import Conflict, NotFound, NotSignedIn, StaleForm, refusal
from konkyo_server.web.i18n import translate
from konkyo_server.web.pages import redirect, render

log = logging.getLogger(__name__)

_STATUS = {NotSignedIn: 401, StaleForm: 403, NotFound: 404, Conflict: 409}
_UNAVAILABLE = (exc.OperationalError, exc.TimeoutError)


def add_fault_handlers(app: FastAPI) -> None:
    for kind in (KonkyoError, HTTPException, RequestValidationError, exc.DataError, *_UNAVAILABLE):
        app.add_exception_handler(kind, _reply)


def status_of(error: KonkyoError) -> int:
    return next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 422)


def _fault(error: Exception) -> tuple[int, Message, Mapping[str, str]]:
    """The reply's status, message and headers."""
    match error:
        case HTTPException():
            return error.status_code, Message(error.detail), error.headers or {}
        case KonkyoError():
            return status_of(error), error.message, {}
        case RequestValidationError():
            return 422, refusal(error.errors()).message, {}
        case exc.DataError():
            return 422, Message("A value in the request cannot be stored."), {}
    log.warning("The database did not answer: %s", getattr(error, "orig", error))
    return 503, Message("The database is not answering. Try again."), {"Retry-After": "1"}


async def _reply(request: Request, error: Exception) -> Response:
    (status, message, headers), path = _fault(error), request.scope["path"]
    in_dashboard = path.startswith("/dashboard")
    if status == 401 and request.method == "GET" and in_dashboard:
        wanted = quote(path) + (f"?{request.url.query}" if request.url.query else "")
        return redirect(f"/login?{urlencode({'next': wanted})}")
    text = translate(request, message)
    if path.startswith("/api/") or "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": text}, status, headers)
    if isinstance(error, NotSignedIn | StaleForm) and in_dashboard and _is_plain_form(request):
        fields = [field for field in (await request.form()).multi_items() if field[0] != "csrf"]
        return render(request, "resume.html", status, fields=fields)
    response = render(request, "fault.html", status, message=text)
    response.headers.update(headers)
    return response


def _is_plain_form(request: Request) -> bool:
    """Whether the request can be made again from a page, as one with a file cannot."""
    return request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
