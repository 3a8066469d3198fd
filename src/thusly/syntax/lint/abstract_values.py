"""The abstract domain of `type_flow`: the kinds of value that a place can hold, and which clash."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from types import NoneType
from typing import TypeAlias

from thusly.core.source import Span
from thusly.core.terms import Boxed, Key, Pattern, type_of
from thusly.syntax.records import TYPES, Record

RelationColumn: TypeAlias = tuple[Key, int]

NUMBERS = frozenset({"int", "float", "decimal", "number"})
_DATES = frozenset({"date", "datetime"})
_TYPES = {**TYPES, "none": (NoneType,)}
_WORDS = {"true": frozenset({"bool"}), "false": frozenset({"bool"}), "none": frozenset({"none"})}
_NUMERAL = re.compile(r"-?\d+(\.\d+)?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, slots=True)
class TypedValue:
    """The values of a typed field. `via` is the last untyped column that they passed through."""

    kind: str
    record: Record
    at: int
    via: RelationColumn | None = None

    @property
    def is_optional(self) -> bool:
        return self.record.optional[self.at]

    @property
    def shape(self) -> Hashable:
        return self.kind, self.is_optional


@dataclass(frozen=True, slots=True)
class WrittenValue:
    """A literal, and the kinds of field that it `resembles` a value of.

    It is not `sure` to be met where other arguments choose the row, as in a table of settings.
    """

    value: Pattern
    span: Span
    resembles: frozenset[str]
    via: RelationColumn | None = None
    sure: bool = True

    @property
    def type(self) -> type:
        return type_of(self.value)

    @property
    def shape(self) -> Hashable:
        return self.type, self.resembles, self.sure


Sample: TypeAlias = TypedValue | WrittenValue


@dataclass(frozen=True, slots=True)
class AbstractValues:
    """A set of values, as one sample of each shape. If `is_open`, there may be any others too."""

    samples: tuple[Sample, ...] = ()
    is_open: bool = False

    @classmethod
    def of(cls, samples: Iterable[Sample], is_open: bool = False) -> AbstractValues:
        shapes: dict[Hashable, Sample] = {}
        for sample in samples:
            shapes.setdefault(sample.shape, sample)
        return cls(tuple(shapes.values()), is_open)

    def __or__(self, other: AbstractValues) -> AbstractValues:
        return AbstractValues.of(self.samples + other.samples, self.is_open or other.is_open)

    def __and__(self, other: AbstractValues) -> AbstractValues:
        kept = [*filter(other.admits, self.samples), *filter(self.admits, other.samples)]
        return AbstractValues.of(kept, self.is_open and other.is_open)

    def admits(self, sample: Sample) -> bool:
        return self.is_open or any(_can_equal(sample, each) for each in self.samples)

    def through(self, column: RelationColumn) -> AbstractValues:
        return AbstractValues(
            tuple([replace(each, via=column) for each in self.samples]), self.is_open
        )

    def unsure(self) -> AbstractValues:
        samples = (
            replace(s, sure=False) if isinstance(s, WrittenValue) else s for s in self.samples
        )
        return AbstractValues.of(samples, self.is_open)


ANYTHING = AbstractValues(is_open=True)


def field_values(record: Record, at: int) -> AbstractValues | None:
    """What the field holds, if it has a type."""
    declared = record.field_types[at]
    kind = declared.simple
    if kind is None:
        return None
    return AbstractValues.of(
        TypedValue(each, record, at) for each in [kind, *["none"] * record.optional[at]]
    )


def written(value: Pattern, span: Span) -> WrittenValue:
    if value == "none" and re.search("['\"]none['\"]", span.text):
        return WrittenValue(
            value, span, frozenset()
        )  # In quotes it is text, even in an optional field.
    return WrittenValue(value, span, _resembled(value[1] if type(value) is Boxed else value))


def _resembled(value: object) -> frozenset[str]:
    if type(value) is str:
        if numeral := _NUMERAL.fullmatch(value):
            return NUMBERS - {"int"} if numeral[1] else NUMBERS
        if _DAY.match(value):
            with suppress(ValueError):
                datetime.fromisoformat(value)
                return _DATES if _DAY.fullmatch(value) else _DATES - {"date"}
        return _WORDS.get(value, frozenset())
    if type(value) in (int, float, Decimal):
        is_whole = type(value) is int or (type(value) is float and value.is_integer())
        return (NUMBERS if is_whole else NUMBERS - {"int"}) | {"text"}
    return frozenset({"text"} if isinstance(value, date | bool) else ())


def _can_equal(one: Sample, other: Sample) -> bool:
    if isinstance(one, WrittenValue):
        if isinstance(other, WrittenValue):
            return (one.type, one.resembles) == (other.type, other.resembles)
        return _can_equal(other, one)
    if isinstance(other, TypedValue):
        return not set(_TYPES[one.kind]).isdisjoint(_TYPES[other.kind])
    return other.type in _TYPES[one.kind] and not (one.is_optional and "none" in other.resembles)


def clash(holder: AbstractValues, others: AbstractValues) -> tuple[TypedValue, Sample] | None:
    """A field's value in `holder`, and a lookalike in `others` that nothing in `holder` equals."""
    fields = [each for each in holder.samples if isinstance(each, TypedValue)]
    strays = [each for each in others.samples if not holder.admits(each)] if fields else []
    is_apart = len(strays) == len(others.samples)
    for stray in strays:
        for field in fields:
            if isinstance(stray, TypedValue):
                if not others.is_open and _are_confused(field, stray, holder, others):
                    return field, stray
            elif field.kind in NUMBERS and any(_is_field(field, each) for each in others.samples):
                continue  # Beside the field's own values it is a start, as 0 is for a maximum.
            elif field.kind in stray.resembles and _is_meant(field.kind, stray.sure, is_apart):
                return field, stray
    return None


def _is_field(field: TypedValue, sample: Sample) -> bool:
    return isinstance(sample, TypedValue) and sample.kind == field.kind


def _is_meant(kind: str, is_sure: bool, is_apart: bool) -> bool:
    """Whether a lookalike is there to be matched. Numbers and `none` turn up in any table."""
    if kind == "text":
        return is_sure and is_apart
    return is_sure or is_apart or not (kind in NUMBERS or kind == "none")


def _are_confused(
    one: TypedValue, other: TypedValue, ones: AbstractValues, others: AbstractValues
) -> bool:
    """Whether two fields can be written alike, and share no value but an empty one."""
    kinds = {one.kind, other.kind}
    are_alike = (other.kind == "text" and one.kind != "none") or kinds <= NUMBERS or kinds <= _DATES
    shared = (ones & others).samples
    return are_alike and all(
        isinstance(each, TypedValue) and each.kind == "none" for each in shared
    )
