"""Reading a table's cells: DMN's simple unary tests for inputs, and literals for outputs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from thusly.core.sheets import numbers
from thusly.core.sheets.workbooks import ERROR_VALUE
from thusly.syntax.decisions.literals import QUOTED, Notation, Unreadable, exact_number
from thusly.syntax.decisions.model import (
    FAMILIES,
    NUMBER_KINDS,
    Alternatives,
    Interval,
    UnaryTest,
)

ANY = UnaryTest("-", ())
EMPTY_CELLS = ("", "-", "–", "—", "'-")

_OPAQUE = rf"(?<!\w){QUOTED}|\b\w++\((?:{QUOTED}|[^()])*+\)"
_ITEM = re.compile(rf"(?:{_OPAQUE}|[^,])*+")
_NUMBER_ITEM = re.compile(rf"(?:{_OPAQUE}|[^,]|(?<=\d),(?=\d))*+")
_RANGE = re.compile(rf"([\[(\]]?)((?:{_OPAQUE}|(?!\.\.).)++)\.\.(.+)")
_NEGATION = re.compile(r"(?is)not\s*\((.*)\)")
_INEQUALITY = re.compile(r"(?s)(?:!=|<>|\\=|≠)\s*(.+)")
_COMPARISON = re.compile(r"(?s)(<=|=<|≤|>=|≥|<|>|==?)\s*(.+)")
_STORED_NUMBER = re.compile(r"=(-?\d+\.\d+)")
"""A number with a point, whatever the sheet's decimal mark: so a workbook's numbers are given."""

_EXAMPLES = {
    "text": ("de", "fr"),
    "bool": ("true", "false"),
    "date": ("2026-01-01", "2026-12-31"),
    "datetime": ("2026-01-01T09:00", "2026-01-01T17:00"),
    "duration": ("minutes(5)", "hours(2)"),
}
_FEEL_FORMS = (
    'A cell holds `-`, literals such as `"de"`, `2`, `true` and `date("2026-01-31")`, `< 2`, '
    "`[2..30)`, a list of these, or `not(…)`. Names and other FEEL expressions are not provided."
)


class CellReader(NamedTuple):
    """Reads the cells of one column."""

    notation: Notation
    kind: str
    is_optional: bool

    def test(self, text: str) -> UnaryTest:
        if text in EMPTY_CELLS:
            return ANY
        _refuse_error_value(text)
        if stored := _STORED_NUMBER.fullmatch(text):
            return UnaryTest(stored[1], (Alternatives((Interval.of(self._stored(stored[1])),)),))
        if re.match(r"'[-<>=][^']*$", text):
            text = text[1:]  # The quote that keeps a spreadsheet from seeing a formula.
        negated = _NEGATION.fullmatch(text) or _INEQUALITY.fullmatch(text)
        items = [*self._items(negated[1] if negated else text)]
        if negated and negated.re is _INEQUALITY and len(items) > 1:
            raise Unreadable("To rule out several values, write `not(a, b)`.")
        return UnaryTest(text, (Alternatives(tuple(map(self._interval, items)), bool(negated)),))

    def output(self, text: str) -> Any:
        _refuse_error_value(text)
        if stored := _STORED_NUMBER.fullmatch(text):
            return self._stored(stored[1])
        return self._value(text)

    def forms(self, is_input: bool) -> str:
        """What a cell of this column may hold."""
        if self.notation.dialect == "feel":
            return _FEEL_FORMS if is_input else "An output is a literal, and no FEEL expression."
        one, other = _EXAMPLES.get(self.kind, ("2", "30"))
        if not is_input:
            return f"An output of type {self.kind} is one value, such as `{one}`."
        ranges = "" if self.kind in ("text", "bool") else f"`< {one}`, `[{one}..{other})`, "
        return (
            f"A cell of type {self.kind} holds `-` for any, a value such as `{one}`, "
            f"a list such as `{one}, {other}`, {ranges}or `not({one})`."
        )

    def _stored(self, text: str) -> Any:
        return exact_number(text) if self.kind in NUMBER_KINDS else self._value(text)

    def _value(self, text: str) -> Any:
        return self.notation.value(text, self.kind, self.is_optional)

    def _items(self, text: str) -> Iterator[str]:
        if self.notation.dialect == "sheet" and self.kind in ("date", "datetime") and "," in text:
            with suppress(Unreadable):
                self._interval(text)  # As in `Jan 5, 2026`.
                yield text
                return
        keeps_commas = self.kind in NUMBER_KINDS and self.notation.dialect != "feel"
        pattern, at = _NUMBER_ITEM if keeps_commas else _ITEM, 0
        while at <= len(text) and (found := pattern.match(text, at)):
            item, at = found[0].strip(), found.end() + 1
            if not item:
                raise Unreadable
            is_bare = keeps_commas and "," in item and not re.search(r"\.\.|[<>=≤≥]", item)
            yield from item.split(",") if is_bare and self._is_list(item) else [item]

    def _is_list(self, text: str) -> bool:
        """Whether the commas in `1,5` or `1,000` separate numbers, or belong to one."""
        found, notation = numbers.readings(text.removesuffix("%").rstrip()), self.notation
        if not found:
            return True
        if notation.mark == "comma" and "comma" in found and self.kind != "int":
            return False
        if "point" in found:
            is_padded = ",0" in text
            if notation.dialect == "inline" and not is_padded:
                return True
            if notation.dialect == "sheet" and (is_padded or "." in text):
                return False
        elif self.kind == "int" or notation.mark == "point":
            return True
        number = found.get("point", found.get("comma"))
        raise Unreadable(
            f"For a list, write `{text.replace(',', ', ')}`; for a number, `{number}`."
        )

    def _interval(self, text: str) -> Interval:
        if found := _COMPARISON.fullmatch(text):
            operator = found[1]
            if operator in ("=", "=="):
                return Interval.of(self._value(found[2]))
            end = self._end(found[2])
            if operator in ("<", "<=", "=<", "≤"):
                return Interval(None, end, False, operator != "<")
            return Interval(end, None, operator != ">", False)
        if found := _RANGE.fullmatch(text):
            opener, low, high = found.groups()
            if opener and high[-1] in "])[":
                return self._range(low, high[:-1], opener == "[", high[-1] == "]")
            if not opener and self.kind != "text" and high[0] != ".":
                return self._range(low, high, True, True)
        if text == "*" or _NEGATION.fullmatch(text):
            hint = (
                "Any value is `-`, and `not(…)` goes around a whole cell. Quote it if it is text."
            )
            raise Unreadable(hint)
        return Interval.of(self._value(text))

    def _range(self, low: str, high: str, includes_low: bool, includes_high: bool) -> Interval:
        interval = Interval(self._end(low), self._end(high), includes_low, includes_high)
        try:
            if interval.low < interval.high or interval.is_point:
                return interval
        except TypeError:
            raise Unreadable("Both ends of a range must be of one type.") from None
        raise Unreadable("This range is empty. Its smaller end comes first.")

    def _end(self, text: str) -> Any:
        value = self._value(text := text.strip())
        if value is None or type(value) is bool:
            raise Unreadable
        if type(value) is str and not re.fullmatch(QUOTED, text):
            raise Unreadable('If all this is one text, quote it. To compare text, write `< "m"`.')
        return value


def _refuse_error_value(text: str) -> None:
    if ERROR_VALUE.fullmatch(text):
        raise Unreadable("Its formula has no value. Mend it in a spreadsheet program, and save.")


def kind_of_values(values: Iterator[Any]) -> str | None:
    """The family that the values share, `any` if they share none, and None if there are none."""
    families = {FAMILIES[type(value)] for value in values if value is not None}
    return "any" if len(families) > 1 else next(iter(families), None)


def as_kind(value: Any, kind: str) -> Any:
    """A literal as an output of this kind holds it. Without a type, `4.9` is a float."""
    if type(value) is not Decimal or kind == "decimal":
        return value
    if kind == "int" and value != value.to_integral_value():
        raise Unreadable
    is_whole = kind == "int" or (kind != "float" and "." not in f"{value:f}")
    return int(value) if is_whole else float(value)
