"""The server's guard against other sites: cross-site requests and DNS rebinding."""

from __future__ import annotations

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from thusly.web.policy import SERVED_POLICY

# Any port, as a tunnel may change it. Any other name could be a site that resolves to loopback.
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "content-security-policy": SERVED_POLICY,
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}


class OriginGuard:
    """ASGI middleware that refuses a foreign Host or Origin, and sets the security headers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        objection = _objection(Headers(scope=scope))
        app = PlainTextResponse(objection, 403) if objection else self._app
        await app(scope, receive, send_with_policy)


def _objection(headers: Headers) -> str | None:
    host = headers.get("host", "")
    if not _LOCAL_HOST.fullmatch(host):
        return "The workbench answers only at 127.0.0.1 or localhost."
    if any(origin.lower() != f"http://{host.lower()}" for origin in headers.getlist("origin")):
        return "The workbench answers only its own page."
    return None
