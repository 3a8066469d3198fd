"""Python values as JSON."""

from __future__ import annotations

import math
from collections.abc import Iterable
from datetime import date
from typing import Any

from thusly.core.terms import Variable, fold
from thusly.core.values import Term


def json_value(value: Any) -> Any:
    """The value as data that `json.dumps` takes."""
    return fold(value, _parts, _leaf, _branch)


def _parts(value: Any) -> Iterable[Any] | None:
    if isinstance(value, list | tuple):
        return value
    return value.args if isinstance(value, Term) and value.args else None


def _branch(value: Any, parts: list[Any]) -> Any:
    return {"functor": value.functor, "args": parts} if isinstance(value, Term) else parts


def _leaf(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, Variable):
        return {"var": str(value)}
    if isinstance(value, Term):
        return value.functor
    return value.isoformat() if isinstance(value, date) else str(value)
