"""A relation: a set of rows in the order they came, with hash indexes made on first use."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from itertools import chain, compress, islice, repeat
from operator import eq, itemgetter
from typing import Any, TypeAlias, cast
from weakref import ref

from thusly.core.cells import Cell, Row
from thusly.store.layers import READS_IN_A_WRITE, Layer, LayeredIndex, LayeredOrder
from thusly.store.ordered import OrderedIndex, Ordering, RangeIndex

Columns: TypeAlias = tuple[int, ...]
Index: TypeAlias = dict[Any, Any]
"""From the cell in one column, or the tuple of cells in several, to its rows, oldest first.

A bucket is never empty. It starts as a tuple of one row, a fifth of the size of a dict, and
becomes a dict of rows when a second one comes.
"""

# A dict keeps the slots of what it lost, and a scan must step over them to reach its first row.
_WORN_AFTER_REMOVALS = 1_000
_WORTH_LINKING = 32
_SAMPLE = 512
LAYERED_FROM = 256
"""A shared relation with fewer rows is copied at its first write."""
SCANNED_FROM = 256
"""A relation with fewer rows is indexed as soon as it is searched."""
SCANS_PER_INDEX = 8
"""Building an index costs about as much as this many scans."""


class Cursor:
    """A place in some of a relation's rows. `rest` does not see later changes to the relation."""

    __slots__ = ("__weakref__", "rest")

    def __init__(self, rest: Iterator[Row]) -> None:
        self.rest = rest


class Relation:
    """A set of rows. `rows` maps each to a mark: its age if it was told, its stamp if derived.

    A `copy` shares the rows and indexes. The first write on either side then gives that side a
    `layer`, or if it is small a real copy. Call `prepare_to_write` before writing to `rows`. From
    then until the next `copy`, generated code may hold on to `rows` and to each index.

    `_lender` has the first of these rows and never changes, so its indexes can be copied.
    `_is_plain` says that there is no sharing, layer or cursor for a write to heed.
    """

    __slots__ = (
        "_cursors",
        "_indexes",
        "_is_plain",
        "_is_shared",
        "_lender",
        "_ordered",
        "_removals",
        "_scans",
        "layer",
        "rows",
        "rows_set_aside",
    )

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self.rows: dict[Row, int] = dict.fromkeys(rows, 0) if rows else {}
        self.layer: Layer | None = None
        self.rows_set_aside = 0
        """How many rows have been copied for cursors that were open at a write."""
        self._indexes: dict[Columns, tuple[Callable[[Row], Any], Index]] = {}
        self._ordered: dict[Hashable, OrderedIndex] = {}
        self._scans: dict[Columns, int] = {}
        self._cursors: list[ref[Cursor]] | None = None
        self._removals = 0
        self._is_plain, self._is_shared = True, False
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

    # Reading

    def index(self, columns: Columns) -> Index:
        known = self._indexes.get(columns)
        if known is None:
            select = _selector(columns)
            known = self._indexes[columns] = select, self._new_index(columns, select)
        return known[1]

    def _new_index(self, columns: Columns, select: Callable[[Row], Any]) -> Index:
        if self.layer is not None:
            return cast(Index, LayeredIndex(self.layer, columns))
        index: Index = {}
        rows: Collection[Row] = self.rows
        if (lender := self._lender) is not None:
            lent = lender.index(columns).items()
            index = {wanted: each.copy() if len(each) > 1 else each for wanted, each in lent}
            rows = list(islice(reversed(self.rows), len(self) - len(lender)))[::-1]
        if rows:
            _enter(select, index, rows)
        return index

    def ordered(self, ordering: Ordering) -> RangeIndex:
        """An ordered index. Like a hash index, it follows changes and is shared with copies."""
        if self.layer is not None:
            return LayeredOrder(self.layer, ordering)
        if (known := self._ordered.get(ordering.name)) is None:
            buckets = self.index(ordering.columns) if ordering.columns else {(): self.rows}
            known = self._ordered[ordering.name] = OrderedIndex(ordering, buckets)
        return known

    def _note(self, rows: Collection[Row], added: bool) -> None:
        for each in self._ordered.values():
            each.note(rows, added)

    def lookup(self, columns: Columns, values: Sequence[Cell]) -> Collection[Row]:
        """The rows that hold `values` in `columns`. Copy them before changing the relation."""
        if not columns:
            return self.rows
        wanted = values[0] if len(columns) == 1 else tuple(values)
        rows: Collection[Row] = self.index(columns).get(wanted, ())
        return rows

    def queue(self, columns: Columns, wanted: Any) -> Collection[Row]:
        """An index's bucket, or all rows, with both ends in reach however many rows have left."""
        if self.layer is not None and self.layer.base._removals > _WORN_AFTER_REMOVALS:
            self.layer.base.queue(columns, wanted)
        is_worn = self._removals > _WORN_AFTER_REMOVALS
        if not (columns or is_worn):
            return self.rows
        index = self.index(columns)
        bucket: Collection[Row] = index.get(wanted, ())
        if is_worn and self.layer is None and type(bucket) is dict and len(bucket) > _WORTH_LINKING:
            bucket = index[wanted] = OrderedDict(bucket)
        return bucket

    def search(self, columns: Columns, wanted: Any) -> Iterable[Row]:
        """An index's bucket, but found by a lazy scan until scans have cost as much as the index.

        `columns` rise, and `wanted` is as an index has it.
        """
        known = self._indexes.get(columns)
        if known is not None and not self._removals:
            bucket: Iterable[Row] = known[1].get(wanted, ())
            return bucket
        if known is not None or not columns:
            return self.queue(columns, wanted)
        if not self.rows:
            return ()
        if len(columns) == len(next(reversed(self))):
            row = (wanted,) if len(columns) == 1 else wanted
            return (row,) if row in self.rows else ()
        if (layer := self.layer) is not None:
            of_base = layer.base.search(columns, wanted)
            if isinstance(of_base, Collection):
                layer.is_live()
                return layer.bucket(columns, wanted, of_base)
            return chain(layer.remaining(of_base), layer.added.search(columns, wanted))
        rows = self._narrowed(columns, wanted)
        if len(rows) <= _WORTH_LINKING < len(self.rows):
            select = itemgetter(*columns)
            return [row for row in rows if select(row) == wanted]
        scans = self._scans[columns] = self._scans.get(columns, 0) + 1
        if scans > SCANS_PER_INDEX or len(self.rows) < SCANNED_FROM:
            return self.queue(columns, wanted)
        return compress(rows, map(eq, map(itemgetter(*columns), rows), repeat(wanted)))

    def _narrowed(self, columns: Columns, wanted: Any) -> Collection[Row]:
        """The least bucket that has the wanted rows, among the indexes on fewer columns."""
        least: Collection[Row] = self.rows
        if len(columns) > 1:
            cells = dict(zip(columns, wanted, strict=True))
            for indexed in list(self._indexes):
                if indexed and cells.keys() >= set(indexed):
                    least = min(least, self.lookup(indexed, [cells[c] for c in indexed]), key=len)
        return least

    def cursor(self, rows: Iterable[Row]) -> Cursor:
        """A cursor on what `search` gave. The rows are copied only if a write finds it open."""
        cursor, cursors = Cursor(iter(rows)), self._cursors or []
        # Cursors close in the reverse of the order in which they open, as a rule.
        while cursors and cursors[-1]() is None:
            cursors.pop()
        cursors.append(ref(cursor))
        self._cursors, self._is_plain = cursors, False
        return cursor

    # Writing

    def prepare_to_write(self) -> None:
        """See to it that no copy and no cursor will see a change to `rows`."""
        if self._is_plain:
            return
        for reference in self._cursors or ():
            if (cursor := reference()) is not None:
                cursor.rest = iter(rest := list(cursor.rest))
                self.rows_set_aside += len(rest)
        self._cursors = None
        if self._is_shared and len(self.rows) < LAYERED_FROM:
            self.flatten()
        elif self._is_shared:
            self._lay(Layer(self, self._clone(), Relation(), Relation(), Relation()))
        self._is_plain = self.layer is None

    def add(self, row: Row, mark: int = 0) -> None:
        """Add a row that is not here."""
        if not self._is_plain:
            self.prepare_to_write()
            if self.layer is not None:
                self.layer[row] = mark
                return
        self.rows[row] = mark
        if self._ordered:
            self._note((row,), True)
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
        if not self._is_plain:
            self.prepare_to_write()
            if self.layer is not None and self.layer.is_live(READS_IN_A_WRITE * len(marked)):
                self.layer.added.add_all(marked)
                return
        self.rows.update(marked)
        if self._indexes or self._ordered:
            self.enter(marked)

    def enter(self, rows: Collection[Row]) -> None:
        """Index rows that were just put in `rows`. A layer has done so already."""
        if self._ordered:
            self._note(rows, True)
        for select, index in self._indexes.values() if self.layer is None else ():
            _enter(select, index, rows)

    def remove(self, row: Row) -> None:
        """Remove a row that is here."""
        if not self._is_plain:
            self.prepare_to_write()
            if self.layer is not None:
                del self.layer[row]
                return
        self._lender = None
        del self.rows[row]
        if self._ordered:
            self._note((row,), False)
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
        if self.layer is not None:
            self.layer.added.reindex()
            self.layer.gone.reindex()
        elif not self._is_shared:
            self._lender = None
            for each in self._ordered.values():
                each.forget()
            for select, index in self._indexes.values():
                index.clear()
                _enter(select, index, self.rows)

    # Sharing. Each change of state is one assignment, which Ctrl-C cannot cut in two.

    def copy(self, *, is_held: bool = False) -> Relation:
        """A relation of its own with the same rows, in constant time.

        With `is_held`, a join may be holding `rows` or an index, so those cannot be given away.
        """
        if is_held and self.layer is None and not self._is_shared:
            clone = self._clone()
            clone.flatten()
            clone._lender = None
            return clone
        if self.layer is None:
            for each in self._ordered.values():
                each.catch_up()  # Threads may read what is shared, so reading must not change it.
            self._is_shared, self._is_plain = True, False
            return self._clone()
        clone = type(self)()
        clone._lay(self.layer.copy_for(clone))
        return clone

    def _clone(self) -> Relation:
        clone = type(self)()
        clone.rows, clone._indexes, clone._scans = self.rows, self._indexes, self._scans
        clone._removals, clone._lender, clone._ordered = self._removals, self._lender, self._ordered
        clone._is_shared, clone._is_plain = True, False
        return clone

    def _lay(self, layer: Layer) -> None:
        self._is_plain, self._removals, self._lender, self._ordered = False, 0, None, {}
        self.rows, self.layer, self._indexes, self._is_shared = cast(Any, layer), layer, {}, False

    def flatten(self) -> None:
        """Take a real copy of whatever rows are shared."""
        if self.layer is not None:
            rows, lender = self.layer.base.rows.copy(), None
            self.layer.merge_into(rows)
        elif self._is_shared:
            rows = self.rows.copy()
            is_worth_lending = type(rows) is dict and _WORTH_LINKING < len(rows) < LAYERED_FROM
            lender = self._lender or (self._clone() if is_worth_lending else None)
        else:
            return
        self._ordered = {}
        self.rows, self.layer, self._indexes, self._is_shared = rows, None, {}, False
        self._scans, self._removals, self._lender = {}, 0, lender


def _selector(columns: Columns) -> Callable[[Row], Any]:
    return itemgetter(*columns) if columns else lambda row: ()


def _enter(select: Callable[[Row], Any], index: Index, rows: Collection[Row]) -> None:
    if not index and len(rows) > _SAMPLE == len(set(map(select, islice(rows, _SAMPLE)))):
        # The values may all differ, as a key's do, and then no loop in Python is needed.
        index.update(zip(map(select, rows), zip(rows), strict=True))
        if len(index) == len(rows):
            return
        index.clear()
    for row in rows:
        values = select(row)
        bucket = index.get(values)
        if bucket is None:
            index[values] = (row,)
        elif type(bucket) is tuple:
            index[values] = {bucket[0]: None, row: None}
        else:
            bucket[row] = None
