"""Finding a plan, and writing up the search as a result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

from thusly.compiler.loader import locate
from thusly.compiler.runtime import Solver
from thusly.core.budget import Budget, collector_paused
from thusly.core.errors import Error, LimitError
from thusly.core.source import Source
from thusly.core.terms import Key
from thusly.core.values import Term
from thusly.planning.code import PlanningCode
from thusly.planning.lifted import Lifted
from thusly.planning.schemas import total_cost
from thusly.planning.search import State
from thusly.planning.strategies import (
    Describe,
    PathReader,
    StrategyRunner,
    conflict_set,
    goal_terms,
    taken,
)
from thusly.results.cycle import Cycle
from thusly.results.plan import LazySequence, Plan, Replay, Trace
from thusly.store import Store
from thusly.syntax.conditions import Condition
from thusly.syntax.model import Rules


class Planner:
    """Holds a program's compiled moves, and no state of any knowledge base."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._codes: dict[frozenset[Key], PlanningCode] = {}

    def _code(self, store: Store) -> PlanningCode:
        mixed = frozenset(filter(store.told, self._rules.definitions))
        if mixed not in self._codes:
            self._codes[mixed] = PlanningCode(self._rules, mixed)
        return self._codes[mixed]

    def plan(
        self,
        store: Store,
        solver_for: Callable[[Store], Solver],
        goal: Sequence[Condition],
        *,
        direction: str = "forward",
        strategy: str = "shortest",
        budget: Budget,
    ) -> Plan:
        began, attempts = perf_counter(), None
        with collector_paused():
            try:
                attempts = StrategyRunner(
                    Lifted(self._code(store), store, solver_for, goal, budget), budget
                )
                search = attempts.forward if direction == "forward" else attempts.backward
                route = search(goal, strategy)
                explored = _explored(attempts)
                if route.path is None:
                    outcome = _impossible(attempts, route, goal, len(explored))
                else:
                    outcome = _found(route, direction, strategy)
            except LimitError as error:
                explored = _explored(attempts)
                outcome = _gave_up(attempts, goal, error.message, error.hint)
            except MemoryError:
                explored = _explored(attempts)
                outcome = {"status": "limit", "message": "the search ran out of memory"}
            except Error as error:
                locate(error)
                raise
        seconds = perf_counter() - began
        return Plan(**outcome, explored=explored, expanded=len(explored), seconds=seconds)

    def validate(
        self,
        store: Store,
        solver_for: Callable[[Store], Solver],
        goal: Sequence[Condition],
        source: Source,
        budget: Budget,
    ) -> Replay:
        from thusly.planning.validation import replay

        try:
            return replay(Lifted(self._code(store), store, solver_for, goal, budget), goal, source)
        except Error as error:
            locate(error)
            raise


def _found(route: PathReader, direction: str, strategy: str) -> dict[str, Any]:
    path, describe, choices = route.path or [], route.describe, [*taken(route, strategy)]
    actions = [step.schema.action(step.values) for step, _ in choices]
    rows = [(rivals, step.schema.production.name) for step, rivals in choices]

    def cycle(number: int) -> Cycle:
        if number == len(rows):
            return Cycle(number, describe(path[number]), (), None)
        return Cycle(number, describe(path[number]), *rows[number], actions[number])

    return {
        "status": "found",
        "steps": tuple(actions if direction == "forward" else reversed(actions)),
        "cost": total_cost(step for step, _ in choices),
        "cycles": Trace(len(path), cycle),
    }


def _impossible(
    attempts: StrategyRunner, route: PathReader, goal: Sequence[Condition], expanded: int
) -> dict[str, Any]:
    from thusly.planning.diagnosis import diagnose

    cycles = _first_row(route, goal)
    message, unreached = diagnose(attempts, goal, expanded)
    return {"status": "impossible", "cycles": cycles, "message": message, "unreached": unreached}


def _gave_up(
    attempts: StrategyRunner | None, goal: Sequence[Condition], message: str, hint: str | None
) -> dict[str, Any]:
    cycles = _first_row(attempts.route if attempts else None, goal)
    return {"status": "limit", "cycles": cycles, "message": message, "hint": hint}


def _first_row(route: PathReader | None, goal: Sequence[Condition]) -> Trace:
    if route is None or not route.starts:
        row = Cycle(0, goal_terms(goal), (), None)
    else:
        try:
            names = conflict_set(route.steps(route.starts[0]))
        except LimitError:
            names = ()
        row = Cycle(0, route.describe(route.starts[0]), names, None)
    return Trace(1, lambda _: row)


def _explored(attempts: StrategyRunner | None) -> Sequence[tuple[Term, ...]]:
    searches: list[tuple[list[State], Describe]] = attempts.explored if attempts else []

    def state(number: int) -> tuple[Term, ...]:
        for states, describe in searches:
            if number < len(states):
                return describe(states[number])
            number -= len(states)
        raise IndexError(number)

    return LazySequence(sum(len(states) for states, _ in searches), state)
