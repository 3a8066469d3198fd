"""The planner's own searches. They know a start, a goal test and successors, and no rules.

Each is a generator that yields before it expands a state, so that `finish` alone minds the budget
and two searches can take turns. Each fills in a `SearchLog`, from which its tree can be rebuilt.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from heapq import heapify, heappop, heappush
from itertools import count, islice
from time import monotonic
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar

from thusly.core import limits
from thusly.core.budget import Budget
from thusly.planning.schemas import Transition

State = TypeVar("State", bound=Hashable)
"""A `LiftedState`, a `CompactState`, or the `int` whose bits are a packed task's literals."""
Price: TypeAlias = int | Fraction
"""A cost that adds up exactly."""
Edge: TypeAlias = tuple[State, Price, Any]
"""The next state, the cost of getting there, and the move, which only a heuristic reads."""
Advice: TypeAlias = tuple[int, Sequence[State], Sequence[State], Sequence[State]]
"""A guess at the distance to a goal, then the preferred successors, the novel ones, and all."""
Steps: TypeAlias = Callable[[State], list[Transition[State]]]
"""Gives the matches in a state, each with where it leads."""
Search: TypeAlias = Iterator[None]
MeteredSearch: TypeAlias = Iterator[int]
"""A search that yields the work done since it last yielded, in units of about a microsecond."""
Repeats = Literal["parent", "cheapest", "first", "stack", "path"]
"""Which of several nodes for one state a search goes on from.

parent    the one that `SearchLog.parents` names, which suits any search
cheapest  the one of least cost, even if the state was expanded before
first     the one made first
stack     the one that a depth-first search comes to first
path      all of them, but for those that repeat a state on their own path
"""

_BATCH_SECONDS = 0.01
_PREFERRED_BOOST = 20
_LEVELS_KEPT = 64


@dataclass(frozen=True, slots=True)
class Space(Generic[State]):
    """A state space. `successors` lists the same moves as `edges`, without their costs."""

    starts: Sequence[State]
    is_goal: Callable[[State], object]
    successors: Callable[[State], Iterable[State]]
    edges: Callable[[State], Iterable[Edge[State]]]


@dataclass(slots=True, eq=False)
class PathNode(Generic[State]):
    """The end of a path. `step` led to it from `parent`, and `cost` is that of the whole path."""

    state: State
    parent: PathNode[State] | None = None
    step: Transition[State] | None = None
    cost: Price = 0
    depth: int = 0
    is_expanded: bool = False

    def is_cycle(self) -> bool:
        """Whether the path has been in this state before."""
        ancestor = self.parent
        while ancestor is not None and ancestor.state != self.state:
            ancestor = ancestor.parent
        return ancestor is not None

    def path(self) -> list[PathNode[State]]:
        nodes = [self]
        while (parent := nodes[-1].parent) is not None:
            nodes.append(parent)
        return nodes[::-1]


@dataclass(slots=True)
class SearchLog(Generic[State]):
    """What a search did: enough to give its plan, and to rebuild its tree if that is asked for.

    A search appends each state that it expands to `explored`, notes in `parents` where each state
    came from, and calls `arrive` at a goal. The textbook searches list `taken` nodes instead.
    """

    explored: list[State] = field(default_factory=list)
    parents: dict[State, State | None] = field(default_factory=dict)
    path: list[State] | None = None
    repeats: Repeats = "parent"
    taken: list[PathNode[State]] = field(default_factory=list)
    largest_frontier: int = 0
    rival: SearchLog[State] | None = None
    """The log of a second search that takes turns with this one."""
    has_conceded: bool = False
    first_path: list[State] | None = None
    """The path that the search found, where `path` is a shorter one made from it."""

    def searches(self) -> list[SearchLog[State]]:
        """This log, its rival's, and so on."""
        return [self, *self.rival.searches()] if self.rival else [self]

    @property
    def decisive(self) -> SearchLog[State]:
        """The log of whichever search settled the task."""
        return self.rival.decisive if self.rival and self.has_conceded else self

    def concede(self) -> None:
        """Leave the task to the rival."""
        self.has_conceded = True
        self.parents.clear()

    def size(self) -> int:
        """About how many states are held."""
        held = len(self.parents) + len(self.taken) + self.largest_frontier
        return max(held, self.rival.size()) if self.rival else held

    def arrive(self, goal: State) -> None:
        path = [goal]
        while (parent := self.parents[path[-1]]) is not None:
            path.append(parent)
        self.path = path[::-1]

    def shorten(self, path: list[State]) -> None:
        if self.path and len(path) < len(self.path):
            self.first_path, self.path = self.path, path


class Bound(Protocol):
    """An admissible estimate: a cost that no path from one state to a goal can beat."""

    value: int

    def after(self, move: Any) -> int:
        """A bound, cheap to find, for the state that `move` leads to."""


def finish(search: Search, log: SearchLog[State], budget: Budget, most: int | None = None) -> bool:
    """Run a search to its end, or for about `most` expansions. Returns whether it ended."""
    most_states = limits.STATES.value
    batch = 1
    while most is None or len(log.explored) < most:
        allowed, began = budget.allowance(batch if most is None else 16), monotonic()
        taken = len(list(islice(search, allowed)))
        budget.spend(taken)
        if taken < allowed:
            return True
        if log.size() > most_states:
            raise limits.STATES.spent("the search")
        # An expansion may take a microsecond or a second, and the clock is read between batches.
        batch = min(batch * 2, 1024) if monotonic() - began < _BATCH_SECONDS else batch // 2 + 1
    return False


def breadth_first(space: Space[State], log: SearchLog[State]) -> Search:
    """Breadth-first search, which tests a state for the goal as soon as it is made."""
    is_goal, successors = space.is_goal, space.successors
    parents, explored = log.parents, log.explored
    parents.update(dict.fromkeys(space.starts))
    queue = list(parents)
    for start in filter(is_goal, queue):
        return log.arrive(start)
    for state in queue:
        yield
        explored.append(state)
        for successor in successors(state):
            if successor not in parents:
                parents[successor] = state
                if is_goal(successor):
                    return log.arrive(successor)
                queue.append(successor)
    return None


def depth_first(space: Space[State], log: SearchLog[State]) -> Search:
    """Depth-first search: the first move that leads to a new state, backing up at dead ends."""
    log.repeats = "stack"
    stack: list[tuple[State | None, Iterator[State] | None]] = [(None, iter(space.starts))]
    while stack:
        parent, untried = stack[-1]
        if untried is None:
            untried = iter(space.starts if parent is None else space.successors(parent))
            stack[-1] = parent, untried
        for state in untried:
            if state not in log.parents:
                log.parents[state] = parent
                if space.is_goal(state):
                    return log.arrive(state)
                yield
                log.explored.append(state)
                stack.append((state, None))
                # States can be large, so those left untried far back are made again if needed.
                if len(stack) > _LEVELS_KEPT:
                    stack[-_LEVELS_KEPT] = stack[-_LEVELS_KEPT][0], None
                break
        else:
            stack.pop()
    return None


def cheapest_first(space: Space[State], log: SearchLog[State]) -> Search:
    """The least cost, by Dijkstra's algorithm."""
    log.repeats = "cheapest"
    log.parents.update(dict.fromkeys(space.starts))
    costs: dict[State, Price] = dict.fromkeys(space.starts, 0)
    turns = count()
    frontier: list[tuple[Price, int, State]] = [(0, next(turns), start) for start in costs]
    while frontier:
        cost, _, state = heappop(frontier)
        if cost > costs[state]:
            continue
        if space.is_goal(state):
            return log.arrive(state)
        yield
        log.explored.append(state)
        for successor, price, _ in space.edges(state):
            total = cost + price
            if total < costs.get(successor, total + 1):
                costs[successor] = total
                log.parents[successor] = state
                heappush(frontier, (total, next(turns), successor))
    return None


def a_star(
    space: Space[State], log: SearchLog[State], bound: Callable[[State, Any, Any], Bound | None]
) -> Search:
    """The least cost, by A* with lazy evaluation.

    `bound(state, parent's bound, move)` is None at a dead end.
    A state waits under the cheap bound that its parent gives it, and most never need their own.
    """
    log.repeats = "cheapest"
    log.parents.update(dict.fromkeys(space.starts))
    costs: dict[State, Price] = dict.fromkeys(space.starts, 0)
    turns = count(0, -1)
    settled = object()
    frontier: list[tuple[Price, Price, int, State, Any, Any]] = [
        (0, 0, next(turns), start, None, None) for start in costs
    ]
    heapify(frontier)
    while frontier:
        total, ahead, _, state, known, move = heappop(frontier)
        cost = total - ahead
        if cost > costs[state]:
            continue
        if space.is_goal(state):
            return log.arrive(state)
        if move is not settled:
            if (known := bound(state, known, move)) is None:
                continue
            if known.value > ahead:
                entry = (cost + known.value, known.value, next(turns), state, known, settled)
                heappush(frontier, entry)
                continue
        yield
        log.explored.append(state)
        for successor, price, move in space.edges(state):
            total = cost + price
            if total < costs.get(successor, total + 1):
                costs[successor] = total
                log.parents[successor] = state
                ahead = known.after(move)
                heappush(frontier, (total + ahead, ahead, next(turns), successor, known, move))
    return None


def nearest_first(
    space: Space[State], log: SearchLog[State], distance: Callable[[State], float]
) -> Search:
    """Greedy best-first search: always go on from the state that looks nearest to a goal."""
    log.parents.update(dict.fromkeys(space.starts))
    turns = count()
    frontier = [(0.0, next(turns), start) for start in log.parents]
    while frontier:
        state = heappop(frontier)[2]
        if space.is_goal(state):
            return log.arrive(state)
        yield
        log.explored.append(state)
        for successor in space.successors(state):
            if successor not in log.parents:
                log.parents[successor] = state
                heappush(frontier, (distance(successor), next(turns), successor))
    return None


def preferred_first(
    space: Space[State], log: SearchLog[State], advise: Callable[[State], Advice[State] | None]
) -> Search:
    """Lazy greedy search with preferred operators (Helmert, 2006), for regression.

    `advise` is None at a dead end.
    Advice is dear, so states wait under their parent's distance. Three queues take turns: all
    states, novel ones, and preferred ones, which get extra turns after each new best distance.
    """
    order = count()
    queues: list[list[tuple[int, int, State | None, deque[State]]]] = [[], [], []]
    queues[-1] += [(0, next(order), None, deque(space.starts))] if space.starts else []
    turns, nearest = [0, 0, 0], None
    while queues[-1]:
        chosen = min((turns[at], at) for at, queue in enumerate(queues) if queue)[1]
        _, _, parent, siblings = queues[chosen][0]
        state = siblings.popleft()
        if not siblings:
            heappop(queues[chosen])
        if state in log.parents:
            continue
        turns[chosen] += 1
        log.parents[state] = parent
        if space.is_goal(state):
            return log.arrive(state)
        yield
        log.explored.append(state)
        if (advice := advise(state)) is None:
            continue
        distance, *choices = advice
        if nearest is None or distance < nearest:
            nearest, turns = distance, [-_PREFERRED_BOOST, 0, 0]
        for queue, states in zip(queues, choices, strict=True):
            if states:
                heappush(queue, (distance, next(order), state, deque(states)))
    return None
