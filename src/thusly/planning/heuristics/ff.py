"""The delete relaxation, and the FF heuristic (Hoffmann and Nebel, 2001).

Whole layers of operators fire at once, as operations on bit sets.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from thusly.core.budget import Budget
from thusly.planning.bits import selection_of, transposed, union_of
from thusly.planning.pacing import paced
from thusly.planning.task import Task

Layers = list[tuple[int, int]]
"""For each step, the operators that first become ready and the literals that they first reach."""


class RelaxedPlan(NamedTuple):
    """A set of moves, and the literals that it needs from its first layer."""

    moves: int
    first_subgoals: int


class DeleteRelaxation:
    """The relaxed task. Its operators are the moves, their effects, the axioms and the goals."""

    def __init__(self, task: Task, budget: Budget, goals: Sequence[int] = ()) -> None:
        self.needs = [move.needs for move in task.moves]
        self.adds = [move.adds for move in task.moves]
        self.owners = list(range(len(task.moves)))
        """The move that each operator is part of."""
        for number, move in paced(enumerate(task.moves), budget):
            for effect in move.effects:
                self.needs.append(move.needs | effect.when)
                self.adds.append(effect.adds)
                self.owners.append(number)
        self.goal = 1 << task.size
        """A literal that stands for any one of `goals`."""
        self.needs += goals
        self.adds += [self.goal] * len(goals)
        if task.axioms:
            relaxed = task.axioms.relaxed(len(task.facts), task.negated, task.size + 1)
            for needs, adds in paced(relaxed, budget):
                self.needs.append(needs)
                self.adds.append(adds)
        size = max(self.goal, *self.needs, *self.adds, 0).bit_length()
        self.achievers = transposed(paced(self.adds, budget), size)
        self.all_operators = (1 << len(self.needs)) - 1
        self.all_literals = (1 << size) - 1
        self.needing = union_of(transposed(paced(self.needs, budget), size))
        self.reaching = self._by_literal() if len(self.adds) > 8 * size else self._by_operator()
        """Gives those of some literals that some operators add."""

    def _by_operator(self) -> Callable[[int, int], int]:
        added_by = union_of(self.adds)
        return lambda operators, literals: added_by(operators) & literals

    def _by_literal(self) -> Callable[[int, int], int]:
        select = selection_of([(1 << at, each) for at, each in enumerate(self.achievers)])
        return lambda operators, literals: sum(
            [bit for bit, achievers in select(literals) if achievers & operators]
        )

    def layers(self, state: int, goal: int = -1) -> Layers:
        """The layers up to the goal, or as far as they go."""
        layers = []
        unreached, unused = self.all_literals ^ state, self.all_operators
        while goal & unreached:
            blocked = self.needing(unreached)
            ready = unused ^ blocked
            if not (new := self.reaching(ready, unreached)):
                break
            layers.append((ready, new))
            unreached ^= new
            unused = blocked
        return layers

    def relaxed_plan(
        self, layers: Layers, state: int, goal: int, compared: int = 1
    ) -> RelaxedPlan | None:
        """A set of moves that reaches the goal if nothing is removed, or None if there is none.

        Of a literal's first achievers, so many are `compared` for the fewest further needs.
        """
        needs, adds, achievers, owners = self.needs, self.adds, self.achievers, self.owners
        plan, first, unplanned, others = 0, 0, ~(state | goal), range(compared - 1)
        for ready, new in reversed(layers):
            first = due = goal & new
            goal ^= due
            while due:
                choices = achievers[due.bit_length() - 1] & ready
                operator = other = choices.bit_length() - 1
                if others:
                    least = (needs[operator] & unplanned).bit_count()
                    for _ in others:
                        if not least or not (choices := choices ^ 1 << other):
                            break
                        other = choices.bit_length() - 1
                        if (further := (needs[other] & unplanned).bit_count()) < least:
                            operator, least = other, further
                    unplanned &= ~needs[operator]
                due &= ~adds[operator]
                goal |= needs[operator]
                if operator < len(owners):
                    plan |= 1 << owners[operator]
        return None if goal & ~state else RelaxedPlan(plan, first)

    def families(self) -> list[int]:
        """For each operator of a move, all the operators of that move."""
        parts = transposed((1 << owner for owner in self.owners), len(self.owners))
        return [parts[owner] for owner in self.owners]
