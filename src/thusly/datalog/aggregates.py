"""Incremental aggregates: running results, so that one changed row does not cost its whole group.

An accumulator gives exactly what the aggregate would. One that cannot is dropped, and the group is
then gathered afresh at each change.
"""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections.abc import Sequence
from copy import copy
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from typing import Any

from thusly.compiler.aggregates import EXACT, mean, total
from thusly.compiler.runtime import number_cell
from thusly.core.cells import Cell
from thusly.core.terms import Boxed

RUNNING = ("count", "sum", "avg", "min", "max")
WORTH_KEEPING = 32
"""The fewest rows in a group for which an accumulator is started."""
WORTH_DEFERRING = 512
"""The fewest for which a first derivation keeps the values."""


class Accumulator:
    """A count, and the base of the other accumulators."""

    def __init__(self) -> None:
        self.size = 0
        self.epoch: object = None
        self.result: Cell | None = 0

    def copy(self) -> Accumulator:
        clone = copy(self)
        vars(clone).update(
            {name: copy(part) for name, part in vars(self).items() if type(part) in (list, dict)}
        )
        return clone

    def revise(self, gained: Sequence[Cell], lost: Sequence[Cell]) -> bool:
        """Take in a change, and say whether the accumulator is still of use."""
        self.size += len(gained) - len(lost)
        if self.size <= WORTH_KEEPING // 2:
            return False
        try:
            self.result = self._revised(gained, lost)
        except (ValueError, ArithmeticError):
            return False
        return True

    def _revised(self, gained: Sequence[Cell], lost: Sequence[Cell]) -> Cell:
        return self.size


class _RunningSum(Accumulator):
    """An exact running sum."""

    def __init__(self) -> None:
        super().__init__()
        # Decimals are kept by exponent, as the finest one present decides how the sum is spelt.
        self._parts: dict[object, tuple[int, Any]] = {}

    def _revised(self, gained: Sequence[Cell], lost: Sequence[Cell]) -> Cell:
        for sign, cells in ((1, gained), (-1, lost)):
            for cell in cells:
                self._add(sign, _finite(cell))
        if float not in self._parts:
            return total([number_cell(amount) for _, amount in self._parts.values()])
        if not self._parts.keys() <= {int, float}:
            raise ValueError("floats among Decimals")
        return number_cell(float(sum(amount for _, amount in self._parts.values())))

    def _add(self, sign: int, number: Any) -> None:
        kind = number.as_tuple().exponent if type(number) is Decimal else type(number)
        count, amount = self._parts.pop(kind, (0, 0))
        if type(number) is Decimal:
            start = amount if count else EXACT.subtract(number, number)
            amount = EXACT.fma(sign, number, start)
        else:
            amount += sign * (Fraction(number) if kind is float else number)
        if count + sign:
            self._parts[kind] = count + sign, amount


class _RunningMean(_RunningSum):
    def _revised(self, gained: Sequence[Cell], lost: Sequence[Cell]) -> Cell:
        return mean(super()._revised(gained, lost), self.size)


class _Extreme(Accumulator):
    """A running minimum or maximum, at one end of the sorted values."""

    def __init__(self, end: int) -> None:
        super().__init__()
        self._end = end
        self._sorted: list[Any] = []

    def _revised(self, gained: Sequence[Cell], lost: Sequence[Cell]) -> Cell:
        values = [_ordered(cell) for cell in gained]
        if len(set(map(type, values + self._sorted[:1]))) > 1:
            raise ValueError("values of several types")
        if len(values) > WORTH_KEEPING:
            self._sorted = sorted(self._sorted + values)
        else:
            for value in values:
                insort(self._sorted, value)
        for cell in lost:
            del self._sorted[bisect_left(self._sorted, _ordered(cell))]
        extreme = self._sorted[self._end]
        return number_cell(extreme[0] if type(extreme) is tuple else extreme)


class Deferred(Accumulator):
    """A large group's values, made an accumulator at its first change, once for all forks."""

    def __init__(self, function: str, cells: Sequence[Cell], result: Cell | None) -> None:
        super().__init__()
        self.result, self.epoch = result, object()
        self._started = cache(partial(accumulator_of, function, cells))

    def copy(self) -> Accumulator:
        started = self._started()
        return self if started is None else started.copy()

    def revise(self, gained: Sequence[Cell], lost: Sequence[Cell]) -> bool:
        """Only one that could not be started is asked to."""
        return False


def _finite(cell: Cell) -> Any:
    if type(cell) is int:
        return cell
    if type(cell) is Boxed and cell[0] in (float, Decimal) and math.isfinite(cell[1]):
        return cell[1]
    raise ValueError("not a finite number")


def _ordered(cell: Cell) -> Any:
    """A value that Python orders as the language does. Times that tie go by their offsets."""
    if type(cell) is Boxed and cell[0] in (date, datetime):
        return (cell[1], cell[1].utcoffset()) if getattr(cell[1], "tzinfo", None) else cell[1]
    return _finite(cell)


def accumulator_of(function: str, cells: Sequence[Cell]) -> Accumulator | None:
    if function in ("min", "max"):
        accumulator: Accumulator = _Extreme(0 if function == "min" else -1)
    else:
        accumulator = {"sum": _RunningSum, "avg": _RunningMean}.get(function, Accumulator)()
    return accumulator if accumulator.revise(cells, ()) else None
