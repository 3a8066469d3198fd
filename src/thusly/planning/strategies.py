"""One search for one goal: which form of the task, and which search, suit it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from thusly.compiler.loader import locate
from thusly.core import limits
from thusly.core.budget import Budget, blaming
from thusly.core.cells import freeze
from thusly.core.errors import Error, LimitError
from thusly.core.values import Term, fact_term
from thusly.planning import search
from thusly.planning.lifted import Lifted, gap
from thusly.planning.schemas import Transition
from thusly.planning.search import Search, SearchTree, Space, State
from thusly.results.plan import LazySequence
from thusly.syntax.conditions import Condition, Match, Not, Remove

if TYPE_CHECKING:
    from thusly.planning.grounding import Grounding
    from thusly.planning.packed import Packed

Describe = Callable[[State], tuple[Term, ...]]
Transitions = Callable[[State], list[Transition]]

# So many states are tried without grounding, or without a heuristic, before either is paid for.
_LIFTED_PROBE = 2_000
_BLIND_PROBE = 2_000
_MOST_FACTS_KEPT_WHOLE = 100
_MOST_MOVES = 200_000
_MOST_MOVES_IF_ENDLESS = 30_000
# Past these sizes of table, joins are quicker than bit sets, and mutexes cost more than they save.
_MOST_FORWARD_BITS = 2 * 10**8
_MOST_MUTEX_BITS = 10**6
_MOST_BACKWARD_BITS = 10**9

_RELAXED = (
    "Backward planning first tries the rules on every fact that could hold if nothing were "
    "removed; forward planning does not."
)


@dataclass(slots=True)
class PathReader:
    """How to read a search's nodes. `path` is the plan, from where the search began."""

    describe: Describe
    steps: Transitions
    starts: Sequence[State]
    path: Sequence[State] | None = None


@dataclass
class StrategyRunner:
    """Searches from one start. `route` and `explored` tell of the latest, even if cut short."""

    lifted: Lifted
    budget: Budget
    route: PathReader | None = None
    explored: list[tuple[list[State], Describe]] = field(default_factory=list)

    def forward(
        self, goal: Sequence[Condition], strategy: str, thorough: bool = True
    ) -> PathReader:
        """If `thorough`, a goal that is ruled out at once still shows what can be reached."""
        lifted, trail = self.lifted, SearchTree()
        route = self.route = PathReader(lifted.describer(), lifted.steps, [lifted.start])
        space = lifted.space(goal, in_order=strategy == "first")
        if strategy == "first" and _has_many_facts(lifted):
            self._first_compactly(route, space)
            return route
        plain = self._lifted_search(space, trail, strategy, lambda: lifted.distance(goal))
        self.explored = [(trail.explored, route.describe)]
        # Among the places of one token, a heuristic costs as much as the search it would guide.
        if strategy != "first" and not lifted.layout.is_token and not space.is_goal(lifted.start):
            probed = lifted.code.invents_values and self._run(
                plain, trail, route.steps, _LIFTED_PROBE
            )
            if not probed and (settled := self._forward_packed(goal, strategy, route)) is not None:
                if not settled and thorough:
                    self._run(plain, trail, route.steps, _LIFTED_PROBE)
                return route
        self._run(plain, trail, route.steps)
        route.path = trail.path
        return route

    def _first_compactly(self, route: PathReader, space: Space) -> None:
        from thusly.planning.state_packing import Compactor

        compactor, trail, describe = Compactor(self.lifted.layout), SearchTree(), route.describe
        self.explored = [(trail.explored, lambda node: describe(compactor.state(node)))]
        running = search.depth_first(compactor.space(space), trail)
        self._run(running, trail, lambda node: route.steps(compactor.state(node)))
        if (nodes := trail.path) is not None:
            route.path = LazySequence(len(nodes), lambda at: compactor.state(nodes[at]))

    def backward(self, goal: Sequence[Condition], strategy: str) -> PathReader:
        lifted = self.lifted
        for condition in (*lifted.code.conditions, *goal):
            lifted.code.influence.unfolded([condition])
        if lifted.goal_test(goal)(lifted.start):
            describe = lifted.describer() if lifted.layout.is_token else lambda _: goal_terms(goal)
            return PathReader(describe, lifted.steps, [lifted.start], [lifted.start])
        if not lifted.layout.is_token:
            return self._backward_packed(goal, strategy)
        from thusly.planning.single_fact import SingleFactRegression

        space, steps = SingleFactRegression(lifted).space(goal, in_order=strategy == "first")
        route = self.route = PathReader(lifted.describer(), steps, space.starts)
        trail, start = SearchTree(), list(enumerate(lifted.start))
        self.explored = [(trail.explored, route.describe)]
        running = self._lifted_search(space, trail, strategy, lambda: lambda row: gap(row, start))
        self._run(running, trail, steps)
        route.path = trail.path
        return route

    def _lifted_search(
        self,
        space: Space,
        trail: SearchTree,
        strategy: str,
        distance: Callable[[], Callable[[State], int]],
    ) -> Search:
        if strategy == "first":
            return search.depth_first(space, trail)
        if strategy == "greedy":
            return search.nearest_first(space, trail, distance())
        return _blind(space, trail, self.lifted.code.has_equal_costs)

    def _run(
        self, running: Search, trail: SearchTree, steps: Transitions, most: int | None = None
    ) -> bool:
        try:
            return search.finish(running, trail, self.budget, most)
        except LimitError as error:
            try:
                latest = [step.schema for node in trail.explored[-1:] for step in steps(node)]
            except LimitError:
                latest = []
            raise blaming(error, self.lifted.code.rule_names(latest)) from None

    @cached_property
    def _grounding(self) -> Grounding | None:
        """The ground task, unless that is too large or needs what only real states can give."""
        from thusly.planning.grounding import Grounding

        most = _MOST_MOVES_IF_ENDLESS if self.lifted.code.invents_values else _MOST_MOVES
        try:
            return Grounding(self.lifted, min(most, limits.MOVES.value) or 1)
        except Error:
            self.budget.spend(0)
            return None

    def _forward_packed(
        self, goal: Sequence[Condition], strategy: str, route: PathReader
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
        if task.size * len(task.moves) < _MOST_MUTEX_BITS:
            task = without_mutexes(task, companions(task, self.budget))
        if not task.goals:
            return False
        packed = Progression(task, self.budget)
        if (
            path := self._packed_search(packed, strategy, describer(task.facts, False))
        ) is not None:
            route.path = states = [self.lifted.start]
            for step, _ in taken(PathReader(route.describe, packed.steps, (), path), strategy):
                same = (each for each in route.steps(states[-1]) if each[:2] == step[:2])
                states.append(next(same).successor)
        return True

    def _backward_packed(self, goal: Sequence[Condition], strategy: str) -> PathReader:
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
        route = self.route = PathReader(
            describer(task.facts, True), packed.steps, packed.task.goals
        )
        route.path = self._packed_search(packed, strategy, route.describe)
        return route

    def _packed_search(
        self, packed: Packed, strategy: str, describe: Describe
    ) -> list[State] | None:
        space, trail = packed.space(), SearchTree()
        self.explored.append((trail.explored, describe))
        if strategy == "first":
            running = search.depth_first(space, trail)
        elif strategy == "greedy":
            running = search.preferred_first(space, trail, packed.adviser(space))
        else:
            running = _race(packed, space, trail)
        self._run(running, trail, packed.steps)
        return trail.path


def _has_many_facts(lifted: Lifted) -> bool:
    """Whether states are, or as facts are added may come to be, too large to keep whole."""
    layout = lifted.layout
    if len(layout.registers) == len(layout.fluents):
        return False
    if sum(map(len, lifted.slots(lifted.start))) > _MOST_FACTS_KEPT_WHOLE:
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


def conflict_set(steps: Sequence[Transition]) -> tuple[str | int, ...]:
    return tuple(dict.fromkeys(step.schema.production.name for step in steps))


def taken(route: PathReader, strategy: str) -> Iterator[tuple[Transition, tuple[str | int, ...]]]:
    """Each step along a route's path, with the conflict set that it was chosen from."""
    for node, following in pairwise(route.path or ()):
        steps = route.steps(node)
        fitting = [step for step in steps if step.successor == following]
        if strategy != "first":
            fitting.sort(key=lambda step: step.schema.price(step.cost))
        # States can be large, and the path has them.
        yield fitting[0]._replace(successor=None), conflict_set(steps)


def _blind(space: Space, trail: SearchTree, has_equal_costs: bool) -> Search:
    return (search.breadth_first if has_equal_costs else search.cheapest_first)(space, trail)


def _guided(packed: Packed, space: Space, trail: SearchTree) -> Search:
    return search.a_star(space, trail, packed.bound)


def _race(packed: Packed, space: Space, trail: SearchTree) -> Search:
    """A* and a blind search take turns, as nothing tells beforehand if the heuristic will pay.

    Turns are measured in work and not in time, so the winner and its plan never vary.
    """
    blind_trail = SearchTree(trail.explored)
    blind = _blind(space, blind_trail, packed.has_equal_costs)
    guided = _guided(packed, space, trail)
    blind_weight = 1 if packed.has_equal_costs else 3
    most_states = limits.STATES.value // 2
    expanded, lead = 0, _BLIND_PROBE
    for _ in blind:
        yield
        expanded += blind_weight
        if expanded > lead:
            if len(blind_trail.parents) > most_states:
                blind_trail.parents.clear()
                yield from guided
                return
            passes = packed.cutter.passes
            if next(guided, True):
                return
            yield
            lead += 4 + packed.cutter.passes - passes
    trail.path = blind_trail.path
