"""Rows as programs hold them (dicts, objects, database rows, data frames), read as tuples."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, time
from operator import attrgetter
from typing import Any

from thusly.core.errors import Error, did_you_mean
from thusly.syntax.records import Record

FieldValues = tuple[Any, ...]


class RowError(Error):
    """A mistake in the row at `index`, for the caller to place."""

    def __init__(self, index: int, cause: Error) -> None:
        super().__init__(cause.message, hint=cause.hint)
        self.index = index


def pick_fields(record: Record, given: Mapping[str, Any], fields: Iterable[str]) -> list[Any]:
    """The values of these fields. One that is left out is its default, or None if optional."""
    for field in fields:
        if field not in given:
            others = [name for name in given if isinstance(name, str) and name not in record.fields]
            near = next((name for name in others if did_you_mean(name, [field])), None)
            if near or not record.may_lack(record.column(field)):
                hint = near and f"There is a `{near}`. Did you mean `{field}`?"
                raise Error(f"field `{field}` of `{record.name}` is missing", hint=hint)
    return [
        given[field] if field in given else record.missing_value(record.column(field))
        for field in fields
    ]


def as_tuples(source: Any, record: Record | None) -> list[FieldValues]:
    if type(source) is not list:
        if hasattr(source, "itertuples") or hasattr(source, "iter_rows"):
            return _frame_rows(source, record)
        if hasattr(source, "hasnans"):
            source = _column_values(source, record.types[0] if record else None)
        elif isinstance(source, str | bytes | Mapping) or not isinstance(source, Iterable):
            hint = "Give a list of rows. `add` takes one row, and `add_file` a path."
            hint = "Call its `collect()` first." if hasattr(source, "collect") else hint
            raise Error(f"the rows cannot be a {type(source).__name__}", hint=hint)
    items = list(source)
    if set(map(type, items)) <= {tuple}:
        return items
    readers: dict[type, Callable[[Any], FieldValues]] = {}
    rows: list[FieldValues] = []
    try:
        for item in items:
            read = readers.get(type(item)) or readers.setdefault(type(item), _reader(item, record))
            rows.append(read(item))
    except Error as error:
        raise RowError(len(rows), error) from None
    return rows


def _reader(item: Any, record: Record | None) -> Callable[[Any], FieldValues]:
    """How to take the values from items of this one's type."""
    if isinstance(item, Mapping):
        return _mapping_reader(item, record)
    is_sequence = isinstance(item, Sequence) and not isinstance(item, str | bytes)
    if is_sequence and record and hasattr(item, "keys") and set(item.keys()) & set(record.fields):
        # A database's row, which has names but is no mapping.
        read = _mapping_reader({}, record)
        return lambda row: read(dict(zip(row.keys(), row, strict=True)))
    names = _attribute_names(item, record)
    if is_sequence and not (record and set(names) & set(record.fields)):
        return tuple
    if not names:
        is_array = getattr(item, "ndim", 0)
        return lambda each: tuple(each.tolist()) if is_array else (each,)
    if record is None:
        return lambda each: tuple([getattr(each, name) for name in names])
    present = [field for field in record.fields if hasattr(item, field)]
    pick_fields(record, dict.fromkeys([*names, *present]), record.fields)
    if len(present) == len(record.fields) > 1 and dataclasses.is_dataclass(item):
        return attrgetter(*present)
    fields = [(field, record.missing_value(at)) for at, field in enumerate(record.fields)]
    return lambda each: tuple([getattr(each, field, missing) for field, missing in fields])


def _attribute_names(item: Any, record: Record | None) -> Sequence[str]:
    if dataclasses.is_dataclass(item):
        return [field.name for field in dataclasses.fields(item)]
    kind = type(item)
    names = list(getattr(kind, "model_fields", None) or getattr(item, "_fields", ()))
    if names or record is None or len(record.fields) < 2 or isinstance(item, Sequence):
        return names
    # Any other object, such as an ORM's, is a row if it has the record's fields.
    return [field for field in record.fields if hasattr(item, field)]


def _mapping_reader(
    first: Mapping[str, Any], record: Record | None
) -> Callable[[Any], FieldValues]:
    names = record.fields if record else tuple(first)

    def read(item: Mapping[str, Any]) -> FieldValues:
        if all(map(item.__contains__, names)) and (record or len(item) == len(names)):
            return tuple(map(item.__getitem__, names))
        if record is None:
            raise Error(f"expected the fields of the first row: {', '.join(map(str, names))}")
        return tuple(pick_fields(record, item, names))

    return read


def _frame_rows(frame: Any, record: Record | None) -> list[FieldValues]:
    names = list(frame.columns)
    if hasattr(frame, "reset_index"):
        # pandas keeps a key such as `id` in the index, apart from the columns.
        levels = [name for name in frame.index.names if name is not None and name not in names]
        if levels := [name for name in levels if record is None or name in record.fields]:
            frame = frame.reset_index(levels)
            names = list(frame.columns)
    wanted = record.fields if record else names
    for name in wanted:
        if (count := names.count(name)) > 1:
            raise Error(f"{count} columns are named `{name}`", hint="Rename all but one.")
    if record is not None:
        pick_fields(record, dict.fromkeys(names), wanted)
    columns = [
        _column_values(frame[name], record.types[at] if record else None)
        if name in names
        else [record.missing_value(at) if record else None] * len(frame)
        for at, name in enumerate(wanted)
    ]
    return list(zip(*columns, strict=True))


def _column_values(series: Any, declared: str | None) -> list[Any]:
    values: list[Any] = series.to_list()
    if getattr(series, "hasnans", False):
        # pandas marks a gap with NaN, and turns the whole numbers beside it into floats.
        values = [None if gap else value for value, gap in zip(values, series.isna(), strict=True)]
        if declared == "int":
            return [int(v) if type(v) is float and v.is_integer() else v for v in values]
    if declared == "date":
        # pandas has no type for a day, only its midnight.
        return [v.date() if isinstance(v, datetime) and v.time() == time() else v for v in values]
    return values
