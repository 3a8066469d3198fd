"""The planner: it runs a search, and writes it up as a result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from threading import RLock
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from thusly.compiler.loader import locate
from thusly.compiler.runtime import Solver
from thusly.core.budget import Budget, collector_paused
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.core.source import Source
from thusly.core.terms import Key
from thusly.core.values import Term, from_cell
from thusly.planning.code import PlanningCode
from thusly.planning.heuristics.declared import estimator, overestimate
from thusly.planning.lifted import Lifted
from thusly.planning.runner import StrategyRunner, goal_terms
from thusly.planning.schemas import Transition, distinct, total_cost
from thusly.planning.search_run import PathReader, SearchRun
from thusly.planning.strategies import Strategy
from thusly.planning.successors import LiftedState
from thusly.planning.trace import Solution, cycle_at, first_cycle
from thusly.results.cycle import Cycle, RuleMatch
from thusly.results.plan import LazySequence, Plan, Replay, Trace
from thusly.results.search import Amount, RecordedNodes, SearchTree
from thusly.store import Store
from thusly.syntax.conditions import Condition
from thusly.syntax.model import Rules

Read = TypeVar("Read")


class OpenMove(NamedTuple):
    """A move that can be made now, and what it changes. `facts` gives the state after it."""

    match: RuleMatch
    cost: Amount
    removed: list[tuple[Key, Row]]
    added: list[tuple[Key, Row]]
    facts: Callable[[], tuple[Term, ...]]


class Planner:
    """A program's compiled moves, with no state of any knowledge base."""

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
        is_forward: bool,
        strategy: Strategy,
        budget: Budget,
    ) -> Plan:
        began, runner, later = perf_counter(), None, _Afterwards(budget)
        heuristic = self._rules.heuristic if strategy.uses_heuristic and is_forward else None
        asked = [*goal, *(heuristic.conditions if heuristic else ())]
        runs: list[SearchRun[Any]] = []
        choices: Sequence[Transition[Any]] = ()
        with collector_paused():
            try:
                lifted = Lifted(self._code(store), store, solver_for, asked, budget)
                runner = StrategyRunner(lifted, budget)
                try:
                    if is_forward:
                        estimate = estimator(lifted, heuristic) if heuristic else None
                        route = runner.forward(goal, strategy, estimate)
                    else:
                        route = runner.backward(goal, strategy)
                finally:
                    runs = runner.runs
                if route.path is None:
                    plan = _impossible(runner, goal, len(_explored(runs)))
                else:
                    choices = _choices(runs[-1], route, strategy)
                    plan = _found(route, Solution(runs[-1], choices), strategy, is_forward, later)
            except LimitError as error:
                cycles = _first_row(runner.route if runner else None, goal)
                plan = Plan("limit", cycles=cycles, message=error.message, hint=error.hint)
            except MemoryError:
                plan = Plan("limit", message="the search ran out of memory")
            except Error as error:
                locate(error)
                raise
        explored = _explored(runs)
        return replace(
            plan,
            explored=explored,
            expanded=len(explored),
            seconds=perf_counter() - began,
            search=SearchTree(
                partial(later.read, _record, runs, choices, plan.status, len(explored)),
                strategy.heading + ", backward from the goal" * (not is_forward),
                strategy.uses_cost,
            ),
            backed_up=strategy.backs_up and len(explored) > len(choices),
            frontier=(runs[-1].log.largest_frontier if runs else 0) or None,
            notice=plan.notice or _without_heuristic(self._rules, strategy, is_forward),
        )

    def moves(
        self, store: Store, solver_for: Callable[[Store], Solver], budget: Budget
    ) -> list[OpenMove]:
        """The moves from the present facts, in the order that `first` tries them."""
        try:
            lifted = Lifted(self._code(store), store, solver_for, (), budget)
            steps = distinct(lifted.steps(lifted.start))
            return [_open_move(lifted, step) for step in steps]
        except Error as error:
            locate(error)
            raise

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


class _Afterwards:
    """Runs the rules again for the parts of a plan that are worked out only when they are read.

    Each reading has the plan's budget afresh. They take turns, as they share one view of the facts.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget, self._turn = budget, RLock()

    def read(self, function: Callable[..., Read], *arguments: object) -> Read:
        with self._turn, collector_paused():
            self._budget.restart()
            try:
                return function(*arguments)
            except Error as error:
                locate(error)
                raise


def _choices(
    run: SearchRun[Any], route: PathReader[Any], strategy: Strategy
) -> Sequence[Transition[Any]]:
    """The plan's steps, from the end where the search began."""
    if run.log.taken:
        return [node.step for node in run.log.taken[-1].path() if node.step]
    return route.choices or [*route.taken(cheapest=not strategy.in_order)]


def _found(
    route: PathReader[Any],
    solution: Solution[Any],
    strategy: Strategy,
    is_forward: bool,
    later: _Afterwards,
) -> Plan:
    steps = solution.choices if is_forward else solution.choices[::-1]
    path = route.path or ()
    cycle = partial(later.read, cycle_at, route, solution, strategy.reason)
    return Plan(
        "found",
        tuple(step.action() for step in steps),
        total_cost(solution.choices),
        Trace(len(steps) + 1, cycle),
        states=LazySequence(len(path), partial(later.read, lambda at: route.describe(path[at]))),
        notice=overestimate(solution) if solution.run.estimate else None,
        step_costs=tuple(from_cell(step.cost) for step in steps),
    )


def _impossible(runner: StrategyRunner, goal: Sequence[Condition], expanded: int) -> Plan:
    from thusly.planning.diagnosis import diagnose

    cycles = _first_row(runner.route, goal)
    message, unreached = diagnose(runner, goal, expanded)
    return Plan("impossible", cycles=cycles, message=message, unreached=unreached)


def _first_row(route: PathReader[Any] | None, goal: Sequence[Condition]) -> Trace:
    if route is None or not route.starts:
        row = Cycle(0, goal_terms(goal), (), None)
    else:
        try:
            steps = route.steps(route.starts[0])
        except LimitError:
            steps = []
        row = first_cycle(route, steps)
    return Trace(1, lambda _: row)


def _explored(runs: Sequence[SearchRun[Any]]) -> Sequence[tuple[Term, ...]]:
    parts = [(log.explored, run.describe) for run in runs for log in run.log.searches()]

    def state(number: int) -> tuple[Term, ...]:
        for states, describe in parts:
            if number < len(states):
                return describe(states[number])
            number -= len(states)
        raise IndexError(number)

    return LazySequence(sum(len(states) for states, _ in parts), state)


def _record(
    runs: Sequence[SearchRun[Any]],
    choices: Sequence[Transition[Any]],
    status: str,
    expanded: int,
    most: int,
) -> RecordedNodes:
    from thusly.planning.search_tree import record

    if not runs or not runs[-1].space.starts:
        return RecordedNodes(note="It ended before any node was made.")
    return record(runs[-1], choices, status == "impossible", expanded, most)


def _without_heuristic(rules: Rules, strategy: Strategy, is_forward: bool) -> str | None:
    if not strategy.uses_heuristic or (rules.heuristic and is_forward):
        return None
    cause = "A heuristic is used only going forward" if rules.heuristic else "There is no heuristic"
    return f"{cause}, so `{strategy.name}` took every estimate as 0."


def _open_move(lifted: Lifted, step: Transition[LiftedState]) -> OpenMove:
    step.price()  # Refuses a cost that a plan would.
    layout, state = lifted.layout, lifted.start
    removed, added = (
        layout.difference(state, step.successor),
        layout.difference(step.successor, state),
    )
    facts = partial(lifted.describe, step.successor)
    return OpenMove(step.match(), from_cell(step.cost), removed, added, facts)
