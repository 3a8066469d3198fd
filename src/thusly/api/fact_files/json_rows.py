"""JSON and JSON Lines: rows as objects or arrays."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from thusly.api.fact_files.sheet import MISSING, Sheet, find_fields
from thusly.core import limits
from thusly.core.errors import Error
from thusly.core.numerals import integer_from_digits
from thusly.core.source import Source, Span
from thusly.syntax.records import Record

_SPACE = re.compile(r"\s*")


def read_json(file: str, text: str, record: Record | None, *, one_per_line: bool) -> Sheet:
    source = Source(file, text)
    sheet = Sheet(file, record.fields if record else ())
    places: dict[tuple[str, ...], list[int | None]] = {}
    for offset, item in _items(source, record, one_per_line):
        line = source.position(offset)[0]
        try:
            if isinstance(item, dict):
                sheet.names = sheet.names or [*item]
                names, values = tuple(item), [*item.values()]
                if names not in places:
                    places[names] = _places(sheet, record, names)
                row = [MISSING if at is None else values[at] for at in places[names]]
            else:
                row = item if isinstance(item, list) else [item]
                sheet.names = sheet.names or [str(at + 1) for at in range(len(row))]
                if len(row) != len(sheet.names):
                    raise Error(f"expected {len(sheet.names)} values, but found {len(row)}")
        except Error as error:
            message = f"row {len(sheet.rows) + 1}: {error.message}"
            raise sheet.mistake(line, message, error.hint) from None
        sheet.rows.append(row)
        sheet.lines.append(line)
    return sheet


def json_in_cell(text: str) -> Any:
    """The list or object that a cell of a CSV file spells."""
    values = [value for _, value in _values(Source("<cell>", text), 0, "")]
    return values[0] if len(values) == 1 else text


def _places(sheet: Sheet, record: Record | None, names: tuple[str, ...]) -> list[int | None]:
    if record is not None:
        return find_fields(record, names)
    if set(names) != set(sheet.names):
        raise Error(f"expected the fields of the first row: {', '.join(sheet.names)}")
    return [*map(names.index, sheet.names)]


def _items(source: Source, record: Record | None, one_per_line: bool) -> Iterator[tuple[int, Any]]:
    """Each row and its offset: the items of one array, or else one value after another."""
    values = list(_values(source, 0, ""))
    if len(values) != 1:
        yield from values
        return
    offset, whole = values[0]
    if isinstance(whole, dict):
        lists = [each for each in whole.values() if isinstance(each, list)]
        is_row = one_per_line or (record is not None and not set(whole).isdisjoint(record.fields))
        rows = lists[0] if len(lists) == 1 and not is_row else [whole]
        yield from ((offset, row) for row in rows)
    elif isinstance(whole, list) and not (
        one_per_line and whole and not isinstance(whole[0], dict)
    ):
        yield from _values(source, offset + 1, "]")
    else:
        yield offset, whole


def _values(source: Source, offset: int, closer: str) -> Iterator[tuple[int, Any]]:
    text = source.text
    decoder = json.JSONDecoder(parse_float=_decimal, parse_int=_integer, object_pairs_hook=_object)
    while (offset := _skip(text, offset)) < len(text) and text[offset] != closer:
        try:
            value, end = decoder.raw_decode(text, offset)
        except json.JSONDecodeError as error:
            place = Span(source, min(error.pos, len(text)), error.pos + 1)
            raise Error(
                f"this is not JSON: {error.msg.lower().removesuffix(' at')}", place
            ) from None
        except RecursionError:
            raise Error(
                "this value is nested too deeply for JSON", Span(source, offset, offset + 1)
            ) from None
        except Error as error:
            error.locate(Span(source, offset, offset + 1))
            raise
        yield offset, value
        offset = _skip(text, end)
        offset += text.startswith(",", offset)


def _skip(text: str, offset: int) -> int:
    space = _SPACE.match(text, offset)
    return space.end() if space else offset


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        names = [name for name, _ in pairs]
        raise Error(f"the field `{max(fields, key=names.count):.40}` is given twice")
    return fields


def _integer(text: str) -> int:
    if len(text) < 100:
        return int(text)
    if len(text) > limits.DIGITS.value:
        raise limits.DIGITS.refusal("this number")
    return integer_from_digits(text.lstrip("-")) * (-1 if text[0] == "-" else 1)


def _decimal(text: str) -> Decimal:
    try:
        return Decimal(text)
    except ArithmeticError:
        raise Error(f"the number {text:.40} is out of range") from None
