"""A file's values as typed cells. What one value leaves open, the rest of the file settles."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import time
from decimal import Decimal
from functools import cached_property
from typing import Any

from thusly.api.fact_files import spellings
from thusly.api.fact_files.json_rows import MarkedFloat, json_in_cell, untyped_value
from thusly.api.fact_files.sheet import MISSING, Conventions, Sheet, TypedCell
from thusly.api.fact_files.spellings import UNTYPED_NON_FINITE, UNTYPED_NUMBER, float_in_range
from thusly.core import limits
from thusly.core.cells import Cell
from thusly.core.durations import parse_duration
from thusly.core.errors import Error
from thusly.core.instants import is_day_with_offset
from thusly.core.memory import checked
from thusly.core.numerals import integer_from_digits
from thusly.core.sheets import dates, numbers
from thusly.core.sheets.csv_rows import QUOTED_EMPTY
from thusly.core.sheets.workbooks import ERROR_VALUE, NO_VALUE
from thusly.core.values import to_cell
from thusly.syntax.field_types import FieldType, Misfit
from thusly.syntax.records import Record

_NUMBER_TYPES = ("int", "float", "decimal", "number")
_DATE_TYPES = ("date", "datetime")
_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "t", "1"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0"), False),
}
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,100}\.[0-9]{1,100}")
_SPELLINGS = {
    "duration": "Write it as minutes(90), 1:30:00 or PT1H30M.",
    "date": "Write a day that exists, with a year of four digits and no time, as 2026-01-31.",
    "datetime": "Write it with a year of four digits, as 2026-01-31 14:30 or 2026-01-31T14:30Z.",
}
_MOST_TEXTS_KEPT = 100_000
_MARK_HINT = "Say which with --decimal point or --decimal comma (`decimal=`)."
_ORDER_HINT = "Say which with --dates dmy or --dates mdy (`dates=`)."


class ColumnTyper:
    """Gives each column of a sheet its type, from the record or else from its values."""

    def __init__(self, sheet: Sheet, record: Record | None, conventions: Conventions) -> None:
        self.sheet = sheet
        self.record = record
        self.conventions = conventions
        kinds = record.field_types if record else [FieldType("simple")] * len(sheet.names)
        self.kinds = kinds
        self.types = [kind.simple for kind in kinds]
        # The first sign in the column that is being read, and the amount that had it.
        self.currency: tuple[str, str] | None = None

    def column(self, at: int) -> list[Cell]:
        cells: list[Cell] = []
        known: dict[str, Cell] = {}
        self.currency = None
        try:
            for row in checked(self.sheet.rows):
                if type(value := row[at]) is not str:
                    cells.append(self._other_cell(at, value))
                    continue
                if (cell := known.get(value)) is None:
                    if len(known) > _MOST_TEXTS_KEPT:
                        known.clear()
                    cell = known[value] = self._text_cell(at, value)
                cells.append(cell)
        except Error as error:
            line = self.sheet.lines[len(cells)]
            column = self.sheet.columns[at] if self.sheet.separator else None
            raise self.sheet.mistake(line, error.message, error.hint, column) from None
        return cells

    def _text_cell(self, at: int, text: str) -> Cell:
        kind = self.kinds[at]
        if self.sheet.separator:
            if kind.simple != "text" and kind.is_typed:
                text = text.strip()
            if not text and kind.default is not None:
                return kind.default
            if text.startswith("'") and spellings.ESCAPED.fullmatch(text):
                return self._conformed(at, json.loads(text[1:]))
            if self.sheet.is_worksheet and ERROR_VALUE.fullmatch(text):
                raise _valueless(text)
        if self.record is not None and at in self.record.document_columns:
            return self._document(self.record, at, text)
        if kind.simple in _NUMBER_TYPES and not text.isdigit():
            self._require_one_currency(text)
        return self._conformed(at, self._from_text(at, text))

    def _other_cell(self, at: int, value: Any) -> Cell:
        kind = self.kinds[at]
        if value is QUOTED_EMPTY:
            is_text = (
                self.sheet.quotes_sparingly and kind.simple in (None, "text") and kind.fits("")
            )
            return "" if is_text else self._text_cell(at, "")
        if type(value) is TypedCell:
            return self._workbook_cell(at, value)
        if kind.when_missing is not None and (value is MISSING or self.sheet.separator):
            return kind.when_missing
        if self.record is not None and at in self.record.document_columns:
            return self._document(self.record, at, value)
        return self._conformed(at, self._from_json(kind.simple, value))

    def _conformed(self, at: int, value: Any) -> Cell:
        cell = to_cell(value)
        return cell if self.record is None else self.record.conform_cell(at, cell)

    def _require_one_currency(self, text: str) -> None:
        if sign := numbers.currency_of(text):
            first_sign, first = self.currency = self.currency or (sign, text)
            if sign != first_sign:
                hint = "Convert the amounts, or give the currency a column of its own."
                message = (
                    f"`{first:.40}` and `{text:.40}` in one column are in different currencies"
                )
                raise Error(message, hint=hint)

    def _workbook_cell(self, at: int, cell: TypedCell) -> Cell:
        """A workbook knows its numbers and dates, so no convention bears on them."""
        kind, value = self.types[at], cell.value
        if type(value) in (int, float):
            if kind in _NUMBER_TYPES or kind is None:
                shown = Decimal(cell)
                is_float = kind == "float" or (kind is None and shown != shown.to_integral())
                number = float(value) if is_float else self._as_number(shown, kind or "int")
                return self._conformed(at, number)
            if kind in _DATE_TYPES and self.record and len(cell) != len("20260131"):
                hint = "In the workbook, give the cell the format of a date."
                raise Error(self.record.wrong_type(at, f"the number {cell}").message, hint=hint)
        elif kind is None:
            return self._conformed(at, str(cell) if type(value) is time else value)
        return self._text_cell(at, str(cell))

    def _document(self, record: Record, at: int, value: Any) -> Cell:
        """A list or a record, which a CSV file holds as JSON in one cell."""
        if type(value) is str and self.sheet.separator:
            with suppress(Error):
                value = json_in_cell(value) if value else None
        return record.cell_of(at, value, self._nested_value)

    def _nested_value(self, kind: str | None, value: Any) -> Any:
        """A value inside a document. One that cannot be read is left for its type to refuse."""
        if kind is not None and isinstance(value, dict | list):
            return value
        if type(value) is not str or kind in (None, "text"):
            return value if kind and type(value) is str else self._from_json(kind, value)
        if (
            kind in _NUMBER_TYPES
            and not self.conventions.decimal
            and _PLAIN_NUMBER.fullmatch(value)
        ):
            # It is JSON, whatever the file around it, and there a point is a decimal point.
            return self._from_json(kind, Decimal(value))
        try:
            typed = self._typed_text(kind, value) if value else None
        except Error as error:
            raise Misfit((), f"cannot be read: {error.message}", error.hint) from None
        return value if typed is None and value else typed

    def _from_json(self, kind: str | None, value: Any) -> Any:
        if isinstance(value, Decimal) and kind in _NUMBER_TYPES:
            is_float = kind == "number" and type(value) is MarkedFloat
            return self._as_number(Decimal(value), "float" if is_float else kind)
        if kind == "text" and type(value) in (int, Decimal, MarkedFloat):
            return str(Decimal(value))
        return untyped_value(value)

    def _from_text(self, at: int, text: str) -> Any:
        kind, is_delimited = self.types[at], self.sheet.separator is not None
        if not text and (kind != "text" or (is_delimited and self.kinds[at].optional)):
            return None if is_delimited or kind not in (None, "text") else text
        if kind in (None, "text"):
            if is_delimited and text.startswith("'") and spellings.FORMULA.match(text):
                return text[1:]
            if kind is None and is_delimited and UNTYPED_NUMBER.fullmatch(text):
                return self._untyped_number(text)
            return text if kind else UNTYPED_NON_FINITE.get(text, text)
        value = self._typed_text(kind, text)
        if value is None and self.record:
            error = self.record.wrong_type(at, f"`{text:.60}`")
            hint = self._header_hint(at, text) or _SPELLINGS.get(kind, error.hint)
            if kind in _DATE_TYPES and is_day_with_offset(text):
                hint = (
                    "It has a time zone's offset but no time. Write it as 2026-01-31T00:00+02:00."
                )
            raise Error(error.message, hint=hint)
        return value

    def _typed_text(self, kind: str | None, text: str) -> Any:
        """The value of this type that the text spells, or None."""
        value: Any = None
        if kind == "duration":
            with suppress(ValueError, ArithmeticError):
                value = parse_duration(text.removeprefix("'"))
        elif kind == "bool":
            value = _TRUTH.get(text.lower())
        elif kind is not None and kind in _NUMBER_TYPES:
            value = self._number(text, kind)
            value = spellings.non_finite(text, kind) if value is None else value
        elif found := dates.readings(text, is_stated=bool(self.conventions.dates)):
            value = _settle(
                text, found, self.conventions.dates, lambda: self._date_orders, _ORDER_HINT
            )
            if kind == "date" and value is not None:
                value = value.date() if value.time() == time() else None
        return value

    def _header_hint(self, at: int, text: str) -> str | None:
        if not self.sheet.has_header and self.sheet.rows[0][at] == text and text[:1].isalpha():
            return f"If this row is a header, name its columns: {', '.join(self.sheet.names)}."
        return None

    def _untyped_number(self, text: str) -> Any:
        if "," in text and "comma" not in (self.conventions.decimal, *self._decimal_marks):
            is_grouped = (
                self.conventions.decimal or self._decimal_marks or self.sheet.separator == ","
            )
            if is_grouped:
                return text
        number = self._number(text, "number")
        if type(number) is Decimal:
            number = float(number) if math.isfinite(float(number)) else None
        return text if number is None else number

    def _number(self, text: str, kind: str) -> Any:
        if len(text) > 100 and len(text) > limits.DIGITS.value:
            raise limits.DIGITS.refusal("this number")
        if text.isascii() and text.isdigit():
            return Decimal(text) if kind == "decimal" else integer_from_digits(text)
        if kind == "number" and text.endswith((spellings.FLOAT_MARK, spellings.DECIMAL_MARK)):
            kind = "float" if text.endswith(spellings.FLOAT_MARK) else "decimal"
        found = numbers.readings(text)
        if kind == "int" and not self.conventions.decimal and not self._decimal_marks:
            whole = {
                mark: number for mark, number in found.items() if number == number.to_integral()
            }
            # A whole number's `1.500` is 1500, except where the point must be a decimal point.
            found = found if self._likely_marks(text) else whole or found
        if not found:
            return None
        number = _settle(
            text, found, self.conventions.decimal, lambda: self._likely_marks(text), _MARK_HINT
        )
        if number is None or (kind == "int" and number != number.to_integral()):
            return None
        return self._as_number(number, kind)

    def _as_number(self, number: Decimal, kind: str) -> Any:
        if abs(number.adjusted()) > 100 and abs(number.adjusted()) > limits.DIGITS.value:
            raise limits.DIGITS.refusal("this number")
        if kind == "float":
            return float_in_range(number)
        is_whole = (
            number == number.to_integral() if kind == "int" else number.as_tuple().exponent == 0
        )
        return int(number) if is_whole and kind != "decimal" else number

    def _likely_marks(self, text: str) -> Mapping[str, str]:
        # Where commas part the values, and in JSON, a point is a decimal point.
        is_plain = self.sheet.separator in (",", None) and "," not in text
        return self._decimal_marks or ({"point": text} if is_plain else {})

    @cached_property
    def _decimal_marks(self) -> dict[str, str]:
        """Each decimal mark that some value can only be read with, and such a value."""
        texts = [text for text in self._texts(_NUMBER_TYPES) if "." in text or "," in text]
        if self.sheet.separator not in (",", None):
            texts += filter(UNTYPED_NUMBER.fullmatch, self._texts([None]))
        return _evidence(texts, numbers.readings)

    @cached_property
    def _date_orders(self) -> dict[str, str]:
        return _evidence(self._texts(_DATE_TYPES), dates.readings)

    def _texts(self, kinds: Sequence[str | None]) -> Iterable[str]:
        columns = [at for at, kind in enumerate(self.types) if kind in kinds]
        return dict.fromkeys(
            row[at].strip() for row in self.sheet.rows for at in columns if type(row[at]) is str
        )


def _valueless(text: str) -> Error:
    if text == NO_VALUE:
        hint = "Open the workbook in a spreadsheet program, and save it."
        return Error("this cell's formula was saved without its value", hint=hint)
    return Error(f"this cell holds the error `{text}`", hint="Mend its formula, or empty it.")


def _evidence(texts: Iterable[str], readings: Callable[[str], Mapping[Any, Any]]) -> dict[str, str]:
    shown: dict[str, str] = {}
    for text in texts:
        if len(found := readings(text)) == 1:
            shown.setdefault(next(iter(found)), text)
    return shown


def _settle(
    text: str,
    found: Mapping[Any, Any],
    stated: str | None,
    evidence: Callable[[], Mapping[str, str]],
    hint: str,
) -> Any:
    """The one reading of the text under the convention that is stated, or that the file shows."""
    if stated is not None:
        return found.get(stated)
    one, *other = found.values()
    if other == [one] or not other:
        return one
    shown = evidence()
    if len(shown) == 1:
        return found[next(iter(shown))]
    choices = " or ".join(str(each).removesuffix(" 00:00:00") for each in found.values())
    message = f"`{text:.40}` may be {choices}"
    if shown:
        message += f", as the file has both `{'` and `'.join(shown.values())}`"
    raise Error(message, hint=hint)
