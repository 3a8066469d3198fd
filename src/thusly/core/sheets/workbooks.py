"""The cells of Excel and OpenDocument workbooks, through python-calamine."""

from __future__ import annotations

import html
import io
import re
import zipfile
from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from thusly.core import limits
from thusly.core.errors import Error, Problem
from thusly.core.files import read_bytes
from thusly.core.memory import check_memory

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_CELL_BYTES = 16

NO_VALUE = "#UNCOMPUTED!"
"""Stands, like `#N/A`, in the cell of a formula that was saved without its value."""
ERROR_VALUE = re.compile(r"#(?:N/A|NAME\?|(?:UNCOMPUTED|DIV/0|REF|VALUE|NUM|NULL|SPILL|CALC)!)")

_VALUELESS = re.compile(
    rb"""<c\ r="([A-Z]{1,3})([0-9]{1,7})"(?:
        [^<>]*\ t="e"[^<>]*>(?:<f[^<>]*/>|<f[^<>]*>[^<]*</f>)?<v>([^<]*)
      | (?![^<>]*\ t="str")[^<>]*>(?:<f[^<>]*/>|<f[^<>]*>[^<]*</f>)(?:<v\ ?/>|<v></v>)?</c>)""",
    re.VERBOSE,
)

CellValue: TypeAlias = str | int | float | bool | date | time | timedelta
"""An empty cell is "". A whole number may come as a float."""


class Worksheet(NamedTuple):
    """A sheet's cells from A1 on. Each cell of a merged range holds the range's value."""

    name: str
    rows: list[list[CellValue]]
    margin: int = 0
    """How many columns on the left are empty."""
    banners: frozenset[int] = frozenset()
    """The rows, from 0, that hold only one value, merged across columns as a title is."""


def is_workbook(path: str) -> bool:
    return path.lower().endswith(ENDINGS)


def read_workbook(path: str) -> list[Worksheet]:
    """The worksheets, in order. A formula gives the value that was saved with it."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum
    except ImportError:
        hint = "Run `pip install python-calamine`, or save the sheet as CSV."
        raise _mistake(path, "reading a workbook needs the `excel` extra", hint) from None
    data = read_bytes(path)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            names = [x.name for x in book.sheets_metadata if x.typ == SheetTypeEnum.WorkSheet]
            sheets = {name: _worksheet(book.get_sheet_by_name(name)) for name in names}
        for name, row, column, value in _valueless_cells(path, data):
            if name in sheets:
                _put(sheets[name].rows, row, column, value)
                sheets[name] = sheets[name]._replace(margin=min(sheets[name].margin, column))
    except (CalamineError, zipfile.BadZipFile) as error:
        hint = "Save it again as a workbook without a password, or as CSV."
        raise _mistake(path, f"cannot read this workbook: {error}", hint) from None
    return list(sheets.values())


def _worksheet(sheet: CalamineSheet) -> Worksheet:
    last_row, last_column = sheet.end or (0, 0)
    check_memory((last_row + 1) * (last_column + 1) * _CELL_BYTES)
    rows: list[list[CellValue]] = [*sheet.to_python(skip_empty_area=False)]
    banners: set[int] = set()
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if top < len(rows) and left < len(rows[top]):
            if right > left and rows[top].count("") == len(rows[top]) - 1 and rows[top][left] != "":
                banners.update(range(top, min(bottom + 1, len(rows))))
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    return Worksheet(sheet.name, rows, sheet.start[1] if sheet.start else 0, frozenset(banners))


def _valueless_cells(path: str, data: bytes) -> Iterator[tuple[str, int, int, str]]:
    """The errors and uncomputed formulas of an `.xlsx` file, which calamine reads as empty."""
    if not path.lower().endswith((".xlsx", ".xlsm")) or not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {each.filename: each for each in archive.infolist()}

        def read(name: str) -> bytes:
            if name in parts and parts[name].file_size > limits.FILE_SIZE.value << 20:
                raise limits.FILE_SIZE.refusal(f"a sheet of {path}")
            return archive.read(name) if name in parts else b""

        def elements(part: str, tag: str) -> Iterator[dict[str, str]]:
            for found in re.findall(f"<{tag} [^<>]*>", read(part).decode(errors="replace")):
                yield dict(re.findall(r'(\w+)="([^"]*)"', found))

        links = elements("xl/_rels/workbook.xml.rels", "Relationship")
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        for sheet in elements("xl/workbook.xml", "sheet"):
            target = targets.get(sheet.get("id"), "").removeprefix("/xl/")
            for letters, row, error in _VALUELESS.findall(read(f"xl/{target}")):
                column = sum((x - 64) * 26**at for at, x in enumerate(reversed(letters)))
                name = html.unescape(sheet.get("name", ""))
                yield name, int(row) - 1, column - 1, error.decode(errors="replace") or NO_VALUE


def _put(rows: list[list[CellValue]], row: int, column: int, value: str) -> None:
    rows += [[] for _ in range(row + 1 - len(rows))]
    rows[row] += [""] * (column + 1 - len(rows[row]))
    rows[row][column] = value


def _mistake(path: str, message: str, hint: str) -> Error:
    return Error.of([Problem(message, path, hint=hint)])
