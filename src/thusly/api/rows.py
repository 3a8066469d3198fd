"""Python values to the rows of a relation, and back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import chain, repeat
from operator import contains, eq, itemgetter
from typing import Any

from thusly.api.containers import RowError, as_tuples, is_model, pick_fields
from thusly.api.names import Names
from thusly.core.budget import collector_paused
from thusly.core.cells import Cell, Row, Struct, thaw
from thusly.core.errors import Error, did_you_mean
from thusly.core.instants import pinned
from thusly.core.terms import NIL, Boxed, Key, Variable, variables
from thusly.core.values import NestedList, Term, from_cell, to_cell
from thusly.results.answers import Facts, row_type
from thusly.store.factorised import FactorisedRelation
from thusly.syntax.field_types import FieldType
from thusly.syntax.records import Record

_PLAIN = {int, str}
_FEW_ROWS = 8
_CHECKED_AT_ONCE = 256


def ground_cell(value: Any) -> Cell:
    if type(value) is int or (type(value) is str and value != NIL):
        return value
    cell = to_cell(value)
    if type(value) is Variable or (type(cell) is Struct and variables(thaw(cell))):
        raise Error("a fact cannot hold a variable")
    return cell


def field_cell(record: Record, column: int, value: Any) -> Cell:
    if column in record.document_columns or _is_narrow(value, record.field_types[column]):
        return record.cell_of(column, value)
    try:
        return record.conform_cell(column, ground_cell(value))
    except Error:
        if isinstance(value, Mapping | set) and record.types[column]:
            return record.cell_of(column, value)
        raise


def _is_narrow(value: Any, kind: FieldType) -> bool:
    """Whether a decimal is given as NumPy's float32, which must not be widened first."""
    return kind.simple == "decimal" and type(value).__name__ == "float32"


def make_row(values: Sequence[Any], record: Record | None) -> Row:
    if record is not None and record.document_columns:
        return tuple([field_cell(record, column, value) for column, value in enumerate(values)])
    for value in values:
        if type(value) is not int and (type(value) is not str or value == NIL):
            if record is not None and "float32" in [type(each).__name__ for each in values]:
                return tuple([field_cell(record, at, each) for at, each in enumerate(values)])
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
    if (
        len(values) == 1
        and not fields
        and isinstance(values[0], Mapping)
        and 0 not in record.document_columns
    ):
        hint = f'Give its fields as keywords: add("{record.name}", **row).'
        raise Error(f"a {type(values[0]).__name__} is not a field of `{record.name}`", hint=hint)
    if len(values) == 1 and not fields and record.field_types[0].simple and is_model(values[0]):
        hint = f'Give it as a row: add_all("{record.name}", [row]).'
        raise Error(f"one {type(values[0]).__name__} is not a field of `{record.name}`", hint=hint)
    return [*values, *pick_fields(record, fields, rest)]


def field_cells(record: Record, fields: Mapping[str, Any]) -> dict[int, Cell]:
    """The values of some of a record's fields, by column and in the columns' order."""
    return {
        at: field_cell(record, at, fields[record.fields[at]])
        for at in sorted(map(record.column, fields))
    }


def make_rows(source: Any, record: Record | None) -> list[Row]:
    """Rows of one length from tuples, dicts, dataclasses, models or a data frame."""
    rows = as_tuples(source, record)
    if not rows:
        return rows
    width = len(record.fields) if record else len(rows[0])
    if set(map(len, rows)) == {width}:
        if len(rows) <= _CHECKED_AT_ONCE and _are_plain(rows, record):
            return rows
    else:
        rows = _filled(rows, width, record)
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


def _filled(rows: list[Row], width: int, record: Record | None) -> list[Row]:
    """The rows with the defaults of their last fields, which must make them all `width` long."""
    if record is not None:
        rows = [(*row, *record.last_defaults(len(row))) for row in rows]
    if set(map(len, rows)) != {width}:
        index = next(at for at, row in enumerate(rows) if len(row) != width)
        hint = f"Its fields are {', '.join(record.fields)}." if record else None
        raise RowError(index, Error(f"expected {width} values, not {len(rows[index])}", hint=hint))
    return rows


def _are_plain(rows: list[Row], record: Record | None) -> bool:
    """Whether each column holds only integers or only texts, and they fit as they are."""
    first = list(map(type, rows[0]))
    if not (all(map(contains, record.plain_types, first)) if record else _PLAIN.issuperset(first)):
        return False
    values = list(chain.from_iterable(rows))
    return list(map(type, values)) == first * len(rows) and (str not in first or NIL not in values)


def _converted(rows: list[Row], column: int, record: Record | None) -> list[Cell] | None:
    values = list(map(itemgetter(column), rows))
    kinds = set(map(type, values))
    declared = record.types[column] if record else None
    if declared is None or (record and kinds.issubset(record.field_types[column].plain_types)):
        if kinds <= _PLAIN and (str not in kinds or NIL not in values):
            return None
        # Decimals and NaN need the checks of the loop below.
        is_boxed = declared not in (None, "decimal") and kinds.isdisjoint(_PLAIN)
        if declared == "datetime":
            return [Boxed((datetime, pinned(value))) for value in values]
        if is_boxed and all(map(eq, values, values)):
            return list(map(Boxed, zip(map(type, values), values, strict=True)))
    cells: list[Cell] = []
    try:
        for value in values:
            cells.append(field_cell(record, column, value) if record else ground_cell(value))
    except Error as error:
        raise RowError(len(cells), error) from None
    return cells


def as_facts(rows: Iterable[Row], record: Record | None) -> Facts:
    """The rows as Python values: tuples, or named tuples for a record."""
    with collector_paused():
        values = _as_values(rows)
        if record is None:
            return Facts(values)
        if record.document_columns:
            values = (tuple(map(_with_names, record.field_types, row)) for row in values)
        named = row_type(record.name, record.fields)
        return Facts(map(tuple.__new__, repeat(named), values))


def _as_values(rows: Iterable[Row]) -> Iterable[tuple[Any, ...]]:
    if isinstance(rows, FactorisedRelation) and (converted := rows.converted(_column_values)):
        return converted
    listed = list(rows)
    kinds = set(map(type, chain.from_iterable(listed)))
    if kinds <= _PLAIN and (str not in kinds or NIL not in chain.from_iterable(listed)):
        return listed
    if len(listed) < _FEW_ROWS:
        return [tuple(map(from_cell, row)) for row in listed]
    columns = (list(map(itemgetter(at), listed)) for at in range(len(listed[0])))
    return zip(*[_column_values(each) or map(from_cell, each) for each in columns], strict=True)


def _column_values(cells: Sequence[Any]) -> Sequence[Any] | None:
    """A column's Python values, or None if some are lists or terms, which rows may not share."""
    kinds = set(map(type, cells))
    if Struct in kinds or (str in kinds and NIL in cells):
        return None
    if Boxed not in kinds:
        return cells
    if len(kinds) == 1 and datetime not in map(itemgetter(0), cells):
        return list(map(itemgetter(1), cells))
    return list(map(from_cell, cells))


def _with_names(kind: FieldType, value: Any) -> Any:
    """A field's value with each record inside it as a named tuple."""
    if kind.item is not None and type(value) is list:
        return NestedList([_with_names(kind.item, each) for each in value])
    if kind.form == "record" and type(value) is Term:
        named = row_type(kind.record, tuple(kind.fields), is_nested=True)
        return named._make(map(_with_names, kind.fields.values(), value.args))
    return value


def named_row(
    names: Names,
    name: str,
    record: Record | None,
    values: tuple[Any, ...],
    fields: Mapping[str, Any],
) -> tuple[Key, Row]:
    """The relation and the row of a fact that is given by its values, its fields or both."""
    if record is None:
        if fields:
            hint = did_you_mean(name, names.records)
            hint = hint or f"Give the values in order, or declare `record {name}(…).`"
            raise Error(f"`{name}` is not a record, so it has no named fields", hint=hint)
        return (name, len(values)), make_row(values, None)
    if len(values) > len(record.fields):
        names.admit((name, len(values)))
    if fields or len(values) < len(record.fields):
        return record.key, make_row(by_position(record, values, fields), record)
    return record.key, make_row(values, record)
