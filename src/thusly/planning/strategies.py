"""The table of search strategies. The API, the commands and the workbench all read it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from thusly.core import limits
from thusly.core.errors import Error, did_you_mean
from thusly.planning import reasons, search, textbook
from thusly.planning.problem import SearchProblem
from thusly.planning.schemas import exact
from thusly.planning.search import Price, Search, SearchLog, Space, State
from thusly.planning.search_run import SearchRun
from thusly.planning.trace import Reason

if TYPE_CHECKING:
    from thusly.planning.packed import Packed

# So many states are expanded without a heuristic before one is paid for.
_BLIND_PROBE = 2_000

Distance = Callable[[], Callable[[State], int]]
"""Makes a guess at the distance to the goal that needs no grounding."""


@dataclass(frozen=True)
class Strategy(ABC):
    """A way to search for a plan, in either direction."""

    name: str
    title: str
    """Its name in a menu."""
    reason: Reason
    """Words why a step of its plan was chosen."""
    in_order: bool = False
    """Whether it tries all matches by priority, rule and values. If so it goes forward lifted."""
    uses_heuristic: bool = False
    """Whether it goes by the program's own heuristic."""
    uses_cost: bool = False
    backs_up: bool = True
    """Whether an expansion off the plan is a way tried and left, which a trace should show."""
    packs_states: bool = False
    """Whether its path may be so long that large states must be kept as bits."""

    @property
    def heading(self) -> str:
        """The title of a drawing of its search."""
        return f"Search with the strategy {self.name}"

    @abstractmethod
    def lifted(self, run: SearchRun[State], equal_costs: bool, distance: Distance[State]) -> Search:
        """Its search where moves are found by joins."""

    @abstractmethod
    def packed(self, run: SearchRun[int], packed: Packed) -> Search:
        """Its search of a ground task."""


class _Shortest(Strategy):
    """The strategy `shortest`: a plan of least cost."""

    def lifted(self, run: SearchRun[State], equal_costs: bool, distance: Distance[State]) -> Search:
        return _blind(run.space, run.log, equal_costs)

    def packed(self, run: SearchRun[int], packed: Packed) -> Search:
        return _race(packed, run.space, run.log)


class _First(Strategy):
    """The strategy `first`: depth-first search, with moves in their written order."""

    def lifted(self, run: SearchRun[State], equal_costs: bool, distance: Distance[State]) -> Search:
        return search.depth_first(run.space, run.log)

    def packed(self, run: SearchRun[int], packed: Packed) -> Search:
        return search.depth_first(run.space, run.log)


class _Greedy(Strategy):
    """The strategy `greedy`: satisficing search, led by a heuristic."""

    def lifted(self, run: SearchRun[State], equal_costs: bool, distance: Distance[State]) -> Search:
        return search.nearest_first(run.space, run.log, distance())

    def packed(self, run: SearchRun[int], packed: Packed) -> Search:
        from thusly.planning.packed import Progression

        if isinstance(packed, Progression):
            from thusly.planning.portfolio import greedy_portfolio

            return greedy_portfolio(packed, run.log)
        from thusly.planning.regression import Regression

        assert isinstance(packed, Regression)
        return search.preferred_first(run.space, run.log, packed.adviser(run.space))


@dataclass(frozen=True, kw_only=True)
class _Textbook(Strategy):
    """A search that is the same on every form of a task."""

    function: Callable[[SearchProblem[Any]], Search]
    repeats: search.Repeats
    in_order: bool = True

    @property
    def heading(self) -> str:
        return f"{self.title} search"

    def lifted(self, run: SearchRun[State], equal_costs: bool, distance: Distance[State]) -> Search:
        return self._search(run)

    def packed(self, run: SearchRun[int], packed: Packed) -> Search:
        return self._search(run)

    def _search(self, run: SearchRun[State]) -> Search:
        def h(state: State) -> Price:
            return exact(run.estimate(state)) if run.estimate else 0

        run.log.repeats = self.repeats
        return self.function(
            SearchProblem(run.space.starts, run.space.is_goal, run.steps, h, run.log)
        )


STRATEGIES: dict[str, Strategy] = {
    each.name: each
    for each in (
        _Shortest("shortest", "Shortest", reasons.on_cheapest_plan, uses_cost=True, backs_up=False),
        _First("first", "First", reasons.first_match, in_order=True, packs_states=True),
        _Greedy("greedy", "Greedy", reasons.on_first_path),
        _Textbook(
            "bfs",
            "Breadth-first",
            reasons.on_shallowest_path,
            function=textbook.breadth_first_search,
            repeats="first",
        ),
        _Textbook(
            "dfs",
            "Depth-first",
            reasons.first_match,
            function=textbook.depth_first_search,
            repeats="stack",
        ),
        _Textbook(
            "ids",
            "Iterative deepening",
            reasons.first_within_depth,
            function=textbook.iterative_deepening_search,
            repeats="path",
        ),
        _Textbook(
            "ucs",
            "Uniform-cost",
            reasons.least_cost,
            function=textbook.uniform_cost_search,
            repeats="cheapest",
            uses_cost=True,
        ),
        _Textbook(
            "astar",
            "A*",
            reasons.least_cost_plus_estimate,
            function=textbook.a_star_search,
            repeats="cheapest",
            uses_cost=True,
            uses_heuristic=True,
        ),
        _Textbook(
            "best",
            "Greedy best-first",
            reasons.least_estimate,
            function=textbook.greedy_best_first_search,
            repeats="first",
            uses_heuristic=True,
        ),
    )
}


def strategy_named(name: object) -> Strategy:
    if not isinstance(name, str) or name not in STRATEGIES:
        hint = did_you_mean(str(name), STRATEGIES) or f"It is one of {', '.join(STRATEGIES)}."
        raise Error(f"there is no strategy `{name!s:.40}`", hint=hint)
    return STRATEGIES[name]


def _blind(space: Space[State], log: SearchLog[State], has_equal_costs: bool) -> Search:
    return (search.breadth_first if has_equal_costs else search.cheapest_first)(space, log)


def _guided(packed: Packed, space: Space[int], log: SearchLog[int]) -> Search:
    return search.a_star(space, log, packed.bound)


def _race(packed: Packed, space: Space[int], log: SearchLog[int]) -> Search:
    """A blind search and A* take turns, as nothing tells beforehand if the heuristic will pay.

    Turns are measured in work and not in time, so the winner and its plan never vary.
    """
    log.rival = SearchLog()
    guided = _guided(packed, space, log.rival)
    blind_weight = 1 if packed.has_equal_costs else 3
    most_states = limits.STATES.value // 2
    expanded, lead = 0, _BLIND_PROBE
    for _ in _blind(space, log, packed.has_equal_costs):
        yield
        expanded += blind_weight
        if expanded > lead:
            if len(log.parents) > most_states:
                log.concede()
                yield from guided
                return
            passes = packed.cutter.passes
            if next(guided, True):
                log.concede()
                return
            yield
            lead += 4 + packed.cutter.passes - passes
