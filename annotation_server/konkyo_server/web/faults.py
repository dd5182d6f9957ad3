"""Turns faults into replies, once: a page for a browser, and `{"detail"}` for a script."""

import logging
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy import exc
from starlette.exceptions import HTTPException

from konkyo_corpus.errors import KonkyoError
from konkyo_server.services.errors import Conflict, NotFound, NotSignedIn
from konkyo_server.web.i18n import translate
from konkyo_server.web.pages import redirect, render

log = logging.getLogger(__name__)

_STATUS = {NotSignedIn: 401, NotFound: 404, Conflict: 409}
_UNAVAILABLE = (exc.OperationalError, exc.TimeoutError)


def add_fault_handlers(app: FastAPI) -> None:
    for kind in (KonkyoError, HTTPException, RequestValidationError, exc.DataError, *_UNAVAILABLE):
        app.add_exception_handler(kind, _reply)


def status_of(error: KonkyoError) -> int:
    return next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 422)


def _as_http(error: Exception) -> HTTPException:
    match error:
        case HTTPException():
            return error
        case KonkyoError():
            return HTTPException(status_of(error), str(error))
        case RequestValidationError():
            fault = error.errors()[0]
            return HTTPException(422, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.")
        case exc.DataError():
            return HTTPException(422, "A value in the request cannot be stored.")
    log.warning("The database did not answer: %s", getattr(error, "orig", error))
    return HTTPException(503, "The database is not answering. Try again.", {"Retry-After": "1"})


async def _reply(request: Request, error: Exception) -> Response:
    fault, path = _as_http(error), request.scope["path"]
    if fault.status_code == 401 and request.method == "GET" and path.startswith("/dashboard"):
        return redirect(f"/login?{urlencode({'next': path})}")
    message = translate(request, fault.detail)
    if path.startswith("/api/") or "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": message}, fault.status_code, fault.headers)
    response = render(request, "fault.html", fault.status_code, message=message)
    response.headers.update(fault.headers or {})
    return response
