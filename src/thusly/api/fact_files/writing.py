"""Writing a relation as CSV, TSV, JSON or JSON Lines, so that it reads back equal."""

from __future__ import annotations

import json
import math
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from operator import add
from typing import Any, NamedTuple
from unicodedata import is_normalized

from thusly.api.fact_files import spellings
from thusly.core.errors import Error, Problem, RuleWarning
from thusly.core.files import write_text
from thusly.core.numerals import decimal_of, integer_text
from thusly.core.values import NestedList, NestedRow, Term, show
from thusly.results.values import json_text, json_value
from thusly.syntax.field_types import FieldType
from thusly.syntax.records import Record

Rows = Sequence[Sequence[Any]]
_ENDINGS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
_UNTYPED = FieldType("simple")
# Reading refuses or drops these, and UTF-8 cannot hold a surrogate.
_LOST = re.compile("[\0\x1a\ufeff\ud800-\udfff]")
_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def format_of(path: str | os.PathLike[str]) -> str:
    ending = os.path.splitext(path)[1].lower()
    if ending not in _ENDINGS:
        hint = "End its name with .csv, .tsv, .json or .jsonl."
        raise Error(f"cannot tell which format `{os.fspath(path)}` should have", hint=hint)
    return ending


class _UndeclaredColumns(NamedTuple):
    """Named columns that no record declares."""

    fields: Sequence[str]
    field_types: Sequence[FieldType]


def write_table(
    path: str | os.PathLike[str], rows: Rows, columns: Record | Sequence[str] | None
) -> None:
    """With a record or names for its columns, a CSV file has a header and JSON rows are objects."""
    ending = format_of(path)
    record = (
        _UndeclaredColumns(columns, [_UNTYPED] * len(columns))
        if isinstance(columns, Sequence)
        else columns
    )
    if ending in (".csv", ".tsv"):
        text = "".join(_DelimitedWriter(record, "," if ending == ".csv" else "\t").lines(rows))
    else:
        lines = [_json_row(row, record) for row in rows]
        if ending == ".json":
            text = "[\n" + ",\n".join(lines) + "\n]\n"
        else:
            text = "".join(f"{line}\n" for line in lines)
    write_text(path, text)


def warn_of_lost_types(path: str, name: str, rows: Rows, record: Record | None) -> None:
    """A file has few types of its own, so a field that declares none may read back otherwise."""
    is_json = "json" in format_of(path)
    for row in rows:
        for value, kind in zip(row, _kinds(record, row), strict=True):
            if not kind.is_typed and not _keeps_its_type(value, is_json):
                message = f"`{show(value):.40}` in `{name}` will not read back as the same value"
                hint = f"Give the field a type in `record {name}(…).`, or use `kb.save`."
                problem = Problem(message, path, hint=hint, severity="warning")
                return warnings.warn(str(problem), RuleWarning, stacklevel=3)
    return None


def _keeps_its_type(value: Any, is_json: bool) -> bool:
    if type(value) is str:
        is_text = is_json or (value and not spellings.UNTYPED_NUMBER.fullmatch(value))
        return bool(is_text) and value not in spellings.UNTYPED_NON_FINITE
    if is_json and type(value) in (list, Term):
        leaves = [value]
        for leaf in leaves:
            leaves += leaf if type(leaf) is list else leaf.args if type(leaf) is Term else ()
        return all(_keeps_its_type(x, True) for x in leaves if type(x) not in (list, Term))
    return value is None or type(value) in (int, float) or (is_json and type(value) is bool)


def _kinds(record: Record | _UndeclaredColumns | None, row: Sequence[Any]) -> Sequence[FieldType]:
    return record.field_types if record else [_UNTYPED] * len(row)


def _marked_number(value: Any, kind: FieldType) -> str | None:
    """The spelling of a number that a `number` field would otherwise read as another type."""
    if kind.simple == "number" and type(value) is float and math.isfinite(value):
        return f"{decimal_of(value):f}{spellings.FLOAT_MARK}"
    if kind.simple == "number" and type(value) is Decimal and value.as_tuple().exponent == 0:
        return f"{value}{spellings.DECIMAL_MARK}"
    return None


def _json_row(row: Sequence[Any], record: Record | _UndeclaredColumns | None) -> str:
    texts = map(_json, row, _kinds(record, row))
    return _object(record.fields, texts) if record else f"[{', '.join(texts)}]"


def _object(names: Sequence[str], texts: Iterator[str]) -> str:
    return "{" + ", ".join(map(add, _labels(tuple(names)), texts)) + "}"


@lru_cache(maxsize=64)
def _labels(names: tuple[str, ...]) -> list[str]:
    return [f"{json.dumps(name)}: " for name in names]


def _json(value: Any, kind: FieldType) -> str:
    if type(value) is str:
        return json.dumps(value)
    if type(value) is int:
        return integer_text(value)
    if isinstance(value, NestedRow):
        return _object(value._names, map(_json, value, kind.fields.values() or _kinds(None, value)))
    if isinstance(value, NestedList):
        return f"[{', '.join(_json(each, kind.item or _UNTYPED) for each in value)}]"
    if marked := _marked_number(value, kind):
        return marked if type(value) is float else f'"{marked}"'
    if not kind.is_typed and isinstance(value, float | list | Term):
        return json_text(json_value(value, non_finite=show))
    return json_text(json_value(value))


class _DelimitedWriter:
    """Writes CSV or TSV, with quotes and escapes only where reading would change a value."""

    def __init__(self, record: Record | _UndeclaredColumns | None, separator: str) -> None:
        self.record = record
        self.separator = separator
        # Without a header, only quotes keep reading from taking another separator.
        marks = separator if record and len(record.fields) > 1 else ",;\t|"
        self.needs_quotes = re.compile(rf'[{marks}"\r\n]|\A\s|\s\Z').search
        self.shows_decimal_mark = separator == ","

    def lines(self, rows: Rows) -> Iterator[str]:
        header = [*map(self._text, self.record.fields)] if self.record else None
        if header:
            yield self.separator.join(header) + "\r\n"
        for row in rows:
            cells = [*map(self._cell, row, _kinds(self.record, row))]
            is_blank = not any(cell.strip('"').strip() for cell in cells)
            if cells and (is_blank or (cells == header and type(row[0]) is str)):
                # Reading would pass over this row.
                cells[0] = self._escaped(None if row[0] is None else str(row[0]))
            yield self.separator.join(cells) + "\r\n"

    def _cell(self, value: Any, kind: FieldType) -> str:
        if isinstance(value, Enum):
            value = value.value
        if value is None:
            return "" if kind.default is None else self._escaped(None)
        if isinstance(value, NestedList | NestedRow):
            return self._quoted(_json(value, kind))
        if isinstance(value, int | float | Decimal):
            return _marked_number(value, kind) or self._number(value, kind)
        if isinstance(value, date):
            return value.isoformat()
        if value == "" and kind.when_missing is not None:
            return '""'
        return self._text(show(value) if isinstance(value, list | Term) else str(value))

    def _number(self, number: float | Decimal, kind: FieldType) -> str:
        text = str(number) if isinstance(number, Decimal) else show(number)
        if not self.shows_decimal_mark and _LIKE_THOUSANDS.fullmatch(text):
            # One number that shows the point to be a decimal point settles it for the file.
            self.shows_decimal_mark = True
            is_exact = isinstance(number, Decimal) and kind.is_typed
            return text + (spellings.DECIMAL_MARK if is_exact else "0")
        return text

    def _text(self, text: str) -> str:
        if (
            _LOST.search(text)
            or spellings.ESCAPED.fullmatch(text)
            or not is_normalized("NFC", text)
        ):
            return self._escaped(text)
        return self._quoted(f"'{text}" if spellings.FORMULA.match(text) else text)

    def _escaped(self, text: str | None) -> str:
        return self._quoted(f"'{json.dumps(text)}")

    def _quoted(self, text: str) -> str:
        return '"' + text.replace('"', '""') + '"' if self.needs_quotes(text) else text
