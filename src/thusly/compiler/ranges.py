"""Ranges: the narrowest limits that the conditions after a scan put on its rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from functools import partial
from itertools import islice, product

from thusly.compiler.range_bounds import RangeAnalysis, RangeBound, SortKey, columns_of
from thusly.core.cells import Cell, freeze
from thusly.core.terms import Pattern, Variable, map_leaves
from thusly.syntax.analysis.binding import variables_of
from thusly.syntax.conditions import (
    Between,
    Compare,
    Condition,
    Evaluate,
    Match,
    Not,
    Or,
)
from thusly.syntax.model import Rules

_MOST_COMPARISONS = 16
_MOST_CHAINED = 40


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
    analysis = RangeAnalysis(rules, match, known)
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
    lowers = [each for each in bounds if each.is_lower]
    uppers = [each for each in bounds if not each.is_lower]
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
