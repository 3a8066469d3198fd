"""The layout of a CSV file or a worksheet: which rows are titles, the header and the facts."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from thusly.api.fact_files.sheet import Sheet, find_fields
from thusly.core.errors import Error
from thusly.core.memory import checked
from thusly.core.sheets.csv_rows import NumberedRow
from thusly.syntax.field_types import plain_name
from thusly.syntax.records import Record

ROWS_TO_JUDGE_BY = 50
_MOST_TEXTS_SHARED = 100_000
_NUMERIC = re.compile(r"[-+(]?[$€£]?\.?\d[\d.,:/ eET+-]*\)?")
_NO_VALUE = re.compile(r"#?n/?a|nan|none|null|nil|absent|missing|unknown|[-?.]+", re.IGNORECASE)


def take_rows(
    sheet: Sheet,
    lines: Iterable[NumberedRow],
    record: Record | None,
    arities: Sequence[int],
    header: bool | None,
) -> None:
    """Fill the sheet with the names of the columns, and with the rows that are facts."""
    lines = checked(lines)
    sample = list(islice(lines, ROWS_TO_JUDGE_BY))
    if not sample:
        if record is not None and header is not False:
            sheet.warn(1, "this file is empty, without even a header", "Did its export fail?")
    elif record is None:
        width = _width(sample, arities)
        _take(sheet, _by_position(sheet, chain(sample, lines), width, header, is_checked=False))
    else:
        _take(sheet, _with_record(sheet, sample, lines, record, header))


def commonest(widths: Iterable[int]) -> int:
    """Among equals the latest, as titles come first."""
    return Counter(reversed([*widths])).most_common(1)[0][0]


def fields_named(record: Record, cells: Sequence[str]) -> int:
    return len(set(map(plain_name, record.fields)).intersection(map(plain_name, cells)))


def _used(cells: Sequence[str]) -> int:
    """The row's width without the empty cells at its end."""
    return max(at for at, cell in enumerate(cells, 1) if cell)


def _with_record(
    sheet: Sheet,
    sample: list[NumberedRow],
    rest: Iterator[NumberedRow],
    record: Record,
    header: bool | None,
) -> Iterator[NumberedRow]:
    sheet.names = record.fields
    scores = [fields_named(record, cells) for _, cells in sample]
    at = scores.index(max(scores))
    line, names = sample[at]
    is_header = header is not False and scores[at] * 2 >= len(record.fields) + (at > 0)
    if not is_header:
        if header is None and len(names) != len(record.fields) and scores[at]:
            is_header = True
        else:
            types = (kind for kind in record.types if kind not in (None, "text"))
            lines = chain(sample, rest)
            return _by_position(sheet, lines, len(record.fields), header, is_checked=any(types))
    try:
        places = find_fields(record, names)
    except Error as error:
        raise sheet.mistake(line, error.message, error.hint) from None
    sheet.columns = [None if place is None else place + 1 for place in places]
    sheet.header_line = line
    _warn_of_rows_among(sheet, [each for each in sample[:at] if _used(each[1]) == _used(names)])
    rows = _less_repeated_headers(sheet, chain(sample[at + 1 :], rest), names)
    return _of_width(sheet, rows, _used(names), len(names), max(filter(None, sheet.columns)))


def _width(lines: list[NumberedRow], arities: Sequence[int]) -> int:
    """How many columns a relation without a record has."""
    sample = [cells for _, cells in lines]
    width = commonest(map(_used, sample))
    if width not in arities:
        # A last column may be empty throughout.
        width = max(map(_used, sample))
        width = next((n for n in arities if width <= n <= commonest(map(len, sample))), width)
    return width


def _by_position(
    sheet: Sheet, lines: Iterator[NumberedRow], width: int, header: bool | None, *, is_checked: bool
) -> Iterator[NumberedRow]:
    """The rows of a file whose columns are in the relation's order.

    `is_checked` says that typed fields will refuse a header that is taken for a row.
    """
    titles, first = ([], next(lines)) if header is False else _titles(lines, width)
    if first is None:
        titles, first, lines = [], titles[0], iter(titles[1:])
    if header is None and not is_checked and not any(map(_NUMERIC.fullmatch, first[1])):
        rest = list(lines)
        header, lines = _looks_like_header(sheet, first, rest), _drained(rest)
    if not header:
        _warn_of_rows_among(sheet, [title for title in titles if len(title[1]) >= width])
    sheet.has_header, sheet.columns = bool(header), range(1, width + 1)
    if not sheet.names:
        sheet.names = first[1][:width] if header else ()
        sheet.names = [*sheet.names, *map(str, sheet.columns[len(sheet.names) :])]
    rows = _less_repeated_headers(sheet, lines, first[1]) if header else chain([first], lines)
    return _of_width(sheet, rows, width, width, width)


def _drained(lines: list[NumberedRow]) -> Iterator[NumberedRow]:
    """The rows in order, each let go as it is given, so that a file is not held twice."""
    lines.reverse()
    while lines:
        yield lines.pop()


def _less_repeated_headers(
    sheet: Sheet, lines: Iterator[NumberedRow], header: list[str]
) -> Iterator[NumberedRow]:
    """In a file of one column, a value may well be the same as the column's name."""
    if _used(header) > 1:
        yield from (each for each in lines if each[1] != header)
    for line, cells in lines:
        yield line, cells
        if cells == header:
            message = f"took `{header[0]:.60}` as a fact, although it repeats the header"
            sheet.warn(line, message, "If it is a header, delete the line.")
            yield from lines


def _titles(
    lines: Iterator[NumberedRow], width: int
) -> tuple[list[NumberedRow], NumberedRow | None]:
    """The first rows that are one piece of text, and the wider row after them, if there is one."""
    titles: list[NumberedRow] = []
    for line, cells in lines:
        if width == 1 or _used(cells) > 1 or _NUMERIC.fullmatch(cells[0]):
            return titles, (line, cells)
        titles.append((line, cells))
    return titles, None


def _warn_of_rows_among(sheet: Sheet, titles: list[NumberedRow]) -> None:
    """These were passed over, but have the shape of a row."""
    for line, cells in titles[:1]:
        message = f"took `{', '.join(filter(None, cells)):.60}` as a title, not a fact"
        sheet.warn(line, message, "If every row is a fact, say --no-header (`header=False`).")


def _looks_like_header(sheet: Sheet, row: NumberedRow, lines: list[NumberedRow]) -> bool:
    """Whether a first row of text names the columns. Only names above numbers leave no doubt."""
    line, first = row
    rest = [cells for _, cells in lines]

    def is_above_numbers(at: int) -> bool:
        column = [cells[at] for cells in rest if at < len(cells) and cells[at]]
        return bool(column) and all(map(_NUMERIC.fullmatch, column))

    above_numbers = [is_above_numbers(at) for at, name in enumerate(first) if name]
    if all(above_numbers) and not any(map(_NO_VALUE.fullmatch, first)):
        return True
    values = set(filter(None, first))
    is_header = any(above_numbers) or all(
        values.isdisjoint(cells) or cells == first for cells in rest
    )
    message = (
        f"took `{', '.join(first):.60}` as {'the names of the columns' if is_header else 'a fact'}"
    )
    hint = "Say which with --header or --no-header (`header=`), or declare a record."
    sheet.warn(line, message, hint)
    return is_header


def _of_width(
    sheet: Sheet, rows: Iterator[NumberedRow], used: int, width: int, needed: int
) -> Iterator[NumberedRow]:
    """The rows, up to an error at one that has values past `width` or fewer than `needed`."""
    for row in rows:
        line, cells = row
        if len(cells) > used and any(cells[width:]):
            hint = f"A value that holds `{sheet.separator}` goes in double quotes."
            message = f"expected {used} values, but found {_used(cells)}"
            raise sheet.mistake(line, message, None if sheet.is_worksheet else hint)
        if len(cells) < needed:
            places = zip(sheet.names, sheet.columns, strict=True)
            name = next(name for name, column in places if column and column > len(cells))
            message = f"expected {used} values, but found {len(cells)}: `{name}` is missing"
            raise sheet.mistake(line, message)
        yield row


def _take(sheet: Sheet, lines: Iterator[NumberedRow]) -> None:
    # Most columns repeat their values, and one copy of each saves most of the memory.
    texts: dict[str, str] = {}
    shared = (lambda text, _: text) if sheet.is_worksheet else texts.setdefault
    columns = sheet.columns
    for line, cells in checked(lines):
        sheet.lines.append(line)
        sheet.rows.append(
            tuple([(x := cells[at - 1]) and shared(x, x) if at else None for at in columns])
        )
        if len(texts) > _MOST_TEXTS_SHARED:
            texts.clear()
