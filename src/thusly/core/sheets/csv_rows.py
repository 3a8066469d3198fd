"""The rows of CSV text, as text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from typing import TypeAlias

from thusly.core.errors import Error, Problem

NumberedRow: TypeAlias = tuple[int, list[str]]


def separators_of(file: str, text: str) -> tuple[str, str]:
    """The separators that a file may have, likeliest first, and its text less any `sep=`."""
    if stated := re.match(r'"?sep=(.)"?(?=[\r\n])', text, re.IGNORECASE):
        return stated[1], text[stated.end() :]
    return "\t,;|" if file.lower().endswith((".tsv", ".tab")) else ",;\t|", text


def numbered_rows(file: str, text: str, separator: str) -> Iterator[NumberedRow]:
    """Each row that is not blank, with the line on which it starts."""
    if len(text) > csv.field_size_limit():
        csv.field_size_limit(min(len(text), 2**31 - 1))
    closing_mark = "\n\0"
    reader = csv.reader(
        io.StringIO(text + closing_mark, newline=""), delimiter=separator, skipinitialspace=True
    )
    line = 1
    for cells in reader:
        if cells and cells[-1].endswith("\0"):
            if cells != ["\0"]:
                hint = 'Close it. A quote inside a quoted value is written twice: "".'
                problem = Problem("a quote in this row is never closed", file, line, None, hint)
                raise Error.of([problem])
            return
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield line, cells
        line = reader.line_num + 1
