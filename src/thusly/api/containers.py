"""Rows as programs hold them (dicts, objects, database rows, data frames), read as tuples."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime, time
from functools import cache, partial
from itertools import starmap
from operator import attrgetter, itemgetter
from typing import Any

from thusly.core.errors import Error, did_you_mean
from thusly.core.numerals import decimal_of_narrow
from thusly.syntax.field_types import field_attributes, plain_name
from thusly.syntax.records import Record

FieldValues = tuple[Any, ...]


class RowError(Error):
    """A mistake in the row at `index`, for the caller to place."""

    def __init__(self, index: int, cause: Error) -> None:
        super().__init__(cause.message, hint=cause.hint)
        self.index = index


def pick_fields(record: Record, given: Mapping[str, Any], fields: Iterable[str]) -> list[Any]:
    """The values of these fields. One that is left out is its default, or None if optional."""
    names = {field: _name_of(record, field, given) for field in fields}
    return [
        record.missing_value(record.column(field)) if name is None else given[name]
        for field, name in names.items()
    ]


def _name_of(record: Record, field: str, names: Collection[Any]) -> str | None:
    """The name by which a field is given, in any case as in a header; None if it is left out."""
    if field in names:
        return field
    others = [name for name in names if isinstance(name, str) and name not in record.fields]
    found = [name for name in others if plain_name(name) == plain_name(field)]
    if len(found) > 1:
        raise Error(f"{len(found)} columns are named `{field}`", hint="Rename all but one.")
    if found:
        return found[0]
    others = [name for name in others if not _names_a_field(record, [name])]
    near = next((name for name in others if did_you_mean(name, [field])), None)
    if near or not record.may_lack(record.column(field)):
        hint = near and f"There is a `{near}`. Did you mean `{field}`?"
        raise Error(f"field `{field}` of `{record.name}` is missing", hint=hint)
    return None


def _names_a_field(record: Record, names: Iterable[Any]) -> bool:
    plain = {plain_name(name) for name in names if isinstance(name, str)}
    return not plain.isdisjoint(map(plain_name, record.fields))


def is_model(value: Any) -> bool:
    """Whether it is one object with named fields, and no collection of rows."""
    if fields := getattr(type(value), "model_fields", None):
        # Every pydantic model can be iterated, by default over its fields.
        iterate = getattr(type(value), "__iter__", None)
        return "root" not in fields and getattr(iterate, "__module__", "") == "pydantic.main"
    return dataclasses.is_dataclass(value) and not isinstance(value, Iterable)


def as_tuples(source: Any, record: Record | None) -> list[FieldValues]:
    if type(source) is not list:
        if hasattr(source, "itertuples") or hasattr(source, "iter_rows"):
            return _frame_rows(source, record)
        if hasattr(source, "hasnans"):
            source = _column_values(source, record.types[0] if record else None)
        elif is_model(source):
            hint = "Put it in a list, as in add_all(name, [row])."
            raise Error(f"the rows cannot be one {type(source).__name__}", hint=hint)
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
    if is_sequence and record and (hasattr(item, "_fields") or hasattr(item, "keys")):
        # A named tuple, or a database's row. Rows of one type may come from several queries.
        reader_for = cache(partial(_named_sequence_reader, record, item))
        if hasattr(item, "_fields"):
            return lambda row: reader_for(tuple(row._fields))(row)
        return lambda row: reader_for(tuple(row.keys()))(row)
    if is_sequence:
        return tuple
    names = _attribute_names(item, record)
    if not names:
        is_array = getattr(item, "ndim", 0)
        if is_array and item.dtype.name in ("float16", "float32"):
            return tuple
        return lambda each: tuple(each.tolist()) if is_array else (each,)
    if record is None:
        return lambda each: tuple([getattr(each, name) for name in names])
    known = [*names, *field_attributes(item, record.fields)]
    found = [_name_of(record, field, known) for field in record.fields]
    if None not in found and len(found) > 1 and dataclasses.is_dataclass(item):
        return attrgetter(*filter(None, found))
    # Another object of the type may have an attribute that this one lacks, unless it is a method.
    found = [
        name or (None if hasattr(item, field) else field)
        for name, field in zip(found, record.fields, strict=True)
    ]
    fields = [(name, record.missing_value(at)) for at, name in enumerate(found)]
    return lambda each: tuple(
        [getattr(each, name, missing) if name else missing for name, missing in fields]
    )


def _named_sequence_reader(
    record: Record, item: Any, names: tuple[str, ...]
) -> Callable[[Any], FieldValues]:
    """Values are taken by position, as a name such as `count` may also be the row's method."""
    if set(names).isdisjoint(record.fields):
        pairs = zip(names, record.fields, strict=False)
        strays = [name for name, field in pairs if plain_name(name) != plain_name(field)]
        if not _names_a_field(record, names) or (
            len(names) == len(record.fields) and not _names_a_field(record, strays)
        ):
            return tuple
    # A subclass of a named tuple may compute a field in a property.
    computed = field_attributes(item, record.fields) if isinstance(item, tuple) else []
    found = [_name_of(record, field, [*names, *computed]) for field in record.fields]
    if twice := next((name for name in found if name and names.count(name) > 1), None):
        raise Error(f"{names.count(twice)} columns are named `{twice}`", hint="Rename all but one.")

    def getter(at: int, name: str | None) -> Callable[[Any], Any]:
        if name is None:
            return lambda _: record.missing_value(at)
        return itemgetter(names.index(name)) if name in names else attrgetter(name)

    getters = [*starmap(getter, enumerate(found))]
    return lambda row: tuple([get(row) for get in getters])


def _attribute_names(item: Any, record: Record | None) -> Sequence[str]:
    if dataclasses.is_dataclass(item):
        return [field.name for field in dataclasses.fields(item)]
    kind = type(item)
    names = list(getattr(kind, "model_fields", None) or getattr(item, "_fields", ()))
    if names or record is None or len(record.fields) < 2:
        return names
    # Any other object, such as an ORM's, is a row if it has the record's fields.
    return field_attributes(item, record.fields)


def _mapping_reader(
    first: Mapping[str, Any], record: Record | None
) -> Callable[[Any], FieldValues]:
    names = record.fields if record else tuple(first)

    @cache
    def spelt(record: Record, keys: tuple[str, ...]) -> list[str | None]:
        return [_name_of(record, field, keys) for field in names]

    def read(item: Mapping[str, Any]) -> FieldValues:
        if all(map(item.__contains__, names)) and (record or len(item) == len(names)):
            return tuple(map(item.__getitem__, names))
        if record is None:
            raise Error(f"expected the fields of the first row: {', '.join(map(str, names))}")
        found = enumerate(spelt(record, tuple(item)))
        return tuple([record.missing_value(at) if key is None else item[key] for at, key in found])

    return read


def _frame_rows(frame: Any, record: Record | None) -> list[FieldValues]:
    names = list(frame.columns)
    if hasattr(frame, "reset_index"):
        # pandas keeps a key such as `id` in the index, apart from the columns.
        levels = [name for name in frame.index.names if name is not None and name not in names]
        if levels := [name for name in levels if record is None or _names_a_field(record, [name])]:
            frame = frame.reset_index(levels)
            names = list(frame.columns)
    wanted = [_name_of(record, field, names) for field in record.fields] if record else names
    for name in wanted:
        if (count := names.count(name)) > 1:
            raise Error(f"{count} columns are named `{name}`", hint="Rename all but one.")
    columns = [
        _column_values(frame[name], record.field_types[at].simple if record else None)
        if name in names
        else [record.missing_value(at) if record else None] * len(frame)
        for at, name in enumerate(wanted)
    ]
    return list(zip(*columns, strict=True))


def _column_values(series: Any, declared: str | None) -> list[Any]:
    values: list[Any] = series.to_list()
    if getattr(series, "hasnans", False):
        # pandas marks a gap with NaN.
        values = [None if gap else value for value, gap in zip(values, series.isna(), strict=True)]
    if declared == "decimal" and "float32" in str(series.dtype).lower():
        return [decimal_of_narrow(v) if type(v) is float else v for v in values]
    if declared == "date":
        # pandas has no type for a day, only its midnight.
        return [v.date() if isinstance(v, datetime) and v.time() == time() else v for v in values]
    return values
