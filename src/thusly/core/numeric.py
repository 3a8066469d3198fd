"""Arithmetic and comparison on numbers and times, with ISO Prolog's errors for what goes wrong."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from typing import Any, TypeAlias

from thusly.core import dates, limits
from thusly.core.dates import TIMES
from thusly.core.numerals import decimal_of
from thusly.core.thrown import PrologError, evaluation_error, resource_error, type_error
from thusly.core.values import to_term

Number: TypeAlias = int | float | Decimal
Value: TypeAlias = Any
"""What an expression gives: a number, a date, or whatever a registered function returned."""
Binary: TypeAlias = Callable[[Value, Value], Value]

NUMBER_TYPES = frozenset({int, float, Decimal})
_BITS_PER_DIGIT = math.log2(10)
_UNBOUNDED = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)


def not_a_number(value: Any) -> PrologError:
    if type(value) is str:
        hint = dates.MENDS.get(value, "Compare text with =, \\=, @< or @>.")
        if len(value) == 1 and value.isalnum():
            hint += f" The code of this character is 0'{value}."
        elif re.match(r"\d{4}-\d\d-\d\d", value):
            hint = (
                "Text is read as a date only beside a `date` or `datetime` field. "
                "Elsewhere, write it as in `date(2026, 1, 31) + hours(9)`."
            )
        return type_error("evaluable", ("/", value, 0), hint)
    return type_error("number", to_term(value))


def refuse_if_huge(bits: float) -> None:
    """Refuse an integer of this many bits, before the work of making it."""
    if bits > 256 and bits > limits.DIGITS.value * _BITS_PER_DIGIT + 1:
        refusal = limits.DIGITS.refusal("the result of this arithmetic")
        raise resource_error("memory", refusal.message, refusal.hint)


def as_number(value: Any) -> Value:
    if type(value) in NUMBER_TYPES:
        return value
    raise not_a_number(value)


def as_signed(value: Any) -> Value:
    return value if type(value) is timedelta else as_number(value)


def _alike(left: Any, right: Any) -> tuple[Value, Value]:
    """Two numbers that Python can combine. A float meets a Decimal as its shortest spelling."""
    if type(as_number(left)) is float and type(right) is Decimal:
        return decimal_of(left), right
    if type(as_number(right)) is float and type(left) is Decimal:
        return left, decimal_of(right)
    return left, right


def attempt(function: Callable[..., Value], *args: Any) -> Value:
    """Apply a function, with Python's failures turned into Prolog's."""
    try:
        result = function(*args)
    except ZeroDivisionError:
        raise evaluation_error("zero_divisor") from None
    except OverflowError:
        raise evaluation_error("float_overflow") from None
    except (ArithmeticError, ValueError):
        raise evaluation_error("undefined") from None
    # An infinite argument may give an infinite result, so that `inf` can stand for "no path yet".
    if type(result) is float and not math.isfinite(result):
        if result != result:
            raise evaluation_error("undefined")
        if math.inf not in args and -math.inf not in args:
            raise evaluation_error("float_overflow")
    elif type(result) is complex:
        raise evaluation_error("undefined")
    return result


def add(left: Any, right: Any) -> Value:
    if type(left) is int and type(right) is int:
        return left + right
    if type(left) is type(right) and type(left) in NUMBER_TYPES:
        return attempt(operator.add, left, right)
    if type(left) is timedelta:
        left, right = right, left
    # A time window takes this sum for each row.
    if type(right) is timedelta and type(left) is datetime and left.tzinfo is None:
        try:
            return left + right
        except OverflowError:
            pass  # `dates.add` has the error for that.
    if isinstance(left, TIMES) or isinstance(right, TIMES):
        return dates.add(left, right)
    return attempt(operator.add, *_alike(left, right))


def subtract(left: Any, right: Any) -> Value:
    if type(left) is int and type(right) is int:
        return left - right
    if type(left) is type(right) and type(left) in NUMBER_TYPES:
        return attempt(operator.sub, left, right)
    if type(right) is timedelta and type(left) is datetime and right.days < timedelta.max.days:
        return add(left, -right)
    if isinstance(left, TIMES) or isinstance(right, TIMES):
        return dates.subtract(left, right)
    return attempt(operator.sub, *_alike(left, right))


def multiply(left: Any, right: Any) -> Value:
    if type(left) is int and type(right) is int:
        refuse_if_huge(left.bit_length() + right.bit_length() - 1)
        return left * right
    if type(left) is type(right) and type(left) in NUMBER_TYPES:
        return attempt(operator.mul, left, right)
    if type(left) is timedelta or type(right) is timedelta:
        return dates.multiply(left, right)
    return attempt(operator.mul, *_alike(left, right))


def true_divide(left: Any, right: Any) -> Value:
    if type(left) is timedelta or type(right) is timedelta:
        return dates.divide(left, right)
    left, right = _alike(left, right)
    if not right:
        both_integers = type(left) is int and type(right) is int
        raise evaluation_error("zero_divisor" if left or both_integers else "undefined")
    return attempt(operator.truediv, left, right)


def divide(left: Any, right: Any) -> Value:
    if type(left) is int and type(right) is int and right and not left % right:
        return left // right
    return true_divide(left, right)


def as_integer(value: Any) -> int:
    if type(value) is int:
        return value
    raise type_error("integer", to_term(as_number(value)))


def on_integers(function: Callable[[int, int], int]) -> Binary:
    def apply(left: Any, right: Any) -> int:
        try:
            return function(as_integer(left), as_integer(right))
        except ZeroDivisionError:
            raise evaluation_error("zero_divisor") from None

    return apply


def quotient(left: int, right: int) -> int:
    return left // right if (left < 0) == (right < 0) else -(-left // right)


def shift_left(number: int, places: int) -> int:
    if places < 0 or not number:
        return number >> abs(places)
    refuse_if_huge(number.bit_length() + places)
    return number << places


def power(base: Any, exponent: Any) -> Value:
    if type(base) is not int or type(exponent) is not int:
        return attempt(operator.pow, *_alike(base, exponent))
    if abs(base) == 1:
        return base ** (exponent & 1)
    if exponent > 0 and base:
        refuse_if_huge(min(exponent, 1 << 200) * math.log2(abs(base)))
    return attempt(operator.pow, base, exponent)


def integer_power(base: Any, exponent: Any) -> Value:
    if type(base) is int and type(exponent) is int and exponent < 0 and abs(base) > 1:
        raise type_error("float", base)
    return power(base, exponent)


def on_floats(function: Callable[..., float]) -> Callable[..., Value]:
    return lambda *args: attempt(function, *map(as_number, args))


def rounding(function: Callable[[Value], int]) -> Callable[[Value], Value]:
    def apply(value: Any) -> Value:
        if type(value) is int:
            return value
        if type(as_number(value)) is Decimal:
            refuse_if_huge(value.adjusted() * _BITS_PER_DIGIT)
        try:
            return function(value)
        except (ArithmeticError, ValueError):
            raise evaluation_error("undefined") from None

    return apply


def nearest(value: Value) -> int:
    """Halves go away from zero, where Python's `round` sends them to the even side."""
    return int(Decimal(value).to_integral_value(ROUND_HALF_UP))


def as_decimal(value: Any) -> Decimal:
    if type(as_number(value)) is float and not math.isfinite(value):
        raise evaluation_error("undefined")
    return decimal_of(value)


def round_to(value: Any, places: Any) -> Value:
    """A float is rounded as it is spelt, so that 2.675 goes up."""
    exact = as_decimal(value)
    if type(value) is not Decimal and as_integer(places) >= -int(exact.as_tuple().exponent):
        return value
    refuse_if_huge(max(abs(as_integer(places)), exact.adjusted()) * _BITS_PER_DIGIT)
    unit = Decimal((0, (1,), -places))
    rounded = attempt(exact.quantize, unit, ROUND_HALF_UP, _UNBOUNDED)
    if places < 0:
        rounded = rounded.quantize(1, context=_UNBOUNDED)
    return attempt(type(value), rounded if rounded else rounded.copy_abs())


def sign(value: Any) -> Value:
    return type(as_number(value))((value > 0) - (value < 0))


def whole_part(value: Any) -> Value:
    return type(as_number(value))(truncate(value))


def most_significant_bit(value: Any) -> int:
    if as_integer(value) < 1:
        raise type_error("not_less_than_one", value)
    return as_integer(value).bit_length() - 1


def _comparison(test: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def compare(left: Any, right: Any) -> bool:
        kind = type(left)
        if kind is type(right) and (kind is int or kind is float):
            return test(left, right)
        if kind is type(right) and kind is Decimal:
            return bool(attempt(test, left, right))
        if isinstance(left, TIMES) or isinstance(right, TIMES):
            return test(*dates.comparable(left, right))
        return bool(attempt(test, *_alike(left, right)))

    return compare


COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "<": _comparison(operator.lt),
    ">": _comparison(operator.gt),
    "=<": _comparison(operator.le),
    ">=": _comparison(operator.ge),
    "=:=": _comparison(operator.eq),
    "=\\=": _comparison(operator.ne),
}


def extreme(beats: Callable[[Value, Value], bool]) -> Binary:
    def choose(left: Any, right: Any) -> Value:
        wins = beats(right, left) or (type(right) is float and right == left)
        chosen, other = (right, left) if wins else (left, right)
        if type(other) is timedelta and chosen not in (math.inf, -math.inf):
            return dates.add(chosen, timedelta())
        # Money stays exact when a plain number caps it.
        is_capped = type(other) is Decimal and chosen not in (math.inf, -math.inf)
        return as_decimal(chosen) if is_capped else chosen

    return choose


truncate = rounding(math.trunc)
