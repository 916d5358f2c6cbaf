"""Who may ask, and how much they may send."""

import secrets

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MOST_BODY_BYTES = 1_000_000
LOOPBACK = ("127.0.0.1", "localhost", "::1")
_OPEN_PATHS = ("/health", "/docs", "/openapi.json", "/static-offline-docs/")


class Guard:
    """With a key, lists need it. Without, other host names are refused: by those, a web site could ask."""

    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app, self._key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope["path"], Headers(scope=scope))):
            await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        if not self._key:
            host = headers.get("host", "")
            if (
                host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
            ) not in LOOPBACK:
                return 400, "Without an API key, only local host names are answered."
        elif not path.startswith(_OPEN_PATHS):
            given = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
            if not secrets.compare_digest(given.encode("latin-1"), self._key.encode()):
                return 401, "Send the API key in the header X-API-Key."
        if "transfer-encoding" in headers:
            return 411, "Send the body with a Content-Length."
        if int(headers.get("content-length", 0)) > MOST_BODY_BYTES:
            return 413, f"The body may have at most {MOST_BODY_BYTES:,} bytes."
        return None
