"""Facts that have been removed, and undoing every change since a firing."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import islice
from typing import TYPE_CHECKING

from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.terms import Key, Term
from thusly.explain.sandbox import Sandbox
from thusly.store import Relation, Store

if TYPE_CHECKING:
    from thusly.datalog import Closure
    from thusly.productions.history import Firing, Removal
    from thusly.productions.interpreter import Interpreter
    from thusly.prolog.machine import Machine


class Removals:
    """The runner's record of removals, read from the latest back only as far as is needed."""

    def __init__(self, runner: Interpreter | None) -> None:
        self._runner = runner
        self._unread: Iterator[Removal] = runner.latest_removals() if runner else iter(())
        self._next = next(self._unread, None)
        self.read: list[Removal] = []
        self._relations: defaultdict[Key, Relation] = defaultdict(Relation)
        self._by_fact: dict[tuple[Key, Row], list[Removal]] = {}

    def reach_back_to(self, firing: Firing) -> bool:
        """Whether every removal since the firing is still on record."""
        return self._runner is not None and self._runner.forgotten < firing.number

    def read_back_to(self, firing: Firing | None) -> None:
        while (removal := self._next) and (firing is None or removal.serial >= firing.number):
            self.read.append(removal)
            times = self._by_fact.setdefault((removal.key, removal.row), [])
            if not times:
                self._relations[removal.key].add(removal.row)
            times.append(removal)
            self._next = next(self._unread, None)

    def rows(self, key: Key, since: Firing | None = None) -> Relation:
        """The rows removed from a relation: at least all since the firing, the latest first."""
        self.read_back_to(since)
        return self._relations[key]

    def has_lost(self, key: Key, since: Firing) -> bool:
        return any(self.is_since(since, key, row) for row in islice(self.rows(key, since), 1))

    def is_since(self, firing: Firing, key: Key, row: Row) -> bool:
        """Whether a row that has been read was last removed in or after the firing."""
        return self.latest(key, row).serial >= firing.number

    def latest(self, key: Key, row: Row) -> Removal:
        return self._by_fact[key, row][0]

    def across(self, firing: Firing, key: Key, row: Row) -> Removal | None:
        """The removal of a fact that was there when the firing began."""
        self.read_back_to(firing)
        # Latest first, so the first that came before the firing is the only one that can span it.
        times = self._by_fact.get((key, row), [])
        at = bisect_right(times, -firing.clock, key=lambda removal: -removal.age)
        return times[at] if at < len(times) and times[at].serial >= firing.number else None


class Rewind:
    """A copy of the facts that is taken back in time, one change after another."""

    def __init__(
        self, store: Store, removals: Removals, closure: Closure, machine: Callable[[], Machine]
    ) -> None:
        self.store = store.fork()
        self.clock = store.version + 1
        self._removals = removals
        self._undone = 0
        self._machine = machine
        self._sandbox = Sandbox(lambda: self.store, machine)
        self._closure = closure.fork(self.store, self._solve)
        self._newest: list[tuple[int, Key, Row, Iterator[tuple[Row, int]]]] = []
        for key in store.keys():  # noqa: SIM118
            self._queue(key, reversed(store.told(key).rows.items()))

    def _solve(self, goal: Term, budget: Budget) -> Iterator[Term]:
        return self._sandbox.machine().solutions(goal, budget)

    def _queue(self, key: Key, aged_rows: Iterator[tuple[Row, int]]) -> None:
        for row, age in aged_rows:
            heappush(self._newest, (-age, key, row, aged_rows))
            break

    def undo(self, firing: Firing) -> None:
        """Undo the firing, and every change after it."""
        self.clock = firing.clock
        version = self.store.version
        while self._newest and -self._newest[0][0] >= firing.clock:
            _, key, row, older = heappop(self._newest)
            self.store.untell(key, row)
            self._queue(key, older)
        self._removals.read_back_to(firing)
        read = self._removals.read
        while self._undone < len(read) and read[self._undone].serial >= firing.number:
            removal = read[self._undone]
            self._undone += 1
            if removal.age < firing.clock:
                self.store.tell(removal.key, removal.row)
                self._queue(removal.key, iter([(removal.row, removal.age)]))
        if version != self.store.version:
            self._sandbox = Sandbox(lambda: self.store, self._machine)

    def closure(self, budget: Budget) -> Closure:
        self._closure.update(budget)
        return self._closure
