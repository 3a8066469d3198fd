"""The LM-cut heuristic (Helmert and Domshlak, 2009), found incrementally.

A landmark is a set of moves of which every plan uses one. Each takes a share of its moves' costs,
and the sum of the shares is a bound. A state inherits its parent's landmarks, but for those that
hold the move just made, so it needs only a cut or two of its own (Pommerening and Helmert, 2013).
"""

from __future__ import annotations

from collections import defaultdict

from thusly.core.budget import Budget
from thusly.planning.bits import members, union_of
from thusly.planning.heuristics.ff import DeleteRelaxation
from thusly.planning.task import Task

Prices = dict[int, int]
"""The set of operators that have each cost left."""

_PASSES_BETWEEN_CHECKS = 512


class Landmarks:
    """A state's landmarks: `cuts` has each with its share, and `value` is the sum of the shares."""

    __slots__ = ("cuts", "prices", "value")

    def __init__(self, cuts: list[tuple[int, int]], prices: Prices, value: int) -> None:
        self.cuts = cuts
        self.prices = prices
        self.value = value

    def after(self, move: tuple[int, int]) -> int:
        number, cost = move
        bit = 1 << number
        for price, operators in self.prices.items():
            if operators & bit:
                return self.value - cost + price
        raise AssertionError("every operator has a price")


class LandmarkCut:
    """Finds the landmarks of a state, by h_max passes and cuts in the justification graph."""

    def __init__(self, task: Task, relaxation: DeleteRelaxation, budget: Budget) -> None:
        self._relaxation = relaxation
        self._budget = budget
        self._prices: Prices = defaultdict(int)
        owners = relaxation.owners
        for operator in range(len(relaxation.needs)):
            cost = task.moves[owners[operator]].cost if operator < len(owners) else 0
            self._prices[cost] |= 1 << operator
        # A move's effects are paid for once, so they join a landmark together.
        self._kin = union_of(relaxation.families()) if len(owners) > len(task.moves) else None
        self.passes = 0
        """How many layers have fired: a measure of work that does not depend on the clock."""
        self._next_check = _PASSES_BETWEEN_CHECKS

    def bound(
        self, state: int, goal: int, parent: Landmarks | None, move: tuple[int, int] | None
    ) -> Landmarks | None:
        """The landmarks between a state and a goal, or None if no plan joins them."""
        cuts, prices, value = [], self._prices, 0
        if parent is not None and move is not None:
            prices, value, bit = parent.prices, parent.value, 1 << move[0]
            for landmark in parent.cuts:
                if landmark[0] & bit:
                    prices = _repriced(prices, *landmark)
                    value -= landmark[1]
                else:
                    cuts.append(landmark)
        unreached = self._relaxation.all_literals ^ state
        while True:
            if self.passes > self._next_check:
                self._next_check = self.passes + _PASSES_BETWEEN_CHECKS
                self._budget.spend(0)
            free = prices.get(0, 0)
            unreached, ready = self._closure(unreached, free, goal)
            if not goal & unreached:
                return Landmarks(cuts, prices, value)
            if (supporters := self._h_max(unreached, ready, prices, goal)) is None:
                return None
            cut = self._cut(supporters, free, goal)
            share = min([price for price, operators in prices.items() if operators & cut])
            prices = _repriced(prices, cut, -share)
            cuts.append((cut, share))
            value += share

    def _closure(self, unreached: int, allowed: int, goal: int) -> tuple[int, int]:
        """What the allowed operators leave unreached, and all the operators that are then ready."""
        relaxation = self._relaxation
        ready = 0
        while goal & unreached:
            self.passes += 1
            ready = relaxation.all_operators ^ relaxation.needing(unreached)
            firing = ready & allowed
            if not (firing and (new := relaxation.reaching(firing, unreached))):
                break
            allowed ^= firing
            unreached ^= new
        return unreached, ready

    def _h_max(self, unreached: int, ready: int, prices: Prices, goal: int) -> int | None:
        """The literals that cost as much as the goal or more, by h-max."""
        needing, reaching = self._relaxation.needing, self._relaxation.reaching
        unused = self._relaxation.all_operators ^ ready
        ready &= ~prices.get(0, 0)
        supporters = unreached
        due: dict[int, int] = {}
        now = 0
        while True:
            if ready:
                for price, operators in prices.items():
                    if operators := operators & ready:
                        due[now + price] = due.get(now + price, 0) | operators
            if not due:
                return None
            if now not in due:
                now, supporters = min(due), unreached
            self.passes += 1
            ready = 0
            if new := reaching(due.pop(now), unreached):
                unreached ^= new
                if not goal & unreached:
                    return supporters
                blocked = needing(unreached)
                ready, unused = unused ^ blocked, blocked

    def _cut(self, supporters: int, free: int, goal: int) -> int:
        """The operators that can be first to enter the zone from which the goal costs nothing."""
        needs, achievers = self._relaxation.needs, self._relaxation.achievers
        waiting = [(goal & supporters).bit_length() - 1]
        zone, entering = 1 << waiting[0], 0
        for literal in waiting:
            new = achievers[literal] & ~entering
            entering |= new
            for operator in members(new & free):
                if not needs[operator] & zone:
                    waiting.append((needs[operator] & supporters).bit_length() - 1)
                    zone |= 1 << waiting[-1]
        _, ready = self._closure(supporters, ~entering, goal)
        return self._kin(ready & entering) if self._kin else ready & entering


def _repriced(prices: Prices, changed: int, change: int) -> Prices:
    after: Prices = {}
    for price, operators in prices.items():
        if inside := operators & changed:
            after[price + change] = after.get(price + change, 0) | inside
            operators ^= inside
        if operators:
            after[price] = after.get(price, 0) | operators
    return after
