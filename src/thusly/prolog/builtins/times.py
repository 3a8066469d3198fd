"""Time stamps, as SWI-Prolog has them: `format_time/3`, `stamp_date_time/3`, `date_time_stamp/2`.

A stamp is seconds since 1970. A `date/9` term's offset counts seconds west of Greenwich.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta, timezone

from thusly.core.arithmetic import number_term
from thusly.core.terms import Compound, Term, Var, deref
from thusly.core.thrown import domain_error, representation_error
from thusly.prolog.builtins.arguments import (
    bound,
    integer_of,
    is_compound,
    text_of,
    value_of,
    wrong,
)
from thusly.prolog.builtins.writing import fill_sink, is_sink
from thusly.prolog.protocol import Context, Registry

table = Registry()

_DIRECTIVE = re.compile(r"%[EO]?(\d?f|:z|.?)", re.DOTALL)
# What every platform's `strftime` knows. The rest are spelt out here.
_PORTABLE = frozenset("aAbBdGHIjmMpSuUVwWyzZ%")
_ABBREVIATIONS = {
    **dict.fromkeys("c+", "%a %b %e %T %Y"),
    **dict.fromkeys("Dx", "%m/%d/%y"),
    **dict.fromkeys("TX", "%H:%M:%S"),
    "F": "%Y-%m-%d",
    "h": "%b",
    "n": "\n",
    "r": "%I:%M:%S %p",
    "R": "%H:%M",
    "t": "\t",
}
_COMPUTED: dict[str, Callable[[datetime], str]] = {
    "C": lambda time: f"{time.year // 100:02}",
    "e": lambda time: f"{time.day:2}",
    "g": lambda time: f"{time.isocalendar().year % 100:02}",
    "k": lambda time: f"{time.hour:2}",
    "l": lambda time: f"{(time.hour - 1) % 12 + 1:2}",
    "P": lambda time: "am" if time.hour < 12 else "pm",
    "s": lambda time: str(int(time.timestamp())),
    "Y": lambda time: str(time.year),
    ":z": lambda time: f"{time:%z}"[:3] + ":" + f"{time:%z}"[3:5],
}


@contextmanager
def _within_the_calendar() -> Iterator[None]:
    try:
        yield
    except (OverflowError, ValueError, OSError):
        raise representation_error("time") from None


def _seconds(m: Context, term: Term) -> float:
    return float(value_of(m, ("float", term)))


def _from_fields(m: Context, term: Compound) -> datetime:
    """Fields may overflow, as in the 32nd of a month, and those after the year may be unbound."""
    given = [deref(each) for each in term[2:7]] + [0] * (7 - len(term))
    month, day, hour, minute, second = (
        default if type(each) is Var else each
        for each, default in zip(given, (1, 1, 0, 0, 0), strict=True)
    )
    years, month = divmod(integer_of(month) - 1, 12)
    time = datetime(integer_of(term[1]) + years, month + 1, 1) + timedelta(
        integer_of(day) - 1, _seconds(m, second), minutes=integer_of(minute), hours=integer_of(hour)
    )
    offset, zone = map(deref, term[7:9]) if len(term) > 4 else (Var(), Var())
    if type(offset) is Var:
        return time.replace(tzinfo=UTC) if zone == "UTC" else time.astimezone()
    east = timedelta(seconds=-integer_of(offset))
    return time.replace(
        tzinfo=timezone(east, zone) if type(zone) is str and zone != "-" else timezone(east)
    )


def _time_of(m: Context, term: Term) -> datetime:
    if is_compound(term, "date", 3) or is_compound(term, "date", 9):
        return _from_fields(m, term)
    if type(term) in (str, tuple):
        raise wrong("time", term)
    return datetime.fromtimestamp(_seconds(m, term), UTC).astimezone()


def _spelt(time: datetime, template: str) -> str:
    def spell(found: re.Match[str]) -> str:
        letter = found[1]
        if letter in _ABBREVIATIONS:
            return _spelt(time, _ABBREVIATIONS[letter])
        if letter in _COMPUTED:
            return _COMPUTED[letter](time)
        if letter.endswith("f"):
            digits = int(letter[:-1] or 6)
            return f"{time.microsecond:06}".ljust(digits, "0")[:digits]
        if letter not in _PORTABLE:
            raise domain_error("time_format", found[0])
        return time.strftime(f"%{letter}")

    return _DIRECTIVE.sub(spell, template)


@table.deterministic("format_time", arities=(3, 4))
def format_time(m: Context, target: Term, template: Term, time: Term, locale: Term = "") -> bool:
    with _within_the_calendar():
        text = _spelt(_time_of(m, time), text_of(m, template))
    if is_sink(target):
        return fill_sink(m, target, text)
    m.streams.writer(target).write(text)
    return True


@table.deterministic("date_time_stamp")
def date_time_stamp(m: Context, fields: Term, stamp: Term) -> bool:
    if type(fields) is not tuple:
        raise wrong("date", fields)
    with _within_the_calendar():
        return m.unify(stamp, number_term(_time_of(m, fields).timestamp()))


@table.deterministic("stamp_date_time")
def stamp_date_time(m: Context, stamp: Term, fields: Term, zone: Term) -> bool:
    name, is_summer = "-", "-"
    with _within_the_calendar():
        time = datetime.fromtimestamp(_seconds(m, stamp), UTC)
        if zone == "UTC":
            name = "UTC"
        elif zone == "local" or type(zone) is Var:
            from time import localtime

            time = time.astimezone()
            name = time.tzname() or "-"
            is_summer = "true" if localtime(time.timestamp()).tm_isdst > 0 else "false"
        else:
            time = time.astimezone(timezone(timedelta(seconds=-integer_of(zone))))
    west = -int((time.utcoffset() or timedelta()).total_seconds())
    second = number_term(time.second + time.microsecond / 1e6)
    found = ("date", *time.timetuple()[:5], second, west, name, is_summer)
    return m.unify(fields, found) and (type(zone) is not Var or m.unify(zone, "local"))


@table.deterministic("$weekday")
def weekday(m: Context, fields: Term, number: Term) -> bool:
    if not is_compound(fields := bound(fields), "date", 3):
        raise wrong("date", fields)
    with _within_the_calendar():
        return m.unify(number, date.isoweekday(_from_fields(m, fields)))
