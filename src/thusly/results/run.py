"""What a run did."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, Literal, Protocol

from thusly.core.cells import Row
from thusly.core.source import printable
from thusly.core.values import Term, fact_term
from thusly.results.cycle import Cycle, cycle_table
from thusly.results.markup import html_table

_ACTIONS_SHOWN = 20


class RunEffects(Protocol):
    """A run's work as names and rows. Most of it is never read, so it becomes terms on demand."""

    def actions(self) -> Iterable[tuple[str, Row]]: ...
    def added(self) -> Iterable[tuple[str, Row]]: ...
    def removed(self) -> Iterable[tuple[str, Row]]: ...


@dataclass(frozen=True, eq=False)
class Run:
    """How a run ended, and what it did.

    It is `complete` when no match is left, `halted` by a rule, or stopped at a `limit` that
    `message` names. `cycles` is empty unless the run was traced.
    """

    status: Literal["complete", "halted", "limit"]
    firings: int
    _effects: RunEffects = field(repr=False)
    message: str | None = None
    cycles: tuple[Cycle, ...] = field(default=(), repr=False)

    @cached_property
    def actions(self) -> tuple[Term, ...]:
        """The action of each firing that has one, in order."""
        return _terms(self._effects.actions())

    @cached_property
    def added(self) -> tuple[Term, ...]:
        """The facts that firings wrote and that are still there, oldest first."""
        return _terms(self._effects.added())

    @cached_property
    def removed(self) -> tuple[Term, ...]:
        """The facts that were there before the run, and that firings took away."""
        return _terms(self._effects.removed())

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {
            "status": self.status,
            "firings": self.firings,
            "actions": [str(action) for action in self.actions],
        }
        if self.message is not None:
            document["message"] = self.message
        if self.cycles:
            document["cycles"] = [cycle.to_json() for cycle in self.cycles]
        return document

    def __str__(self) -> str:
        shown = _terms(islice(self._effects.actions(), _ACTIONS_SHOWN + 1))
        lines = [f"  {action}" for action in shown[:_ACTIONS_SHOWN]]
        if len(shown) > _ACTIONS_SHOWN:
            lines.append("  …")
        return printable("\n".join([self._summary(), *lines]))

    def _repr_html_(self) -> str:
        if self.cycles:
            return html_table(*cycle_table(self.cycles), self._summary())
        actions = ([fact_term(name, row)] for name, row in self._effects.actions())
        return html_table(["Action"], actions, self._summary())

    def _summary(self) -> str:
        firings = f"{self.firings:,} firing{'' if self.firings == 1 else 's'}"
        ending = {"complete": "Complete", "halted": "Halted", "limit": "Gave up"}[self.status]
        return f"{ending} after {firings}{f': {self.message}' if self.message else '.'}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Run) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash((self.status, self.firings))

    def __reduce__(self) -> tuple[Any, ...]:
        effects = self._effects
        copy = _Listed(tuple(effects.actions()), tuple(effects.added()), tuple(effects.removed()))
        return Run, (self.status, self.firings, copy, self.message, self.cycles)

    def _fields(self) -> tuple[Any, ...]:
        ending = self.status, self.firings, self.message
        return ending, self.actions, self.added, self.removed, self.cycles


@dataclass(frozen=True, slots=True)
class _Listed:
    """Effects that hold nothing of the engine, and so can be pickled."""

    _actions: tuple[tuple[str, Row], ...]
    _added: tuple[tuple[str, Row], ...]
    _removed: tuple[tuple[str, Row], ...]

    def actions(self) -> Iterable[tuple[str, Row]]:
        return self._actions

    def added(self) -> Iterable[tuple[str, Row]]:
        return self._added

    def removed(self) -> Iterable[tuple[str, Row]]:
        return self._removed


def _terms(rows: Iterable[tuple[str, Row]]) -> tuple[Term, ...]:
    return tuple([fact_term(name, row) for name, row in rows])
