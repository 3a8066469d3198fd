"""The spellings by which a value that is written to a file reads back as itself."""

from __future__ import annotations

import math
import re
from decimal import Decimal

from thusly.core.errors import Error

FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@])")
"""Text that a spreadsheet would run, or such text behind the quotes that keep it from running."""

ESCAPED = re.compile(r"""'(?:null|"(?:[ !#-\[\]-~]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*+")""")
"""A cell of a CSV file that holds, behind a `'`, text or None as JSON spells it in ASCII."""

UNTYPED_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:[.,][0-9]+)*(?:[eE][-+][0-9]{1,3})?")
"""Without a type, only the plain spellings are numbers: 007 and +44 stay text."""

UNTYPED_NON_FINITE = {"1.0Inf": math.inf, "-1.0Inf": -math.inf, "1.5NaN": math.nan}
"""As the rule language spells them. Without a type, `inf` and `nan` are words."""

FLOAT_MARK, DECIMAL_MARK = "e0", "E0"
"""In a `number` field `0.5` is a decimal and `2` an int, so `0.5e0` is the float and `2E0` the
decimal."""

_DECIMALS = ("Infinity", "-Infinity", "NaN")
_FLOATS = re.compile(r"[-+]?inf(?:inity)?|nan", re.IGNORECASE)


def non_finite(text: str, kind: str) -> float | Decimal | None:
    """The infinity or NaN that the text spells in a field of this numeric type, if it does."""
    if text in _DECIMALS and kind in ("decimal", "number"):
        return Decimal(text)
    if kind in ("float", "number"):
        return float(text) if _FLOATS.fullmatch(text) else UNTYPED_NON_FINITE.get(text)
    return None


def float_in_range(number: Decimal) -> float:
    """The nearest float, unless that would be an infinity, or zero for a number that is not."""
    nearest = float(number)
    if math.isinf(nearest) or (number and not nearest):
        hint = "Give the field the type `decimal`."
        raise Error(f"the number {number!s:.40} is out of a float's range", hint=hint)
    return nearest
