"""The rows that an ordered index finds, in forms that copy nothing and can be read again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse

from thusly.core.cells import Row
from thusly.store.sorted_runs import RowTest


class Stretch:
    """Consecutive rows of a sorted list, not copied."""

    __slots__ = ("end", "rows", "start")

    def __init__(self, rows: list[Row], start: int, end: int) -> None:
        self.rows, self.start, self.end = rows, start, end

    def __iter__(self) -> Iterator[Row]:
        return map(self.rows.__getitem__, range(self.start, self.end))


class Parts:
    """The rows of several parts, one after another."""

    __slots__ = ("parts",)

    def __init__(self, parts: list[Iterable[Row]]) -> None:
        self.parts = parts

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(self.parts)


class Without:
    """Rows, but for those that are hidden."""

    __slots__ = ("is_hidden", "rows")

    def __init__(self, rows: Iterable[Row], is_hidden: RowTest) -> None:
        self.rows, self.is_hidden = rows, is_hidden

    def __iter__(self) -> Iterator[Row]:
        return filterfalse(self.is_hidden, self.rows)
