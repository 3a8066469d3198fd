"""The definitions that productions read, closed over a copy of the facts that can lag behind.

A match fires again if it was false in between, and `recent` asks which change made it true. So the
changes since the last cycle are replayed here one at a time, whatever a caller asked meanwhile.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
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
        self._store = Store()
        self._closure = Closure(code.watched_code, self._store, solver)
        self.relations = _Relations(self)
        self.behind: deque[tuple[Key, Row, bool, int, int]] = deque()
        self._time = self._event = 0
        self._is_followed = False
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

    def fork(self, store: Store, solver: Solver) -> Replica:
        twin = Replica(self._code, store, solver)
        twin._store = self._store.fork()
        twin._closure = self._closure.fork(twin._store, solver)
        twin.behind, twin._taken, twin._moves = self.behind.copy(), self._taken, self._moves.copy()
        twin._time, twin._event, twin._is_followed = self._time, self._event, self._is_followed
        return twin

    def freeze(self) -> None:
        self._closure.freeze()

    def refresh_calls(self) -> None:
        self._closure.refresh_calls()

    def note(self, key: Key, row: Row, added: bool, time: int, event: int) -> None:
        if self._code.is_watched(key):
            self.behind.append((key, row, added, time, event))
            if len(self.behind) > _CHANGES_REPLAYED:
                self._apply_next()

    def catch_up(self, budget: Budget, listener: Listener, *, events: bool, changes: bool) -> None:
        """Report what the followed relations gain and lose: by event, by change, or in all."""
        self._note_moves()
        behind = self.behind
        while len(behind) > _CHANGES_REPLAYED:
            self._apply_next()
        failures = 0
        for _ in range(len(behind)):
            ends_event = behind[0][4] != self._event
            if (changes or (events and ends_event)) and failures < _FAILURES_TOLERATED:
                try:
                    self._derive(budget)
                except LimitError:
                    raise
                except Error:
                    # Nobody asked about this passing state, so its errors are nobody's.
                    failures += 1
                if ends_event and self._moves:
                    self._report(listener)
            self._apply_next()
        self._derive(budget)
        if self._moves:
            self._report(listener)

    def _apply_next(self) -> None:
        key, row, added, self._time, self._event = self.behind[0]
        (self._store.tell if added else self._store.untell)(key, row)
        self.behind.popleft()

    def _derive(self, budget: Budget) -> None:
        self._closure.update(budget)
        if not self._is_followed:
            self._closure.follow(self._code.followed)
            self._is_followed = True
        self._taken = self._closure.take_changes()
        self._note_moves()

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


class _Relations(dict[Key, Any]):
    """Told relations as they really are, with their ages, and defined ones from the replica."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def __missing__(self, key: Key) -> Any:
        replica = self._replica
        is_defined = key in replica._code.watched.definitions
        relation = self[key] = (replica._closure if is_defined else replica._real).relations[key]
        return relation
