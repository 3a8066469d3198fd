"""The `decision` statement of a rule file. Its rows are read as text, and not as tokens."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from thusly.core.errors import Error, did_you_mean
from thusly.core.memory import check_memory
from thusly.core.source import Source, Span
from thusly.syntax.decisions.building import (
    TableBuilder,
    WrittenCell,
    WrittenRow,
    declared_columns,
    evident_kind,
    of_kind,
)
from thusly.syntax.decisions.literals import QUOTED as QUOTED_TEXT
from thusly.syntax.decisions.model import POLICIES
from thusly.syntax.decisions.sheets import file_grid, grid_of
from thusly.syntax.decisions.table import Table
from thusly.syntax.nodes import Node
from thusly.syntax.parser import Parser
from thusly.syntax.record_declarations import WrittenRecord, written_fields
from thusly.syntax.records import Record
from thusly.syntax.tokens import LAYOUT, NAME, PUNCTUATION, QUOTED, STRING, Token, read_tokens

_FORM = (
    "A table reads: decision name(input: type, …) gives (output: type, …) by policy, "
    'and then `:` and its rows, or `from "file"` and a full stop.'
)
_ROWS_BETWEEN_LOOKS = 4096
_HEADER_PART = re.compile(rf"%.*|/\*[\s\S]*?\*/|{QUOTED_TEXT}|[()\[\]|:]|\.(?=\s|%|\Z)")
_CELL = re.compile(rf"(?:(?<!\w){QUOTED_TEXT}|[^|\n])*+")
# After a bar, `%` starts a comment, unless the line goes on to end as a row does.
_ROW_END = re.compile(r"[ \t]*+(?:\n|\Z|\.(?:\s|%|\Z)|%(?!.*\|\.?[ \t]*(?:\n|\Z)))")
_LAYOUT = re.compile(LAYOUT)
_RULING = re.compile(r":?[-=]{2,}:?|:-+:?|-+:")
_FULL_STOP = re.compile(r"\.(?=\s|%|\Z)")


class WrittenTable(NamedTuple):
    """A `decision` statement. It has its own `rows`, or the `file` that holds them."""

    record: WrittenRecord
    input_count: int
    policy: str
    rows: list[WrittenRow]
    file: Source | None
    sheet: str
    span: Span


def read_table(parser: Parser, open_file: Callable[[str, Span], Source]) -> WrittenTable:
    """The statement at the parser's offset. The parser moves past it, even if it has a mistake."""
    source, start = parser.source, parser.offset
    end, has_rows = _header_end(source, start)
    parser.offset = min(end + 1, len(source.text))
    rows = _rows(parser) if has_rows else []
    tokens, mistake, _ = read_tokens(source, start, end)
    if mistake:
        raise mistake
    span = Span(source, tokens[0].start, end)
    marks = _keywords(source, tokens)
    if "gives" not in marks:
        raise Error("this table has no `gives`", span, _FORM)
    if has_rows == ("from" in marks):
        complaint = "has both rows and a file" if has_rows else "has no rows"
        raise Error(f"this table {complaint}", span, _FORM)
    parts = {
        word: parser.term(
            tokens, at + 1, min(x for x in (*marks.values(), len(tokens) - 1) if x > at)
        )
        for word, at in marks.items()
        if word != "from"
    }
    shape, outputs = parts["decision"], parts["gives"].items()
    if not shape.args or shape.args[0].start == shape.start or not outputs:
        raise Error("expected a table's name and inputs", shape.span, _FORM)
    record = WrittenRecord(shape.name, written_fields([*shape.args, *outputs]), (), span)
    policy = _policy(parts["by"]) if "by" in parts else "unique"
    file, sheet = None, ""
    if "from" in marks:
        name = tokens[marks["from"] + 1]
        place = Span(source, name.start, name.end)
        after = marks["from"] + 2
        if name.kind not in (STRING, QUOTED) or after not in (*marks.values(), len(tokens) - 1):
            raise Error("expected a file's name in quotes", place, _FORM)
        found = re.fullmatch(r"(?is)(.*\.(?:xls[xmb]?|ods))#(.+)", name.value)
        path, sheet = found.groups() if found else (name.value, "")
        file = open_file(path, place)
    return WrittenTable(record, len(shape.args), policy, rows, file, sheet, span)


def build_table(written: WrittenTable, record: Record) -> Table:
    """The checked table, once its columns' types are known as a record's."""
    name, count, columns = record.name, written.input_count, declared_columns(record)
    if written.file is not None:
        grid = file_grid(written.file, written.sheet, name, columns, count)
    else:
        grid = grid_of(written.rows[0], written.rows[1:], name, columns, count)
    for at, column in enumerate(columns):
        if written.policy == "count" and at >= count:
            columns[at] = of_kind(column, "int") if column.kind == "any" else column
        elif column.kind == "any":
            columns[at] = of_kind(column, evident_kind(grid, at, at < count, column.type.optional))
    return TableBuilder(name, written.policy, grid, written.span).table(columns, count)


def _header_end(source: Source, start: int) -> tuple[int, bool]:
    """Where the `:` before the rows is, or else the full stop; and whether it is the `:`."""
    depth = 0
    for found in _HEADER_PART.finditer(source.text, start):
        mark = found[0]
        depth += (mark in "([") - (mark in ")]")
        if mark == "." or (mark == ":" and depth <= 0):
            return found.start(), mark == ":"
        if mark == "|":
            # Without its `:`, or with a bracket left open, the rows begin here all the same.
            return found.start() - 1, True
    return len(source.text), False


def _keywords(source: Source, tokens: list[Token]) -> dict[str, int]:
    marks, depth = {"decision": 0}, 0
    for at, token in enumerate(tokens[2:], 2):
        if token.kind == PUNCTUATION:
            depth += (token.value in "([{") - (token.value in ")]}")
        elif token.kind == NAME and depth <= 0 and token.value in ("gives", "by", "from"):
            if token.value in marks:
                place = Span(source, token.start, token.end)
                raise Error(f"`{token.value}` is given twice", place, _FORM)
            marks[token.value] = at
    return marks


def _policy(node: Node) -> str:
    name = node.span.text
    if name not in POLICIES:
        hint = did_you_mean(name, POLICIES) or f"The policies are {', '.join(POLICIES)}."
        raise Error(f"there is no hit policy `{name:.40}`", node.span, hint)
    return name


def _rows(parser: Parser) -> list[WrittenRow]:
    source, text = parser.source, parser.source.text
    rows: list[WrittenRow] = []
    mistake = None
    last = Span(source, parser.offset - 1, parser.offset)
    while text.startswith("|", start := _end_of(_LAYOUT, text, parser.offset)):
        cells, at = list[WrittenCell](), start + 1
        while not _ROW_END.match(text, at) or not cells:
            stop = _end_of(_CELL, text, at)
            cell = text[at:stop].strip()
            begin = text.index(cell, at)
            cells.append(WrittenCell(cell, Span(source, begin, begin + len(cell))))
            at = stop + 1
            if not text.startswith("|", stop):
                hint = "The last row ends with `|.`"
                mistake = mistake or Error("this row does not end with `|`", cells[-1].span, hint)
                at = stop
                break
        if len(rows) % _ROWS_BETWEEN_LOOKS == 1:
            check_memory()
        parser.offset, last = at, Span(source, start, at)
        if not all(_RULING.fullmatch(cell.text) for cell in cells):
            rows.append(WrittenRow(cells, last))
    if _FULL_STOP.match(text, start):
        parser.offset = start + 1
    elif rows:
        mistake = mistake or Error(
            "this table has no full stop", last, "End its last row with `|.`"
        )
    if mistake or not rows:
        raise mistake or Error("expected the table's header, as in `| country | fee |`", last)
    return rows


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at
