"""A worker process: it does one job after another, cut off from the terminal."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any, NamedTuple

from thusly.core.errors import Error, LimitError
from thusly.web.replies import MORE_TIME, Reply, failure, refusal


class Allowance(NamedTuple):
    """What one request may spend."""

    seconds: float
    megabytes: int

    def out_of_time(self) -> LimitError:
        return LimitError(f"stopped at the timeout of {self.seconds:g} s", hint=MORE_TIME)

    def out_of_memory(self) -> LimitError:
        hint = "If the work is not endless, start `thusly serve` with a larger --memory."
        return LimitError(f"stopped at the limit of {self.megabytes:,} MB of memory", hint=hint)


def work(pipe: Any, allowance: Allowance) -> None:
    # Ctrl-C reaches every process of the terminal, and the server ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_server, daemon=True).start()
    _cap_memory(allowance.megabytes)
    from thusly.web.jobs import JOBS, warm_up
    from thusly.web.jobs.request import BadRequest, Request, Shelf
    from thusly.web.jobs.terminal import Transcript

    def answer(name: str, body: bytes) -> Reply:
        transcript = Transcript()
        try:
            if name not in JOBS:
                return refusal(Error(f"there is no job `{name:.40}`"), 404)
            request = Request.read(body, shelf, allowance.seconds)
            with transcript.attached(request.text("input", "")):
                document = {"status": "complete", **JOBS[name](request)}
        except BadRequest as error:
            return refusal(error, 400)
        except Error as error:
            document = failure(error)
        except MemoryError:
            document = failure(allowance.out_of_memory())
        except Exception as error:
            fault = Error(f"a fault in Thusly itself: {type(error).__name__}: {error!s:.200}")
            return refusal(fault, 500)
        return Reply.of({**document, "output": transcript.text()})

    shelf = Shelf()
    warm_up(shelf)
    with suppress(EOFError, OSError):
        pipe.send(True)
        while True:
            pipe.send(answer(*pipe.recv()))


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
