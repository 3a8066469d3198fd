"""A set of rows in the order they came, with indexes that are made on first use."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any, TypeAlias

from thusly.core.cells import Cell, Row

Columns: TypeAlias = tuple[int, ...]
Index: TypeAlias = dict[Any, Any]
"""From the cell in one column, or the tuple of cells in several, to its rows, oldest first.

A bucket is never empty. It starts as a tuple of one row, a fifth of the size of a dict, and
becomes a dict of rows when a second one comes.
"""

# A dict keeps the slots of what it lost, and a scan must step over them to reach its first row.
_WORN_AFTER_REMOVALS = 1_000
_WORTH_LINKING = 32


class Relation:
    """`rows` maps each row to a mark: its age if it was told, its stamp if it was derived.

    `rows` and each index stay the same objects for good, so generated code may hold on to them.
    `_lender` is a frozen relation whose rows are the first of these, and whose indexes are copied.
    """

    __slots__ = ("_indexes", "_lender", "_removals", "rows")

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self.rows: dict[Row, int] = dict.fromkeys(rows, 0) if rows else {}
        self._indexes: dict[Columns, tuple[Callable[[Row], Any], Index]] = {}
        self._removals = 0
        self._lender: Relation | None = None

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __reversed__(self) -> Iterator[Row]:
        return reversed(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, row: Row) -> bool:
        return row in self.rows

    def age(self, row: Row) -> int:
        return self.rows[row]

    def index(self, columns: Columns) -> Index:
        known = self._indexes.get(columns)
        if known is None:
            lender = self._lender
            if lender is None or lender is self:
                known = _selector(columns), {}
                _enter(*known, self.rows)
            else:
                known = _selector(columns), lender._copy_of_index(columns)
                newer = islice(reversed(self.rows), len(self) - len(lender))
                _enter(*known, list(newer)[::-1])
            self._indexes[columns] = known
        return known[1]

    def _copy_of_index(self, columns: Columns) -> Index:
        index = self.index(columns)
        if len(index) == len(self.rows):
            return index.copy()
        return {values: each.copy() if len(each) > 1 else each for values, each in index.items()}

    def lookup(self, columns: Columns, values: Sequence[Cell]) -> Collection[Row]:
        """The rows that hold `values` in `columns`. Copy them before changing the relation."""
        if not columns:
            return self.rows
        wanted = values[0] if len(columns) == 1 else tuple(values)
        rows: Collection[Row] = self.index(columns).get(wanted, ())
        return rows

    def queue(self, columns: Columns, wanted: Any) -> Collection[Row]:
        """An index's bucket, or all rows, with both ends in reach however many rows have left."""
        is_worn = self._removals > _WORN_AFTER_REMOVALS
        if not (columns or is_worn):
            return self.rows
        index = self.index(columns)
        bucket: Collection[Row] = index.get(wanted, ())
        if is_worn and type(bucket) is dict and len(bucket) > _WORTH_LINKING:
            bucket = index[wanted] = OrderedDict(bucket)
        return bucket

    def peek(self, columns: Columns, values: Sequence[Cell]) -> Collection[Row] | None:
        """What `lookup` gives, or None if that would take a new index."""
        if not columns or not self.rows:
            return self.rows
        wanted = dict(zip(columns, values, strict=True))
        if len(wanted) == len(next(iter(self.rows))):
            row = tuple(wanted[column] for column in range(len(wanted)))
            return [row] if row in self.rows else []
        buckets = [
            self.lookup(indexed, [wanted[column] for column in indexed])
            for indexed in self._indexes
            if indexed and wanted.keys() >= set(indexed)
        ]
        if not buckets:
            return None
        return [row for row in min(buckets, key=len) if all(row[c] == wanted[c] for c in wanted)]

    def add(self, row: Row, mark: int = 0) -> None:
        """Add a row that is not here."""
        self.rows[row] = mark
        for select, index in self._indexes.values():
            # As `_enter` does, without a call for each index at every firing.
            bucket = index.get(values := select(row))
            if bucket is None:
                index[values] = (row,)
            elif type(bucket) is tuple:
                index[values] = {bucket[0]: None, row: None}
            else:
                bucket[row] = None

    def add_all(self, marked: dict[Row, int]) -> None:
        """Add rows, none of which is here."""
        self.rows.update(marked)
        self.enter(marked)

    def enter(self, rows: Collection[Row]) -> None:
        """Index rows that were just put in `rows`."""
        for select, index in self._indexes.values():
            _enter(select, index, rows)

    def remove(self, row: Row) -> None:
        """Remove a row that is here."""
        self._lender = None
        del self.rows[row]
        self._removals += 1
        if not self.rows:
            self.rows.clear()
            self._removals = 0
        for select, index in self._indexes.values():
            values = select(row)
            if len(index[values]) == 1:
                del index[values]
            else:
                del index[values][row]

    def reindex(self) -> None:
        """Make the indexes agree with `rows`, after a change that was cut short."""
        self._lender = None
        for select, index in self._indexes.values():
            index.clear()
            _enter(select, index, self.rows)

    def copy(self) -> Relation:
        twin = Relation()
        twin.rows, twin._lender = self.rows.copy(), self._lender
        return twin

    def freeze(self) -> None:
        """Promise that it never changes again, so that its copies need not each build an index."""
        self._indexes.clear()
        self._lender = self


def integers_in(column: int) -> Columns:
    """Asks `index` for one on the column's integers, with all other rows under None."""
    return (~column,)


def _selector(columns: Columns) -> Callable[[Row], Any]:
    if not columns:
        return lambda row: ()
    if columns[0] >= 0:
        return itemgetter(*columns)
    column = ~columns[0]
    return lambda row: row[column] if type(row[column]) is int else None


def _enter(select: Callable[[Row], Any], index: Index, rows: Iterable[Row]) -> None:
    for row in rows:
        values = select(row)
        bucket = index.get(values)
        if bucket is None:
            index[values] = (row,)
        elif type(bucket) is tuple:
            index[values] = {bucket[0]: None, row: None}
        else:
            bucket[row] = None
