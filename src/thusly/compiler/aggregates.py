"""The aggregate functions. Each takes a list of cells, and none depends on their order."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import reduce

from thusly.core.arithmetic import COMPARISONS, FUNCTIONS, evaluate, number_term
from thusly.core.cells import Cell, Struct
from thusly.core.ordering import sort_key
from thusly.core.terms import CONS, NIL, Boxed

EXACT = Context(prec=MAX_PREC)


def total(cells: Sequence[Cell]) -> Cell:
    """The sum. Floats and Decimals are added exactly, and rounded once."""
    kinds = set(map(type, cells))
    if kinds <= {int}:
        return sum(cells)
    numbers = [cell[1] if type(cell) is Boxed else cell for cell in cells]
    kinds = set(map(type, numbers))
    try:
        if kinds == {float}:
            return number_term(math.fsum(numbers))
        if kinds == {int, float}:
            return number_term(float(sum(map(Fraction, numbers))))
        if kinds <= {int, float, Decimal}:
            if float in kinds:
                numbers = [Decimal(repr(n)) if type(n) is float else n for n in numbers]
            return number_term(+reduce(EXACT.add, numbers, Decimal(0)))
    except (ArithmeticError, ValueError):
        pass  # Infinite or too large: ordinary addition has the rules for that.
    return number_term(reduce(FUNCTIONS["+", 2], numbers, 0))


def _extreme(cells: Sequence[Cell], largest: bool) -> Cell | None:
    if not cells:
        return None
    if set(map(type, cells)) == {int}:
        return max(cells) if largest else min(cells)
    beats = COMPARISONS[">" if largest else "<"]
    # Among equal numbers, such as 1 and 1.0, the standard order decides.
    best, *others = sorted(set(cells), key=sort_key, reverse=largest)
    for cell in others:
        if beats(evaluate(cell), evaluate(best)):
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
