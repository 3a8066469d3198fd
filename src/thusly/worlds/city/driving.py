"""The city's facts go to the planner, and its plan comes back as dblocks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from thusly.api import KnowledgeBase
from thusly.core.errors import Error, Problem
from thusly.core.values import Term, show
from thusly.results.comparison import Comparison
from thusly.results.plan import LazySequence, Plan
from thusly.results.search import SearchNode
from thusly.worlds.city.grid import DIRECTIONS, Dblock, Position
from thusly.worlds.city.picture import city_svg
from thusly.worlds.city.route import CityCycle, Route
from thusly.worlds.city.walls import dead_end
from thusly.worlds.reading import check_side
from thusly.worlds.rulebook import Rulebook
from thusly.worlds.wording import listed

_POSITION_FACT = re.compile(r"\bat\((\d+),(\d+)\)")


def city_rules() -> Rulebook:
    return Rulebook.built_in("city", "city.rules")


class City:
    """A grid of `size` streets and `size` avenues, with some dblocks closed."""

    def __init__(
        self, size: int = 10, closed: Iterable[Dblock] = (), rules: Rulebook | None = None
    ) -> None:
        check_side(size, 1, "city")
        self.size = size
        self.closed = frozenset(closed)
        self.rules = rules or city_rules()
        self.rules.require({("at", 2): "the car's street and avenue"})
        self.rules.require_productions()
        neighbours = list(pairwise(range(size)))
        self._facts: dict[tuple[str, int], Sequence[tuple[Any, ...]]] = {
            ("next_street", 2): neighbours,
            ("next_avenue", 2): neighbours,
            ("closed", 3): list(map(tuple, self.closed)),
        }

    def _repr_svg_(self) -> str:
        return city_svg(self)

    def route(
        self,
        start: Position,
        goal: Position,
        mode: str = "forward",
        strategy: str = "shortest",
        **budget: Any,
    ) -> Route:
        """Plan a drive. `budget` is the `max_steps`, `timeout` and `progress` of each search."""
        plan = self._plan(start, goal, mode, strategy, budget)
        message, reachable = plan.message, frozenset[Position]()
        if plan.status == "impossible":
            reachable, approaches = (
                self._exhausted(plan)
                if side == mode
                else self._other_side(start, goal, side, budget)
                for side in ("forward", "backward")
            )
            message = dead_end(self.size, self.closed, start, goal, reachable, approaches)
        dblocks = self._dblocks(plan, start, goal, mode) if plan.status == "found" else ()
        return Route(
            plan.status,
            mode,
            strategy,
            start,
            goal,
            dblocks,
            LazySequence(len(plan.cycles), lambda row: self._cycle(plan, row)),
            LazySequence(len(plan.explored), lambda row: self._position(plan.explored[row])),
            plan.expanded,
            plan.seconds,
            message,
            plan.hint,
            reachable,
            plan.search.labelled(_state_label, _step_label),
            plan.backed_up,
            plan.notice and _with_positions(plan.notice),
            self.size,
            self.closed,
            self._closures_crossed(dblocks),
        )

    def _closures_crossed(self, dblocks: Sequence[Dblock]) -> tuple[Problem, ...]:
        crossed = [dblock for dblock in dblocks if dblock in self.closed]
        if not crossed:
            return ()
        which = "which is" if len(crossed) == 1 else "which are"
        message = f"this route drives along {listed(crossed)}, {which} closed"
        hint = "A rule keeps off closures with `not closed(Street, Avenue, Direction)`."
        return (Problem(message, self.rules.name, hint=hint, severity="warning"),)

    def compare(
        self,
        start: Position,
        goal: Position,
        strategies: str | Iterable[str],
        mode: str = "forward",
        **budget: Any,
    ) -> Comparison:
        """How each strategy does on one drive."""
        return self._placed(start, goal).compare(strategies, _at(goal), direction=mode, **budget)

    def _plan(
        self, start: Position, goal: Position, mode: Any, strategy: str, budget: dict[str, Any]
    ) -> Plan:
        kb = self._placed(start, goal)
        return kb.plan(_at(goal), direction=mode, strategy=strategy, **budget)

    def _placed(self, start: Position, goal: Position) -> KnowledgeBase:
        for position in (start, goal):
            if not position.on_grid(self.size):
                raise Error(f"{position} is not in the {self.size} by {self.size} city")
        kb = self.rules.program.start()
        for (name, arity), rows in (self._facts | {("destination", 2): [tuple(goal)]}).items():
            if self.rules.program.defines(name, arity):
                kb.add_all(name, rows)
        kb.add("at", *start)
        return kb

    def _exhausted(self, plan: Plan) -> frozenset[Position]:
        return frozenset(map(self._position, plan.explored))

    def _other_side(
        self, start: Position, goal: Position, mode: str, budget: dict[str, Any]
    ) -> frozenset[Position]:
        """What a search from the other end covers; nothing, if the rules do not work that way."""
        enough = {**budget, "max_steps": 10_000 + 50 * self.size**2}
        try:
            plan = self._plan(start, goal, mode, "shortest", enough)
            return self._exhausted(plan) if plan.status == "impossible" else frozenset()
        except Error:
            return frozenset()

    def _dblocks(
        self, plan: Plan, start: Position, goal: Position, mode: str
    ) -> tuple[Dblock, ...]:
        dblocks: list[Dblock] = []
        here = start
        for step in plan.steps:
            dblock = self._dblock(step)
            if dblock is None or dblock.start != here:
                fault = f"is not a dblock that leaves {here}"
                raise self._bad_action(plan, len(dblocks), mode, fault)
            dblocks.append(dblock)
            here = dblock.end
        if here != goal:
            if not dblocks:
                hint = "The city tells at/2 itself: take such facts out of the rules."
                raise self.rules.mistake(f"these rules start the car at {goal} as well", hint)
            raise self._bad_action(plan, len(dblocks) - 1, mode, f"does not lead to {goal}")
        return tuple(dblocks)

    def _dblock(self, action: Term) -> Dblock | None:
        match action.args:
            case (int(street), int(avenue), str(way)) if way in DIRECTIONS:
                dblock = Dblock(street, avenue, way)
                return dblock if dblock.end.on_grid(self.size) else None
        return None

    def _bad_action(self, plan: Plan, step: int, mode: str, fault: str) -> Error:
        cycle = plan.cycles[step if mode == "forward" else len(plan.steps) - 1 - step]
        return self.rules.mistake(
            f"the action `{plan.steps[step]}` {fault}",
            "Each rule must move the car one block, and name it: drive(Street, Avenue, Direction).",
            cycle.fired,
        )

    def _cycle(self, plan: Plan, row: int) -> CityCycle:
        cycle = plan.cycles[row]
        current = self._position(cycle.memory)
        shown = CityCycle(cycle.cycle, current, cycle.conflict_set, cycle.fired).resolved_as(cycle)
        shown.reason = cycle.reason and _with_positions(cycle.reason)
        return shown

    def _position(self, memory: Sequence[Term]) -> Position:
        places = [fact for fact in memory if fact.functor == "at"]
        match places:
            case [Term("at", (int(street), int(avenue)))]:
                if (position := Position(street, avenue)).on_grid(self.size):
                    return position
        raise self.rules.mistake(
            f"these rules lead to {show(places[:5])}, where the car is not at one position",
            "Each rule must leave one at(Street, Avenue) fact.",
        )


def _at(position: Position) -> str:
    return f"at({position.street}, {position.avenue})"


def _with_positions(text: str) -> str:
    """The text with each `at(3,1)` spelt as `(3 B)`."""
    return _POSITION_FACT.sub(lambda found: str(Position(int(found[1]), int(found[2]))), text)


def _state_label(node: SearchNode) -> str | None:
    return _with_positions(str(node.state[0])) if len(node.state) == 1 else None


def _step_label(node: SearchNode) -> str | None:
    return node.rule if isinstance(node.rule, str) else None
