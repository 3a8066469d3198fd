"""The agenda's seeds: as the plain data that snapshots hold and back, and those of past changes."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Any, NamedTuple, TypeAlias

from thusly.compiler.ranked_join_plan import constant_cells
from thusly.core.cells import Row
from thusly.core.ordering import row_key
from thusly.productions.code import ProductionCode
from thusly.productions.compiled_rules import CompiledProduction, Trigger
from thusly.productions.progress import Pending
from thusly.store import Store

Seed: TypeAlias = tuple[Trigger, Row, int]
"""Where a search starts: a trigger, the row or match that it is given, and the time."""


class AgendaEntry(NamedTuple):
    """A seed under the best rank that it may still give. The least entry wins.

    The hot loops make plain tuples with these fields, which is several times faster.
    """

    negated_priority: Any
    place: float
    """The rule's place among those of equal priority, with the strategy's say in it."""
    rank: tuple[Any, ...]
    serial: int
    trigger: Trigger
    row: Any
    """None where `search` is a `Crowd` of seeds, the first of which has this `time`."""
    time: int
    search: Any

    @property
    def seed(self) -> Seed:
        return self.trigger, self.row, self.time

    @property
    def seeds(self) -> list[Seed]:
        return self.search.seeds if self.row is None else [self.seed]


def as_pending(trigger: Trigger, row: Row, time: int) -> Pending:
    rule, fact = trigger.rule, trigger.sought.seed
    if fact is None:
        return Pending(
            rule.number, "all" if trigger is rule.everything else "match", None, row, time
        )
    return Pending(rule.number, "added" if trigger.adds else "removed", fact.key, row, time)


def seeds_of(rule: CompiledProduction, pending: Pending) -> list[Seed]:
    """A row seeds each condition that it fits. What that finds again, refraction holds back."""
    _, cause, relation, row, time = pending
    if relation is None:
        return [(rule.everything if cause == "all" else rule.recheck, row, time)]
    if rule.former and (view := rule.former.sought.seed) and view.key == relation:
        return [(rule.former, row, time)]
    return [
        (trigger, row, time)
        for trigger in rule.triggers
        if (fact := trigger.sought.seed) is not None
        and fact.key == relation
        and trigger.adds == (cause == "added")
        and all(row[column] == cell for column, cell in constant_cells(fact).items())
    ]


def drawing_order(seed: Seed) -> tuple[Any, ...]:
    """An order that does not depend on how the seeds were found, so that draws can be repeated."""
    trigger, row, time = seed
    fact = trigger.sought.seed
    place = trigger.rule.triggers.index(trigger) if trigger in trigger.rule.triggers else -1
    return trigger.rule.number, time, place, row_key(row) if fact else ()


def seeds_of_past_changes(
    code: ProductionCode, store: Store, rules: Container[CompiledProduction]
) -> Iterator[Seed]:
    """`recent` needs to know which change made each match true, so one search will not do."""
    derived, told = code.watched.definitions, store.relations
    for key, net in code.on_addition.items():
        for row, age in () if key in derived else told[key].rows.items():
            yield from ((t, row, age) for t in net.woken_by(row, told) if t.rule in rules)
    for key, row, _, time in store.removals:
        if key in code.on_removal and key not in derived:
            woken = code.on_removal[key].woken_by(row, told)
            yield from ((t, row, time) for t in woken if t.rule in rules)
