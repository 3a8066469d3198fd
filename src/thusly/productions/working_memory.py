"""Working memory as productions see it: each change to the store reaches all that depends on it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from thusly.compiler.effects import KeyedRow
from thusly.compiler.runtime import Solver
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.productions.agenda import Agenda
from thusly.productions.code import ProductionCode
from thusly.productions.compiled_rules import CompiledProduction, Instantiation
from thusly.productions.history import Fired, History, RunLog
from thusly.productions.progress import Backlog, Pending, Progress, RunRecorder, Status
from thusly.productions.replica import Replica
from thusly.productions.tracing import CycleRecorder
from thusly.store import Store
from thusly.syntax.run_strategies import DEFAULT_STRATEGY, RUN_STRATEGIES, RunStrategy

if TYPE_CHECKING:
    from thusly.productions.savepoint import ProgressSavepoint


class WorkingMemory:
    """The store, with the agenda, history and replica that follow its changes.

    `log` and `trace` are set during a run, and `firing` or `is_batching` while it writes.
    """

    def __init__(self, code: ProductionCode, store: Store, solver: Solver) -> None:
        self.code = code
        self.store = store
        self._solver = solver
        self.agenda = Agenda(code, store)
        self.history = History()
        self.replica: Replica | None = None
        self.log: RunLog | None = None
        self.trace: CycleRecorder | None = None
        self.firing: Fired | None = None
        self.is_batching = False
        self._forks_seen = store.forks
        self.is_watching = not code.productions
        self.recorder: RunRecorder | None = None
        self.savepoints: tuple[ProgressSavepoint, ...] = ()
        self.strategy: str | None = None
        self.status: Status | None = None

    def watch(self) -> None:
        """Start to follow the store. The batches that open a first run are faster without."""
        if not self.is_watching:
            self.store.watch(None, self._changed)
            self.is_watching = True

    def close(self) -> None:
        self.store.unwatch(self._changed)

    def matches(self, rule: CompiledProduction, budget: Budget) -> Iterator[Instantiation]:
        """All the rule's matches, whether or not they have fired. `catch_up` first."""
        fresh = Agenda(self.code, self.store)
        fresh.relations = self.agenda.relations
        return fresh.waiting(rule, budget)

    def progress(self) -> Progress:
        backlog = self.replica.backlog() if self.replica else None
        waiting = self.agenda.pending(), self.agenda.fired.copy(), backlog
        return Progress(*waiting, self.history.copy(), self.strategy, self.status)

    def resume(self, progress: Progress, like: WorkingMemory | None = None) -> None:
        """Go on from this progress, and own it. `like` is the memory that has just given it."""
        self.history, self.strategy = progress.history, progress.strategy
        self.status = progress.status
        self.resume_agenda(progress.pending, progress.fired)
        self.resume_replica(progress.backlog, like.replica if like else None)
        self.watch()

    def resume_agenda(
        self, pending: Iterable[Pending] | None, fired: dict[Instantiation, int]
    ) -> None:
        """Replace what is waiting. The latest run's strategy says how to follow changes."""
        self.agenda.resume(pending, fired)
        self.agenda.strategy = RUN_STRATEGIES[self.strategy] if self.strategy else DEFAULT_STRATEGY

    def resume_replica(self, backlog: Backlog | None, like: Replica | None = None) -> None:
        if backlog is None:
            self.agenda.relations, self.replica = self.store.relations, None
        else:
            replica = Replica(self.code, self.store, self._solver)
            replica.resume(backlog, like)
            self.agenda.relations, self.replica = replica.relations, replica

    def freeze(self, budget: Budget) -> None:
        """Derive for all its forks what their first run would. Nothing has run here, or will."""
        if self.code.watched.definitions:
            self._start_replica(DEFAULT_STRATEGY)
            self.catch_up(budget)

    def begin(self, strategy: RunStrategy, seed: int | None, budget: Budget) -> bool:
        """Get ready for a run, and say whether it may batch."""
        # The other strategies rank by the changes that a head start has already taken in.
        is_missing = not self.agenda.has_begun and not strategy.takes_rules_in_turn
        for savepoint in self.savepoints:
            savepoint.capture()
        if (is_missing or self.replica is None) and self.code.watched.definitions:
            self._start_replica(strategy)
        self.hold()
        self.strategy = strategy.name
        return self.agenda.begin(strategy, seed, budget)

    def commit(
        self, firing: Fired, chosen_at: int, removals: list[KeyedRow], additions: list[KeyedRow]
    ) -> None:
        """Make a firing's changes and put it on record. If cut short, it can be repeated."""
        store, history = self.store, self.history
        match, number, _ = self.firing = firing
        if self.recorder is not None:
            self.recorder.fired(number, match, chosen_at, removals, additions)
        self.agenda.fired[match] = chosen_at
        if history.count != number:
            history.add((firing,))
        for key, row in removals:
            store.untell(key, row)
        for key, row in additions:
            store.tell(key, row)
        self.firing = None

    def _start_replica(self, strategy: RunStrategy) -> Replica:
        self.watch()
        replica = Replica(self.code, self.store, self._solver)
        if strategy.by_recency:
            replica.recall_changes()
        else:
            replica.copy_facts()
        self.agenda.relations, self.replica = replica.relations, replica
        return replica

    def _forks(self) -> int:
        return self.store.forks + (self.replica.forks if self.replica else 0)

    def hold(self) -> None:
        """Searches hold on to rows and indexes, which a fork between runs may have taken over."""
        if self._forks_seen != self._forks():
            self.agenda.forget_relations()
        self.store.hold()
        if self.replica is not None:
            self.replica.hold()

    def end(self) -> None:
        self.store.is_held, self._forks_seen = False, self._forks()
        if self.replica is not None:
            self.replica.release()
        self.watch()
        self.log, self.trace, self.firing, self.is_batching = None, None, None, False

    def catch_up(self, budget: Budget) -> None:
        """Bring the definitions that productions read up to date."""
        if self.replica is not None:
            for savepoint in self.savepoints:
                savepoint.capture()
            # Until a match has fired, nothing hangs on whether it stayed true.
            agenda, has_fired = self.agenda, self.history.count > 0
            self.replica.catch_up(
                budget, agenda.changed, events=has_fired, changes=agenda.strategy.by_recency
            )

    def tidy(self) -> None:
        """Between runs, keep what waits for the next one from growing with every change."""
        self.agenda.drop_dead_seeds()
        if self.replica is not None:
            self.replica.trim()

    def _changed(self, key: Key, row: Row, added: bool) -> None:
        if self.is_batching:
            # A batch keeps its own record, and leaves what seeds there are.
            if self.replica is not None:
                self.replica.note(key, row, added, self.store.version, self.store.version)
            return
        store, firing, log = self.store, self.firing, self.log
        if not added:
            _, _, age, time = store.removals[-1]
            for savepoint in self.savepoints:
                savepoint.keep_writer(age)
            self.history.removed(key, row, age, firing)
        elif firing is None:
            age = time = store.relations[key].rows[row]
        else:
            age = time = store.version
            self.history.writers[age] = firing
        if log is None:
            if not self.savepoints:
                self.tidy()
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
