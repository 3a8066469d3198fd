"""The values in a table's cells, as DMN, rule files and spreadsheets each write them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, Literal, TypeVar

from thusly.core.durations import parse_duration
from thusly.core.sheets import dates, numbers
from thusly.syntax.decisions.model import FAMILIES, NUMBER_KINDS

QUOTED = r"""(?:"(?:[^"\\\n]|\\.|"")*+"|'(?:[^'\\\n]|\\.|'')*+'|[“„][^“”\n]*+[”“])"""
_QUOTED = re.compile(QUOTED)
_NUMBER = re.compile(r"[-+]?(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,4})?", re.ASCII)
_CALL = re.compile(r"(date and time|datetime|date|time|duration|@)\s*(?:\((.*)\)|(\".*\"))")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[\\'\"nrt])")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_TRUTH = {"true": True, "false": False}
_LOOSE_TRUTH = {"yes": True, "y": True, "1": True, "no": False, "n": False, "0": False, **_TRUTH}
_PARSERS: dict[str, Callable[[str], Any]] = {
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
    "duration": parse_duration,
}
_Way = TypeVar("_Way")


class Unreadable(ValueError):
    """A cell that cannot be read. Without a `hint`, the forms that are allowed are listed."""

    def __init__(self, hint: str | None = None) -> None:
        self.hint = hint


@dataclass(frozen=True, slots=True)
class Notation:
    """How a table's cells are written. FEEL is DMN's language, in which text is always quoted.

    A sheet's decimal `mark` and `order` of day and month are None if its cells leave them open.
    """

    dialect: Literal["feel", "inline", "sheet"]
    mark: numbers.DecimalMark | None = "point"
    order: dates.DateOrder | None = None

    def value(self, text: str, kind: str, is_optional: bool) -> Any:
        """The value of one literal. Every number is a Decimal."""
        if text == "null" if self.dialect == "feel" else is_optional and text in ("null", "none"):
            return None
        if kind == "any" or self.dialect == "feel":
            value = self._self_described(text)
            if kind not in ("any", FAMILIES[type(value)]) and not (
                kind in NUMBER_KINDS and type(value) is Decimal
            ):
                raise Unreadable
            return value
        if kind == "text":
            return _text(text)
        bare = _text(text)
        try:
            if kind in NUMBER_KINDS:
                return self.number(bare)
            return _LOOSE_TRUTH[bare.lower()] if kind == "bool" else self._time(bare, kind)
        except Unreadable:
            raise
        except (KeyError, ValueError, OverflowError):
            raise Unreadable from None

    def number(self, text: str) -> Decimal:
        if text.endswith("%") and not text.endswith("%%"):
            return self.number(text[:-1].rstrip()).scaleb(-2)
        if self.dialect == "sheet" and (found := numbers.readings(text)):
            hint = "Write it without marks between thousands, and without zeros at its end."
            return _settled(text, found, self.mark, hint)
        return exact_number(text)

    def _time(self, text: str, kind: str) -> Any:
        value = _called(text)
        if value is None and self.dialect == "sheet" and kind != "duration":
            found = dates.readings(text)
            moment = _settled(text, found, self.order, "Write it as year-month-day.")
            return (
                moment.date() if kind == "date" and moment.time() == time() else _as(kind, moment)
            )
        return _PARSERS[kind](text) if value is None else _as(kind, value)

    def _self_described(self, text: str) -> Any:
        if _QUOTED.fullmatch(text):
            return _text(text)
        if _NUMBER.fullmatch(text):
            return Decimal(text)
        if text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        if (value := _called(text)) is not None:
            return value
        if self.dialect == "feel":
            raise Unreadable
        with suppress(ValueError):
            if re.match(r"\d{4}-\d\d-\d\d", text):
                return _PARSERS["date" if len(text) == 10 else "datetime"](text)
        return _text(text)


def exact_number(text: str) -> Decimal:
    if not _NUMBER.fullmatch(text):
        raise Unreadable
    return Decimal(text)


def evident(readings: Iterable[Mapping[_Way, Any]]) -> _Way | None:
    """The one way of writing that some values must have, and that none contradicts."""
    ways = {way for found in readings if len(found) == 1 for way in found}
    return ways.pop() if len(ways) == 1 else None


def _settled(text: str, found: Mapping[Any, _Way], way: str | None, mend: str) -> _Way:
    values = [*dict.fromkeys(found.values())]
    if not values:
        raise Unreadable
    if len(values) == 1:
        return values[0]
    if way is None:
        one, other = (str(each).removesuffix(" 00:00:00") for each in values)
        raise Unreadable(f"`{text}` may be {one} or {other}, and no other cell says which. {mend}")
    return found[way]


def _as(kind: str, value: Any) -> Any:
    if kind == "datetime" and type(value) is date:
        return datetime.combine(value, time())
    if FAMILIES[type(value)] != kind:
        raise Unreadable
    return value


def _text(text: str) -> str:
    if not _QUOTED.fullmatch(text):
        if text.startswith(('"', "“")):
            raise Unreadable("Close its quote, and put a comma between two values.")
        return text

    def unescaped(found: re.Match[str]) -> str:
        code = found[1]
        return chr(int(code[1:], 16)) if code[1:] else _ESCAPED.get(code, code)

    return _ESCAPE.sub(unescaped, text[1:-1].replace(text[0] * 2, text[0]))


def _called(text: str) -> Any:
    """The value of `date("2026-01-31")`, `date(2026, 1, 31)` or their kin; None for other text."""
    found = _CALL.fullmatch(text)
    if found is None:
        return None
    name, argument = found[1].replace("date and time", "datetime"), found[2] or found[3] or ""
    with suppress(ValueError, OverflowError, TypeError):
        if name == "date" and "," in argument:
            return date(*map(int, argument.split(",")))
    for kind in ("date", "duration", "datetime", "time") if name == "@" else (name,):
        with suppress(ValueError, OverflowError):
            return _PARSERS[kind](_text(argument.strip()))
    if re.match(r'\s*"-?P(?:\d+Y)?(?:\d+M)?"', argument):
        raise Unreadable("Durations of years and months are not provided. Use days, or a number.")
    raise Unreadable
