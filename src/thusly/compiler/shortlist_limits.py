"""Limits on a shortlist: conditions that change their answer once along one key of a fact."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from collections.abc import Set as AbstractSet
from typing import NamedTuple

from thusly.compiler.absences import blocking
from thusly.compiler.matcher import matcher
from thusly.compiler.range_bounds import RangeBound, SortKey
from thusly.compiler.ranges import key_name
from thusly.compiler.ranked_join_plan import varying_range
from thusly.core.terms import Variable
from thusly.syntax.analysis.binding import variables_of
from thusly.syntax.conditions import Compare, Condition, Match, Not
from thusly.syntax.model import Rules


class KeyLimit(NamedTuple):
    """A condition that holds for all keys above some key if it `is_lower`, or else all below.

    `test` holds wherever the condition does, and changes its answer just once.
    """

    condition: Condition
    key: SortKey
    is_lower: bool
    test: Condition


def limits_of(
    rules: Rules, fact: Match, rest: Sequence[Condition], known: AbstractSet[Variable]
) -> tuple[KeyLimit, ...]:
    """The limits on one key of the fact: that of a `not`, or else a comparison on one side."""
    found = [
        KeyLimit(each, blocked.bound.key, not blocked.bound.is_lower, blocked.absence)
        for each in rest
        if isinstance(each, Not) and (blocked := blocking(rules, fact, known, each))
    ]
    compared = varying_range(rules, fact, known, rest)
    bounds = [each for each in compared.bounds if variables_of(each.value)] if compared else []
    # What a `not` or a `min` only implies need not hold for a NaN.
    bounds = [each for each in bounds if not each.is_implied]
    if found or len(bounds) == 1:
        found += [_of_bound(each) for each in bounds if each.key.unless is None]
    return tuple(each for each in found if key_name(each.key, fact) == key_name(found[0].key, fact))


def limit_test(rules: Rules, limit: KeyLimit, given: Sequence[Variable]) -> Callable[..., bool]:
    """`f(relations, solver, budget, *given)`, which is false only where the limit is not met."""
    holds = matcher(rules, [limit.test], given, (), indexed=True)
    return lambda *arguments: next(holds(*arguments), None) is not None


def _of_bound(bound: RangeBound) -> KeyLimit:
    operator = "@" * bound.key.is_term + bound.operator
    test = bound.test or Compare(operator, bound.key.pattern, bound.value, bound.condition.span)
    return KeyLimit(test, bound.key, bound.is_lower, test)
