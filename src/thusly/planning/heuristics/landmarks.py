"""The landmark-count heuristic (Richter, Helmert and Westphal, 2008).

A landmark is a set of literals, one of which holds at some point of every plan. Single ones are
found by propagating labels through the relaxed task (Zhu and Givan, 2003), and the others by going
back from a landmark to what all of its first achievers need.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_, or_

from thusly.core.budget import Budget
from thusly.core.terms import Key
from thusly.planning.bits import bit_set, members, selection_of, transposed, union_of
from thusly.planning.heuristics.ff import DeleteRelaxation
from thusly.planning.pacing import paced
from thusly.planning.task import Task
from thusly.syntax.analysis.graphs import components

_MOST_DISJUNCTS = 4


class LandmarkCount:
    """Counts the landmarks that a path has yet to reach, or has lost and needs again."""

    def __init__(
        self,
        task: Task,
        relaxation: DeleteRelaxation,
        goal: int,
        beside: Sequence[int] | None,
        budget: Budget,
    ) -> None:
        self._task, self._relaxation, self._budget = task, relaxation, budget
        self._operators = selection_of(range(len(relaxation.needs)))
        self._before: dict[int, int] = {}
        """For each operator that can be reached, the literals that must hold before it."""
        labels = self._labels()
        real = (1 << task.size) - 1
        single = reduce(or_, (labels.get(each, 0) for each in members(goal)), goal) & real
        landmarks = [1 << each for each in members(single & (goal | ~task.start))]
        numbers = {landmark: number for number, landmark in enumerate(landmarks)}
        self._goals = sum(1 << numbers[1 << each] for each in members(goal & real))
        relations: dict[Key, int] = defaultdict(int)
        for number, (key, _) in enumerate(task.facts):
            relations[key] |= 1 << number
        self._relations = list(relations.values())
        needed_by = []
        for landmark in landmarks:
            budget.spend(0)
            needed = 0
            for earlier in (
                () if landmark & task.start & ~goal else self._needed_for(landmark, single)
            ):
                if earlier not in numbers:
                    numbers[earlier] = len(landmarks)
                    landmarks.append(earlier)
                needed |= 1 << numbers[earlier]
            needed_by.append(needed)
        self._all = (1 << len(landmarks)) - 1
        self.literals = reduce(or_, landmarks, 0)
        self._holding = union_of(transposed(paced(landmarks, budget), task.size))
        self._needed_by = union_of(needed_by)
        goals = goal & real & ~task.derived
        undone = [
            sum(1 << numbers[1 << each] for each in members(self._undone(landmark, goals, beside)))
            for landmark in paced(landmarks, budget, 16)
        ]
        self._undone_by = union_of(_transitive(undone, budget))

    def count(self, state: int, reached: int) -> tuple[int, int]:
        """The estimate for a state, and the landmarks reached: those before it, and its own."""
        holding = self._holding(state & self.literals)
        reached |= holding
        ahead = self._all ^ reached
        wanted = ahead | self._goals & ~holding
        wanted |= self._undone_by(wanted)
        wanted |= self._needed_by(wanted) & ~holding
        return wanted.bit_count(), reached

    def _undone(self, landmark: int, goals: int, beside: Sequence[int] | None) -> int:
        """The goals that cannot hold once a landmark has just been reached, so should come later.

        These are the reasonable orders of Koehler and Hoffmann (2000).
        """
        relaxation, task = self._relaxation, self._task
        goals &= ~landmark
        for operator in (achievers := self._first_achievers(landmark)):
            if not goals or operator >= len(relaxation.owners):
                return 0
            move, kept = task.moves[relaxation.owners[operator]], -1
            if beside:
                for literal in members((relaxation.needs[operator] | move.adds) & ~task.derived):
                    kept &= beside[literal]
            goals &= (move.removes | ~kept) & ~relaxation.adds[operator]
        return goals if achievers else 0

    def _first_achievers(self, landmark: int) -> list[int]:
        """The operators that can be first to make a landmark hold, or to make it hold again."""
        achievers = reduce(or_, (self._relaxation.achievers[each] for each in members(landmark)))
        unmet = 0 if landmark & self._task.start else landmark
        before = self._before
        return [each for each in self._operators(achievers) if not before.get(each, -1) & unmet]

    def _labels(self) -> dict[int, int]:
        """For each literal that can be reached, those that hold on every way to it."""
        relaxation, start = self._relaxation, self._task.start
        labels = {literal: 1 << literal for literal in members(start)}
        layers = relaxation.layers(start)
        ready = [operators for operators, _ in layers]
        reached = reduce(or_, (literals for _, literals in layers), start)
        usable = relaxation.all_operators ^ relaxation.needing(relaxation.all_literals ^ reached)
        ready.append(usable ^ reduce(or_, ready, 0))
        stale = usable
        while stale:
            changed = 0
            for operators in ready:
                for operator in paced(self._operators(operators & stale), self._budget):
                    before = relaxation.needs[operator]
                    for literal in members(before & ~start):
                        before |= labels[literal]
                    self._before[operator] = before
                    for literal in members(relaxation.adds[operator] & ~start):
                        old = labels.get(literal, -1)
                        labels[literal] = new = old & (before | 1 << literal)
                        if old != new and old != -1:
                            changed |= 1 << literal
            stale = relaxation.needing(changed) & usable
        return labels

    def _needed_for(self, landmark: int, single: int) -> Iterator[int]:
        """The landmarks that hold just before this one first does."""
        relaxation, start = self._relaxation, self._task.start
        needs = {relaxation.needs[operator] for operator in self._first_achievers(landmark)}
        if not needs:
            return
        shared, some = reduce(and_, needs), reduce(or_, needs)
        yield from (1 << each for each in members(shared) if each < self._task.size)
        for relation in self._relations:
            choices = some & relation & ~shared
            if (
                1 < choices.bit_count() <= _MOST_DISJUNCTS
                and not choices & (start | single)
                and all(each & choices for each in needs)
            ):
                yield choices


def _transitive(later: Sequence[int], budget: Budget) -> list[int]:
    """The closure of an order, given as what follows each item, without the pairs on a cycle."""
    closed = [0] * len(later)
    for component in paced(
        components(range(len(later)), lambda at: members(later[at])), budget, 16
    ):
        cycle = bit_set(component)
        for item in component:
            outside = later[item] & ~cycle
            closed[item] = reduce(or_, (closed[each] for each in members(outside)), outside)
    return closed
