"""Definitions translated to tabled Prolog clauses, which have the same answers as going forward."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING

from thusly.core.cells import Row, freeze, thaw
from thusly.core.errors import Error
from thusly.core.terms import (
    Boxed,
    Key,
    Pattern,
    Term,
    Variable,
    args_of,
    deref,
    key_of,
    make_term,
    split_list,
)
from thusly.core.values import fact_term
from thusly.prolog.codegen import Target
from thusly.prolog.control import call
from thusly.prolog.copying import is_ground, variant_key
from thusly.prolog.frames import Frame, Step
from thusly.prolog.goals import conjunction
from thusly.prolog.protocol import Registry, in_library
from thusly.store import KeyClash, require_one_row_per_key
from thusly.syntax.analysis.binding import binds, bound_inside, mentioned, variables_of, walk
from thusly.syntax.analysis.ordering import can_raise, order
from thusly.syntax.conditions import (
    NUMERIC_AGGREGATES,
    Aggregate,
    Between,
    Call,
    Compare,
    Condition,
    Evaluate,
    Function,
    Lookup,
    Match,
    Member,
    Not,
    Or,
    Unify,
)
from thusly.syntax.model import Clause, Definition, Rules

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine
    from thusly.prolog.tabling import Tabled

table = Registry()


class GoalTranslation:
    """Conditions as a goal.

    A `known` variable was bound by an earlier condition. A `given` one may have come from the
    caller, with any value at all: it narrows the facts to match, but no test may trust it.
    """

    def __init__(self, rules: Rules, recursive: Iterable[Key] = ()) -> None:
        self._rules = rules
        self._recursive = frozenset(recursive)
        self._numbers = count()

    def fresh(self) -> Variable:
        return Variable(f"value#{next(self._numbers)}#")

    def goal(
        self,
        conditions: Sequence[Condition],
        known: Iterable[Variable],
        given: Iterable[Variable],
        counting: bool = False,
    ) -> Pattern:
        """With `counting`, values of the variables that are local to an `or` tell answers apart."""
        known, given = set(known), {*known, *given}
        waiting, goals = list(order(conditions, known)), []
        while waiting:
            condition = waiting[0]
            if isinstance(condition, Match):
                # A fact that the bound variables narrow down is matched first.
                narrowed = (c for c in waiting if isinstance(c, Match) and mentioned(c) & given)
                condition = next(narrowed, condition) if mentioned(condition) else condition
            waiting.remove(condition)
            goals.append(self._condition(condition, known, given, counting))
            known |= binds(condition)
            given |= known
        return conjunction(goals)

    def _condition(
        self, each: Condition, known: set[Variable], given: set[Variable], counting: bool
    ) -> Pattern:
        match each:
            case Match():
                return self._match(each, known)
            case Call():
                return make_term(each.key[0], each.args)
            case Function():
                return make_term(each.name, each.args)
            case Lookup():
                return "$decide", each.items, each.element, each.position or self.fresh()
            case Member():
                return "$member", each.element, each.items, each.position or self.fresh()
            case Compare(operator="in"):
                value = self.fresh()
                return ",", self._builtin("is", value, each.left), ("$in", value, each.right)
            case Compare():
                return self._builtin(each.operator, each.left, each.right)
            case Unify():
                return self._builtin("=", each.left, each.right)
            case Evaluate():
                return self._builtin("is", each.target, each.expression)
            case Between():
                return self._between(each, binds(each) <= known)
            case Not():
                return ("\\+", self.goal(each.conditions, known, given))
            case Or():
                return self._either(each, known, given, counting)
            case Aggregate():
                return self._aggregate(each, known)

    def _either(
        self, either: Or, known: set[Variable], given: set[Variable], counting: bool
    ) -> Pattern:
        goal: Pattern = self._builtin("fail")
        only_tests = (bound_inside(either) if counting else either.shared) <= known
        needs_guard = False
        for at, branch in enumerate(reversed(either.branches)):
            inner = self.goal(branch, known, given, counting)
            # An `or` that only tests ends at the first side that holds, which may guard the rest.
            if needs_guard and only_tests and not self._may_recur(branch):
                inner = ("->", inner, "true")
            goal = (";", inner, goal) if at else inner
            needs_guard |= any(map(can_raise, branch))
        return goal

    def _may_recur(self, conditions: Sequence[Condition]) -> bool:
        return any(
            part.key in self._recursive if isinstance(part, Match) else bool(self._recursive)
            for part in walk(conditions)
            if isinstance(part, Match | Call)
        )

    def _builtin(self, name: str, *args: Pattern) -> Pattern:
        key, rules = (name, len(args)), self._rules
        is_hidden = key in rules.clauses or key in rules.declared or key in rules.definitions
        return in_library(make_term(name, args)) if is_hidden else make_term(name, args)

    def _match(self, match: Match, known: set[Variable]) -> Pattern:
        args, after = list(match.args), []
        for at, arg in enumerate(args if match.key in self._recursive else ()):
            # Passing the caller's value on inside a larger term could make calls without end.
            if type(arg) is tuple and variables_of(arg) - known:
                args[at] = self.fresh()
                after.append(self._builtin("=", args[at], arg))
        goal = make_term(match.key[0], args)
        return conjunction(
            [("$if_told", goal) if match.key in self._rules.undeclared else goal, *after]
        )

    def _between(self, between: Between, is_strict: bool) -> Pattern:
        low, high = self.fresh(), self.fresh()
        unbound_or_whole = (
            "\\+",
            (
                ",",
                self._builtin("nonvar", between.target),
                ("\\+", self._builtin("integer", between.target)),
            ),
        )
        is_endless = between.high in ("inf", "infinite")
        return conjunction(
            [
                self._builtin("is", low, between.low),
                self._builtin("=" if is_endless else "is", high, between.high),
                *[("$countable", between.target)] * is_strict,
                unbound_or_whole,
                self._builtin("between", low, high, between.target),
            ]
        )

    def _aggregate(self, aggregate: Aggregate, known: set[Variable]) -> Pattern:
        goals = [self.goal(aggregate.conditions, known, (), counting=True)]
        value = 0 if aggregate.template is None else aggregate.template
        if aggregate.function in NUMERIC_AGGREGATES:
            value, expression = self.fresh(), value
            goals.append(self._builtin("is", value, expression))
        inside = set().union(*map(mentioned, aggregate.conditions)) - known
        row, rows = ("row", value, *sorted(inside, key=lambda each: each.name)), self.fresh()
        collect = self._builtin("findall", row, conjunction(goals), rows)
        return (",", collect, ("$aggregate", aggregate.function, rows, aggregate.result))


def clauses_of(
    rules: Rules,
    key: Key,
    bound: int,
    translator: Callable[[Rules, Iterable[Key]], GoalTranslation] = GoalTranslation,
) -> list[Clause]:
    """A relation's definitions as clauses. The bits of `bound` are the call's ground columns."""
    stratum = next((each for each in rules.strata if key in each.keys), None)
    translation = translator(rules, stratum.keys if stratum and stratum.recursive else ())
    record = rules.records.get(key)
    clauses = []
    for definition in rules.definitions[key]:
        args, check = list(definition.args), []
        if record is not None and (record.key_columns or any(record.types)):
            # A value may change as it is made to fit its type, and a clash of keys must be seen
            # whatever the caller asks about the other fields.
            for at, kind in enumerate(record.types):
                is_key = at in record.key_columns or not record.key_columns
                if not is_key or kind not in (None, "int", "text") or record.optional[at]:
                    args[at] = translation.fresh()
            boxed = Boxed((Definition, definition))
            check.append(("$conclude", boxed, ("row", *definition.args), ("row", *args)))
        given = variables_of(*(arg for at, arg in enumerate(args) if bound >> at & 1))
        body = conjunction([translation.goal(definition.conditions, (), given), *check])
        clauses.append(Clause(make_term(key[0], args), body, definition.span))
    return clauses


def defined_step(m: Machine, tabled: Tabled, told: Step) -> Step:
    """The step that finds a relation's told facts, and then its derived ones."""
    steps: dict[int, Step] = {}
    key = tabled.key

    def derive(frame: Frame) -> Frame | None:
        bound, bit = 0, 1
        for arg in frame[2:]:
            if type(arg) is int or type(arg) is str or is_ground(arg):
                bound += bit
            bit += bit
        if bound not in steps:
            clauses = m.code.definition_clauses(key, bound)
            steps[bound] = m.linker.step_of(Target(key), clauses, may_loop=False)
        return steps[bound](frame)

    def told_or_derived(frame: Frame) -> Frame | None:
        m.choices.append((len(m.trail), (derive, *frame[1:]), 0))
        return told(frame)

    return told_or_derived


@table.control("$if_told")
def if_told(m: Machine, then: Frame, goal: Term) -> Frame | None:
    """A relation that nothing declares is empty until it is told."""
    key = key_of(goal)
    if m.database.find(key) is None:
        m.database.note_absence(key, m.reader)
        return None
    return call(m, then, goal)


@table.deterministic("$aggregate")
def aggregate(m: Machine, function: str, rows: Term, result: Term) -> bool:
    from thusly.compiler.aggregates import AGGREGATES

    distinct = {variant_key(row): args_of(row)[0] for row in split_list(rows)[0]}
    cells = [freeze(value) if type(value) is tuple else value for value in distinct.values()]
    cell = AGGREGATES[function](cells)
    return cell is not None and m.unify(result, thaw(cell))


@table.deterministic("$conclude")
def conclude(m: Machine, boxed: Boxed, derived: Term, head: Term) -> bool:
    """Fit a derived row to its record, and refuse a second row for one key."""
    definition = boxed[1]
    key, record = definition.key, m.code.rules.records[definition.key]
    row = record.conform(tuple([freeze(deref(arg)) for arg in args_of(derived)]))
    if record.key_columns and key not in m.code.rules.modes:
        try:
            require_one_row_per_key(key, record.key_columns, m.database.store.told(key), (row,))
        except KeyClash as clash:
            raise _second_value(definition, row, "it was told", clash.other) from None
        # Derived rows are in tables and not in the store, so they have an index of their own.
        values = tuple([row[at] for at in record.key_columns])
        other, source = m.linker.tables[key].by_key.setdefault(values, (row, definition))
        if other != row:
            origin = f"the rule at {source.span.file}:{source.span.line} gives"
            raise _second_value(definition, row, origin, other)
    return m.unify(head, ("row", *map(thaw, row)))


def _second_value(definition: Definition, row: Row, origin: str, other: Row) -> Error:
    name = definition.key[0]
    return Error(
        f"two values for one key: this rule gives `{fact_term(name, row)}`, "
        f"and {origin} `{fact_term(name, other)}`",
        definition.span,
        "A key has one row. Make the rules' conditions exclude each other.",
    )
