"""A decision table, and one decision by it, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from thusly.results.values import json_value


@dataclass(frozen=True, slots=True)
class TableColumn:
    """An input or an output. `allowed` is the text of the values that it may have, if listed."""

    name: str
    type: str
    allowed: str | None

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "type": self.type, "allowed": self.allowed}


@dataclass(frozen=True, slots=True)
class TableRow:
    """A row, numbered from 1: the text of each input's cell, and the value of each output."""

    number: int
    tests: tuple[str, ...]
    outputs: tuple[Any, ...]
    file: str
    line: int

    def to_json(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "tests": list(self.tests),
            "outputs": [*map(json_value, self.outputs)],
            "file": self.file,
            "line": self.line,
        }


@dataclass(frozen=True, slots=True)
class DecisionTable:
    """A decision table. `defaults` are its outputs when no row fits, if it has any."""

    name: str
    policy: str
    inputs: tuple[TableColumn, ...]
    outputs: tuple[TableColumn, ...]
    rows: tuple[TableRow, ...]
    defaults: tuple[Any, ...] | None
    file: str
    line: int

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "policy": self.policy,
            "inputs": [column.to_json() for column in self.inputs],
            "outputs": [column.to_json() for column in self.outputs],
            "rows": [row.to_json() for row in self.rows],
            "defaults": self.defaults and [*map(json_value, self.defaults)],
            "file": self.file,
            "line": self.line,
        }


@dataclass(frozen=True, slots=True)
class Decision:
    """What `Program.decide` gives, as `value`, with the rows that it comes from.

    `fitting` also has the rows that fit and lost. `because` are the decisions that gave inputs.
    """

    table: str
    inputs: dict[str, Any]
    value: Any
    rows: tuple[TableRow, ...]
    fitting: tuple[TableRow, ...]
    because: tuple[Decision, ...] = ()

    def to_json(self) -> dict[str, Any]:
        def fields(values: dict[str, Any]) -> dict[str, Any]:
            return {name: json_value(value) for name, value in values.items()}

        value = self.value
        return {
            "table": self.table,
            "inputs": fields(self.inputs),
            "value": [*map(fields, value)] if type(value) is list else value and fields(value),
            "rows": [row.to_json() for row in self.rows],
            "fitting": [row.number for row in self.fitting],
            "because": [each.to_json() for each in self.because],
        }
