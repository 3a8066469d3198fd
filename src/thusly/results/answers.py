"""The answers to a question, and the rows of a relation."""

from __future__ import annotations

from collections import deque, namedtuple
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

from thusly.core.operators import Operators
from thusly.core.source import printable
from thusly.core.values import NestedRow, show, to_term
from thusly.core.writer import write_term
from thusly.results.markup import ROWS_SHOWN, html_table
from thusly.results.values import json_value

Answer = dict[str, Any]


class ConstrainedAnswer(dict[str, Any]):
    """An answer that holds only if its `constraints`, such as `dif(_1, a)`, can be met."""

    constraints: tuple[Any, ...] = ()


def constraints_of(answer: Answer) -> tuple[Any, ...]:
    return answer.constraints if isinstance(answer, ConstrainedAnswer) else ()


def answers_json(answers: Sequence[Answer]) -> dict[str, Any]:
    """`answers` and, if any has a pending constraint, a list of `constraints` for each."""
    document = {"answers": [{name: json_value(a[name]) for name in a} for a in answers]}
    pending: list[Any] = [json_value(constraints_of(answer)) for answer in answers]
    return {**document, "constraints": pending} if any(pending) else document


class Answers(Iterator[Answer]):
    """A lazy iterator of answers, each a dict from the goal's variables to their values.

    As a bool it says whether another answer comes. Printing it takes no answer away.
    """

    def __init__(
        self,
        variables: Sequence[str],
        answers: Iterator[Answer],
        operators: Operators | None = None,
        lock: AbstractContextManager[object] | None = None,
    ) -> None:
        self._operators = operators
        self.variables = tuple(variables)
        self._answers = answers
        # The knowledge base's, as working an answer out takes a turn at its engines.
        self._lock = lock or nullcontext()
        self._ahead: deque[Answer] = deque()

    def __next__(self) -> Answer:
        with self._lock:
            return self._ahead.popleft() if self._ahead else next(self._answers)

    def __bool__(self) -> bool:
        return bool(self._peek(1))

    def __str__(self) -> str:
        answers = self._peek(ROWS_SHOWN + 1 if self.variables else 1)
        lines = [*map(self.line, answers[:ROWS_SHOWN]), *["…"] * (len(answers) > ROWS_SHOWN)]
        return printable("\n".join(lines) or "no")

    def __repr__(self) -> str:
        # Debuggers call this, so it works nothing out.
        return f"<Answers for {', '.join(self.variables) or 'yes or no'}>"

    def to_json(self) -> dict[str, Any]:
        """All answers that are left."""
        with self._lock:
            self._ahead += self._answers
        return {"status": "complete", **answers_json([*self._ahead])}

    def line(self, answer: Answer) -> str:
        """An answer as text, such as `X = bob, Y = 3`; `yes` where it has no variables."""
        values = [f"{name} = {self._written(value)}" for name, value in answer.items()]
        return ", ".join([*values, *self._pending(answer)]) or "yes"

    def constraints(self, answer: Answer) -> list[Any]:
        """The goals still pending on an answer's unbound variables, such as `dif(_1, a)`."""
        return [*constraints_of(answer)]

    def _pending(self, answer: Answer) -> list[str]:
        return [self._written(goal, priority=999) for goal in constraints_of(answer)]

    def _written(self, value: Any, priority: int = 699) -> str:
        return write_term(to_term(value), quoted=True, operators=self._operators, priority=priority)

    def _peek(self, count: int) -> list[Answer]:
        with self._lock:
            self._ahead += islice(self._answers, max(0, count - len(self._ahead)))
            return list(islice(self._ahead, count))

    def _repr_html_(self) -> str:
        answers = self._peek(ROWS_SHOWN + 1)
        if not self.variables or not answers:
            return html_table(["yes" if answers else "no"], ())
        rows = [[self._written(answer[name]) for name in self.variables] for answer in answers]
        if not any(map(constraints_of, answers)):
            return html_table(self.variables, rows)
        for row, answer in zip(rows, answers, strict=True):
            row.append(", ".join(self._pending(answer)))
        return html_table([*self.variables, "provided that"], rows)


if TYPE_CHECKING:

    class FactRow(tuple[Any, ...]):
        """What a type checker can know of a row: its fields are named only in the rules."""

        def __getattr__(self, field: str) -> Any: ...


class Facts(list[Any]):
    """A list of rows, named tuples for a record, that shows as a table in a notebook."""

    if TYPE_CHECKING:

        def __iter__(self) -> Iterator[FactRow]: ...
        @overload
        def __getitem__(self, index: SupportsIndex, /) -> FactRow: ...
        @overload
        def __getitem__(self, index: slice, /) -> list[Any]: ...
        def __getitem__(self, index: Any, /) -> Any: ...

    def _repr_html_(self) -> str:
        header = getattr(self[0], "_fields", range(1, len(self[0]) + 1)) if self else ["no facts"]
        return html_table(header, ([*map(show, row)] for row in self))


@lru_cache(maxsize=1024)
def row_type(name: str, fields: tuple[str, ...], is_nested: bool = False) -> Any:
    """The named tuple of a record. A field whose name Python refuses is known by its position."""
    make: Any = namedtuple
    kind = make("row", fields, rename=True)
    if is_nested:
        kind = type(name, (kind, NestedRow), {"__slots__": (), "_names": fields})
    kind.__name__ = kind.__qualname__ = name
    # Pickle cannot find a class that was made at run time.
    kind.__reduce__ = lambda row: (_row, (name, fields, tuple(row), is_nested))
    return kind


def _row(name: str, fields: tuple[str, ...], values: Iterable[Any], is_nested: bool = False) -> Any:
    return row_type(name, fields, is_nested)._make(values)
