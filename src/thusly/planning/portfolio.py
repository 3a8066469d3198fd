"""Forward `greedy` on a packed task: three searches take turns, and the first plan is shortened.

Any greedy search is lost for long on some tasks that another finds easy, and nothing tells which
beforehand. Turns are measured in work and not in time, so the winner and its plan never vary.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from operator import attrgetter

from thusly.planning.heuristics.landmarks import LandmarkCount
from thusly.planning.lama import QueueSettings, lama_search
from thusly.planning.packed import Progression
from thusly.planning.search import MeteredSearch, Search, SearchLog
from thusly.planning.shortening import shortened
from thusly.planning.width import width_search

# The first keeps to preferred moves while they make progress. The second never stops exploring.
_EXPLOITING = QueueSettings(
    1, novel_wait=1, plain_wait=1, boost=1000, achievers_compared=1, breaks_ties=False
)
_EXPLORING = QueueSettings(
    1, novel_wait=3, plain_wait=16, boost=0, achievers_compared=8, breaks_ties=True
)
_HEAD_START = 50_000
_LEAST_SHORTENING = 10_000
_SHORTENING_A_STEP = 500


@dataclass(slots=True)
class _Entrant:
    """A search and the work it has done. If it `is_complete`, its end shows there is no plan."""

    search: MeteredSearch
    log: SearchLog[int]
    work: int
    is_complete: bool = True


def greedy_portfolio(task: Progression, log: SearchLog[int]) -> Search:
    # FF takes the last of a literal's achievers, which is best the one with the fewest needs.
    moves = sorted(task.task.moves, key=lambda move: move.needs.bit_count())[::-1]
    task = Progression(replace(task.task, moves=moves), task.beside, task.budget)
    landmarks = LandmarkCount(task.task, task.relaxation, task.goal, task.beside, task.budget)
    second = log.rival = SearchLog()
    third = second.rival = SearchLog()
    goals = task.task.goals[0] if len(task.task.goals) == 1 else landmarks.literals
    entrants = [
        _Entrant(lama_search(task, landmarks, _EXPLOITING, log), log, 0),
        _Entrant(lama_search(task, landmarks, _EXPLORING, second), second, _HEAD_START),
        _Entrant(width_search(task, goals, third), third, _HEAD_START, is_complete=False),
    ]
    while True:
        entrant = min(entrants, key=attrgetter("work"))
        if (work := next(entrant.search, None)) is not None:
            entrant.work += work
            task.budget.spend(0)
            yield
        elif entrant.is_complete or entrant.log.path:
            break
        else:
            entrants.remove(entrant)
    for each in log.searches():
        if each is entrant.log:
            break
        each.concede()
    if path := entrant.log.path:
        allowed = _LEAST_SHORTENING + _SHORTENING_A_STEP * len(path) + max(entrant.work, 0) // 2
        entrant.log.shorten(shortened(task, path, allowed))
