"""A checked decision table, in the terms of DMN (OMG, Decision Model and Notation, clause 8)."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from thusly.core.errors import Problem
from thusly.core.source import Span
from thusly.core.values import show
from thusly.syntax.field_types import FieldType

SINGLE_HIT = ("unique", "any", "first", "priority")
LISTING = ("collect", "rule_order", "output_order")
AGGREGATING = ("sum", "min", "max", "count")
POLICIES = (*SINGLE_HIT, *LISTING, *AGGREGATING)
BY_OUTPUT_RANK = ("priority", "output_order")

NUMBER_KINDS = ("int", "float", "decimal", "number")
FAMILIES: dict[type, str] = {
    **dict.fromkeys((int, float, Decimal), "number"),
    str: "text",
    bool: "bool",
    date: "date",
    datetime: "datetime",
    time: "time",
    timedelta: "duration",
}
"""Values of one family can be compared. A column's kind is a family, a kind of number or `any`."""


class Interval(NamedTuple):
    """The values from `low` to `high`. An end that is None and not included is unbounded."""

    low: Any
    high: Any
    includes_low: bool = True
    includes_high: bool = True

    @classmethod
    def of(cls, value: Any) -> Interval:
        """One value, which may be None, the missing value."""
        return cls(value, value)

    @property
    def is_point(self) -> bool:
        return self.includes_low and self.includes_high and self.low == self.high

    @property
    def ends(self) -> list[Any]:
        return [end for end in (self.low, self.high) if end is not None]


class Alternatives(NamedTuple):
    """A value is in one of the intervals or, if `is_negated`, in none."""

    intervals: tuple[Interval, ...]
    is_negated: bool = False


class UnaryTest(NamedTuple):
    """An input cell. All its `parts` must hold, so `-` has none.

    It has several where a table tests one input in several columns.
    """

    text: str
    parts: tuple[Alternatives, ...]

    @property
    def intervals(self) -> list[Interval]:
        return [interval for part in self.parts for interval in part.intervals]


class Feed(NamedTuple):
    """The output of another table, which gives an input its value."""

    table: str
    output: str


@dataclass(frozen=True, slots=True)
class Column:
    """An input or an output. `allowed` limits its values, and lists them by priority."""

    name: str
    kind: str
    type: FieldType
    allowed: UnaryTest | None = None
    path: tuple[str, ...] = ()
    """Where a nested input is, as `Applicant.age` is."""
    feed: Feed | None = None


class DecisionRow(NamedTuple):
    """A row, which DMN calls a rule. `number` counts from 1."""

    number: int
    tests: tuple[UnaryTest, ...]
    outputs: tuple[Any, ...]
    span: Span


@dataclass(frozen=True, eq=False)
class TableLogic:
    """What a table says. `defaults` are its outputs when no row fits, if it has any."""

    name: str
    policy: str
    inputs: tuple[Column, ...]
    outputs: tuple[Column, ...]
    rows: tuple[DecisionRow, ...]
    defaults: tuple[Any, ...] | None
    span: Span
    is_dmn: bool = False
    """Then a gap is looked for among values that are not null, and null is never assumed."""
    warnings: tuple[Problem, ...] = ()


def named_values(columns: tuple[Column, ...], values: Any) -> str:
    """As a rule writes them: `country: de, weight: 2`."""
    pairs = zip(columns, values, strict=True)
    return ", ".join(f"{show(column.name)}: {show(value):.60}" for column, value in pairs)


def row_name(row: DecisionRow) -> str:
    return f"row {row.number:,} ({row.span.file}:{row.span.line})"
