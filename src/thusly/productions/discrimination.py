"""A discrimination network (Rete's alpha network): the triggers that a changed row can fit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

from thusly.compiler.ranked_join_plan import constant_cells, seed_columns
from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.productions.compiled_rules import Trigger
from thusly.store import Columns, Relation
from thusly.syntax.conditions import Match

MANY_RULES = 16


class _Partner(NamedTuple):
    """A told fact that shares its `joined` columns with the `seed` ones, and has `fixed` ones."""

    key: Key
    joined: Columns
    seed: Columns
    fixed: Columns


class Switch:
    """The triggers on one relation, by the constants in their seed or else in a fact beside it."""

    __slots__ = ("_by_constants", "_by_partner", "always", "is_simple")

    def __init__(self, triggers: Iterable[tuple[Match, Trigger]]) -> None:
        tables: dict[Columns, dict[Any, list[Trigger]]] = {}
        rest = []
        for seed, trigger in triggers:
            if cells := constant_cells(seed):
                table = tables.setdefault(tuple(cells), {})
                table.setdefault(itemgetter(*cells)(cells), []).append(trigger)
            else:
                rest.append((seed, trigger))
        self._by_constants = [(itemgetter(*columns), table) for columns, table in tables.items()]
        self._by_partner: dict[_Partner, dict[Any, list[Trigger]]] = {}
        self.always = [
            trigger
            for seed, trigger in rest
            if len(rest) < MANY_RULES or not self._file_by_partner(seed, trigger)
        ]
        self.is_simple = not (self._by_constants or self._by_partner)

    def woken_by(self, row: Row, relations: Mapping[Key, Relation]) -> list[Trigger]:
        woken = self.always
        for select, table in self._by_constants:
            if found := table.get(select(row)):
                woken = woken + found if woken else found
        for (key, joined, seed, fixed), table in self._by_partner.items():
            partners = relations[key].lookup(joined, [row[column] for column in seed])
            is_shorter = len(partners) < len(table)
            present = dict.fromkeys(map(itemgetter(*fixed), partners)) if is_shorter else table
            woken = woken + [each for cells in present for each in table.get(cells, ())]
        return woken

    def _file_by_partner(self, seed: Match, trigger: Trigger) -> bool:
        for fact in trigger.rule.aged_facts:
            if cells := constant_cells(fact):
                shared = seed_columns(fact, seed)
                partner = _Partner(fact.key, tuple(shared), tuple(shared.values()), tuple(cells))
                table = self._by_partner.setdefault(partner, {})
                table.setdefault(itemgetter(*cells)(cells), []).append(trigger)
                return True
        return False
