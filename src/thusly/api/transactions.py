"""How calls on one knowledge base take turns, and when their changes are written and announced."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from threading import RLock, get_ident
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar, cast
from weakref import finalize

from thusly.api.engines import Engines
from thusly.api.savepoint import Savepoint
from thusly.api.updates import finished
from thusly.core.errors import Error
from thusly.results.answers import Answer

if TYPE_CHECKING:
    from thusly.api.storage import Journal
    from thusly.api.watching import Watches

_Method = TypeVar("_Method", bound=Callable[..., Any])
_Result = TypeVar("_Result")
Asking: TypeAlias = Callable[[Engines], Iterator[Answer]]


class Observers:
    """What must hear of a knowledge base's changes. With a `refusal`, it may not change."""

    __slots__ = ("journal", "refusal", "watches")

    def __init__(self) -> None:
        self.journal: Journal | None = None
        self.watches: Watches | None = None
        self.refusal: tuple[str, str] | None = None


class Transactional:
    """The part of a knowledge base that makes it a monitor: one thread at a time is inside it.

    A public method is marked `@reads` or `@changes`, and looks at `_engines` only once inside.

    Answers that are still being read have snapshot isolation from other threads. Before one of
    those changes anything, the knowledge base moves to a fork, and leaves the readers the original.
    `_readers` has the thread of each, or None for a goal that may itself make changes.
    """

    __slots__ = ("__weakref__", "_depth", "_engines", "_lock", "_observers", "_readers")

    def __init__(self, engines: Engines) -> None:
        self._engines = engines
        self._lock = RLock()
        self._observers: Observers | None = None
        self._readers: dict[object, int | None] = {}
        self._depth = 0

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make the calls in a `with` block one change: all of it or, if the block raises, none.

        Other threads wait until it ends. Transactions may be nested.
        """
        with self._lock:
            self._prepare_change()
            depth, journal = self._depth, self._observers.journal if self._observers else None
            mark = journal.mark() if journal else None
            savepoint: Savepoint | None = None
            is_done = False

            def end() -> None:
                if savepoint is not None:
                    if not is_done:
                        savepoint.roll_back()
                    savepoint.release()
                if journal and mark:
                    journal.release(mark, is_kept=is_done)
                self._depth = depth

            try:
                self._depth = depth + 1
                if journal and mark:
                    journal.hold(mark)
                savepoint = Savepoint(self._engines)
                yield
                is_done = True
                end()
                self._settle()
            except BaseException as error:
                if self._depth != depth or not isinstance(error, Exception):
                    finished(end)
                    self._settle()
                raise

    def close(self) -> None:
        """Let go of the file of a durable knowledge base. It may then be read, but not changed."""
        with self._lock:
            if self._observers is None or (journal := self._observers.journal) is None:
                return
            if self._depth:
                raise Error("a knowledge base cannot be closed inside one of its own calls")
            try:
                self._settle()
            finally:
                hint = "Open it again with `program.open`."
                self._observers.refusal = f"{journal.database.path} is closed", hint
                self._observers.journal = None
                journal.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keep_in(self, journal: Journal) -> None:
        self._observed().journal = journal
        finalize(self, journal.database.close)

    def _journal(self, wanted_by: str) -> Journal:
        if self._observers is None or self._observers.journal is None:
            hint = "Only one that `program.open` gave has a history, for as long as it is open."
            raise Error(f"`{wanted_by}` needs a durable knowledge base", hint=hint)
        return self._observers.journal

    def _change(self, work: Callable[..., _Result], *args: Any) -> _Result:
        """Call `work(engines, *args)`, which may change something. The lock must be held."""
        self._prepare_change()
        depth = self._depth
        try:
            self._depth = depth + 1
            result = work(self._engines, *args)
            self._depth = depth
            self._settle()
        except BaseException as error:
            # A run that fails keeps its earlier firings, and Ctrl-C must not leave any unwritten.
            if self._depth != depth or not isinstance(error, Exception):
                self._depth = depth
                self._settle()
            raise
        return result

    def _prepare_change(self) -> None:
        if self._observers is not None and self._observers.refusal is not None:
            message, hint = self._observers.refusal
            raise Error(message, hint=hint)
        if self._readers and not self._depth:
            threads = set(self._readers.values())
            if None not in threads and threads != {get_ident()}:
                finished(partial(self._move_to, self._engines.successor(), is_same=True))

    def _move_to(self, engines: Engines, *, is_same: bool) -> None:
        self._engines, self._readers = engines, {}
        if (observers := self._observers) is not None:
            if observers.journal is not None:
                observers.journal.attach(engines)
            if observers.watches is not None:
                observers.watches.attach(engines, is_same=is_same)

    def _settle(self) -> None:
        """Write what has changed and, if the outermost call has ended, tell the watchers."""
        if (observers := self._observers) is None:
            return
        journal, depth = observers.journal, self._depth
        try:
            if journal is not None:
                journal.commit(is_idle=not depth)
        except Error:
            if journal is not None and not depth:
                self._fall_back(observers, journal)
            raise
        finally:
            if observers.watches is not None and not depth:
                try:
                    # What a watcher changes is announced when it has returned.
                    self._depth = 1
                    observers.watches.notify()
                finally:
                    self._depth = 0
        if journal is not None and journal.failure is not None and not depth:
            # A watcher made the change that could not be written, and passed over the error.
            self._settle()

    def _fall_back(self, observers: Observers, journal: Journal) -> None:
        """A change could not be written, so go back to what the file holds."""
        # Until that has succeeded, memory is ahead of the file.
        observers.refusal = journal.lost_touch()
        engines = journal.reload()
        engines.take_streams(self._engines)
        self._move_to(engines, is_same=False)
        observers.refusal = None

    def _observed(self) -> Observers:
        if self._observers is None:
            self._observers = Observers()
        return self._observers

    def _answers(self, ask: Asking, may_change: bool) -> Iterator[Answer]:
        """The lazy answers of `ask`. Each must be taken with the lock held."""
        if may_change and self._observers is not None and self._observers.refusal is not None:
            # The goal may well change nothing, so it is answered, but on a copy.
            return ask(self._engines.fork())
        take = self._changing if may_change else self._reading
        return take(ask, self._engines, ask(self._engines))

    def _reading(
        self, ask: Asking, engines: Engines, answers: Iterator[Answer]
    ) -> Iterator[Answer]:
        if engines is not self._engines:
            answers = ask(self._engines)
        readers, reader = self._readers, object()
        try:
            readers[reader] = get_ident()
            for answer in answers:  # noqa: UP028 - `yield from` would close them without the lock.
                yield answer
        finally:
            # Answers may be dropped at any time, and Prolog may then have cleanups to run.
            if not sys.is_finalizing():
                with self._lock:
                    readers.pop(reader, None)
                    del answers

    def _changing(
        self, ask: Asking, engines: Engines, answers: Iterator[Answer]
    ) -> Iterator[Answer]:
        self._prepare_change()
        if engines is not self._engines:
            engines = self._engines
            answers = ask(engines)
        readers, reader = self._readers, object()
        try:
            readers[reader] = None
            while (answer := self._change(_next_answer, answers)) is not None:
                if engines.started_machine is None or not engines.started_machine.left_choices:
                    # No later answer can come, so other readers need not stay with this one.
                    readers.pop(reader, None)
                yield answer
                if engines is not self._engines:
                    if reader in readers:
                        raise Error("the knowledge base went back to its file", hint="Ask again.")
                    return
        finally:
            if not sys.is_finalizing():
                with self._lock:
                    readers.pop(reader, None)
                    del answers


def _next_answer(_: Engines, answers: Iterator[Answer]) -> Answer | None:
    return next(answers, None)


def _call(_: Engines, method: Callable[[], _Result]) -> _Result:
    return method()


def reads(method: _Method) -> _Method:
    """Mark a method that changes no fact: it waits for its turn."""

    @wraps(method)
    def in_turn(self: Transactional, /, *args: Any, **kwargs: Any) -> Any:
        with self._lock:
            return method(self, *args, **kwargs)

    return cast(_Method, in_turn)


def changes(method: _Method) -> _Method:
    """Mark a method that may change facts or clauses: after its turn, observers hear of them.

    The method checks all that can fail first, and makes its changes in `updates.finished`. If it
    cannot, it makes them in `with self.transaction():`.
    """

    @wraps(method)
    def in_turn(self: Transactional, /, *args: Any, **kwargs: Any) -> Any:
        with self._lock:
            if self._observers is None and not self._readers:
                return method(self, *args, **kwargs)
            return self._change(_call, partial(method, self, *args, **kwargs))

    return cast(_Method, in_turn)
