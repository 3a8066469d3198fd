"""The pool of worker processes, each ended if it outruns its allowance or nobody waits for it."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from time import monotonic
from typing import Self

import psutil

from thusly.core.errors import Error, LimitError
from thusly.web.allowance import Allowance
from thusly.web.replies import HttpReply, Progress, refusal, unheard
from thusly.web.worker import work

MOST_WORKERS = 6
# The cave asks for its verdicts and its risks together.
_KEPT_READY = 2
_LOOK_EVERY_SECONDS = 0.05
# An engine that stops itself can name the rule that looped, so it is given time to.
_GRACE_SECONDS = 2
_STOPPED = "the work was stopped"


@contextmanager
def _sheltered() -> Iterator[None]:
    """Guards a new process from its surroundings, until it runs our code and can guard itself."""
    # Python would take a `random.py` of the present folder for the standard library's.
    was_safe = os.environ.get("PYTHONSAFEPATH")
    os.environ["PYTHONSAFEPATH"] = "1"
    with ExitStack() as undo:
        if was_safe is None:
            undo.callback(os.environ.pop, "PYTHONSAFEPATH")
        if sys.platform != "win32":
            # Ctrl-C would print a traceback. Starting the tracker unblocks it, so that goes first.
            resource_tracker.ensure_running()
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


class _Worker:
    """The server's end of one worker process."""

    def __init__(self, allowance: Allowance) -> None:
        context = multiprocessing.get_context("spawn")
        self._allowance = allowance
        try:
            self._pipe, far_end = context.Pipe()
            self._process = context.Process(target=work, args=(far_end, allowance), daemon=True)
            with far_end, _sheltered():
                self._process.start()
        except OSError as error:
            message = f"no process could be started for the rules ({error.strerror})"
            raise Error(message, hint="Close other programs, then try again.") from None
        self._usage = psutil.Process(self._process.pid)
        self._is_ready = False
        self._is_spent = False
        self._next_look = 0.0

    def run(self, name: str, body: bytes, progress: Progress, *stops: threading.Event) -> HttpReply:
        """The job's reply. A worker that is stopped before it has the job is still of use.

        Else, where starting takes longer than the page waits, quick clicks would end each in turn.
        """
        try:
            if not self._is_ready:
                self._wait(float("inf"), stops)
                self._is_ready = self._pipe.recv()
            self._is_spent = True
            self._next_look = monotonic() + _LOOK_EVERY_SECONDS
            self._pipe.send((name, body))
            deadline = monotonic() + self._allowance.seconds + _GRACE_SECONDS
            while True:
                self._wait(deadline, stops)
                if isinstance(reply := self._pipe.recv(), HttpReply):
                    break
                progress(reply)
        except (EOFError, OSError, psutil.Error):
            self._is_spent = True
            raise Error("the process that ran these rules ended without an answer") from None
        self._is_spent = False
        return reply

    def is_fit(self) -> bool:
        """Python seldom gives memory back, and the next job must not pay for the last one's."""
        if self._is_spent or not self._process.is_alive():
            return False
        try:
            return self._megabytes() < self._allowance.megabytes / 2
        except psutil.Error:
            return False

    def end(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def _wait(self, deadline: float, stops: tuple[threading.Event, ...]) -> None:
        # A rule that writes often keeps the pipe full, so the limits go by the clock.
        while True:
            is_readable = self._pipe.poll(_LOOK_EVERY_SECONDS)
            if is_readable and monotonic() < self._next_look:
                return
            if any(stop.is_set() for stop in stops):
                raise LimitError(_STOPPED)
            if monotonic() > deadline:
                raise self._allowance.out_of_time()
            if self._megabytes() > self._allowance.megabytes:
                raise self._allowance.out_of_memory()
            self._next_look = monotonic() + _LOOK_EVERY_SECONDS
            if is_readable:
                return

    def _megabytes(self) -> float:
        return float(self._usage.memory_info().rss) / 2**20


class Pool:
    """Gives each request a process of its own, and keeps a few ready."""

    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self._places = threading.Semaphore(MOST_WORKERS)
        self._closed = threading.Event()
        # Starting a process reaps the ended ones, so no thread starts or ends one without this.
        self._lock = threading.Lock()
        self._idle = [_Worker(allowance) for _ in range(_KEPT_READY)]

    def run(
        self, name: str, body: bytes, abandoned: threading.Event, progress: Progress = unheard
    ) -> HttpReply:
        """Do a job in a process that has no other. It blocks, so each caller needs a thread."""
        while not self._places.acquire(timeout=_LOOK_EVERY_SECONDS):
            if abandoned.is_set() or self._closed.is_set():
                return refusal(LimitError(_STOPPED))
        try:
            worker = self._take()
            try:
                return worker.run(name, body, progress, abandoned, self._closed)
            finally:
                self._put_back(worker)
        except Error as error:
            return refusal(error)
        finally:
            self._places.release()

    def close(self) -> None:
        """End the idle workers now. Those at work are ended by their callers, within a moment."""
        with self._lock:
            self._closed.set()
            while self._idle:
                self._idle.pop().end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self) -> _Worker:
        with self._lock:
            # The last one used has the page's rules compiled already.
            while self._idle:
                if (worker := self._idle.pop()).is_fit():
                    return worker
                worker.end()
            return _Worker(self._allowance)

    def _put_back(self, worker: _Worker) -> None:
        with self._lock:
            if worker.is_fit() and not self._closed.is_set():
                self._idle.append(worker)
                return
            worker.end()
            if len(self._idle) < _KEPT_READY and not self._closed.is_set():
                with suppress(Error):  # The next job tries again, and reports it.
                    self._idle.insert(0, _Worker(self._allowance))
