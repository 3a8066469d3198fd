"""Many independent cases, decided in order on any executor."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass
from itertools import count, islice
from typing import TYPE_CHECKING, Any

from thusly.api.knowledge import KnowledgeBase
from thusly.core.errors import Error, LimitError
from thusly.results.outcome import Outcome

if TYPE_CHECKING:
    from thusly.api.program import Program

Case = str | Mapping[str, Any]

# Enough to keep a machine's cores busy, while memory stays the same however many cases come.
_CHUNKS_AHEAD = 32


@dataclass(frozen=True)
class Batch:
    """All that a worker needs beside its cases."""

    program: Program
    query: str | Callable[[KnowledgeBase], Any]
    shared: Case | None
    max_steps: int | None
    timeout: float | None

    def outcomes(
        self, cases: Iterable[Case], executor: Executor | None, chunk_size: int
    ) -> Iterator[Outcome]:
        if not isinstance(chunk_size, int) or chunk_size < 1:
            raise Error(f"`chunk_size` is a whole number, 1 or more, not {chunk_size!r}")
        if isinstance(cases, str | Mapping):
            raise Error("`cases` is one case", hint="Give a list of them, or any other iterable.")
        # A mistake in the goal or the shared facts is the batch's, not each case's.
        start = self._start()
        if isinstance(self.query, str):
            self.program._code.query(self.query)
        if executor is None:
            return (self._decide(start, index, case) for index, case in enumerate(cases))
        return self._on(executor, iter(cases), chunk_size)

    def _on(self, executor: Executor, cases: Iterator[Case], size: int) -> Iterator[Outcome]:
        chunks = zip(count(0, size), iter(lambda: list(islice(cases, size)), []), strict=False)
        pending: deque[tuple[int, list[Case], Future[list[Outcome]]]] = deque()
        try:
            while True:
                for first, chunk in islice(chunks, _CHUNKS_AHEAD - len(pending)):
                    pending.append((first, chunk, self._submit(executor, first, chunk)))
                if not pending:
                    return
                yield from self._collect(executor, *pending.popleft())
        finally:
            for _, _, future in pending:
                future.cancel()

    def _submit(self, executor: Executor, first: int, chunk: list[Case]) -> Future[list[Outcome]]:
        try:
            return executor.submit(self.decide_all, first, chunk)
        except Exception as error:
            failed: Future[list[Outcome]] = Future()
            failed.set_exception(error)
            return failed

    def _collect(
        self, executor: Executor, first: int, chunk: list[Case], future: Future[list[Outcome]]
    ) -> list[Outcome]:
        try:
            return future.result()
        except BrokenExecutor as error:
            raise Error(f"the executor broke down at case {first + 1}: {error}") from error
        except Exception as error:
            if len(chunk) == 1:
                return [_failed(first, error)]
        # Something in the chunk could not be sent or came to grief, so find out which case.
        return [
            outcome
            for index, case in enumerate(chunk, first)
            for outcome in self._collect(
                executor, index, [case], self._submit(executor, index, [case])
            )
        ]

    def decide_all(self, first: int, chunk: list[Case]) -> list[Outcome]:
        start = self._start()
        return [self._decide(start, index, case) for index, case in enumerate(chunk, first)]

    def _start(self) -> KnowledgeBase:
        kb = self.program.start(max_steps=self.max_steps, timeout=self.timeout)
        _tell(kb, self.shared or {})
        return kb

    def _decide(self, start: KnowledgeBase, index: int, case: Case) -> Outcome:
        budget: dict[str, Any] = {"max_steps": self.max_steps, "timeout": self.timeout}
        try:
            kb = start.fork()
            _tell(kb, case)
            if not isinstance(self.query, str):
                return Outcome(index, "complete", self.query(kb))
            if self.program._code.rules.productions and (run := kb.run(**budget)).status == "limit":
                raise LimitError(run.message or "")
            return Outcome(index, "complete", list(kb.ask(self.query, **budget)))
        except Exception as error:
            return _failed(index, error)


def _tell(kb: KnowledgeBase, case: Case) -> None:
    if isinstance(case, str):
        kb.tell(case)
    elif isinstance(case, Mapping):
        for name, rows in case.items():
            kb.add_all(name, [rows] if isinstance(rows, Mapping) else rows)
    else:
        hint = 'A case is text such as "age(17)", or a mapping such as {"age": [(17,)]}.'
        raise Error(f"a case cannot be a {type(case).__name__}", hint=hint)


def _failed(index: int, error: Exception) -> Outcome:
    if not isinstance(error, Error):
        error = Error(f"{type(error).__name__}: {error}")
    # Without its traceback, which would keep the case's knowledge base alive.
    return Outcome(
        index,
        "limit" if isinstance(error, LimitError) else "error",
        None,
        error.with_traceback(None),
    )
