"""Dates and times as spreadsheets write them."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime
from typing import Literal

from thusly.core.instants import iso_datetime

DateOrder = Literal["dmy", "mdy"]

_MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
_TIME = re.compile(
    r"[,T ]\s*(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,6}))?)?\s*([ap]m)?$", re.IGNORECASE
)
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")


def readings(text: str, *, is_stated: bool = False) -> dict[DateOrder, datetime]:
    """The moment that the text spells under each order of day and month that can read it."""
    with suppress(ValueError):
        return dict.fromkeys(_ORDERS, iso_datetime(text))
    clock = _TIME.search(text)
    day_text = text[: clock.start()] if clock else text
    parts = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", day_text.lower()))
    if len(parts) != 3 or len(day_text) > 40:
        return {}
    found: dict[DateOrder, datetime] = {}
    for order in _ORDERS:
        with suppress(ValueError):
            # No country writes the month first with dots, so only the user can say so.
            is_day_first = order == "dmy" or ("." in day_text and not is_stated)
            year, month, day = _year_month_day(parts, is_day_first)
            found[order] = datetime(year, month, day, *_time(clock))
    return found


def _year_month_day(parts: list[str], is_day_first: bool) -> tuple[int, int, int]:
    if len(parts[0]) == 4 and parts[0].isdigit():
        year, month, day = parts
    elif parts[1].isalpha() or (is_day_first and not parts[0].isalpha()):
        day, month, year = parts
    else:
        month, day, year = parts
    if len(year) != 4:
        raise ValueError("a year without its century is ambiguous")
    if month.isalpha() and len(month) >= 3:
        month = next((str(at) for at, name in enumerate(_MONTHS, 1) if name.startswith(month)), "")
    return int(year), int(month), int(day)


def _time(clock: re.Match[str] | None) -> tuple[int, int, int, int]:
    if clock is None:
        return 0, 0, 0, 0
    hour, minute, second, fraction, half = clock.groups("0")
    if half != "0" and (int(hour) > 23 or (int(hour) > 12 and half.lower() == "am")):
        raise ValueError("no such hour")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.lower() == "pm")
    return hours, int(minute), int(second), int(fraction.ljust(6, "0"))
