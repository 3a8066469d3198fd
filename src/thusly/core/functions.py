"""The table of functions that expressions may call."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from importlib import import_module
from time import process_time, time_ns
from typing import TYPE_CHECKING, Any

from thusly.core import dates, numeric, text
from thusly.core.numeric import COMPARISONS, Value
from thusly.core.terms import Key

if TYPE_CHECKING:
    from random import Random


def random_functions(generator: Random | None = None) -> dict[Key, Callable[..., Value]]:
    """The functions of chance, drawing on a generator or else on Python's shared one."""

    def source() -> Any:
        return generator or import_module("random")

    return {
        ("random", 1): lambda bound: numeric.attempt(source().randrange, numeric.as_integer(bound)),
        ("random_float", 0): lambda: source().random(),
    }


_FLOAT_FUNCTIONS = (
    "sqrt sin cos tan asin acos atan exp log log2 log10 sinh cosh tanh asinh acosh atanh "
    "erf erfc lgamma"
)

TYPED: dict[Key, Callable[..., Value]] = {**dates.FUNCTIONS, **text.FUNCTIONS}
"""The functions that declare their argument types: see `core.signatures`."""

FLOAT_VALUED: dict[Key, Callable[..., Value]] = {
    ("float", 1): numeric.on_floats(float),
    **{(name, 1): numeric.on_floats(getattr(math, name)) for name in _FLOAT_FUNCTIONS.split()},
    ("cot", 1): numeric.on_floats(lambda value: 1 / math.tan(value)),
    ("log", 2): numeric.on_floats(lambda base, value: math.log(value) / math.log(base)),
    ("atan", 2): numeric.on_floats(math.atan2),
    ("atan2", 2): numeric.on_floats(math.atan2),
    ("copysign", 2): numeric.on_floats(math.copysign),
}

FUNCTIONS: dict[Key, Callable[..., Value]] = {
    **TYPED,
    **FLOAT_VALUED,
    ("+", 2): numeric.add,
    ("-", 2): numeric.subtract,
    ("*", 2): numeric.multiply,
    ("/", 2): numeric.divide,
    ("//", 2): numeric.on_integers(numeric.quotient),
    ("div", 2): numeric.on_integers(operator.floordiv),
    ("mod", 2): numeric.on_integers(operator.mod),
    ("rem", 2): numeric.on_integers(
        lambda left, right: left - right * numeric.quotient(left, right)
    ),
    ("gcd", 2): numeric.on_integers(math.gcd),
    ("lcm", 2): numeric.on_integers(
        lambda a, b: abs(numeric.multiply(a // (math.gcd(a, b) or 1), b))
    ),
    ("/\\", 2): numeric.on_integers(operator.and_),
    ("\\/", 2): numeric.on_integers(operator.or_),
    ("xor", 2): numeric.on_integers(operator.xor),
    ("<<", 2): numeric.on_integers(numeric.shift_left),
    (">>", 2): numeric.on_integers(lambda number, places: numeric.shift_left(number, -places)),
    ("\\", 1): lambda value: ~numeric.as_integer(value),
    ("msb", 1): numeric.most_significant_bit,
    ("popcount", 1): lambda value: numeric.as_integer(value).bit_count(),
    ("succ", 1): lambda value: numeric.as_integer(value) + 1,
    ("plus", 2): numeric.add,
    ("**", 2): numeric.power,
    ("^", 2): numeric.power,
    ("-", 1): lambda value: -numeric.as_signed(value),
    ("+", 1): numeric.as_number,
    ("abs", 1): lambda value: abs(numeric.as_signed(value)),
    ("sign", 1): lambda value: numeric.attempt(numeric.sign, value),
    ("max", 2): numeric.extreme(COMPARISONS[">"]),
    ("min", 2): numeric.extreme(COMPARISONS["<"]),
    ("truncate", 1): numeric.truncate,
    ("integer", 1): numeric.rounding(numeric.nearest),
    ("round", 1): numeric.rounding(numeric.nearest),
    ("round", 2): numeric.round_to,
    ("decimal", 1): numeric.as_decimal,
    ("ceiling", 1): numeric.rounding(math.ceil),
    ("ceil", 1): numeric.rounding(math.ceil),
    ("floor", 1): numeric.rounding(math.floor),
    ("float_integer_part", 1): numeric.whole_part,
    ("float_fractional_part", 1): lambda value: numeric.subtract(value, numeric.whole_part(value)),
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
    ("/", 2): numeric.true_divide,
    ("**", 2): numeric.on_floats(lambda base, exponent: float(base) ** float(exponent)),
    ("^", 2): numeric.integer_power,
}
"""The functions under the `iso` flag."""
