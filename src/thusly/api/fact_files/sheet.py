"""A file's rows before their values are typed, and the matching of its columns to fields."""

from __future__ import annotations

import warnings
from array import array
from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass, field
from typing import Any, final

from thusly.core.errors import Error, Problem, RuleWarning, did_you_mean
from thusly.core.sheets.dates import DateOrder
from thusly.core.sheets.numbers import DecimalMark
from thusly.syntax.field_types import plain_name
from thusly.syntax.records import Record

MISSING = object()
"""Stands for a field that a JSON object leaves out, which is not the same as its `null`."""


@final
class TypedCell(str):
    """A workbook's number, date or bool: the text that it shows, and its `value`."""

    value: Any

    def __new__(cls, text: str, value: Any) -> TypedCell:
        cell = super().__new__(cls, text)
        cell.value = value
        return cell


@dataclass(frozen=True, slots=True)
class Conventions:
    """What the user says of a file. None leaves it to the file."""

    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    header: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.sheet, str | None):
            raise Error(f"`sheet` is the name of a sheet, not {self.sheet!r:.40}")
        for option, choices in (("decimal", ("point", "comma")), ("dates", ("dmy", "mdy"))):
            if getattr(self, option) not in (None, *choices):
                raise Error(f"`{option}` is {' or '.join(choices)}, not {getattr(self, option)!r}")


@dataclass(slots=True)
class Sheet:
    """A file's untyped rows, with a value for each of `names`: text from CSV, any from JSON."""

    file: str
    names: Sequence[str] = ()
    rows: list[Sequence[Any]] = field(default_factory=list)
    lines: MutableSequence[int] = field(default_factory=lambda: array("I"))
    columns: Sequence[int | None] = ()
    """Where each value is in a row of a CSV file, counted from 1."""
    separator: str | None = None
    """None for JSON."""
    has_header: bool = True
    header_line: int | None = None
    quotes_sparingly: bool = False
    """Whether the header has no quotes, so that the cell `""` must mean empty text."""
    is_worksheet: bool = False
    margin: int = 0
    """How many empty columns on the left of a worksheet were passed over."""

    def warn(self, line: int, message: str, hint: str) -> None:
        problem = Problem(message, self.file, line, None, hint, "warning")
        warnings.warn(str(problem), RuleWarning, stacklevel=2)

    def mistake(
        self, line: int, message: str, hint: str | None = None, column: int | None = None
    ) -> Error:
        return Error.of([Problem(message, self.file, line, column and column + self.margin, hint)])


def find_fields(record: Record, names: Sequence[str]) -> list[int | None]:
    """Where each field is among the names; None for one that may be left out, and is."""
    plain = [*map(plain_name, names)]
    places: list[int | None] = []
    for column, wanted in enumerate(record.fields):
        found = [at for at, name in enumerate(names) if name == wanted]
        found = found or [at for at, name in enumerate(plain) if name == plain_name(wanted)]
        if len(found) > 1:
            raise Error(f"{len(found)} columns are named `{wanted}`", hint="Rename all but one.")
        if not found:
            taken = set(map(plain_name, record.fields))
            spare = [name for name in names if name and plain_name(name) not in taken]
            near = next((name for name in spare if did_you_mean(name, [wanted])), None)
            if near or not record.may_lack(column):
                hint = f"There is a `{near}`. Did you mean `{wanted}`?" if near else None
                hint = hint or f"The fields are {', '.join(record.fields)}."
                raise Error(f"field `{wanted}` of `{record.name}` is missing", hint=hint)
        places.append(found[0] if found else None)
    return places
