"""Values that read alike and do not match, as 7, 7.0 and '7' do."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from types import NoneType

from thusly.core.cells import Cell, Struct, freeze
from thusly.core.terms import CONS, Boxed, type_of
from thusly.core.values import box
from thusly.core.writer import value_text
from thusly.explain.nodes import arguments_of, is_unbound

_KINDS = {
    str: "text",
    int: "an integer",
    float: "a float",
    Decimal: "a decimal",
    date: "a date",
    datetime: "a datetime",
    bool: "a bool",
    NoneType: "an empty value",
}
WORDS = {"true": True, "false": False, "none": None}
"""The values that rule text spells as atoms."""
_LONGEST = 30
_PARTS_COMPARED = 1_000
_MEMBERSHIP = ("member", "memberchk")


def kind_of(cell: Cell) -> str:
    kind = type_of(cell)
    return _KINDS.get(kind) or f"a Python {kind.__name__}"


def lookalikes(cell: Cell) -> list[Cell]:
    """The same value in each other type that can hold it."""
    value = cell[1] if type(cell) is Boxed else cell
    if type(value) not in _KINDS or (type(value) is int and abs(value) >= 10**_LONGEST):
        return []
    text = value_text(value)
    found: list[object] = [text, WORDS.get(text, text), str(value) if "T" in text else text]
    for moment in (date, datetime) if text[4:5] == "-" else ():
        with suppress(ValueError):
            found.append(moment.fromisoformat(text))
    with suppress(ArithmeticError):
        number = Decimal(text[: 2 * _LONGEST])
        if len(text) < 2 * _LONGEST and number.is_finite() and abs(number.adjusted()) < _LONGEST:
            found += [number, float(number), *[int(number)] * (number == int(number))]
    return list(dict.fromkeys(freeze(box(each)) for each in found if type(each) is not type(value)))


def are_lookalikes(one: Cell, other: Cell) -> bool:
    if type_of(one) is type_of(other) or Struct in (type(one), type(other)):
        return False
    return one in lookalikes(other) or other in lookalikes(one)


def mismatch(pairs: Iterable[tuple[Cell, Cell]]) -> str:
    """Words for the first value that differs from the one that is needed only in type."""
    for pair in pairs:
        if parts := _lookalike_parts(*pair):
            return f"{kind_of(parts[0])} does not match {kind_of(parts[1])}"
    return ""


def _lookalike_parts(there: Cell, needed: Cell) -> tuple[Cell, Cell] | None:
    """The first parts in which two terms differ, if all differ only in type."""
    first, stack = None, [(there, needed)]
    for _ in range(_PARTS_COMPARED):
        if not stack:
            return first
        one, other = stack.pop()
        if type(one) is type(other) is Struct:
            if (one.functor, len(one.args)) != (other.functor, len(other.args)):
                return None
            stack += zip(one.args[::-1], other.args[::-1], strict=True)
        elif not (is_unbound(one) or is_unbound(other)) and one != other:
            if not are_lookalikes(one, other):
                return None
            first = first or (one, other)
    return None


def goal_mismatch(goal: Cell) -> str:
    """Words for the lookalikes that a built-in goal tells apart."""
    if type(goal) is not Struct or len(goal.args) != 2:
        return ""
    value, rest = goal.args
    if goal.functor in ("=", "==", "dif"):
        return mismatch([(value, rest)])
    members: list[Cell] = []
    while goal.functor in _MEMBERSHIP and _is_list(rest) and len(members) < _PARTS_COMPARED:
        member, rest = arguments_of(rest)
        members.append(member)
    return "" if value in members else mismatch((member, value) for member in members)


def _is_list(cell: Cell) -> bool:
    return type(cell) is Struct and cell.functor == CONS and len(cell.args) == 2
