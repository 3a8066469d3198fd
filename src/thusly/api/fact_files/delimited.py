"""CSV and TSV: finding the separator, and the rows that it gives."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from thusly.api.fact_files.layout import ROWS_TO_JUDGE_BY, commonest, fields_named, take_rows
from thusly.api.fact_files.sheet import Sheet
from thusly.core.errors import Error
from thusly.core.sheets.csv_rows import NumberedRow, numbered_rows, separators_of
from thusly.syntax.records import Record

_QUOTE_IN_LINE = re.compile(r'[^"\r\n]*"')


def read_delimited(
    file: str, text: str, record: Record | None, arities: Sequence[int], header: bool | None
) -> Sheet:
    sheet = Sheet(file)
    candidates, text = separators_of(file, text)
    sheet.separator = max(candidates, key=lambda each: _fit(text, each, record, arities))
    rows = numbered_rows(file, text, sheet.separator, exact=True)
    if '"' in text:
        rows = _watching_for_swallowed_rows(sheet, rows, sheet.separator)
    take_rows(sheet, rows, record, arities, header)
    sheet.quotes_sparingly = sheet.header_line == 1 and not _QUOTE_IN_LINE.match(text)
    return sheet


def _fit(
    text: str, separator: str, record: Record | None, arities: Sequence[int]
) -> tuple[int, ...]:
    """How well the start of the text reads with this separator."""
    try:
        numbered = islice(numbered_rows("", text, separator), ROWS_TO_JUDGE_BY)
        sample, has_sound_quotes = [cells for _, cells in numbered], True
    except Error:
        # The right separator must still win, for the stray quote to be reported.
        lines = filter(str.strip, text[:65536].splitlines()[:ROWS_TO_JUDGE_BY])
        sample, has_sound_quotes = [line.split(separator) for line in lines], False
    if not sample:
        return (0,)
    named = max(fields_named(record, cells) for cells in sample) if record else 0
    width = commonest(map(len, sample))
    rows = sum(len(cells) == width for cells in sample)
    # Commas also stand inside numbers and text, so any other separator that fits as well wins.
    return (
        named,
        width in arities,
        width > 1,
        has_sound_quotes,
        rows,
        width > 1 and separator != ",",
    )


def _watching_for_swallowed_rows(
    sheet: Sheet, rows: Iterator[NumberedRow], separator: str
) -> Iterator[NumberedRow]:
    """A stray quote that a later one happens to close, as `5"` would, is valid CSV."""
    for line, cells in rows:
        yield line, cells
        if (ends := (joined := "".join(cells)).count("\n")) > 1 and len(cells) > 1:
            inner = joined.split("\n")[1:-1]
            if all(each.count(separator) == len(cells) - 1 for each in inner):
                message = f"took lines {line} to {line + ends} as one row, as a quote joins them"
                sheet.warn(line, message, 'If they are rows, write a quote in a value as "".')
                yield from rows
