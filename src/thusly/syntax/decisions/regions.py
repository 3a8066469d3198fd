"""An input's values, cut at every end of its cells' intervals into numbered regions.

These are the elementary intervals of a segment tree (Bentley, 1977). All values of one region fit
the same cells, so a cell is a few runs of region numbers, whatever the type of its values.
"""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import count
from types import NoneType
from typing import Any, TypeAlias

from thusly.core.numerals import decimal_of
from thusly.syntax.decisions.model import (
    FAMILIES,
    NUMBER_KINDS,
    Alternatives,
    Column,
    Interval,
    UnaryTest,
)

Runs: TypeAlias = list[tuple[int, int]]
"""Sorted, disjoint stretches of region numbers, each from its start up to its stop."""

MISSING, FOREIGN = 0, 1
"""The regions of None, and of a value of a family that no cell of an `any` column mentions."""

_ANY_DAY = date(2000, 1, 1)
_SAMPLES: dict[str, Any] = {
    "number": 0,
    "text": "other",
    "date": _ANY_DAY,
    "datetime": datetime(2000, 1, 1),
    "time": time(12),
    "duration": timedelta(),
}


class _Scale:
    """The regions of one family. If it `is_ordered`, a point and each gap beside it are regions.

    If not, cells only name values, and all other values share the first region.
    """

    def __init__(self, family: str, points: Iterable[Any], is_ordered: bool, start: int) -> None:
        self.family = family
        self.points = sorted(points)
        self.is_ordered = is_ordered
        self.start = start
        step = 2 if is_ordered else 1
        self.stop = start + step * len(self.points) + 1
        self._exact = dict(zip(self.points, count(start + 1, step)))

    def locator(self) -> Callable[[Any], int]:
        points, start, size, exact = self.points, self.start, len(self.points), self._exact.get
        if not self.is_ordered:
            return lambda value: exact(value, start)

        def locate(value: Any) -> int:
            at = bisect_left(points, value)
            return start + 2 * at + (at < size and points[at] == value)

        if self.family != "number":
            return locate
        # Floats compare much faster, and rounding keeps the order. Only a tie needs the Decimals.
        rounded = array("d", [*map(float, points), math.inf])

        def locate_number(value: float | Decimal) -> int:
            try:
                near = float(value)
            except OverflowError:
                return locate(value)
            if near != near:
                return MISSING
            at = bisect_left(rounded, near)
            return start + 2 * at if rounded[at] != near else locate(decimal_of(value))

        return locate_number

    def run(self, interval: Interval) -> tuple[int, int]:
        low, high, includes_low, includes_high = interval
        return (
            self.start if low is None else self._exact[low] + (not includes_low),
            self.stop if high is None else self._exact[high] + includes_high,
        )

    def candidates(self, region: int) -> Iterator[Any]:
        """Values that may lie in the region, the plainest first."""
        offset, points = region - self.start, self.points
        at, is_point = divmod(offset, 2) if self.is_ordered else (offset - 1, offset > 0)
        if is_point:
            yield points[at]
        elif self.is_ordered and points:
            low, high = points[at - 1] if at else None, points[at] if at < len(points) else None
            with suppress(ArithmeticError):
                yield from _between(self.family, low, high)
        elif self.family == "text":
            yield from ("other", *(f"other{number}" for number in range(2, len(points) + 2)))
        elif self.family != "bool":
            yield _SAMPLES[self.family]


def _between(family: str, low: Any, high: Any) -> Iterator[Any]:
    if family == "number":
        yield math.ceil(high) - 1 if low is None else math.floor(low) + 1
        if low is not None and high is not None:
            yield from ((low + high) / 2, low.next_plus())
    elif family == "text":
        yield from (high[:-1], "") if low is None else (low + "a", low + " ", low + "\0")
    else:
        end, sign = (high, -1) if low is None else (low, 1)
        for step in (timedelta(days=1), timedelta(hours=1), timedelta(0, 1), timedelta.resolution):
            with suppress(OverflowError):
                moment = (
                    datetime.combine(_ANY_DAY, end) if family == "time" else end
                ) + sign * step
                yield moment.timetz() if family == "time" else moment


class Axis:
    """The regions of one input. `locators` give the region of a value, by the value's type."""

    def __init__(self, column: Column, tests: Iterable[UnaryTest]) -> None:
        self.column = column
        kind = column.kind
        points: dict[str, set[Any]] = {}
        if kind != "any":
            points["number" if kind in NUMBER_KINDS else kind] = set()
        ordered = {"number", "date", "datetime", "time", "duration"}
        for test in (*tests, *filter(None, [column.allowed])):
            for interval in test.intervals:
                for end in interval.ends:
                    points.setdefault(FAMILIES[type(end)], set()).add(end)
                    if type(end) is str and not interval.is_point:
                        ordered.add("text")
        if "bool" in points:
            points["bool"] = {False, True}
        self._scales: dict[str, _Scale] = {}
        self.size = FOREIGN + 1
        for family, values in points.items():
            scale = self._scales[family] = _Scale(family, values, family in ordered, self.size)
            self.size = scale.stop
        self.locators = self._locators()
        self._runs: dict[int, Runs] = {}
        allowed = self.runs(column.allowed) if column.allowed else [(0, self.size)]
        self.is_allowed = [False] * self.size
        for start, stop in allowed:
            self.is_allowed[start:stop] = [True] * (stop - start)
        self.is_allowed[MISSING] = column.type.optional
        self.is_allowed[FOREIGN] &= kind == "any"

    def _locators(self) -> dict[type, Callable[[Any], int]]:
        locators: dict[type, Callable[[Any], int]] = {NoneType: lambda value: MISSING}
        for python_type, family in FAMILIES.items():
            if family in self._scales:
                locators[python_type] = self._scales[family].locator()
        if self.column.kind == "int":
            del locators[float], locators[Decimal]
        return locators

    def runs(self, test: UnaryTest) -> Runs:
        """The regions that fit a cell of this input."""
        if id(test) not in self._runs:
            runs = [(0, self.size)]
            for part in test.parts:
                runs = intersection(runs, self._runs_of(part))
            self._runs[id(test)] = runs
        return self._runs[id(test)]

    def _runs_of(self, part: Alternatives) -> Runs:
        runs: Runs = []
        comparable = [(0, self.size)]
        for interval in part.intervals:
            scale = self._scales[FAMILIES[type(interval.ends[0])]] if interval.ends else None
            runs.append(scale.run(interval) if scale else (MISSING, MISSING + 1))
            if scale and not interval.is_point:
                # As in FEEL, a comparison with None neither holds nor fails.
                comparable = intersection(comparable, [(scale.start, scale.stop)])
        runs = _merged(runs)
        return intersection(comparable, _complement(runs, self.size)) if part.is_negated else runs

    @cached_property
    def examples(self) -> dict[int, Any]:
        """A value of each region in which the input can lie, in order. None comes last."""
        examples: dict[int, Any] = {}
        for scale in self._scales.values():
            for region in filter(self.is_allowed.__getitem__, range(scale.start, scale.stop)):
                for value in map(self._of_kind, scale.candidates(region)):
                    if self.locators[type(value)](value) == region:
                        examples[region] = value
                        break
        if self.is_allowed[FOREIGN]:
            unmentioned = (_SAMPLES[each] for each in _SAMPLES if each not in self._scales)
            examples[FOREIGN] = next(unmentioned, ())
        if self.is_allowed[MISSING]:
            examples[MISSING] = None
        return examples

    def _of_kind(self, value: Any) -> Any:
        kind = self.column.kind
        if FAMILIES[type(value)] != "number":
            return value
        return int(value) if kind == "int" else float(value) if kind == "float" else Decimal(value)


def intersection(one: Runs, other: Runs) -> Runs:
    runs, at, to = [], 0, 0
    while at < len(one) and to < len(other):
        start, stop = max(one[at][0], other[to][0]), min(one[at][1], other[to][1])
        if start < stop:
            runs.append((start, stop))
        if one[at][1] == stop:
            at += 1
        else:
            to += 1
    return runs


def contains(runs: Runs, region: int) -> bool:
    return any(start <= region < stop for start, stop in runs)


def _merged(runs: Runs) -> Runs:
    merged: Runs = []
    for start, stop in sorted(runs):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        elif start < stop:
            merged.append((start, stop))
    return merged


def _complement(runs: Runs, size: int) -> Runs:
    edges = [0, *(edge for run in runs for edge in run), size]
    return [run for run in zip(edges[::2], edges[1::2], strict=True) if run[0] < run[1]]
