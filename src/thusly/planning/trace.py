"""A plan's trace: for each step the conflict set, the winner, and why it won."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Generic

from thusly.core.values import from_cell
from thusly.planning.schemas import Transition, exact_sum
from thusly.planning.search import PathNode, State
from thusly.planning.search_run import PathReader, SearchRun
from thusly.results.cycle import Cycle, match_labels
from thusly.results.search import Amount


@dataclass
class Solution(Generic[State]):
    """A search that reached a goal, and the `choices` that led there from where it began."""

    run: SearchRun[State]
    choices: Sequence[Transition[Any]]

    @cached_property
    def path(self) -> Sequence[State]:
        return self.run.log.decisive.path or ()

    @cached_property
    def costs(self) -> list[Amount]:
        """The cost so far at each state of the path."""
        costs: list[Amount] = [0]
        for step in self.choices:
            costs.append(exact_sum([costs[-1], from_cell(step.cost)]))
        return costs

    @cached_property
    def cycle_of(self) -> dict[State, int]:
        return {state: number for number, state in enumerate(self.path)}

    @cached_property
    def first_moves(self) -> set[tuple[State | None, State]]:
        """Each pair of a parent and a child that the search went on from."""
        log = self.run.log
        return {*zip(log.parents.values(), log.parents, strict=True), *map(_move, log.taken)}

    def cost_to_go(self, number: int) -> Amount:
        return exact_sum([self.costs[-1], -self.costs[number]])


def _move(node: PathNode[State]) -> tuple[State | None, State]:
    return node.parent.state if node.parent else None, node.state


@dataclass(frozen=True, slots=True)
class SolutionCycle(Generic[State]):
    """One cycle of a solution. `name` gives a match of that cycle as its table does."""

    solution: Solution[State]
    number: int
    name: Callable[[Transition[Any]], str]

    @property
    def state(self) -> State:
        return self.solution.path[self.number]

    def rivals(self) -> tuple[list[Transition[State]], Transition[State], list[Transition[State]]]:
        """The steps that come before the winner, the winner, and those after it."""
        solution = self.solution
        steps = list(dict.fromkeys(solution.run.steps(self.state)))
        at = steps.index(solution.choices[self.number].to(solution.path[self.number + 1]))
        return steps[:at], steps[at], steps[at + 1 :]


Reason = Callable[[SolutionCycle[Any]], str]


def cycle_at(route: PathReader[State], solution: Solution[Any], why: Reason, number: int) -> Cycle:
    """A row of the trace of a plan that was found."""
    assert route.path is not None
    state = route.path[number]
    if number == len(solution.choices):
        return Cycle(number, route.describe(state), (), None)
    steps = {step.instance(): step for step in route.steps(state)}
    matches = {instance: step.match() for instance, step in steps.items()}

    @cache
    def labels() -> dict[object, str]:
        return dict(zip(matches, match_labels([*matches.values()]), strict=True))

    def name(step: Transition[Any]) -> str:
        label = labels()[step.instance()]
        return f"rule {label}" if label.isdigit() else label

    winner = solution.choices[number].match()
    return Cycle(
        number,
        route.describe(state),
        tuple(dict.fromkeys(step.rule for step in steps.values())),
        winner.rule,
        winner.step,
        tuple(matches.values()),
        why(SolutionCycle(solution, number, name)),
        winner,
    )


def first_cycle(route: PathReader[State], steps: Sequence[Transition[State]]) -> Cycle:
    """The one row of a search that found no plan."""
    matches = tuple({step.instance(): step.match() for step in steps}.values())
    rules = tuple(dict.fromkeys(match.rule for match in matches))
    return Cycle(0, route.describe(route.starts[0]), rules, None, matches=matches)
