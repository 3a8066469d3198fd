"""Python values as JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable
from datetime import date
from enum import Enum
from typing import Any

from thusly.core.numerals import integer_text
from thusly.core.terms import Variable, fold
from thusly.core.values import NestedRow, Term


def json_value(value: Any, non_finite: Callable[[float], str] | None = None) -> Any:
    """The value as data that `json.dumps` takes. `non_finite` spells infinities and NaN."""
    if non_finite is None:
        return fold(value, _parts, _leaf, _branch)

    def leaf(each: Any) -> Any:
        return non_finite(each) if type(each) is float and not math.isfinite(each) else _leaf(each)

    return fold(value, _parts, leaf, _branch)


def _parts(value: Any) -> Iterable[Any] | None:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, dict):
        return value.values()
    return value.args if isinstance(value, Term) and value.args else None


def _branch(value: Any, parts: list[Any]) -> Any:
    if isinstance(value, NestedRow):
        return dict(zip(value._names, parts, strict=True))
    if isinstance(value, dict):
        return dict(zip(map(str, value), parts, strict=True))
    return {"functor": value.functor, "args": parts} if isinstance(value, Term) else parts


def _leaf(value: Any) -> Any:
    if isinstance(value, Enum):
        return json_value(value.value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, Variable):
        return {"var": str(value)}
    if isinstance(value, Term):
        return value.functor
    return value.isoformat() if isinstance(value, date) else str(value)


def json_text(document: Any) -> str:
    try:
        return json.dumps(document)
    except (RecursionError, ValueError):
        # The standard encoder refuses deep nesting, and integers of over 4,300 digits.
        return _encode_any_size(document)


def _encode_any_size(document: Any) -> str:
    pieces: list[str] = []
    stack: list[Any] = [document]
    while stack:
        item = stack.pop()
        if isinstance(item, _Raw):
            pieces.append(item)
        elif isinstance(item, dict | list | tuple):
            is_object = isinstance(item, dict)
            labels = (
                [f"{json.dumps(str(key))}: " for key in item] if is_object else [""] * len(item)
            )
            values = item.values() if isinstance(item, dict) else item
            parts: list[Any] = [_Raw("{" if is_object else "[")]
            for at, (label, value) in enumerate(zip(labels, values, strict=True)):
                parts += (_Raw(", " * bool(at) + label), value)
            stack += reversed([*parts, _Raw("}" if is_object else "]")])
        else:
            pieces.append(integer_text(item) if type(item) is int else json.dumps(item))
    return "".join(pieces)


class _Raw(str):
    """Punctuation, to be written as it is."""
