"""A worker process: it does one job after another, cut off from the terminal."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

from thusly.web.allowance import Allowance


def work(pipe: Any, allowance: Allowance) -> None:
    # Ctrl-C reaches every process of the terminal, and the server ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_server, daemon=True).start()
    _cap_memory(allowance.megabytes)
    # The server imports this module too, and has no use for the engines.
    from thusly.web.jobs import warm_up
    from thusly.web.runner import Runner

    runner = Runner(allowance)
    warm_up(runner.cache)
    with suppress(EOFError, OSError):
        pipe.send(True)
        while True:
            name, body = pipe.recv()
            pipe.send(runner.answer(name, body, pipe.send))


def _end_with_server() -> None:
    """A server that is killed cannot end its workers."""
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def _cap_memory(megabytes: int) -> None:
    """The pool watches memory on every system. This also stops a leap between two of its looks."""
    if sys.platform == "linux":
        import resource

        # Address space is counted, of which threads and libraries reserve much that is never used.
        most = (2 * megabytes + 500) << 20
        with suppress(ValueError, OverflowError):  # A lower limit is in force.
            resource.setrlimit(resource.RLIMIT_AS, (most, most))
