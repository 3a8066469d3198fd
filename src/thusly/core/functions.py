"""The table of functions that expressions may call, and the numeric ones among them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from importlib import import_module
from time import process_time, time_ns
from typing import TYPE_CHECKING, Any, TypeAlias

from thusly.core import dates, limits, text
from thusly.core.dates import TIMES
from thusly.core.numerals import decimal_of
from thusly.core.terms import Key
from thusly.core.thrown import PrologError, evaluation_error, resource_error, type_error
from thusly.core.values import to_term

if TYPE_CHECKING:
    from random import Random

Number: TypeAlias = int | float | Decimal
Value: TypeAlias = Any
"""What an expression gives: a number, a date, or whatever a registered function returned."""
Binary: TypeAlias = Callable[[Value, Value], Value]

NUMBER_TYPES = frozenset({int, float, Decimal})
_BITS_PER_DIGIT = math.log2(10)
_UNBOUNDED = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)


def not_a_number(value: Any) -> PrologError:
    if type(value) is str:
        hint = "Compare text with =, \\=, @< or @>."
        if len(value) == 1 and value.isalnum():
            hint += f" The code of this character is 0'{value}."
        return type_error("evaluable", ("/", value, 0), hint)
    return type_error("number", to_term(value))


def refuse_if_huge(bits: float) -> None:
    """Refuse an integer of this many bits, before the work of making it."""
    if bits > 256 and bits > limits.DIGITS.value * _BITS_PER_DIGIT + 1:
        refusal = limits.DIGITS.refusal("the result of this arithmetic")
        raise resource_error("memory", refusal.message, refusal.hint)


def _number(value: Any) -> Value:
    if type(value) in NUMBER_TYPES:
        return value
    raise not_a_number(value)


def _signed(value: Any) -> Value:
    return value if type(value) is timedelta else _number(value)


def _alike(left: Any, right: Any) -> tuple[Value, Value]:
    """Two numbers that Python can combine. A float meets a Decimal as its shortest spelling."""
    if type(_number(left)) is float and type(right) is Decimal:
        return decimal_of(left), right
    if type(_number(right)) is float and type(left) is Decimal:
        return left, decimal_of(right)
    return left, right


def _attempt(function: Callable[..., Value], *args: Any) -> Value:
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


def _add(left: Any, right: Any) -> Value:
    if type(left) is int and type(right) is int:
        return left + right
    if type(left) is type(right) and type(left) in NUMBER_TYPES:
        return _attempt(operator.add, left, right)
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
    return _attempt(operator.add, *_alike(left, right))


def _subtract(left: Any, right: Any) -> Value:
    if type(left) is int and type(right) is int:
        return left - right
    if type(left) is type(right) and type(left) in NUMBER_TYPES:
        return _attempt(operator.sub, left, right)
    if type(right) is timedelta and type(left) is datetime and right.days < timedelta.max.days:
        return _add(left, -right)
    if isinstance(left, TIMES) or isinstance(right, TIMES):
        return dates.subtract(left, right)
    return _attempt(operator.sub, *_alike(left, right))


def _multiply(left: Any, right: Any) -> Value:
    if type(left) is int and type(right) is int:
        refuse_if_huge(left.bit_length() + right.bit_length() - 1)
        return left * right
    if type(left) is type(right) and type(left) in NUMBER_TYPES:
        return _attempt(operator.mul, left, right)
    if type(left) is timedelta or type(right) is timedelta:
        return dates.multiply(left, right)
    return _attempt(operator.mul, *_alike(left, right))


def _true_divide(left: Any, right: Any) -> Value:
    if type(left) is timedelta or type(right) is timedelta:
        return dates.divide(left, right)
    left, right = _alike(left, right)
    if not right:
        both_integers = type(left) is int and type(right) is int
        raise evaluation_error("zero_divisor" if left or both_integers else "undefined")
    return _attempt(operator.truediv, left, right)


def _divide(left: Any, right: Any) -> Value:
    if type(left) is int and type(right) is int and right and not left % right:
        return left // right
    return _true_divide(left, right)


def _integer(value: Any) -> int:
    if type(value) is int:
        return value
    raise type_error("integer", to_term(_number(value)))


def _on_integers(function: Callable[[int, int], int]) -> Binary:
    def apply(left: Any, right: Any) -> int:
        try:
            return function(_integer(left), _integer(right))
        except ZeroDivisionError:
            raise evaluation_error("zero_divisor") from None

    return apply


def _quotient(left: int, right: int) -> int:
    return left // right if (left < 0) == (right < 0) else -(-left // right)


def _shift_left(number: int, places: int) -> int:
    if places < 0 or not number:
        return number >> abs(places)
    refuse_if_huge(number.bit_length() + places)
    return number << places


def _power(base: Any, exponent: Any) -> Value:
    if type(base) is not int or type(exponent) is not int:
        return _attempt(operator.pow, *_alike(base, exponent))
    if abs(base) == 1:
        return base ** (exponent & 1)
    if exponent > 0 and base:
        refuse_if_huge(min(exponent, 1 << 200) * math.log2(abs(base)))
    return _attempt(operator.pow, base, exponent)


def _integer_power(base: Any, exponent: Any) -> Value:
    if type(base) is int and type(exponent) is int and exponent < 0 and abs(base) > 1:
        raise type_error("float", base)
    return _power(base, exponent)


def _on_floats(function: Callable[..., float]) -> Callable[..., Value]:
    return lambda *args: _attempt(function, *map(_number, args))


def _rounding(function: Callable[[Value], int]) -> Callable[[Value], Value]:
    def apply(value: Any) -> Value:
        if type(value) is int:
            return value
        if type(_number(value)) is Decimal:
            refuse_if_huge(value.adjusted() * _BITS_PER_DIGIT)
        try:
            return function(value)
        except (ArithmeticError, ValueError):
            raise evaluation_error("undefined") from None

    return apply


def _nearest(value: Value) -> int:
    """Halves go away from zero, where Python's `round` sends them to the even side."""
    return int(Decimal(value).to_integral_value(ROUND_HALF_UP))


def _decimal(value: Any) -> Decimal:
    if type(_number(value)) is float and not math.isfinite(value):
        raise evaluation_error("undefined")
    return decimal_of(value)


def _round_to(value: Any, places: Any) -> Value:
    """A float is rounded as it is spelt, so that 2.675 goes up."""
    exact = _decimal(value)
    if type(value) is not Decimal and _integer(places) >= -int(exact.as_tuple().exponent):
        return value
    refuse_if_huge(max(abs(_integer(places)), exact.adjusted()) * _BITS_PER_DIGIT)
    unit = Decimal((0, (1,), -places))
    rounded = _attempt(exact.quantize, unit, ROUND_HALF_UP, _UNBOUNDED)
    if places < 0:
        rounded = rounded.quantize(1, context=_UNBOUNDED)
    return _attempt(type(value), rounded if rounded else rounded.copy_abs())


def _sign(value: Any) -> Value:
    return type(_number(value))((value > 0) - (value < 0))


def _whole_part(value: Any) -> Value:
    return type(_number(value))(_truncate(value))


def _most_significant_bit(value: Any) -> int:
    if _integer(value) < 1:
        raise type_error("not_less_than_one", value)
    return _integer(value).bit_length() - 1


def _comparison(test: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def compare(left: Any, right: Any) -> bool:
        kind = type(left)
        if kind is type(right) and (kind is int or kind is float):
            return test(left, right)
        if kind is type(right) and kind is Decimal:
            return bool(_attempt(test, left, right))
        if isinstance(left, TIMES) or isinstance(right, TIMES):
            return test(*dates.comparable(left, right))
        return bool(_attempt(test, *_alike(left, right)))

    return compare


COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "<": _comparison(operator.lt),
    ">": _comparison(operator.gt),
    "=<": _comparison(operator.le),
    ">=": _comparison(operator.ge),
    "=:=": _comparison(operator.eq),
    "=\\=": _comparison(operator.ne),
}


def _extreme(beats: Callable[[Value, Value], bool]) -> Binary:
    def choose(left: Any, right: Any) -> Value:
        wins = beats(right, left) or (type(right) is float and right == left)
        chosen, other = (right, left) if wins else (left, right)
        if type(other) is timedelta and chosen not in (math.inf, -math.inf):
            return dates.add(chosen, timedelta())
        # Money stays exact when a plain number caps it.
        is_capped = type(other) is Decimal and chosen not in (math.inf, -math.inf)
        return _decimal(chosen) if is_capped else chosen

    return choose


def random_functions(generator: Random | None = None) -> dict[Key, Callable[..., Value]]:
    """The functions of chance, drawing on a generator or else on Python's shared one."""

    def source() -> Any:
        return generator or import_module("random")

    return {
        ("random", 1): lambda bound: _attempt(source().randrange, _integer(bound)),
        ("random_float", 0): lambda: source().random(),
    }


_truncate = _rounding(math.trunc)
_FLOAT_FUNCTIONS = (
    "sqrt sin cos tan asin acos atan exp log log2 log10 sinh cosh tanh asinh acosh atanh "
    "erf erfc lgamma"
)

TYPED: dict[Key, Callable[..., Value]] = {**dates.FUNCTIONS, **text.FUNCTIONS}
"""The functions that declare their argument types: see `core.signatures`."""

FLOAT_VALUED: dict[Key, Callable[..., Value]] = {
    ("float", 1): _on_floats(float),
    **{(name, 1): _on_floats(getattr(math, name)) for name in _FLOAT_FUNCTIONS.split()},
    ("cot", 1): _on_floats(lambda value: 1 / math.tan(value)),
    ("log", 2): _on_floats(lambda base, value: math.log(value) / math.log(base)),
    ("atan", 2): _on_floats(math.atan2),
    ("atan2", 2): _on_floats(math.atan2),
    ("copysign", 2): _on_floats(math.copysign),
}

FUNCTIONS: dict[Key, Callable[..., Value]] = {
    **TYPED,
    **FLOAT_VALUED,
    ("+", 2): _add,
    ("-", 2): _subtract,
    ("*", 2): _multiply,
    ("/", 2): _divide,
    ("//", 2): _on_integers(_quotient),
    ("div", 2): _on_integers(operator.floordiv),
    ("mod", 2): _on_integers(operator.mod),
    ("rem", 2): _on_integers(lambda left, right: left - right * _quotient(left, right)),
    ("gcd", 2): _on_integers(math.gcd),
    ("lcm", 2): _on_integers(lambda a, b: abs(_multiply(a // (math.gcd(a, b) or 1), b))),
    ("/\\", 2): _on_integers(operator.and_),
    ("\\/", 2): _on_integers(operator.or_),
    ("xor", 2): _on_integers(operator.xor),
    ("<<", 2): _on_integers(_shift_left),
    (">>", 2): _on_integers(lambda number, places: _shift_left(number, -places)),
    ("\\", 1): lambda value: ~_integer(value),
    ("msb", 1): _most_significant_bit,
    ("popcount", 1): lambda value: _integer(value).bit_count(),
    ("succ", 1): lambda value: _integer(value) + 1,
    ("plus", 2): _add,
    ("**", 2): _power,
    ("^", 2): _power,
    ("-", 1): lambda value: -_signed(value),
    ("+", 1): _number,
    ("abs", 1): lambda value: abs(_signed(value)),
    ("sign", 1): lambda value: _attempt(_sign, value),
    ("max", 2): _extreme(COMPARISONS[">"]),
    ("min", 2): _extreme(COMPARISONS["<"]),
    ("truncate", 1): _truncate,
    ("integer", 1): _rounding(_nearest),
    ("round", 1): _rounding(_nearest),
    ("round", 2): _round_to,
    ("decimal", 1): _decimal,
    ("ceiling", 1): _rounding(math.ceil),
    ("ceil", 1): _rounding(math.ceil),
    ("floor", 1): _rounding(math.floor),
    ("float_integer_part", 1): _whole_part,
    ("float_fractional_part", 1): lambda value: _subtract(value, _whole_part(value)),
    ("pi", 0): lambda: math.pi,
    ("e", 0): lambda: math.e,
    ("inf", 0): lambda: math.inf,
    ("infinite", 0): lambda: math.inf,
    ("nan", 0): lambda: math.nan,
    ("epsilon", 0): lambda: math.ulp(1.0),
    ("max_integer", 0): lambda: (1 << 63) - 1,
    ("min_integer", 0): lambda: -(1 << 63),
    ("max_tagged_integer", 0): lambda: (1 << 60) - 1,
    ("min_tagged_integer", 0): lambda: -(1 << 60),
    **random_functions(),
    ("cputime", 0): process_time,
    ("realtime", 0): lambda: time_ns() // 10**9,
}

IMPURE: frozenset[Key] = frozenset(
    {("random", 1), ("random_float", 0), ("cputime", 0), ("realtime", 0)}
)
"""The functions whose value differs from call to call."""

ISO_FUNCTIONS: dict[Key, Callable[..., Value]] = {
    **FUNCTIONS,
    ("/", 2): _true_divide,
    ("**", 2): _on_floats(lambda base, exponent: float(base) ** float(exponent)),
    ("^", 2): _integer_power,
}
"""The functions under the `iso` flag."""
