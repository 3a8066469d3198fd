"""JSON and JSON Lines: rows as objects or arrays."""

from __future__ import annotations

import json
import re
from collections.abc import Generator, Iterator
from decimal import Decimal
from itertools import chain, count, islice
from typing import Any

from thusly.api.fact_files.sheet import MISSING, Sheet, find_fields
from thusly.api.fact_files.spellings import FLOAT_MARK, UNTYPED_NON_FINITE, float_in_range
from thusly.core import limits
from thusly.core.errors import Error
from thusly.core.memory import check_memory, checked
from thusly.core.numerals import integer_from_digits
from thusly.core.source import Source, Span
from thusly.core.terms import fold
from thusly.core.values import Term
from thusly.syntax.records import Record

_SPACE = re.compile(r"\s*")
_ARRAY_OF_OBJECTS = re.compile(r"\[\s*\{(?!\s*\"functor\")")
_OBJECTS_BETWEEN_LOOKS = 4096
_BYTES_FOR_A_CHARACTER = 5


class MarkedFloat(Decimal):
    """A number that is spelt as a float, which matters in a `number` field."""


def read_json(file: str, text: str, record: Record | None, *, one_per_line: bool) -> Sheet:
    source = Source(file, text)
    sheet = Sheet(file, record.fields if record else ())
    places: dict[tuple[str, ...], list[int | None]] = {}
    for offset, item in checked(_items(source, record, one_per_line)):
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
        sheet.rows.append(tuple(row))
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
    start = _skip(source.text, 0)
    if not one_per_line and _ARRAY_OF_OBJECTS.match(source.text, start):
        # The usual large file, which is read a row at a time. Any other shape is judged whole.
        end = yield from _values(source, start + 1, "]")
        if end == len(source.text):
            raise Error(
                "this is not JSON: the array is never closed", Span(source, start, start + 1)
            )
        if (end := _skip(source.text, end + 1)) < len(source.text):
            raise Error(
                "this is not JSON: there is more after the array", Span(source, end, end + 1)
            )
        return
    if not one_per_line:
        # The library cannot be stopped inside one value, which may be the whole file.
        check_memory(len(source.text) * _BYTES_FOR_A_CHARACTER)
    rest = _values(source, 0, "")
    values = list(islice(rest, 2))
    if len(values) != 1:
        yield from chain(values, rest)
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


def _values(source: Source, offset: int, closer: str) -> Generator[tuple[int, Any], None, int]:
    """Each value and its offset, up to the closing mark or the end. It returns where that is."""
    text, objects, is_parted = source.text, count(1), True

    def read_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if not next(objects) % _OBJECTS_BETWEEN_LOOKS:
            check_memory()
        return _object(pairs)

    decoder = json.JSONDecoder(
        parse_float=_fraction, parse_int=_integer, object_pairs_hook=read_object
    )
    while (offset := _skip(text, offset)) < len(text) and text[offset] != closer:
        if closer and not is_parted:
            raise Error(
                "this is not JSON: expecting ',' delimiter", Span(source, offset, offset + 1)
            )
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
        offset += (is_parted := text.startswith(",", offset))
    return offset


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


def _fraction(text: str) -> Decimal:
    try:
        return MarkedFloat(text) if text.endswith(FLOAT_MARK) else Decimal(text)
    except ArithmeticError:
        raise Error(f"the number {text:.40} is out of range") from None


def untyped_value(value: Any) -> Any:
    """A JSON value where no type says how to read it: fractions are floats, and objects terms."""
    return fold(value, _json_parts, _json_leaf, _json_join)


def _json_leaf(leaf: Any) -> Any:
    if type(leaf) is str:
        return UNTYPED_NON_FINITE.get(leaf, leaf)
    return float_in_range(leaf) if isinstance(leaf, Decimal) else leaf


def _json_parts(value: Any) -> list[Any] | None:
    if isinstance(value, dict):
        if value.keys() != {"functor", "args"} or (type(value["functor"]), type(value["args"])) != (
            str,
            list,
        ):
            raise Error(
                "a field cannot hold a JSON object", hint="Give its parts fields of their own."
            )
        return list(value["args"])
    return value if isinstance(value, list) else None


def _json_join(value: Any, parts: list[Any]) -> Any:
    return Term(value["functor"], parts) if isinstance(value, dict) else parts
