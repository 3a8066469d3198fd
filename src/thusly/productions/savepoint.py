"""The productions' part in a transaction: what is needed to take its firings back."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thusly.productions.compiled_rules import Instantiation
from thusly.productions.history import Fired
from thusly.productions.progress import Backlog, Pending

if TYPE_CHECKING:
    from thusly.productions.working_memory import WorkingMemory


class ProgressSavepoint:
    """The progress of a working memory at one moment, taken at a cost that the facts do not raise.

    Until something searches, changes only add to the end of the agenda and of the backlog. So those
    are captured just before the first search, and the history's writers as their facts are removed.
    """

    def __init__(self, memory: WorkingMemory) -> None:
        memory.watch()
        self._memory = memory
        self._version = memory.store.version
        self._behind = len(memory.replica.behind) if memory.replica else 0
        self._history = memory.history.copy(with_writers=False)
        self._latest_run = memory.strategy, memory.status
        self._agenda: tuple[list[Pending] | None, dict[Instantiation, int]] | None = None
        self._backlog: Backlog | None = None
        self._has_searched = False
        self._lost_writers: dict[int, Fired] = {}
        memory.savepoints += (self,)

    def capture(self) -> None:
        """Called before a search may use up what is pending."""
        self.capture_agenda()
        if not self._has_searched and (replica := self._memory.replica) is not None:
            backlog = replica.backlog()
            count = len(backlog.changes) - len(replica.behind) + self._behind
            self._backlog = backlog._replace(changes=backlog.changes[:count])
        self._has_searched = True

    def capture_agenda(self) -> None:
        """Called before the store's changes are undone, which leaves seeds of its own."""
        if self._agenda is None:
            agenda = self._memory.agenda
            pending = agenda.pending()
            pending = pending and [each for each in pending if each.time <= self._version]
            self._agenda = pending, agenda.fired.copy()

    def keep_writer(self, age: int) -> None:
        if age <= self._version and (writer := self._memory.history.writers.get(age)):
            self._lost_writers[age] = writer

    def roll_back(self) -> None:
        """Return to the savepoint, once the store has. If this is cut short, it can be repeated."""
        memory = self._memory
        assert self._agenda is not None
        history = self._history.copy()
        # The writers are in order of age, and those of rows that were just removed have gone.
        history.writers = memory.history.writers
        if self._lost_writers:
            history.writers = dict(sorted({**history.writers, **self._lost_writers}.items()))
        memory.history = history
        memory.strategy, memory.status = self._latest_run
        pending, fired = self._agenda
        memory.resume_agenda(pending, fired.copy())
        if self._has_searched:
            memory.resume_replica(self._backlog)
        elif memory.replica is not None:
            while len(memory.replica.behind) > self._behind:
                memory.replica.behind.pop()
        if memory.log is not None and memory.strategy is not None:
            # The transaction was a handler's, and its run goes on.
            memory.hold()
            memory.agenda.rank_again(memory.agenda.strategy)

    def release(self) -> None:
        memory = self._memory
        memory.savepoints = tuple(each for each in memory.savepoints if each is not self)
        if not memory.savepoints and memory.log is None:
            memory.tidy()
