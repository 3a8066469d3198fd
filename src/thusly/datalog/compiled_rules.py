"""A definition as code: its whole join, and a delta rule for each relation that it reads."""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeAlias

from thusly.compiler.discrimination import Guard
from thusly.compiler.matcher import calls_prolog, matcher
from thusly.compiler.module import Module
from thusly.compiler.steps import GroupAggregate, JoinStep, Scan, by_name, steps_of
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.terms import Key, Variable
from thusly.datalog import adaptive
from thusly.datalog.adaptive import AdaptiveJoin, JoinPlan
from thusly.datalog.band_joins import BandEmitter
from thusly.datalog.emitters import RevisingEmitter, WholeEmitter, is_running
from thusly.datalog.magic_sets import guard_of
from thusly.datalog.narrowing import Narrowing, as_semi_join, narrowing_of
from thusly.datalog.occurrences import Occurrence, occurrences
from thusly.datalog.set_joins import RevisingSetEmitter, WholeSetEmitter
from thusly.store import Relation
from thusly.syntax.analysis.binding import binds, settle, variables_of, walk
from thusly.syntax.conditions import Aggregate, Condition, Evaluate, Match
from thusly.syntax.model import Definition, Rules

Heads: TypeAlias = dict[Row, int]
_USUAL = JoinPlan()


class CompiledDefinition:
    """A definition, compiled. `position` counts from 1 among the definitions of its relation.

    `own` are the relations of its stratum, which joins read last. Deriving it whole starts from the
    index of its `guard`. Without one it scans, as an index pays only where many rules share it.
    """

    def __init__(
        self,
        rules: Rules,
        definition: Definition,
        position: int = 1,
        own: Collection[Key] = (),
        guard: Guard | None = None,
    ) -> None:
        self.rules = rules
        self.definition = definition
        self.key = definition.key
        self.position = position
        self.bit = 1 << position
        self.own = own
        # A magic relation may hold every value ever asked for, so it is best left as a test.
        self._read_last = {*own, *guard_of(definition)}
        self.guard = guard
        self._finders: dict[frozenset[int], Callable[..., Iterator[Row]]] = {}

    def steps(
        self, conditions: Sequence[Condition], seed: Match | None, plan: JoinPlan = _USUAL
    ) -> tuple[JoinStep, ...]:
        wanted = variables_of(*self.definition.args)
        return steps_of(self.rules, conditions, (), wanted, seed, self._read_last, plan.order)

    def write_whole(self, module: Module, name: str, plan: JoinPlan = _USUAL) -> None:
        guard = self.guard
        steps = self.steps(self.definition.conditions, guard.match if guard else None, plan)
        if guard:
            steps = (Scan(guard.match, guard.columns), *steps[1:])
        elif steps and isinstance(steps[0], Scan) and not steps[0].single:
            steps = (replace(steps[0], columns=()), *steps[1:])
        kind = BandEmitter if plan.is_band else WholeSetEmitter if plan.carried else WholeEmitter
        emitter = kind(module, self.rules, name, (), ("found", "mark"))
        emitter.carried_column = plan.carried
        emitter.derive(self.definition, steps, joins_marks=self.position > 1)

    def adaptive(
        self, conditions: Sequence[Condition], seed: Match | None, write: Callable[..., None]
    ) -> AdaptiveJoin:
        return AdaptiveJoin(
            self.definition,
            conditions,
            seed,
            self._read_last,
            self.rules,
            lambda plan: compiled(partial(write, plan=plan)),
        )

    @cached_property
    def _whole(self) -> AdaptiveJoin:
        return self.adaptive(self.definition.conditions, None, self.write_whole)

    def whole(self, facts: Any, solver: Any, budget: Budget, found: Heads, mark: int) -> None:
        """Mark in `found` all that the definition gives, keeping the marks of those before it."""
        for row in self.whole_or_pending(facts, solver, budget, found, mark) or ():
            found[row] = found.get(row, 0) | mark

    def whole_or_pending(
        self, facts: Any, solver: Any, budget: Budget, found: Heads, mark: int
    ) -> Relation | None:
        """As `whole`, but a band join may give a factorised relation in place of marks."""
        derive = self._whole.usual if self.guard else self._whole.function(facts)
        relation: Relation | None = derive(facts, solver, budget, found, mark)
        return relation

    def write_seeded(
        self,
        module: Module,
        name: str,
        seed: Match,
        conditions: Sequence[Condition],
        plan: JoinPlan = _USUAL,
    ) -> None:
        kind = RevisingSetEmitter if plan.carried else RevisingEmitter
        emitter = kind(module, self.rules, name, (), ("found", "mark", "seeds", "known"))
        emitter.carried_column = plan.carried
        emitter.derive(self.definition, self.steps(conditions, seed, plan))

    def gives(self, row: Row, facts: Any, solver: Any, budget: Budget) -> bool:
        """Whether the definition derives the row from these facts."""
        return row in self.heads_like(row, frozenset(), facts, solver, budget)

    def heads_like(
        self, row: Row, loose: frozenset[int], facts: Any, solver: Any, budget: Budget
    ) -> Iterator[Row]:
        """Rows that it derives, among them all that differ from `row` only in `loose` columns."""
        if converted := facts.converted.get(self.key):
            loose |= converted
        if loose not in self._finders:
            self._finders[loose] = self._finder(loose)
        return self._finders[loose](facts, solver, budget, (row,))

    def _finder(self, converted: frozenset[int]) -> Callable[..., Iterator[Row]]:
        """Yields heads that may be the seed. A converted value cannot be looked for as it is."""
        definition = self.definition
        args = [
            Variable(f"converted#{column}") if column in converted else arg
            for column, arg in enumerate(definition.args)
        ]
        steps = self.steps(definition.conditions, Match(self.key, tuple(args), definition.span))

        def write(module: Module, name: str) -> None:
            emitter = RevisingEmitter(module, self.rules, name, (), ("seeds",))
            emitter.snapshot = calls_prolog(definition.conditions)
            emitter.join(steps, lambda: emitter.line(f"yield {emitter.head(definition)}"))
            emitter.finish()

        return compiled(write)

    @cached_property
    def triggers(self) -> list[DeltaRule]:
        return [
            DeltaRule(self, as_semi_join(self.rules, self.definition, each, self.own))
            for each in occurrences(self.definition.conditions, self.own)
        ]

    @cached_property
    def tallied(self) -> list[Members]:
        """The aggregates that may be tallied, each after those inside it."""
        inside = reversed(list(walk(self.definition.conditions)))
        return [
            Members(self.rules, c) for c in inside if isinstance(c, Aggregate) and is_running(c)
        ]


class Members(CompiledDefinition):
    """The matches inside an aggregate, as rows of its group, its other variables and its value."""

    def __init__(self, rules: Rules, aggregate: Aggregate) -> None:
        self.aggregate = aggregate
        inside, _ = settle(aggregate.conditions, frozenset())
        value = Variable("value#")
        template = 1 if aggregate.template is None else aggregate.template
        args = (*by_name(aggregate.shared), *by_name(inside - aggregate.shared), value)
        conditions = (*aggregate.conditions, Evaluate(value, template, aggregate.span))
        super().__init__(rules, Definition(0, ("", -1), args, conditions, aggregate.span))


class DeltaRule:
    """What to run when rows that fit one occurrence have changed.

    For a plain match the rows themselves seed the join. For one inside a `not` or an aggregate
    they first give the values of the shared variables that they bear on, and those seed it.
    """

    def __init__(self, derivation: CompiledDefinition, occurrence: Occurrence) -> None:
        self.derivation = derivation
        self.occurrence = occurrence

    @cached_property
    def seed(self) -> Match:
        match, within = self.occurrence.match, self.occurrence.within
        if within is None:
            return match
        reached = within.shared & set().union(*map(binds, self.occurrence.links()))
        return Match(match.key, by_name(reached), within.span)

    def relaying_guard(self) -> Guard | None:
        """The rule's guard, if the changed rows lead to it by a shared variable."""
        guard, match = self.derivation.guard, self.occurrence.match
        if guard is None or guard.match is match or self.occurrence.within is not None:
            return None
        is_linked = guard.match.key not in self.derivation.own and guard.link(match.args)[0]
        return guard if is_linked else None

    def write(self, module: Module, name: str, plan: JoinPlan = _USUAL) -> None:
        self.derivation.write_seeded(module, name, self.seed, self.occurrence.conditions, plan)

    @cached_property
    def _join(self) -> AdaptiveJoin:
        return self.derivation.adaptive(self.occurrence.conditions, self.seed, self.write)

    def derive(
        self,
        facts: Any,
        solver: Any,
        budget: Budget,
        found: Heads,
        mark: int,
        seeds: Sequence[Row],
        known: Container[Row] = (),
    ) -> None:
        """Mark in `found` the heads that the seeds lead to. Those in `known` may be left out."""
        join = self._join
        derive = join.usual if len(seeds) < adaptive.WORTH_PLANNING else join.function(facts, seeds)
        derive(facts, solver, budget, found, mark, seeds, known)

    @cached_property
    def narrowed(self) -> tuple[Narrowing, DeltaRule] | None:
        """A way to fewer seeds than `affected` gives, and the delta rule that takes those."""
        narrowing = narrowing_of(self.derivation.rules, self.occurrence)
        if narrowing is None:
            return None
        rule = DeltaRule(self.derivation, self.occurrence)
        rule.seed = narrowing.seed
        return narrowing, rule

    @cached_property
    def by_result(self) -> DeltaRule:
        """The delta rule of an aggregate whose seeds have its result too, to find rows by that."""
        within = self.occurrence.within
        assert isinstance(within, Aggregate)
        rule = DeltaRule(self.derivation, self.occurrence)
        rule.seed = replace(self.seed, args=(*self.seed.args, within.result))
        return rule

    @cached_property
    def affected(self) -> Callable[..., Iterator[Row]]:
        rules, match = self.derivation.rules, self.occurrence.match
        return matcher(rules, self.occurrence.links(), (), self.seed.args, seed=match)

    @cached_property
    def extreme(self) -> Callable[..., Any] | None:
        """For a seed, the least or greatest value, which most changes leave as it was."""
        within = self.occurrence.within
        if not isinstance(within, Aggregate) or within.function not in ("min", "max"):
            return None
        if len(self.seed.args) < len(within.shared):
            return None

        def write(module: Module, name: str) -> None:
            rules = self.derivation.rules
            (step,) = steps_of(rules, [within], within.shared, ())
            assert isinstance(step, GroupAggregate)
            emitter = RevisingEmitter(module, rules, name, by_name(within.shared))
            emitter.line(f"return {emitter.aggregate(step)}")
            emitter.finish()

        return compiled(write)


def compiled(write: Callable[[Module, str], None]) -> Callable[..., Any]:
    module = Module()
    write(module, "derive")
    function: Callable[..., Any] = module.load()["derive"]
    return function
