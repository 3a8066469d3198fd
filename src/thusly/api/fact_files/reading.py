"""Reading a file of facts in any format: its rows, then their types."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from thusly.api.fact_files.columns import ColumnTyper
from thusly.api.fact_files.delimited import read_delimited
from thusly.api.fact_files.json_rows import read_json
from thusly.api.fact_files.sheet import Conventions, Sheet
from thusly.api.fact_files.worksheets import read_worksheet, split_sheet
from thusly.core.cells import Row
from thusly.core.errors import Error, Problem
from thusly.core.files import read_text
from thusly.core.memory import check_memory, checked, loading
from thusly.core.sheets.workbooks import is_workbook
from thusly.syntax.records import Record

# What the store will take for a row, beyond the row itself.
_STORED_ROW_BYTES = 100


@dataclass(frozen=True, slots=True)
class FactTable:
    """The typed rows of a file, and the sheet that knows their lines."""

    rows: list[Row]
    sheet: Sheet

    def place(self, index: int, error: Error) -> Error:
        return self.sheet.mistake(self.sheet.lines[index], error.message, error.hint)


def read_table(
    path: str, relation: str, record: Record | None, arities: Sequence[int], stated: Conventions
) -> FactTable:
    """The rows of a relation in a file. `arities` are those that the program knows it by."""
    with loading(path):
        sheet = _read_sheet(path, relation, record, arities, stated)
        if not sheet.rows or not sheet.names:
            return FactTable([()] * len(sheet.rows), sheet)
        columns = [*map(ColumnTyper(sheet, record, stated).column, range(len(sheet.names)))]
        sheet.rows.clear()
        rows = list(checked(zip(*columns, strict=True)))
        del columns
        check_memory(len(rows) * _STORED_ROW_BYTES)
    return FactTable(rows, sheet)


def _read_sheet(
    path: str, relation: str, record: Record | None, arities: Sequence[int], stated: Conventions
) -> Sheet:
    file, named = split_sheet(path)
    if is_workbook(file):
        stated = replace(stated, sheet=named or stated.sheet)
        return read_worksheet(file, relation, record, arities, stated)
    if stated.sheet is not None:
        hint = "Only .xlsx, .xls and .ods files have sheets."
        raise Error.of([Problem(f"there is no sheet `{stated.sheet}`", file, hint=hint)])
    text, ending = read_text(file), os.path.splitext(file)[1].lower()
    if ending in (".json", ".jsonl", ".ndjson") or (
        ending not in (".csv", ".tsv") and re.match(r"\s*[\[{]", text)
    ):
        return read_json(file, text, record, one_per_line=ending in (".jsonl", ".ndjson"))
    return read_delimited(file, text, record, arities, stated.header)
