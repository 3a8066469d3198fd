"""The delete relaxation, and the FF heuristic (Hoffmann and Nebel, 2001).

Whole layers of operators fire at once, as operations on bit sets.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from thusly.planning.bits import selection_of, transposed, union_of
from thusly.planning.task import Task

Layers = list[tuple[int, int]]
"""For each step, the operators that first become ready and the literals that they first reach."""


class DeleteRelaxation:
    """The relaxed task. Its operators are the moves, their conditional effects, and the goals."""

    def __init__(self, task: Task, goals: Sequence[int] = ()) -> None:
        self.needs = [move.needs for move in task.moves]
        self.adds = [move.adds for move in task.moves]
        self.owners = list(range(len(task.moves)))
        """The move that each operator is part of."""
        for number, move in enumerate(task.moves):
            for effect in move.effects:
                self.needs.append(move.needs | effect.when)
                self.adds.append(effect.adds)
                self.owners.append(number)
        self.goal = 1 << task.size
        """A literal that stands for any one of `goals`."""
        self.needs += goals
        self.adds += [self.goal] * len(goals)
        self.achievers = transposed(self.adds, task.size + 1)
        self.all_operators = (1 << len(self.needs)) - 1
        self.all_literals = (self.goal << 1) - 1
        self.needing = union_of(transposed(self.needs, task.size + 1))
        self.reaching = (
            self._by_literal() if len(self.adds) > 8 * task.size else self._by_operator()
        )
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

    def relaxed_plan(self, layers: Layers, state: int, goal: int) -> int | None:
        """A set of moves that reaches the goal if nothing is removed, or None if there is none."""
        needs, adds, achievers, owners = self.needs, self.adds, self.achievers, self.owners
        plan = 0
        for ready, new in reversed(layers):
            due = goal & new
            goal ^= due
            while due:
                operator = (achievers[due.bit_length() - 1] & ready).bit_length() - 1
                due &= ~adds[operator]
                goal |= needs[operator]
                if operator < len(owners):
                    plan |= 1 << owners[operator]
        return None if goal & ~state else plan

    def families(self) -> list[int]:
        """For each operator of a move, all the operators of that move."""
        parts = transposed((1 << owner for owner in self.owners), len(self.owners))
        return [parts[owner] for owner in self.owners]
