"""A discrimination net: finds the few patterns that a row may fit, by their constants."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import Any, Generic, TypeVar

from thusly.core.cells import Row, freeze
from thusly.core.terms import Pattern, variables
from thusly.store import Columns

Item = TypeVar("Item")


def constants_of(args: Sequence[Pattern]) -> tuple[Columns, Any]:
    """The columns that hold no variable, and what an index on them would be asked for."""
    columns = tuple(column for column, arg in enumerate(args) if not variables(arg))
    cells = tuple(freeze(args[column]) for column in columns)
    return columns, cells[0] if len(cells) == 1 else cells


class DiscriminationNet(Generic[Item]):
    """Items filed under the constants of their patterns."""

    def __init__(self) -> None:
        self._always: list[Item] = []
        self._tables: dict[Columns, tuple[Callable[[Row], Any], dict[Any, list[Item]]]] = {}

    def add(self, args: Sequence[Pattern], item: Item) -> None:
        columns, values = constants_of(args)
        if columns:
            _, table = self._tables.setdefault(columns, (itemgetter(*columns), {}))
            table.setdefault(values, []).append(item)
        else:
            self._always.append(item)

    def fitting(self, rows: Sequence[Row]) -> Iterator[tuple[Item, Sequence[Row]]]:
        """Each item that some of the rows may fit, with those rows."""
        if not rows:
            return
        for item in self._always:
            yield item, rows
        for select, table in self._tables.values():
            groups: dict[Any, list[Row]] = {}
            for row in rows:
                if (values := select(row)) in table:
                    groups.setdefault(values, []).append(row)
            for values, group in groups.items():
                for item in table[values]:
                    yield item, group
