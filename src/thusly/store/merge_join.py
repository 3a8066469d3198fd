"""The sort-merge band join: each outer row with the inner rows whose key is within its limits.

Both sides are sorted, so the partners of an outer row are one span of the inner rows (DeWitt,
Naughton and Schneider, "An evaluation of non-equijoin algorithms", 1991). The work is done a column
at a time, in loops that Python runs in C.
"""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import partial
from itertools import accumulate, count, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row
from thusly.core.errors import Error, LimitError
from thusly.store.factorised import Factor, FactorisedRows
from thusly.store.relation import Columns
from thusly.store.sort_keys import are_ordered_alike, keys_and_kinds
from thusly.store.sorted_runs import EDGES, gallop

FEWEST_ROWS = 4
"""With fewer rows on one side, reading the other side for each is quicker than sorting it."""
_BLOCK = 128


class MergeKey(NamedTuple):
    """A function of a row, and the column whose value it gives if it does no more."""

    function: Callable[[Row], Any]
    column: int | None


class MergeLimit(NamedTuple):
    """The inner key must compare by `operator` with `value`, which is a key of the outer row.

    If that is only a guess, `test` of the outer and the inner row decides. See `RangeEnd`.
    """

    operator: str
    value: MergeKey
    test: Callable[[Row, Row], bool] | None = None
    trusted: tuple[type, ...] = ()


class MergeSide(NamedTuple):
    """Rows, the columns in which they must equal the other side's, and the columns to keep."""

    rows: Collection[Row]
    equal: Columns
    kept: Columns


def merge_join(
    outer: MergeSide, inner: MergeSide, key: MergeKey, limits: Sequence[MergeLimit], budget: Budget
) -> FactorisedRows | None:
    """The kept cells of each pair, the outer row's first.

    None if a value has no order or raises an error, which a join by rows must then deal with.
    """
    if min(len(outer.rows), len(inner.rows)) < FEWEST_ROWS:
        return None
    is_self_join = outer.rows is inner.rows and outer.equal == inner.equal
    keys, kinds = keys_and_kinds(*key, inner.rows)
    values = [
        (keys, kinds)
        if is_self_join and key.column is not None and each.value.column == key.column
        else keys_and_kinds(*each.value, outer.rows)
        for each in limits
    ]
    if not all(are_ordered_alike(kinds | more) for _, more in values):
        return None
    types = _types(kinds)
    if len(types) > 1 and any(each.test for each in limits):
        return None
    numbers = dict(zip(dict.fromkeys(_equal_cells(inner)), count(1)))
    inside = _Sorted(inner, keys, numbers)
    outside = inside if is_self_join else _Sorted(outer, values[0][0], numbers)
    merge = _Merge(outside, inside, inside.arranged(keys), budget)
    starts, ends = merge.starts, merge.ends
    for limit, (given, given_kinds) in zip(limits, values, strict=True):
        if limit.test is None or (types == _types(given_kinds) and types <= set(limit.trusted)):
            edges = merge.edges(limit.operator, outside.arranged(given))
        elif not (edges := merge.tested_edges(limit, outside.arranged(given))):
            return None
        starts, ends = (edges, ends) if limit.operator[0] == ">" else (starts, edges)
    return FactorisedRows(outside.factor(outer.kept), inside.factor(inner.kept), starts, ends)


def _types(kinds: set[Hashable]) -> set[Hashable]:
    return {datetime if isinstance(each, tzinfo) else each for each in kinds}


def _equal_cells(side: MergeSide) -> Iterable[Any]:
    return map(itemgetter(*side.equal), side.rows) if side.equal else ()


class _Sorted:
    """One side's rows in order of their group, and within it of their key.

    `numbers` has a group for the cells that must be equal. Group 0 has the rows with no partner.
    """

    def __init__(self, side: MergeSide, keys: list[Any], numbers: dict[Any, int]) -> None:
        self.rows = side.rows
        self.groups = list(map(numbers.get, _equal_cells(side), repeat(0)))
        order = list(range(len(keys)))
        if type(keys[0]) is Decimal:
            # Floats compare several times as fast, and leave the exact sort next to nothing to do.
            with suppress(OverflowError):
                order.sort(key=list(map(float, keys)).__getitem__)
        order.sort(key=keys.__getitem__)
        if self.groups:
            order.sort(key=self.groups.__getitem__)
        self._pick = itemgetter(*array("q", order))
        self._keys = keys, self._picked(keys)
        self._columns: dict[int, Sequence[Cell]] = {}

    def arranged(self, values: Sequence[Any]) -> Sequence[Any]:
        """A value for each row, in the rows' order."""
        return self._keys[1] if values is self._keys[0] else self._picked(values)

    def _picked(self, values: Sequence[Any]) -> Sequence[Any]:
        # Integers that are read from an array are made anew, side by side in memory, so that each
        # later pass finds them in the processor's cache.
        with suppress(TypeError, OverflowError):
            values = array("q", values)
        picked: Sequence[Any] = self._pick(values)
        return picked

    def factor(self, columns: Columns) -> Factor:
        for column in set(columns) - self._columns.keys():
            self._columns[column] = self._picked(list(map(itemgetter(column), self.rows)))
        return [self._columns[column] for column in columns]


class _Merge:
    """Finds places among the inner `keys`. Each outer row's group is from `starts` to `ends`."""

    def __init__(self, outer: _Sorted, inner: _Sorted, keys: Sequence[Any], budget: Budget) -> None:
        self._outer, self._inner, self._keys, self._budget = outer, inner, keys, budget
        self.starts, self.ends = [0] * len(outer.rows), [len(keys)] * len(outer.rows)
        if outer.groups:
            ends = list(accumulate(Counter(inner.groups).values(), initial=0))
            groups = outer.arranged(outer.groups)
            self.starts = list(map([0, *ends].__getitem__, groups))
            self.ends = list(map(ends.__getitem__, groups))

    def edges(self, operator: str, values: Sequence[Any]) -> list[int]:
        """For each outer row, where a lower limit starts to hold, or an upper one stops."""
        self._budget.spend(0)
        edge: Callable[..., int] = EDGES[operator]
        keys = self._keys
        if self._outer.groups:
            return list(map(edge, repeat(keys), values, self.starts, self.ends))
        found: list[int] = []
        for at in range(0, len(values), _BLOCK):
            # Neighbours have limits close together, so their edges lie in a short stretch.
            block = values[at : at + _BLOCK]
            first, last = edge(keys, min(block)), edge(keys, max(block))
            found += map(edge, repeat(keys), block, repeat(first), repeat(last))
        return found

    def tested_edges(self, limit: MergeLimit, guesses: Sequence[Any]) -> list[int]:
        """As `edges`, for a limit whose test decides. Empty if the test raises an error."""
        assert limit.test is not None
        test, is_lower = limit.test, limit.operator[0] == ">"
        outer, inner = (each.arranged(list(each.rows)) for each in (self._outer, self._inner))
        edges = self.edges(limit.operator, guesses)
        try:
            for at, (row, start, end) in enumerate(zip(outer, self.starts, self.ends, strict=True)):
                if not at % _BLOCK:
                    self._budget.spend(0)
                edge = edges[at]
                is_early = edge < end and test(row, inner[edge]) is not is_lower
                if is_early or (edge > start and test(row, inner[edge - 1]) is is_lower):
                    is_past = partial(_is_past, test, row, inner, is_lower)
                    edges[at] = gallop(is_past, edge, start, end)
        except LimitError:
            raise
        except Error:
            return []
        return edges


def _is_past(
    test: Callable[[Row, Row], bool], row: Row, inner: Sequence[Row], is_lower: bool, at: int
) -> bool:
    return test(row, inner[at]) is is_lower
