"""Relations as they were before a change, or below a rank, in the shape that joins read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse
from typing import Any

from thusly.core.cells import Row
from thusly.store import Columns, Relation, ordered
from thusly.store.ordered import Ordering, Overlay, RangeIndex


class View:
    """Some of a relation's rows, and perhaps others. It stands for its own `rows`."""

    def __init__(self, relation: Relation) -> None:
        self.relation = relation

    @property
    def rows(self) -> View:
        return self

    def index(self, columns: Columns) -> _ViewIndex:
        return _ViewIndex(self, columns)

    def bucket(self, columns: Columns, values: Any) -> Iterable[Row]:
        raise NotImplementedError

    def ordered(self, ordering: Ordering) -> RangeIndex:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Row]:
        raise NotImplementedError

    def __bool__(self) -> bool:
        return next(iter(self), None) is not None


class _LargeBucket:
    """Rows that are filtered as they are read, and about how many, for a join that has a choice."""

    __slots__ = ("_rows", "_size")

    def __init__(self, rows: Iterable[Row], size: int) -> None:
        self._rows = rows
        self._size = size

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)

    def __length_hint__(self) -> int:
        return self._size


class _ViewIndex:
    """A view, in the shape of a hash index."""

    __slots__ = ("_columns", "_view")

    def __init__(self, view: View, columns: Columns) -> None:
        self._view = view
        self._columns = columns

    def get(self, values: Any, _default: object) -> Iterable[Row]:
        return self._view.bucket(self._columns, values)

    def __contains__(self, values: Any) -> bool:
        return next(iter(self._view.bucket(self._columns, values)), None) is not None


class Before(View):
    """The relation without the rows that were added, and with those that were removed."""

    def __init__(self, relation: Relation, added: Iterable[Row], removed: Iterable[Row]) -> None:
        self.relation = relation
        self._added = set(added)
        self._removed = Relation(removed)

    def bucket(self, columns: Columns, values: Any) -> Iterable[Row]:
        rows: Any = self.relation.index(columns).get(values, ())
        size = len(rows)
        if self._added:
            rows = filterfalse(self._added.__contains__, rows)
        if self._removed.rows and (removed := self._removed.index(columns).get(values)):
            rows, size = chain(removed, rows), size + len(removed)
        return rows if size <= ordered.WORTH_SORTING else _LargeBucket(rows, size)

    def ordered(self, ordering: Ordering) -> RangeIndex:
        removed = self._removed.ordered(ordering.eager) if self._removed.rows else None
        is_new = self._added.__contains__ if self._added else None
        return Overlay(self.relation.ordered(ordering), is_new, removed)

    def __iter__(self) -> Iterator[Row]:
        return chain(self._removed, filterfalse(self._added.__contains__, self.relation))

    def __contains__(self, row: Row) -> bool:
        return row in self._removed.rows or (row in self.relation.rows and row not in self._added)


class Ceiling:
    """The stamp that `Below` views stay under, and how many rows they have looked at."""

    stamp = 0
    work = 0


class Below(View):
    """The rows whose stamps are under a ceiling."""

    def __init__(self, relation: Relation, ceiling: Ceiling) -> None:
        self.relation = relation
        self._ceiling = ceiling

    def bucket(self, columns: Columns, values: Any) -> Iterable[Row]:
        bucket = self.relation.index(columns).get(values, ())
        rows, size = filter(self.__contains__, bucket), len(bucket)
        return rows if size <= ordered.WORTH_SORTING else _LargeBucket(rows, size)

    def ordered(self, ordering: Ordering) -> RangeIndex:
        return Overlay(self.relation.ordered(ordering), lambda row: row not in self, None)

    def __iter__(self) -> Iterator[Row]:
        return filter(self.__contains__, self.relation)

    def __contains__(self, row: Row) -> bool:
        ceiling = self._ceiling
        ceiling.work += 1
        return self.relation.rows.get(row, ceiling.stamp) < ceiling.stamp
