"""Grounding by relaxed reachability: what can hold if removals are ignored, and its moves.

Joins find both, so the work follows what is reachable and not the product of the objects.
"""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

from thusly.compiler.matcher import evaluator, matcher
from thusly.compiler.steps import by_name
from thusly.core import limits
from thusly.core.budget import blaming
from thusly.core.cells import Cell, Row
from thusly.core.errors import LimitError
from thusly.core.terms import Key, Pattern, Variable
from thusly.planning.code import PlanningCode
from thusly.planning.dnf import Alternatives, both, contradict, none_of, simplest
from thusly.planning.key_constraints import KeyGroups
from thusly.planning.lifted import Lifted
from thusly.planning.schemas import Schema
from thusly.planning.successors import is_typed
from thusly.planning.task import ALWAYS, GroundFact, GroundMove, Literals
from thusly.store import Relation
from thusly.syntax.conditions import Add, Condition, Match, Not, Remove

_MOVES_BETWEEN_CHECKS = 1024


class _Variant:
    """One disjunct of a rule's conditions. A row of it is `values`, then each fact at its slice."""

    def __init__(
        self,
        code: PlanningCode,
        conditions: Sequence[Condition],
        bound: Sequence[Variable],
        values: Sequence[Variable],
        written: Sequence[Add | Remove],
    ) -> None:
        self._rules, self._bound = code.rules, bound
        self._wanted: list[Pattern] = list(values)
        self.width = len(values)
        changing = [each for each in conditions if code.influence.changes(each)]
        self.facts = [each for each in changing if isinstance(each, Match)]
        negations = [each for each in changing if isinstance(each, Not)]
        self._positive = [each for each in conditions if each not in negations]
        self.needs = [
            (each.key, self._slice(each.args))
            for each in self.facts
            if each.key in code.influence.fluents
        ]
        self.removes = [(e.key, self._slice(e.args)) for e in written if isinstance(e, Remove)]
        self.adds = [(e.key, self._slice(e.args)) for e in written if isinstance(e, Add)]
        self.negations = [
            (
                _variants(code, each.conditions, by_name(each.shared)),
                self._slice(by_name(each.shared)),
            )
            for each in negations
        ]

    def _slice(self, patterns: Sequence[Pattern]) -> slice:
        self._wanted += patterns
        return slice(len(self._wanted) - len(patterns), len(self._wanted))

    @cached_property
    def rows(self) -> Callable[..., Iterator[Row]]:
        return matcher(self._rules, self._positive, self._bound, self._wanted)

    @cached_property
    def seeded(self) -> list[tuple[Key, Callable[..., Iterator[Row]]]]:
        """For each changing fact, the rows in which it is one of the given new facts."""
        return [
            (seed.key, matcher(self._rules, self._positive, (), self._wanted, seed=seed))
            for seed in self.facts
        ]


def _variants(
    code: PlanningCode,
    unfolded: Sequence[Condition],
    bound: Sequence[Variable] = (),
    values: Sequence[Variable] = (),
    written: Sequence[Add | Remove] = (),
) -> list[_Variant]:
    return [
        _Variant(code, each, bound, values, written) for each in code.influence.variants(unfolded)
    ]


class _Rule:
    """A schema, ready to ground. `adders` join each `forall` that adds facts with its rule."""

    def __init__(self, code: PlanningCode, schema: Schema) -> None:
        def number(expression: Pattern) -> Callable[..., Cell]:
            if type(expression) is int:
                return lambda *values: expression
            return evaluator(code.rules, expression, schema.variables, schema.production.span)

        unfold, sure = code.influence.unfolded, schema.sure
        self.schema = schema
        self.priority, self.cost = map(number, (schema.production.priority, schema.production.cost))
        self.variants = _variants(
            code, unfold(sure.conditions), (), schema.variables, sure.written()
        )
        self.quantified = [
            variant
            for each in schema.quantified
            for variant in _variants(
                code, unfold(each.conditions), schema.variables, (), each.written()
            )
        ]
        self.adders = [
            variant
            for each in schema.quantified
            if each.adds
            for variant in _variants(
                code, unfold(sure.conditions + each.conditions), written=each.adds
            )
        ]


@dataclass(frozen=True, slots=True)
class GroundRule:
    """A rule with its values."""

    schema: Schema
    values: Row
    priority: Cell
    cost: Cell


class Grounding:
    """The ground facts and moves. Facts are numbered as reached: the first `told` are the start."""

    def __init__(self, lifted: Lifted, most: int | None = None) -> None:
        """With `most`, this is a try, which stops at so many moves and spends no steps."""
        self._lifted, code = lifted, lifted.code
        self._rules = code.once(_Rule, lambda: [_Rule(code, schema) for schema in code.schemas])
        self.facts: list[GroundFact] = []
        self._numbers: dict[Key, dict[Row, int]] = {key: {} for key in code.influence.fluents}
        self._reached = {key: Relation() for key in code.influence.fluents}
        # Unfolding leaves matches that stand for the told facts of changing definitions.
        told = {
            key: lifted.told[key]
            for key, [first, *_] in code.rules.definitions.items()
            if code.influence.changes(Match(key, first.args, first.span))
        }
        relations: Any = lifted.relations
        self._context = ChainMap(self._reached, told, relations), lifted.solver, lifted.budget
        self._conform = {
            key: code.rules.records[key].conform
            for key in self._numbers
            if is_typed(code.rules, key)
        }
        self._negations: dict[tuple[Any, ...], Alternatives] = {}
        self._admit((key, row) for key in self._numbers for row in lifted.told[key])
        self.told = len(self.facts)
        found = self._reach(most)
        self._key_groups = KeyGroups(code.rules, self.facts)
        self.moves: list[GroundMove] = []
        for rule in self._rules:
            for variant in rule.variants:
                for number, row in enumerate(found[variant]):
                    self.moves += self._moves(rule, variant, row)
                    if not number % _MOVES_BETWEEN_CHECKS:
                        lifted.budget.spend(0)

    def goals(self, conditions: Sequence[Condition]) -> Alternatives:
        code = self._lifted.code
        return self._alternatives(_variants(code, code.influence.unfolded(conditions)), ())

    def _admit(self, facts: Iterable[GroundFact]) -> dict[Key, list[Row]]:
        new: dict[Key, list[Row]] = defaultdict(list)
        for key, row in facts:
            if key in self._conform:
                row = self._conform[key](row)
            if row not in self._numbers[key]:
                self._numbers[key][row] = len(self.facts)
                self.facts.append((key, row))
                self._reached[key].add(row)
                new[key].append(row)
        return new

    def _reach(self, most: int | None) -> dict[_Variant, dict[Row, None]]:
        """Each variant's rows, found semi-naively: after the first round, from new facts only."""
        owners = {each: rule.schema for rule in self._rules for each in rule.variants + rule.adders}
        found: dict[_Variant, dict[Row, None]] = {variant: {} for variant in owners}
        budget, room = self._lifted.budget, most or limits.MOVES.value
        new: dict[Key, list[Row]] = {}
        for round_number in count():
            added: list[GroundFact] = []
            active = []
            try:
                for variant, known in found.items():
                    for row in self._new_rows(variant, new if round_number else None):
                        if row not in known:
                            known[row] = None
                            added += [(key, row[part]) for key, part in variant.adds]
                            active.append(owners[variant])
                            if (room := room - 1) < 0:
                                raise limits.MOVES.spent("grounding")
                budget.spend(0 if most else 1)
            except LimitError as error:
                raise blaming(error, self._lifted.code.rule_names(active)) from None
            if not (new := self._admit(added)):
                break
        return found

    def _new_rows(self, variant: _Variant, new: dict[Key, list[Row]] | None) -> Iterator[Row]:
        if new is None:
            yield from variant.rows(*self._context)
            return
        for key, rows in variant.seeded:
            if key in new:
                yield from rows(*self._context, new[key])

    def _alternatives(self, variants: Sequence[_Variant], given: Row) -> Alternatives:
        ways = (
            way
            for variant in variants
            for row in dict.fromkeys(variant.rows(*self._context, *given))
            for way in self._needs(variant, row)
        )
        return simplest(ways)

    def _needs(self, variant: _Variant, row: Row) -> Alternatives:
        numbers = self._numbers
        ways = [frozenset([numbers[key][row[part]] for key, part in variant.needs])]
        for variants, part in variant.negations:
            if (name := (*variants, row[part])) not in self._negations:
                self._negations[name] = none_of(self._alternatives(variants, row[part]))
            ways = both(ways, self._negations[name])
        return ways

    def _made(self, variant: _Variant, row: Row) -> list[int]:
        """The literals that a row's removals and additions make true."""
        made = []
        for written, sign in ((variant.removes, -1), (variant.adds, 0)):
            for key, part in written:
                fact = self._conform[key](row[part]) if key in self._conform else row[part]
                if (number := self._numbers[key].get(fact)) is not None:
                    made.append(number ^ sign)
        return made

    def _moves(self, rule: _Rule, variant: _Variant, row: Row) -> Iterator[GroundMove]:
        if not (ways := self._needs(variant, row)):
            return
        values = row[: variant.width]
        instance = GroundRule(rule.schema, values, rule.priority(*values), rule.cost(*values))
        sure = [(ALWAYS, literal) for literal in self._made(variant, row)]
        conditional = [
            (when, literal)
            for inner in rule.quantified
            for inner_row in dict.fromkeys(inner.rows(*self._context, *values))
            for when in self._needs(inner, inner_row)
            for literal in self._made(inner, inner_row)
        ]
        for needs in ways:
            possible = [each for each in conditional if not contradict(each[0], needs)]
            changes = sure + [
                (_simplified(when, literal, needs), literal) for when, literal in possible
            ]
            for safe in self._key_groups.without_clashes(needs, sure + possible):
                yield GroundMove(safe, changes, instance)


def _simplified(when: Literals, literal: int, needs: Literals) -> Literals:
    # To remove a fact if it holds is just to remove it.
    return when - needs - {~literal} if literal < 0 else when - needs
