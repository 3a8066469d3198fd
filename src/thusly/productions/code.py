"""A program's productions and the changes that wake each, shared by all its knowledge bases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from thusly.compiler.discrimination import DiscriminationNet, guards_of
from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.datalog import ClosureCode
from thusly.productions.batch_firing import BatchCode, batches_among
from thusly.productions.compiled_rules import CompiledProduction, Instantiation, Trigger
from thusly.productions.normalise import normalise, watched_rules
from thusly.syntax.conditions import Match
from thusly.syntax.model import Rules
from thusly.syntax.run_strategies import DEFAULT_STRATEGY, RUN_STRATEGIES, RunStrategy

MANY_RULES = 16
"""With fewer, trying each rule is faster than finding the right ones."""


class Ranking:
    """The order of rules under one strategy of conflict resolution.

    `places` has, by a rule's number, its place among rules of equal priority.
    `openings` is the agenda of a first run under `order` or `specific`.
    """

    def __init__(self, rules: list[CompiledProduction], *, by_specificity: bool) -> None:
        self._rules = rules
        self.places = [0] * (len(rules) + 1)
        ranked = sorted(rules, key=lambda rule: -rule.production.specificity * by_specificity)
        for place, rule in enumerate(ranked, 1):
            self.places[rule.number] = place
        self.openings: list[Any] | None = None

    @cached_property
    def batches(self) -> dict[CompiledProduction, BatchCode]:
        return batches_among(self._rules, self.places)


class ProductionCode:
    """A program's productions.

    `watched` holds the definitions that their conditions read, and `watched_reads` all that those
    depend on, with None if that cannot be known.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        splits = [normalise(rules, each) for each in rules.productions]
        self.watched, self.watched_reads = watched_rules(rules, splits)
        self.productions = [CompiledProduction(rules, self.watched, each) for each in splits]
        self.writes: set[Key] = set().union(*(each.writes for each in self.productions))

        self.on_addition: dict[Key, DiscriminationNet[Trigger]] = {}
        self.on_removal: dict[Key, DiscriminationNet[Trigger]] = {}
        guards = guards_of({rule: rule.aged_facts for rule in self.productions}, MANY_RULES)
        for rule in self.productions:
            guard = guards.get(rule)
            for trigger in rule.triggers:
                if seed := trigger.sought.seed:
                    nets = self.on_addition if trigger.adds else self.on_removal
                    net = nets.setdefault(seed.key, DiscriminationNet())
                    net.add(seed.args, trigger, None if guard and guard.match is seed else guard)
        seeded = self.on_addition.keys() | self.on_removal.keys()
        self.followed = [key for key in self.watched.definitions if key in seeded]

        self._rankings: dict[bool, Ranking] = {}

    def is_watched(self, key: Key) -> bool:
        """Whether a change to the relation can change a definition that a production reads."""
        return key in self.watched_reads or None in self.watched_reads

    def in_present_columns(self, views: Mapping[Key, Sequence[Row]]) -> Mapping[Key, Sequence[Row]]:
        """The rows of views that were read from a file, without the columns that they have lost."""
        present = dict(views)
        for rule in self.productions:
            former, view = rule.former and rule.former.sought.seed, rule.conditions[:1]
            if former and former.key in present and isinstance(view[0], Match):
                places = [former.args.index(each) for each in view[0].args]
                rows = (tuple([row[at] for at in places]) for row in present.pop(former.key))
                present[view[0].key] = list(dict.fromkeys(rows))
        return present

    def ranking(self, strategy: RunStrategy) -> Ranking:
        is_specific = strategy.by_specificity
        if is_specific not in self._rankings:
            self._rankings[is_specific] = Ranking(self.productions, by_specificity=is_specific)
        return self._rankings[is_specific]

    @cached_property
    def watched_code(self) -> ClosureCode:
        return ClosureCode(self.watched)

    def rule_of(self, match: Instantiation) -> CompiledProduction:
        rule: CompiledProduction = self.productions[match[0] - 1]
        return rule

    def source(self) -> str:
        newest = RUN_STRATEGIES.get(self.rules.strategy or "", DEFAULT_STRATEGY).by_recency
        return "\n\n".join(rule.listing(newest) for rule in self.productions)
