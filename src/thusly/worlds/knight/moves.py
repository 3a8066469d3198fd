"""The board's facts go to the planner, and its trace comes back as squares."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from thusly.api import KnowledgeBase
from thusly.core.errors import Error
from thusly.core.values import Term, show
from thusly.results.comparison import Comparison
from thusly.results.plan import LazySequence, Plan
from thusly.results.search import SearchNode
from thusly.worlds.knight.journey import Journey, KnightCycle
from thusly.worlds.reading import check_side
from thusly.worlds.rulebook import Rulebook

_ALL_VISITED = "not unvisited(_)"


def knight_rules(size: int | None = None, *, tour: bool = False) -> Rulebook:
    """The sixteen productions when no size is given, and otherwise one general rule."""
    name = "tour" if tour else "knight" if size is None else "general"
    return Rulebook.built_in("knight", f"{name}.rules")


class Knight:
    """A knight on a square board. With no `size` it is the 3×3 board of the sixteen productions.

    The `budget` of a search is its `max_steps`, `timeout` and `progress`.
    """

    def __init__(self, size: int | None = None, rules: Rulebook | None = None) -> None:
        self.size = 3 if size is None else size
        check_side(self.size, 1, "board")
        self._squares = range(1, self.size**2 + 1)
        self.path_rules = rules or knight_rules(size)
        self.tour_rules = rules or knight_rules(size, tour=True)

    def path(
        self, start: int, goal: int, mode: str = "forward", strategy: str = "first", **budget: Any
    ) -> Journey:
        self._check_square(goal)
        rules = self.path_rules

        def search(direction: Any) -> Plan:
            kb = self._place(rules, start)
            return kb.plan(f"at({goal})", direction=direction, strategy=strategy, **budget)

        plan = search(mode)
        cycles = self._cycles(rules, plan, goal)
        path = [self._current(rules, state) for state in plan.states]
        message = plan.message
        if plan.status == "impossible":
            reasons = []
            for direction, reason in (
                ("forward", f"no rule matches on square {start}"),
                ("backward", f"no rule leads to square {goal}"),
            ):
                try:
                    first_row = (plan if direction == mode else search(direction)).cycles[0]
                except Error:
                    continue  # Edited rules need not work in the other direction.
                if not first_row.conflict_set:
                    reasons.append(reason)
            message = ", and ".join(reasons) or "every square that the rules lead to was tried"
        ordered = tuple(path if mode == "forward" else reversed(path))
        return Journey(
            plan.status, mode, strategy, self.size, start, goal, ordered, cycles,
            plan.expanded, plan.seconds, message, plan.hint,
            plan.search.labelled(_square_label, _move_label), plan.backed_up, plan.notice,
        )  # fmt: skip

    def tour(self, start: int = 1, strategy: str = "first", **budget: Any) -> Journey:
        """Visit every square once."""
        rules, kb = self.tour_rules, self._place_for_tour(start)
        plan = kb.plan(_ALL_VISITED, strategy=strategy, **budget)
        message = plan.message
        if plan.status == "impossible":
            message = self._why_no_tour(kb, plan, start)
        # From the actions, as reading every cycle's unvisited squares would be quadratic.
        path = (start, *map(self._landing, plan.steps)) if plan.status == "found" else ()
        return Journey(
            plan.status, "forward", strategy, self.size, start, None, path,
            self._cycles(rules, plan, None), plan.expanded, plan.seconds, message, plan.hint,
            plan.search.labelled(_square_label, _move_label), plan.backed_up, plan.notice,
        )  # fmt: skip

    def compare(
        self,
        start: int,
        goal: int | None,
        strategies: str | Iterable[str],
        mode: str = "forward",
        **budget: Any,
    ) -> Comparison:
        """How each strategy does on one path or, with no goal, on a tour."""
        if goal is None:
            return self._place_for_tour(start).compare(strategies, _ALL_VISITED, **budget)
        self._check_square(goal)
        kb = self._place(self.path_rules, start)
        return kb.compare(strategies, f"at({goal})", direction=mode, **budget)

    def _place_for_tour(self, start: int) -> KnowledgeBase:
        rules = self.tour_rules
        rules.require({("unvisited", 1): "the squares that a tour has yet to visit"})
        kb = self._place(rules, start)
        kb.add_all("unvisited", [(square,) for square in self._squares if square != start])
        if rules.program.defines("start", 1):
            kb.add("start", start)
        return kb

    def _place(self, rules: Rulebook, start: int) -> KnowledgeBase:
        self._check_square(start)
        rules.require({("at", 1): "the knight's square"})
        rules.require_productions()
        if self.size != 3:
            rules.require({("size", 1): "which a board other than 3 by 3 needs"})
        kb = rules.program.start()
        if rules.program.defines("size", 1):
            kb.add("size", self.size)
        kb.add("at", start)
        return kb

    def _check_square(self, square: int) -> None:
        if square not in self._squares:
            raise Error(
                f"there is no square {square} on the {self.size} by {self.size} board",
                hint=f"Squares are numbered 1 to {self.size**2}, row by row from the top left.",
            )

    def _why_no_tour(self, kb: KnowledgeBase, plan: Plan, start: int) -> str:
        if self.tour_rules.program.defines("wrong_colour", 0) and kb.holds(
            "wrong_colour", direction="forward"
        ):
            return "every jump changes colour, so a tour of an odd board starts on an odd square"
        if not plan.cycles[0].conflict_set:
            return f"no rule matches on square {start}"
        return "every way to go on ends with a square left unvisited"

    def _cycles(self, rules: Rulebook, plan: Plan, goal: int | None) -> Sequence[KnightCycle]:
        def row(number: int) -> KnightCycle:
            cycle = plan.cycles[number]
            current = self._current(rules, cycle.memory)
            shown = KnightCycle(cycle.cycle, current, goal, cycle.conflict_set, cycle.fired)
            return shown.resolved_as(cycle)

        return LazySequence(len(plan.cycles), row)

    def _current(self, rules: Rulebook, memory: Sequence[Term]) -> int:
        places = [fact for fact in memory if fact.functor == "at"]
        match places:
            case [Term("at", (int(square),))] if square in self._squares:
                return square
        raise rules.mistake(
            f"these rules lead to {show(places[:5])}, where the knight is not on one square",
            f"Each rule must leave one at(Square) fact, from 1 to {self.size**2}.",
        )

    def _landing(self, action: Term) -> int:
        match action.args:
            case (*_, int(square)) if square in self._squares:
                return square
        raise self.tour_rules.mistake(
            f"the action `{action}` does not say where the knight lands",
            "Name each action move(From, To).",
        )


def _square_label(node: SearchNode) -> str | None:
    places = [fact.args for fact in node.state if fact.functor == "at"]
    return f"square {show(places[0][0])}" if len(places) == 1 and places[0] else None


def _move_label(node: SearchNode) -> str | None:
    return f"rule {node.rule}" if isinstance(node.rule, int) else None
