"""Working memory as productions see it: each change to the store reaches all that depends on it."""

from __future__ import annotations

from thusly.compiler.runtime import Solver
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.productions.agenda import Agenda
from thusly.productions.code import ProductionCode
from thusly.productions.history import Fired, History, RunLog
from thusly.productions.replica import Replica
from thusly.productions.tracing import CycleRecorder
from thusly.store import Store


class WorkingMemory:
    """The store, with the agenda, history and replica that follow its changes.

    `log` and `trace` are set during a run, and `firing` or `is_batching` while it writes.
    """

    def __init__(self, code: ProductionCode, store: Store, solver: Solver) -> None:
        self.code = code
        self.store = store
        self._solver = solver
        self.agenda = Agenda(code, store)
        self.history = History(code)
        self.replica: Replica | None = None
        self.log: RunLog | None = None
        self.trace: CycleRecorder | None = None
        self.firing: Fired | None = None
        self.is_batching = False
        self.is_watching = not code.productions
        self._has_head_start = False

    def watch(self) -> None:
        """Start to follow the store. The batches that open a first run are faster without."""
        if not self.is_watching:
            self.store.watch(None, self._changed)
            self.is_watching = True

    def inherit(self, original: WorkingMemory) -> None:
        """Take over what the memory of the store that this one was forked from knows."""
        self.agenda, self.history = original.agenda.fork(self.store), original.history.fork()
        self._has_head_start = original._has_head_start
        self.watch()
        if original.replica is not None:
            self.replica = original.replica.fork(self.store, self._solver)
            self.agenda.relations = self.replica.relations

    def freeze(self, budget: Budget) -> None:
        """Derive for all its forks what their first run would. Nothing has run here, or will."""
        if self.code.watched.definitions:
            replica = self._start_replica("order")
            self.catch_up(budget)
            replica.freeze()
            self._has_head_start = True

    def begin(self, strategy: str, seed: int | None, budget: Budget) -> bool:
        """Get ready for a run, and say whether it may batch."""
        # The other strategies rank by the changes that a head start has already taken in.
        is_missing = self._has_head_start and strategy not in ("order", "specific")
        if (is_missing or self.replica is None) and self.code.watched.definitions:
            self._start_replica(strategy)
        self._has_head_start = False
        may_batch = self.agenda.begin(strategy, seed, budget)
        self.catch_up(budget)
        return may_batch

    def _start_replica(self, strategy: str) -> Replica:
        self.watch()
        replica = Replica(self.code, self.store, self._solver)
        if strategy == "recent":
            replica.recall_changes()
        else:
            replica.copy_facts()
        self.agenda.relations, self.replica = replica.relations, replica
        return replica

    def end(self) -> None:
        self.watch()
        self.log, self.trace, self.firing, self.is_batching = None, None, None, False

    def catch_up(self, budget: Budget) -> None:
        """Bring the definitions that productions read up to date."""
        if self.replica is not None:
            # Until a match has fired, nothing hangs on whether it stayed true.
            agenda, has_fired = self.agenda, self.history.count > 0
            self.replica.catch_up(
                budget, agenda.changed, events=has_fired, changes=agenda.prefers_newest
            )

    def _changed(self, key: Key, row: Row, added: bool) -> None:
        if self.is_batching:
            # A batch or a streak keeps its own record, and leaves what seeds there are.
            if self.replica is not None:
                self.replica.note(key, row, added, self.store.version, self.store.version)
            return
        store, firing, log = self.store, self.firing, self.log
        if not added:
            _, _, age, time = store.removals[-1]
            self.history.removed(key, row, age, firing)
        elif firing is None:
            age = time = store.relations[key].rows[row]
        else:
            age = time = store.version
            self.history.writers[age] = firing
        if log is None:
            self.agenda.drop_dead_seeds()
        elif added:
            log.gained[age] = key, row
        elif log.gained.pop(age, None) is None:
            log.lost[age] = key, row
        if self.trace is not None:
            self.trace.changed((key, row), added)
        if self.replica is not None:
            # The rows of a batch share a version, and the changes of a firing its number.
            self.replica.note(key, row, added, time, -firing[1] if firing else store.version)
            if key in self.code.watched.definitions:
                return
        self.agenda.changed(key, row, added, time)
