"""The run-time support that generated joins call."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime, timedelta
from itertools import count
from typing import Any, TypeAlias

from thusly.compiler.membership import RANGE_HINT, refuse_measure
from thusly.compiler.patterns import match
from thusly.compiler.steps import Solve
from thusly.core.arithmetic import evaluate, number_term
from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row, freeze, thaw
from thusly.core.errors import Error
from thusly.core.numeric import NUMBER_TYPES
from thusly.core.terms import (
    Boxed,
    Key,
    Pattern,
    Term,
    Var,
    Variable,
    args_of,
    indicator,
    instantiate,
    make_term,
    map_leaves,
    variables,
)
from thusly.core.thrown import type_error

Solver: TypeAlias = Callable[[Term, Budget], Iterator[Term]]
"""The solutions of a Prolog goal, each a copy of the goal."""
Relations: TypeAlias = Mapping[Key, Any]
"""Each has `rows` (to iterate over and test) and `index(columns)` (with `get` and `in`)."""

_THEIR_OWN_VALUES = NUMBER_TYPES | {date, datetime, timedelta}

FUEL = 1024
"""How many turns of its loops generated code takes between looks at the clock."""


def refuel(budget: Budget) -> int:
    budget.spend(0)
    return FUEL


def number_reader(functions: Mapping[str, Any], table: Mapping[Key, Any]) -> Callable[[Term], Any]:
    """A function from a cell or an expression to its value."""

    def number(term: Term) -> Any:
        if type(term) is Boxed and term[0] in _THEIR_OWN_VALUES:
            return term[1]
        return evaluate(term, functions, table)

    return number


def number_cell(number: Any) -> Cell:
    term = number_term(number)
    return term if type(term) is int or type(term) is Boxed else freeze(term)


def take_apart(pattern: Pattern, cell: Cell, wanted: tuple[Variable, ...]) -> Row | None:
    bindings: dict[Variable, Cell] = {}
    return tuple(map(bindings.__getitem__, wanted)) if match(pattern, cell, bindings) else None


def between(low: Any, high: Any, budget: Budget) -> Iterator[int]:
    _check_bounds(low, high)
    for number in range(low, high + 1) if type(high) is int else count(low):
        budget.steps += 1
        if budget.max_steps is not None and budget.steps > budget.max_steps:
            budget.spend(0)
        yield number


def is_between(low: Any, high: Any, cell: Cell, is_strict: bool) -> bool:
    _check_bounds(low, high)
    if is_strict:
        refuse_measure(cell)
    return bool(type(cell) is int and low <= cell <= high)


def _check_bounds(low: Any, high: Any) -> None:
    for bound in (low,) if high == float("inf") else (low, high):
        if type(bound) is not int:
            raise type_error("integer", number_term(bound), RANGE_HINT)


def solve(step: Solve, inputs: Row, solver: Solver, budget: Budget) -> Iterator[Row]:
    """The distinct values of the step's outputs."""
    call = step.condition
    pattern = make_term(call.key[0], call.args)
    goal = instantiate(pattern, dict(zip(step.inputs, map(thaw, inputs), strict=True)))
    seen: set[Row] = set()
    for solution in solver(goal, budget):
        found = _parts(pattern, solution)
        row = tuple([_output(step, variable, found[variable]) for variable in step.outputs])
        if row not in seen:
            seen.add(row)
            yield row


def _parts(pattern: Pattern, instance: Term) -> dict[Variable, Term]:
    found = {}
    pairs = [(pattern, instance)]
    while pairs:
        pattern, instance = pairs.pop()
        if type(pattern) is Variable:
            found[pattern] = instance
        elif type(pattern) is tuple:
            pairs += zip(pattern[1:], args_of(instance), strict=True)
    return found


def _output(step: Solve, variable: Variable, term: Term) -> Cell:
    if type(term) is str or type(term) is int or type(term) is Boxed:
        return term
    if not variables(term):
        return freeze(term)
    if variable in step.ground:
        raise Error(
            f"`{indicator(step.condition.key)}` left `{variable}` without a full value",
            step.condition.span,
            "A fact holds no variables, so a goal in a rule must bind those that the rule uses.",
        )
    return freeze(map_leaves(term, lambda leaf: ("_",) if type(leaf) is Var else leaf))
