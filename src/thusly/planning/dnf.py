"""Disjunctive normal form: a ground condition as alternatives, each a set of literals."""

from __future__ import annotations

from collections.abc import Iterable

from thusly.core.budget import Budget
from thusly.planning.fluents import MOST_ALTERNATIVES, too_many_alternatives
from thusly.planning.task import ALWAYS, Literals

Alternatives = list[Literals]

_MOST_COMPARED = 512


def contradict(one: Literals, other: Literals) -> bool:
    return any(~literal in other for literal in one)


def simplest(ways: Iterable[Literals]) -> Alternatives:
    """The ways without those that ask for all of another, where they are few enough to compare."""
    distinct = list(dict.fromkeys(ways))
    if not 1 < len(distinct) <= _MOST_COMPARED:
        return distinct
    return [way for way in distinct if not any(map(way.__gt__, distinct))]


def both(ones: Alternatives, others: Alternatives) -> Alternatives:
    if len(ones) * len(others) > MOST_ALTERNATIVES:
        raise too_many_alternatives()
    return [one | other for one in ones for other in others if not contradict(other, one)]


def none_of(alternatives: Iterable[Literals], budget: Budget | None = None) -> Alternatives:
    """The ways to make every one of the alternatives fail."""
    ordered = sorted(alternatives, key=len)
    forced = frozenset(~literal for each in ordered if len(each) == 1 for literal in each)
    ways = [] if contradict(forced, forced) else [forced or ALWAYS]
    for each in ordered:
        if len(each) == 1:
            continue
        if budget:
            budget.spend(0)
        grown: dict[Literals, None] = {}
        for way in ways:
            if contradict(each, way):
                grown[way] = None
            else:
                grown.update((way | {~literal}, None) for literal in sorted(each - way))
        if len(ways := simplest(grown)) > MOST_ALTERNATIVES:
            raise too_many_alternatives()
    return ways
