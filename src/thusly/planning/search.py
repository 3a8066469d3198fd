"""Searches that know a start, a goal test and successors, and nothing about rules.

Each is a generator that yields before it expands a state, and writes what it finds in a
`SearchTree`. So `finish` alone minds the budget, and two searches can take turns.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heapify, heappop, heappush
from itertools import count, islice
from time import monotonic
from typing import Any, Protocol, TypeAlias

from thusly.core import limits
from thusly.core.budget import Budget

State: TypeAlias = Any
Edge: TypeAlias = tuple[State, Any, Any]
"""The next state, the cost of getting there, and the move."""
Advice: TypeAlias = tuple[int, Sequence[State], Sequence[State], Sequence[State]]
"""A guess at the distance to a goal, then the preferred successors, the novel ones, and all."""
Search: TypeAlias = Iterator[None]

_BATCH_SECONDS = 0.01
_PREFERRED_BOOST = 20
_LEVELS_KEPT = 64


@dataclass(frozen=True, slots=True)
class Space:
    """`successors` and `edges` list the same moves. The first is for searches that ignore cost."""

    starts: Sequence[State]
    is_goal: Callable[[State], object]
    successors: Callable[[State], Iterable[State]]
    edges: Callable[[State], Iterable[Edge]]


@dataclass(slots=True)
class SearchTree:
    """`parents` holds each state that was met, and `path` leads from a start to a goal."""

    explored: list[State] = field(default_factory=list)
    parents: dict[State, State] = field(default_factory=dict)
    path: list[State] | None = None

    def arrive(self, state: State) -> None:
        path = []
        while state is not None:
            path.append(state)
            state = self.parents[state]
        self.path = path[::-1]


class Bound(Protocol):
    """A cost that no path from one state to a goal can beat."""

    value: int

    def after(self, move: Any) -> int:
        """A bound, cheap to find, for the state that `move` leads to."""


def finish(search: Search, trail: SearchTree, budget: Budget, most: int | None = None) -> bool:
    """Run a search to its end, or for about `most` expansions. Returns whether it ended."""
    most_states = limits.STATES.value
    batch = 1
    while most is None or len(trail.explored) < most:
        allowed, began = budget.allowance(batch if most is None else 16), monotonic()
        taken = len(list(islice(search, allowed)))
        budget.spend(taken)
        if taken < allowed:
            return True
        if len(trail.parents) > most_states:
            raise limits.STATES.spent("the search")
        # An expansion may take a microsecond or a second, and the clock is read between batches.
        batch = min(batch * 2, 1024) if monotonic() - began < _BATCH_SECONDS else batch // 2 + 1
    return False


def breadth_first(space: Space, trail: SearchTree) -> Search:
    """The fewest moves."""
    is_goal, successors = space.is_goal, space.successors
    parents, explored = trail.parents, trail.explored
    parents.update(dict.fromkeys(space.starts))
    queue = list(parents)
    for start in filter(is_goal, queue):
        return trail.arrive(start)
    for state in queue:
        yield
        explored.append(state)
        for successor in successors(state):
            if successor not in parents:
                parents[successor] = state
                if is_goal(successor):
                    return trail.arrive(successor)
                queue.append(successor)
    return None


def depth_first(space: Space, trail: SearchTree) -> Search:
    """The first move that leads to a new state, backing up at dead ends."""
    stack: list[tuple[State, Iterator[State] | None]] = [(None, iter(space.starts))]
    while stack:
        parent, untried = stack[-1]
        if untried is None:
            untried = iter(space.successors(parent))
            stack[-1] = parent, untried
        for state in untried:
            if state not in trail.parents:
                trail.parents[state] = parent
                if space.is_goal(state):
                    return trail.arrive(state)
                yield
                trail.explored.append(state)
                stack.append((state, None))
                # States can be large, so those left untried far back are made again if needed.
                if len(stack) > _LEVELS_KEPT:
                    stack[-_LEVELS_KEPT] = stack[-_LEVELS_KEPT][0], None
                break
        else:
            stack.pop()
    return None


def cheapest_first(space: Space, trail: SearchTree) -> Search:
    """The least cost, by Dijkstra's method."""
    trail.parents.update(dict.fromkeys(space.starts))
    costs = dict.fromkeys(space.starts, 0)
    turns = count()
    frontier = [(0, next(turns), start) for start in costs]
    while frontier:
        cost, _, state = heappop(frontier)
        if cost > costs[state]:
            continue
        if space.is_goal(state):
            return trail.arrive(state)
        yield
        trail.explored.append(state)
        for successor, price, _ in space.edges(state):
            total = cost + price
            if total < costs.get(successor, total + 1):
                costs[successor] = total
                trail.parents[successor] = state
                heappush(frontier, (total, next(turns), successor))
    return None


def a_star(
    space: Space, trail: SearchTree, bound: Callable[[State, Any, Any], Bound | None]
) -> Search:
    """The least cost. `bound(state, parent's bound, move)` is None at a dead end.

    A state waits under the cheap bound that its parent gives it, and most never need their own.
    """
    trail.parents.update(dict.fromkeys(space.starts))
    costs = dict.fromkeys(space.starts, 0)
    turns = count(0, -1)
    settled = object()
    frontier: list[tuple[int, int, int, State, Any, Any]] = [
        (0, 0, next(turns), start, None, None) for start in costs
    ]
    heapify(frontier)
    while frontier:
        total, ahead, _, state, known, move = heappop(frontier)
        cost = total - ahead
        if cost > costs[state]:
            continue
        if space.is_goal(state):
            return trail.arrive(state)
        if move is not settled:
            if (known := bound(state, known, move)) is None:
                continue
            if known.value > ahead:
                entry = (cost + known.value, known.value, next(turns), state, known, settled)
                heappush(frontier, entry)
                continue
        yield
        trail.explored.append(state)
        for successor, price, move in space.edges(state):
            total = cost + price
            if total < costs.get(successor, total + 1):
                costs[successor] = total
                trail.parents[successor] = state
                ahead = known.after(move)
                heappush(frontier, (total + ahead, ahead, next(turns), successor, known, move))
    return None


def nearest_first(space: Space, trail: SearchTree, distance: Callable[[State], float]) -> Search:
    """Any path, always going on from the state that looks nearest to a goal."""
    trail.parents.update(dict.fromkeys(space.starts))
    turns = count()
    frontier = [(0.0, next(turns), start) for start in trail.parents]
    while frontier:
        state = heappop(frontier)[2]
        if space.is_goal(state):
            return trail.arrive(state)
        yield
        trail.explored.append(state)
        for successor in space.successors(state):
            if successor not in trail.parents:
                trail.parents[successor] = state
                heappush(frontier, (distance(successor), next(turns), successor))
    return None


def preferred_first(
    space: Space, trail: SearchTree, advise: Callable[[State], Advice | None]
) -> Search:
    """Any path. `advise` is None at a dead end.

    Advice is dear, so states wait under their parent's distance. Three queues take turns: all
    states, novel ones, and preferred ones, which get extra turns after each new best distance.
    """
    order = count()
    queues: list[list[tuple[int, int, State, deque[State]]]] = [[], [], []]
    queues[-1] += [(0, next(order), None, deque(space.starts))] if space.starts else []
    turns, nearest = [0, 0, 0], None
    while queues[-1]:
        chosen = min((turns[at], at) for at, queue in enumerate(queues) if queue)[1]
        _, _, parent, siblings = queues[chosen][0]
        state = siblings.popleft()
        if not siblings:
            heappop(queues[chosen])
        if state in trail.parents:
            continue
        turns[chosen] += 1
        trail.parents[state] = parent
        if space.is_goal(state):
            return trail.arrive(state)
        yield
        trail.explored.append(state)
        if (advice := advise(state)) is None:
            continue
        distance, *choices = advice
        if nearest is None or distance < nearest:
            nearest, turns = distance, [-_PREFERRED_BOOST, 0, 0]
        for queue, states in zip(queues, choices, strict=True):
            if states:
                heappush(queue, (distance, next(order), state, deque(states)))
    return None
