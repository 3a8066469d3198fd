"""The order in which a recursion through `min` or `max` follows up its rows.

All at once, as in Bellman-Ford, is cheapest while few rows are bettered later. Where many are, the
best go first, as in Dijkstra's algorithm (Knuth, "A generalization of Dijkstra's algorithm", 1977).
That can take exponential time if a row leads to a better one, so it is given up at the first such.
"""

from __future__ import annotations

from functools import cmp_to_key
from heapq import heappop, heappush
from typing import Any

from thusly.core.cells import Cell, Row
from thusly.core.ordering import sort_key
from thusly.core.terms import Key
from thusly.datalog.code import StratumCode
from thusly.datalog.relations import Interpretation

Batch = dict[Key, list[Row]]

_BETTERED_FOR_EACH_ROW = 3
"""The waste at which best first, with its many small rounds, becomes the cheaper order."""


@cmp_to_key
def _descending(left: Any, right: Any) -> int:
    return int(left < right) - int(left > right)


class Frontier:
    """The rows of a stratum that have been added, and not yet joined with the rest."""

    def __init__(self, stratum: StratumCode, facts: Interpretation) -> None:
        self.is_best_first = False
        self._modes = stratum.modes
        self._facts = facts
        kinds = {mode.kind for mode in stratum.modes.values()}
        self._may_be_best_first = len(kinds) == 1
        self._seeks_greatest = "max" in kinds
        self._size = self._rows_kept()
        self._added = 0
        self._waiting: dict[Cell, list[tuple[Key, Row]]] = {}
        self._heap: list[tuple[Any, int, Cell]] = []
        self._last_rank: Any = None

    def next_batch(self, new: Batch) -> Batch:
        """Take in the rows that the last batch led to, and give the rows to follow up now."""
        if self._may_be_best_first and not self.is_best_first:
            self._added += sum(len(new.get(key, ())) for key in self._modes)
            kept = self._rows_kept()
            bettered = self._added - (kept - self._size)
            self.is_best_first = bettered > _BETTERED_FOR_EACH_ROW * kept
        if not self.is_best_first:
            return new
        for key in [key for key in new if key in self._modes]:
            self._put_aside(key, new.pop(key))
        heap = self._heap
        if heap and self._last_rank is not None and heap[0][0] < self._last_rank:
            self.is_best_first = self._may_be_best_first = False
            while heap:
                self._take_best(new)
        while heap and not new:
            self._take_best(new)
        return new

    def _rows_kept(self) -> int:
        return sum(len(self._facts[key]) for key in self._modes)

    def _put_aside(self, key: Key, rows: list[Row]) -> None:
        column = self._modes[key].column
        for row in rows:
            value = row[column]
            if value not in self._waiting:
                self._waiting[value] = []
                self._added += 1
                rank = _descending(sort_key(value)) if self._seeks_greatest else sort_key(value)
                heappush(self._heap, (rank, self._added, value))
            self._waiting[value].append((key, row))

    def _take_best(self, batch: Batch) -> None:
        """Move the rows with the best value to the batch, but for those bettered meanwhile."""
        self._last_rank, _, value = heappop(self._heap)
        for key, row in self._waiting.pop(value):
            if row in self._facts[key].rows:
                batch.setdefault(key, []).append(row)
