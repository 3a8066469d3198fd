"""The routes: the page, what it starts with, and the jobs."""

from __future__ import annotations

import asyncio
import mimetypes
import threading
from collections.abc import Sequence
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from thusly.core.errors import Error
from thusly.core.limits import REQUEST_SIZE
from thusly.web.catalogue import catalogue
from thusly.web.guard import Guard
from thusly.web.pool import Pool
from thusly.web.replies import Reply, refusal

_JSON = "application/json"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def application(pool: Pool, files: Sequence[str] = ()) -> ASGIApp:
    # Windows takes these from its registry, where a script is often plain text.
    for suffix, media_type in _TYPES.items():
        mimetypes.add_type(media_type, suffix)

    def start(_: Request) -> Response:
        return _respond(Reply.of(catalogue(files)))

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
        # The page's Stop drops the connection, as does closing the page.
        abandoned = threading.Event()
        leaving = asyncio.ensure_future(request.receive())
        leaving.add_done_callback(lambda _: abandoned.set())
        try:
            name = request.path_params["name"]
            return _respond(await run_in_threadpool(pool.run, name, body, abandoned))
        finally:
            leaving.cancel()

    routes = [
        Route("/api/catalogue", start),
        Route("/api/{name:path}", job, methods=["POST"]),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Guard(Starlette(routes=routes))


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


def _respond(reply: Reply) -> Response:
    return Response(reply.body, reply.code, media_type=_JSON)
