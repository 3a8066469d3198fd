"""The arguments that every search of a production is given."""

from __future__ import annotations

from typing import Any, NamedTuple

from thusly.compiler.ranked_scans import PartialJoins
from thusly.compiler.runtime import Relations
from thusly.core.cells import Row
from thusly.productions.compiled_rules import Instantiation, RankedJoin, Trigger


class SearchState(NamedTuple):
    """The first arguments of every search."""

    relations: Relations
    solver: None
    budget: Any
    fired: dict[Instantiation, int]
    joins: PartialJoins

    def search(self, trigger: Trigger, newest: bool, row: Row, time: int) -> RankedJoin:
        """The plain search from a seed."""
        return trigger.search(newest)(*self, row, time, time or self.joins.store.version)
