"""Shortening a plan: action elimination (Nakhost and Müller, 2010), then shortcuts.

A shortcut is a few moves to a state from which a later part of the plan works. Goal regression says
what each such part needs. Both stop when the work allowed is done, and neither adds to the cost.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from thusly.planning.bits import transposed_dense, union_of
from thusly.planning.packed import Progression

Moves = list[int]

_MOST_STATES_NEAR = 2_000


def shortened(task: Progression, path: Sequence[int], work: int) -> list[int]:
    """The states of a plan that is no longer and no dearer than the one through `path`."""
    shortener = _Shortener(task, work)
    plan = shortener.without_needless([shortener.move_between(*pair) for pair in pairwise(path)])
    while plan and len(shorter := shortener.with_shortcuts(plan)) < len(plan):
        plan = shortener.without_needless(shorter)
    return shortener.states(plan)


class _Shortener:
    """Improves plans until its work is used up."""

    def __init__(self, task: Progression, work: int) -> None:
        self._task, self._moves, self._work = task, task.task.moves, work
        self._is_goal = task.space().is_goal
        effects = sum(len(move.effects) for move in self._moves) // (len(self._moves) or 1)
        axioms = task.task.axioms
        self._is_strips = not axioms and not any(move.effects for move in self._moves)
        tests = effects + (axioms.count if axioms else 0)
        self._step_work = 0.2 if self._is_strips else 1 + tests / 8

    def move_between(self, state: int, after: int) -> int:
        task = self._task
        task.budget.spend(0)
        fitting = (
            m for m in task.numbers(task.applicable(state)) if task.result(state, m) == after
        )
        return min(fitting, key=lambda move: self._moves[move].cost)

    def states(self, plan: Moves) -> list[int]:
        return list(accumulate(plan, self._task.result, initial=self._task.task.start))

    def _possible_part(self, state: int, plan: Moves) -> Moves | None:
        """The moves that can be made in turn if the others are skipped, if they reach the goal."""
        self._task.budget.spend(0)
        self._work -= int(len(plan) * self._step_work) + 1
        moves, result, kept = self._moves, self._task.result, []
        for move in plan:
            needs = moves[move].needs
            if state & needs == needs:
                state = result(state, move)
                kept.append(move)
        return kept if self._is_goal(state) else None

    def without_needless(self, plan: Moves) -> Moves:
        """Drop each move, with those that then cannot be made, if the goal is still reached."""
        state, at = self._task.task.start, 0
        while at < len(plan) and self._work > 0:
            if (rest := self._possible_part(state, plan[at + 1 :])) is not None:
                plan = plan[:at] + rest
            else:
                state, at = self._task.result(state, plan[at]), at + 1
        return plan

    def with_shortcuts(self, plan: Moves) -> Moves:
        size = self._task.task.size
        state_work = 4 + size // 50 + int(self._step_work)
        # Half of the work is kept for later rounds.
        most = min(self._work // (2 * state_work * len(plan)), _MOST_STATES_NEAR)
        if most < 2:
            return plan
        self._work -= len(plan) * (size // 50)
        latest = self._latest_entry(plan)
        spent = list(accumulate((self._moves[move].cost for move in plan), initial=0))
        shorter: Moves = []
        state, at = self._task.task.start, 0
        while at < len(plan):
            best, entry, saving = [plan[at]], at + 1, 0
            near = self._near(state, most)
            self._work -= len(near) * state_work
            for other, way in near.items():
                if (
                    (later := latest(other)) - at - len(way) > saving
                    and sum(self._moves[move].cost for move in way) <= spent[later] - spent[at]
                    and (
                        self._is_strips or self._possible_part(other, plan[later:]) == plan[later:]
                    )
                ):
                    best, entry, saving = way, later, later - at - len(way)
            shorter += best
            for move in best:
                state = self._task.result(state, move)
            at = entry
        return shorter

    def _near(self, state: int, most: int) -> dict[int, Moves]:
        """About so many of the nearest states, with the moves to each."""
        task, queue = self._task, [state]
        ways: dict[int, Moves] = {state: []}
        for parent in queue:
            task.budget.spend(0)
            for move in task.numbers(task.applicable(parent)):
                if (child := task.result(parent, move)) not in ways:
                    ways[child] = [*ways[parent], move]
                    queue.append(child)
                    if len(ways) >= most:
                        return ways
        return ways

    def _latest_entry(self, plan: Moves) -> Callable[[int], int]:
        """Gives the latest step from which a state can follow the plan, or -1.

        With conditional effects or axioms it is only a guess, which must be tried.
        """
        task, states = self._task.task, self.states(plan)
        needed = [next(goal for goal in task.goals if states[-1] & goal == goal)]
        for move, before in zip(reversed(plan), reversed(states[:-1]), strict=True):
            needed.append(needed[-1] & ~self._moves[move].adds & before | self._moves[move].needs)
        needing = union_of(transposed_dense(needed[::-1], task.size, self._task.budget))
        steps, literals = (1 << len(needed)) - 1, (1 << task.size) - 1
        return lambda state: (steps ^ needing(literals ^ state)).bit_length() - 1
