"""The steps of a resolution, live and then frozen into cells so that they outlive backtracking."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from thusly.core.cells import Cell, Struct, thaw
from thusly.core.terms import (
    Compound,
    Term,
    Var,
    Variable,
    args_of,
    arguments,
    deref,
    fold,
    instantiate,
)
from thusly.explain.nodes import Bindings, is_unbound
from thusly.explain.phrasing import substitute
from thusly.prolog.constraints.attributes import AttributeKind
from thusly.prolog.observation import ClauseBindings, GoalContext
from thusly.syntax.model import Clause


class Given(NamedTuple):
    """What a goal was called under: the constraints on it, and the state of the random numbers.

    It was `obstructed` if a constraint refused one of its bindings, or woke a goal.
    """

    constraints: tuple[tuple[AttributeKind, Cell], ...]
    dice: Any
    obstructed: bool = False


@dataclass(slots=True, eq=False)
class ResolvedGoal:
    """A goal that succeeded: by `clause`, by the machine or, if `negated`, by having no answer."""

    goal: Term
    pattern: Any
    context: GoalContext
    negated: bool = False
    clause: Clause | None = None
    environment: ClauseBindings | None = None
    """That of the clause."""
    can_repeat: bool = False
    constrains: bool = False
    snapshot: Cell | None = None
    """The goal before later goals bound its variables, where that matters."""
    given: Given | None = None


class Solved(NamedTuple):
    """A frozen `ResolvedGoal`. `values` are for `pattern`'s variables; `parent` is a position."""

    goal: Cell
    pattern: Any
    values: Bindings
    parent: int | None
    negated: bool
    clause: Clause | None
    bindings: Bindings | None
    can_repeat: bool
    constrains: bool
    is_woken: bool
    snapshot: Cell | None
    given: Given | None

    def named(self) -> Cell:
        """The goal, with its clause's names for the variables that have no value."""
        bound = {name: cell for name, cell in self.values.items() if not is_unbound(cell)}
        return substitute(self.pattern, bound)

    def environment(self) -> ClauseBindings:
        """`values`, ready for a part of `pattern` to be run again under `given`."""
        names: ClauseBindings = {}
        terms = args_of(as_term(Struct("", ("", *self.values.values())), names))[1:]
        return {**names, **dict(zip(self.values, terms, strict=True))}


class Freezer:
    """Turns terms into cells. An unbound variable keeps the name that `named` has for it."""

    def __init__(self, named: ClauseBindings | None = None) -> None:
        self.parts = 0
        self._names: dict[Var, Variable] = {}
        for variable, term in (named or {}).items():
            if type(term := deref(term)) is Var and not variable.anonymous:
                self._names.setdefault(term, variable)

    def cells(self, terms: Sequence[Term]) -> tuple[Cell, ...]:
        """The terms' cells, which share whatever the terms share."""
        cells: tuple[Cell, ...] = fold(("", *terms), arguments, self._leaf, self._branch).args
        return cells

    def _leaf(self, leaf: Term) -> Term | Variable:
        if type(leaf) is not Var:
            return leaf
        return self._names.setdefault(leaf, Variable(f"#{len(self._names)}"))

    def _branch(self, node: Compound, parts: list[Cell]) -> Cell:
        self.parts += 1
        return Struct(node[0], tuple(parts))

    def steps(self, steps: Sequence[ResolvedGoal]) -> list[Solved]:
        environments = {
            id(each): each
            for step in steps
            for each in (step.environment, step.context.environment)
            if each
        }
        terms = [term for each in environments.values() for term in each.values()]
        cells = iter(self.cells([*terms, *[step.goal for step in steps]]))
        frozen = {at: {name: next(cells) for name in each} for at, each in environments.items()}
        places = {id(step): place for place, step in enumerate(steps)}
        return [
            Solved(
                goal,
                goal if step.context.environment is None else step.pattern,
                frozen.get(id(step.context.environment), {}),
                places.get(id(step.context.parent)),
                step.negated,
                step.clause,
                frozen.get(id(step.environment)),
                step.can_repeat,
                step.constrains,
                step.context.woken,
                step.snapshot,
                step.given,
            )
            for step, goal in zip(steps, cells, strict=True)
        ]


def as_term(cell: Cell, names: ClauseBindings | None = None) -> Term:
    """A frozen goal, ready to be run again. `names` gains its variables."""
    return instantiate(thaw(cell), {} if names is None else names)
