"""The aggregate functions. Each takes a list of cells, and none depends on their order."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import reduce
from typing import Any, cast

from thusly.compiler.runtime import number_cell
from thusly.core.arithmetic import COMPARISONS, FUNCTIONS, evaluate
from thusly.core.cells import Cell, Struct, thaw
from thusly.core.numerals import decimal_of
from thusly.core.ordering import sort_key
from thusly.core.terms import CONS, NIL, Boxed
from thusly.store.sort_keys import plain_keys

EXACT = Context(prec=MAX_PREC)


def total(cells: Sequence[Cell]) -> Cell:
    """The sum. Floats and Decimals are added exactly, and rounded once."""
    if set(map(type, cells)) <= {int}:
        return sum(cast("Sequence[int]", cells))
    numbers: list[Any] = [cell[1] if type(cell) is Boxed else cell for cell in cells]
    kinds = set(map(type, numbers))
    try:
        if kinds == {float}:
            return number_cell(math.fsum(numbers) + 0.0)
        if kinds == {int, float}:
            return number_cell(float(sum(map(Fraction, numbers))))
        if kinds <= {int, float, Decimal}:
            if float in kinds:
                numbers = [*map(decimal_of, numbers)]
            return number_cell(+reduce(EXACT.add, numbers, Decimal(0)))
    except (ArithmeticError, ValueError):
        pass  # Infinite or too large: ordinary addition has the rules for that.
    return number_cell(reduce(FUNCTIONS["+", 2], numbers, 0))


def average(cells: Sequence[Cell]) -> Cell | None:
    return mean(total(cells), len(cells)) if cells else None


def mean(amount: Cell, count: int) -> Cell:
    """As `/` gives it: whole where integers divide exactly. The mean of a NaN is NaN."""
    number = evaluate(amount)
    return number_cell(FUNCTIONS["/", 2](number, count)) if number == number else amount


def unsigned_zero(cell: Cell) -> Cell:
    """-0.0 equals 0.0, so a result that has one would not be replaced when the other is due."""
    is_zero = type(cell) is Boxed and cell[0] in (float, Decimal) and not cell[1]
    return number_cell(abs(evaluate(cell))) if is_zero else cell


def _extreme(cells: Sequence[Cell], largest: bool) -> Cell | None:
    if not cells:
        return None
    if set(map(type, cells)) == {int}:
        integers = cast("Sequence[int]", cells)
        return max(integers) if largest else min(integers)
    if (plain := plain_keys(list(cells))) and plain[1] in ({float}, {Decimal}, {date}, {datetime}):
        return unsigned_zero(number_cell((max if largest else min)(plain[0])))
    beats = COMPARISONS[">" if largest else "<"]
    # Among equal numbers, such as 1 and 1.0, the standard order decides.
    best, *others = sorted(set(cells), key=sort_key, reverse=largest)
    for cell in others:
        if beats(evaluate(thaw(cell)), evaluate(thaw(best))):
            best = cell
    return unsigned_zero(best)


def _sorted_list(cells: Iterable[Cell]) -> Cell:
    result: Cell = NIL
    for cell in sorted(cells, key=sort_key, reverse=True):
        result = Struct(CONS, (unsigned_zero(cell), result))
    return result


AGGREGATES: dict[str, Callable[[Sequence[Cell]], Cell | None]] = {
    "count": len,
    "sum": total,
    "avg": average,
    "min": lambda cells: _extreme(cells, largest=False),
    "max": lambda cells: _extreme(cells, largest=True),
    "bag": _sorted_list,
    "set": lambda cells: _sorted_list(set(cells)),
}
"""None means that the aggregate does not hold."""
