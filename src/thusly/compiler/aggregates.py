"""The aggregate functions. Each takes a list of cells, and none depends on their order."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import reduce
from typing import Any, cast

from thusly.compiler.runtime import number_cell
from thusly.core.arithmetic import COMPARISONS, FUNCTIONS, evaluate
from thusly.core.cells import Cell, Struct, thaw
from thusly.core.ordering import sort_key
from thusly.core.terms import CONS, NIL, Boxed

EXACT = Context(prec=MAX_PREC)


def total(cells: Sequence[Cell]) -> Cell:
    """The sum. Floats and Decimals are added exactly, and rounded once."""
    if set(map(type, cells)) <= {int}:
        return sum(cast("Sequence[int]", cells))
    numbers: list[Any] = [cell[1] if type(cell) is Boxed else cell for cell in cells]
    kinds = set(map(type, numbers))
    try:
        if kinds == {float}:
            return number_cell(math.fsum(numbers))
        if kinds == {int, float}:
            return number_cell(float(sum(map(Fraction, numbers))))
        if kinds <= {int, float, Decimal}:
            if float in kinds:
                numbers = [Decimal(repr(n)) if type(n) is float else n for n in numbers]
            return number_cell(+reduce(EXACT.add, numbers, Decimal(0)))
    except (ArithmeticError, ValueError):
        pass  # Infinite or too large: ordinary addition has the rules for that.
    return number_cell(reduce(FUNCTIONS["+", 2], numbers, 0))


def _extreme(cells: Sequence[Cell], largest: bool) -> Cell | None:
    if not cells:
        return None
    if set(map(type, cells)) == {int}:
        integers = cast("Sequence[int]", cells)
        return max(integers) if largest else min(integers)
    beats = COMPARISONS[">" if largest else "<"]
    # Among equal numbers, such as 1 and 1.0, the standard order decides.
    best, *others = sorted(set(cells), key=sort_key, reverse=largest)
    for cell in others:
        if beats(evaluate(thaw(cell)), evaluate(thaw(best))):
            best = cell
    return best


def _sorted_list(cells: Iterable[Cell]) -> Cell:
    result: Cell = NIL
    for cell in sorted(cells, key=sort_key, reverse=True):
        result = Struct(CONS, (cell, result))
    return result


AGGREGATES: dict[str, Callable[[Sequence[Cell]], Cell | None]] = {
    "count": len,
    "sum": total,
    "min": lambda cells: _extreme(cells, largest=False),
    "max": lambda cells: _extreme(cells, largest=True),
    "bag": _sorted_list,
    "set": lambda cells: _sorted_list(set(cells)),
}
"""None means that the aggregate does not hold."""
