"""Records: relations with named fields, optional types and a key."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from functools import cached_property
from types import NoneType
from typing import Any

from thusly.core.cells import Cell, Row
from thusly.core.errors import Error, did_you_mean
from thusly.core.source import Span
from thusly.core.terms import Boxed, Key
from thusly.core.values import from_cell, to_cell

TYPES: dict[str, tuple[type, ...]] = {
    "int": (int,),
    "float": (float,),
    "decimal": (Decimal,),
    "number": (int, float, Decimal),
    "text": (str,),
    "bool": (bool,),
    "date": (date,),
    "datetime": (datetime,),
}
"""Each type's name, and the Python types that it keeps as they are."""


@dataclass(frozen=True, eq=False)
class Record:
    """A record's declaration. A field without a type has None in `types`."""

    name: str
    fields: tuple[str, ...]
    types: tuple[str | None, ...]
    optional: tuple[bool, ...]
    key_columns: tuple[int, ...]
    span: Span

    @property
    def key(self) -> Key:
        return self.name, len(self.fields)

    @cached_property
    def _accepted(self) -> tuple[tuple[int, tuple[type, ...]], ...]:
        return tuple(
            (column, TYPES[kind] + (NoneType,) * self.optional[column])
            for column, kind in enumerate(self.types)
            if kind is not None
        )

    def column(self, field: str, span: Span | None = None) -> int:
        if field not in self.fields:
            hint = did_you_mean(field, self.fields) or f"Its fields are {', '.join(self.fields)}."
            raise Error(f"the record `{self.name}` has no field `{field}`", span, hint)
        return self.fields.index(field)

    def conform(self, row: Row) -> Row:
        """The row with each cell as its field's type."""
        for column, kinds in self._accepted:
            cell = row[column]
            if (cell[0] if type(cell) is Boxed else type(cell)) not in kinds:
                row = (*row[:column], self.conform_cell(column, cell), *row[column + 1 :])
        return row

    def conform_cell(self, column: int, cell: Cell) -> Cell:
        kind = self.types[column]
        if kind is None:
            return cell
        value = from_cell(cell)
        if type(value) in TYPES[kind]:
            return cell
        if isinstance(value, Enum):
            return self.conform_cell(column, to_cell(value.value))
        # pandas marks a gap with NaN.
        is_gap = value is None or (type(value) is float and math.isnan(value))
        if self.optional[column] and (is_gap or value == "none"):
            return to_cell(None)
        try:
            return to_cell(_convert(value, kind))
        except (ValueError, ArithmeticError):
            raise self.wrong_type(column, f"{value!r:.60}", is_empty=is_gap) from None

    def wrong_type(self, column: int, shown: str, *, is_empty: bool = False) -> Error:
        field, kind = self.fields[column], self.types[column]
        hint = f"The record is declared at {self.span.file}:{self.span.line}."
        if is_empty:
            hint += f" If the field may be empty, declare it as `{field}: optional({kind})`."
        return Error(f"field `{field}` of `{self.name}` must be {kind}, not {shown}", hint=hint)


def _convert(value: Any, kind: str) -> Any:
    """The value as `kind`, where that loses nothing. Rule text spells bools and dates as atoms."""
    given = type(value)
    if kind == "decimal" and (given is int or (given is float and math.isfinite(value))):
        return Decimal(repr(value) if given is float else value)
    if kind == "float" and given is int:
        return float(value)
    if kind == "bool" and value in ("true", "false"):
        return value == "true"
    if kind == "date" and given is str:
        return date.fromisoformat(value)
    if kind == "datetime" and given is str:
        return datetime.fromisoformat(value)
    if kind == "text" and isinstance(value, str):
        return str.__str__(value)[:]
    raise ValueError(kind)
