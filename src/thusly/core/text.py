"""The functions and tests on text."""

from __future__ import annotations

import re
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any

from thusly.core import limits
from thusly.core.numerals import integer_text
from thusly.core.signatures import TypedFunctions
from thusly.core.thrown import resource_error, standard_error, type_error
from thusly.core.values import to_term
from thusly.core.writer import value_text

FUNCTIONS = TypedFunctions()
TESTS = TypedFunctions()

_MOST_PARTS = 16
_SHORT_TEXT = 1 << 16


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        hint = "An optional field may be empty. Test it with `\\= none` too."
    elif type(value) is list:
        hint = "For an element of a list, write `X in List`."
    else:
        hint = "`concat(X, '')` spells a number or a date as text."
    raise type_error("text", to_term(value), hint)


def _spelt(value: Any) -> str:
    """Text, or a number, a bool or a time as it is written."""
    if type(value) is int:
        return integer_text(value)
    if isinstance(value, float | Decimal | bool | date | timedelta):
        return value_text(value)
    return _text(value.value if isinstance(value, Enum) else value)


def _text_or_list(value: Any) -> str | list[Any]:
    return value if type(value) is list else _text(value)


def regular_expression(value: Any) -> re.Pattern[str]:
    return _compiled(_text(value))


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise standard_error(
            ("domain_error", "regular_expression", pattern),
            f"`{pattern:.60}` is not a regular expression: {error}",
            "The syntax is that of Python's `re`. For plain text, use `contains`.",
        ) from None


def _concat(*parts: str) -> str:
    size = sum(map(len, parts))
    # A recursive rule can double a text at each step, faster than memory is measured.
    if size > _SHORT_TEXT and size > limits.FILE_SIZE.value << 20:
        refusal = limits.FILE_SIZE.refusal("this text")
        raise resource_error("memory", refusal.message, refusal.hint)
    return "".join(parts)


FUNCTIONS.declare("lower", _text)(str.lower)
FUNCTIONS.declare("upper", _text)(str.upper)
FUNCTIONS.declare("trim", _text)(str.strip)
FUNCTIONS.declare("length", _text_or_list)(len)
for _count in range(2, _MOST_PARTS + 1):
    FUNCTIONS.declare("concat", *[_spelt] * _count)(_concat)

TESTS.declare("starts_with", _text, _text)(str.startswith)
TESTS.declare("ends_with", _text, _text)(str.endswith)
TESTS.declare("contains", _text, _text)(str.__contains__)


@TESTS.declare("matches", _text, regular_expression)
def _matches(text: str, pattern: re.Pattern[str]) -> bool:
    return pattern.search(text) is not None
