"""Durations as text: written as the rule language spells them, and read in the usual spellings."""

from __future__ import annotations

import re
from datetime import timedelta
from decimal import Decimal

UNITS = {name: timedelta(**{name: 1}) for name in ("days", "hours", "minutes", "seconds")}

_AMOUNT = r"[0-9]{1,15}(?:\.[0-9]{1,9})?"
_CALL = re.compile(rf"({'|'.join(UNITS)})\((-?{_AMOUNT})\)")
_CLOCK = re.compile(rf"(?:(-?[0-9]{{1,9}}) days?,? )?([0-9]{{1,9}}):([0-5][0-9]):({_AMOUNT})")
_ISO = re.compile(
    rf"-?P(?=.)(?:({_AMOUNT})D)?(?:T(?=.)(?:({_AMOUNT})H)?(?:({_AMOUNT})M)?(?:({_AMOUNT})S)?)?"
)


def duration_text(duration: timedelta) -> str:
    """In the largest unit that gives a whole number, such as `minutes(90)`."""
    for name, unit in UNITS.items():
        if not duration % unit:
            return f"{name}({duration // unit})"
    seconds = f"{Decimal(duration // timedelta.resolution).scaleb(-6):f}"
    return f"seconds({seconds.rstrip('0')})"


def parse_duration(text: str) -> timedelta:
    """`minutes(90)`, Python's `1:30:00` or ISO 8601's `PT1H30M`. Raises ValueError for others."""
    if found := _CALL.fullmatch(text):
        return _times(UNITS[found[1]], found[2])
    if found := _CLOCK.fullmatch(text) or _ISO.fullmatch(text):
        total = sum(map(_times, UNITS.values(), found.groups("0")), timedelta())
        return -total if text.startswith("-P") else total
    raise ValueError(text)


def _times(unit: timedelta, amount: str) -> timedelta:
    return timedelta(microseconds=round(Decimal(amount) * (unit // timedelta.resolution)))
