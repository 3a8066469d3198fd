"""Aware datetimes as instants.

Python compares, hashes and subtracts two datetimes of one time zone by their wall clocks, so it
takes the two 02:30s of the night that clocks go back for one. Inside the engine each is therefore
pinned to its offset, and it gets its own zone back on the way out.
"""

from __future__ import annotations

import re
from collections.abc import Hashable
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any


class _PinnedZone(tzinfo):
    """One fixed offset of a zone whose offset changes."""

    def __init__(self, zone: tzinfo, offset: timedelta) -> None:
        self.zone = zone
        self.offset = offset

    def utcoffset(self, moment: datetime | None) -> timedelta:
        return self.offset

    def dst(self, moment: datetime | None) -> timedelta:
        return timedelta()

    def tzname(self, moment: datetime | None) -> None:
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        return _PinnedZone, (self.zone, self.offset)


# Datetimes that share one `tzinfo` object compare without calling it.
_shared_zone = lru_cache(maxsize=256)(_PinnedZone)


def pinned(moment: datetime) -> datetime:
    """The same time, in a form whose `==`, `<`, `hash` and `-` go by the instant."""
    zone = moment.tzinfo
    if zone is None or type(zone) in (timezone, _PinnedZone):
        return moment
    if (offset := moment.utcoffset()) is None:
        return moment
    make = _shared_zone if isinstance(zone, Hashable) else _PinnedZone
    return moment.replace(tzinfo=make(zone, offset))


def unpinned(moment: datetime) -> datetime:
    """The datetime as it was given."""
    zone = moment.tzinfo
    return moment.replace(tzinfo=zone.zone) if type(zone) is _PinnedZone else moment


def later(moment: datetime, elapsed: timedelta) -> datetime:
    """The instant at which so much time has passed, as the clocks of the same zone show it."""
    result = pinned(moment) + elapsed
    zone = result.tzinfo
    return pinned(result.astimezone(zone.zone)) if type(zone) is _PinnedZone else result


_DAY_AND_OFFSET = re.compile(r"(?:\d{4}-\d\d-\d\d|\d{8}|\d{4}-?W\d\d-?\d)[-+]\d")


def is_day_with_offset(text: str) -> bool:
    """Whether the text is such as `2026-01-31+02:00`: a day in a time zone, with no time."""
    return _DAY_AND_OFFSET.match(text) is not None


def iso_datetime(text: str) -> datetime:
    """`datetime.fromisoformat`, which alone would take a day's offset for its time."""
    if is_day_with_offset(text):
        raise ValueError(text)
    return datetime.fromisoformat(text)
