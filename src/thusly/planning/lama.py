"""The search of LAMA (Richter and Westphal, 2010), with queues for novel states.

It is greedy best-first search with deferred evaluation: a move waits under the estimates of the
state where it is open, and its result is made and judged only when its turn comes. Queues ordered
by the FF heuristic and by the landmark count take turns.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from thusly.planning.bits import members
from thusly.planning.heuristics.ff import RelaxedPlan
from thusly.planning.heuristics.landmarks import LandmarkCount
from thusly.planning.packed import Progression
from thusly.planning.search import MeteredSearch, SearchLog

# A search that is getting nearer is charged less than nothing, so that its rivals wait.
_CREDIT_FOR_PROGRESS = 3


class QueueSettings(NamedTuple):
    """How the queues share their turns. One that has just had a turn waits so many for the next."""

    preferred_wait: int
    novel_wait: int
    plain_wait: int
    boost: int
    """The extra turns of the preferred queues at each new best estimate."""
    achievers_compared: int
    breaks_ties: bool
    """Whether a tie goes by the other estimate, before it goes to the oldest."""


class _UntriedMoves(NamedTuple):
    """A state's untried moves. `reached` are the landmarks of the path to it."""

    estimates: tuple[int, int]
    order: int
    state: int
    reached: int
    moves: Iterator[int]


@dataclass(slots=True)
class _Queue:
    """An open list. With `met`, it skips states that have no literal new to their estimates."""

    wait: int
    met: dict[tuple[int, int], int] | None = None
    due: int = 0
    heap: list[_UntriedMoves] = field(default_factory=list)


def lama_search(
    task: Progression, landmarks: LandmarkCount, settings: QueueSettings, log: SearchLog[int]
) -> MeteredSearch:
    preferred = _Queue(settings.preferred_wait), _Queue(settings.preferred_wait)
    novel = _Queue(settings.novel_wait, {}), _Queue(settings.novel_wait, {})
    plain = _Queue(settings.plain_wait), _Queue(settings.plain_wait)
    queues, is_goal, order = (*preferred, *novel, *plain), task.space().is_goal, count()
    least_ff = least_count = float("inf")
    state, reached, work = task.task.start, 0, 0
    log.parents[state] = None

    def enqueue(pair: tuple[_Queue, _Queue], moves: Sequence[int]) -> None:
        if moves:
            turn, weight = next(order), settings.breaks_ties
            heappush(
                pair[0].heap, _UntriedMoves((ff, ahead * weight), turn, state, reached, iter(moves))
            )
            heappush(
                pair[1].heap, _UntriedMoves((ahead, ff * weight), turn, state, reached, iter(moves))
            )

    while not is_goal(state):
        yield work
        log.explored.append(state)
        plan, work = task.relaxed_plan(state, settings.achievers_compared)
        if plan is not None:
            ff, (ahead, reached) = plan.moves.bit_count(), landmarks.count(state, reached)
            if ff < least_ff or ahead < least_count:
                least_ff, least_count = min(ff, least_ff), min(ahead, least_count)
                work *= -_CREDIT_FOR_PROGRESS
                for queue in preferred:
                    queue.due -= settings.boost
            helpful, moves = _moves(task, state, plan)
            enqueue(preferred, helpful)
            enqueue(novel, moves)
            enqueue(plain, moves)
        if (taken := _take(queues, task, log)) is None:
            return
        state, parent = taken
        log.parents[state], reached = parent.state, parent.reached
    log.arrive(state)


def _moves(task: Progression, state: int, plan: RelaxedPlan) -> tuple[Sequence[int], Sequence[int]]:
    """The preferred moves of a state, and all of its moves with those first.

    Beside the relaxed plan's own, the simplest achiever of each of its first subgoals is preferred.
    The plan may get that literal as a side effect of a move that does harm.
    """
    applicable = task.applicable(state)
    planned, others = applicable & plan.moves, 0
    for literal in members(plan.first_subgoals):
        if achievers := task.relaxation.achievers[literal] & applicable:
            others |= 1 << achievers.bit_length() - 1
    preferred = (*task.numbers(planned), *task.numbers(others & ~planned))
    return preferred, (*preferred, *task.numbers(applicable & ~(planned | others)))


def _take(
    queues: Sequence[_Queue], task: Progression, log: SearchLog[int]
) -> tuple[int, _UntriedMoves] | None:
    """A new state from the first queue that is due and has one, and where it came from."""
    moves = task.task.moves
    for queue in sorted(queues, key=attrgetter("due")):
        while queue.heap:
            parent = queue.heap[0]
            met = None if queue.met is None else queue.met.get(parent.estimates, 0) | parent.state
            for move in parent.moves:
                if met is not None and not (moves[move].adds & ~met or moves[move].effects):
                    continue
                state = task.result(parent.state, move)
                if state in log.parents or (met is not None and not state & ~met):
                    continue
                if queue.met is not None and met is not None:
                    queue.met[parent.estimates] = met | state
                queue.due += queue.wait
                return state, parent
            heappop(queue.heap)
            task.budget.spend(0)
    return None
