"""Choosing among misses that are equally near, by how far their failed conditions get."""

from __future__ import annotations

from functools import cmp_to_key
from typing import Any, TypeAlias

from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.explain.matching import ConditionMatcher, Conditions
from thusly.explain.nodes import Bindings
from thusly.explain.phrasing import substitute
from thusly.explain.why_not.near_miss import NearMiss, completed, nearest_misses
from thusly.syntax.conditions import Condition, Match, Or

Distance: TypeAlias = tuple[Any, ...]
"""Smaller is nearer."""

_NOWHERE: Distance = (True, float("inf"))
_LEVELS = 5
_TRIES_BELOW = 200
# For a whole explanation, as every step of a long chain of failures may be a tie.
_WORK = 20_000


class TieBreaker:
    """Ranks near misses, to choose the one that an explanation shows."""

    def __init__(self, search: ConditionMatcher) -> None:
        self._search = search
        self._work_left = _WORK
        self._stop_at = 0
        self._known: dict[tuple[Key, Row, int], Distance] = {}

    def nearest(self, conditions: Conditions, bindings: Bindings) -> NearMiss:
        """The partial match that leaves the fewest conditions unmet: none, if they all can hold."""
        best, rivals = nearest_misses(self._search, conditions, bindings)
        if not rivals:
            return best
        self._resume()
        best = self._choose(conditions, bindings, best, rivals, _LEVELS)
        self._pause()
        return best

    def distance(self, miss: NearMiss) -> Distance:
        """What ranks the misses of different rules. Its last part is worked out only in a tie."""
        return *miss.distance, cmp_to_key(self._compare)(miss)

    def _compare(self, one: NearMiss, other: NearMiss) -> int:
        self._resume()
        ones, others = self._beneath(one, _LEVELS), self._beneath(other, _LEVELS)
        self._pause()
        return (ones > others) - (ones < others)

    def _work_done(self) -> int:
        return self._search.budget.steps + self._search.rows_read

    def _resume(self) -> None:
        self._stop_at = self._work_done() + self._work_left

    def _pause(self) -> None:
        self._work_left = self._stop_at - self._work_done()

    def _may_look(self, levels: int) -> bool:
        return levels > 0 and self._work_done() < self._stop_at

    def _choose(
        self,
        conditions: Conditions,
        given: Bindings,
        best: NearMiss,
        rivals: list[NearMiss],
        levels: int,
    ) -> NearMiss:
        least = self._beneath(best, levels)
        for rival in rivals:
            if not self._may_look(levels):
                break
            if (beneath := self._beneath(rival, levels)) < least and (
                whole := completed(self._search, conditions, given, rival, _TRIES_BELOW)
            ):
                best, least = whole, beneath
        return best

    def _beneath(self, miss: NearMiss, levels: int) -> Distance:
        """How far each failed condition gets, the furthest first."""
        reaches = sorted(self._reach(each, bindings, levels) for each, bindings in miss.failed)
        return tuple(reaches) or (_NOWHERE,)

    def _reach(self, condition: Condition, bindings: Bindings, levels: int) -> Distance:
        if isinstance(condition, Or):
            sides = (self._attempt(side, bindings, levels) for side in condition.branches)
            return min(sides, default=_NOWHERE)
        search = self._search
        if not isinstance(condition, Match) or condition.key not in search.rules.definitions:
            return _NOWHERE
        key, row = condition.key, tuple([substitute(arg, bindings) for arg in condition.args])
        if (key, row, levels) not in self._known and self._may_look(levels):
            nearest = _NOWHERE
            for rule in search.rules.definitions[key]:
                given = search.enter(rule.conditions, rule.args, search.loosened(key, row))
                if given is not None:
                    nearest = min(nearest, self._attempt(rule.conditions, given, levels))
            self._known[key, row, levels] = nearest
        return self._known.get((key, row, levels), _NOWHERE)

    def _attempt(self, conditions: Conditions, given: Bindings, levels: int) -> Distance:
        if not self._may_look(levels):
            return _NOWHERE
        best, rivals = nearest_misses(self._search, conditions, given, _TRIES_BELOW)
        miss = self._choose(conditions, given, best, rivals, levels - 1)
        beneath = self._beneath(miss, levels - 1)
        # A rule that only hands on to another gets as far as that one does.
        is_empty = not miss.held and miss.gap >= len(miss.failed)
        return beneath[0] if is_empty else (*miss.distance, beneath)
