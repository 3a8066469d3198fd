"""Sorted runs: rows with a low and a high key of one kind each, searched by bisection.

A row with one key has it as both. Intervals are dealt into layers by patience sorting, so that
within a layer none lies inside another and both keys ascend. Each interval lies inside one of the
layer before, so a search ends at the first layer that has nothing, as it does in a nested
containment list (Alekseyenko and Lee, 2007).
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import chain, count
from operator import itemgetter, le
from typing import Any, NamedTuple

from thusly.core.cells import Row
from thusly.core.numeric import COMPARISONS
from thusly.store.sort_keys import Unbounded, are_ordered_alike, kind_of

RowTest = Callable[[Row], Any]

TIES_SCANNED = 16
EDGES = {">": bisect_right, ">=": bisect_left, "<": bisect_left, "=<": bisect_right}


class RangeEnd(NamedTuple):
    """One end of a range: a key must compare with `value` by `operator`.

    With a `test`, that decides, and must change its answer at most once along the keys. The value
    is then a guess at where it does, or None. A guess of a `trusted` type is right for keys of that
    type.
    """

    operator: str
    value: Any
    test: RowTest | None = None
    trusted: tuple[type, ...] = ()

    def edge(self, keys: Sequence[Any], rows: Sequence[Row], kind: Hashable, near: int = 0) -> int:
        """The place where a lower limit starts to hold, or an upper one stops.

        Without a guess, the search starts from `near`.
        """
        operator, value, test, trusted = self
        given = kind_of(value)
        if test is None:
            if given is kind or are_ordered_alike({kind, given}):
                return EDGES[operator](keys, value)
        elif given is kind and kind in trusted:
            return EDGES[operator](keys, value)
        is_lower = operator[0] == ">"

        def is_past(at: int) -> bool:
            holds = COMPARISONS[operator](keys[at], value) if test is None else test(rows[at])
            return bool(holds) is is_lower

        with suppress(TypeError, ArithmeticError):
            near = EDGES[operator](keys, value)
        return gallop(is_past, near, 0, len(keys))


def gallop(is_past: Callable[[int], bool], near: int, start: int, end: int) -> int:
    """The first place from `start` that is past, or `end`. It takes two tests if that is `near`.

    This is exponential search (Bentley and Yao, 1976).
    """
    low, high, stride = near, near, 1
    while high < end and not is_past(high):
        low, high, stride = high + 1, min(high + stride, end), stride * 2
    while low == near > start and is_past(low - 1):
        near = max(low - stride, start)
        low, high, stride = near, low - 1, stride * 2
    return bisect_left(range(end), True, low, high, key=is_past) if low < high else low


class AscendingRows(NamedTuple):
    """Rows whose two keys both ascend. Rows with one key have one list for both."""

    lows: list[Any]
    highs: list[Any]
    rows: list[Row]

    def splice(self, start: int, end: int, entries: Sequence[tuple[Any, Any, Row]]) -> None:
        self.lows[start:end] = [entry[0] for entry in entries]
        if self.highs is not self.lows:
            self.highs[start:end] = [entry[1] for entry in entries]
        self.rows[start:end] = [entry[2] for entry in entries]


class SortedRun:
    """Rows whose keys are of the same two kinds.

    `ghosts` have been removed, but stay in their layer for the sake of the intervals inside them.
    Rows that tie lie in the order they came, so `_serials` finds one among many by bisection.
    """

    __slots__ = ("_next_serials", "_serials", "ghosts", "high_kind", "layers", "low_kind")

    def __init__(self, lows: list[Any], highs: list[Any], rows: list[Row]) -> None:
        self.low_kind, self.high_kind = kind_of(lows[0]), kind_of(highs[0])
        self.ghosts: set[Row] = set()
        self._serials: dict[Row, int] | None = None
        self._next_serials = count()
        places = sorted(range(len(rows)), key=lows.__getitem__)
        whole = _picked(lows, highs, rows, places)
        self.layers = [whole]
        if highs is not lows and not all(map(le, whole.highs, whole.highs[1:])):
            self.layers = _dealt(sorted(zip(*whole, strict=True), key=itemgetter(0, 1)))

    def spans(
        self, lower: RangeEnd | None, upper: RangeEnd | None
    ) -> list[tuple[list[Row], int, int]]:
        """Where the rows lie whose high key meets `lower`, and whose low key meets `upper`."""
        lower = None if self.high_kind is Unbounded else lower
        upper = None if self.low_kind is Unbounded else upper
        found = []
        for lows, highs, rows in self.layers:
            start, end = 0, len(rows)
            if lower and lower.value is not None:
                start = lower.edge(highs, rows, self.high_kind)
            if upper:
                end = upper.edge(lows, rows, self.low_kind, near=start)
            if lower and lower.value is None:
                start = lower.edge(highs, rows, self.high_kind, near=end)
            if start >= end:
                break
            found.append((rows, start, end))
        return found

    def few_within(
        self, above: str, lower: Any, below: str, upper: Any, most: int
    ) -> list[Row] | None:
        """What `spans` finds for limits of the keys' own kinds, or None if that is many rows."""
        found: list[Row] = []
        first, last = EDGES[above], EDGES[below]
        for lows, highs, rows in self.layers:
            start, end = first(highs, lower), last(lows, upper)
            if start >= end:
                break
            if len(found) + end - start > most:
                return None
            found += rows[start:end]
        return found

    def add(self, low: Any, high: Any, row: Row) -> None:
        if row in self.ghosts:
            self.ghosts.remove(row)
            return
        if self._serials is not None:
            self._serials[row] = next(self._next_serials)
        sinking = [(low, high, row)]
        for layer in self.layers:
            sinking = [inner for entry in sinking for inner in _placed(layer, entry)]
            if not sinking:
                return
        self.layers += _dealt(sorted(sinking, key=itemgetter(0, 1)))

    def remove(self, low: Any, high: Any, row: Row) -> bool:
        """Remove a row, and say whether it was there."""
        for layer in self.layers:
            if (at := self._place(layer, low, high, row)) is None:
                continue
            if layer is not self.layers[-1]:
                self.ghosts.add(row)
                return True
            layer.splice(at, at + 1, ())
            if self._serials is not None:
                del self._serials[row]
            if not layer.rows:
                self.layers.pop()
            return True
        return False

    def _place(self, layer: AscendingRows, low: Any, high: Any, row: Row) -> int | None:
        lows, highs, rows = layer
        start, end = bisect_left(lows, low), bisect_right(lows, low)
        if highs is not lows:
            start, end = bisect_left(highs, high, start, end), bisect_right(highs, high, start, end)
        if end - start > TIES_SCANNED:
            if self._serials is None:
                ordered = chain.from_iterable(each.rows for each in self.layers)
                self._serials = dict(zip(ordered, self._next_serials, strict=False))
            serial = self._serials.get(row, -1)
            at = bisect_left(rows, serial, start, end, key=self._serials.__getitem__)
            # Intervals that have sunk a layer may be out of turn.
            if at < end and rows[at] == row:
                return at
        try:
            return rows.index(row, start, end)
        except ValueError:
            return None


def _picked(lows: list[Any], highs: list[Any], rows: list[Row], places: list[int]) -> AscendingRows:
    picked = list(map(lows.__getitem__, places))
    return AscendingRows(
        picked,
        picked if highs is lows else list(map(highs.__getitem__, places)),
        list(map(rows.__getitem__, places)),
    )


def _dealt(entries: Iterable[tuple[Any, Any, Row]]) -> list[AscendingRows]:
    """Sorted entries, each in the first layer whose last interval does not reach beyond it."""
    layers: list[AscendingRows] = []
    reaches: list[Any] = []  # The last high key of each layer, from the last layer to the first.
    for low, high, row in entries:
        at = bisect_right(reaches, high)
        if at:
            reaches[at - 1] = high
            layer = layers[len(layers) - at]
        else:
            reaches.insert(0, high)
            layers.append(layer := AscendingRows([], [], []))
        layer.lows.append(low)
        layer.highs.append(high)
        layer.rows.append(row)
    return layers


def _placed(layer: AscendingRows, entry: tuple[Any, Any, Row]) -> list[tuple[Any, Any, Row]]:
    """Offer an entry to a layer. Gives what must go further down: itself, or those inside it."""
    low, high, _ = entry
    start = bisect_right(layer.lows, low)
    if start and layer.highs[start - 1] > high:
        return [entry]
    end = bisect_left(layer.highs, high, start)
    inside = [(layer.lows[at], layer.highs[at], layer.rows[at]) for at in range(start, end)]
    layer.splice(start, end, [entry])
    return inside
