"""Grounding by relaxed reachability: what can hold if removals are ignored, and its moves.

Joins find both, so the work follows what is reachable and not the product of the objects.
"""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import Any, NamedTuple

from thusly.core import limits
from thusly.core.budget import with_culprits
from thusly.core.cells import Cell, Row
from thusly.core.errors import LimitError
from thusly.core.terms import Key
from thusly.planning.dnf import Alternatives, both, contradict, none_of, simplest
from thusly.planning.key_constraints import KeyGroups
from thusly.planning.lifted import Lifted
from thusly.planning.pacing import paced
from thusly.planning.schemas import Schema
from thusly.planning.successors import is_typed
from thusly.planning.task import ALWAYS, GroundFact, GroundMove, Literals
from thusly.planning.variants import Disjunct, SchemaVariants, Splitter, definition_variants
from thusly.store import Relation
from thusly.syntax.conditions import Condition, Match

# A negation that can be met in more ways becomes a derived fact, where axioms are allowed.
_MOST_WAYS = 4
_AUXILIARY: Key = ("#or", 1)


class GroundRule(NamedTuple):
    """A rule with its values."""

    schema: Schema
    values: Row
    priority: Cell
    cost: Cell


class Grounding:
    """The ground facts and moves. Facts are numbered as reached: the first `told` are the start."""

    def __init__(self, lifted: Lifted, most: int | None = None, with_axioms: bool = False) -> None:
        """With `most`, this is a try, which stops at so many moves and spends no steps.

        Without axioms, definitions are unfolded and every condition is multiplied out.
        """
        self._lifted, self.budget, code = lifted, lifted.budget, lifted.code
        derived = code.influence.derived(lifted.conditions) if with_axioms else None
        self._with_axioms, self._splitter = with_axioms, Splitter(code, derived)
        self._rules, self._definitions = code.once(
            (Grounding, derived),
            lambda: (
                [SchemaVariants(self._splitter, schema) for schema in code.schemas],
                definition_variants(self._splitter),
            ),
        )
        self.facts: list[GroundFact] = []
        keys = (*code.influence.fluents, *self._splitter.derived)
        self._numbers: dict[Key, dict[Row, int]] = {key: {} for key in keys}
        self._reached = {key: Relation() for key in keys}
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
        self._auxiliaries: dict[frozenset[Literals], int] = {}
        self._admit((key, row) for key in self._numbers for row in lifted.told[key])
        self.told = len(self.facts)
        found = self._reach(most)
        self._key_groups = KeyGroups(code.rules, self.facts)
        self.axioms: dict[int, Alternatives] = {}
        """For each derived fact, the bodies of which any one makes it hold."""
        self._define(found)
        self.moves: list[GroundMove] = []
        for rule in self._rules:
            for variant in rule.variants:
                for row in paced(found[variant], self.budget, 1 if rule.quantified else 64):
                    self.moves += self._moves(rule, variant, row)

    def goals(self, conditions: Sequence[Condition]) -> Alternatives:
        return self._alternatives(self._splitter.variants(conditions), ())

    def _define(self, found: dict[Disjunct, dict[Row, None]]) -> None:
        derived = [fact for key in self._splitter.derived for fact in self._numbers[key].values()]
        self.axioms.update({fact: [ALWAYS] if fact < self.told else [] for fact in derived})
        for variant in self._definitions:
            for row in paced(found[variant], self.budget):
                [head] = self._made(variant, row)
                self.axioms[head] += self._needs(variant, row)
        # A fact that only repeats another is passed over, so that chains of them cost nothing.
        same: dict[int, frozenset[int]] = {}
        for fact in paced(sorted(derived), self.budget):
            bodies = (
                frozenset().union(*[same.get(each) or (each,) for each in body])
                for body in self.axioms[fact]
            )
            ways = self.axioms[fact] = simplest(b for b in bodies if not contradict(b, b))
            if len(ways) == len(ways[0] if ways else ()) == 1 and 0 <= min(ways[0]) < fact:
                same[fact] = ways[0]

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

    def _reach(self, most: int | None) -> dict[Disjunct, dict[Row, None]]:
        """Each variant's rows, found semi-naively: after its first join, from new facts only."""
        owners = {each: rule.schema for rule in self._rules for each in rule.variants + rule.adders}
        found: dict[Disjunct, dict[Row, None]] = {
            each: {} for each in (*owners, *self._definitions)
        }
        budget, room = self._lifted.budget, most or limits.MOVES.value
        new: dict[Key, list[Row]] = {}
        started: set[Disjunct] = set()
        while True:
            added: list[GroundFact] = []
            active = []
            try:
                for variant, known in found.items():
                    for row in paced(self._new_rows(variant, new, started), budget):
                        if row not in known:
                            known[row] = None
                            added += [(key, row[part]) for key, part in variant.adds]
                            if variant in owners:
                                active.append(owners[variant])
                            if (room := room - 1) < 0:
                                raise limits.MOVES.spent("grounding")
                budget.spend(0 if most else 1)
            except LimitError as error:
                raise with_culprits(error, self._lifted.code.rule_names(active)) from None
            if not (new := self._admit(added)):
                break
        return found

    def _new_rows(
        self, variant: Disjunct, new: dict[Key, list[Row]], started: set[Disjunct]
    ) -> Iterator[Row]:
        if variant in started:
            for seed in variant.seeds:
                if seed.key in new:
                    yield from variant.seeded(seed)(*self._context, new[seed.key])
        elif variant.can_hold(self._context[0]):
            started.add(variant)
            yield from variant.rows(*self._context)

    def _alternatives(self, variants: Sequence[Disjunct], given: Row) -> Alternatives:
        self.budget.spend(0)
        ways = (
            way
            for variant in variants
            for row in paced(dict.fromkeys(variant.rows(*self._context, *given)), self.budget)
            for way in self._needs(variant, row)
        )
        return simplest(ways)

    def _needs(self, variant: Disjunct, row: Row) -> Alternatives:
        numbers = self._numbers
        needs = [numbers[key][row[part]] for key, part in variant.needs]
        for key, part in variant.absent:
            if (fact := numbers[key].get(row[part])) is not None:
                if fact in needs:
                    return []
                needs.append(~fact)
        ways = [frozenset(needs)]
        for variants, part in variant.negations:
            if (name := (variants, row[part])) not in self._negations:
                self._negations[name] = self._none_of(self._alternatives(variants, row[part]))
            choices = self._negations[name]
            is_too_many = self._with_axioms and len(ways) * len(choices) > _MOST_WAYS
            ways = both(ways, self._as_one(choices) if is_too_many else choices)
        for branches, part in variant.disjunctions:
            ways = both(ways, self._as_one(self._alternatives(branches, row[part])))
        return ways

    def _none_of(self, alternatives: Alternatives) -> Alternatives:
        if not self._with_axioms or prod(map(len, alternatives)) <= _MOST_WAYS:
            return none_of(alternatives, self.budget)
        failures = ([frozenset([~each]) for each in sorted(way)] for way in alternatives)
        needs = ALWAYS.union(*(self._as_one(each)[0] for each in paced(failures, self.budget)))
        return [] if contradict(needs, needs) else [needs]

    def _as_one(self, ways: Alternatives) -> Alternatives:
        """Several ways as one: a derived fact that holds if any of them does."""
        if len(ways) < 2:
            return ways
        if (name := frozenset(ways)) not in self._auxiliaries:
            fact = self._auxiliaries[name] = len(self.facts)
            self.facts.append((_AUXILIARY, (fact,)))
            self.axioms[fact] = ways
        return [frozenset([self._auxiliaries[name]])]

    def _made(self, variant: Disjunct, row: Row) -> list[int]:
        """The literals that a row's removals and additions make true."""
        made = []
        for written, sign in ((variant.removes, -1), (variant.adds, 0)):
            for key, part in written:
                fact = self._conform[key](row[part]) if key in self._conform else row[part]
                if (number := self._numbers[key].get(fact)) is not None:
                    made.append(number ^ sign)
        return made

    def _moves(self, rule: SchemaVariants, variant: Disjunct, row: Row) -> Iterator[GroundMove]:
        if not (ways := self._needs(variant, row)):
            return
        values = row[: variant.width]
        instance = GroundRule(rule.schema, values, rule.priority(*values), rule.cost(*values))
        sure = [(ALWAYS, literal) for literal in self._made(variant, row)]
        if not rule.quantified and not self._key_groups:
            yield from (GroundMove(needs, sure, instance) for needs in ways)
            return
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
