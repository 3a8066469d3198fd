"""The relations that one closure's joins read: its own, and behind them the store's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from thusly.compiler.aggregates import AGGREGATES
from thusly.core.cells import Cell, Row
from thusly.core.terms import Key
from thusly.datalog.aggregates import WORTH_KEEPING, Tally, tally_of
from thusly.syntax.conditions import Aggregate
from thusly.syntax.records import Record


class Facts(dict[Key, Any]):
    """Relations by key, with those of `behind` for the rest. Generated code calls the methods.

    `tallies` are the running results of aggregates over large groups. Those `started` during an
    update know nothing of the facts before it, and are held apart until it ends. `results` are
    the aggregates taken during it. `converted` are the columns in which a record has changed the
    type of a derived value.
    """

    __slots__ = ("behind", "converted", "results", "started", "tallies")

    def __init__(self, behind: Mapping[Key, Any]) -> None:
        self.behind = behind
        self.tallies: dict[Aggregate, dict[Row, Tally]] = {}
        self.started: dict[tuple[Aggregate, Row], Tally] = {}
        self.results: dict[tuple[Aggregate, Row], Cell] = {}
        self.converted: dict[Key, frozenset[int]] = {}
        if isinstance(behind, Facts):
            self.tallies, self.started = behind.tallies, behind.started
            self.results, self.converted = behind.results, behind.converted

    def __missing__(self, key: Key) -> Any:
        relation = self[key] = self.behind[key]
        return relation

    def end_update(self) -> None:
        self.results.clear()
        while self.started:
            (condition, group), tally = self.started.popitem()
            self.tallies.setdefault(condition, {})[group] = tally

    def forget_aggregates(self) -> None:
        for known in (self.tallies, self.started, self.results):
            known.clear()

    def conform(self, record: Record, row: Row) -> Row:
        conformed = record.conform(row)
        if conformed is not row:
            columns = {c for c, cell in enumerate(row) if cell is not conformed[c]}
            self.converted[record.key] = self.converted.get(record.key, frozenset()) | columns
        return conformed

    def aggregate(
        self, condition: Aggregate, group: Row, gather: Callable[..., list[Cell]], tallied: bool
    ) -> Cell:
        asked = condition, group
        if asked in self.results:
            return self.results[asked]
        if tally := self.tallies.get(condition, {}).get(group):
            return tally.result
        cells = gather(*group)
        result = self.results[asked] = AGGREGATES[condition.function](cells)
        if tallied and len(cells) >= WORTH_KEEPING:
            self._start_tally(condition, group, cells)
        return result

    def _start_tally(self, condition: Aggregate, group: Row, cells: list[Cell]) -> None:
        if tally := tally_of(condition.function, cells):
            self.started[condition, group] = tally


class EarlierFacts(Facts):
    """The facts before the changes that are being taken in. Changed relations are put in as views.

    What a tally gave before it moved on is put in `results`.
    """

    __slots__ = ()

    def __init__(self, behind: Facts) -> None:
        super().__init__(behind)
        self.results = {}

    def _start_tally(self, condition: Aggregate, group: Row, cells: list[Cell]) -> None:
        """A tally follows the facts as they are."""
