"""The code for searches that start again and again, compiled as each piece is first needed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.function_writer import tuple_text
from thusly.compiler.join_order import outer_variables
from thusly.compiler.ranked_join_plan import linked_to
from thusly.compiler.ranked_joins import Sought, load_search
from thusly.compiler.shortlist_code import CoreCode, value_function
from thusly.compiler.shortlist_plan import Core, CorePlanner, context_of, is_costly_to_keep
from thusly.compiler.steps import Scan, by_name, steps_of
from thusly.core.terms import Pattern, Variable
from thusly.productions.compiled_rules import Instantiation, RankedJoin, negated, seeded
from thusly.syntax.analysis.binding import binds, variables_of
from thusly.syntax.analysis.ordering import order
from thusly.syntax.conditions import Match
from thusly.syntax.model import Rules

_MOST_PLANS = 24


class RestartCode:
    """The plans for one kind of search, whose matches go by `priority` and then by rank."""

    def __init__(self, rules: Rules, sought: Sought, priority: Pattern, newest: bool) -> None:
        self.rules, self.sought, self.priority, self.newest = rules, sought, priority, newest
        self.ordered = (*order(sought.conditions), *sought.seed_tests)
        self._plans: dict[tuple[tuple[Variable, ...] | None, frozenset[Match]], RestartPlan] = {}
        self.first = self.plan(None)

    def plan(
        self, given: tuple[Variable, ...] | None, single: frozenset[Match] = frozenset()
    ) -> RestartPlan:
        """Where too many have been compiled, the plan that takes no fact for single."""
        if (given, single) not in self._plans:
            if single and len(self._plans) >= _MOST_PLANS:
                return self.plan(given)
            self._plans[given, single] = RestartPlan(self, given, single)
        return self._plans[given, single]

    def load(self, sought: Sought) -> Callable[..., RankedJoin]:
        return load_search(self.rules, sought, self.newest)

    @cached_property
    def recheck(self) -> Callable[..., RankedJoin]:
        """The search for one given match."""
        return self.load(
            replace(self.sought, seed=None, seed_tests=(), given=self.sought.variables)
        )

    @cached_property
    def _priority_of(self) -> Callable[..., Any]:
        priority = self.priority
        return value_function(self.rules, self.sought.variables, lambda out: out.number(priority))

    def negated_priority(self, match: Instantiation) -> Any:
        return self.priority and negated(self._priority_of(None, None, None, *match[1:]), None)


class RestartPlan:
    """A search's code for when the facts in `single` have one row each.

    It starts from the search's seed, or from the cells of `given`. `facts` are those left to match.
    """

    def __init__(
        self, code: RestartCode, given: tuple[Variable, ...] | None, single: frozenset[Match]
    ) -> None:
        self.code, self.given, self.single = code, given, single
        seed = code.sought.seed if given is None else None
        context, self._known = context_of(
            code.ordered, binds(seed) if seed else set(given or ()), single
        )
        self.variables = by_name(self._known)
        self.has_one_priority = variables_of(code.priority) <= self._known
        self._rest = [each for each in code.ordered if each not in context]
        self.is_complete = not self._rest
        self.facts = [each for each in self._rest if isinstance(each, Match)]
        self._context = Sought(0, self.variables, tuple(context), seed, (), given, is_ordered=True)

    @cached_property
    def context(self) -> Callable[..., RankedJoin]:
        return self.code.load(self._context)

    @cached_property
    def sizes(self) -> Callable[..., tuple[int, ...]]:
        """From the context's cells to the number of rows that each of the other facts offers."""
        rules = self.code.rules
        scans = [steps_of(rules, [each], self._known, binds(each))[0] for each in self.facts]

        def sizes(out: JoinEmitter) -> str:
            return tuple_text(
                f"len({out.bucket(scan)})" for scan in scans if isinstance(scan, Scan)
            )

        return value_function(rules, self.variables, sizes)

    @cached_property
    def from_context(self) -> Callable[..., RankedJoin]:
        return self.code.load(replace(self.code.sought, given=self.variables))

    @cached_property
    def from_given(self) -> Callable[..., RankedJoin]:
        return self.code.load(replace(self.code.sought, given=self.given))

    @cached_property
    def has_product(self) -> bool:
        """Whether some fact that is left shares no variable with those given, and so is scanned."""
        return any(self._known.isdisjoint(binds(each)) for each in self.facts)

    @cached_property
    def _planner(self) -> CorePlanner:
        code = self.code
        return CorePlanner(
            code.rules, self._rest, self._known, code.priority, code.sought.variables
        )

    @cached_property
    def cores(self) -> list[CorePlan]:
        return [CorePlan(self, each) for each in self._planner.cores()]

    @cached_property
    def is_plain_enough(self) -> bool:
        """Whether kept matches would give the rows that a plain loop does, only more slowly."""
        if not self.has_one_priority or self.part is not None:
            return False
        return not any(
            each.core.limits or each.core.witnessed or each.completion.has_product
            for each in self.cores
        )

    @cached_property
    def whole_core(self) -> CorePlan | None:
        core = self._planner.whole_core()
        return CorePlan(self, core) if core else None

    @cached_property
    def part(self) -> PartPlan | None:
        """The conditions connected to the core, if they are better kept as a rule of their own."""
        code, sought = self.code, self.code.sought
        if not self.cores or not is_costly_to_keep(
            core := self.cores[0].core, self._rest, self._known
        ):
            return None
        conditions = linked_to(core.facts[0], sought.conditions, set())
        inside = set[Variable]().union(*map(outer_variables, conditions))
        start = set(self.given or ()).union(binds(sought.seed) if sought.seed else ())
        start = start.union(*map(outer_variables, sought.seed_tests))
        weighed = variables_of(code.priority)
        if len(conditions) == len(sought.conditions) or inside & start:
            return None
        if weighed & inside and weighed - inside:
            return None
        variables = tuple(each for each in sought.variables if each in inside)
        whole = Sought(sought.number, variables, tuple(conditions))
        return PartPlan(self, whole, code.priority if weighed & inside else 0)


class OuterPlan:
    """A way to take partial matches in order, whose cells from `skipped` on follow the context's.

    See `Core` for `leads` and `is_uniform`.
    """

    leads: bool
    is_uniform: bool

    def __init__(self, plan: RestartPlan, own: Sequence[Variable], skipped: int) -> None:
        self.completion = plan.code.plan((*plan.variables, *own))
        self.skipped = skipped


class CorePlan(OuterPlan):
    """Partial matches from `KeptMatches`."""

    def __init__(self, plan: RestartPlan, core: Core) -> None:
        self._plan, self.core = plan, core
        self.leads, self.is_uniform = core.leads, core.is_uniform
        bound = set[Variable]().union(*map(binds, core.facts))
        own = by_name(bound.difference(plan.variables))
        super().__init__(plan, own, len(bound) - len(own))

    @cached_property
    def code(self) -> CoreCode:
        return CoreCode(self._plan.code.rules, self.core, self._plan.variables)


class PartPlan(OuterPlan):
    """Partial matches from a `KeptPart`. Plans with the same `name` can share one."""

    def __init__(self, plan: RestartPlan, whole: Sought, priority: Pattern) -> None:
        super().__init__(plan, whole.variables, 1)
        self.leads, self.is_uniform = self.completion.is_complete, True
        self.name = whole.conditions
        rules, newest = plan.code.rules, plan.code.newest
        self.everything = RestartCode(rules, whole, priority, newest)
        self.seeded = [
            ((each.seed.key, adds), RestartCode(rules, each, priority, newest))
            for each, adds in seeded(whole)
            if each.seed
        ]
