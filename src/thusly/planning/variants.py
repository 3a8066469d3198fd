"""Rules and definitions made ready to ground: a join for each disjunct of their conditions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property

from thusly.compiler.matcher import evaluator, matcher
from thusly.compiler.steps import by_name
from thusly.core.cells import Cell, Row, freeze
from thusly.core.terms import Key, Pattern, Variable
from thusly.planning.code import PlanningCode
from thusly.planning.schemas import Schema
from thusly.store import Relation
from thusly.syntax.analysis.binding import settle, variables_of, walk
from thusly.syntax.conditions import Add, Condition, Match, Not, Or, Remove

# Each `or` that is split at least doubles the joins.
_MOST_SPLIT = 4


class Splitter:
    """Splits conditions into variants. Definitions are unfolded, but for those `derived`.

    `derived` is None where the ground task may have no axioms at all.
    """

    def __init__(self, code: PlanningCode, derived: Collection[Key] | None) -> None:
        self.code, self._has_axioms, self.derived = code, derived is not None, derived or ()

    def variants(
        self,
        conditions: Sequence[Condition],
        bound: Sequence[Variable] = (),
        values: Sequence[Variable] = (),
        written: Sequence[Add | Remove] = (),
    ) -> list[Disjunct]:
        unfolded = self.code.influence.unfolded(conditions, self.derived)
        return self.split(unfolded, bound, values, written)

    def split(
        self,
        unfolded: Sequence[Condition],
        bound: Sequence[Variable],
        values: Sequence[Variable] = (),
        written: Sequence[Add | Remove] = (),
    ) -> list[Disjunct]:
        tests = self._left_whole(unfolded, bound) if self._has_axioms else []
        rest = [each for each in unfolded if each not in tests]
        return [
            Disjunct(self, [*each], tests, bound, values, written)
            for each in self.code.influence.variants(rest)
        ]

    def _left_whole(self, conditions: Sequence[Condition], bound: Sequence[Variable]) -> list[Or]:
        """Where there are too many to split, each `or` that binds nothing."""
        changes = self.code.influence.changes
        choices = [each for each in conditions if isinstance(each, Or) and changes(each)]
        if sum(isinstance(each, Or) for each in walk(choices)) <= _MOST_SPLIT:
            return []
        known, _ = settle([each for each in conditions if each not in choices], set(bound))
        return [each for each in choices if each.shared <= known]


class Disjunct:
    """One disjunct of a rule's conditions. A row of it is `values`, then each fact at its slice.

    The join leaves out the `negations` and `disjunctions`, which are ground for each row later.
    """

    def __init__(
        self,
        splitter: Splitter,
        conditions: Sequence[Condition],
        disjunctions: Sequence[Or],
        bound: Sequence[Variable],
        values: Sequence[Variable],
        written: Sequence[Add | Remove],
    ) -> None:
        influence = splitter.code.influence
        self._rules, self._bound = splitter.code.rules, bound
        self._wanted: list[Pattern] = list(values)
        self._seeded: dict[Match, Callable[..., Iterator[Row]]] = {}
        self.width = len(values)
        changing = [each for each in conditions if influence.changes(each)]
        facts = [each for each in changing if isinstance(each, Match)]
        self.seeds = [each for each in facts if variables_of(*each.args)]
        self.fixed = [
            (each.key, tuple(map(freeze, each.args))) for each in facts if each not in self.seeds
        ]
        """The changing facts that have no variables. There are no rows until all are reached."""
        negations = [each for each in changing if isinstance(each, Not)]
        left_out = set(negations)
        self._positive = [each for each in conditions if each not in left_out]
        self.needs = [
            (each.key, self._slice(each.args))
            for each in facts
            if each.key in influence.fluents or each.key in splitter.derived
        ]
        self.removes = [(e.key, self._slice(e.args)) for e in written if isinstance(e, Remove)]
        self.adds = [(e.key, self._slice(e.args)) for e in written if isinstance(e, Add)]
        self.absent: list[tuple[Key, slice]] = []
        """The negations that are of one fact, which take no join."""
        self.negations: list[tuple[tuple[Disjunct, ...], slice]] = []
        for each in negations:
            first, shared = each.conditions[0], by_name(each.shared)
            if (
                len(each.conditions) == 1
                and isinstance(first, Match)
                and (first.key in influence.fluents or first.key in splitter.derived)
                and variables_of(*first.args) <= each.shared
            ):
                self.absent.append((first.key, self._slice(first.args)))
            else:
                inner = splitter.split(each.conditions, shared)
                self.negations.append((tuple(inner), self._slice(shared)))
        self.disjunctions: list[tuple[list[Disjunct], slice]] = []
        for choice in disjunctions:
            shared = by_name(choice.shared)
            inner = [each for branch in choice.branches for each in splitter.split(branch, shared)]
            self.disjunctions.append((inner, self._slice(shared)))

    def _slice(self, patterns: Sequence[Pattern]) -> slice:
        self._wanted += patterns
        return slice(len(self._wanted) - len(patterns), len(self._wanted))

    @cached_property
    def rows(self) -> Callable[..., Iterator[Row]]:
        if len(self._positive) > len(self.fixed) or variables_of(*self._wanted):
            return matcher(self._rules, self._positive, self._bound, self._wanted)
        # Some domains have thousands of rules with no variables, which need no code of their own.
        row = tuple(map(freeze, self._wanted))
        return lambda relations, *_: iter([row] if self.can_hold(relations) else [])

    def can_hold(self, relations: Mapping[Key, Relation]) -> bool:
        return all(row in relations[key] for key, row in self.fixed)

    def seeded(self, seed: Match) -> Callable[..., Iterator[Row]]:
        """Gives the rows in which one of `seeds` is one of the given new facts."""
        if seed not in self._seeded:
            self._seeded[seed] = matcher(self._rules, self._positive, (), self._wanted, seed=seed)
        return self._seeded[seed]


class SchemaVariants:
    """A schema, ready to ground. `adders` join each `forall` that adds facts with its rule."""

    def __init__(self, splitter: Splitter, schema: Schema) -> None:
        def number(expression: Pattern) -> Callable[..., Cell]:
            if type(expression) is int:
                return lambda *values: expression
            rules = splitter.code.rules
            return evaluator(rules, expression, schema.variables, schema.production.span)

        variants, sure = splitter.variants, schema.sure
        self.schema = schema
        self.priority, self.cost = map(number, (schema.production.priority, schema.production.cost))
        self.variants = variants(sure.conditions, (), schema.variables, sure.written())
        self.quantified = [
            variant
            for each in schema.quantified
            for variant in variants(each.conditions, schema.variables, (), each.written())
        ]
        self.adders = [
            variant
            for each in schema.quantified
            if each.adds
            for variant in variants(sure.conditions + each.conditions, written=each.adds)
        ]


def definition_variants(splitter: Splitter) -> list[Disjunct]:
    """The variants of the derived relations' definitions, each of which adds its head."""
    return [
        variant
        for key in splitter.derived
        for each in splitter.code.rules.definitions[key]
        for variant in splitter.variants(each.conditions, written=[Add(key, each.args, each.span)])
    ]
