"""The definitions that productions read, closed over a copy of the facts that can lag behind.

A match fires again if it was false in between, and `recent` asks which change made it true. So the
changes since the last cycle are replayed here one at a time, whatever a caller asked meanwhile.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

from thusly.compiler.effects import KeyedRow
from thusly.compiler.runtime import Solver
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key
from thusly.datalog import Closure
from thusly.productions.code import ProductionCode
from thusly.productions.progress import Backlog, Change
from thusly.store import Store

Listener: TypeAlias = Callable[[Key, Row, bool, int], None]
"""Is told a relation, a row, whether it came or went, and the time of the change that did it."""

_CHANGES_REPLAYED = 10_000
_FAILURES_TOLERATED = 16


class Replica:
    """A copy of the facts that productions' definitions read, with its own closure.

    `behind` holds the changes not yet made here: key, row, whether added, time and event.

    The changes of one event, a firing or a batch of rows, happen together: a row that is derived
    before and after it has stayed true.
    """

    def __init__(self, code: ProductionCode, store: Store, solver: Solver) -> None:
        self._code = code
        self._real = store
        self._solver = solver
        self._store = Store()
        self._closure = Closure(code.watched_code, self._store, solver)
        self.relations = _ReplicaRelations(self)
        self.behind: deque[Change] = deque()
        self._time = self._event = 0
        self._is_followed = self._has_baseline = False
        self._baseline: Mapping[Key, Sequence[Row]] | None = None
        # The net changes that were made here since the last report, and whether each added.
        self._unreported: dict[KeyedRow, bool] = {}
        self._crowded_at = 0
        # Both outlast a Ctrl-C. A move is whether a row was there, whether it is, and since when.
        self._taken: Mapping[Key, tuple[list[Row], list[Row]]] = {}
        self._moves: dict[KeyedRow, tuple[bool, bool, int]] = {}

    def copy_facts(self) -> None:
        for key in filter(self._code.is_watched, self._real.keys()):
            self._store.tell_all(key, list(self._real.told(key)))
        self._time = self._real.version

    def recall_changes(self) -> None:
        """Start from no facts, behind by every change that the store remembers."""
        changes = [
            (key, row, True, age, age)
            for key in filter(self._code.is_watched, self._real.keys())
            for row, age in self._real.told(key).rows.items()
        ]
        for key, row, age, time in self._real.removals:
            if self._code.is_watched(key):
                changes += [(key, row, True, age, age), (key, row, False, time, time)]
        self.behind.extend(sorted(changes, key=itemgetter(3)))

    def backlog(self) -> Backlog:
        time, event, baseline = self._time, self._event, self._baseline
        changes = [(key, row, added, time, event) for (key, row), added in self._unreported.items()]
        if self._is_followed and baseline is None and self._code.watched_code.calling_clauses:
            baseline = {key: self._reported(key) for key in self._code.followed}
        return Backlog([*changes, *self.behind], time, event, self._has_baseline, baseline)

    def _reported(self, key: Key) -> list[Row]:
        self._note_moves()
        moved = {row: move[0] for (each, row), move in self._moves.items() if each == key}
        stayed = [row for row in self._closure.relation(key) if row not in moved]
        return stayed + [row for row, was_there in moved.items() if was_there]

    def resume(self, backlog: Backlog, like: Replica | None = None) -> None:
        """Start from the facts before the backlog. `like` is the replica that has just given it."""
        if like is not None and not (like._unreported or like._moves or like._taken):
            # What it has derived is shared, and need not be derived again.
            self._store = like._store.fork()
            self._closure = like._closure.fork(self._store, self._solver)
            self._is_followed, self._baseline = like._is_followed, like._baseline
        else:
            self.copy_facts()
            for key, row, added, _, _ in reversed(backlog.changes):
                (self._store.untell if added else self._store.tell)(key, row)
            self._baseline = backlog.baseline and self._code.in_present_columns(backlog.baseline)
        self.behind.extend(backlog.changes)
        self._time, self._event = backlog.time, backlog.event
        self._has_baseline = backlog.has_baseline

    @property
    def forks(self) -> int:
        return self._store.forks

    def hold(self) -> None:
        self._closure.hold()

    def release(self) -> None:
        self._store.is_held = False

    def refresh_calls(self) -> None:
        self._closure.refresh_calls()

    def note(self, key: Key, row: Row, added: bool, time: int, event: int) -> None:
        if self._code.is_watched(key):
            self.behind.append((key, row, added, time, event))

    def trim(self) -> None:
        """Make the oldest changes without tracing each, so that those behind stay few."""
        if len(self.behind) > _CHANGES_REPLAYED and self._lacks_baseline:
            # The baseline must be derived before any change is made, so they are only merged.
            if len(self.behind) > self._crowded_at:
                self._merge_oldest()
            return
        while len(self.behind) > _CHANGES_REPLAYED:
            self._apply_next()

    @property
    def _lacks_baseline(self) -> bool:
        return self._has_baseline and not self._is_followed and self._baseline is None

    def _merge_oldest(self) -> None:
        changes, net = list(self.behind), dict[KeyedRow, bool]()
        for key, row, added, _, _ in changes[:-_CHANGES_REPLAYED]:
            if net.setdefault((key, row), added) != added:
                del net[key, row]
        _, _, _, time, event = changes[-_CHANGES_REPLAYED - 1]
        merged = [(key, row, added, time, event) for (key, row), added in net.items()]
        self.behind = deque(merged + changes[-_CHANGES_REPLAYED:])
        self._crowded_at = 2 * len(self.behind)

    def catch_up(self, budget: Budget, listener: Listener, *, events: bool, changes: bool) -> None:
        """Report what the followed relations gain and lose: by event, by change, or in all."""
        self._note_moves()
        if self._lacks_baseline:
            self._derive(budget)
        if len(self.behind) > _CHANGES_REPLAYED:
            self.trim()
        behind, failures = self.behind, 0
        for _ in range(len(behind)):
            ends_event = behind[0][4] != self._event
            # A baseline that was given stands for the facts before the first change.
            is_due = (changes or (events and ends_event)) and (
                self._baseline is None or self._unreported
            )
            if is_due and failures < _FAILURES_TOLERATED:
                try:
                    self._derive(budget)
                except LimitError:
                    raise
                except Error:
                    # Nobody asked about this passing state, so its errors are nobody's.
                    failures += 1
                else:
                    if ends_event:
                        self._unreported.clear()
                if ends_event and self._moves:
                    self._report(listener)
            self._apply_next()
        self._derive(budget)
        if self._moves:
            self._report(listener)
        self._unreported.clear()

    def _apply_next(self) -> None:
        key, row, added, self._time, self._event = self.behind[0]
        (self._store.tell if added else self._store.untell)(key, row)
        if self._unreported.setdefault((key, row), added) != added:
            del self._unreported[key, row]
        self.behind.popleft()

    def _derive(self, budget: Budget) -> None:
        self._closure.update(budget)
        if not self._is_followed:
            self._closure.follow(self._code.followed)
            self._is_followed = self._has_baseline = True
        if self._baseline is not None:
            self._taken = {key: self._since(rows, key) for key, rows in self._baseline.items()}
            self._note_moves()
            self._baseline = None
        self._taken = self._closure.take_changes()
        self._note_moves()

    def _since(self, before: Sequence[Row], key: Key) -> tuple[list[Row], list[Row]]:
        then, now = set(before), self._closure.relation(key)
        return [row for row in now if row not in then], [row for row in before if row not in now]

    def _note_moves(self) -> None:
        if taken := self._taken:
            # Prolog clauses can change before any fact has, and only the first seeds have time 0.
            moves, time = self._moves, self._time or 1
            for key, (added, removed) in taken.items():
                for came, rows in ((True, added), (False, removed)):
                    for row in rows:
                        was_there = moves[key, row][0] if (key, row) in moves else not came
                        moves[key, row] = was_there, came, time
            self._taken = {}

    def _report(self, listener: Listener) -> None:
        for (key, row), (was_there, is_there, time) in self._moves.items():
            if was_there != is_there:
                listener(key, row, is_there, time)
        self._moves.clear()


class _ReplicaRelations(dict[Key, Any]):
    """Told relations as they really are, with their ages, and defined ones from the replica."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def __missing__(self, key: Key) -> Any:
        replica = self._replica
        is_defined = key in replica._code.watched.definitions
        relation = self[key] = (replica._closure if is_defined else replica._real).relations[key]
        return relation
