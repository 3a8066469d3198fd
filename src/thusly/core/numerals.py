"""Conversion between numbers and text.

Long integers are converted by divide and conquer, as Python refuses those of over 4,300 digits and
is quadratic below that.
"""

from __future__ import annotations

import math
import struct
from contextlib import suppress
from decimal import MAX_EMAX, MAX_PREC, Context, Decimal

# The least that a host program can lower Python's limit to is 640 digits.
_DIRECT_DIGITS = 600
_DIRECT_BITS = 1900


def decimal_of(number: float | Decimal) -> Decimal:
    """A number as a Decimal. A float counts as its shortest spelling, so 0.1 is a tenth."""
    return Decimal(repr(number) if type(number) is float else number)


def decimal_of_narrow(number: float) -> Decimal | float:
    """A 32-bit float as its shortest spelling: 19.99, and not 19.989999771118164."""
    for digits in range(1, 10 * math.isfinite(number)):
        text = f"{number:.{digits}g}"
        with suppress(OverflowError):
            if struct.pack("<f", float(text)) == struct.pack("<f", number):
                return decimal_of(float(text))
    return number


def integer_text(number: int) -> str:
    if number.bit_length() <= _DIRECT_BITS:
        return str(number)
    exact = Context(prec=MAX_PREC, Emax=MAX_EMAX)

    def convert(part: int) -> Decimal:
        if part.bit_length() <= _DIRECT_BITS:
            return Decimal(part)
        half = part.bit_length() // 2
        return exact.fma(
            convert(part >> half), exact.power(2, half), convert(part & ((1 << half) - 1))
        )

    return "-" * (number < 0) + str(convert(abs(number)))


def integer_from_digits(digits: str, base: int = 10) -> int:
    """The value of unsigned digits, however many."""
    if len(digits) <= _DIRECT_DIGITS:
        return int(digits, base)
    half = len(digits) // 2
    scale: int = base**half
    high, low = digits[:-half], digits[-half:]
    return integer_from_digits(high, base) * scale + integer_from_digits(low, base)


def float_text(number: float) -> str:
    """The shortest spelling that reads back the same, always with a fraction."""
    if math.isinf(number):
        return "1.0Inf" if number > 0 else "-1.0Inf"
    if math.isnan(number):
        return "1.5NaN"
    text = f"{number:.15g}"
    if float(text) != number or 0 < abs(number) < 1e-300:
        text = repr(number)
    mantissa, mark, exponent = text.partition("e")
    fraction = "" if "." in mantissa else ".0"
    return f"{mantissa}{fraction}e{int(exponent):+}" if mark else mantissa + fraction
