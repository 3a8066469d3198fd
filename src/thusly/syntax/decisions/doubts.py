"""Warnings about input cells that can be read, but probably not as their author meant."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from thusly.syntax.decisions.literals import QUOTED
from thusly.syntax.decisions.model import Column, Interval, UnaryTest

_CODE = r"[A-Z]{2,3}"
_CATCH_ALL = re.compile(
    r"(?i)any|anything|all|else|otherwise|default|(?:all |any )?others?"
    r"|(?:any|every)(?:thing|where) else|(?:the )?rest(?: of (?:the )?world)?"
)
_SEPARATOR = re.compile(r";|\n| (?:or|OR) ")
_CODES = re.compile(rf"{_CODE}(?:(?: ?[/&+|] ?| and ){_CODE})+|[A-Z]{{2}}(?: [A-Z]{{2}})+")
_BRACKETED_LIST = re.compile(r"(?is)(?:in\s*)?[\[({][^,]*,.*[\])}]|in\s*[\[({].*[\])}]")
_NEGATION = re.compile(
    rf"(?s)(?i:not in\b|(?:all |any )?except |all but ).*|(?:(?i:not )|!){_CODE}\b.*"
)
_WILDCARD = re.compile(r"\*\S{2,}|\S{2,}\*")
_TIME_OF_DAY = re.compile(r"\d:\d|T\d")
_QUOTE_IT = "If it is that text, put it in single quotes."


class Doubt(NamedTuple):
    """What a cell does, to follow its text in a message, and the mend."""

    effect: str
    hint: str


def doubtful_cells(column: Column, tests: Mapping[str, UnaryTest]) -> Iterator[tuple[str, Doubt]]:
    """The doubtful ones among a column's cells, which are given by their text."""
    has_catch_all = not all(test.parts for test in tests.values())
    is_free_text = column.kind in ("text", "any") and not column.allowed
    for text, test in tests.items():
        if not test.parts:
            continue
        doubt = _fits_everything(test) or _stops_at_midnight(text, test)
        if doubt is None and is_free_text and not re.search(rf"(?<!\w){QUOTED}", text):
            doubt = _prose(text, has_catch_all)
        if doubt:
            yield text, doubt


def contradiction(tests: Sequence[UnaryTest]) -> Doubt | None:
    """Of one input's cells in a row: bare values, where the ends of a range were meant."""
    points = [
        test.intervals[0].low
        for test in tests
        if len(test.intervals) == 1 and test.intervals[0].is_point and not test.parts[0].is_negated
    ]
    if len(set(points)) < 2:
        return None
    hint = "All of an input's cells must fit. For the ends of a range, write `>= 2` and `< 5`."
    return Doubt("contradicts the cell before it, so the row never fits", hint)


def _prose(text: str, has_catch_all: bool) -> Doubt | None:
    if _CATCH_ALL.fullmatch(text) and not has_catch_all:
        mend = "For any value, write `-`."
    elif _NEGATION.fullmatch(text):
        mend = "To rule values out, write `not(a, b)`."
    elif _BRACKETED_LIST.fullmatch(text) or _SEPARATOR.search(text) or _CODES.fullmatch(text):
        mend = "For several values, write `a, b`, with no brackets."
    elif _WILDCARD.fullmatch(text):
        mend = "A cell has no wildcards: use `starts_with` or `matches` in a rule."
    else:
        return None
    return Doubt("is taken letter for letter", f"{mend} {_QUOTE_IT}")


def _fits_everything(test: UnaryTest) -> Doubt | None:
    lows = [each.low for each in test.intervals if each.high is None and each.low is not None]
    highs = [each.high for each in test.intervals if each.low is None and each.high is not None]
    if not _any_below(lows, highs) or test.parts[0].is_negated:
        return None
    hint = "For the values between two ends, write a range such as `[2..5)`."
    return Doubt("fits every value, as a comma means `or`", hint)


def _any_below(lows: Sequence[Any], highs: Sequence[Any]) -> bool:
    try:
        return bool(lows and highs and min(lows) < max(highs))
    except TypeError:
        return False


def _stops_at_midnight(text: str, test: UnaryTest) -> Doubt | None:
    day = (
        None if _TIME_OF_DAY.search(text) else next(filter(None, map(_split, test.intervals)), None)
    )
    if day is None or day.date() == datetime.max.date():
        return None
    after = (day + timedelta(days=1)).date()
    hint = f"The day ends before {after}: write `< {after}` or `>= {after}`, or give a time."
    return Doubt(f"takes {day.date()} as its first moment, and not as the whole day", hint)


def _split(interval: Interval) -> datetime | None:
    """The end, if any, that parts a midnight from the rest of its day."""
    ends = [interval.high] * interval.includes_high + [interval.low] * (not interval.includes_low)
    return next((end for end in ends if type(end) is datetime and end.time() == time()), None)
