"""Interpretations: the relations that a closure's joins read, now and before an update."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from thusly.compiler.aggregates import AGGREGATES
from thusly.compiler.join_costs import Statistics
from thusly.core.cells import Cell, Row
from thusly.core.terms import Key
from thusly.datalog.aggregates import (
    WORTH_DEFERRING,
    WORTH_KEEPING,
    Accumulator,
    Deferred,
    accumulator_of,
)
from thusly.datalog.effort import Effort
from thusly.syntax.conditions import Aggregate
from thusly.syntax.records import Record


class Interpretation(dict[Key, Any]):
    """Relations by key, with those of `behind` for the rest. Generated code calls the methods.

    `accumulators` are running aggregates over large groups. Those `started` during an
    update know nothing of the facts before it, and are held apart until it ends. `results` are
    the aggregates taken during it. `converted` are the columns in which a record has changed the
    type of a derived value. `plans` are the join plans that were made from `statistics`.
    """

    __slots__ = (
        "accumulators",
        "behind",
        "converted",
        "effort",
        "epoch",
        "plans",
        "results",
        "started",
        "statistics",
    )

    def __init__(self, behind: Mapping[Key, Any]) -> None:
        self.behind = behind
        self.epoch: object = None
        self.accumulators: dict[Aggregate, dict[Row, Accumulator]] = {}
        self.started: dict[tuple[Aggregate, Row], Accumulator] = {}
        self.results: dict[tuple[Aggregate, Row], Cell | None] = {}
        self.converted: dict[Key, frozenset[int]] = {}
        if isinstance(behind, Interpretation):
            self.accumulators, self.started = behind.accumulators, behind.started
            self.results, self.converted = behind.results, behind.converted
            self.plans: dict[object, Any] = behind.plans
            self.statistics: Statistics = behind.statistics
            self.effort: Effort = behind.effort
        else:
            self.plans, self.statistics, self.effort = {}, Statistics(), Effort()

    def __missing__(self, key: Key) -> Any:
        relation = self[key] = self.behind[key]
        return relation

    def end_update(self) -> None:
        self.results.clear()
        while self.started:
            (condition, group), accumulator = self.started.popitem()
            self.accumulators.setdefault(condition, {})[group] = accumulator

    def share_aggregates(self, fork: Interpretation) -> None:
        """Give a fork the accumulators. Each side copies one before it first changes it."""
        fork.accumulators.update({each: dict(kept) for each, kept in self.accumulators.items()})
        self.epoch, fork.epoch = object(), object()

    def owned(self, accumulator: Accumulator) -> Accumulator:
        """The accumulator, or a copy if a fork may have it too."""
        if accumulator.epoch is not self.epoch:
            accumulator = accumulator.copy()
            accumulator.epoch = self.epoch
        return accumulator

    def forget_aggregates(self) -> None:
        self.accumulators.clear()
        self.started.clear()
        self.results.clear()

    def conform(self, record: Record, row: Row) -> Row:
        conformed = record.conform(row)
        if conformed is not row:
            columns = {c for c, cell in enumerate(row) if cell is not conformed[c]}
            self.converted[record.key] = self.converted.get(record.key, frozenset()) | columns
        return conformed

    def aggregate(
        self, condition: Aggregate, group: Row, gather: Callable[..., list[Cell]], tallied: bool
    ) -> Cell | None:
        asked = condition, group
        if asked in self.results:
            return self.results[asked]
        if accumulator := self.accumulators.get(condition, {}).get(group):
            return accumulator.result
        cells = gather(*group)
        result = self.results[asked] = AGGREGATES[condition.function](cells)
        if tallied and len(cells) >= WORTH_KEEPING:
            self._start_accumulator(condition, group, cells)
        return result

    def first_aggregate(self, condition: Aggregate, group: Row, cells: list[Cell]) -> Cell | None:
        """The result in a first derivation. A large group is kept, for forks to share."""
        result = AGGREGATES[condition.function](cells)
        if len(cells) >= WORTH_DEFERRING:
            self.started[condition, group] = Deferred(condition.function, cells, result)
        return result

    def first_count(self, condition: Aggregate, group: Row, count: int) -> int:
        if count >= WORTH_DEFERRING and (condition, group) not in self.started:
            self.first_aggregate(condition, group, [1] * count)
        return count

    def _start_accumulator(self, condition: Aggregate, group: Row, cells: list[Cell]) -> None:
        if accumulator := accumulator_of(condition.function, cells):
            self.started[condition, group] = accumulator


class OldInterpretation(Interpretation):
    """The facts before the changes that are being taken in. Changed relations are put in as views.

    What an accumulator gave before it moved on is put in `results`.
    """

    __slots__ = ()

    def __init__(self, behind: Interpretation) -> None:
        super().__init__(behind)
        self.results = {}

    def _start_accumulator(self, condition: Aggregate, group: Row, cells: list[Cell]) -> None:
        """An accumulator follows the facts as they are."""
