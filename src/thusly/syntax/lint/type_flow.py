"""Type inference by abstract interpretation: fields' types flow through variables into columns."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain, islice
from operator import or_
from typing import NamedTuple

from thusly.core.cells import thaw
from thusly.core.source import Span
from thusly.core.terms import NIL, Key, Pattern, Variable, args_of, key_of, split_list
from thusly.syntax.conditions import (
    TERM_TESTS,
    Add,
    Aggregate,
    Call,
    Compare,
    Condition,
    Evaluate,
    ForAll,
    Lookup,
    Match,
    Member,
    Not,
    Or,
    Postcondition,
    Remove,
    Unify,
    Update,
)
from thusly.syntax.lint.abstract_values import (
    ANYTHING,
    AbstractValues,
    RelationColumn,
    Sample,
    TypedValue,
    WrittenValue,
    field_values,
    written,
)
from thusly.syntax.lint.uses import Uses, changes
from thusly.syntax.model import Definition, Production

# A column's first facts stand for the rest, so that a large file costs no more than a small one.
_FACTS_SAMPLED = 200
_MEMBERSHIP = {("member", 2), ("memberchk", 2)}
_DAYS = {("end_of_month", 1), ("date", 1), ("date", 3)}
_EXACT = ("+", "-", "*", "/", "min", "max", "abs")

_Rule = Definition | Production
_Scope = dict[Variable, AbstractValues]


class Meeting(NamedTuple):
    """A place where one value is matched or compared with another."""

    place: Condition | Postcondition
    one: AbstractValues
    other: AbstractValues


def meetings(uses: Uses) -> Iterator[Meeting]:
    return _Flow(uses).settle()


class _Flow:
    """A worklist fixpoint over the rules, which gives each column its abstract values."""

    def __init__(self, uses: Uses) -> None:
        self._rules = rules = uses.rules
        effects = (each for rule in rules.productions for each in changes(rule.postconditions))
        given = {*rules.definitions, *(each.key for each in effects if isinstance(each, Add))}
        self._closed = given - rules.dynamic - uses.made
        self._facts = {
            key: list(islice(rules.facts.of(key), _FACTS_SAMPLED + 1))
            for key in dict.fromkeys(match.key for match in uses.matches)
        }
        self._columns: dict[RelationColumn, AbstractValues] = {}
        self._readers: dict[RelationColumn, dict[_Rule, None]] = defaultdict(dict)
        self._meetings: dict[_Rule, list[Meeting]] = {}
        self._waiting = deque[_Rule](chain(*rules.definitions.values(), rules.productions))
        self._queued = set(self._waiting)
        self._rule: _Rule

    def settle(self) -> Iterator[Meeting]:
        """Go through each rule, and again whenever a column that it reads gains a shape."""
        while self._waiting:
            rule = self._rule = self._waiting.popleft()
            self._queued.remove(rule)
            self._meetings[rule] = []
            scope = self._narrowed(rule.conditions, {})
            if isinstance(rule, Definition):
                self._write(rule.key, enumerate(rule.args), scope, rule.span)
            else:
                self._apply(rule.postconditions, scope)
        return chain.from_iterable(self._meetings.values())

    def _is_typed(self, column: RelationColumn) -> bool:
        record = self._rules.records.get(column[0])
        return record is not None and record.types[column[1]] is not None

    def _column(self, column: RelationColumn) -> AbstractValues:
        if column not in self._columns:
            key, at = column
            record = self._rules.records.get(key)
            values = field_values(record, at) if record else None
            if values is None:
                facts = self._facts.get(key, [])
                is_open = key not in self._closed or len(facts) > _FACTS_SAMPLED
                stated = AbstractValues.of(
                    (written(thaw(fact.row[at]), fact.span) for fact in facts), is_open
                )
                values = stated.through(column)
            self._columns[column] = values
        return self._columns[column]

    def _write(
        self, key: Key, args: Iterable[tuple[int, Pattern]], scope: _Scope, span: Span
    ) -> None:
        for at, arg in args:
            # A typed field converts what it is given.
            if not self._is_typed(column := (key, at)):
                before = self._column(column)
                after = before | _values(arg, scope, span).through(column)
                if (len(after.samples), after.is_open) != (len(before.samples), before.is_open):
                    self._columns[column] = after
                    stale = [rule for rule in self._readers[column] if rule not in self._queued]
                    self._waiting += stale
                    self._queued.update(stale)

    def _apply(self, postconditions: Iterable[Postcondition], scope: _Scope) -> None:
        for each in postconditions:
            match each:
                case Add():
                    self._write(each.key, enumerate(each.args), scope, each.span)
                case Remove():
                    self._read(each, list(enumerate(each.args)), dict(scope))
                case Update():
                    self._read(each, each.where, dict(scope))
                    self._write(each.key, each.changes, scope, each.span)
                case ForAll():
                    self._apply(each.postconditions, self._narrowed(each.conditions, scope))

    def _read(
        self, place: Match | Remove | Update, args: Sequence[tuple[int, Pattern]], scope: _Scope
    ) -> None:
        constants = {at for at, arg in args if type(arg) is not Variable}
        for at, arg in args:
            column = place.key, at
            if isinstance(place, Match) or not self._is_typed(column):
                self._readers[column][self._rule] = None
                values = self._column(column)
                self._meet(place, arg, values.unsure() if constants - {at} else values, scope)

    def _meet(
        self, place: Condition | Postcondition, term: Pattern, values: AbstractValues, scope: _Scope
    ) -> None:
        known = _values(term, scope, place.span)
        if known.samples and values.samples:
            self._meetings[self._rule].append(Meeting(place, known, values))
        if type(term) is Variable:
            scope[term] = values if known is ANYTHING else known & values
        elif type(term) is tuple:
            record = self._rules.records.get(key_of(term))
            for at, arg in enumerate(args_of(term) if record and record.is_nested else ()):
                assert record is not None
                self._meet(place, arg, field_values(record, at) or ANYTHING, scope)

    def _narrowed(self, conditions: Sequence[Condition], outer: _Scope) -> _Scope:
        """What each variable can hold once the conditions are met."""
        scope = dict(outer)
        for each in sorted(conditions, key=_turn):
            match each:
                case Match():
                    self._read(each, list(enumerate(each.args)), scope)
                case Call() if each.key in _MEMBERSHIP and each.key not in self._rules.clauses:
                    self._meet(each, each.args[0], _members(each.args[1], scope, each.span), scope)
                case Lookup():
                    key, outputs = key_of(each.goal), args_of(each.element)
                    for at, arg in enumerate(outputs, len(each.inputs)):
                        self._meet(each, arg, self._column((key, at)), scope)
                case Member():
                    self._meet(each, each.element, _members(each.items, scope, each.span), scope)
                case Unify():
                    self._meet(each, each.left, _values(each.right, scope, each.span), scope)
                    if type(each.right) is Variable:
                        scope[each.right] = _values(each.left, scope, each.span)
                case Evaluate():
                    self._meet(each, each.target, _computed(each.expression, scope), scope)
                case Aggregate():
                    inner = self._narrowed(each.conditions, scope)
                    self._meet(each, each.result, _aggregated(each, inner), scope)
                case Or() if each.branches:
                    sides = [self._narrowed(branch, scope) for branch in each.branches]
                    for variable in each.shared:
                        scope[variable] = reduce(or_, [s.get(variable, ANYTHING) for s in sides])
                case Compare() if each.operator in TERM_TESTS:
                    self._meet(each, each.left, _values(each.right, scope, each.span), dict(scope))
                case Compare() if (moment := compared_with_day(each)) is not None:
                    meeting = Meeting(each, scope.get(moment, ANYTHING), ANYTHING)
                    self._meetings[self._rule].append(meeting)
                case Not():
                    self._narrowed(each.conditions, scope)
        return scope


def compared_with_day(test: Compare) -> Variable | None:
    """The variable of a test that would part a day's first moment from the rest of it."""
    for moment, day, operators in (
        (test.left, test.right, ("=<", ">")),
        (test.right, test.left, (">=", "<")),
    ):
        is_day = type(day) is tuple and key_of(day) in _DAYS
        if is_day and type(moment) is Variable and test.operator in ("=:=", "=\\=", *operators):
            return moment
    return None


def _turn(condition: Condition) -> int:
    """Facts first and tests last, so that each finds the values that it is tried with."""
    return 0 if isinstance(condition, Match) else 2 if isinstance(condition, Compare | Not) else 1


def _values(term: Pattern, scope: _Scope, span: Span) -> AbstractValues:
    return (
        scope.get(term, ANYTHING)
        if type(term) is Variable
        else AbstractValues((written(term, span),))
    )


def _members(listed: Pattern, scope: _Scope, span: Span) -> AbstractValues:
    items, tail = split_list(listed)
    members = [_values(item, scope, span) for item in items]
    is_open = tail != NIL or any(each.is_open for each in members)
    return AbstractValues.of((sample for each in members for sample in each.samples), is_open)


def _computed(expression: Pattern, scope: _Scope) -> AbstractValues:
    """Plain arithmetic with a decimal gives a decimal. Of other expressions nothing is said."""
    found, stack = ANYTHING, [expression]
    while stack:
        part = stack.pop()
        if type(part) is tuple:
            if key_of(part) == ("round", 2):
                stack.append(part[1])
            elif part[0] in _EXACT:
                stack += part[1:]
            else:
                return ANYTHING
        elif type(part) is Variable and not (values := scope.get(part, ANYTHING)).is_open:
            if not values.samples:
                return values  # Nothing reaches it yet, and a column never takes a shape back.
            numbers = [s for s in values.samples if isinstance(s, WrittenValue) or s.kind != "none"]
            is_surer = found is ANYTHING or len(numbers) <= len(found.samples)
            if numbers and is_surer and all(map(_is_from_decimal, numbers)):
                found = AbstractValues.of(replace(each, via=None) for each in numbers)
    return found


def _is_from_decimal(sample: Sample) -> bool:
    """Whether it is a decimal field's value, or the 0 that a sum of none of them is."""
    return isinstance(sample, TypedValue) and sample.record.types[sample.at] == "decimal"


def _aggregated(aggregate: Aggregate, scope: _Scope) -> AbstractValues:
    if aggregate.function in ("min", "max") and type(aggregate.template) is Variable:
        return scope.get(aggregate.template, ANYTHING)
    if aggregate.function not in ("sum", "min", "max") or aggregate.template is None:
        return ANYTHING
    values = _computed(aggregate.template, scope)
    # The sum of no rows is the integer 0.
    zeros = [replace(each, kind="int") for each in values.samples if isinstance(each, TypedValue)]
    return values | AbstractValues.of(zeros) if aggregate.function == "sum" else values
