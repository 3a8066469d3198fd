"""Replies to a consultation's questions: reading a typed line, and checking a value."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from thusly.api.rows import field_cell, ground_cell
from thusly.core.cells import Cell
from thusly.core.durations import parse_duration
from thusly.core.errors import Error, did_you_mean
from thusly.core.sheets import dates, numbers
from thusly.core.terms import key_of
from thusly.core.values import from_cell
from thusly.results.question import QuestionKind
from thusly.syntax.analysis.askables import Expectation, expectation
from thusly.syntax.model import Rules
from thusly.syntax.vocabulary import Askable, in_prose, listed

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("yes", "y", "true"), True),
    **dict.fromkeys(("no", "n", "false", "none"), False),
    **dict.fromkeys(("unknown", "don't know", "dont know"), None),
}
_NUMBER_TYPES = ("int", "float", "decimal")
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,100}(\.[0-9]{1,100})?")


class ReplyType:
    """The replies that one askable takes, by its choices, its field's type or the rules' tests."""

    def __init__(self, rules: Rules, askable: Askable) -> None:
        key, self._column = key_of(askable.goal), askable.column
        self._record = rules.records.get(key)
        self._choices: tuple[Cell, ...] = ()
        self._type: str | None = None
        self._expected = Expectation(frozenset(), False, False)
        self.kind: QuestionKind = "yes_no"
        if askable.wanted is None:
            return
        self._choices = askable.choices or ()
        if self._column is not None:
            self._expected = expectation(rules, (key, self._column))
            if self._record is not None:
                field = self._record.field_types[self._column]
                self._type, self._choices = field.simple, self._choices or tuple(field.choices)
        self._takes_words = self._type in (None, "text", "any")
        is_number = self._expected.is_number and not self._expected.words and self._type is None
        self.kind = "number" if is_number or self._type in _NUMBER_TYPES else "value"
        self.kind = "choice" if self._choices else self.kind

    @property
    def choices(self) -> list[Any]:
        return [from_cell(choice) for choice in self._choices]

    def read(self, line: str) -> Any:
        """A typed line as True, False, None or a value. Letter case and a full stop may differ."""
        text = line.strip().removesuffix(".").strip()
        if self.kind != "yes_no":
            words = sorted(self._expected.words) if self._takes_words else []
            for spelling in (in_prose, lambda value: _loosely(in_prose(value))):
                for value in self.choices or words:
                    if spelling(value) in (spelling(line.strip()), spelling(text)):
                        return value
        if text.lower() in _WORDS:
            answer = _WORDS[text.lower()]
        elif self.kind == "yes_no" or not text:
            raise self._refusal(text)
        else:
            answer = self._value(text, line.strip())
        self.cell(answer)
        return answer

    def checked(self, answer: Any) -> Any:
        """A reply from Python. Text is read as typed, unless the question is open to any text."""
        is_open = self.kind == "value" and self._takes_words and not self._expected.is_computed
        return self.read(answer) if isinstance(answer, str) and not is_open else answer

    def cell(self, answer: Any) -> Cell | None:
        """The value that a reply gives, if it gives one. A reply that does not fit is an error."""
        if self.kind == "yes_no":
            if answer is not None and type(answer) is not bool:
                raise self._refusal(answer)
            return None
        if type(answer) is bool and self._type != "bool":
            word = "yes" if answer else "no"
            if word in (self._choices or self._expected.words):
                return word
            if answer:
                raise self._refusal(word)
            return None
        if answer is None:
            return None
        is_number = isinstance(answer, int | float | Decimal) and Decimal(answer).is_finite()
        if self.kind == "number" and not is_number:
            raise self._refusal(answer)
        if self._record is None or self._column is None:
            cell = ground_cell(answer)
        else:
            cell = field_cell(self._record, self._column, answer)
        if self._choices and cell not in self._choices:
            equal = [each for each in self._choices if is_number and from_cell(each) == answer]
            if not equal:
                raise self._refusal(answer)
            return equal[0]
        return cell

    def _value(self, text: str, whole: str) -> Any:
        if self._type == "text":
            return whole
        if self._type in (None, "any", *_NUMBER_TYPES) and (number := _number(text)) is not None:
            if self._type == "decimal":
                return number
            is_whole = number == number.to_integral_value()
            return int(number) if is_whole and self._type != "float" else float(number)
        is_computed = self._expected.is_computed and self._type is None
        if self.kind == "value" and (is_computed or not self._takes_words):
            if (time := _time(text, self._type)) is not None:
                return time
            if not (self._expected.words and self._takes_words):
                raise self._refusal(text)
        return text if self.kind != "value" else whole

    def _refusal(self, answer: Any) -> Error:
        shown = f"`{answer!s:.40}`" if answer != "" else "an empty line"
        if self.kind == "yes_no":
            return Error(f"{shown} is not yes, no or unknown")
        if self.kind == "choice":
            names = [in_prose(choice) for choice in self.choices]
            hint = did_you_mean(str(answer), names) or "If it is none of them, reply no."
            return Error(f"{shown} is not one of {listed(names, 'or')}", hint=hint)
        hint = "Reply no if there is none, or unknown."
        if self.kind == "number":
            return Error(f"{shown} is not a number", hint=f"Give digits, as in 42 or 2.5. {hint}")
        wanted = self._type or ("number or date" if self._expected.is_computed else "value")
        example = "Write a date as 2026-01-31. " * ("date" in wanted)
        return Error(f"{shown} is not a {wanted}", hint=example + hint)


def _loosely(text: str) -> str:
    return " ".join(text.strip("'\"").replace("_", " ").casefold().split())


def _number(text: str) -> Decimal | None:
    if _PLAIN_NUMBER.fullmatch(text):
        return Decimal(text)
    found = set(numbers.readings(text).values())
    if len(found) > 1:
        shown = listed([in_prose(each) for each in sorted(found)], "or")
        raise Error(f"`{text:.40}` may be {shown}", hint="Leave out the thousands separator.")
    return found.pop() if found else None


def _time(text: str, kind: str | None) -> date | datetime | timedelta | None:
    if kind == "duration":
        with suppress(ValueError, ArithmeticError):
            return parse_duration(text)
        return None
    found = set(dates.readings(text).values())
    if len(found) > 1:
        raise Error(f"`{text:.40}` may be either of two days", hint="Write it as 2026-01-31.")
    for moment in found:
        is_day = kind != "datetime" and moment.time() == datetime.min.time()
        return moment.date() if is_day else moment
    return None
