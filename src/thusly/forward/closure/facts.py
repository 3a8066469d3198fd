"""The relations that one closure's joins read: its own, and behind them the store's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from thusly.compiler.aggregates import AGGREGATES
from thusly.core.cells import Cell, Row
from thusly.core.terms import Key
from thusly.forward.closure.tallies import WORTH_KEEPING, Tally, tally_of
from thusly.syntax.conditions import Aggregate
from thusly.syntax.records import Record


class Facts(dict[Key, Any]):
    """Relations by key, with those of `behind` for the rest. Generated code calls the methods.

    `tallies` are the running results of aggregates over large groups. Those `started` during a
    revision know nothing of the facts before it, and are held apart until it ends. `converted`
    are the columns in which a record has changed the type of a derived value.
    """

    __slots__ = ("behind", "converted", "started", "tallies")

    def __init__(self, behind: Mapping[Key, Any]) -> None:
        self.behind = behind
        self.tallies: dict[Aggregate, dict[Row, Tally]] = {}
        self.started: dict[tuple[Aggregate, Row], Tally] = {}
        self.converted: dict[Key, frozenset[int]] = {}
        if isinstance(behind, Facts):
            self.tallies, self.started = behind.tallies, behind.started
            self.converted = behind.converted

    def __missing__(self, key: Key) -> Any:
        relation = self[key] = self.behind[key]
        return relation

    def keep_started_tallies(self) -> None:
        while self.started:
            (condition, group), tally = self.started.popitem()
            self.tallies.setdefault(condition, {})[group] = tally

    def conform(self, record: Record, row: Row) -> Row:
        conformed = record.conform(row)
        if conformed is not row:
            columns = {c for c, cell in enumerate(row) if cell is not conformed[c]}
            self.converted[record.key] = self.converted.get(record.key, frozenset()) | columns
        return conformed

    def aggregate(
        self, condition: Aggregate, group: Row, gather: Callable[..., list[Cell]]
    ) -> Cell:
        tally = self.tallies.get(condition, {}).get(group) or self.started.get((condition, group))
        if tally is not None:
            return tally.result
        cells = gather(*group)
        if len(cells) >= WORTH_KEEPING and (tally := tally_of(condition.function, cells)):
            self.started[condition, group] = tally
            return tally.result
        return AGGREGATES[condition.function](cells)


class EarlierFacts(Facts):
    """The facts before the changes that are being taken in. Changed relations are put in as views.

    `results` holds what each tally gave before it moved on.
    """

    __slots__ = ("results",)

    def __init__(self, behind: Facts) -> None:
        super().__init__(behind)
        self.results: dict[tuple[Aggregate, Row], Cell] = {}

    def aggregate(
        self, condition: Aggregate, group: Row, gather: Callable[..., list[Cell]]
    ) -> Cell:
        if (condition, group) in self.results:
            return self.results[condition, group]
        tally = self.tallies.get(condition, {}).get(group)
        return AGGREGATES[condition.function](gather(*group)) if tally is None else tally.result
