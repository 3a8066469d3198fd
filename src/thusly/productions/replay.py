"""Redo of recorded runs: each firing is made again from its record, with no search or handler."""

from __future__ import annotations

from contextlib import suppress

from thusly.compiler.effects import KeyedRow
from thusly.core.budget import Budget
from thusly.core.errors import Error
from thusly.productions.compiled_rules import Instantiation
from thusly.productions.progress import Backlog, Status
from thusly.productions.working_memory import WorkingMemory
from thusly.syntax.run_strategies import RUN_STRATEGIES


class RunRedo:
    """Takes what a `RunRecorder` was told, in order, among the other changes to the store.

    A complete run leaves nothing pending. So while `is_skimming`, which the caller sets if such a
    run is still to come, only the facts and the history are kept up, and nothing is derived.
    """

    def __init__(self, memory: WorkingMemory) -> None:
        memory.watch()
        self._memory = memory
        self.is_skimming = False

    def run_began(self, strategy: str) -> None:
        memory = self._memory
        if self.is_skimming:
            memory.strategy = strategy
            return
        memory.begin(RUN_STRATEGIES[strategy], None, Budget())
        memory.end()
        # The first search of a rule may have been made, so every change must leave its seeds.
        memory.agenda.resume(memory.agenda.pending(), memory.agenda.fired)

    def fired(
        self,
        match: Instantiation,
        chosen_at: int,
        removals: list[KeyedRow],
        additions: list[KeyedRow],
    ) -> None:
        memory = self._memory
        if not self.is_skimming:
            self._catch_up()
        firing = match, memory.history.count + 1, memory.store.version
        memory.commit(firing, chosen_at, removals, additions)

    def run_ended(self, status: Status | None) -> None:
        memory = self._memory
        memory.status = status or memory.status
        if status != "complete":
            return
        memory.resume_agenda([], {})
        memory.resume_replica(None)
        if not self.is_skimming and memory.code.watched.definitions:
            memory.resume_replica(Backlog((), memory.store.version, 0, has_baseline=True))
            if memory.code.watched_code.calling_clauses:
                # Prolog sees only the present facts, so the baseline cannot wait.
                self._catch_up()

    def _catch_up(self) -> None:
        # The changes stay behind, and the next run meets the error where it can report it.
        with suppress(Error):
            self._memory.catch_up(Budget())
