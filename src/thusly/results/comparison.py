"""Several search strategies on one task, side by side."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from thusly.results.markup import html_table
from thusly.results.plan import Status
from thusly.results.search import Amount
from thusly.results.values import json_value

COLUMNS = ("Strategy", "Status", "Cost", "Steps", "Expanded", "Frontier")


class ComparisonRow(NamedTuple):
    """How one strategy did. `frontier` is the most nodes that waited at once, if that is known."""

    strategy: str
    status: Status
    cost: Amount | None
    steps: int | None
    expanded: int
    frontier: int | None
    notice: str | None = None
    """What the strategy had to say of its heuristic, or of why it gave up."""

    def to_json(self) -> dict[str, Any]:
        document = self._asdict() | {"cost": json_value(self.cost)}
        if self.notice is None:
            del document["notice"]
        return document


class Comparison(tuple[ComparisonRow, ...]):
    """A row for each strategy, in the order they were named."""

    __slots__ = ()

    @property
    def status(self) -> Status:
        """The best that any strategy came to."""
        ranked: tuple[Status, ...] = ("found", "impossible", "limit")
        return min((row.status for row in self), key=ranked.index)

    def cells(self) -> Iterator[list[str]]:
        """The rows as text, under COLUMNS."""
        for row in self:
            yield ["-" if cell is None else str(cell) for cell in row[: len(COLUMNS)]]

    def to_json(self) -> dict[str, Any]:
        return {"status": self.status, "comparison": [row.to_json() for row in self]}

    def __str__(self) -> str:
        rows = [list(COLUMNS), *self.cells()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def _repr_html_(self) -> str:
        return html_table(COLUMNS, self.cells())
