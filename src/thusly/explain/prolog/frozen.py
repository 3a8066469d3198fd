"""A resolution's steps, frozen so that they outlive backtracking."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from thusly.core.cells import Cell, Struct, thaw
from thusly.core.terms import Pattern, Term, Var, Variable, arguments, deref, fold, instantiate
from thusly.explain.nodes import Bindings
from thusly.explain.phrasing import substitute
from thusly.explain.prolog.resolution import ClauseBindings, ResolvedGoal
from thusly.syntax.model import Clause


class Solved(NamedTuple):
    """A frozen Step. `values` are those of the variables in `pattern`; `parent` is a position."""

    goal: Cell
    pattern: Pattern
    values: Bindings
    parent: int | None
    negated: bool
    clause: Clause | None
    bindings: Bindings | None
    memento: Any

    def named(self) -> Cell:
        """The goal, with its clause's names for the variables that have no value."""
        bound = {name: cell for name, cell in self.values.items() if type(cell) is not Variable}
        return substitute(self.pattern, bound)

    def environment(self) -> ClauseBindings:
        """`values`, ready for a part of `pattern` to be run again."""
        terms = as_term(Struct("", ("", *self.values.values())))[2:]
        return dict(zip(self.values, terms, strict=True))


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

    def _leaf(self, leaf: Term) -> Cell:
        if type(leaf) is not Var:
            return leaf
        return self._names.setdefault(leaf, Variable(f"#{len(self._names)}"))

    def _branch(self, node: Term, parts: list[Cell]) -> Cell:
        self.parts += 1
        return Struct(node[0], tuple(parts))

    def steps(self, steps: Sequence[ResolvedGoal]) -> list[Solved]:
        environments = {
            id(each): each
            for step in steps
            for each in (step.environment, step.frame.environment)
            if each
        }
        terms = [term for each in environments.values() for term in each.values()]
        cells = iter(self.cells([*terms, *[step.goal for step in steps]]))
        frozen = {at: {name: next(cells) for name in each} for at, each in environments.items()}
        places = {id(step): place for place, step in enumerate(steps)}
        return [
            Solved(
                goal,
                goal if step.frame.environment is None else step.pattern,
                frozen.get(id(step.frame.environment), {}),
                places.get(id(step.frame.parent)),
                step.negated,
                step.clause,
                frozen.get(id(step.environment)),
                step.memento,
            )
            for step, goal in zip(steps, cells, strict=True)
        ]


def as_term(cell: Cell) -> Term:
    """A frozen goal, ready to be run again."""
    return instantiate(thaw(cell), {})
