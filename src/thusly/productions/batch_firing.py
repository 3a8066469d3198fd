"""Productions whose matches can all fire at once, with the outcome of firing them one by one.

That is so when a rule adds one fact at most, and neither it nor any rule ahead of it reads that
relation: under `order` and `specific`, nothing can then come between two of its firings.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

from thusly.compiler.batch_firing import write_batch
from thusly.compiler.module import Module
from thusly.compiler.ranked_join_plan import constant_cells
from thusly.compiler.ranked_joins import relations_read
from thusly.core.cells import Cell, Row
from thusly.core.terms import Key
from thusly.productions.compiled_rules import CompiledProduction
from thusly.syntax.analysis.dependencies import depends_on
from thusly.syntax.conditions import Match

AllMatches: TypeAlias = tuple[list[Cell], list[Row | None]]
"""The matches end to end, and the row that each adds."""

_RULES_FOR_AN_INDEX = 5


class BatchCode:
    """The join for all of a rule's matches. `key` is the relation that it adds to, if any."""

    def __init__(self, rule: CompiledProduction, *, indexed: bool) -> None:
        self._rule = rule
        self._indexed = indexed
        self.key = rule.sole_addition.key if rule.sole_addition else None

    @cached_property
    def find(self) -> Callable[..., AllMatches | None]:
        module, rule = Module(), self._rule
        sought = rule.everything.sought
        write_batch(module, rule.watched, "batch", sought, rule.sole_addition, self._indexed)
        find: Callable[..., AllMatches | None] = module.load()["batch"]
        return find


def batches_among(
    rules: list[CompiledProduction], places: list[int]
) -> dict[CompiledProduction, BatchCode]:
    """The rules that may be batched, when equal priorities go by `places`."""
    # A rule whose priority varies may come ahead of any other.
    ranked = sorted(
        rules, key=lambda r: (r.priority is not None, -(r.priority or 0), places[r.number])
    )
    guards = Counter(map(_guard, rules))
    read: set[Key | None] = set()
    batches = {}
    for rule in ranked:
        read |= depends_on(rule.watched, set(relations_read(rule.conditions)) - read)
        add = rule.sole_addition
        if rule.production.postconditions and (add is None or add.key in read or None in read):
            continue
        if rule.priority is not None:
            batches[rule] = BatchCode(rule, indexed=guards[_guard(rule)] >= _RULES_FOR_AN_INDEX)
    return batches


def _guard(rule: CompiledProduction) -> tuple[Key, tuple[int, ...]] | None:
    """The relation of the rule's first fact, and the columns where it has constants."""
    first = next((each for each in rule.conditions if isinstance(each, Match)), None)
    if first is None:
        return None
    return first.key, tuple(constant_cells(first))
