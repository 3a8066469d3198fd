"""Cells as JSON, with their types. Reading them back builds plain values, and runs no code.

Text and integers stand as they are. Any other value is a list: its type's name, and what it holds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from itertools import chain, repeat
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from thusly.core.cells import Cell, Row, Struct
from thusly.core.errors import Error
from thusly.core.instants import unpinned
from thusly.core.terms import Boxed, Key, Variable, fold, indicator
from thusly.core.values import to_cell
from thusly.syntax.records import Record

# Python refuses to write or read an integer of thousands of digits in base ten.
_LARGEST_NUMBER = 1 << 63
_MICROSECOND = timedelta(microseconds=1)


class Unstorable(Exception):
    """A value of a type that a file cannot hold."""


class _Kind(NamedTuple):
    """A type of value: its tag in JSON, and how it is written and read."""

    name: str
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


def _write_time(value: datetime) -> str:
    """ISO 8601, with a named zone in brackets after it as in RFC 9557."""
    zone = unpinned(value).tzinfo
    name = zone.key if isinstance(zone, ZoneInfo) else None
    return f"{value.isoformat()}[{name}]" if name else value.isoformat()


def _read_datetime(text: str) -> datetime:
    written, _, name = text.partition("[")
    value = datetime.fromisoformat(written)
    if not name:
        return value
    try:
        zone = ZoneInfo(name[:-1])
    except KeyError:
        return value
    for fold_ in (0, 1):
        if (local := value.replace(tzinfo=zone, fold=fold_)).utcoffset() == value.utcoffset():
            return local
    return value


def _write_clock_time(value: time) -> str:
    if not isinstance(value.tzinfo, timezone | NoneType):
        raise Unstorable(value)
    return value.isoformat()


def _same(value: Any) -> Any:
    return value


_KINDS: dict[type, _Kind] = {
    str: _Kind("text", _same, str),
    int: _Kind("int", hex, lambda text: int(text, 16)),
    float: _Kind("float", repr, float),
    Decimal: _Kind("decimal", str, Decimal),
    bool: _Kind("bool", _same, bool),
    NoneType: _Kind("none", _same, lambda _: None),
    date: _Kind("date", date.isoformat, date.fromisoformat),
    datetime: _Kind("datetime", _write_time, _read_datetime),
    time: _Kind("time", _write_clock_time, time.fromisoformat),
    timedelta: _Kind("duration", lambda value: value // _MICROSECOND, _MICROSECOND.__mul__),
    bytes: _Kind("bytes", bytes.hex, bytes.fromhex),
    UUID: _Kind("uuid", str, UUID),
    Fraction: _Kind("fraction", str, lambda text: Fraction(*map(int, text.split("/")))),
    complex: _Kind("complex", repr, complex),
}
_NAMED = {kind.name: (python, kind.read) for python, kind in _KINDS.items()}
_ALWAYS_STORABLE = frozenset(_KINDS) - {time}
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "frozenset": frozenset}
# Their boxes are a type and a value and no more. A NaN's or an instant's are made by `to_cell`.
_BOXED_AS_THEY_ARE = frozenset((float, Decimal, bool, NoneType, date, timedelta, bytes, UUID))


class Codec:
    """Writes and reads cells. Given `objects`, it keeps there any value that JSON cannot hold."""

    def __init__(self, objects: list[Any] | None = None) -> None:
        self.objects = objects

    def write(self, cell: Any) -> Any:
        kind = type(cell)
        if kind is str or (kind is int and -_LARGEST_NUMBER < cell < _LARGEST_NUMBER):
            return cell
        if kind is Struct:
            return self._write_compound(cell)
        if kind is Variable:
            return ["variable", cell.name]
        return self._write_value(cell[1] if isinstance(cell, Boxed) else cell)

    def _write_value(self, value: Any) -> list[Any]:
        try:
            if kind := _KINDS.get(type(value)):
                return [kind.name, kind.write(value)]
            if type(value) in (tuple, frozenset):
                return [type(value).__name__, [self._write_value(each) for each in value]]
            raise Unstorable(value)
        except Unstorable:
            if self.objects is None:
                raise
            self.objects.append(value)
            return ["object", len(self.objects) - 1]

    def _write_compound(self, cell: Struct) -> list[Any]:
        """Its parts from the leaves up, so that depth needs no recursion and sharing is kept."""
        parts: list[Any] = []

        def note(part: Any) -> int:
            parts.append(part)
            return len(parts) - 1

        fold(
            cell,
            lambda part: part.args if type(part) is Struct else None,
            lambda leaf: note(self.write(leaf)),
            lambda node, places: note(["compound", node.functor, *places]),
        )
        return ["term", parts]

    def read(self, written: Any) -> Any:
        if type(written) is not list:
            return written
        if written[0] == "variable":
            return Variable(written[1])
        if written[0] != "term":
            return to_cell(self._read_value(written))
        cells: list[Cell] = []
        for part in written[1]:
            if type(part) is list and part[0] == "compound":
                cells.append(Struct(part[1], tuple([cells[place] for place in part[2:]])))
            else:
                cells.append(self.read(part))
        return cells[-1]

    def _read_value(self, written: list[Any]) -> Any:
        name, content = written
        if name == "object" and self.objects is not None:
            return self.objects[content]
        if name in _COLLECTIONS:
            return _COLLECTIONS[name](map(self._read_value, content))
        return _NAMED[name][1](content)

    def write_row(self, row: Iterable[Any]) -> list[Any]:
        return [*map(self.write, row)]

    def read_row(self, written: Iterable[Any]) -> Row:
        return tuple(map(self.read, written))

    def write_table(self, rows: Sequence[Row]) -> list[Any]:
        """Rows of one length as their number and their columns, which need no loop in Python."""
        width = len(rows[0]) if rows else 0
        return [len(rows), *[self.write_column([*map(itemgetter(c), rows)]) for c in range(width)]]

    def read_table(self, written: list[Any]) -> Iterable[Row]:
        count, *columns = written
        return zip(*map(self.read_column, columns), strict=True) if columns else repeat((), count)

    def write_column(self, cells: Sequence[Any]) -> list[Any]:
        kinds = set(map(type, cells))
        if kinds == {str} or (
            kinds == {int} and min(cells) > -_LARGEST_NUMBER and max(cells) < _LARGEST_NUMBER
        ):
            return ["plain", cells]
        if kinds == {Boxed}:
            values = [*map(itemgetter(1), cells)]
            python, *others = set(map(type, values))
            if not others and python in _KINDS and python is not time:
                return [_KINDS[python].name, [*map(_KINDS[python].write, values)]]
        return ["mixed", self.write_row(cells)]

    def read_column(self, written: list[Any]) -> Iterable[Any]:
        name, contents = written
        if name == "plain":
            return list(contents)
        if name == "mixed":
            return map(self.read, contents)
        python, read = _NAMED[name]
        values = [*map(read, contents)]
        if python in _BOXED_AS_THEY_ARE and "nan" not in contents and "NaN" not in contents:
            return map(Boxed, zip(repeat(python), values))
        return map(to_cell, values)


def require_storable(record: Record | None, key: Key, rows: Sequence[Row]) -> None:
    """Refuse rows with a value that a file cannot hold, and name its field."""
    cells = chain.from_iterable(rows)
    if {cell[0] if type(cell) is Boxed else type(cell) for cell in cells} <= _ALWAYS_STORABLE:
        return
    for column in range(key[1]):
        try:
            Codec().write_column([*map(itemgetter(column), rows)])
        except Unstorable as error:
            place = f"field `{record.fields[column]}`" if record else f"value {column + 1}"
            name = record.name if record else indicator(key)
            raise refusal(f"{place} of `{name}`", error) from None


def refusal(subject: str, error: Unstorable) -> Error:
    value = error.args[0]
    return Error(
        f"{subject} cannot be stored, as it holds a value of type {type(value).__name__}",
        hint="A file holds text, numbers, bools, None, dates, times, durations, bytes and UUIDs, "
        "and lists, tuples and terms of those. Give the value as one of them.",
    )
