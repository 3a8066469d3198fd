"""The agenda's seeds as the plain data that snapshots hold, and back."""

from __future__ import annotations

from typing import TypeAlias

from thusly.compiler.ranked_join_plan import constant_cells
from thusly.core.cells import Row
from thusly.productions.compiled_rules import CompiledProduction, Trigger
from thusly.productions.progress import Pending

Seed: TypeAlias = tuple[Trigger, Row, int]
"""Where a search starts: a trigger, the row or match that it is given, and the time."""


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
    return [
        (trigger, row, time)
        for trigger in rule.triggers
        if (fact := trigger.sought.seed) is not None
        and fact.key == relation
        and trigger.adds == (cause == "added")
        and all(row[column] == cell for column, cell in constant_cells(fact).items())
    ]
