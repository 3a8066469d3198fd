"""Delete-and-rederive (DRed): removes the rows of a recursive stratum that lost their support.

The algorithm is from Gupta, Mumick and Subrahmanian, "Maintaining views incrementally", 1993. Here
rows are doubted earliest round first, and one that earlier rounds still give is never deleted. So
little is over-deleted, and a cycle cannot support itself.
"""

from __future__ import annotations

from collections.abc import Iterable
from heapq import heappop, heappush

from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.datalog.code import StratumCode
from thusly.datalog.delta import DeltaLog
from thusly.datalog.relations import Interpretation
from thusly.datalog.seminaive import Found, SemiNaive
from thusly.datalog.views import Below, Ceiling

# Withdrawing rows from a recursion gives way to deriving it again once it has looked at this many
# rows for each that the stratum holds or reads.
_WORK_PER_ROW = 2
_WORK_PER_DOUBT = 16
_LEAST_WORK = 10_000


class DeleteRederive:
    """The deletion phase of one update to one stratum."""

    def __init__(
        self,
        stratum: StratumCode,
        now: Interpretation,
        before: Interpretation,
        deriver: SemiNaive,
        budget: Budget,
    ) -> None:
        self._stratum = stratum
        self._now = now
        self._before = before
        self._solver = deriver.solver
        self._last_round = deriver.round
        self._budget = budget
        self._doubts: dict[int, dict[tuple[Key, Row], None]] = {}
        self._rounds: list[int] = []
        self._ceiling = Ceiling()
        self._below = Interpretation(now)

    def doubt(self, key: Key, heads: Iterable[Row], after: int = -1) -> None:
        stamps, width = self._now[key].rows, self._stratum.width
        for row in heads:
            if (stamp := stamps.get(row)) and stamp // width > after:
                self._doubts_of(stamp // width)[key, row] = None

    def doubt_told(self, key: Key, rows: Iterable[Row]) -> None:
        for row in rows:
            self._doubts_of(0)[key, row] = None

    def _doubts_of(self, round_: int) -> dict[tuple[Key, Row], None]:
        if round_ not in self._doubts:
            self._doubts[round_] = {}
            heappush(self._rounds, round_)
        return self._doubts[round_]

    def run(self, deltas: dict[Key, DeltaLog]) -> Found | None:
        """The removed rows that later rounds still give, or None if starting again is cheaper."""
        found: Found = {}
        if not self._rounds:
            return found
        stratum, now, ceiling = self._stratum, self._now, self._ceiling
        most_work = _LEAST_WORK + _WORK_PER_ROW * sum(len(now[key]) for key in stratum.reads)
        for key in stratum.keys:
            self._below[key] = Below(now[key], ceiling)
        removed: list[tuple[Key, Row]] = []
        while self._rounds:
            round_ = heappop(self._rounds)
            ceiling.stamp = round_ * stratum.width
            lost: dict[Key, list[Row]] = {}
            for key, row in self._doubts.pop(round_):
                if position := self._support(key, row):
                    now[key].rows[row] = ceiling.stamp + position
                else:
                    lost.setdefault(key, []).append(row)
                if ceiling.work > most_work:
                    return None
            self._doubt_what_follows(lost, round_)
            for key, rows in lost.items():
                for row in rows:
                    deltas[key].setdefault(row, True)
                    now[key].remove(row)
                    removed.append((key, row))
        ceiling.stamp = (self._last_round + 1) * stratum.width
        for key, row in removed:
            if position := self._support(key, row):
                found.setdefault(key, {})[row] = position
            if ceiling.work > most_work:
                return None
        return found

    def _support(self, key: Key, row: Row) -> int:
        """The position of a definition that gives the row from below the ceiling, or 0."""
        self._ceiling.work += _WORK_PER_DOUBT
        self._budget.spend(0)
        for derivation, _ in self._stratum.heads[key].fitting((row,)):
            if derivation.gives(row, self._below, self._solver, self._budget):
                return derivation.position
        return 0

    def _doubt_what_follows(self, lost: dict[Key, list[Row]], round_: int) -> None:
        for key, rows in lost.items():
            for trigger, seeds in self._stratum.readers[key].fitting(rows):
                heads: dict[Row, int] = {}
                trigger.derive(self._before, self._solver, self._budget, heads, 1, seeds)
                self.doubt(trigger.derivation.key, heads, round_)
