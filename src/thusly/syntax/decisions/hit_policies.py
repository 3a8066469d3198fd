"""Deciding: from a table's inputs to the rows that win, and to its outputs, by its hit policy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, reduce
from typing import Any

from thusly.core.cells import Cell, Struct
from thusly.core.errors import Error, did_you_mean
from thusly.core.functions import FUNCTIONS
from thusly.core.numerals import decimal_of
from thusly.core.values import from_cell, to_cell
from thusly.syntax.conditions import Lookup
from thusly.syntax.decisions.index import RowIndex
from thusly.syntax.decisions.model import (
    BY_OUTPUT_RANK,
    FAMILIES,
    Column,
    DecisionRow,
    Interval,
    TableLogic,
    named_values,
    row_name,
)
from thusly.syntax.decisions.regions import FOREIGN, MISSING, Axis
from thusly.syntax.field_types import Misfit, is_gap

FIRST_WINS = ("first", "priority", "min", "max")
"""The policies under which the first row that fits wins, once the rows are in their order."""

Values = Sequence[Any]


class Decider:
    """A table with its index. `rows` are in the order in which they win, and `boxes` with them."""

    def __init__(self, table: TableLogic) -> None:
        self.table = table
        self.rows = sorted(table.rows, key=_rank(table), reverse=table.policy == "max")
        self.axes = [
            Axis(column, {id(row.tests[at]): row.tests[at] for row in self.rows}.values())
            for at, column in enumerate(table.inputs)
        ]
        self.boxes = [[*map(Axis.runs, self.axes, row.tests)] for row in self.rows]
        self._index = RowIndex(self.boxes, [axis.size for axis in self.axes])
        self._first_wins = table.policy in FIRST_WINS

    def regions(self, inputs: Values) -> list[int]:
        regions = []
        for axis, value in zip(self.axes, inputs):  # noqa: B905
            try:
                region = axis.locators[type(value)](value)
            except (KeyError, TypeError, ArithmeticError):
                region = self._converted(axis, value)
            if not axis.is_allowed[region]:
                region = self._converted(axis, value)
            regions.append(region)
        return regions

    def fitting(self, inputs: Values) -> list[DecisionRow]:
        """Every row that fits, whatever the policy."""
        return [self.rows[at] for at in self._index.all(self.regions(inputs))]

    def winners(self, inputs: Values) -> list[DecisionRow]:
        """The rows that the result comes from."""
        if self._first_wins:
            at = self._index.first(self.regions(inputs))
            return [] if at is None else [self.rows[at]]
        rows, policy = self.fitting(inputs), self.table.policy
        if len(rows) > 1 and policy in ("unique", "any"):
            for other in rows[1:]:
                if policy == "unique" or other.outputs != rows[0].outputs:
                    raise self._clash(rows[0], other, inputs)
            return rows[:1]
        return rows

    def outputs(self, winners: list[DecisionRow]) -> list[tuple[Any, ...]]:
        """The results: one at most, unless the policy lists them."""
        table = self.table
        if not winners:
            return [] if table.defaults is None else [table.defaults]
        if table.policy == "count":
            kind = {"decimal": Decimal, "float": float}.get(table.outputs[0].kind, int)
            return [(kind(len(winners)),)]
        if table.policy == "sum":
            return [(reduce(FUNCTIONS["+", 2], [row.outputs[0] for row in winners]),)]
        return [row.outputs for row in winners]

    def output_cells(self, inputs: Sequence[Cell]) -> list[Struct]:
        """As the engines call it."""
        winners = self.winners([*map(from_cell, inputs)])
        if winners and self.table.policy not in ("count", "sum"):
            return [self._cells[row.number - 1] for row in winners]
        return [*map(_as_cell, self.outputs(winners))]

    @cached_property
    def _cells(self) -> list[Struct]:
        return [_as_cell(row.outputs) for row in self.table.rows]

    def _converted(self, axis: Axis, value: Any) -> int:
        """The region of a value that must first be made to fit its column, or else an error."""
        column, kind = axis.column, axis.column.type
        try:
            fitted = _fitted(column, value)
            if type(fitted) in axis.locators:
                region = axis.locators[type(fitted)](fitted)
            else:
                region = FOREIGN if column.kind == "any" else MISSING
            if axis.is_allowed[region] and (region != MISSING or fitted is None):
                return region
            misfit = kind.misfit(value, (column.name,))
            if column.allowed and not kind.choices and region != MISSING:
                names = [x.low for x in column.allowed.intervals if type(x.low) is str]
                complaint = f"must be in `{column.allowed.text:.80}`, not {value!r:.60}"
                misfit = Misfit((), complaint, did_you_mean(str(value), names))
            elif kind.name is None:
                misfit = Misfit((), f"must be {column.kind}, not {value!r:.60}")
        except Misfit as refusal:
            misfit = refusal
        except (TypeError, ArithmeticError):
            hint = "Give both a time zone, or neither." if hasattr(value, "tzinfo") else None
            misfit = Misfit((), f"cannot be compared with its cells: it is {value!r:.60}", hint)
        table = self.table
        place = f"The table is at {table.span.file}:{table.span.line}."
        raise Error(
            f"the input `{column.name}` of `{table.name}` {misfit.complaint}",
            hint=f"{place} {misfit.hint}" if misfit.hint else place,
        )

    def _clash(self, one: DecisionRow, other: DecisionRow, inputs: Values) -> Error:
        table = self.table
        rule = "allows one" if table.policy == "unique" else "needs them to agree"
        return Error(
            f"{row_name(one)} and {row_name(other)} of `{table.name}` both fit "
            f"({named_values(table.inputs, inputs)}), but `{table.policy}` {rule}",
            other.span,
            "Make the rows exclude each other, or use `first`. `thusly check` finds overlaps.",
        )


def _fitted(column: Column, value: Any) -> Any:
    if is_gap(value) and column.type.when_missing is None:
        return None
    if column.kind == "int" and type(value) in (float, Decimal):
        with suppress(ValueError, ArithmeticError):
            if value == int(value):
                return int(value)
    return from_cell(column.type.cell_of(value, (column.name,)))


def _as_cell(outputs: Values) -> Struct:
    return Struct(Lookup.OUTPUTS, tuple(map(to_cell, outputs)))


def _rank(table: TableLogic) -> Callable[[DecisionRow], Any]:
    if table.policy in ("min", "max"):
        return lambda row: row.outputs[0]
    if table.policy not in BY_OUTPUT_RANK:
        return lambda row: 0
    return lambda row: [*map(output_rank, table.outputs, row.outputs)]


def output_rank(column: Column, value: Any) -> int:
    """The place of the first allowed value that it is. One that is not allowed comes after all."""
    intervals = column.allowed.intervals if column.allowed else []
    value = decimal_of(value) if type(value) in (int, float) else value
    return next((at for at, each in enumerate(intervals) if _has(each, value)), len(intervals))


def _has(interval: Interval, value: Any) -> bool:
    low, high, includes_low, includes_high = interval
    if value is None or not interval.ends:
        return value is None and not interval.ends
    return bool(
        FAMILIES[type(value)] == FAMILIES[type(interval.ends[0])]
        and (low is None or low < value or (includes_low and low == value))
        and (high is None or value < high or (includes_high and value == high))
    )
