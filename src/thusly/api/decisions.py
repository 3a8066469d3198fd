"""A program's decision tables, called from Python with a mapping of inputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

from thusly.api.containers import is_model
from thusly.core.errors import Error, did_you_mean, is_slip
from thusly.core.values import from_cell
from thusly.results.decision_table import Decision, DecisionTable, TableColumn, TableRow
from thusly.syntax.decisions.model import LISTING, Column, DecisionRow
from thusly.syntax.decisions.table import Table
from thusly.syntax.field_types import plain_name

_ABSENT = object()


class Decisions:
    """The tables by name. One whose inputs come from other tables decides those first."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._tables = tables
        self._names = {
            name: ([x.name for x in table.inputs], [x.name for x in table.outputs])
            for name, table in tables.items()
        }

    def decide(self, name: str, inputs: Mapping[str, Any]) -> Any:
        table = self._table(name)
        try:
            # Not for any mapping, as one with defaults would make up what is missing.
            values = [inputs[x] for x in self._names[name][0]] if type(inputs) is dict else None
        except KeyError:
            values = None
        if values is None:
            *_, (_, values, winners) = self._steps(table, inputs)
            return self._value(table, winners)
        return self._value(table, table.decider.winners(values))

    def decision(self, name: str, inputs: Mapping[str, Any]) -> Decision:
        made: dict[str, Decision] = {}
        for table, values, winners in self._steps(self._table(name), inputs):
            feeders = dict.fromkeys(x.feed.table for x in table.inputs if x.feed)
            made[table.name] = Decision(
                table.name,
                dict(zip(self._names[table.name][0], values, strict=True)),
                self._value(table, winners),
                tuple(map(_plain_row, winners)),
                tuple(map(_plain_row, table.decider.fitting(values))),
                tuple(made[each] for each in feeders if each in made),
            )
        return made[name]

    @cached_property
    def plain(self) -> dict[str, DecisionTable]:
        return {name: _plain_table(table) for name, table in self._tables.items()}

    def _table(self, name: str) -> Table:
        try:
            return self._tables[name]
        except (KeyError, TypeError):
            known = f"The tables are {', '.join(self._tables)}." if self._tables else None
            hint = did_you_mean(str(name), self._tables) or known
            raise Error(f"there is no decision table `{name}`", hint=hint) from None

    def _value(self, table: Table, winners: list[DecisionRow]) -> Any:
        names, results = self._names[table.name][1], table.decider.outputs(winners)
        if table.policy in LISTING:
            return [dict(zip(names, result, strict=True)) for result in results]
        return dict(zip(names, results[0], strict=True)) if results else None

    def _steps(
        self, last: Table, inputs: Mapping[str, Any]
    ) -> Iterator[tuple[Table, list[Any], list[DecisionRow]]]:
        """Each table that is needed, with its inputs and its winning rows. `last` comes last."""
        if not isinstance(inputs, Mapping):
            example = ", ".join(f'"{column.name}": …' for column in last.inputs[:2])
            message = f"the inputs are a mapping, as in {{{example}}}, not {inputs!r:.40}"
            raise Error(message, hint="Give `vars(inputs)`." if is_model(inputs) else None)
        feeders: dict[str, set[str]] = {}
        waiting = [last.name]
        for name in waiting:
            if name not in feeders:
                columns = self._tables[name].inputs
                feeders[name] = {
                    x.feed.table for x in columns if x.feed and _given(x, inputs) is _ABSENT
                }
                waiting += feeders[name]
        results: dict[str, Any] = {}
        for name in TopologicalSorter(feeders).static_order() if waiting[1:] else waiting:
            table = self._tables[name]
            values = [_input(table, column, inputs, results) for column in table.inputs]
            winners = table.decider.winners(values)
            if table is not last:
                results[name] = self._value(table, winners) or {}
            yield table, values, winners


def _given(column: Column, inputs: Mapping[str, Any]) -> Any:
    if column.name in inputs:
        return inputs[column.name]
    value: Any = inputs
    for part in column.path or (column.name,):
        if value is None:
            return None
        is_mapping = isinstance(value, Mapping)
        value = value.get(part, _ABSENT) if is_mapping else getattr(value, part, _ABSENT)
        if value is _ABSENT:
            break
    return value


def _input(table: Table, column: Column, inputs: Mapping[str, Any], results: dict[str, Any]) -> Any:
    if (value := _given(column, inputs)) is not _ABSENT:
        return value
    if column.feed:
        return results[column.feed.table].get(column.feed.output)
    names = [each.name for each in table.inputs]
    spare = [name for name in inputs if isinstance(name, str) and name not in names]
    plain = plain_name(column.name)
    near = next((x for x in spare if plain_name(x) == plain or is_slip(x, column.name)), None)
    if column.type.when_missing is not None and not near and not table.is_dmn:
        return from_cell(column.type.when_missing)
    hint = f"Its inputs are {', '.join(names)}.{' For null, give None.' * table.is_dmn}"
    hint = f"There is a `{near}`. Did you mean `{column.name}`?" if near else hint
    raise Error(f"the input `{column.name}` of `{table.name}` is missing", hint=hint)


def _plain_row(row: DecisionRow) -> TableRow:
    tests = tuple(test.text for test in row.tests)
    return TableRow(row.number, tests, row.outputs, row.span.file, row.span.line)


def _plain_table(table: Table) -> DecisionTable:
    inputs, outputs = (
        tuple(TableColumn(x.name, x.kind, x.allowed.text if x.allowed else None) for x in columns)
        for columns in (table.inputs, table.outputs)
    )
    rows, span = tuple(map(_plain_row, table.rows)), table.span
    return DecisionTable(
        table.name, table.policy, inputs, outputs, rows, table.defaults, span.file, span.line
    )
