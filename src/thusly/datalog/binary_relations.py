"""A relation held as pairs, `first -> {second: stamp}`, for recursion to fill quickly.

It takes a third of the memory of a dict of rows, and a join finds each group once, not each row.
In a wider relation the second is one of the columns, and the first is the tuple of all the others.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, MutableMapping
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, TypeAlias, cast

from thusly.core.cells import Cell, Row
from thusly.store import Columns, Index, Relation

Groups: TypeAlias = dict[Any, dict[Cell, int]]


class Pairing:
    """How rows of some arity are split: `second` is a column, and `others` are all the rest."""

    __slots__ = ("first_of", "others", "second")

    def __init__(self, arity: int, second: int) -> None:
        self.second = second
        self.others = tuple(column for column in range(arity) if column != second)
        self.first_of = itemgetter(*self.others)

    def rows(self, first: Any, seconds: Iterable[Cell]) -> Iterator[Row]:
        columns: list[Any] = [*map(repeat, first)] if self.others[1:] else [repeat(first)]
        columns.insert(self.second, seconds)
        return zip(*columns, strict=False)

    def all_rows(self, groups: Mapping[Any, Iterable[Cell]]) -> Iterator[Row]:
        if self.others == (0,):
            return chain.from_iterable(map(zip, map(repeat, groups), groups.values()))
        return chain.from_iterable(map(self.rows, groups, groups.values()))


BINARY = Pairing(2, 1)


class Pairs(MutableMapping[Row, int]):
    """The groups as a mapping from row to stamp. Whoever writes to `groups` keeps `size` right."""

    __slots__ = ("groups", "pairing", "size")

    def __init__(self, groups: Groups, pairing: Pairing) -> None:
        self.groups = groups
        self.pairing = pairing
        self.size = sum(map(len, groups.values()))

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Row]:
        return self.pairing.all_rows(self.groups)

    def __reversed__(self) -> Iterator[Row]:
        groups = reversed(self.groups.items())
        return (row for first, group in groups for row in self.pairing.rows(first, reversed(group)))

    def copy(self) -> Pairs:
        return Pairs({first: group.copy() for first, group in self.groups.items()}, self.pairing)

    def __contains__(self, row: Any) -> bool:
        return row[self.pairing.second] in self.groups.get(self.pairing.first_of(row), ())

    def __getitem__(self, row: Row) -> int:
        return self.groups[self.pairing.first_of(row)][row[self.pairing.second]]

    def __setitem__(self, row: Row, stamp: int) -> None:
        group = self.groups.setdefault(self.pairing.first_of(row), {})
        self.size += row[self.pairing.second] not in group
        group[row[self.pairing.second]] = stamp

    def __delitem__(self, row: Row) -> None:
        group = self.groups[self.pairing.first_of(row)]
        del group[row[self.pairing.second]]
        self.size -= 1
        if not group:
            del self.groups[self.pairing.first_of(row)]


class _ByFirst:
    """The groups as an index on the columns of the first."""

    __slots__ = ("_groups", "_pairing")

    def __init__(self, pairs: Pairs) -> None:
        self._groups = pairs.groups
        self._pairing = pairs.pairing

    def get(self, first: Cell, default: Collection[Row]) -> Collection[Row]:
        group = self._groups.get(first)
        if not group:
            return default
        if self._pairing is BINARY:
            return list(zip(repeat(first), group))
        return list(self._pairing.rows(first, group))

    def __contains__(self, first: Cell) -> bool:
        return first in self._groups


class BinaryRelation(Relation):
    """A relation whose rows are `Pairs`."""

    __slots__ = ()
    rows: Any

    def __init__(self, pairing: Pairing = BINARY) -> None:
        super().__init__()
        self.rows = Pairs({}, pairing)

    @property
    def groups(self) -> Groups:
        """Only for as long as there is no layer."""
        groups: Groups = self.rows.groups
        return groups

    def index(self, columns: Columns) -> Index:
        if self.layer is None and columns == self.rows.pairing.others:
            return cast(Index, _ByFirst(self.rows))
        return super().index(columns)

    def search(self, columns: Columns, wanted: Any) -> Iterable[Row]:
        if self.layer is None and columns == self.rows.pairing.others:
            bucket: Iterable[Row] = self.index(columns).get(wanted, ())
            return bucket
        return super().search(columns, wanted)

    def grew(self, groups: Mapping[Cell, Collection[Cell]]) -> int:
        """Take note of pairs that were written straight into the groups, and count them."""
        count = sum(map(len, groups.values()))
        self.rows.size += count
        if self._indexes or self._ordered:
            self.enter(list(self.rows.pairing.all_rows(groups)))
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
