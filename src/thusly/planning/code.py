"""A program's planning domain. It is shared by knowledge bases, and compiled on use."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from thusly.core.terms import Key, Pattern, Variable
from thusly.planning.fluents import Fluents
from thusly.planning.schemas import Schema, schema_of
from thusly.syntax.analysis.binding import variables_of, walk
from thusly.syntax.conditions import Condition, Match
from thusly.syntax.model import Rules

Made = TypeVar("Made")

_NAMES_SHOWN = 6


class PlanningCode:
    """The action schemas, the fluents, and each piece of generated code once it is made."""

    def __init__(self, rules: Rules, mixed: Iterable[Key]) -> None:
        self.rules = rules
        self.schemas = [schema_of(production) for production in rules.productions]
        written = (each.key for schema in self.schemas for each in schema.written())
        self.influence = Fluents(rules, written, mixed)
        self.conditions = [
            condition
            for schema in self.schemas
            for change in (schema.sure, *schema.quantified)
            for condition in change.conditions
        ]
        costs = [production.cost for production in rules.productions]
        self.has_equal_costs = all(
            type(cost) is int and cost >= 0 and cost == costs[0] for cost in costs
        )
        self.invents_values = any(map(self._invents_values, self.schemas)) or any(
            self._computes(each.conditions, each.args)
            and self.influence.changes(Match(key, each.args, each.span))
            for key in self.influence.reads(self.conditions)
            if key
            for each in rules.definitions.get(key, ())
        )
        """If not, there are only so many facts that can ever hold."""
        self._made: dict[Hashable, Any] = {}

    def once(self, name: Hashable, make: Callable[[], Made]) -> Made:
        if name not in self._made:
            self._made[name] = make()
        made: Made = self._made[name]
        return made

    def rule_names(self, schemas: Iterable[Schema] = ()) -> str:
        """The rules to name for a spent budget: these, or if there are none, all."""
        names = [f"`{each.production.name}`" for each in dict.fromkeys(schemas) or self.schemas]
        more = " and others" if len(names) > _NAMES_SHOWN else ""
        return f"rule{'s' * (len(names) != 1)} {', '.join(names[:_NAMES_SHOWN])}{more}"

    def rules_for(self, conditions: Iterable[Condition]) -> Rules:
        """The program with only the definitions that the conditions need."""
        needed = self.influence.reads(conditions)
        return replace(
            self.rules,
            definitions={
                key: each for key, each in self.rules.definitions.items() if key in needed
            },
            strata=tuple(each for each in self.rules.strata if each.keys[0] in needed),
        )

    def _invents_values(self, schema: Schema) -> bool:
        return any(
            self._computes([*schema.sure.conditions, *change.conditions], add.args)
            for change in (schema.sure, *schema.quantified)
            for add in change.adds
        )

    def _computes(self, conditions: Iterable[Condition], args: Iterable[Pattern]) -> bool:
        """Whether any of the arguments may be a value that no matched fact has."""
        copied = {
            arg
            for each in walk(conditions)
            if isinstance(each, Match)
            for arg in each.args
            if type(arg) is Variable
        }
        return any(
            variables_of(arg) and not (type(arg) is Variable and arg in copied) for arg in args
        )
