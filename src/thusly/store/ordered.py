"""Ordered indexes: the rows whose keys lie within limits, for range joins and interval joins.

A key is any function of a row. An index gives every row that meets the limits, and every row that
cannot be compared with them, so that the join which asked can raise the error that a scan would.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from operator import itemgetter
from typing import Any, NamedTuple, Protocol, TypeAlias

from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.store.found_rows import Parts, Stretch, Without
from thusly.store.sort_keys import keys_and_kinds, keys_of, kind_of
from thusly.store.sorted_runs import EDGES, RangeEnd, RowTest, SortedRun

WORTH_SORTING = 12
"""A bucket of no more rows is scanned."""
SCANS_BEFORE_SORTING = 2
"""Sorting integers costs a few scans. Other values take so long to test that it pays at once."""
COPIED_ROWS = 64
"""A search gives up to so many rows as a list, and more as a `Stretch`."""
_CHANGES_ALWAYS_FOLLOWED = 64

Found: TypeAlias = tuple[Iterable[Row], bool]
"""Rows, and whether they are just those within the limits. If not, there may be others too."""


class Ordering(NamedTuple):
    """What an index is on: buckets by `columns`, each sorted by a low and a high key.

    Equal `name`s promise equal functions. `high` is `low` for an index on one key. A row whose
    keys have no order is left out unless it passes `admits`.
    """

    name: Hashable
    columns: tuple[int, ...]
    low: Callable[[Row], Any]
    high: Callable[[Row], Any]
    admits: RowTest | None = None
    plain: tuple[int | None, int | None] = (None, None)
    """For each key that is just the value in a column, that column."""
    is_eager: bool = False

    @property
    def eager(self) -> Ordering:
        """The same, but sorted however few the rows are, so it finds none beyond the limits."""
        return self._replace(name=(self.name, "eager"), is_eager=True)


class RangeIndex(Protocol):
    """What joins need of an ordered index."""

    def find(self, values: Any, above: str, lower: Any, below: str, upper: Any) -> Found:
        """The bucket's rows whose high key is `above` `lower`, and low key `below` `upper`.

        An operator of "" sets no limit. In place of a value there may be a `RangeEnd`, or None
        if working it out raised an error. The rows are valid until the relation changes.
        """


class _OrderedBucket:
    """The rows under one hash key: a sorted run for each kind of keys, and those with no order."""

    __slots__ = ("others", "runs", "simple", "size", "waste")

    def __init__(self, ordering: Ordering, rows: list[Row]) -> None:
        self.runs: dict[Hashable, SortedRun] = {}
        self.others: dict[Row, None] = {}
        self.size, self.waste = len(rows), 0
        lows, low_kinds = highs, high_kinds = keys_and_kinds(ordering.low, ordering.plain[0], rows)
        if ordering.high is not ordering.low:
            highs, high_kinds = keys_and_kinds(ordering.high, ordering.plain[1], rows)
        kinds = *low_kinds, *high_kinds
        if len(kinds) > 2 or None in kinds:
            self._sort_by_kind(ordering, lows, highs, rows)
        else:
            self.runs[kinds] = SortedRun(lows, highs, rows)
        self.settle()

    def _sort_by_kind(
        self, ordering: Ordering, lows: list[Any], highs: list[Any], rows: list[Row]
    ) -> None:
        places: dict[tuple[Hashable, Hashable], list[int]] = {}
        for at, row in enumerate(rows):
            kinds = kind_of(lows[at]), kind_of(highs[at])
            if None not in kinds:
                places.setdefault(kinds, []).append(at)
            elif ordering.admits is None or ordering.admits(row):
                self.others[row] = None
        for kinds, chosen in places.items():
            low = [lows[at] for at in chosen]
            high = low if highs is lows else [highs[at] for at in chosen]
            self.runs[kinds] = SortedRun(low, high, [rows[at] for at in chosen])

    def settle(self) -> None:
        """Note whether two bisections are all that a search takes."""
        self.simple: tuple[Any, ...] | None = None
        if len(self.runs) == 1 and not self.others:
            (run,) = self.runs.values()
            if len(run.layers) == 1 and not run.ghosts:
                lows, highs, rows = run.layers[0]
                self.simple = type(lows[0]), type(highs[0]), lows, highs, rows

    def change(self, ordering: Ordering, row: Row, added: bool) -> bool:
        """Take in a change. False if a removed row was kept under other keys than it has now."""
        (low,), (high,) = keys_of(ordering.low, [row]), keys_of(ordering.high, [row])
        kinds = kind_of(low), kind_of(high)
        run = self.runs.get(kinds)
        self.size += 1 if added else -1
        if None in kinds:
            if not added:
                self.others.pop(row, None)
            elif ordering.admits is None or ordering.admits(row):
                self.others[row] = None
        elif not added:
            if run is None or not run.remove(low, high, row):
                return False
            self.waste += bool(run.ghosts)
            if not run.layers:
                del self.runs[kinds]
        elif run is None:
            lows = [low]
            highs = lows if ordering.high is ordering.low else [high]
            self.runs[kinds] = SortedRun(lows, highs, [row])
        else:
            run.add(low, high, row)
        self.settle()
        return True

    def find(self, above: str, lower: Any, below: str, upper: Any) -> Found:
        if len(self.runs) == 1 and not self.others:
            (run,) = self.runs.values()
            is_alike = kind_of(lower) is run.high_kind and kind_of(upper) is run.low_kind
            if is_alike and not run.ghosts:
                found = run.few_within(above, lower, below, upper, COPIED_ROWS)
                if found is not None:
                    return found, True
        return self._find_in_each_run(_limit(above, lower), _limit(below, upper))

    def _find_in_each_run(self, lower: RangeEnd | None, upper: RangeEnd | None) -> Found:
        parts: list[Iterable[Row]] = [self.others]
        is_exact = not self.others
        for run in self.runs.values():
            try:
                spans = run.spans(lower, upper)
            except LimitError:
                raise
            except Error:
                spans, is_exact = run.spans(None, None), False
            for span in spans:
                parts.append(_part(*span))
                if run.ghosts:
                    parts[-1] = Without(parts[-1], self._is_ghost)
        return Parts(parts), is_exact

    def _is_ghost(self, row: Row) -> bool:
        for run in self.runs.values():
            if row in run.ghosts:
                self.waste += 1
                return True
        return False


class OrderedIndex:
    """An ordered index on one relation, which sorts a bucket once it has proved worth it.

    `buckets` is the relation's hash index. Changes are logged until the next search.
    """

    __slots__ = ("_buckets", "_changes", "_ordering", "_room", "_scans", "_sorted")

    def __init__(self, ordering: Ordering, buckets: Mapping[Any, Collection[Row]]) -> None:
        self._ordering = ordering
        self._buckets = buckets
        self.forget()

    def forget(self) -> None:
        """Start again from the relation's rows."""
        self._sorted: dict[Any, _OrderedBucket] = {}
        self._changes: list[tuple[Row, bool]] = []
        self._scans: dict[Any, int] = {}
        self._room = _CHANGES_ALWAYS_FOLLOWED

    def note(self, rows: Collection[Row], added: bool) -> None:
        """Must be called when rows have come or gone."""
        if not self._sorted:
            return
        if len(self._changes) + len(rows) > self._room:
            self.forget()
        else:
            self._changes += [(row, added) for row in rows]

    def catch_up(self) -> None:
        """Take in the logged changes. If that is cut short, all is sorted anew."""
        if not self._changes:
            return
        buckets, self._sorted = self._sorted, {}
        changes, self._changes = self._changes, []
        ordering = self._ordering
        select = itemgetter(*ordering.columns) if ordering.columns else lambda _: ()
        for row, added in changes:
            bucket = buckets.get(values := select(row))
            if bucket is not None and not (bucket.change(ordering, row, added) and bucket.size):
                del buckets[values]
        self._sorted = buckets

    def find(self, values: Any, above: str, lower: Any, below: str, upper: Any) -> Found:
        if self._changes:
            self.catch_up()
        bucket = self._sorted.get(values)
        if bucket is not None and (simple := bucket.simple):
            # The hot path of a range join, so it is spelt out without calls.
            low_type, high_type, lows, highs, rows = simple
            least = lower[1] if type(lower) is RangeEnd and high_type in lower[3] else lower
            most = upper[1] if type(upper) is RangeEnd and low_type in upper[3] else upper
            try:
                if (not above or (type(least) is high_type and least == least)) and (
                    not below or (type(most) is low_type and most == most)
                ):
                    start = EDGES[above](highs, least) if above else 0
                    end = EDGES[below](lows, most) if below else len(rows)
                    if end - start <= COPIED_ROWS:
                        return rows[start:end], True
                    return _part(rows, start, end), True
            except TypeError:
                pass  # Only one of two times has a zone.
        if (above and _is_unknown(lower)) or (below and _is_unknown(upper)):
            return self._buckets.get(values, ()), False
        if bucket is None or bucket.waste > bucket.size:
            rows = self._buckets.get(values, ())
            if not (rows and (self._ordering.is_eager or self._is_worth_sorting(values, rows))):
                return rows, False
            # Sorting anew is cheaper than taking in changes to more than a quarter of the rows.
            self._room += len(rows) // 4 if bucket is None else 0
            bucket = self._sorted[values] = _OrderedBucket(self._ordering, list(rows))
        return bucket.find(above, lower, below, upper)

    def _is_worth_sorting(self, values: Any, rows: Collection[Row]) -> bool:
        if len(rows) <= WORTH_SORTING:
            return False
        (key,) = keys_of(self._ordering.low, [next(iter(rows))])
        if values in self._sorted or type(key) is not int:
            return True
        scans = self._scans.pop(values, 0)
        if scans < SCANS_BEFORE_SORTING:
            self._scans[values] = scans + 1
        return scans >= SCANS_BEFORE_SORTING


class Overlay:
    """An ordered index without its `hidden` rows, and with the rows of another."""

    __slots__ = ("_base", "_extra", "_is_hidden")

    def __init__(
        self, base: RangeIndex, is_hidden: RowTest | None, extra: RangeIndex | None
    ) -> None:
        self._base = base
        self._is_hidden = is_hidden
        self._extra = extra

    def find(self, values: Any, above: str, lower: Any, below: str, upper: Any) -> Found:
        rows, is_exact = self._base.find(values, above, lower, below, upper)
        if self._is_hidden is not None:
            rows = Without(rows, self._is_hidden)
        if self._extra is None:
            return rows, is_exact
        more, are_exact = self._extra.find(values, above, lower, below, upper)
        return Parts([more, rows]), is_exact and (are_exact or not more)


def _is_unknown(limit: Any) -> bool:
    """A NaN counts, as a limit that comes from `not (X < Y)` holds for every row then."""
    value = limit.value if type(limit) is RangeEnd else limit
    return limit is None or value != value


def _limit(operator: str, value: Any) -> RangeEnd | None:
    if not operator:
        return None
    return value if type(value) is RangeEnd else RangeEnd(operator, value)


def _part(rows: list[Row], start: int, end: int) -> Iterable[Row]:
    """A search that needs only one row must not pay for a copy of many."""
    return rows[start:end] if end - start <= COPIED_ROWS else Stretch(rows, start, end)
