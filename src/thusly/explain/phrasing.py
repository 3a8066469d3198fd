"""Conditions in the program's own words: its field names, and the values that they had."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Literal, cast

from thusly.core.arithmetic import FUNCTIONS, evaluate, evaluate_together, is_call, number_term
from thusly.core.cells import Cell, Row, Struct, freeze, thaw
from thusly.core.dates import comparable
from thusly.core.errors import Error
from thusly.core.terms import (
    Key,
    Pattern,
    Variable,
    args_of,
    arguments,
    fold,
    key_of,
    make_term,
    split_list,
    variables,
)
from thusly.explain.everyday import HAS_ELEMENT, VERBS
from thusly.explain.why_not.lookalikes import mismatch
from thusly.results.proof_terms import spell
from thusly.syntax.analysis.binding import patterns_of, walk
from thusly.syntax.conditions import (
    NUMERIC_TESTS,
    TERM_TESTS,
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
from thusly.syntax.model import Rules

TESTS = frozenset((name, 2) for name in (*NUMERIC_TESTS, *TERM_TESTS, "=", "is"))


def is_test(key: Key, rules: Rules) -> bool:
    """Whether a Prolog goal is one that `Phrasing.test` has words for."""
    return key in TESTS or key in rules.words


Verdict = Literal["holds", "fails", "negated"]
ROWS_KEPT = 1_000
"""How many of an aggregate's rows a proof holds."""
KnownValues = Mapping[Variable, Cell | Variable]

_FIELDS_SHOWN = 3
_ITEMS_COMPARED = 100
_MIRRORED = {"<": ">", ">": "<", "=<": ">=", ">=": "=<"}
_SAME = ("=", "==", "=:=")
_DIFFERENT = ("\\=", "\\==", "=\\=")


def substitute(pattern: Pattern, values: KnownValues) -> Cell:
    """The pattern as a cell, with a value in place of each variable that has one.

    The other variables stay in it, as they do in `freeze`.
    """
    if type(pattern) is not tuple:
        return cast(Cell, values.get(pattern, pattern) if type(pattern) is Variable else pattern)
    if tuple not in map(type, pattern):
        return Struct(pattern[0], tuple([cast(Cell, values.get(arg, arg)) for arg in pattern[1:]]))
    cell: Cell = fold(
        pattern,
        arguments,
        lambda leaf: values.get(leaf, leaf),
        lambda node, parts: Struct(node[0], tuple(parts)),
    )
    return cell


def _is_anonymous(cell: Cell | Variable) -> bool:
    return type(cell) is Variable and cell.anonymous


def as_goal(conditions: Sequence[Condition]) -> Pattern:
    """The conditions as one term."""
    return _chain(",", [_goal_of(each) for each in conditions], "true")


def _chain(operator: str, goals: list[Pattern], empty: str) -> Pattern:
    chain = goals[-1] if goals else empty
    for goal in reversed(goals[:-1]):
        chain = (operator, goal, chain)
    return chain


def _goal_of(condition: Condition) -> Pattern:
    match condition:
        case Match() | Call():
            return make_term(condition.key[0], condition.args)
        case Function():
            return make_term(condition.name, condition.args)
        case Compare():
            return condition.operator, condition.left, condition.right
        case Unify():
            return "=", condition.left, condition.right
        case Evaluate():
            return "is", condition.target, condition.expression
        case Between():
            return "between", condition.low, condition.high, condition.target
        case Lookup():
            return condition.goal
        case Member():
            return "in", condition.element, condition.items
        case Not():
            return "not", as_goal(condition.conditions)
        case Or():
            return _chain(";", [as_goal(branch) for branch in condition.branches], "false")
    function, template = condition.function, condition.template
    wanted = function if template is None else (function, template)
    return "aggregate_all", wanted, as_goal(condition.conditions), condition.result


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s" if count else f"no {noun}s"


def fact_label(rules: Rules, key: Key, row: Row, used: Iterable[int] | None = None) -> str | None:
    """A record with its field names, or None for any other fact. A wide one shows only `used`."""
    record = rules.records.get(key)
    if record is None:
        return None
    shown = [at for at, cell in enumerate(row) if not _is_anonymous(cell)]
    rest = []
    if used is not None and len(shown) > _FIELDS_SHOWN:
        wanted = {*used, *(record.key_columns or (0,))}
        rest = ["…"] if not wanted.issuperset(shown) else []
        shown = [at for at in shown if at in wanted]
    fields = [f"{record.fields[at]}: {spell(row[at], 999)}" for at in shown]
    return f"{spell(record.name)}({', '.join(fields + rest) or '…'})"


class Phrasing:
    """Words for one rule's conditions. A variable that fills a field goes by the field's name."""

    def __init__(self, rules: Rules, conditions: Sequence[Condition] = ()) -> None:
        self.rules = rules
        self._spelt: dict[int, tuple[Pattern, str]] = {}
        parts = list(walk(conditions))
        uses = Counter(each for part in parts for each in variables(("", *patterns_of(part))))
        self._idle = {each for each, count in uses.items() if count == 1 and each.anonymous}
        fields: dict[Variable, str] = {}
        patterns = [_goal_of(part) for part in parts if isinstance(part, Match | Lookup)]
        patterns += [part.element for part in parts if isinstance(part, Member)]
        # The list grows by the records that are nested in others.
        for pattern in patterns:
            if type(pattern) is tuple and (record := rules.records.get(key_of(pattern))):
                for arg, name in zip(pattern[1:], record.fields, strict=True):
                    if type(arg) is Variable and arg not in self._idle:
                        fields.setdefault(arg, name)
                    patterns.append(arg)
        namesakes = Counter(fields.values())
        self._names = {
            variable: Variable(name)
            for variable, name in fields.items()
            if variable.anonymous or namesakes[name] == 1
        }

    def used_columns(self, match: Match) -> list[int]:
        idle = self._idle
        return [at for at, arg in enumerate(match.args) if type(arg) is tuple or arg not in idle]

    def conditions(self, conditions: Sequence[Condition], values: KnownValues) -> str:
        """The conditions as they are written, with the values put in."""
        return " and ".join([self._condition(each, values) for each in conditions]) or "true"

    def _condition(self, condition: Condition, values: KnownValues) -> str:
        match condition:
            case Match():
                row = tuple([substitute(arg, values) for arg in condition.args])
                if label := fact_label(self.rules, condition.key, row):
                    return label
            case Lookup():
                row = tuple([substitute(arg, values) for arg in args_of(condition.goal)])
                return fact_label(self.rules, key_of(condition.goal), row) or condition.table
            case Not():
                inner = self.conditions(condition.conditions, values)
                return f"not {inner}" if len(condition.conditions) == 1 else f"not ({inner})"
            case Or() if condition.branches:
                sides = [self.conditions(branch, values) for branch in condition.branches]
                return f"({' or '.join(sides)})"
            case Aggregate():
                inner = self.conditions(condition.conditions, values)
                return f"{self._summary(condition)} over {inner}"
        fields = {variable: name for variable, name in self._names.items() if variable.anonymous}
        if isinstance(condition, Member) or (
            isinstance(condition, Compare) and condition.operator == "in"
        ):
            element, items = args_of(_goal_of(condition))
            return f"{self._element(element, {**fields, **values})} in {self._value(items, values)}"
        return _spell_goal(substitute(_goal_of(condition), {**fields, **values}))

    def _summary(self, aggregate: Aggregate) -> str:
        if aggregate.template is None:
            return aggregate.function
        return f"{aggregate.function} of {self._name(aggregate.template)}"

    def aggregate(
        self, aggregate: Aggregate, values: KnownValues, result: Cell | None, holds: bool
    ) -> str:
        summary = f"the {self._summary(aggregate)}"
        if result is None:
            return f"{summary} has no value"
        if not holds:
            return f"{summary} is {spell(result)}, needs {self._value(aggregate.result, values)}"
        if type(aggregate.result) is Variable and not aggregate.result.anonymous:
            return f"{aggregate.result} is {spell(result)}, {summary}"
        return f"{summary} is {spell(result)}"

    def test(self, test: Pattern, values: KnownValues, verdict: Verdict) -> tuple[str, str]:
        """A comparison, `=` or `is` as a sentence, and a note on how its values came about."""
        operator, (left, right) = key_of(test)[0], args_of(test)
        if operator in VERBS:
            return self._everyday_test(operator, left, right, values, verdict)
        if operator == "is":
            if verdict == "holds" and type(left) is Variable:
                working = self._working(right, values)
                return f"{self._name(left)} is {self._value(left, values)}", working
            operator, left, right = "=:=", right, substitute(left, values)
        elif not self._is_subject(left, values) and not operator.startswith("@"):
            operator, left, right = _MIRRORED.get(operator, operator), right, left
        numeric = operator in NUMERIC_TESTS
        types = ""
        if not numeric or (key_of(test)[0] == "is" and verdict != "holds"):
            types = mismatch([(self._cell(left, values, numeric), substitute(right, values))])
        if not self._is_subject(left, values) or (operator == "=" and type(left) is tuple):
            plain = _spell_goal(substitute(test, values))
            return (f"not {plain}" if verdict == "negated" else plain), types
        sides = self._sides(left, right, values, numeric)
        subject, limit = f"{self._name(left)} is {spell(sides[0], 699)}", spell(sides[1], 699)
        notes = [self._working(left, values, named=False)] if type(left) is tuple else []
        if operator in {"holds": _SAME, "negated": _DIFFERENT}.get(verdict, ()):
            is_named = operator != "=" and self._is_subject(right, values)
            return subject + f", as is {self._name(right)}" * is_named, "".join(notes)
        notes.append(types)
        if type(right) is Variable and right in values:
            limit += f" ({self._name(right)})"
        elif (
            numeric and type(right) is tuple and (working := self._working(right, values)) != limit
        ):
            notes.append(working)
        return subject + _demand(operator, limit, verdict), "; ".join(filter(None, notes))

    def _everyday_test(
        self, operator: str, left: Pattern, right: Pattern, values: KnownValues, verdict: Verdict
    ) -> tuple[str, str]:
        is_computed = is_call(left, self.rules.functions) and key_of(left) not in self.rules.records
        limit = self._value(right, values, operator != "in")
        if self._is_subject(left, values) and (is_computed or type(left) is not tuple):
            subject = f"{self._name(left)} is {self._value(left, values, is_computed)}"
            limit += f" ({self._name(right)})" * (type(right) is Variable and right in values)
            note = self._working(left, values, named=False)
            if operator == "in" and verdict != "holds" and not note:
                value, items = substitute(left, values), split_list(thaw(substitute(right, values)))
                note = mismatch((value, freeze(item)) for item in items[0][:_ITEMS_COMPARED])
            return f"{subject}, {getattr(VERBS[operator], verdict)} {limit}", note
        if operator != "in":
            plain = _spell_goal(substitute((operator, left, right), values))
            return "not " * (verdict == "negated") + plain, ""
        element = self._element(left, values)
        if type(right) is not Variable or not self._is_subject(right, values):
            return f"{'not ' * (verdict == 'negated')}{element} in {limit}", ""
        if verdict == "holds" and type(left) is tuple:
            return f"{element} is in {self._name(right)}", ""
        return f"{self._name(right)} is {limit}, {getattr(HAS_ELEMENT, verdict)} {element}", ""

    def _element(self, pattern: Pattern, values: KnownValues) -> str:
        cell = substitute(pattern, values)
        label = type(cell) is Struct and fact_label(
            self.rules, (cell.functor, len(cell.args)), cell.args
        )
        return label or spell(cell, 699)

    def _is_subject(self, side: Pattern, values: KnownValues) -> bool:
        """Whether the side has a name and a value, so that one can say what it is."""
        named = [side] if type(side) is Variable else variables(side)
        return bool(named) and all(
            each in values
            and type(values[each]) is not Variable
            and (each in self._names or not each.anonymous)
            for each in named
        )

    def _name(self, pattern: Pattern) -> str:
        # A long proof words the same few tests again and again.
        if id(pattern) not in self._spelt:
            self._spelt[id(pattern)] = pattern, spell(substitute(pattern, self._names), 699)
        return self._spelt[id(pattern)][1]

    def _cell(self, pattern: Pattern, values: KnownValues, numeric: bool) -> Cell:
        cell = substitute(pattern, values)
        if numeric and type(cell) is Struct:
            with suppress(Error):
                return freeze(number_term(evaluate(thaw(cell), self.rules.functions)))
        return cell

    def _sides(self, left: Pattern, right: Pattern, values: KnownValues, numeric: bool) -> Row:
        """The values that a test compares. Days that meet a duration are shown as one."""
        cells = substitute(left, values), substitute(right, values)
        if numeric and Struct in map(type, cells):
            with suppress(Error):
                numbers = evaluate_together(cells, self.rules.functions, FUNCTIONS)
                if timedelta in map(type, numbers):
                    numbers = [*comparable(*numbers)]
                return tuple([freeze(number_term(each)) for each in numbers])
        return self._cell(left, values, numeric), self._cell(right, values, numeric)

    def _value(self, pattern: Pattern, values: KnownValues, numeric: bool = False) -> str:
        return spell(self._cell(pattern, values, numeric), 699)

    def _working(self, expression: Pattern, values: KnownValues, *, named: bool = True) -> str:
        if type(expression) is not tuple:
            return ""
        words, figures = self._name(expression), self._value(expression, values)
        return f"{words} = {figures}" if named and words != figures else figures


def _demand(operator: str, limit: str, verdict: Verdict) -> str:
    if verdict == "fails":
        if operator in _DIFFERENT:
            return f", needs anything but {limit}"
        return f", needs {limit}" if operator in _SAME else f", needs {operator} {limit}"
    negated = verdict == "negated" or operator in _DIFFERENT
    relation = "" if operator in _SAME + _DIFFERENT else f"{operator} "
    return f", which is {'not ' * negated}{relation}{limit}"


def _spell_goal(goal: Cell) -> str:
    if type(goal) is Struct and (goal.functor, len(goal.args)) in TESTS:
        return f"{spell(goal.args[0], 699)} {goal.functor} {spell(goal.args[1], 699)}"
    return spell(goal, 999)


def rows_note(count: int) -> str:
    note = f"over {counted(count, 'row')}"
    return note if count <= ROWS_KEPT else f"{note}, of which the first {ROWS_KEPT:,} are given"
