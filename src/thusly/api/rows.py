"""Python values to the rows of a relation, and back."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import chain, repeat
from operator import attrgetter, itemgetter
from typing import Any

from thusly.core.cells import Cell, Row, Struct, thaw
from thusly.core.errors import Error, did_you_mean
from thusly.core.terms import NIL, Boxed, Variable, variables
from thusly.core.values import from_cell, to_cell
from thusly.results.answers import Facts, row_type
from thusly.syntax.records import TYPES, Record

_PLAIN = {int, str}
_FEW_ROWS = 8


class RowError(Error):
    """A mistake in the row at `index`, for the caller to place."""

    def __init__(self, index: int, cause: Error) -> None:
        super().__init__(cause.message, hint=cause.hint)
        self.index = index


def ground_cell(value: Any) -> Cell:
    kind = type(value)
    if kind is int or (kind is str and value != NIL):
        return value
    cell = to_cell(_native(value) if kind.__module__.startswith(("numpy", "pandas")) else value)
    if type(cell) is Variable or (type(cell) is Struct and variables(thaw(cell))):
        raise Error("a fact cannot hold a variable")
    return cell


def _native(value: Any) -> Any:
    """A NumPy or pandas scalar as the Python value that it stands for."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime):
        return getattr(value, "to_pydatetime", lambda: value)()
    return value.tolist() if hasattr(value, "tolist") else value


def make_row(values: Sequence[Any], record: Record | None) -> Row:
    for value in values:
        if type(value) is not int and (type(value) is not str or value == NIL):
            values = [*map(ground_cell, values)]
            break
    return tuple(values) if record is None else record.conform(tuple(values))


def by_position(record: Record, values: Sequence[Any], fields: Mapping[str, Any]) -> list[Any]:
    """The values of a call that gives some by position and the rest by name."""
    rest = record.fields[len(values) :]
    if len(values) + len(fields) == len(record.fields) and all(map(fields.__contains__, rest)):
        return [*values, *map(fields.__getitem__, rest)]
    for field in fields:
        if record.column(field) < len(values):
            raise Error(f"field `{field}` of `{record.name}` is given twice")
    return [*values, *_pick(record, fields, rest)]


def _pick(record: Record, given: Mapping[str, Any], fields: Iterable[str]) -> list[Any]:
    for field in fields:
        if field not in given:
            others = [name for name in given if isinstance(name, str) and name not in record.fields]
            near = next((name for name in others if did_you_mean(name, [field])), None)
            if near or not record.optional[record.column(field)]:
                hint = near and f"There is a `{near}`. Did you mean `{field}`?"
                raise Error(f"field `{field}` of `{record.name}` is missing", hint=hint)
    return [given.get(field) for field in fields]


def make_rows(source: Any, record: Record | None) -> list[Row]:
    """Rows of one length from tuples, dicts, dataclasses, models or a data frame."""
    rows = _as_tuples(source, record)
    if not rows:
        return rows
    width = len(record.fields) if record else len(rows[0])
    if set(map(len, rows)) != {width}:
        index = next(at for at, row in enumerate(rows) if len(row) != width)
        hint = f"Its fields are {', '.join(record.fields)}." if record else None
        raise RowError(index, Error(f"expected {width} values, not {len(rows[index])}", hint=hint))
    if len(rows) < _FEW_ROWS:
        made: list[Row] = []
        try:
            for row in rows:
                made.append(make_row(row, record))
        except Error as error:
            raise RowError(len(made), error) from None
        return made
    # A column at a time, because a column that is right as it is then needs no Python loop.
    changed = {
        column: cells
        for column in range(width)
        if (cells := _converted(rows, column, record)) is not None
    }
    if not changed:
        return rows
    columns = (changed.get(at) or map(itemgetter(at), rows) for at in range(width))
    return list(zip(*columns, strict=True))


def _converted(rows: list[Row], column: int, record: Record | None) -> list[Cell] | None:
    values = list(map(itemgetter(column), rows))
    kinds = set(map(type, values))
    declared = record.types[column] if record else None
    if declared is None or kinds.issubset(TYPES[declared]):
        if kinds <= _PLAIN and (str not in kinds or NIL not in values):
            return None
        if declared and kinds.isdisjoint(_PLAIN) and declared != "decimal":
            return list(map(Boxed, zip(map(type, values), values, strict=True)))
    cells: list[Cell] = []
    try:
        for value in values:
            cell = ground_cell(value)
            cells.append(cell if record is None else record.conform_cell(column, cell))
    except Error as error:
        raise RowError(len(cells), error) from None
    return cells


def _as_tuples(source: Any, record: Record | None) -> list[Row]:
    if hasattr(source, "columns") and (
        hasattr(source, "iter_rows") or hasattr(source, "itertuples")
    ):
        return _frame_rows(source, record)
    if isinstance(source, str | bytes | Mapping) or not isinstance(source, Iterable):
        hint = "Give a list of rows. `add` takes one row, and `add_file` a path."
        raise Error(f"the rows cannot be a {type(source).__name__}", hint=hint)
    items = list(source)
    if set(map(type, items)) <= {tuple}:
        return items
    readers: dict[type, Callable[[Any], Row]] = {}
    rows: list[Row] = []
    try:
        for item in items:
            read = readers.get(type(item)) or readers.setdefault(type(item), _reader(item, record))
            rows.append(read(item))
    except Error as error:
        raise RowError(len(rows), error) from None
    return rows


def _reader(item: Any, record: Record | None) -> Callable[[Any], Row]:
    """How to take the values from items of this one's type."""
    if isinstance(item, Mapping):
        return _mapping_reader(item, record)
    names = _attribute_names(item)
    if isinstance(item, tuple | list) and not (record and set(names) & set(record.fields)):
        return tuple
    if not names:
        return (
            (lambda array: tuple(array.tolist()))
            if getattr(item, "ndim", 0)
            else lambda one: (one,)
        )
    if record is not None:
        _pick(
            record,
            dict.fromkeys([*names, *(f for f in record.fields if hasattr(item, f))]),
            record.fields,
        )
        names = record.fields
    if len(names) > 1 and all(hasattr(item, name) for name in names):
        return attrgetter(*names)
    return lambda each: tuple([getattr(each, name, None) for name in names])


def _attribute_names(item: Any) -> Sequence[str]:
    if dataclasses.is_dataclass(item):
        return [field.name for field in dataclasses.fields(item)]
    kind = type(item)
    return list(getattr(kind, "model_fields", None) or getattr(kind, "_fields", ()))


def _mapping_reader(first: Mapping[str, Any], record: Record | None) -> Callable[[Any], Row]:
    names = record.fields if record else tuple(first)

    def read(item: Mapping[str, Any]) -> Row:
        if all(map(item.__contains__, names)) and (record or len(item) == len(names)):
            return tuple(map(item.__getitem__, names))
        if record is None:
            raise Error(f"expected the fields of the first row: {', '.join(map(str, names))}")
        return tuple(_pick(record, item, names))

    return read


def _frame_rows(frame: Any, record: Record | None) -> list[Row]:
    names = list(frame.columns)
    if record is not None:
        _pick(record, dict.fromkeys(names), record.fields)
    columns = [
        _frame_column(frame[name], record.types[at] if record else None)
        if name in names
        else [None] * len(frame)
        for at, name in enumerate(record.fields if record else names)
    ]
    return list(zip(*columns, strict=True))


def _frame_column(series: Any, declared: str | None) -> list[Any]:
    values: list[Any] = series.to_list()
    if hasattr(series, "isna") and series.hasnans:
        # pandas marks a gap with NaN, and turns the whole numbers beside it into floats.
        values = [None if gap else value for value, gap in zip(values, series.isna(), strict=True)]
        if declared == "int":
            values = [
                int(each) if type(each) is float and each.is_integer() else each for each in values
            ]
    if declared == "date":
        # pandas has no type for a day, only its midnight.
        values = [
            each.date()
            if isinstance(each, datetime) and each.time() == datetime.min.time()
            else each
            for each in values
        ]
    return values


def as_facts(rows: Iterable[Row], record: Record | None) -> Facts:
    """The rows as Python values: tuples, or named tuples for a record."""
    facts = Facts(rows)
    kinds = set(map(type, chain.from_iterable(facts)))
    if not kinds <= _PLAIN or (str in kinds and NIL in chain.from_iterable(facts)):
        facts = Facts([tuple(map(from_cell, row)) for row in facts])
    if record is None:
        return facts
    return Facts(map(tuple.__new__, repeat(row_type(record.name, record.fields)), facts))
