"""The rows of CSV text (RFC 4180), as text.

The `csv` module would not do: it cannot say which cells were quoted, its strict mode refuses a
space after a closing quote, and its limit on a cell's size is a setting of the whole process.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias, final

from thusly.core.errors import Error, Problem

NumberedRow: TypeAlias = tuple[int, list[str]]

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_LINE_END = re.compile(r"\r\n?|\n")
_QUOTES_HINT = 'Close it. A quote inside a quoted value is written twice: "".'


@final
class QuotedEmpty(str):
    """The cell `""`, which some files tell from a cell with nothing in it."""


QUOTED_EMPTY = QuotedEmpty()


def separators_of(file: str, text: str) -> tuple[str, str]:
    """The separators that a file may have, likeliest first, and its text less any `sep=`."""
    if stated := re.match(r'"?sep=(.)"?(?=[\r\n])', text, re.IGNORECASE):
        return stated[1], text[stated.end() :]
    return "\t,;|" if file.lower().endswith((".tsv", ".tab")) else ",;\t|", text


def numbered_rows(
    file: str, text: str, separator: str, *, exact: bool = False
) -> Iterator[NumberedRow]:
    """Each row that is not blank, with the line on which it starts.

    The spaces around a cell are dropped. With `exact`, those inside its quotes stay, and `""` is
    QUOTED_EMPTY.
    """
    line, offset = 1, 0
    while offset < len(text) and (found := _LINE.match(text, offset)):
        if '"' in found[1]:
            cells, end = _quoted_row(file, text, separator, offset, line)
            if any(map(str.strip, cells)):
                yield line, cells if exact else [cell.strip() for cell in cells]
            line += 1 if end == found.end() else len(_LINE_END.findall(text, offset, end))
            offset = end
        else:
            if any(cells := [cell.strip() for cell in found[1].split(separator)]):
                yield line, cells
            line, offset = line + 1, found.end()


def _quoted_row(
    file: str, text: str, separator: str, offset: int, line: int
) -> tuple[list[str], int]:
    """The cells of the row at `offset`, and the offset after it."""
    cells, start, match = [], offset, _cell_pattern(separator).match
    while found := match(text, offset):
        quoted, bare, end = found.groups()
        if quoted is None:
            cells.append(bare.strip())
        else:
            cells.append(quoted.replace('""', '"') or QUOTED_EMPTY)
        offset = found.end()
        if end != separator:
            return cells, offset
    line += len(_LINE_END.findall(text, start, offset))
    message = "a quote in this row is never closed"
    if later := re.compile(r' *"(?:[^"]++|"")*+"').match(text, offset):
        last = line + len(_LINE_END.findall(later[0]))
        message += f": the next one, on line {last}, does not end a value"
    raise Error.of([Problem(message, file, line, len(cells) + 1, _QUOTES_HINT)])


@lru_cache(maxsize=8)
def _cell_pattern(separator: str) -> re.Pattern[str]:
    """A cell and what ends it. Quotes around only its start, as in `"Weird" Al`, are part of it."""
    mark = re.escape(separator)
    plain, space = rf"[^{mark}\r\n]", rf"[^\S{mark}\r\n]"
    quoted = rf' *"((?:[^"]++|"")*+)"{space}*+'
    bare = rf'((?:(?! *")| *"(?:[^"{mark}\r\n]++|"")*+"){plain}*+)'
    return re.compile(rf"(?:{quoted}|{bare})({mark}|\r\n?|\n|\Z)")
