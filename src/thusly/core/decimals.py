"""Decimal arithmetic: an expression that holds a Decimal is decimal throughout.

In `Price * (1 - Percent / 100)` the inner operations see no Decimal, and would go through floats.
So they are done by the functions here whenever one stands anywhere in the expression, or on the
other side of its comparison. A function that always gives a float, such as `float` or `sqrt`,
starts an expression of its own.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from thusly.core.functions import FLOAT_VALUED, FUNCTIONS
from thusly.core.numerals import decimal_of
from thusly.core.numeric import Binary, Value
from thusly.core.terms import Key


def without_float(value: Value) -> Value:
    return decimal_of(value) if type(value) is float and math.isfinite(value) else value


def _in_decimal(function: Binary) -> Binary:
    def apply(left: Value, right: Value) -> Value:
        if type(left) is float or type(right) is float:
            left, right = without_float(left), without_float(right)
        return function(left, right)

    return apply


def _divide(left: Value, right: Value, divide: Binary = FUNCTIONS["/", 2]) -> Value:
    is_fraction = type(left) is int and type(right) is int and right and left % right
    return divide(Decimal(left) if is_fraction else without_float(left), without_float(right))


def _power(base: Value, exponent: Value, power: Binary = FUNCTIONS["**", 2]) -> Value:
    is_fraction = type(base) is int and type(exponent) is int and exponent < 0 and base
    return power(Decimal(base) if is_fraction else without_float(base), without_float(exponent))


DECIMAL_FUNCTIONS: dict[Key, Callable[..., Value]] = {
    **{(name, 2): _in_decimal(FUNCTIONS[name, 2]) for name in ("+", "-", "*", "plus")},
    ("/", 2): _divide,
    ("**", 2): _power,
    ("^", 2): _power,
}
"""The functions that differ in a decimal expression."""


class Part(NamedTuple):
    """A subexpression's value if it stands alone, and if it is part of a decimal expression."""

    alone: Value
    exact: Value
    holds_decimal: bool

    @classmethod
    def of(cls, value: Value) -> Part:
        return cls(value, value, type(value) is Decimal)


def values_of(parts: Sequence[Part]) -> list[Value]:
    """The values of parts that stand side by side."""
    is_decimal = any(part.holds_decimal for part in parts)
    return [part.exact if is_decimal else part.alone for part in parts]


def apply_to_parts(key: Key, function: Callable[..., Any], parts: Sequence[Part]) -> Part:
    if key in FLOAT_VALUED:
        return Part.of(function(*values_of(parts)))
    exact = DECIMAL_FUNCTIONS.get(key, function)(*[part.exact for part in parts])
    if key == ("decimal", 1) or any(part.holds_decimal for part in parts):
        return Part(exact, exact, True)
    return Part(function(*[part.alone for part in parts]), exact, False)
