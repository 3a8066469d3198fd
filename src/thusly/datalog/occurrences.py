"""The places where a rule reads a relation, and how a change there bears on the rule."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace

from thusly.core.terms import Key, Variable
from thusly.syntax.analysis.binding import binds, mentioned, walk
from thusly.syntax.analysis.ordering import can_raise, order
from thusly.syntax.conditions import Aggregate, Condition, Match, Not, Or


@dataclass(frozen=True, slots=True)
class Occurrence:
    """A Match in a rule. `conditions` are the rule's, with each `or` on the way to it decided.

    `within` is the outermost `not` or aggregate around the match, and `beside` the other matches
    inside that which must hold with it. A new row can make the rule hold if `helps`, and can stop
    it from holding if `hinders`. A removed row does the opposite.
    """

    match: Match
    conditions: tuple[Condition, ...]
    within: Not | Aggregate | None = None
    beside: tuple[Match, ...] = ()
    helps: bool = True
    hinders: bool = False

    def links(self) -> list[Match]:
        """The match, and those beside it that lead from its variables to the shared ones."""
        linked, known = [self.match], binds(self.match)
        lacking = set(self.within.shared if self.within else ()) - known
        useful = 1
        while lacking:
            joined = [m for m in self.beside if m not in linked and not known.isdisjoint(binds(m))]
            if not joined:
                break
            linked.append(max(joined, key=lambda match: len(binds(match) & lacking)))
            known |= binds(linked[-1])
            if lacking & known:
                lacking -= known
                useful = len(linked)
        return linked[:useful]


def occurrences(
    conditions: Sequence[Condition],
    own: Collection[Key],
    bound: AbstractSet[Variable] = frozenset(),
) -> Iterator[Occurrence]:
    """`own` are the relations of the rule's stratum."""
    ordered = order(conditions, bound)
    known = set(bound)
    for at, condition in enumerate(ordered):
        if isinstance(condition, Match):
            yield Occurrence(condition, ordered)
        elif isinstance(condition, Or):
            for side, branch in enumerate(condition.branches):
                guards = _guards(condition, side, own) if condition.shared <= known else []
                for inner in occurrences(branch, own, known):
                    decided = (*ordered[:at], *guards, *inner.conditions, *ordered[at + 1 :])
                    yield replace(inner, conditions=decided)
        elif isinstance(condition, Not | Aggregate):
            either_way = isinstance(condition, Aggregate)
            for inner in occurrences(condition.conditions, own, condition.shared):
                beside = (*inner.beside, *(c for c in inner.conditions if isinstance(c, Match)))
                helps, hinders = either_way or inner.hinders, either_way or inner.helps
                yield Occurrence(inner.match, ordered, condition, beside, helps, hinders)
        known |= binds(condition)


def _guards(either: Or, side: int, own: Collection[Key]) -> list[Not]:
    """That no earlier side holds, if this one can raise. One that does gives the row itself."""
    if not any(map(can_raise, either.branches[side])):
        return []
    return [
        Not(branch, either.shared & set().union(*map(mentioned, branch)), either.span)
        for branch in either.branches[:side]
        if not any(isinstance(part, Match) and part.key in own for part in walk(branch))
    ]
