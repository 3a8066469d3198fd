"""Join ordering: a greedy order that makes the join cheap, within what is safe."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from collections.abc import Set as AbstractSet

from thusly.core.terms import Key, Variable
from thusly.syntax.analysis.binding import binds, mentioned, needs, walk
from thusly.syntax.analysis.ordering import can_raise, order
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

__all__ = ["calls_prolog", "can_raise", "join_order", "order", "outer_variables"]

_TEST, _JOIN, _LARGE_JOIN, _RANGE_JOIN, _PRODUCT, _NOT_YET = range(6)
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

    tests = [each for each in ordered if isinstance(each, Compare | Evaluate)]

    def expense(position: int) -> int:
        condition, variables, raises = waiting[position]
        if isinstance(condition, Match):
            if variables <= known:
                return _TEST
            if variables.isdisjoint(known):
                return _RANGE_JOIN if known and limits_on(condition, known, tests) else _PRODUCT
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


def limits_on(match: Match, known: AbstractSet[Variable], conditions: Iterable[Condition]) -> int:
    """Roughly how many limits the comparisons with known variables put on a match's rows."""
    count, new = 0, None
    for each in conditions:
        if isinstance(each, Compare | Evaluate):
            inside, new = mentioned(each), new or mentioned(match) - known
            if inside & known and inside & new and inside <= known | new:
                count += _LIMITS.get(each.operator, 0) if isinstance(each, Compare) else 2
    return count


def outer_variables(condition: Condition) -> set[Variable]:
    """The condition's variables, without those that are local to it."""
    if isinstance(condition, Not | Or | Aggregate):
        return binds(condition) | condition.shared
    return mentioned(condition)


def calls_prolog(conditions: Sequence[Condition]) -> bool:
    """If so, facts may be asserted in the middle of a join."""
    return any(isinstance(each, Call) for each in walk(conditions))
