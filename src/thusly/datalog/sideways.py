"""Sideways information passing: which arguments of each defined relation a rule can bind.

The conditions are put in an order that follows the bindings, whatever order they were written in.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from typing import NamedTuple

from thusly.core.terms import Pattern, Variable
from thusly.store import Columns
from thusly.syntax.analysis.binding import binds, needs, patterns_of, variables_of, walk
from thusly.syntax.analysis.ordering import order
from thusly.syntax.conditions import Aggregate, Between, Call, Condition, Function, Match, Not, Or
from thusly.syntax.model import Rules


class Subgoal(NamedTuple):
    """A match on a defined relation, whose `columns` have values once `before` have held."""

    match: Match
    columns: Columns
    before: tuple[Condition, ...]


def subgoals(
    rules: Rules,
    conditions: Sequence[Condition],
    given: Iterable[Variable],
    known: Iterable[Variable] = (),
    last: Match | None = None,
) -> list[Subgoal]:
    """Each match on a defined relation, after all whose rows its `before` reads.

    A `given` variable may hold any value at all: it narrows a match, but nothing is computed from
    it, which keeps the values that are asked for finite. The match `last` waits for all the rest.
    """
    passing = _Passing(rules, conditions, last)
    return list(passing.through(conditions, (), {*given, *known}, set(known)))


class _Passing:
    """One walk through a rule. Leaving a condition out of `before` only asks for more rows."""

    def __init__(self, rules: Rules, conditions: Sequence[Condition], last: Match | None) -> None:
        self._defined = rules.definitions
        self._last = last
        self._uses = _uses(conditions)

    def through(
        self,
        conditions: Sequence[Condition],
        before: tuple[Condition, ...],
        given: set[Variable],
        known: set[Variable],
        outer: AbstractSet[Variable] = frozenset(),
    ) -> Iterator[Subgoal]:
        """`outer` are the variables of the scope around, which `before` may have left unbound."""
        waiting = list(order(conditions, known | outer))
        given, known, is_whole = set(given), set(known), not before
        tests = set(_range_tests(waiting, known | outer))
        while any(map(self._reads_definitions, waiting)):
            # Counting in place of a test would ask for whole numbers only, and hide the others.
            ready = [each for each in waiting if each not in tests or binds(each) <= known]
            chosen = min(ready, key=lambda each: self._rank(each, waiting[0], given, known))
            if isinstance(chosen, Match) and chosen.key in self._defined:
                args = enumerate(chosen.args)
                columns = tuple([at for at, arg in args if _has_value(arg, given, known)])
                yield Subgoal(chosen, columns, before)
            elif isinstance(chosen, Not | Aggregate):
                yield from self.through(chosen.conditions, before, given, known, chosen.shared)
            elif isinstance(chosen, Or):
                for branch in chosen.branches:
                    yield from self.through(branch, before, given, known, chosen.shared)
            if self._can_precede(chosen, known, is_whole and chosen is waiting[0]):
                before += (chosen,)
                known |= binds(chosen)
                given |= known
            else:
                is_whole = False
            waiting.remove(chosen)

    def _rank(
        self, each: Condition, first: Condition, given: set[Variable], known: set[Variable]
    ) -> tuple[int, ...]:
        """Tests, then the match with most of its arguments bound, told before defined."""
        if each is self._last:
            return (6,)
        if isinstance(each, Match):
            valued = [arg for arg in each.args if _has_value(arg, given, known)]
            joined = sum(bool(variables_of(arg)) for arg in valued)
            is_defined = each.key in self._defined
            return (1 if joined else 3 if valued else 4, -joined, is_defined)
        if isinstance(each, Not) and each.shared <= given:
            return (0,)
        if needs(each, known) or (_runs_users_code(each) and each is not first):
            return (5,)
        if isinstance(each, Or):
            return (4, 0, self._reads_definitions(each)) if given.isdisjoint(each.shared) else (2,)
        return (0,)

    def _can_precede(self, each: Condition, known: set[Variable], is_guarded: bool) -> bool:
        if needs(each, known) or (_runs_users_code(each) and not is_guarded):
            return False
        if isinstance(each, Not) and self._reads_definitions(each):
            return False
        if not isinstance(each, Not | Or | Aggregate):
            return True
        # Another scope's variable of the same name could be taken for one that is local to this.
        inside, outside = _uses([each]), each.shared | binds(each)
        return all(inside[local] == self._uses[local] for local in inside.keys() - outside)

    def _reads_definitions(self, condition: Condition) -> bool:
        parts = walk([condition])
        return any(isinstance(part, Match) and part.key in self._defined for part in parts)


def _range_tests(ordered: Sequence[Condition], bound: set[Variable]) -> Iterator[Between]:
    """Each `between` that tests a value which the rule has bound by then."""
    for each in ordered:
        if isinstance(each, Between) and binds(each) <= bound:
            yield each
        bound = bound | binds(each)


def _has_value(arg: Pattern, given: set[Variable], known: set[Variable]) -> bool:
    return arg in given if type(arg) is Variable else variables_of(arg) <= known


def _runs_users_code(condition: Condition) -> bool:
    """Such code may rely on every condition before it as a guard."""
    return any(isinstance(part, Call | Function) for part in walk([condition]))


def _uses(conditions: Sequence[Condition]) -> Counter[Variable]:
    return Counter(each for part in walk(conditions) for each in variables_of(*patterns_of(part)))
