"""Why a decision table gives its outputs, or does not: the winning row, or the nearest one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from thusly.core.cells import Cell, Struct, key_of_cell
from thusly.core.values import from_cell, show, to_cell
from thusly.explain.nodes import ProofNode, arguments_of, is_unbound
from thusly.explain.phrasing import counted, fact_label
from thusly.explain.why_not.lookalikes import mismatch
from thusly.syntax.decisions.model import LISTING, DecisionRow, named_values
from thusly.syntax.decisions.regions import contains
from thusly.syntax.model import Rules

_ROWS_SHOWN = 1_000


def is_table_goal(rules: Rules, goal: Cell) -> bool:
    key = key_of_cell(goal)
    return key[0] in rules.tables and rules.tables[key[0]].record.key == key


def table_step(rules: Rules, goal: Cell, holds: bool, position: object = None) -> ProofNode:
    """The step for a call of a table, whose inputs are known. Its outputs need not be.

    `position` tells apart rows that fit and have the same outputs.
    """
    return (
        _TableCall(rules, goal).proof(position=position)
        if holds
        else _TableCall(rules, goal).failure()
    )


class _TableCall:
    """One call of a table: its inputs, the outputs that are `wanted`, and the rows that win."""

    def __init__(self, rules: Rules, goal: Cell) -> None:
        self.rules = rules
        self.goal = goal
        self.table = rules.tables[key_of_cell(goal)[0]]
        self.decider = self.table.decider
        cells, count = arguments_of(goal), len(self.table.inputs)
        self.given, self.wanted = cells[:count], cells[count:]
        self.inputs = [*map(from_cell, self.given)]
        self.regions = self.decider.regions(self.inputs)
        self.winners = self.decider.winners(self.inputs)

    def proof(self, outputs: Sequence[Any] | None = None, position: object = None) -> ProofNode:
        """Of the wanted outputs, or of these."""
        table, goal = self.table, self.goal
        if outputs is not None:
            goal = Struct(table.name, (*self.given, *map(to_cell, outputs)))
        if not self.winners:
            return self._node(True, "table", goal, [], "the default, as no row fits", None)
        if table.policy in ("sum", "count"):
            rows = [self._row(row, True) for row in self.winners[:_ROWS_SHOWN]]
            note = f"the {table.policy} over {counted(len(self.winners), 'row')}"
            return self._node(True, "table", goal, rows, note, None)
        giving = (row for row in self.winners if outputs is None and self._is_wanted(row.outputs))
        row = self.winners[position] if type(position) is int else next(giving, self.winners[0])
        return self._node(True, "row", goal, self._cells(row), f"row {row.number:,}", row)

    def failure(self) -> ProofNode:
        table = self.table
        rows = [row for row in table.rows if self._is_wanted(row.outputs)]
        results = self.decider.outputs(self.winners)
        if not results:
            if not table.rows:
                return self._node(False, "table", self.goal, [], "it has no rows", None)
            row = self._nearest(rows or table.rows)
            note = f"no row fits; the nearest is row {row.number:,}"
            return self._node(False, "table", self.goal, self._cells(row), note, row)
        parts = []
        if rows and table.policy not in ("sum", "count"):
            nearest = self._nearest(rows)
            parts.append(self._row(nearest, False))
            if all(cell.holds for cell in parts[0].parts):
                parts[
                    0
                ].note = f"it fits, but row {self.winners[0].number:,} wins by `{table.policy}`"
        if table.policy in LISTING and self.winners:
            parts += [self._row(row, True) for row in self.winners[:_ROWS_SHOWN]]
            note = "no row that fits gives this"
        else:
            parts.append(self.proof(results[0]))
            note = f"it gives {named_values(table.outputs, results[0])} instead"
            if types := mismatch(zip(map(to_cell, results[0]), self.wanted, strict=True)):
                note += f", and {types}"
        return self._node(False, "table", self.goal, parts, note, None)

    def _is_wanted(self, outputs: Sequence[Any]) -> bool:
        pairs = zip(self.wanted, outputs, strict=True)
        return all(is_unbound(cell) or cell == to_cell(value) for cell, value in pairs)

    def _fits(self, row: DecisionRow) -> list[bool]:
        parts = zip(self.decider.axes, row.tests, self.regions, strict=True)
        return [contains(axis.runs(test), region) for axis, test, region in parts]

    def _nearest(self, rows: Sequence[DecisionRow]) -> DecisionRow:
        """Fewest cells fail; then they are ranges and not names; then those ranges are closest."""

        def distance(row: DecisionRow) -> tuple[int, int, int]:
            failed = names = steps = 0
            for axis, test, region in zip(self.decider.axes, row.tests, self.regions, strict=True):
                if not contains(runs := axis.runs(test), region):
                    failed += 1
                    if any(type(end) in (str, bool) for x in test.intervals for end in x.ends):
                        names += 1
                    else:
                        gaps = (max(start - region, region - stop + 1) for start, stop in runs)
                        steps += min(gaps, default=axis.size)
            return failed, names, steps

        return min(rows, key=distance)

    def _row(self, row: DecisionRow, holds: bool) -> ProofNode:
        table = self.table
        goal = Struct("row", (table.name, row.number))
        label = f"row {row.number:,}"
        if table.policy != "count":
            label += (
                f" {'gives' if holds else 'would give'} {named_values(table.outputs, row.outputs)}"
            )
        return ProofNode(holds, "row", goal, self._cells(row), "", row.span, label, table.name)

    def _cells(self, row: DecisionRow) -> list[ProofNode]:
        nodes = []
        for column, cell, test, fits in zip(
            self.table.inputs, self.given, row.tests, self._fits(row), strict=True
        ):
            if test.parts:
                verb = "which fits" if fits else "needs"
                label = f"{column.name} is {show(from_cell(cell))}, {verb} {test.text}"
                goal = Struct("fits", (column.name, cell, test.text))
                nodes.append(ProofNode(fits, "test", goal, span=row.span, label=label))
        return nodes

    def _node(
        self,
        holds: bool,
        kind: str,
        goal: Cell,
        parts: list[ProofNode],
        note: str,
        row: DecisionRow | None,
    ) -> ProofNode:
        label = fact_label(self.rules, key_of_cell(goal), arguments_of(goal))
        span = row.span if row else self.table.span
        return ProofNode(holds, kind, goal, parts, note, span, label, self.table.name)
