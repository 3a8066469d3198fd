"""A table's grid, from a header and rows: those of a CSV file, a workbook or a rule file."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from itertools import islice

from thusly.core.durations import duration_text
from thusly.core.errors import Error, Problem, did_you_mean
from thusly.core.files import read_source
from thusly.core.memory import checked
from thusly.core.sheets import dates, numbers
from thusly.core.sheets.csv_rows import numbered_rows, separators_of
from thusly.core.sheets.workbooks import CellValue, is_workbook, read_workbook
from thusly.core.source import Source, Span
from thusly.syntax.decisions.building import Grid, WrittenCell, WrittenRow
from thusly.syntax.decisions.literals import Notation, evident
from thusly.syntax.decisions.model import NUMBER_KINDS, Column
from thusly.syntax.field_types import plain_name

_ROWS_TO_JUDGE_BY = 50
_NOTES = re.compile(
    r"(?:note|comment|remark|annotation|description)s?|row|rule|no|nr|number|id|index|"
)
_TOTAL = re.compile(r"(?i)(?:grand |sub)?totals?:?|sum:?")
_NEW_SHEET = "\f"


def read_table_file(path: str) -> Source:
    """A file's text. That of a workbook has a line for each row, to be cited and kept."""
    if not is_workbook(path):
        return read_source(path)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="|", lineterminator="\n")
    for sheet in read_workbook(path):
        text.write(f"{_NEW_SHEET}{sheet.name}\n")
        writer.writerows(map(_cell_text, row) for row in sheet.rows)
    return Source(path, text.getvalue())


def _cell_text(value: CellValue) -> str:
    if isinstance(value, float):
        # A spreadsheet shows 15 digits. The `=` says that the point is no mark between thousands.
        number = Decimal(f"{value:.15g}")
        return f"{number:f}" if number == number.to_integral_value() else f"={number:f}"
    if isinstance(value, timedelta):
        return duration_text(value)
    return str(value).lower() if isinstance(value, bool) else " ".join(str(value).splitlines())


def file_grid(
    source: Source, sheet: str, name: str, columns: Sequence[Column], input_count: int
) -> Grid:
    """The grid of the table `name`. Of a workbook, `sheet` names the sheet, or is empty."""
    if is_workbook(source.name):
        source, separator = _chosen_sheet(source, sheet, name, columns), "|"
        text = source.text
    else:
        candidates, text = separators_of(source.name, source.text)
        separator = max(candidates, key=lambda each: _header(text, each, columns)[0])
    rows = [*_rows(source, numbered_rows(source.name, text, separator))]
    if not rows:
        raise Error.of([Problem(f"there is no table `{name}` in this empty file", source.name)])
    at = _header(text, separator, columns)[1]
    grid = grid_of(rows[at], rows[at + 1 :], name, columns, input_count, separator)
    for title in rows[:at]:
        texts = [cell.text for cell in title.cells if cell.text]
        if len(texts) >= len(columns) and len(set(texts)) > 2:
            message = "took this as a title and no row, as it is above the header"
            grid.warnings.append(Problem.at(title.span, message, None, "warning"))
    cells = [grid.rows[-1].cells[at] for places in grid.places[:input_count] for at in places]
    if total := next((cell for cell in cells if _TOTAL.fullmatch(cell.text)), None):
        message = f"took this as a row of `{name}`, although it looks like a line of totals"
        hint = "Delete it or, if it is a row, put its text in single quotes."
        grid.warnings.append(Problem.at(total.span, message, hint, "warning"))
    grid.notation = _notation(grid, columns, input_count, separator)
    return grid


def _chosen_sheet(book: Source, wanted: str, table: str, columns: Sequence[Column]) -> Source:
    """The sheet that is asked for, or has the table's name, or else the one with its columns."""
    parts = [part.partition("\n") for part in book.text.split(_NEW_SHEET)[1:]]
    sheets = {name: text for name, _, text in parts}
    found = [name for name in sheets if plain_name(name) == plain_name(wanted or table)]
    if not found and not wanted:
        scores = {name: _header(text, "|", columns)[0] for name, text in sheets.items()}
        found = [name for name in sheets if scores[name] == max(scores.values())]
        if len(found) > 1 and scores[found[0]] == len(columns):
            message = f"the sheets `{found[0]}` and `{found[1]}` both have the columns of `{table}`"
            hint = f'Say which: from "….xlsx#{found[0]}".'
            raise Error.of([Problem(message, book.name, hint=hint)])
    if not found:
        hint = did_you_mean(wanted, sheets) or f"Its sheets are {', '.join(sheets)}."
        raise Error.of([Problem(f"there is no sheet `{wanted}`", book.name, hint=hint)])
    is_first = found[0] == parts[0][0]
    return Source(book.name if is_first else f"{book.name}#{found[0]}", sheets[found[0]])


def _header(text: str, separator: str, columns: Sequence[Column]) -> tuple[int, int]:
    """The most columns that one of the first rows names, and which row that is."""
    names = {plain_name(column.name) for column in columns}
    scores = []
    with suppress(Error):  # The sample may end inside a quote.
        for _, cells in islice(numbered_rows("", text[:65536], separator), _ROWS_TO_JUDGE_BY):
            scores.append((len(names.intersection(map(plain_name, cells))), len(cells) > 1))
    return (max(scores)[0], scores.index(max(scores))) if scores else (0, 0)


def _rows(source: Source, lines: Iterable[tuple[int, list[str]]]) -> Iterator[WrittenRow]:
    starts = [0, *(found.end() for found in re.finditer("\n", source.text)), len(source.text) + 1]
    for line, texts in checked(lines):
        at, end, cells = starts[line - 1], starts[line] - 1, []
        for text in texts:
            # A cell that had quotes doubled is not found, and is placed where it must begin.
            start = max(at, source.text.find(text, at, end))
            cells.append(WrittenCell(text, Span(source, start, min(end, start + len(text)))))
            at = min(end, start + len(text) + 1)
        yield WrittenRow(cells, Span(source, starts[line - 1], end))


def grid_of(
    header: WrittenRow,
    rows: Sequence[WrittenRow],
    name: str,
    columns: Sequence[Column],
    input_count: int,
    separator: str | None = None,
) -> Grid:
    """The grid under a header. A file has a `separator`, and may have columns for other uses."""
    names = [cell.text for cell in header.cells]
    places = [_places(header, column, at < input_count) for at, column in enumerate(columns)]
    spare = [cell for at, cell in enumerate(header.cells) if not any(at in x for x in places)]
    for column, found in zip(columns, places, strict=True):
        if not found:
            near = next((x for x in spare if did_you_mean(x.text, [column.name])), None)
            hint = f"A header names the columns: {', '.join(each.name for each in columns)}."
            hint = f"There is a `{near.text}`. Did you mean `{column.name}`?" if near else hint
            span = near.span if near else header.span
            raise Error(f"the column `{column.name}` of `{name}` is missing", span, hint)
    grid = Grid([], places, Notation("inline"))
    for cell in spare:
        if not _NOTES.fullmatch(plain_name(cell.text)):
            message = f"`{name}` declares no column `{cell.text:.60}`"
            hint = "Declare it or, if it is only for people to read, call it `note`."
            if separator is None:
                raise Error(message, cell.span, hint)
            grid.warnings.append(
                Problem.at(cell.span, f"{message}, so it is not read", hint, "warning")
            )
    width = max(at for at, text in enumerate(names, 1) if text)
    needed = max(map(max, places)) + 1 if separator else len(names)
    for row in rows:
        texts = [cell.text for cell in row.cells]
        is_comment = separator and texts[0].startswith("# ") and not any(texts[1:])
        if texts != names and not is_comment:
            if len(texts) < needed or any(texts[width:]) or (not separator and len(texts) > needed):
                hint = f"A cell that holds `{separator or '|'}` goes in double quotes."
                message = f"expected {width} cells in this row of `{name}`, but found {len(texts)}"
                raise Error(message, row.span, hint if len(texts) >= needed else None)
            grid.rows.append(row)
    if not grid.rows:
        raise Error(f"the table `{name}` has no rows", header.span, "They go under this header.")
    return grid


def _places(header: WrittenRow, column: Column, is_input: bool) -> list[int]:
    """An input may have several columns, such as one for each end of a range."""
    names = [cell.text for cell in header.cells]
    found = [at for at, name in enumerate(names) if name == column.name]
    if is_input or not found:
        found = [at for at, x in enumerate(names) if plain_name(x) == plain_name(column.name)]
    if len(found) > 1 and not is_input:
        message = f"{len(found)} columns are named `{column.name}`"
        raise Error(message, header.cells[found[1]].span, "Rename all but one.")
    return found


def _notation(grid: Grid, columns: Sequence[Column], input_count: int, separator: str) -> Notation:
    """What one cell leaves open, the rest of the file settles."""
    amounts, days = [], []
    for at, column in enumerate(columns):
        for text in grid.texts(at):
            parts = [part.strip(" []()%") for part in re.split(r"\.\.|[<>=≤≥]+|,\s|not\(", text)]
            if column.kind in ("date", "datetime"):
                days += parts
            elif column.kind in (*NUMBER_KINDS, "any") and text[:1] != "=":
                # A bare `1,5` among the inputs may be a list, and so shows nothing.
                is_list = at < input_count and not re.search(r"\.\.|[<>≤≥]", text)
                amounts += [part for part in parts if not (is_list and "," in part)]
    mark = evident(map(numbers.readings, amounts)) or ("point" if separator == "," else None)
    return Notation("sheet", mark, evident(map(dates.readings, days)))
