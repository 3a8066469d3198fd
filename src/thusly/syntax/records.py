"""Records: relations with named fields, optional types and defaults, and a key."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from types import NoneType
from typing import Any

from thusly.core.cells import Cell, Row
from thusly.core.errors import Error, did_you_mean
from thusly.core.source import Span
from thusly.core.terms import Boxed, Key
from thusly.core.values import from_cell
from thusly.syntax.field_types import TYPES, FieldType, LeafReader, Misfit

__all__ = ["TYPES", "Record"]


@dataclass(frozen=True, eq=False)
class Record:
    """A record's declaration. It `is_nested` if it is the type of a field or of an element."""

    name: str
    fields: tuple[str, ...]
    field_types: tuple[FieldType, ...]
    key_columns: tuple[int, ...]
    span: Span
    is_nested: bool = False

    @property
    def key(self) -> Key:
        return self.name, len(self.fields)

    @cached_property
    def types(self) -> tuple[str | None, ...]:
        """Each field's type as it is spelt, or None where it has none."""
        return tuple(kind.name for kind in self.field_types)

    @cached_property
    def optional(self) -> tuple[bool, ...]:
        """Whether each field may hold None."""
        return tuple(kind.optional for kind in self.field_types)

    @cached_property
    def document_columns(self) -> tuple[int, ...]:
        """The fields that hold a list or a record."""
        forms = enumerate(kind.form for kind in self.field_types)
        return tuple(column for column, form in forms if form in ("list", "record"))

    @cached_property
    def _accepted(self) -> tuple[tuple[int, tuple[type, ...]], ...]:
        """For each field with a type, the Python types that need no closer look."""
        return tuple(
            (column, kind.plain_types + (NoneType,) * kind.optional)
            for column, kind in enumerate(self.field_types)
            if kind.is_typed
        )

    @cached_property
    def plain_types(self) -> tuple[tuple[type, ...], ...]:
        """For each field, the types among `int` and `str` of which any value fits as it is."""
        accepted = dict(self._accepted)
        return tuple(
            tuple(kind for kind in (int, str) if column not in accepted or kind in accepted[column])
            for column in range(len(self.fields))
        )

    def column(self, field: str, span: Span | None = None) -> int:
        if field not in self.fields:
            hint = did_you_mean(field, self.fields) or f"Its fields are {', '.join(self.fields)}."
            raise Error(f"the record `{self.name}` has no field `{field}`", span, hint)
        return self.fields.index(field)

    def may_lack(self, column: int) -> bool:
        """Whether the field may be left out, as it is optional or has a default."""
        return self.field_types[column].when_missing is not None

    def missing_value(self, column: int) -> Any:
        """The Python value of a field that is left out."""
        cell = self.field_types[column].when_missing
        return None if cell is None else from_cell(cell)

    def last_defaults(self, given: int) -> list[Any]:
        """The values of the fields after so many, if they all have defaults; otherwise none."""
        cells = [kind.default for kind in self.field_types[given:]]
        values = [from_cell(cell) for cell in cells if cell is not None]
        return values if len(values) == len(cells) else []

    def conform(self, row: Row) -> Row:
        """The row with each cell as its field's type: the same object, if it is so already."""
        for column, kinds in self._accepted:
            cell = row[column]
            if (cell[0] if type(cell) is Boxed else type(cell)) not in kinds:
                fitted = self.conform_cell(column, cell)
                row = row if fitted is cell else (*row[:column], fitted, *row[column + 1 :])
        return row

    def fit_as_they_are(self, columns: Sequence[Sequence[Cell]]) -> bool:
        """Whether `conform` would leave alone any row of cells from these columns."""
        return all(
            {cell[0] if type(cell) is Boxed else type(cell) for cell in columns[at]} <= {*kinds}
            for at, kinds in self._accepted
        )

    def conform_cell(self, column: int, cell: Cell) -> Cell:
        if self.field_types[column].fits(cell):
            return cell
        return self.cell_of(column, from_cell(cell))

    def cell_of(self, column: int, value: Any, read: LeafReader | None = None) -> Cell:
        """A Python value, which may be a whole document, as a cell of this field."""
        try:
            return self.field_types[column].cell_of(value, (self.fields[column],), read)
        except Misfit as misfit:
            raise self.error(misfit) from None

    def error(self, misfit: Misfit) -> Error:
        hint = f"The record is declared at {self.span.file}:{self.span.line}."
        return Error(
            f"field `{misfit.place}` of `{self.name}` {misfit.complaint}",
            hint=f"{hint} {misfit.hint}" if misfit.hint else hint,
        )

    def wrong_type(self, column: int, shown: str) -> Error:
        return self.error(
            Misfit((self.fields[column],), f"must be {self.types[column]}, not {shown}")
        )
