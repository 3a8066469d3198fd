"""Derived rows in the standard order of their values, which is how a search must take them.

They have no ages, and so no order in the store. Sorting a large bucket anew for each search would
make a rule that takes its rows one by one quadratic, so the order is kept as rows come and go.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from thusly.core.cells import Row
from thusly.core.ordering import row_key
from thusly.core.terms import Key
from thusly.store import Columns

_SORTED_ANEW = 8


class Arrangement(NamedTuple):
    """A relation's rows, in buckets by the columns that are `given`, each sorted by `ranked`."""

    key: Key
    given: Columns
    ranked: Columns


def value_rank(columns: Columns, row: Row) -> tuple[Any, ...]:
    return row_key(tuple([row[column] for column in columns]))


class _SortedRows:
    """One bucket of rows, kept sorted.

    Rows mostly leave from the front, so `_start` passes over them and the rest stay put.
    """

    __slots__ = ("_entries", "_entry_of", "_rank", "_serials", "_start")

    def __init__(self, rows: Iterable[Row], rank: Callable[[Row], tuple[Any, ...]]) -> None:
        self._rank = rank
        self._serials = count()
        self._entry_of = {row: (rank(row), next(self._serials), row) for row in rows}
        self._entries = sorted(self._entry_of.values())
        self._start = 0

    def __bool__(self) -> bool:
        return bool(self._entry_of)

    def __iter__(self) -> Iterator[Row]:
        at = self._start
        while at < len(self._entries):
            entry = self._entries[at]
            yield entry[2]
            at = bisect_right(self._entries, entry, self._start)

    def add(self, row: Row) -> None:
        if row not in self._entry_of:
            # In this order Ctrl-C can only leave a row too many, which a search rules out.
            entry = self._rank(row), next(self._serials), row
            insort(self._entries, entry, self._start)
            self._entry_of[row] = entry

    def remove(self, row: Row) -> None:
        if (entry := self._entry_of.pop(row, None)) is None:
            return
        at = bisect_left(self._entries, entry, self._start)
        if at > self._start:
            del self._entries[at]
        elif 2 * at < len(self._entries):
            self._start += 1
        else:
            self._entries, self._start = self._entries[at + 1 :], 0


class ValueOrders:
    """The sorted buckets of derived relations that one run has asked for."""

    __slots__ = ("kept",)

    def __init__(self) -> None:
        self.kept: dict[Key, dict[Arrangement, dict[Row, _SortedRows]]] = {}

    def rows(self, arrangement: Arrangement, relations: Any, cells: Row) -> Iterable[Row]:
        """The bucket that has these cells, safe from changes while a search waits."""
        buckets = self.kept.setdefault(arrangement.key, {}).setdefault(arrangement, {})
        if cells not in buckets:
            rank = partial(value_rank, arrangement.ranked)
            rows = relations[arrangement.key].lookup(arrangement.given, cells)
            if len(rows) <= _SORTED_ANEW:
                return sorted(rows, key=rank)
            buckets[cells] = _SortedRows(rows, rank)
        return buckets[cells]

    def note(self, key: Key, row: Row, added: bool) -> None:
        """Must be called at every change to a relation that is in `kept`."""
        for arrangement, buckets in self.kept[key].items():
            cells = tuple([row[column] for column in arrangement.given])
            if (bucket := buckets.get(cells)) is not None:
                (bucket.add if added else bucket.remove)(row)
                if not bucket:
                    del buckets[cells]
