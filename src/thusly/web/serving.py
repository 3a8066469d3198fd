"""The server of `thusly serve`, which listens on loopback until Ctrl-C."""

from __future__ import annotations

import errno
import os
import socket
import threading
import webbrowser
from collections.abc import Callable, Sequence

import uvicorn

from thusly.core.errors import Error
from thusly.web.allowance import Allowance
from thusly.web.app import application
from thusly.web.catalogue import opened_files
from thusly.web.pool import Pool

LOOPBACK = "127.0.0.1"


def serve(
    files: Sequence[str],
    port: int,
    allowance: Allowance,
    announce: Callable[[str], None],
    *,
    opens_browser: bool,
) -> None:
    opened_files(files)  # A file that cannot be read is reported here, and not first in the page.
    with _listen(port) as listener, Pool(allowance) as pool:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/{'#rules' if files else ''}"
        config = uvicorn.Config(
            application(pool, files),
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
        )
        announce(address)
        if opens_browser:
            # Opening a browser that runs in the terminal does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        _Server(config, pool).run([listener])


class _Server(uvicorn.Server):
    """A server that ends its workers when it stops."""

    def __init__(self, config: uvicorn.Config, pool: Pool) -> None:
        super().__init__(config)
        self._pool = pool

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for open requests, and one of them may be an endless rule.
        self._pool.close()
        await super().shutdown(sockets)


def _listen(port: int) -> socket.socket:
    # Asyncio turns off the delay of small packets only where the protocol is named.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":  # On Windows this option would share a port that is taken.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((LOOPBACK, port))
        listener.listen()
    except OSError as error:
        listener.close()
        is_taken = error.errno == errno.EADDRINUSE
        fault = "is taken" if is_taken else f"cannot be used ({error.strerror})"
        raise Error(f"port {port} {fault}: give another with --port N, or 0 for any") from None
    return listener
