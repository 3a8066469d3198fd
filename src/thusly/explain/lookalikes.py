"""Values that read alike and do not match, as 7, 7.0 and '7' do."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from decimal import Decimal

from thusly.core.cells import Cell
from thusly.core.terms import Boxed
from thusly.core.values import box

_KINDS = {
    str: "text",
    int: "an integer",
    float: "a float",
    Decimal: "a decimal",
    date: "a date",
}
_LONGEST = 30


def _plain(cell: Cell) -> object:
    return cell[1] if type(cell) is Boxed else cell


def same_type(one: Cell, other: Cell) -> bool:
    return type(_plain(one)) is type(_plain(other))


def lookalikes(cell: Cell) -> list[Cell]:
    """The same value in each other type that can hold it."""
    value = _plain(cell)
    if type(value) not in _KINDS or (type(value) is int and abs(value) >= 10**_LONGEST):
        return []
    text = str(value)
    found: list[object] = [text]
    with suppress(ValueError):
        found += [date.fromisoformat(text)] if "-" in text else []
    with suppress(ArithmeticError):
        number = Decimal(text[: 2 * _LONGEST])
        if len(text) < 2 * _LONGEST and number.is_finite() and abs(number.adjusted()) < _LONGEST:
            found += [number, float(number), *[int(number)] * (number == int(number))]
    return [box(each) for each in found if type(each) is not type(value)]


def mismatch(pairs: Iterable[tuple[Cell, Cell]]) -> str:
    """Words for the first value that differs from the one that is needed only in type."""
    for there, needed in pairs:
        if there in lookalikes(needed):
            return f"{_KINDS[type(_plain(there))]} does not match {_KINDS[type(_plain(needed))]}"
    return ""
