"""Many independent cases, decided in order on any executor."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import suppress
from dataclasses import dataclass, replace
from io import StringIO
from itertools import count, islice
from typing import TYPE_CHECKING, Any, TextIO

from thusly.api.knowledge import KnowledgeBase
from thusly.core.budget import Budget
from thusly.core.errors import Error, LimitError
from thusly.results.answers import Answers
from thusly.results.outcome import Outcome

if TYPE_CHECKING:
    from thusly.api.program import Program

Case = str | Mapping[str, Any]

# Enough to keep a machine's cores busy, while memory stays the same however many cases come.
CHUNKS_AHEAD = 32
# Below so many shared facts, deriving a case from nothing is as quick as revising a copy.
_WORTH_A_HEAD_START = 200
_STEPS_FOR_EACH_SHARED_FACT = 20


@dataclass(frozen=True)
class Batch:
    """What the cases of `Program.map` have in common. With `runs`, each is known to be run."""

    program: Program
    query: str | Callable[[KnowledgeBase], Any]
    shared: Case | None
    max_steps: int | None
    timeout: float | None
    runs: bool = False

    def outcomes(
        self, cases: Iterable[Case], executor: Executor | None, chunk_size: int
    ) -> Iterator[Outcome]:
        self._check(cases, executor, chunk_size)
        # Each chunk is told the shared rows anew, so they must not be used up.
        batch = replace(self, shared=_kept(self.shared))
        # A mistake in the goal or the shared facts is the batch's, not each case's.
        start = batch._start()
        if isinstance(self.query, str):
            self.program._code.query(self.query)
        if executor is None:
            start = batch._frozen(start)
            return (batch._decide(start, index, case) for index, case in enumerate(cases))
        return batch._on(executor, map(_kept, cases), chunk_size)

    def _check(self, cases: object, executor: object, chunk_size: object) -> None:
        if not isinstance(chunk_size, int) or chunk_size < 1:
            raise Error(f"`chunk_size` is a whole number, 1 or more, not {chunk_size!r}")
        if isinstance(cases, str | Mapping):
            raise Error("`cases` is one case", hint="Give a list of them, or any other iterable.")
        if not isinstance(cases, Iterable):
            raise Error(f"`cases` is a list or other iterable, not {cases!r:.40}")
        if not isinstance(self.query, str) and not callable(self.query):
            raise Error(f"`query` is a goal or a function, not {self.query!r:.40}")
        if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
            raise Error(f"`executor` is such as ProcessPoolExecutor(4), not {executor!r:.60}")
        Budget(self.max_steps, self.timeout)

    def _on(self, executor: Executor, cases: Iterator[Case], size: int) -> Iterator[Outcome]:
        failures: list[Exception] = []
        cases = _until_failure(cases, failures)
        chunks = zip(count(0, size), iter(lambda: list(islice(cases, size)), []), strict=False)
        pending: deque[tuple[int, list[Case], Future[list[Outcome]]]] = deque()
        try:
            while True:
                for first, chunk in islice(chunks, CHUNKS_AHEAD - len(pending)):
                    pending.append((first, chunk, self._submit(executor, first, chunk)))
                if not pending:
                    break
                yield from self._collect(executor, *pending.popleft())
        finally:
            for _, _, future in pending:
                future.cancel()
        if failures:
            raise failures[0]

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
        except (BrokenExecutor, CancelledError) as error:
            cause = str(error) or "its work was cancelled"
            raise Error(f"the executor broke down at case {first + 1}: {cause}") from error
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
        # What the directives write was shown once, when the batch began.
        start = self._frozen(self._start(StringIO()))
        return [self._decide(start, index, case) for index, case in enumerate(chunk, first)]

    def _start(self, output: TextIO | None = None) -> KnowledgeBase:
        kb = self.program._start(self.max_steps, self.timeout, output)
        _tell(kb, self.shared or {})
        return kb

    def _frozen(self, start: KnowledgeBase) -> KnowledgeBase:
        """What each case is a fork of, with the work on the shared facts done."""
        facts = sum(map(len, start._engines.store.relations.values()))
        if facts < _WORTH_A_HEAD_START:
            return start
        code = self.program._code
        # Prolog clauses may read or write what differs from case to case.
        if (self.runs or code.rules.productions) and not code.closure.calling_clauses:
            steps = _STEPS_FOR_EACH_SHARED_FACT * facts
            budget = Budget(min(steps, self.max_steps or steps), self.timeout)
            # Without a case's facts a definition may fail or be endless, which is no mistake.
            with suppress(Error):
                derived = start.fork()
                derived._engines.freeze(budget)
                return derived
        return start

    def _decide(self, start: KnowledgeBase, index: int, case: Case) -> Outcome:
        budget: dict[str, Any] = {"max_steps": self.max_steps, "timeout": self.timeout}
        try:
            kb = start.fork()
            _tell(kb, case)
            if not isinstance(self.query, str):
                value = self.query(kb)
                # Lazy answers could not leave a process, and would fail outside their case.
                return Outcome(index, "complete", [*value] if isinstance(value, Answers) else value)
            if self.program._code.rules.productions and (run := kb.run(**budget)).status == "limit":
                raise LimitError(run.message or "")
            return Outcome(index, "complete", list(kb.ask(self.query, **budget)))
        except Exception as error:
            return _failed(index, error)


def _kept(case: Any) -> Any:
    """The case with its rows in lists where they came as iterators, which can be read only once."""
    if not isinstance(case, Mapping) or not any(isinstance(r, Iterator) for r in case.values()):
        return case
    return {name: [*rows] if isinstance(rows, Iterator) else rows for name, rows in case.items()}


def _until_failure(cases: Iterator[Case], failures: list[Exception]) -> Iterator[Case]:
    """Cases are read ahead, so their source's failure must wait for the outcomes before it."""
    try:
        yield from cases
    except Exception as error:
        failures.append(error)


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
