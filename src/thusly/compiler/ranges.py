"""Range analysis: which comparisons after a scan an ordered index can answer (sargable ones).

A comparison qualifies if one side is a function of the scanned row, its key, and the other is known
before the scan; or if adding and subtracting known values makes it so, as in `U - T =< 5`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from itertools import islice, product
from typing import NamedTuple

from thusly.compiler.implied_comparisons import MIRRORED, beyond, implied_by
from thusly.compiler.patterns import is_small
from thusly.core.arithmetic import IMPURE
from thusly.core.cells import Cell, freeze
from thusly.core.decimal_code import DecimalBranch
from thusly.core.durations import UNITS
from thusly.core.terms import Pattern, Variable, args_of, key_of, map_leaves
from thusly.syntax.analysis.binding import binds, mentioned, variables_of, walk
from thusly.syntax.conditions import (
    Between,
    Call,
    Compare,
    Condition,
    Evaluate,
    Function,
    Match,
    Not,
    Or,
    Unify,
)
from thusly.syntax.model import Rules

_EQUALITY_TESTS = ("==", "\\==", "\\=")
_MOST_COMPARISONS = 16
_MOST_CHAINED = 40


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


@dataclass(frozen=True, slots=True)
class Range:
    """The limits of one scan: a window if both are on one key, or else an interval.

    `guards` are tests on the row alone that come before the comparisons.
    """

    lower: RangeBound | None
    upper: RangeBound | None
    guards: tuple[Compare, ...] = ()

    @property
    def bounds(self) -> list[RangeBound]:
        return [bound for bound in (self.lower, self.upper) if bound]

    def answers(self, condition: Condition) -> bool:
        """Whether every row within the limits passes the condition."""
        return sum(each.share for each in self.bounds if each.condition is condition) == 1


def range_of(
    rules: Rules,
    match: Match,
    known: AbstractSet[Variable],
    later: Sequence[Condition],
    earlier: Iterable[Match] = (),
) -> Range | None:
    """The narrowest range that the `later` conditions put on the rows of a match."""
    if not any(isinstance(each, Compare | Evaluate | Between | Or | Not) for each in later):
        return None
    analysis = _Analysis(rules, match, known)
    bounds: list[RangeBound] = []
    guards: list[Compare] = []
    for condition in later:
        if (guard := analysis.row_test(condition)) and not bounds:
            guards.append(guard)
        if len(bounds) < _MOST_COMPARISONS:
            bounds += analysis.bounds(condition)
    if len(later) <= _MOST_CHAINED:
        bounds += islice(analysis.implied_bounds(later), _MOST_COMPARISONS)
    if not bounds:
        return None
    lowers = [each for each in bounds if each.operator[0] == ">"]
    uppers = [each for each in bounds if each.operator[0] != ">"]
    choices = product([*lowers, None], [*uppers, None])
    twins = {
        pair
        for each in earlier
        if each.key == match.key and len(each.args) == len(match.args)
        for pair in zip(match.args, each.args, strict=True)
        if type(pair[0]) is type(pair[1]) is Variable
    }
    return max((Range(*pair, tuple(guards)) for pair in choices), key=partial(_narrowness, twins))


def _narrowness(twins: set[tuple[Pattern, Pattern]], choice: Range) -> tuple[int, ...]:
    """Limits that vary with the outer loops count for most, and then two on the same values.

    Last comes a comparison of `twins`, one column of two rows of a relation. As a rule that is the
    `A < B` which keeps a pair from coming twice, and half of all rows pass it.
    """
    bounds = choice.bounds
    values = [variables_of(each.value) for each in bounds]
    keys = [variables_of(each.key.pattern) for each in bounds]
    is_pair = len(values) == 2 and bool(keys[0] & keys[1] or values[0] & values[1])
    halving = sum(type(b.value) is Variable and (b.key.pattern, b.value) in twins for b in bounds)
    return sum(map(bool, values)), len(values), is_pair, -halving if len(bounds) > 1 else 0


def blocked_range(
    rules: Rules,
    match: Match,
    known: AbstractSet[Variable],
    absence: Not,
    ignored: Condition | None = None,
) -> RangeBound | None:
    """The rows that one row inside a `not` rules out, if a single comparison says which.

    The `not` then changes its answer once along that key, as "no row is later" does.
    """
    own = absence.shared - known
    readers = [each for each in absence.conditions if mentioned(each) & own and each is not ignored]
    inner = next((each for each in absence.conditions if isinstance(each, Match)), None)
    if inner is None or len(readers) != 1 or not isinstance(readers[0], Compare):
        return None
    limits = range_of(rules, match, (absence.shared - own) | binds(inner), readers)
    if not (limits and len(limits.bounds) == 1 and limits.answers(readers[0])):
        return None
    (bound,) = limits.bounds
    is_by_key = mentioned(readers[0]) & own <= variables_of(bound.key.pattern)
    return bound if is_by_key and own <= binds(match) and bound.key.unless is None else None


def closing_absence(
    rules: Rules,
    match: Match,
    known: AbstractSet[Variable],
    limits: Range,
    later: Sequence[Condition],
) -> Not | None:
    """A later `not` that sets the limit which a range lacks, as "no row lies between" does."""
    bound, *others = limits.bounds
    for each in () if others else later:
        if not isinstance(each, Not) or any(isinstance(c, Call | Function) for c in walk([each])):
            continue
        blocked = blocked_range(rules, match, known, each)
        if blocked and blocked.key == bound.key and (">" in blocked.operator) == bool(limits.lower):
            return each
    return None


def key_name(key: SortKey, match: Match) -> tuple[Cell, bool, object]:
    """The key by the columns that it reads, which is the same in every rule that has it."""
    return _by_column(key.pattern, match), key.is_term, key.unless and test_name(key.unless, match)


def test_name(test: Compare, match: Match) -> Cell:
    return _by_column((test.operator, test.left, test.right), match)


def _by_column(pattern: Pattern, match: Match) -> Cell:
    columns = columns_of(match)
    return freeze(
        map_leaves(pattern, lambda leaf: Variable(str(columns[leaf])) if leaf in columns else leaf)
    )


def columns_of(match: Match) -> dict[Variable, int]:
    return {arg: column for column, arg in enumerate(match.args) if type(arg) is Variable}


def _rises_with(expression: Pattern, variable: Variable) -> bool:
    match expression:
        case ("+" | "-", part, offset) if not variables_of(offset):
            return bool(part == variable)
        case ("+", offset, part):
            return part == variable and not variables_of(offset)
    return expression == variable


def _renamed(pattern: Pattern, old: Variable, new: Variable) -> Pattern:
    renamed: Pattern = map_leaves(pattern, lambda leaf: new if leaf == old else leaf)
    return renamed


class _Analysis:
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
                elif type(target) is Variable and is_small(value := self._expanded(expression)):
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
                        yield replace(bound, condition=condition, share=0)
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
        left, right = (_renamed(each, far, near) for each in (test.left, test.right))
        for bound in self.bounds(replace(test, left=left, right=right)):
            part = bound.key.pattern if side in bound.operator else bound.value
            if _rises_with(part, near) and not bound.key.is_term:
                yield replace(bound, condition=test, share=0)

    def _expanded(self, expression: Pattern) -> Pattern:
        expanded: Pattern = map_leaves(expression, lambda leaf: self._defined.get(leaf, leaf))
        return expanded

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
        left, right = self._expanded(left), self._expanded(right)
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
                case ("*", part, int(factor)) | ("*", int(factor), part) if factor > 0:
                    key, value, trusted = part, ("/", value, factor), ()
                case ("/", part, int(divisor)) if divisor > 0:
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
