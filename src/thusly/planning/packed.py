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
from thusly.planning.heuristics.ff import DeleteRelaxation, Layers
from thusly.planning.heuristics.lm_cut import LandmarkCut, Landmarks
from thusly.planning.schemas import Transition
from thusly.planning.search import Advice, Edge, Space
from thusly.planning.task import GroundFact, Literals, Task, pack, relevant_moves


def packed_task(
    grounding: Grounding, goals: Sequence[Literals], most_bits: int, in_order: bool
) -> Task:
    """Tables have a bit for each pair of a literal with a move or a literal."""
    moves, needed = relevant_moves(grounding.moves, goals)
    if len(needed) * (len(moves) + len(needed)) > most_bits:
        raise LimitError(
            f"{len(needed):,} facts and {len(moves):,} moves are too many to regress",
            hint="Plan forward.",
        )
    if in_order:
        moves.sort(key=lambda move: move.match.schema.rank(move.match.priority, move.match.values))
    prices = [move.match.schema.price(move.match.cost) for move in moves]
    scale = lcm(*{price.denominator for price in prices})
    costs = [int(price * scale) for price in prices]
    return pack(grounding.facts, range(grounding.told), goals, moves, costs, needed)


class Packed(ABC):
    """A packed task's space. A node is a set of literals: a state, or a goal still to be met."""

    def __init__(self, task: Task, budget: Budget) -> None:
        self.task = task
        self._budget = budget
        self._all_moves = (1 << len(task.moves)) - 1
        self._numbers = selection_of(range(len(task.moves)))
        self._labels = [(number, move.cost) for number, move in enumerate(task.moves)]
        self.has_equal_costs = len({move.cost for move in task.moves}) <= 1

    @abstractmethod
    def space(self) -> Space[int]: ...

    @abstractmethod
    def _usable(self, node: int) -> int:
        """The set of moves in a node's conflict set."""

    @abstractmethod
    def _results(self, node: int, number: int) -> Iterable[int]: ...

    @abstractmethod
    def _ends(self, node: int) -> tuple[int, int]:
        """The state and the goal between which a plan is still to be found."""

    @abstractmethod
    def _relaxed(self) -> DeleteRelaxation: ...

    @abstractmethod
    def _layers(self, node: int) -> Layers: ...

    def edges(self, node: int) -> list[Edge[int]]:
        labels = self._labels
        return [
            (result, labels[number][1], labels[number])
            for number in self._numbers(self._usable(node))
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
        if any(move.effects for move in self.task.moves):
            return lambda node: [edge[0] for edge in self.edges(node)]
        usable, select = self._usable, selection_of(keeps_and_gains)
        return lambda node: [node & keeps | gains for keeps, gains in select(usable(node))]

    @cached_property
    def relaxation(self) -> DeleteRelaxation:
        return self._relaxed()

    @cached_property
    def cutter(self) -> LandmarkCut:
        return LandmarkCut(self.task, self.relaxation, self._budget)

    def bound(
        self, node: int, parent: Landmarks | None, move: tuple[int, int] | None
    ) -> Landmarks | None:
        return self.cutter.bound(*self._ends(node), parent, move)

    def adviser(self, space: Space[int]) -> Callable[[int], Advice[int] | None]:
        """The length of a relaxed plan, whose moves are preferred.

        A successor is novel if it has a literal not yet met at that length. Trying those leads off
        a plateau (Lipovetzky and Geffner, 2017).
        """
        met: dict[int, int] = {}

        def advise(node: int) -> Advice[int] | None:
            plan = self.relaxation.relaxed_plan(self._layers(node), *self._ends(node))
            if plan is None:
                return None
            helpful = self._numbers(plan & self._usable(node))
            preferred = [each for move in helpful for each in self._results(node, move)]
            successors, novel = list(space.successors(node)), []
            length = plan.bit_count()
            literals = met.get(length, 0) | node
            for each in (*preferred, *successors):
                if each & ~literals:
                    literals |= each
                    novel.append(each)
            met[length] = literals
            return length, preferred, novel, successors

        return advise


class Progression(Packed):
    """Forward search: a node is a state, and a move applies if its preconditions hold there."""

    def __init__(self, task: Task, budget: Budget) -> None:
        super().__init__(task, budget)
        self._all_literals = (1 << task.size) - 1
        self._needing = union_of(transposed((move.needs for move in task.moves), task.size))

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

    def _usable(self, node: int) -> int:
        return self._all_moves ^ self._needing(self._all_literals ^ node)

    def _results(self, node: int, number: int) -> tuple[int]:
        move = self.task.moves[number]
        return (self.task.apply(node, move) if move.effects else node & ~move.removes | move.adds,)

    def _ends(self, node: int) -> tuple[int, int]:
        return node, self.task.goals[0] if len(self.task.goals) == 1 else self.relaxation.goal

    def _relaxed(self) -> DeleteRelaxation:
        return DeleteRelaxation(self.task, self.task.goals if len(self.task.goals) > 1 else ())

    def _layers(self, node: int) -> Layers:
        return self.relaxation.layers(*self._ends(node))


def describer(facts: Sequence[GroundFact], show_absent: bool) -> Callable[[int], tuple[Term, ...]]:
    def describe(literals: int) -> tuple[Term, ...]:
        shown = [divmod(each, len(facts)) for each in members(literals)]
        shown.sort(key=lambda each: (each[0], facts[each[1]][0], row_key(facts[each[1]][1])))
        terms = ((absent, fact_term(facts[at][0][0], facts[at][1])) for absent, at in shown)
        return tuple(
            Term("not", [term]) if absent else term
            for absent, term in terms
            if show_absent or not absent
        )

    return describe
