"""Running one strategy for one goal, on whichever form of the task suits it: lifted or packed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from thusly.compiler.loader import locate
from thusly.core import limits
from thusly.core.budget import Budget, with_culprits
from thusly.core.cells import freeze
from thusly.core.errors import Error, LimitError
from thusly.core.values import Term, fact_term
from thusly.planning import search
from thusly.planning.lifted import Lifted, gap
from thusly.planning.pacing import paced
from thusly.planning.schemas import Transition
from thusly.planning.search import Search, Space, State
from thusly.planning.search_run import Describe, PathReader, SearchRun
from thusly.planning.strategies import Strategy
from thusly.planning.successors import LiftedState
from thusly.results.plan import LazySequence
from thusly.results.search import Amount
from thusly.syntax.conditions import Condition, Match, Not, Remove

if TYPE_CHECKING:
    from thusly.planning.grounding import Grounding
    from thusly.planning.packed import Packed

# So many states are tried without grounding, before that is paid for.
_LIFTED_PROBE = 2_000
_MOST_FACTS_KEPT_WHOLE = 100
_MOST_MOVES = 200_000
_MOST_MOVES_IF_ENDLESS = 30_000
# Past these sizes of table, joins are quicker than bit sets, and mutexes cost more than they save.
_MOST_FORWARD_BITS = 2 * 10**8
_MOST_MUTEX_BITS = 2 * 10**7
_MOST_BACKWARD_BITS = 10**9

_RELAXED = (
    "Backward planning first tries the rules on every fact that could hold if nothing were "
    "removed; forward planning does not."
)


@dataclass
class StrategyRunner:
    """Searches from one start. `route` and `runs` tell of the latest goal, even if cut short.

    The last of `runs` is the search that settled it.
    """

    lifted: Lifted
    budget: Budget
    route: PathReader[Any] | None = None
    runs: list[SearchRun[Any]] = field(default_factory=list)

    def forward(
        self,
        goal: Sequence[Condition],
        strategy: Strategy,
        estimate: Callable[[LiftedState], Amount] | None = None,
        thorough: bool = True,
    ) -> PathReader[LiftedState]:
        """If `thorough`, a goal that is ruled out at once still shows what can be reached."""
        lifted = self.lifted
        route = self.route = PathReader(lifted.describe, lifted.steps, [lifted.start])
        space = lifted.space(goal, strategy.in_order)
        if strategy.packs_states and _has_many_facts(lifted):
            route.path = self._search_compactly(space, strategy)
            return route
        run = SearchRun(space, route.steps, route.describe, estimate=estimate)
        self.runs = [run]
        plain = strategy.lifted(run, lifted.code.has_equal_costs, lambda: lifted.distance(goal))
        # Where a state is one fact, a heuristic costs as much as the search that it would guide.
        if not (strategy.in_order or lifted.layout.is_token or space.is_goal(lifted.start)):
            probed = lifted.code.invents_values and self._finish(plain, run, _LIFTED_PROBE)
            if not probed and (settled := self._forward_packed(goal, strategy, route)) is not None:
                if not settled and thorough:
                    self._finish(plain, run, _LIFTED_PROBE)
                return route
        self._finish(plain, run)
        route.path = run.log.path
        return route

    def _search_compactly(
        self, space: Space[LiftedState], strategy: Strategy
    ) -> Sequence[LiftedState] | None:
        from thusly.planning.state_packing import Compactor, CompactState

        lifted, compactor = self.lifted, Compactor(self.lifted.layout)
        pack, unpack, facts = compactor.pack, compactor.unpack, lifted.describe

        def steps(node: CompactState) -> list[Transition[CompactState]]:
            return [step.to(pack(step.successor)) for step in lifted.steps(unpack(node))]

        run = SearchRun(compactor.space(space), steps, lambda node: facts(unpack(node)))
        self.runs = [run]
        self._finish(strategy.lifted(run, lifted.code.has_equal_costs, lambda: lambda _: 0), run)
        nodes = run.log.path
        return None if nodes is None else LazySequence(len(nodes), lambda at: unpack(nodes[at]))

    def backward(self, goal: Sequence[Condition], strategy: Strategy) -> PathReader[Any]:
        lifted, layout = self.lifted, self.lifted.layout
        for condition in (*lifted.code.conditions, *goal):
            lifted.code.influence.unfolded([condition])
        if lifted.goal_test(goal)(lifted.start):
            describe = lifted.describe if layout.is_token else lambda _: goal_terms(goal)
            run = SearchRun(lifted.space(goal, in_order=True), lifted.steps, describe)
            self.runs, run.log.path = [run], [lifted.start]
            return PathReader(describe, lifted.steps, [lifted.start], [lifted.start])
        if not layout.is_token:
            return self._backward_packed(goal, strategy)
        from thusly.planning.single_fact import SingleFactRegression

        space, steps = SingleFactRegression(lifted).space(goal, strategy.in_order)
        route = self.route = PathReader(lifted.describe, steps, space.starts)
        run = SearchRun(space, steps, lifted.describe)
        self.runs = [run]
        [[start]] = layout.slots(lifted.start)
        cells = list(enumerate(start))

        def distance(row: Any) -> int:
            return gap(row, cells)

        self._finish(strategy.lifted(run, lifted.code.has_equal_costs, lambda: distance), run)
        route.path = run.log.path
        return route

    def _finish(self, running: Search, run: SearchRun[State], most: int | None = None) -> bool:
        try:
            return search.finish(running, run.log, self.budget, most)
        except LimitError as error:
            try:
                explored = run.log.decisive.explored
                latest = [step.schema for node in explored[-1:] for step in run.steps(node)]
            except LimitError:
                latest = []
            raise with_culprits(error, self.lifted.code.rule_names(latest)) from None

    @cached_property
    def _grounding(self) -> Grounding | None:
        """The ground task, unless that is too large or needs what only real states can give."""
        from thusly.planning.grounding import Grounding

        most = _MOST_MOVES_IF_ENDLESS if self.lifted.code.invents_values else _MOST_MOVES
        try:
            return Grounding(self.lifted, min(most, limits.MOVES.value) or 1, with_axioms=True)
        except Error:
            self.budget.spend(0)
            return None

    def _forward_packed(
        self, goal: Sequence[Condition], strategy: Strategy, route: PathReader[LiftedState]
    ) -> bool | None:
        """Whether it took a search to settle the task, or None if the task cannot be packed."""
        from thusly.planning.mutexes import companions, without_mutexes
        from thusly.planning.packed import Progression, describer, packed_task

        if (grounding := self._grounding) is None:
            return None
        try:
            task = packed_task(grounding, grounding.goals(goal), _MOST_FORWARD_BITS, in_order=False)
        except Error:
            self.budget.spend(0)
            return None
        beside = None
        if task.size * len(task.moves) < _MOST_MUTEX_BITS:
            beside = companions(task, self.budget)
            task = without_mutexes(task, beside)
        if not task.goals:
            return False
        packed = Progression(task, beside, self.budget)
        run = self._packed_search(packed, strategy, describer(task, False), self.lifted)
        if (path := run.log.decisive.path) is not None:
            self._follow(PathReader(run.describe, run.steps, (), path), route)
        return True

    def _follow(self, packed: PathReader[int], route: PathReader[LiftedState]) -> None:
        """Make a packed plan's moves on whole states. Of moves alike, the first cheapest wins."""
        states, choices = [self.lifted.start], []
        for step in paced(packed.taken(cheapest=True), self.budget, 1):
            matches = [Transition(*each) for each in self.lifted.matches(states[-1])]
            wanted = step.instance()
            states.append(next(each.successor for each in matches if each.instance() == wanted))
            alike = (each for each in matches if each.successor == states[-1])
            choices.append(min(alike, key=_cheapest_then_first).to(None))
        route.path, route.choices = states, choices

    def _backward_packed(self, goal: Sequence[Condition], strategy: Strategy) -> PathReader[int]:
        from thusly.planning.grounding import Grounding
        from thusly.planning.mutexes import companions, without_mutexes
        from thusly.planning.packed import describer, packed_task
        from thusly.planning.regression import Regression

        try:
            grounding = Grounding(self.lifted)
        except Error as error:
            locate(error)
            problem = replace(error.problems[0], hint=f"{error.hint or ''} {_RELAXED}".lstrip())
            raise (LimitError if isinstance(error, LimitError) else Error).of([problem]) from None
        task = packed_task(grounding, grounding.goals(goal), _MOST_BACKWARD_BITS, in_order=True)
        beside = companions(task, self.budget)
        packed = Regression(without_mutexes(task, beside), beside, self.budget)
        route = self.route = PathReader(describer(task, True), packed.steps, packed.task.goals)
        route.path = self._packed_search(packed, strategy, route.describe).log.decisive.path
        return route

    def _packed_search(
        self,
        packed: Packed,
        strategy: Strategy,
        describe: Describe[int],
        whole: Lifted | None = None,
    ) -> SearchRun[int]:
        run = SearchRun(packed.space(), packed.steps, describe, whole=whole)
        self.runs.append(run)
        self._finish(strategy.packed(run, packed), run)
        return run


def _cheapest_then_first(step: Transition[LiftedState]) -> tuple[Any, ...]:
    return step.price(), step.schema.rank(step.priority, step.values)


def _has_many_facts(lifted: Lifted) -> bool:
    """Whether states are, or as facts are added may come to be, too large to keep whole."""
    layout = lifted.layout
    if len(layout.registers) == len(layout.fluents):
        return False
    if sum(map(len, lifted.layout.slots(lifted.start))) > _MOST_FACTS_KEPT_WHOLE:
        return True
    written = [each for schema in lifted.code.schemas for each in schema.written()]
    removed = {each.key for each in written if isinstance(each, Remove)}
    return any(key[1] and key not in removed for key in layout.fluents)


def goal_terms(goal: Sequence[Condition]) -> tuple[Term, ...]:
    """The facts that a goal asks for or rules out, as it was written."""
    terms = []
    for condition in goal:
        parts = condition.conditions if isinstance(condition, Not) else (condition,)
        if len(parts) == 1 and isinstance(parts[0], Match):
            fact = fact_term(parts[0].key[0], tuple(map(freeze, parts[0].args)))
            terms.append(fact if parts[0] is condition else Term("not", [fact]))
    return tuple(terms)
