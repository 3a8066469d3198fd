"""The HTTP routes: the page, what it starts with, and the jobs."""

from __future__ import annotations

import asyncio
import mimetypes
import threading
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from thusly.core.errors import Error
from thusly.core.limits import REQUEST_SIZE
from thusly.web.catalogue import catalogue, opened_files
from thusly.web.guard import OriginGuard
from thusly.web.pool import Pool
from thusly.web.replies import Document, HttpReply, refusal

_JSON = "application/json"
_JSON_LINES = "application/x-ndjson"
_BODY = "http.response.body"
_SEND_EVERY_SECONDS = 0.1
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def application(pool: Pool, files: Sequence[str] = ()) -> ASGIApp:
    # Windows takes these from its registry, where a script is often plain text.
    for suffix, media_type in _TYPES.items():
        mimetypes.add_type(media_type, suffix)

    def start(_: Request) -> Response:
        return _respond(HttpReply.of(catalogue(lambda: opened_files(files))))

    async def job(request: Request) -> Response:
        # A form on another site cannot send this type without asking first.
        if request.headers.get("content-type", "").partition(";")[0].strip() != _JSON:
            return _respond(refusal(Error(f"a request must be {_JSON}"), 415))
        try:
            body = await _body(request)
        except Error as error:
            return _respond(refusal(error, 413))
        except ClientDisconnect:
            return Response(status_code=400)
        is_live = _JSON_LINES in request.headers.get("accept", "")
        return _JobResponse(pool, request.path_params["name"], body, is_live)

    routes = [
        Route("/api/catalogue", start),
        Route("/api/{name:path}", job, methods=["POST"]),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return OriginGuard(Starlette(routes=routes))


class _JobResponse(Response):
    """Runs a job and sends its reply. If it is live, lines of progress may come before that."""

    def __init__(self, pool: Pool, name: str, request: bytes, is_live: bool) -> None:
        super().__init__()
        self._pool, self._name, self._request, self._is_live = pool, name, request, is_live

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The page's Stop drops the connection, as does closing the page.
        abandoned = threading.Event()
        leaving = asyncio.ensure_future(receive())
        leaving.add_done_callback(lambda _: abandoned.set())
        found: deque[Document] = deque()
        work = asyncio.ensure_future(
            run_in_threadpool(self._pool.run, self._name, self._request, abandoned, found.append)
        )
        has_begun = False
        try:
            while not work.done():
                await asyncio.wait([work], timeout=_SEND_EVERY_SECONDS)
                # A reply of the job's own repeats its progress, but one of the pool's does not.
                if self._is_live and found:
                    if not has_begun:
                        headers = [(b"content-type", _JSON_LINES.encode())]
                        await send(
                            {"type": "http.response.start", "status": 200, "headers": headers}
                        )
                        has_begun = True
                    line = HttpReply.of({"progress": [found.popleft() for _ in range(len(found))]})
                    await send({"type": _BODY, "body": line.body + b"\n", "more_body": True})
            if has_begun:
                await send({"type": _BODY, "body": work.result().body})
            else:
                await _respond(work.result())(scope, receive, send)
        finally:
            leaving.cancel()


async def _body(request: Request) -> bytes:
    most = REQUEST_SIZE.value << 20
    if int(request.headers.get("content-length", 0)) > most:
        raise REQUEST_SIZE.refusal("this request")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise REQUEST_SIZE.refusal("this request")
    return bytes(body)


def _respond(reply: HttpReply) -> Response:
    return Response(reply.body, reply.code, media_type=_JSON)
