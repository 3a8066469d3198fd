"""Join ordering: a greedy order that makes the join cheap, within what is safe."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from collections.abc import Set as AbstractSet

from thusly.core.terms import Key, Variable
from thusly.syntax.analysis.binding import binds, mentioned, needs, walk
from thusly.syntax.analysis.ordering import can_raise
from thusly.syntax.analysis.ordering import order as order
from thusly.syntax.conditions import (
    Aggregate,
    Between,
    Call,
    Compare,
    Condition,
    Evaluate,
    Match,
    Member,
    Not,
    Or,
)

_TEST, _JOIN, _LARGE_JOIN, _RANGE_JOIN, _PRODUCT, _NOT_YET = range(6)
_MOST_LIMITS = 16
_LIMITS = {"<": 1, ">": 1, "=<": 1, ">=": 1, "@<": 1, "@>": 1, "@=<": 1, "@>=": 1, "=:=": 2}


def join_order(
    ordered: Sequence[Condition],
    bound: Iterable[Variable],
    large: Collection[Key] = (),
    rank: Callable[[Match, AbstractSet[Variable]], float] | None = None,
) -> list[Condition]:
    """A cheaper order for what `order` gave: tests first, then joins on variables that are bound.

    Whatever can raise an error stays behind all that was ahead of it, so a guard keeps guarding.
    Among equals, relations in `large` come last. With `rank`, the least ranked match is next.
    """
    known = set(bound)
    waiting = [(each, outer_variables(each), can_raise(each)) for each in ordered]

    comparisons = comparisons_in(ordered)

    def expense(position: int) -> int:
        condition, variables, raises = waiting[position]
        if isinstance(condition, Match):
            if variables <= known:
                return _TEST
            if variables.isdisjoint(known):
                is_range = comparisons and limits_on(variables, known, comparisons)
                return _RANGE_JOIN if is_range else _PRODUCT
            return _LARGE_JOIN if condition.key in large else _JOIN
        if position and (raises or needs(condition, known)):
            return _NOT_YET
        if variables <= known or not isinstance(condition, Or | Between | Member | Call):
            return _TEST
        return _PRODUCT if variables.isdisjoint(known) else _LARGE_JOIN

    chosen = []
    while waiting:
        position = min(range(len(waiting)), key=expense)
        if rank and isinstance(waiting[position][0], Match) and expense(position) != _TEST:
            ranks = {
                at: rank(each, known)
                for at, (each, _, _) in enumerate(waiting)
                if isinstance(each, Match)
            }
            position = min(ranks, key=ranks.__getitem__)
        condition, variables, _ = waiting.pop(position)
        chosen.append(condition)
        known |= variables
    return chosen


def comparisons_in(conditions: Iterable[Condition]) -> list[set[Variable]]:
    """The variables of the first few limits that the conditions set. An equation sets two."""
    found = []
    for each in conditions:
        if isinstance(each, Compare | Evaluate) and len(inside := mentioned(each)) > 1:
            found += [inside] * (_LIMITS.get(each.operator, 0) if isinstance(each, Compare) else 2)
    return found[:_MOST_LIMITS]


def limits_on(
    variables: set[Variable], known: AbstractSet[Variable], comparisons: list[set[Variable]]
) -> int:
    """Roughly how many limits the known variables put on the rows of a match."""
    new = variables - known
    return sum(1 for each in comparisons if each & new and each & known and each - new <= known)


def outer_variables(condition: Condition) -> set[Variable]:
    """The condition's variables, without those that are local to it."""
    if isinstance(condition, Not | Or | Aggregate):
        return binds(condition) | condition.shared
    return mentioned(condition)


def calls_prolog(conditions: Sequence[Condition]) -> bool:
    """If so, facts may be asserted in the middle of a join."""
    return any(isinstance(each, Call) for each in walk(conditions))
