"""Range analysis: which comparisons after a scan an ordered index can answer (sargable ones).

A comparison qualifies if one side is a function of the scanned row, its key, and the other is known
before the scan; or if adding and subtracting known values makes it so, as in `U - T =< 5`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from itertools import product
from math import inf
from typing import Any, NamedTuple

from thusly.compiler.implied_comparisons import MIRRORED, beyond, implied_by
from thusly.compiler.patterns import is_small
from thusly.core.arithmetic import IMPURE
from thusly.core.decimal_code import DecimalBranch
from thusly.core.durations import UNITS
from thusly.core.terms import Boxed, Pattern, Variable, args_of, key_of, map_leaves
from thusly.syntax.analysis.binding import mentioned, variables_of
from thusly.syntax.conditions import (
    Between,
    Compare,
    Condition,
    Evaluate,
    Match,
    Or,
    Unify,
)
from thusly.syntax.model import Rules

_EQUALITY_TESTS = ("==", "\\==", "\\=")


class SortKey(NamedTuple):
    """A function of the scanned row: an expression, or with `is_term` a term's standard order.

    A row that passes `unless` meets any limit on it.
    """

    pattern: Pattern
    is_term: bool = False
    unless: Compare | None = None


@dataclass(frozen=True, slots=True)
class RangeBound:
    """A comparison of `key` with `value` by `operator`, which `condition` implies.

    Where `value` may be off by rounding, `test` is the comparison as written, which decides unless
    the value and the keys are of one `trusted` type. A bound that was not `rearranged` is off only
    where a float on one side meets a Decimal on the other. `share` is how much of the condition
    this is: all, half, or with 0 only a consequence.
    """

    key: SortKey
    operator: str
    value: Pattern
    condition: Condition
    share: float
    test: Compare | None = None
    trusted: tuple[type, ...] = (float, Decimal)
    rearranged: bool = False
    is_implied: bool = False

    @property
    def is_lower(self) -> bool:
        return self.operator[0] == ">"


def columns_of(match: Match) -> dict[Variable, int]:
    return {arg: column for column, arg in enumerate(match.args) if type(arg) is Variable}


def _is_positive(constant: Pattern) -> bool:
    """Whether it is a number above zero, or a duration such as `minutes(1)`."""
    if type(constant) is tuple:
        return len(constant) == 2 and constant[0] in UNITS and _is_positive(constant[1])
    number: Any = constant[1] if type(constant) is Boxed else constant
    return type(number) in (int, float, Decimal) and number == number and 0 < number < inf


def _rises_with(expression: Pattern, variable: Variable) -> bool:
    match expression:
        case ("+" | "-", part, offset) if not variables_of(offset):
            return bool(part == variable)
        case ("+", offset, part):
            return part == variable and not variables_of(offset)
    return expression == variable


def renamed(pattern: Pattern, new: Mapping[Variable, Pattern]) -> Pattern:
    result: Pattern = map_leaves(pattern, lambda leaf: new.get(leaf, leaf))
    return result


class RangeAnalysis:
    """Range analysis of one scan.

    Reads conditions in order. `_defined` has the expressions that `is` has given names to.
    """

    def __init__(self, rules: Rules, match: Match, known: AbstractSet[Variable]) -> None:
        self._rules = rules
        self._known = known
        self._own = columns_of(match).keys() - known
        self._defined: dict[Variable, Pattern] = {}

    def row_test(self, condition: Condition) -> Compare | None:
        """The condition as a test that reads the row alone and cannot raise, if it is one."""
        if isinstance(condition, Unify):
            condition = Compare("==", condition.left, condition.right, condition.span)
        if not isinstance(condition, Compare) or condition.operator not in _EQUALITY_TESTS:
            return None
        sides = "", condition.left, condition.right
        return condition if is_small(sides) and variables_of(sides) <= self._own else None

    def bounds(self, condition: Condition) -> Iterator[RangeBound]:
        match condition:
            case Compare(operator="=:=", left=left, right=right):
                yield from self._equal(left, right, condition, 0.5)
            case Compare(operator=operator) if operator in MIRRORED and operator[0] == "@":
                yield from self._in_standard_order(condition)
            case Compare(operator=operator, left=left, right=right) if operator in MIRRORED:
                yield from self._compared(left, operator, right, condition, 1)
            case Evaluate(target=target, expression=expression) if is_small(expression):
                if variables_of(target) <= self._known | self._own:
                    yield from self._equal(target, expression, condition, 0)
                elif type(target) is Variable and is_small(
                    value := renamed(expression, self._defined)
                ):
                    self._defined.setdefault(target, value)
            case Between(low=low, high=high, target=target):
                yield from self._compared(low, "=<", target, condition, 0)
                yield from self._compared(target, "=<", high, condition, 0)
            case Or(branches=((first,), (Compare() as second,))):
                if unless := self.row_test(first):
                    for bound in self.bounds(second):
                        key = bound.key._replace(unless=unless)
                        yield replace(bound, key=key, condition=condition)

    def implied_bounds(self, conditions: Sequence[Condition]) -> Iterator[RangeBound]:
        """Consequences of each condition, and those of a chain such as `U < V and V < T + 5`."""
        if not self._rules.functions.keys() & {"min", "max"}:
            for condition in conditions:
                for test in implied_by(condition):
                    for bound in self.bounds(test):
                        yield replace(bound, condition=condition, share=0, is_implied=True)
        tests = [each for each in conditions if isinstance(each, Compare)]
        compared = set[Variable]().union(*map(mentioned, tests))
        unbound = compared - self._known - self._own
        for near, side in product(sorted(compared - unbound, key=str) if unbound else (), "<>"):
            for far, test in product(beyond(near, tests, unbound, side), tests):
                if far in mentioned(test) and near not in mentioned(test):
                    yield from self._chained(test, far, near, side)

    def _chained(
        self, test: Compare, far: Variable, near: Variable, side: str
    ) -> Iterator[RangeBound]:
        """The limits that a test of `far` sets, if it holds all the more with `near` for it."""
        left, right = (renamed(each, {far: near}) for each in (test.left, test.right))
        for bound in self.bounds(replace(test, left=left, right=right)):
            part = bound.key.pattern if side in bound.operator else bound.value
            if _rises_with(part, near) and not bound.key.is_term:
                yield replace(bound, condition=test, share=0)

    def _in_standard_order(self, test: Compare) -> Iterator[RangeBound]:
        operator = test.operator[1:]
        for key, how, value in (
            (test.left, operator, test.right),
            (test.right, MIRRORED[operator], test.left),
        ):
            if is_small(key) and self._is_key(key) and variables_of(value) <= self._known:
                yield RangeBound(SortKey(key, is_term=True), how, value, test, 1)

    def _equal(
        self, left: Pattern, right: Pattern, condition: Condition, share: float
    ) -> Iterator[RangeBound]:
        for operator in ("=<", ">="):
            for bound in self._compared(left, operator, right, condition, 1):
                yield replace(bound, share=share if bound.share == 1 else 0)

    def _compared(
        self, left: Pattern, operator: str, right: Pattern, condition: Condition, share: float
    ) -> Iterator[RangeBound]:
        if not (is_small(left) and is_small(right)):
            return
        left, right = renamed(left, self._defined), renamed(right, self._defined)
        if not self._reads_row(left):
            left, operator, right = right, MIRRORED[operator], left
        if not (self._reads_row(left) and variables_of(right) <= self._known):
            return
        if not (self._is_pure(left) and self._is_pure(right)):
            return
        sides = [left]
        match left:
            case ("abs", ("-", one, other)) if "<" in operator and not self._is_key(left):
                sides, share = [("-", one, other), ("-", other, one)], share / 2
        for side in sides:
            is_plain = self._is_key(side) and not DecimalBranch.of([side, right], ())
            test = None if is_plain else Compare(operator, side, right, condition.span)
            if bound := self._solved(
                RangeBound(SortKey(side), operator, right, condition, share, test)
            ):
                yield bound

    def _solved(self, bound: RangeBound) -> RangeBound | None:
        """The bound with all that is known moved over to the value's side."""
        key, operator, value = bound.key.pattern, bound.operator, bound.value
        if self._is_key(key):
            return bound
        trusted: tuple[type, ...] = (int,)
        match key, value:
            case ("-", Variable(), Variable()), (str(unit), int()) if unit in UNITS:
                trusted = (int, date, datetime)
            case ("-", Variable(), Variable()), int():
                trusted = (int, date)
        while not self._is_key(key):
            match key:
                case ("+" | "-" as sign, part, known) if variables_of(known) <= self._known:
                    key, value = part, ("-" if sign == "+" else "+", value, known)
                case ("+", known, part) if variables_of(known) <= self._known:
                    key, value = part, ("-", value, known)
                case ("-", known, part) if variables_of(known) <= self._known:
                    key, operator, value = part, MIRRORED[operator], ("-", known, value)
                case ("*", part, factor) if _is_positive(factor):
                    key, value, trusted = part, ("/", value, factor), ()
                case ("*", factor, part) if _is_positive(factor):
                    key, value, trusted = part, ("/", value, factor), ()
                case ("/", part, divisor) if _is_positive(divisor):
                    key, value, trusted = part, ("*", value, divisor), ()
                case _:
                    return None
        return replace(
            bound,
            key=SortKey(key),
            operator=operator,
            value=value,
            trusted=trusted,
            rearranged=True,
        )

    def _reads_row(self, pattern: Pattern) -> bool:
        return not self._own.isdisjoint(variables_of(pattern))

    def _is_key(self, pattern: Pattern) -> bool:
        return self._reads_row(pattern) and variables_of(pattern) <= self._own

    def _is_pure(self, expression: Pattern) -> bool:
        """Whether it may be worked out at another time, and another number of times."""
        if type(expression) not in (str, tuple):
            return True
        key = key_of(expression)
        is_impure = key in IMPURE or key[0] in self._rules.functions
        return not is_impure and all(map(self._is_pure, args_of(expression)))
