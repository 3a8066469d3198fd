"""An interpreter of rule conditions, which starts from the values that the rule's head is given."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, cast

from thusly.compiler import patterns
from thusly.compiler.aggregates import AGGREGATES
from thusly.compiler.matcher import matcher
from thusly.core.arithmetic import evaluate, number_term
from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row, Struct, freeze, thaw
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Boxed, Key, Pattern, Term, Variable, variables
from thusly.explain.nodes import Bindings, is_unbound
from thusly.explain.phrasing import substitute
from thusly.explain.snapshots import FactSnapshot
from thusly.store import Columns
from thusly.syntax.analysis.binding import binds, mentioned, needs
from thusly.syntax.analysis.ordering import order
from thusly.syntax.conditions import (
    NUMERIC_AGGREGATES,
    Aggregate,
    Between,
    Call,
    Condition,
    Function,
    Match,
    Member,
    Not,
    Or,
)
from thusly.syntax.model import Rules

Conditions = tuple[Condition, ...]
Admits = Callable[[Key, Row], bool] | None
"""Which facts a match may use; None admits all."""

ANY = cast(Cell, Variable("_#"))
"""Stands in a row for a cell that may have any value."""

_NESTED_DERIVATIONS = 30


class ConditionMatcher:
    """Finds matches among the facts of `snapshot`."""

    def __init__(self, rules: Rules, snapshot: FactSnapshot, budget: Budget) -> None:
        self.rules = rules
        self.snapshot = snapshot
        self.budget = budget
        self._plans: dict[tuple[Conditions, frozenset[Variable]], list[Condition]] = {}
        self._matchers: dict[tuple[Condition, tuple[Variable, ...]], Any] = {}
        self._variables: dict[Condition, tuple[Variable, ...]] = {}
        self._inputs: dict[Condition, set[Variable]] = {}
        self._entered: set[Conditions] = set()
        self._nesting = 0
        self.rows_read = 0

    def enter(self, conditions: Conditions, head: Sequence[Pattern], row: Row) -> Bindings | None:
        """What a rule's variables must be for its head to give `row`, which may hold variables."""
        if conditions not in self._entered:
            self._entered.add(conditions)
            self._note_inputs(conditions, set())
        bindings: Bindings = {}
        for pattern, cell in zip(head, row, strict=True):
            if is_ground(cell) and not patterns.match(pattern, cell, bindings):
                return None
        return bindings

    def _note_inputs(self, conditions: Conditions, bound: set[Variable]) -> None:
        """A Prolog goal may answer otherwise if it is given more than the rule gives it."""
        for each in order(conditions, bound):
            if isinstance(each, Call):
                self._inputs[each] = bound
            for branch in each.branches if isinstance(each, Or) else ():
                self._note_inputs(branch, bound)
            bound = bound | binds(each)

    def loosened(self, key: Key, row: Row) -> Row:
        """The row without the values that a record may have converted from what a rule gave."""
        record = self.rules.records.get(key)
        if record is None:
            return row
        return tuple(
            ANY if type(cell) is Boxed and (kind not in ("number", None)) else cell
            for cell, kind in zip(row, record.types, strict=True)
        )

    def plan(self, conditions: Conditions, bindings: Bindings) -> list[Condition]:
        """The conditions in the order that makes most of what is bound."""
        bound = frozenset(bindings)
        if (conditions, bound) not in self._plans:
            known, waiting, plan = set(bound), list(order(conditions, bound)), []
            while waiting:
                # Code that the user wrote may rely on every condition before it as a guard.
                due = [
                    each
                    for each in waiting
                    if not needs(each, known)
                    and (each is waiting[0] or not isinstance(each, Call | Function))
                    and known.issuperset(self._inputs.get(each, set()) & mentioned(each))
                ]
                chosen = min(due or waiting[:1], key=lambda each: self._breadth(each, known))
                waiting.remove(chosen)
                plan.append(chosen)
                known |= binds(chosen)
            self._plans[conditions, bound] = plan
        return self._plans[conditions, bound]

    def _breadth(self, condition: Condition, known: set[Variable]) -> int:
        """A rank for how many solutions the condition is likely to have."""
        if known.issuperset(binds(condition)):
            return 0
        if isinstance(condition, Between | Member | Call):
            return 5
        if not isinstance(condition, Match | Or):
            return 0
        if isinstance(condition, Match):
            record = self.rules.records.get(condition.key)
            keys = [condition.args[at] for at in record.key_columns] if record else []
            if keys and known.issuperset(variables(("", *keys))):
                return 0
        is_told = isinstance(condition, Match) and condition.key not in self.rules.definitions
        return 4 if known.isdisjoint(binds(condition)) else 2 if is_told else 3

    def matches(
        self, conditions: Conditions, bindings: Bindings, admits: Admits = None
    ) -> Iterator[Bindings]:
        """Each extension of the bindings under which all the conditions hold."""
        plan = self.plan(conditions, bindings)
        stack = [iter((bindings,))]
        while stack:
            found = next(stack[-1], None)
            if found is None:
                stack.pop()
            elif len(stack) > len(plan):
                yield found
            else:
                self.budget.spend()
                stack.append(self.solutions(plan[len(stack) - 1], found, admits))

    def solutions(
        self, condition: Condition, bindings: Bindings, admits: Admits = None
    ) -> Iterator[Bindings]:
        """One condition's solutions. One that cannot be evaluated has none.

        Conditions are tried here in another order than in a run, and so meet values that a guard
        would have kept from them.
        """
        try:
            yield from self.strict_solutions(condition, bindings, admits)
        except LimitError:
            raise
        except Error:
            return

    def strict_solutions(
        self, condition: Condition, bindings: Bindings, admits: Admits = None
    ) -> Iterator[Bindings]:
        match condition:
            case Match():
                for row in self.rows(condition.key, *known_columns(condition.args, bindings)):
                    self.rows_read += 1
                    found = extended(condition.args, row, bindings)
                    if found is not None and (admits is None or admits(condition.key, row)):
                        yield found
            case Not():
                if next(self.matches(condition.conditions, bindings), None) is None:
                    yield bindings
            case Or():
                for branch in condition.branches:
                    yield from self.matches(branch, bindings, admits)
            case Aggregate():
                result = self.aggregate(condition, bindings)[0]
                found = dict(bindings)
                if result is not None and patterns.match(condition.result, result, found):
                    yield found
            case _:
                yield from self._computed(condition, bindings)

    def _computed(self, condition: Condition, bindings: Bindings) -> Iterator[Bindings]:
        if condition not in self._variables:
            self._variables[condition] = tuple(sorted(mentioned(condition), key=lambda v: v.name))
        wanted = self._variables[condition]
        inputs = self._inputs.get(condition, bindings)
        given = tuple([each for each in wanted if each in bindings and each in inputs])
        if (condition, given) not in self._matchers:
            self._matchers[condition, given] = matcher(self.rules, [condition], given, wanted)
        run = self._matchers[condition, given]
        for cells in run({}, self._solve, self.budget, *[bindings[each] for each in given]):
            if (found := extended(wanted, cells, bindings)) is not None:
                yield found

    def _solve(self, goal: Term, budget: Budget) -> Iterator[Term]:
        return self.snapshot.sandbox.machine().solutions(goal, budget)

    def aggregate(
        self, aggregate: Aggregate, bindings: Bindings
    ) -> tuple[Cell | None, list[Bindings]]:
        """An aggregate's value, if it has one, and the matches that it is taken over."""
        shared = {each: bindings[each] for each in aggregate.shared}
        found = self.matches(aggregate.conditions, shared)
        rows = list({frozenset(each.items()): each for each in found}.values())
        template = 1 if aggregate.template is None else aggregate.template
        values = [substitute(template, each) for each in rows]
        if aggregate.function in NUMERIC_AGGREGATES:
            values = [
                freeze(number_term(evaluate(thaw(each), self.rules.functions))) for each in values
            ]
        return AGGREGATES[aggregate.function](values), rows

    def rows(self, key: Key, columns: Columns, values: Row) -> Iterable[Row]:
        """The facts of a relation that hold `values` in `columns`."""
        if key not in self.rules.definitions:
            return self.snapshot.told_rows(key, columns, values)
        if not self.snapshot.has_closed(key) and self._nesting < _NESTED_DERIVATIONS:
            return self._derive(key, columns, values)
        return self.snapshot.derived_rows(key, columns, values)

    def _derive(self, key: Key, columns: Columns, values: Row) -> Iterable[Row]:
        """Work out a definition that is not recursive, as it was at an earlier time."""
        if (known := self.snapshot.derived.get((key, columns, values))) is not None:
            return known
        rows = dict.fromkeys(self.snapshot.told_rows(key, columns, values))
        given = dict(zip(columns, values, strict=True))
        wanted = tuple([given.get(at, ANY) for at in range(key[1])])
        self._nesting += 1
        try:
            for rule in self.rules.definitions[key]:
                bindings = self.enter(rule.conditions, rule.args, self.loosened(key, wanted))
                for found in () if bindings is None else self.matches(rule.conditions, bindings):
                    row = self.head_row(key, rule.args, found)
                    if all(row[at] == cell for at, cell in given.items()):
                        rows[row] = None
        finally:
            self._nesting -= 1
        self.snapshot.derived[key, columns, values] = rows
        return rows

    def head_row(self, key: Key, head: Sequence[Pattern], bindings: Bindings) -> Row:
        row = tuple([substitute(pattern, bindings) for pattern in head])
        record = self.rules.records.get(key)
        return record.conform(row) if record else row


def is_ground(cell: Cell) -> bool:
    stack, seen = [cell], set()
    while stack:
        cell = stack.pop()
        if is_unbound(cell):
            return False
        if type(cell) is Struct and id(cell) not in seen:
            seen.add(id(cell))
            stack += cell.args
    return True


def known_columns(args: Sequence[Pattern], bindings: Bindings) -> tuple[Columns, Row]:
    """The columns whose values the bindings settle, and those values."""
    columns = tuple(
        [
            at
            for at, arg in enumerate(args)
            if (
                arg in bindings
                if type(arg) is Variable
                else type(arg) is not tuple or all(each in bindings for each in variables(arg))
            )
        ]
    )
    return columns, tuple([substitute(args[at], bindings) for at in columns])


def extended(args: Sequence[Pattern], row: Row, bindings: Bindings) -> Bindings | None:
    """The bindings, extended so that the arguments are the row; or None if they cannot be."""
    found = dict(bindings)
    for arg, cell in zip(args, row, strict=True):
        if not patterns.match(arg, cell, found):
            return None
    return found
