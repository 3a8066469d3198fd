"""A plan, or the reason that there is none."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Generic, Literal, TypeVar, overload

from thusly.core.errors import Problem
from thusly.core.values import Term
from thusly.results.cycle import Cycle, cycle_table
from thusly.results.markup import ROWS_SHOWN, escape, html_table
from thusly.results.search import SearchTree
from thusly.results.values import json_value

Item = TypeVar("Item")
Status = Literal["found", "impossible", "limit"]

_ITEMS_SHOWN = 10


class LazySequence(Sequence[Item], Generic[Item]):
    """Items that are each made when read, so that a long trace is free until then."""

    def __init__(self, length: int, item: Callable[[int], Item]) -> None:
        self._length = length
        self._item = item

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, index: int | slice) -> Item | tuple[Item, ...]:
        chosen = range(self._length)[index]
        return self._item(chosen) if isinstance(chosen, int) else tuple(map(self._item, chosen))

    def __iter__(self) -> Iterator[Item]:
        return map(self._item, range(self._length))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | LazySequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)

    def __repr__(self) -> str:
        more = [f"… {self._length - _ITEMS_SHOWN:,} more"] * (self._length > _ITEMS_SHOWN)
        return f"[{', '.join([*map(repr, self[:_ITEMS_SHOWN]), *more])}]"


class Trace(LazySequence[Cycle]):
    """A plan's cycles, which a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return html_table(*cycle_table(self[: ROWS_SHOWN + 1]))


@dataclass(frozen=True, slots=True)
class Plan:
    """The result of a search for moves that reach a goal.

    `impossible` is proved; `limit` means that the search gave up. `message` explains both.
    """

    status: Status
    steps: tuple[Term, ...] = ()
    """The actions in the order that they are taken, whichever way the search went."""
    cost: int | float | Decimal | None = None
    cycles: Sequence[Cycle] = field(default=(), repr=False)
    """The plan's trace from the end where the search began; with no plan, the first row alone."""
    explored: Sequence[tuple[Term, ...]] = field(default=(), repr=False)
    """The states, or when backward the goals, in the order that the search expanded them."""
    expanded: int = 0
    seconds: float = field(default=0.0, compare=False)
    message: str = ""
    hint: str | None = None
    unreached: tuple[str, ...] = ()
    """The conditions of an impossible goal that no state meets, even one at a time."""
    states: Sequence[tuple[Term, ...]] = field(default=(), repr=False, compare=False)
    """The `memory` of each cycle of a plan that was found, without the work of its matches."""
    search: SearchTree = field(default_factory=SearchTree, repr=False, compare=False)
    """Every node of the search, dead ends included."""
    backed_up: bool = field(default=False, repr=False, compare=False)
    """Whether the search went down some way that it then left."""
    frontier: int | None = field(default=None, repr=False)
    """The most nodes that waited at once, which the textbook strategies count."""
    notice: str | None = None
    """That the program's heuristic overestimated, or could not be used."""
    step_costs: tuple[int | float | Decimal, ...] = field(default=(), repr=False, compare=False)
    """The cost of each of `steps`."""

    def summary(self) -> str:
        """One line on how the search ended and what it took."""
        effort = f"{_count(self.expanded, 'state')} expanded in {self.seconds:.2f} s"
        if self.status == "found":
            return f"{_count(len(self.steps), 'step')}, cost {self.cost}; {effort}."
        outcome = "No plan exists" if self.status == "impossible" else "No plan was found"
        return f"{outcome}: {self.message}. {effort}."

    def to_json(self, *, trace: bool = False, search: bool = False) -> dict[str, Any]:
        document: dict[str, Any] = {
            "status": self.status,
            "cost": json_value(self.cost),
            "plan": [str(step) for step in self.steps],
            "expanded": self.expanded,
            "seconds": round(self.seconds, 4),
        }
        if self.status != "found":
            document |= {"message": self.message, "unreached": list(self.unreached)}
        if trace:
            document["cycles"] = [cycle.to_json() for cycle in self.cycles]
        if self.notice:
            document["notice"] = self.notice
        return document | self.search.json_fields() if search else document

    def __str__(self) -> str:
        return "\n".join([*numbered(self.steps), self._ending()])

    def _repr_html_(self) -> str:
        return _html(self.steps, self._ending())

    def _ending(self) -> str:
        return "\n".join(filter(None, [self.summary(), self.notice]))


@dataclass(frozen=True, slots=True)
class Replay:
    """A plan that was given, played from the start. `steps` are those that could be taken."""

    status: Literal["valid", "invalid"]
    steps: tuple[Term, ...]
    cost: int | float | Decimal
    failed_step: int | None = None
    """Counted from 1. None if every step can be taken, whether or not the goal then holds."""
    problem: Problem | None = None

    def to_json(self) -> dict[str, Any]:
        if self.problem is None:
            return {"status": self.status, "cost": json_value(self.cost), "steps": len(self.steps)}
        place = {"step": self.failed_step, "file": self.problem.file, "line": self.problem.line}
        return {"status": self.status, **place, "message": self.problem.message}

    def __str__(self) -> str:
        if self.problem is None:
            return f"The plan is valid: {_count(len(self.steps), 'step')}, cost {self.cost}."
        return str(self.problem)

    def _repr_html_(self) -> str:
        return _html(self.steps, str(self))


def _html(steps: Sequence[Term], outcome: str) -> str:
    table = html_table(("Step", "Action"), enumerate(steps, 1)) if steps else ""
    return f'{table}<p style="white-space:pre-wrap">{escape(outcome)}</p>'


def numbered(steps: Sequence[object]) -> list[str]:
    width = len(str(len(steps)))
    return [f"{number:>{width}}. {step}" for number, step in enumerate(steps, 1)]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
