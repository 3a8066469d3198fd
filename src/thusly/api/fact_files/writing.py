"""A relation as a file."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any

from thusly.api.fact_files.sheet import FORMULA
from thusly.core.errors import Error
from thusly.core.files import write_text
from thusly.core.values import NestedList, NestedRow, Term, show
from thusly.results.values import json_text, json_value

Rows = Sequence[Sequence[Any]]
_ENDINGS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")


def format_of(path: str | os.PathLike[str]) -> str:
    ending = os.path.splitext(path)[1].lower()
    if ending not in _ENDINGS:
        hint = "End its name with .csv, .tsv, .json or .jsonl."
        raise Error(f"cannot tell which format `{os.fspath(path)}` should have", hint=hint)
    return ending


def write_table(path: str | os.PathLike[str], rows: Rows, fields: Sequence[str] | None) -> None:
    """With `fields` a CSV file has a header and JSON rows are objects."""
    ending = format_of(path)
    if ending in (".csv", ".tsv"):
        text = _delimited(rows, fields, "," if ending == ".csv" else "\t")
    else:
        items = (dict(zip(fields, row, strict=True)) for row in rows) if fields else rows
        lines = [json_text(json_value(item)) for item in items]
        if ending == ".json":
            text = "[\n" + ",\n".join(lines) + "\n]\n"
        else:
            text = "".join(f"{line}\n" for line in lines)
    write_text(path, text)


def _delimited(rows: Rows, fields: Sequence[str] | None, separator: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerows(map(_cell, row) for row in ([fields, *rows] if fields else rows))
    return text.getvalue()


def _cell(value: Any) -> str:
    if isinstance(value, Enum):
        value = value.value
    if value is None:
        return ""
    if isinstance(value, NestedList | NestedRow):
        return json_text(json_value(value))
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, int | float):
        return show(value)
    if isinstance(value, date):
        return value.isoformat()
    text = show(value) if isinstance(value, list | Term) else str(value)
    return f"'{text}" if FORMULA.match(text) else text
