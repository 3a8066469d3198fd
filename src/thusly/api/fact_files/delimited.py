"""CSV and TSV: finding the separator, the header and the rows."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from thusly.api.fact_files.sheet import Sheet, find_fields
from thusly.core.errors import Error, Problem, RuleWarning
from thusly.core.sheets.csv_rows import NumberedRow, numbered_rows, separators_of
from thusly.syntax.field_types import plain_name
from thusly.syntax.records import Record

_ROWS_TO_JUDGE_BY = 50
_NUMERIC = re.compile(r"[-+(]?[$€£]?\.?\d[\d.,:/ eET+-]*\)?")


def read_delimited(
    file: str, text: str, record: Record | None, arities: Sequence[int], header: bool | None
) -> Sheet:
    sheet = Sheet(file)
    candidates, text = separators_of(file, text)
    sheet.separator = max(candidates, key=lambda each: _fit(text, each, record, arities))
    lines = list(numbered_rows(file, text, sheet.separator))
    if lines:
        if record is None:
            lines = _without_record(sheet, lines, arities, header)
        else:
            lines = _with_record(sheet, lines, record, header)
        _take(sheet, lines)
    elif record is not None and header is not False:
        _warn(sheet, 1, "this file is empty, without even a header", "Did its export fail?")
    return sheet


def _fit(
    text: str, separator: str, record: Record | None, arities: Sequence[int]
) -> tuple[int, ...]:
    """How well the start of the text reads with this separator."""
    sample: list[list[str]] = []
    try:
        for _, cells in islice(numbered_rows("", text[:65536], separator), _ROWS_TO_JUDGE_BY):
            sample.append(cells)
    except Error:
        pass  # The sample may end inside a quote.
    if not sample:
        return (0,)
    named = max(_fields_named(record, cells) for cells in sample) if record else 0
    width = _commonest(map(len, sample))
    rows = sum(len(cells) == width for cells in sample)
    # Commas also stand inside numbers and text, so any other separator that fits as well wins.
    return named, width in arities, width > 1, rows, width > 1 and separator != ","


def _commonest(widths: Iterable[int]) -> int:
    """Among equals the latest, as titles come first."""
    return Counter(reversed([*widths])).most_common(1)[0][0]


def _fields_named(record: Record, cells: Sequence[str]) -> int:
    return len(set(map(plain_name, record.fields)).intersection(map(plain_name, cells)))


def _used(cells: Sequence[str]) -> int:
    """The row's width without the empty cells at its end."""
    return max(at for at, cell in enumerate(cells, 1) if cell)


def _with_record(
    sheet: Sheet, lines: list[NumberedRow], record: Record, header: bool | None
) -> list[NumberedRow]:
    sheet.names = record.fields
    scores = [_fields_named(record, cells) for _, cells in lines[:_ROWS_TO_JUDGE_BY]]
    at = scores.index(max(scores))
    line, names = lines[at]
    is_header = header is not False and scores[at] * 2 >= len(record.fields) + (at > 0)
    if not is_header:
        if header is None and len(names) != len(record.fields) and scores[at]:
            is_header = True
        else:
            types = (kind for kind in record.types if kind not in (None, "text"))
            return _by_position(sheet, lines, len(record.fields), header, is_checked=any(types))
    try:
        places = find_fields(record, names)
    except Error as error:
        raise sheet.mistake(line, error.message, error.hint) from None
    sheet.columns = [None if place is None else place + 1 for place in places]
    _warn_of_rows_among(sheet, [each for each in lines[:at] if _used(each[1]) == _used(names)])
    rows = _less_repeated_headers(sheet, lines[at + 1 :], names)
    _refuse_other_widths(sheet, rows, _used(names), len(names), max(filter(None, sheet.columns)))
    return rows


def _without_record(
    sheet: Sheet, lines: list[NumberedRow], arities: Sequence[int], header: bool | None
) -> list[NumberedRow]:
    sample = [cells for _, cells in lines[:_ROWS_TO_JUDGE_BY]]
    width = _commonest(map(_used, sample))
    if width not in arities:
        # A last column may be empty throughout.
        width = max(map(_used, sample))
        width = next((n for n in arities if width <= n <= _commonest(map(len, sample))), width)
    return _by_position(sheet, lines, width, header, is_checked=False)


def _by_position(
    sheet: Sheet, lines: list[NumberedRow], width: int, header: bool | None, *, is_checked: bool
) -> list[NumberedRow]:
    """The rows of a file whose columns are in the relation's order.

    `is_checked` says that typed fields will refuse a header that is taken for a row.
    """
    start = 0 if header is False else _titles(lines, width)
    titles, lines = lines[:start], lines[start:]
    if header is None:
        header = not is_checked and _looks_like_header(sheet, lines)
    if not header:
        _warn_of_rows_among(sheet, [title for title in titles if len(title[1]) >= width])
    sheet.has_header, sheet.columns = header, range(1, width + 1)
    if not sheet.names:
        sheet.names = lines[0][1][:width] if header else ()
        sheet.names = [*sheet.names, *map(str, sheet.columns[len(sheet.names) :])]
    rows = _less_repeated_headers(sheet, lines[1:], lines[0][1]) if header else lines
    _refuse_other_widths(sheet, rows, width, width, width)
    return rows


def _less_repeated_headers(
    sheet: Sheet, lines: list[NumberedRow], header: list[str]
) -> list[NumberedRow]:
    """In a file of one column, a value may well be the same as the column's name."""
    if _used(header) > 1:
        return [each for each in lines if each[1] != header]
    if repeats := [line for line, cells in lines if cells == header]:
        message = f"took `{header[0]:.60}` as a fact, although it repeats the header"
        _warn(sheet, repeats[0], message, "If it is a header, delete the line.")
    return lines


def _titles(lines: list[NumberedRow], width: int) -> int:
    """How many of the first rows are one piece of text, above wider rows."""
    for at, (_, cells) in enumerate(lines):
        if width == 1 or _used(cells) > 1 or _NUMERIC.fullmatch(cells[0]):
            return at
    return 0


def _warn_of_rows_among(sheet: Sheet, titles: list[NumberedRow]) -> None:
    """These were passed over, but have the shape of a row."""
    for line, cells in titles[:1]:
        message = f"took `{', '.join(filter(None, cells)):.60}` as a title, not a fact"
        _warn(sheet, line, message, "If every row is a fact, say --no-header (`header=False`).")


def _warn(sheet: Sheet, line: int, message: str, hint: str) -> None:
    warnings.warn(str(Problem(message, sheet.file, line, None, hint, "warning")), RuleWarning, 2)


def _looks_like_header(sheet: Sheet, lines: list[NumberedRow]) -> bool:
    line, first = lines[0]
    rest = [cells for _, cells in lines[1:]]
    if any(map(_NUMERIC.fullmatch, first)):
        return False
    for at, name in enumerate(first):
        column = [cells[at] for cells in rest if at < len(cells) and cells[at]]
        if name and column and all(map(_NUMERIC.fullmatch, column)):
            return True
    values = set(filter(None, first))
    is_header = all(values.isdisjoint(cells) or cells == first for cells in rest)
    message = (
        f"took `{', '.join(first):.60}` as {'the names of the columns' if is_header else 'a fact'}"
    )
    hint = "Say which with --header or --no-header (`header=`), or declare a record."
    _warn(sheet, line, message, hint)
    return is_header


def _refuse_other_widths(
    sheet: Sheet, rows: list[NumberedRow], used: int, width: int, needed: int
) -> None:
    for line, cells in rows:
        if len(cells) > used and any(cells[width:]):
            hint = f"A value that holds `{sheet.separator}` goes in double quotes."
            raise sheet.mistake(line, f"expected {used} values, but found {_used(cells)}", hint)
        if len(cells) < needed:
            places = zip(sheet.names, sheet.columns, strict=True)
            name = next(name for name, column in places if column and column > len(cells))
            message = f"expected {used} values, but found {len(cells)}: `{name}` is missing"
            raise sheet.mistake(line, message)


def _take(sheet: Sheet, lines: list[NumberedRow]) -> None:
    columns = sheet.columns
    sheet.lines = [line for line, _ in lines]
    sheet.rows = [[cells[at - 1] if at else None for at in columns] for _, cells in lines]
