"""A relation of two columns held as `first -> {second: stamp}`, for recursion to fill quickly.

It takes a third of the memory of a dict of rows, and a join finds each group once, not each row.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, MutableMapping
from itertools import chain, repeat
from typing import Any, TypeAlias, cast

from thusly.core.cells import Cell, Row
from thusly.store import Columns, Index, Relation

Groups: TypeAlias = dict[Cell, dict[Cell, int]]


def pairs_in(groups: Mapping[Cell, Iterable[Cell]]) -> Iterator[Row]:
    return chain.from_iterable(map(zip, map(repeat, groups), groups.values()))


class Pairs(MutableMapping[Row, int]):
    """The groups as a mapping from row to stamp. Whoever writes to `groups` keeps `size` right."""

    __slots__ = ("groups", "size")

    def __init__(self, groups: Groups) -> None:
        self.groups = groups
        self.size = sum(map(len, groups.values()))

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Row]:
        return pairs_in(self.groups)

    def __reversed__(self) -> Iterator[Row]:
        groups = reversed(self.groups.items())
        return ((first, second) for first, group in groups for second in reversed(group))

    def copy(self) -> Pairs:
        return Pairs({first: group.copy() for first, group in self.groups.items()})

    def __contains__(self, row: Any) -> bool:
        return row[1] in self.groups.get(row[0], ())

    def __getitem__(self, row: Row) -> int:
        return self.groups[row[0]][row[1]]

    def __setitem__(self, row: Row, stamp: int) -> None:
        group = self.groups.setdefault(row[0], {})
        self.size += row[1] not in group
        group[row[1]] = stamp

    def __delitem__(self, row: Row) -> None:
        group = self.groups[row[0]]
        del group[row[1]]
        self.size -= 1
        if not group:
            del self.groups[row[0]]


class _ByFirst:
    """The groups as an index on the first column."""

    __slots__ = ("_groups",)

    def __init__(self, groups: Groups) -> None:
        self._groups = groups

    def get(self, first: Cell, default: Collection[Row]) -> Collection[Row]:
        group = self._groups.get(first)
        return list(zip(repeat(first), group)) if group else default

    def __contains__(self, first: Cell) -> bool:
        return first in self._groups


class BinaryRelation(Relation):
    """A relation whose rows are `Pairs`."""

    __slots__ = ()
    rows: Any

    def __init__(self, groups: Groups | None = None) -> None:
        super().__init__()
        self.rows = Pairs(groups or {})

    @property
    def groups(self) -> Groups:
        """Only for as long as there is no layer."""
        groups: Groups = self.rows.groups
        return groups

    def index(self, columns: Columns) -> Index:
        if columns == (0,) and self.layer is None:
            return cast(Index, _ByFirst(self.groups))
        return super().index(columns)

    def search(self, columns: Columns, wanted: Any) -> Iterable[Row]:
        if columns == (0,):
            return self.lookup(columns, (wanted,))
        return super().search(columns, wanted)

    def grew(self, groups: Mapping[Cell, Collection[Cell]]) -> int:
        """Take note of pairs that were written straight into the groups, and count them."""
        count = sum(map(len, groups.values()))
        self.rows.size += count
        if self._indexes or self._ordered:
            self.enter(list(pairs_in(groups)))
        return count

    def discard_groups(self, groups: Mapping[Cell, Iterable[Cell]]) -> None:
        """Take out pairs that were written straight into the groups, and never counted."""
        for first, seconds in groups.items():
            group = self.groups.get(first, {})
            for second in seconds:
                group.pop(second, None)
        self.reindex()

    def reindex(self) -> None:
        if self.layer is None:
            for first in [first for first, group in self.groups.items() if not group]:
                del self.groups[first]
            self.rows.size = sum(map(len, self.groups.values()))
        super().reindex()
