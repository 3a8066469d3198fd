"""Best-first width search (Lipovetzky and Geffner, 2017), with their evaluation function f5.

States fall into groups by two counts: the goals unmet, and the literals of a relaxed plan that were
made true since that number last fell. A state has width 1 if it has a literal new to its group, and
width 2 if it has a new pair. The narrowest goes first, then the one with fewest goals unmet. Wider
states are dropped, so the search is quick but may end without a plan where there is one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from heapq import heappop, heappush
from itertools import count
from operator import or_
from typing import NamedTuple

from thusly.planning.bits import selection_of
from thusly.planning.packed import Progression
from thusly.planning.search import MeteredSearch, SearchLog

_Group = tuple[int, int]

_WORK_OF_A_STATE = 30
_WORK_OF_A_MOVE = 2


class _WidthNode(NamedTuple):
    """A node of the width search.

    `wanted` are the literals that the latest relaxed plan adds, and `gained` those since met.
    """

    state: int
    unmet: int
    wanted: int
    gained: int


class _WidthGroup(NamedTuple):
    """The untried moves of a node that lead to states of one width and one count of goals."""

    width: int
    unmet: int
    depth: int
    order: int
    parent: _WidthNode
    moves: Iterator[int]


class _SeenPairs:
    """The pairs of facts that the states taken from each group have had."""

    def __init__(self, facts: int) -> None:
        self._all = (1 << facts) - 1
        self._members = selection_of(range(facts))
        self._beside: dict[_Group, dict[int, int]] = defaultdict(dict)

    def add(self, state: int, group: _Group) -> bool:
        """Note a state's pairs, and say whether any was new."""
        beside, is_new = self._beside[group], False
        state &= self._all
        for fact in self._members(state):
            met = beside.get(fact, 0)
            if state | met != met:
                beside[fact], is_new = state | met, True
        return is_new


def width_search(task: Progression, goals: int, log: SearchLog[int]) -> MeteredSearch:
    """`goals` are the literals to count."""
    is_goal, result, parents = task.space().is_goal, task.result, log.parents
    pairs, order = _SeenPairs(len(task.task.facts)), count()
    literals: dict[_Group, int] = {}
    frontier: list[_WidthGroup] = []
    state, unmet, wanted, gained, depth, work = task.task.start, 0, None, 0, 0, 0
    parents[state] = None
    while not is_goal(state):
        yield work
        log.explored.append(state)
        work, unmet = _WORK_OF_A_STATE, (goals & ~state).bit_count()
        if wanted is None:
            plan, work = task.relaxed_plan(state)
            if plan is not None:
                adds = (task.task.moves[move].adds for move in task.numbers(plan.moves))
                wanted = reduce(or_, adds, 0) & ~state
        if wanted is not None:
            kinds: dict[tuple[int, int], list[int]] = defaultdict(list)
            for move in task.numbers(task.applicable(state)):
                work += _WORK_OF_A_MOVE
                if (after := result(state, move)) not in parents:
                    left = (goals & ~after).bit_count()
                    group = left, 0 if left < unmet else (gained | after & wanted).bit_count()
                    met = literals.get(group, 0)
                    literals[group] = more = met | after
                    kinds[2 if more == met else 1, left].append(move)
            node = _WidthNode(state, unmet, wanted, gained)
            for (width, left), moves in kinds.items():
                heappush(
                    frontier, _WidthGroup(width, left, depth + 1, next(order), node, iter(moves))
                )
        while True:
            if not frontier:
                return
            width, left, depth, _, parent, untried = frontier[0]
            if (chosen := next(untried, None)) is None:
                heappop(frontier)
                task.budget.spend(0)
            elif (state := result(parent.state, chosen)) not in parents:
                work += _WORK_OF_A_STATE // 3
                is_nearer = left < parent.unmet
                wanted = None if is_nearer else parent.wanted
                gained = 0 if is_nearer else parent.gained | state & parent.wanted
                if pairs.add(state, (left, gained.bit_count())) or width == 1:
                    break
        parents[state] = parent.state
    log.arrive(state)
