"""Workbooks as files of facts: choosing the sheet, and laying its cells out as a CSV file's."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import islice
from unicodedata import normalize

from thusly.api.fact_files.layout import ROWS_TO_JUDGE_BY, fields_named, take_rows
from thusly.api.fact_files.sheet import Conventions, Sheet, TypedCell
from thusly.core.errors import Error, Problem, did_you_mean
from thusly.core.sheets.csv_rows import NumberedRow
from thusly.core.sheets.workbooks import CellValue, Worksheet, is_workbook, read_workbook
from thusly.syntax.field_types import plain_name
from thusly.syntax.records import Record

_NAME_IT = "Name one, as in FILE.xlsx#SHEET (`sheet=`)."


def split_sheet(path: str) -> tuple[str, str | None]:
    """The file and the sheet in `sales.xlsx#March`. Any other path is a file as it stands."""
    if not os.path.exists(path):
        for at, character in enumerate(path):
            if character == "#" and is_workbook(path[:at]):
                return path[:at], path[at + 1 :]
    return path, None


def read_worksheet(
    file: str, relation: str, record: Record | None, arities: Sequence[int], stated: Conventions
) -> Sheet:
    book = read_workbook(file)
    chosen = _chosen(file, book, relation, record, stated.sheet)
    # As in a TSV file, text such as `1.234` may have either decimal mark.
    name = file if len(book) == 1 else f"{file}#{chosen.name}"
    sheet = Sheet(name, separator="\t", is_worksheet=True, margin=chosen.margin)
    take_rows(sheet, _numbered_rows(chosen), record, arities, stated.header)
    return sheet


def _chosen(
    file: str, book: list[Worksheet], relation: str, record: Record | None, wanted: str | None
) -> Worksheet:
    """The sheet that is asked for, or the only one that can be meant."""
    names = [each.name for each in book]
    listed = f"Its sheets are {', '.join(names):.200}."
    if wanted is not None:
        found = [each for each in book if each.name == wanted]
        found = found or [each for each in book if plain_name(each.name) == plain_name(wanted)]
        if len(found) != 1:
            hint = did_you_mean(wanted, names) or listed
            raise Error.of([Problem(f"there is no sheet `{wanted}`", file, hint=hint)])
        return found[0]
    if not book:
        raise Error.of([Problem("this workbook has no sheet of cells", file)])
    found = [each for each in book if next(_numbered_rows(each), None)] or book[:1]
    found = [each for each in found if plain_name(each.name) == plain_name(relation)] or found
    if record is not None and len(found) > 1:
        # As a header must, a sheet has to name half of the fields.
        found = [each for each in found if _header_score(each, record) >= 0.5] or found
        required = [f for at, f in enumerate(record.fields) if not record.may_lack(at)]
        found = [each for each in found if _names_all(each, required)] or found
    if len(found) > 1:
        choices = ", ".join(f"`{each.name}`" for each in found)
        message = f"the rows of `{relation}` may be on any of the sheets {choices:.200}"
        raise Error.of([Problem(message, file, hint=_NAME_IT)])
    return found[0]


def _first_rows(worksheet: Worksheet) -> Iterator[list[str]]:
    return (cells for _, cells in islice(_numbered_rows(worksheet), ROWS_TO_JUDGE_BY))


def _header_score(worksheet: Worksheet, record: Record) -> float:
    return max(fields_named(record, cells) for cells in _first_rows(worksheet)) / len(record.fields)


def _names_all(worksheet: Worksheet, fields: Sequence[str]) -> bool:
    wanted = set(map(plain_name, fields))
    return any(wanted.issubset(map(plain_name, cells)) for cells in _first_rows(worksheet))


def _numbered_rows(worksheet: Worksheet) -> Iterator[NumberedRow]:
    """The rows that are not blank, from the first column in use. A merged title is one cell."""
    width = max(map(len, worksheet.rows), default=0) - worksheet.margin
    is_above_the_table = True
    for line, row in enumerate(worksheet.rows, 1):
        cells = [*map(_cell, row[worksheet.margin :])]
        cells += [""] * (width - len(cells))
        if line - 1 in worksheet.banners and is_above_the_table:
            cells = [*filter(None, cells)][:1]
        elif any(cells):
            is_above_the_table = False
        if any(cells):
            yield line, cells


def _cell(value: CellValue) -> str:
    if isinstance(value, str):
        return normalize("NFC", value.strip())
    if isinstance(value, bool):
        return TypedCell(str(value).lower(), value)
    if isinstance(value, int | float):
        # A spreadsheet shows 15 digits, and so hides that 0.1 + 0.2 is not quite 0.3.
        shown = Decimal(
            int(value) if value == int(value) and abs(value) < 2**53 else f"{value:.15g}"
        )
        return TypedCell(f"{shown:f}", value)
    return TypedCell(value.isoformat() if isinstance(value, date | time) else str(value), value)
