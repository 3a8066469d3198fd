"""From a table's written cells to a checked `Table`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from thusly.core.errors import Error, Problem, did_you_mean
from thusly.core.memory import checked
from thusly.core.numerals import decimal_of
from thusly.core.source import Span
from thusly.core.values import from_cell, show
from thusly.syntax.decisions.doubts import Doubt, contradiction, doubtful_cells
from thusly.syntax.decisions.hit_policies import output_rank
from thusly.syntax.decisions.literals import Notation, Unreadable
from thusly.syntax.decisions.model import (
    AGGREGATING,
    BY_OUTPUT_RANK,
    FAMILIES,
    NUMBER_KINDS,
    Alternatives,
    Column,
    DecisionRow,
    Interval,
    UnaryTest,
)
from thusly.syntax.decisions.table import Table
from thusly.syntax.decisions.unary_tests import (
    ANY,
    EMPTY_CELLS,
    CellReader,
    as_kind,
    kind_of_values,
)
from thusly.syntax.field_types import TYPES
from thusly.syntax.records import Record

_MOST_PROBLEMS = 20
_MOST_DOUBTS = 5


class WrittenCell(NamedTuple):
    """A cell's text, and its place."""

    text: str
    span: Span


class WrittenRow(NamedTuple):
    """A row's cells, from left to right."""

    cells: Sequence[WrittenCell]
    span: Span


@dataclass(slots=True)
class Grid:
    """A table's rows as text. `places` say which cells of a row each input, then output, has."""

    rows: list[WrittenRow]
    places: list[list[int]]
    notation: Notation
    warnings: list[Problem] = field(default_factory=list)

    def texts(self, column: int) -> set[str]:
        return {row.cells[at].text for row in self.rows for at in self.places[column]}


def declared_columns(record: Record) -> list[Column]:
    """The columns that a `decision` statement declares."""
    columns = []
    for name, kind in zip(record.fields, record.field_types, strict=True):
        values = [*map(from_cell, kind.choices)]
        if kind.form in ("list", "record") or not FAMILIES.keys() >= set(map(type, values)):
            hint = f"A column's type is one of {', '.join(TYPES)} and one_of([…])."
            raise Error(f"the column `{name}` cannot be of type {kind.name}", record.span, hint)
        allowed = None
        if values:
            points = (decimal_of(x) if FAMILIES[type(x)] == "number" else x for x in values)
            choices = Alternatives(tuple(map(Interval.of, points)))
            allowed = UnaryTest(", ".join(map(show, values)), (choices,))
        columns.append(Column(name, kind.simple or "any", kind, allowed))
    return columns


def evident_kind(grid: Grid, at: int, is_input: bool, is_optional: bool) -> str | None:
    """The kind that a column's cells have in common, or None if they do not show one."""
    texts = grid.texts(at).difference(EMPTY_CELLS)

    def values(kind: str) -> Iterator[Any]:
        reader = CellReader(grid.notation, kind, is_optional)
        for text in texts:
            if is_input:
                yield from (end for each in reader.test(text).intervals for end in each.ends)
            else:
                yield reader.output(text)

    if grid.notation.dialect == "sheet" and not any(text[0] in "'\"" for text in texts):
        with suppress(Unreadable):
            return kind_of_values(values("number"))
    with suppress(Unreadable):
        return kind_of_values(values("any"))
    return None


def of_kind(column: Column, kind: str | None) -> Column:
    """The column with this kind, which rules then give their literals too."""
    if kind is None:
        return column
    simple = kind if kind in TYPES and not column.type.choices else None
    return replace(column, kind=kind, type=replace(column.type, simple=simple))


class TableBuilder:
    """Reads a grid's cells by the types of its columns, and collects their mistakes."""

    def __init__(self, name: str, policy: str, grid: Grid, span: Span) -> None:
        self.name = name
        self.policy = policy
        self.grid = grid
        self.span = span
        self.is_dmn = grid.notation.dialect == "feel"
        self.problems: list[Problem] = []

    def table(self, columns: Sequence[Column], input_count: int) -> Table:
        inputs, outputs = tuple(columns[:input_count]), tuple(columns[input_count:])
        self._check_policy(outputs)
        cells = [self._cells(column, at, at < input_count) for at, column in enumerate(columns)]
        if self.problems:
            problems = sorted(self.problems, key=lambda each: (each.line or 0, each.column or 0))
            raise Error.of(problems[:_MOST_PROBLEMS])
        rows = tuple(
            DecisionRow(number, values[:input_count], values[input_count:], written.span)
            for number, (written, values) in enumerate(
                zip(self.grid.rows, zip(*cells, strict=True), strict=True), 1
            )
        )
        defaults, warnings = self._defaults(outputs), tuple(self.grid.warnings)
        return Table(
            self.name,
            self.policy,
            inputs,
            outputs,
            rows,
            defaults,
            self.span,
            self.is_dmn,
            warnings,
        )

    def _check_policy(self, outputs: Sequence[Column]) -> None:
        policy, kind = self.policy, outputs[0].kind
        if policy in AGGREGATING and len(outputs) > 1:
            hint = "Make a table for each, or use `collect`."
            raise Error(f"`{policy}` takes one output, not {len(outputs)}", self.span, hint)
        is_amount = kind in NUMBER_KINDS or (kind == "duration" and policy != "count")
        if policy in ("sum", "count") and not is_amount and self.grid.rows:
            raise Error(f"`{policy}` gives a number, but its output is {kind}", self.span)
        if policy in ("min", "max") and kind in ("any", "bool") and self.grid.rows:
            raise Error(f"`{policy}` needs outputs that have an order", self.span)
        if policy in BY_OUTPUT_RANK and not any(column.allowed for column in outputs):
            message = f"`{policy}` ranks the rows by the values that an output lists, and none does"
            if not self.is_dmn:
                hint = f"List them, the highest first: `{outputs[0].name}: one_of([high, low])`."
                raise Error(message, self.span, hint)
            hint = "The rows are taken in their own order. Give an output its `outputValues`."
            self.grid.warnings.append(Problem.at(self.span, message, hint, "warning"))

    def _defaults(self, outputs: Sequence[Column]) -> tuple[Any, ...] | None:
        if all(column.type.default is None for column in outputs):
            return None
        cells = []
        for column in outputs:
            if column.type.when_missing is None:
                hint = "When no row fits, the table gives every output. Give each a default."
                raise Error(f"the output `{column.name}` has no default", self.span, hint)
            cells.append(column.type.when_missing)
        return tuple(map(from_cell, cells))

    def _cells(self, column: Column, at: int, is_input: bool) -> list[Any]:
        if self.policy == "count" and not is_input:
            # Only the rows are counted, so their outputs may be anything.
            return [row.cells[self.grid.places[at][0]].text for row in self.grid.rows]
        reader = CellReader(self.grid.notation, column.kind, column.type.optional)
        known: dict[str, Any] = {}
        values = []
        doubts: list[tuple[WrittenCell, Doubt]] = []
        for number, row in enumerate(checked(self.grid.rows), 1):
            parts = []
            for cell in map(row.cells.__getitem__, self.grid.places[at]):
                if cell.text not in known:
                    known[cell.text] = self._read(reader, column, number, cell, is_input)
                parts.append(known[cell.text])
            values.append(parts[0] if len(parts) == 1 else _all_of(parts))
            if parts[1:] and (doubt := contradiction(parts)):
                doubts.append((cell, doubt))
        if is_input and not self.is_dmn:
            self._warn(column, at, known, doubts)
        if is_input and column.kind in ("datetime", "time", "any"):
            tests = [*known.values(), column.allowed or ANY]
            ends = [end for test in tests for each in test.intervals for end in each.ends]
            if len({end.tzinfo is None for end in ends if hasattr(end, "tzinfo")}) > 1:
                message = f"only some times in the column `{column.name}` have a time zone"
                raise Error(message, self.span, "Give one to all of them, or to none.")
        return values

    def _warn(
        self,
        column: Column,
        at: int,
        tests: dict[str, UnaryTest],
        doubts: list[tuple[WrittenCell, Doubt]],
    ) -> None:
        """Report these doubts, and those about single cells, each where its text first stands."""
        by_text = dict(doubtful_cells(column, tests))
        for row in self.grid.rows if by_text else ():
            for cell in map(row.cells.__getitem__, self.grid.places[at]):
                if cell.text in by_text:
                    doubts.append((cell, by_text.pop(cell.text)))
        for cell, (effect, hint) in doubts[:_MOST_DOUBTS]:
            shown = " ".join(cell.text.split())
            message = f"`{shown:.60}` in the column `{column.name}` of `{self.name}` {effect}"
            self.grid.warnings.append(Problem.at(cell.span, message, hint, "warning"))

    def _read(
        self, reader: CellReader, column: Column, number: int, cell: WrittenCell, is_input: bool
    ) -> Any:
        place = f"in row {number:,}, column `{column.name}`, of `{self.name}`"
        try:
            if is_input:
                test = reader.test(cell.text)
                for each in () if self.is_dmn else test.intervals:
                    if each.is_point and each.low is not None:
                        _require_allowed(column, each.low)
                return test
            return self._output(reader, column, cell, place)
        except Unreadable as mistake:
            shown = f"`{cell.text:.60}`" if cell.text else "the empty cell"
            hint = mistake.hint or reader.forms(is_input)
            self.problems.append(Problem.at(cell.span, f"cannot read {shown} {place}", hint))
            return ANY

    def _output(self, reader: CellReader, column: Column, cell: WrittenCell, place: str) -> Any:
        kind = column.type
        if cell.text not in EMPTY_CELLS:
            value = reader.output(cell.text)
        elif self.is_dmn:
            value = None
        elif kind.when_missing is not None:
            value = from_cell(kind.when_missing)
        else:
            mend = f"`{column.name}: optional({kind.name or 'any'})`"
            raise Unreadable(f"An output needs a value. If it may be empty, declare {mend}.")
        if value is None:
            if self.policy in AGGREGATING:
                raise Unreadable(f"Under `{self.policy}`, each row needs an output.")
            return None
        if not self.is_dmn:
            _require_allowed(column, value)
            if kind.choices:
                return from_cell(kind.choices[output_rank(column, value)])
            return as_kind(value, column.kind)
        if not _is_allowed(column, value):
            message = f"`{cell.text:.60}` {place} is not among the output's allowed values"
            self.grid.warnings.append(Problem.at(cell.span, message, None, "warning"))
        return value


def _is_allowed(column: Column, value: Any) -> bool:
    if column.allowed is None:
        return True
    is_listed = output_rank(column, value) < len(column.allowed.intervals)
    return is_listed != column.allowed.parts[0].is_negated


def _require_allowed(column: Column, value: Any) -> None:
    if column.allowed and not _is_allowed(column, value):
        names = [each for each in column.type.choices if type(each) is str]
        hint = did_you_mean(str(value), names)
        raise Unreadable(hint or f"The column's values are {column.allowed.text:.200}.")


def _all_of(tests: Sequence[UnaryTest]) -> UnaryTest:
    text = " and ".join(test.text for test in tests if test.parts)
    return UnaryTest(text, tuple(part for test in tests for part in test.parts)) if text else ANY
