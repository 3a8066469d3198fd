"""Goal regression: what must hold before a move, for a goal to hold after it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, reduce
from operator import or_

from thusly.core.budget import Budget
from thusly.planning.bits import members, transposed, transposed_dense, union_of
from thusly.planning.fluents import MOST_ALTERNATIVES, too_many_alternatives
from thusly.planning.heuristics.ff import DeleteRelaxation, Layers
from thusly.planning.pacing import paced
from thusly.planning.packed import Packed
from thusly.planning.search import Advice, Space
from thusly.planning.task import PackedMove, Task


class Regression(Packed):
    """Backward search. It makes no goal with a mutex: two literals that never hold together."""

    def __init__(self, task: Task, beside: Sequence[int], budget: Budget) -> None:
        super().__init__(task, budget)
        everything = (1 << task.size) - 1
        self._excluded_by = union_of([everything & ~each for each in beside])
        helps, harms = [], []
        for move in paced(task.moves, budget):
            maybe = reduce(or_, (effect.adds for effect in move.effects), move.adds)
            helps.append(maybe)
            harms.append((move.removes | self._excluded_by(move.needs)) & ~maybe)
        self._helping = union_of(transposed(paced(helps, budget), task.size))
        self._harming = union_of(transposed_dense(harms, task.size, budget))

    def space(self) -> Space[int]:
        absent = ~self.task.start
        return Space(
            self.task.goals,
            lambda goal: not goal & absent,
            self._successors([(~move.adds, move.needs) for move in self.task.moves]),
            self.edges,
        )

    def applicable(self, node: int) -> int:
        return self._helping(node) & ~self._harming(node)

    def _results(self, node: int, number: int) -> Iterable[int]:
        move = self.task.moves[number]
        return (
            self._regress_effects(node, move) if move.effects else (node & ~move.adds | move.needs,)
        )

    def _regress_effects(self, goal: int, move: PackedMove) -> list[int]:
        """One goal for each way in which the move's conditional effects can turn out well."""
        touched = goal & reduce(or_, (each.adds | each.removes for each in move.effects))
        ways = self._narrowed([move.needs], [goal & ~touched & ~move.adds])
        for literal in members(touched):
            is_absence = literal >= len(self.task.facts)
            fact = 1 << (self.task.opposite(literal) if is_absence else literal)
            effects = [(0, move.adds, move.removes), *move.effects]
            adding = [when for when, adds, _ in effects if adds & fact]
            removing = [when for when, _, removes in effects if removes & fact]
            # An addition wins over a removal.
            if is_absence:
                ways = self._narrowed(self._barring(ways, adding), [1 << literal, *removing])
            else:
                kept = self._barring(self._narrowed(ways, [fact]), removing)
                ways = self._narrowed(ways, adding) + kept
            if len(ways) > MOST_ALTERNATIVES:
                raise too_many_alternatives()
        # A way that asks for all of the goal, or more, is no nearer to the start.
        return [way for way in dict.fromkeys(ways) if goal & ~way]

    def _narrowed(self, ways: list[int], choices: Sequence[int]) -> list[int]:
        """Each way with each choice that can hold beside it."""
        narrowed = []
        for way in ways:
            if any(way & choice == choice for choice in choices):
                narrowed.append(way)
            else:
                joined = (way | choice for choice in choices)
                narrowed += [each for each in joined if not each & self._excluded_by(each)]
        return narrowed

    def _barring(self, ways: list[int], conditions: Sequence[int]) -> list[int]:
        for when in conditions:
            ways = self._narrowed(ways, [1 << self.task.opposite(each) for each in members(when)])
        return ways

    def _ends(self, node: int) -> tuple[int, int]:
        return self.task.start, node

    def _relaxed(self) -> DeleteRelaxation:
        return DeleteRelaxation(self.task, self.budget)

    def adviser(self, space: Space[int]) -> Callable[[int], Advice[int] | None]:
        """The length of a relaxed plan, whose moves are preferred.

        A successor is novel if it has a literal not yet met at that length. Trying those leads off
        a plateau (Lipovetzky and Geffner, 2017).
        """
        met: dict[int, int] = {}

        def advise(node: int) -> Advice[int] | None:
            plan = self.relaxation.relaxed_plan(self._layers_from_start, *self._ends(node))
            if plan is None:
                return None
            helpful = self.numbers(plan.moves & self.applicable(node))
            preferred = [each for move in helpful for each in self._results(node, move)]
            successors, novel = list(space.successors(node)), []
            length = plan.moves.bit_count()
            literals = met.get(length, 0) | node
            for each in (*preferred, *successors):
                if each & ~literals:
                    literals |= each
                    novel.append(each)
            met[length] = literals
            return length, preferred, novel, successors

        return advise

    @cached_property
    def _layers_from_start(self) -> Layers:
        return self.relaxation.layers(self.task.start)
