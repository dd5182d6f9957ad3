"""What every request passes first: its origin and size are checked, and the reply is hardened."""

from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 256 * 1024
MAX_DASHBOARD_BODY = 1024 * 1024
MAX_UPLOAD = 32 * 1024 * 1024

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    # The invitation is in the address, and must not travel on to a platform.
    (b"referrer-policy", b"same-origin"),
]


class Guard:
    """Plain ASGI, since Starlette's `BaseHTTPMiddleware` would cost more than a task does."""

    def __init__(self, app: ASGIApp, public_url: str) -> None:
        self._app, self._public_url = app, public_url

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path = scope["path"]
        caching = b"no-cache" if path.startswith("/static/") else b"no-store"

        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS, (b"cache-control", caching)]
            await send(message)

        app = self._refusal(scope) or RequestBodyLimitMiddleware(self._app, _body_limit(path))
        return await app(scope, receive, send_hardened)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            return JSONResponse({"detail": "The address holds a NUL character."}, 400)
        if scope["method"] not in ("GET", "HEAD") and self._is_foreign(Headers(scope=scope)):
            return JSONResponse({"detail": "Requests from another site are refused."}, 403)
        return None

    def _is_foreign(self, headers: Headers) -> bool:
        # The browser's own word comes first, since a proxy may have rewritten Host.
        if site := headers.get("sec-fetch-site"):
            return site not in ("same-origin", "none")
        host = headers.get("host")
        own = (None, self._public_url, f"http://{host}", f"https://{host}")
        return headers.get("origin") not in own


def _body_limit(path: str) -> int:
    if not path.startswith("/dashboard/"):
        return MAX_BODY
    return (
        MAX_UPLOAD if path.endswith("/payments") or path == "/dashboard/new" else MAX_DASHBOARD_BODY
    )
