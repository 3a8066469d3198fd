"""A packed task as a space to search, forward from the start or backward from the goal."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from math import lcm

from thusly.core.budget import Budget
from thusly.core.errors import LimitError
from thusly.core.ordering import row_key
from thusly.core.values import Term, fact_term
from thusly.planning.bits import members, selection_of, transposed, union_of
from thusly.planning.grounding import Grounding
from thusly.planning.heuristics.ff import DeleteRelaxation, RelaxedPlan
from thusly.planning.heuristics.lm_cut import LandmarkCut, Landmarks
from thusly.planning.pacing import paced
from thusly.planning.schemas import Transition
from thusly.planning.search import Edge, Space
from thusly.planning.task import Literals, Task, pack, relevant_moves

_WORK_OF_A_PLAN = 40


def packed_task(
    grounding: Grounding, goals: Sequence[Literals], most_bits: int, in_order: bool
) -> Task:
    """Tables have a bit for each pair of a literal with a move or a literal."""
    axioms, budget = grounding.axioms, grounding.budget
    moves, needed = relevant_moves(grounding.moves, axioms, goals, budget)
    if len(needed) * (len(moves) + len(needed)) > most_bits:
        raise LimitError(
            f"{len(needed):,} facts and {len(moves):,} moves are too many to regress",
            hint="Plan forward.",
        )
    if in_order:
        matches = (move.match for move in paced(moves, budget))
        ranks = [match.schema.rank(match.priority, match.values) for match in matches]
        moves = [moves[at] for at in sorted(range(len(moves)), key=ranks.__getitem__)]
    prices = [move.match.schema.price(move.match.cost) for move in paced(moves, budget)]
    scale = lcm(*{price.denominator for price in prices})
    costs = [int(price * scale) for price in prices]
    return pack(grounding.facts, range(grounding.told), goals, moves, costs, axioms, needed, budget)


class Packed(ABC):
    """A packed task's space. A node is a set of literals: a state, or a goal still to be met."""

    def __init__(self, task: Task, budget: Budget) -> None:
        self.task = task
        self.budget = budget
        self._all_moves = (1 << len(task.moves)) - 1
        self.numbers = selection_of(range(len(task.moves)))
        self._labels = [(number, move.cost) for number, move in enumerate(task.moves)]
        self.has_equal_costs = len({move.cost for move in task.moves}) <= 1

    @abstractmethod
    def space(self) -> Space[int]: ...

    @abstractmethod
    def applicable(self, node: int) -> int:
        """The set of moves in a node's conflict set."""

    @abstractmethod
    def _results(self, node: int, number: int) -> Iterable[int]: ...

    @abstractmethod
    def _ends(self, node: int) -> tuple[int, int]:
        """The state and the goal between which a plan is still to be found."""

    @abstractmethod
    def _relaxed(self) -> DeleteRelaxation: ...

    def edges(self, node: int) -> list[Edge[int]]:
        labels = self._labels
        return [
            (result, labels[number][1], labels[number])
            for number in self.numbers(self.applicable(node))
            for result in self._results(node, number)
        ]

    def steps(self, node: int) -> list[Transition[int]]:
        matches = (
            (self.task.moves[label[0]].match, result) for result, _, label in self.edges(node)
        )
        return [
            Transition(match.priority, match.schema, match.values, match.cost, result)
            for match, result in matches
        ]

    def _successors(self, keeps_and_gains: Sequence[tuple[int, int]]) -> Callable[[int], list[int]]:
        if self.task.axioms or any(move.effects for move in self.task.moves):
            return lambda node: [edge[0] for edge in self.edges(node)]
        usable, select = self.applicable, selection_of(keeps_and_gains)
        return lambda node: [node & keeps | gains for keeps, gains in select(usable(node))]

    @cached_property
    def relaxation(self) -> DeleteRelaxation:
        return self._relaxed()

    @cached_property
    def cutter(self) -> LandmarkCut:
        return LandmarkCut(self.task, self.relaxation, self.budget)

    def bound(
        self, node: int, parent: Landmarks | None, move: tuple[int, int] | None
    ) -> Landmarks | None:
        return self.cutter.bound(*self._ends(node), parent, move)


class Progression(Packed):
    """Forward search: a node is a state, and a move applies if its preconditions hold there."""

    def __init__(self, task: Task, beside: Sequence[int] | None, budget: Budget) -> None:
        """`beside` has the literals that may hold with each, if they were worked out."""
        super().__init__(task, budget)
        self.beside = beside
        self._all_literals = (1 << task.size) - 1
        needs = (move.needs for move in paced(task.moves, budget))
        self._needing = union_of(transposed(needs, task.size))

    def space(self) -> Space[int]:
        goals, first = self.task.goals, self.task.goals[0]
        return Space(
            [self.task.start],
            (lambda state: state & first == first)
            if len(goals) == 1
            else (lambda state: any(state & goal == goal for goal in goals)),
            self._successors([(~move.removes, move.adds) for move in self.task.moves]),
            self.edges,
        )

    def applicable(self, node: int) -> int:
        return self._all_moves ^ self._needing(self._all_literals ^ node)

    def result(self, state: int, number: int) -> int:
        """The state after a move."""
        move = self.task.moves[number]
        if move.effects or self.task.axioms:
            self.budget.spend(0)
            return self.task.apply(state, move)
        return state & ~move.removes | move.adds

    def _results(self, node: int, number: int) -> tuple[int]:
        return (self.result(node, number),)

    @cached_property
    def goal(self) -> int:
        """The literals that the relaxed task must reach."""
        return self.task.goals[0] if len(self.task.goals) == 1 else self.relaxation.goal

    def _ends(self, node: int) -> tuple[int, int]:
        return node, self.goal

    def _relaxed(self) -> DeleteRelaxation:
        goals = self.task.goals
        return DeleteRelaxation(self.task, self.budget, goals if len(goals) > 1 else ())

    def relaxed_plan(self, state: int, compared: int = 1) -> tuple[RelaxedPlan | None, int]:
        """FF's relaxed plan, or None at a dead end, and the work that it took."""
        layers = self.relaxation.layers(state, self.goal)
        plan = self.relaxation.relaxed_plan(layers, state, self.goal, compared)
        return plan, _WORK_OF_A_PLAN + len(layers) * self._layer_work

    @cached_property
    def _layer_work(self) -> int:
        literals, operators = self.relaxation.all_literals.bit_length(), len(self.relaxation.needs)
        return 1 + literals * (4_000 + operators) // 120_000


def describer(task: Task, show_absent: bool) -> Callable[[int], tuple[Term, ...]]:
    facts, basic = task.facts, ~task.derived

    def describe(literals: int) -> tuple[Term, ...]:
        shown = [divmod(each, len(facts)) for each in members(literals & basic)]
        shown.sort(key=lambda each: (each[0], facts[each[1]][0], row_key(facts[each[1]][1])))
        terms = ((absent, fact_term(facts[at][0][0], facts[at][1])) for absent, at in shown)
        return tuple(
            Term("not", [term]) if absent else term
            for absent, term in terms
            if show_absent or not absent
        )

    return describe
