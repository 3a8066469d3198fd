"""Arithmetic on dates, datetimes and durations, and the calendar functions.

A plain number that meets a time or a duration counts days, as the difference of two times does.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial, wraps
from typing import Any, TypeVar

from thusly.core.durations import UNITS
from thusly.core.instants import later, pinned, unpinned
from thusly.core.signatures import TypedFunctions
from thusly.core.thrown import evaluation_error, standard_error, type_error
from thusly.core.values import to_term

FUNCTIONS = TypedFunctions()
TIMES = (date, timedelta)

MENDS = {
    "months": "Months differ in length. Write `add_months(D, N)`.",
    "years": "Years differ in length. Write `add_months(D, 12 * N)`, or use `years_between`.",
    "weeks": "Write `days(7 * N)`.",
    "add_days": "Write `D + days(N)`.",
    "add_years": "Write `add_months(D, 12 * N)`.",
    "days_between": "`To - From` is the number of days between two times.",
    "hours_between": "Write `(To - From) / hours(1)`.",
    "minutes_between": "Write `(To - From) / minutes(1)`.",
    "start_of_month": "Write `date(year(D), month(D), 1)`.",
    "now": "There is no clock. Tell the time as a fact, such as `now(Time)`.",
    "today": "There is no clock. Tell the date as a fact, such as `today(Date)`.",
}
"""What to write for a calendar function that other languages have."""

_DAY = UNITS["days"]
_Result = TypeVar("_Result")


def _in_range(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """The function, with Python's failures turned into Prolog's."""

    @wraps(function)
    def attempt(*args: Any) -> _Result:
        try:
            return function(*args)
        except ZeroDivisionError:
            raise evaluation_error("zero_divisor") from None
        except (ArithmeticError, ValueError):
            raise evaluation_error("date_out_of_range") from None

    return attempt


def _whole(value: Any) -> int:
    if type(value) is not int:
        raise type_error("integer", to_term(value))
    return value


def _amount(value: Any) -> float:
    if type(value) is int or type(value) is float:
        return value
    if type(value) is Decimal:
        return float(value)
    raise type_error("number", to_term(value))


def _date(value: Any) -> date:
    """A date or a datetime, which rule text spells as ISO 8601 in quotes."""
    if isinstance(value, date):
        return value
    if type(value) is str:
        try:
            return (datetime if len(value) > 10 else date).fromisoformat(value)
        except ValueError:
            pass
    hint = "Declare the field as a `date`, or write one as '2026-01-31' or date(2026, 1, 31)."
    raise type_error("date", to_term(value), hint)


def _duration(value: Any) -> timedelta:
    return value if isinstance(value, timedelta) else _DAY * _amount(value)


def _alike(left: date, right: date) -> tuple[date, date]:
    """Two times that Python can compare. A date meets a datetime as its midnight."""
    if isinstance(left, datetime) and isinstance(right, datetime):
        if left.tzinfo is None and right.tzinfo is None:
            return left, right
        if (left.utcoffset() is None) != (right.utcoffset() is None):
            hint = "One of the two times has a time zone, and the other has none."
            raise type_error("comparable_time", to_term(right), hint)
        return pinned(left), pinned(right)
    if isinstance(left, datetime):
        return _alike(left, datetime.combine(right, time(), unpinned(left).tzinfo))
    if isinstance(right, datetime):
        return _alike(datetime.combine(left, time(), unpinned(right).tzinfo), right)
    return left, right


def comparable(left: Any, right: Any) -> tuple[Any, Any]:
    """Two values, of which one is a time or a duration, as Python can compare them."""
    if isinstance(left, date) or isinstance(right, date):
        for side in (left, right):
            if not isinstance(side, date):
                raise type_error("date", to_term(side), "A date compares only with a date.")
        return _alike(left, right)
    try:
        return _duration(left), _duration(right)
    except (OverflowError, ValueError):
        # More days than any duration has, as `inf` is.
        return _days(left), _days(right)


def _days(value: Any) -> float:
    return value / _DAY if isinstance(value, timedelta) else _amount(value)


@_in_range
def add(left: Any, right: Any) -> date | timedelta:
    if isinstance(right, date):
        left, right = right, left
    if not isinstance(left, date):
        return _duration(left) + _duration(right)
    elapsed = _duration(right)
    if isinstance(left, datetime):
        return later(left, elapsed)
    if not isinstance(right, timedelta):
        _whole(right)
    # Python would drop the hours.
    return datetime.combine(left, time()) + elapsed if elapsed % _DAY else left + elapsed


@_in_range
def subtract(left: Any, right: Any) -> date | timedelta | float:
    if not isinstance(left, date):
        return _duration(left) - _duration(right)
    if not isinstance(right, date):
        _duration(right)
        return add(left, -right)
    start, end = _alike(right, left)
    elapsed = end - start
    return elapsed / _DAY if isinstance(end, datetime) else elapsed.days


@_in_range
def multiply(left: Any, right: Any) -> timedelta:
    duration, factor = (left, right) if isinstance(left, timedelta) else (right, left)
    return _duration(duration) * _amount(factor)


@_in_range
def divide(left: Any, right: Any) -> timedelta | float:
    """A part of a duration, or how many of one duration make another."""
    whole = _duration(left)
    if not isinstance(right, timedelta):
        return whole / _amount(right)
    return whole / right if whole % right else whole // right


for _name, _unit in UNITS.items():
    FUNCTIONS.declare(_name, _amount)(partial(multiply, _unit))

FUNCTIONS.declare("year", _date)(lambda moment: moment.year)
FUNCTIONS.declare("month", _date)(lambda moment: moment.month)
FUNCTIONS.declare("day", _date)(lambda moment: moment.day)
FUNCTIONS.declare("weekday", _date)(date.isoweekday)
FUNCTIONS.declare("hour", _date)(lambda moment: getattr(moment, "hour", 0))
FUNCTIONS.declare("minute", _date)(lambda moment: getattr(moment, "minute", 0))
FUNCTIONS.declare("date", _date)(lambda moment: date(moment.year, moment.month, moment.day))


@FUNCTIONS.declare("date", _whole, _whole, _whole)
def _make_date(year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except (OverflowError, ValueError) as error:
        formal = ("domain_error", "date", ("date", year, month, day))
        raise standard_error(formal, f"there is no such date: {error}") from None


def _days_in(year: int, month: int) -> int:
    return 31 if month == 12 else (date(year, month + 1, 1) - _DAY).day


def _on_day(moment: date, year: int, month: int, day: int) -> date:
    """A datetime keeps its time on the clock."""
    if isinstance(moment, datetime):
        return pinned(unpinned(moment).replace(year, month, day))
    return date(year, month, day)


@FUNCTIONS.declare("add_months", _date, _whole)
@_in_range
def _add_months(moment: date, months: int) -> date:
    """A day that the month lacks becomes its last."""
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return _on_day(moment, year, month + 1, min(moment.day, _days_in(year, month + 1)))


@FUNCTIONS.declare("end_of_month", _date)
def _end_of_month(moment: date) -> date:
    return date(moment.year, moment.month, _days_in(moment.year, moment.month))


@FUNCTIONS.declare("years_between", _date, _date)
def _years_between(start: date, end: date) -> int:
    """Whole years by the calendar. From 29 February, one is complete on 1 March."""
    first, last = ((each.year, each.month, each.day) for each in (start, end))
    sign, (first, last) = 1 if first <= last else -1, sorted((first, last))
    return sign * (last[0] - first[0] - (last[1:] < first[1:]))
