"""The redo journal: each change to a durable knowledge base, written before its call returns.

An entry is one SQLite commit, and holds the events since the last. Once the entries since the last
checkpoint outweigh it, another is written, so that opening costs no more than the state's size.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from time import time_ns
from typing import Any, NamedTuple

from thusly.api.engines import Engines
from thusly.api.storage.checkpoints import write_files, write_snapshot
from thusly.api.storage.clauses import PrologCodec
from thusly.api.storage.database import StateFile, as_json
from thusly.api.storage.values import Codec, Unstorable, refusal, require_storable
from thusly.compiler.effects import KeyedRow
from thusly.core.budget import collector_paused
from thusly.core.cells import Row
from thusly.core.errors import Error
from thusly.core.terms import Key
from thusly.productions.compiled_rules import Instantiation
from thusly.productions.progress import Status
from thusly.prolog.snapshot import PrologState, initial_state

_LEAST_BETWEEN_CHECKPOINTS = 1 << 19


class JournalPosition(NamedTuple):
    """The last entry, its time, the size of the last checkpoint and of the entries since."""

    entry: int
    time: int
    checkpoint_size: int
    size_since: int


class TransactionStart(NamedTuple):
    """Where a transaction began: how many events there were, and what they had recorded."""

    events: int
    noted: _Noted


class _Noted(NamedTuple):
    """What is recorded by comparison, as of the latest event."""

    told: frozenset[Key]
    files: int
    prolog: PrologState


class Journal:
    """The redo journal of a durable knowledge base.

    Hears of each change, and writes it. After a `failure` it writes nothing until `reload`.

    `header` is a checkpoint's first part, and `recover` gives what the file holds.
    """

    def __init__(
        self,
        database: StateFile,
        position: JournalPosition,
        engines: Engines,
        header: list[Any],
        recover: Callable[[], tuple[Engines, JournalPosition]],
    ) -> None:
        self.database = database
        self.failure: Error | None = None
        self._position = position
        self._header, self._recover = header, recover
        self._rules, self._codec = engines.code.rules, Codec()
        self._prolog = PrologCodec(self._rules, self._codec)
        self._events: list[tuple[Any, ...]] = []
        self._held: tuple[TransactionStart, ...] = ()
        # If the last entry ended with a complete run: the events of another that finds nothing.
        self._idle_run: list[tuple[Any, ...]] = []
        self._noted = _noted_in(engines)
        self.attach(engines)

    def attach(self, engines: Engines) -> None:
        """Follow these engines, which hold what the last did."""
        self._engines = engines
        engines.recorder, engines.vet = self, self._vet
        if engines.started_runner is not None:
            engines.started_runner.memory.recorder = self
        engines.store.watch(None, self._changed)

    def _vet(self, key: Key, rows: Sequence[Row]) -> None:
        require_storable(self._rules.records.get(key), key, rows)

    # Events. After Ctrl-C one may be heard twice, and redoing it twice does no harm.

    def _changed(self, key: Key, row: Row, added: bool) -> None:
        engines, events = self._engines, self._events
        if engines.started_runner is not None and engines.started_runner.memory.firing is not None:
            return
        version = engines.store.version
        if not added:
            events.append(("remove", key, version, row))
        elif events and events[-1][:3] == ("add", key, version):
            events[-1][3][row] = None
        else:
            events.append(("add", key, version, {row: None}))

    def run_began(self, strategy: str) -> None:
        self._note_the_rest()
        self._events.append(("run", strategy))

    def before_handler(self) -> None:
        self.commit(is_idle=False)

    def fired(
        self,
        number: int,
        match: Instantiation,
        chosen_at: int,
        removals: list[KeyedRow],
        additions: list[KeyedRow],
    ) -> None:
        if not (self._events and self._events[-1][:2] == ("fire", number)):
            version = self._engines.store.version
            self._events.append(("fire", number, version, chosen_at, match, removals, additions))

    def run_ended(self, status: Status | None) -> None:
        self._note_the_rest()
        self._events.append(("end", status))

    def _note_the_rest(self) -> None:
        """Add events for the changes that the store does not announce."""
        engines, (told, files, prolog) = self._engines, self._noted
        was_told = len(engines.told) != len(told) or len(engines.fact_files) != files
        if not was_told and engines.started_machine is None:
            return
        events: list[tuple[Any, ...]] = []
        if was_told:
            events.append(("told", sorted(engines.told - told), engines.fact_files[files:]))
            told, files = frozenset(engines.told), len(engines.fact_files)
        if (state := engines.prolog_state()) is not None:
            try:
                if changes := self._prolog.difference(prolog, state, told):
                    events.append(("prolog", changes))
            except Error as error:
                self.failure = error
            prolog = state
        # One statement, so that Ctrl-C cannot have a difference recorded twice.
        self._events[len(self._events) :], self._noted = events, _Noted(told, files, prolog)

    # Transactions

    def mark(self) -> TransactionStart:
        self._note_the_rest()
        return TransactionStart(len(self._events), self._noted)

    def hold(self, mark: TransactionStart) -> None:
        """Write nothing until this is released."""
        self._held += (mark,)

    def release(self, mark: TransactionStart, *, is_kept: bool) -> None:
        if not is_kept:
            del self._events[mark.events :]
            self._noted = mark.noted
        self._held = tuple(each for each in self._held if each is not mark)

    # Writing

    def commit(self, *, is_idle: bool) -> None:
        """Write the events as one entry. With `is_idle` no call is under way."""
        if self._held:
            return
        self._note_the_rest()
        if self._events == self._idle_run:
            self._events = []
        if self._events and self.failure is None:
            try:
                self._write_entry()
            except Error as error:
                self.failure = error
        if self.failure is not None:
            raise Error.of(self.failure.problems)
        _, _, checkpoint_size, size_since = self._position
        if is_idle and size_since > max(checkpoint_size, _LEAST_BETWEEN_CHECKPOINTS):
            self._write_checkpoint()

    def _write_entry(self) -> None:
        database, (entry, time, checkpoint_size, size_since) = self.database, self._position
        text, time = as_json([*map(self._written, self._events)]), max(time, time_ns() // 1000)
        position = JournalPosition(entry + 1, time, checkpoint_size, size_since + len(text))
        events, self._idle_run = self._events, []
        try:
            database.append(entry + 1, time, text)
            self._position, self._events = position, []
        except Error:
            raise
        except BaseException:
            if database.last_entry() == (entry + 1, time):
                self._position, self._events = position, []
            raise
        if events[-1] == ("end", "complete") and (runner := self._engines.started_runner):
            self._idle_run = [("run", runner.memory.strategy), events[-1]]

    def _written(self, event: tuple[Any, ...]) -> Sequence[Any]:
        codec = self._codec
        try:
            match event:
                case "add", key, version, rows if len(rows) == 1:
                    return "add", *key, version, codec.write_row(next(iter(rows)))
                case "add", key, version, rows:
                    return "add_all", *key, version, codec.write_table(list(rows))
                case "remove", key, version, row:
                    return "remove", *key, version, codec.write_row(row)
                case "fire", _, version, chosen_at, match, *changes:
                    facts = [
                        [[k[0], *map(codec.write, row)] for k, row in each] for each in changes
                    ]
                    return "fire", version, chosen_at, codec.write_row(match), *facts
                case "told", keys, files:
                    return "told", keys, write_files(files)
        except Unstorable as error:
            if event[0] != "fire":
                self._vet(event[1], list(event[3]) if event[0] == "add" else [event[3]])
                raise
            for key, row in event[6]:
                self._vet(key, [row])
            rule = self._rules.productions[event[4][0] - 1]
            raise refusal(f"a match of rule `{rule.name}`", error) from None
        return event

    def _write_checkpoint(self) -> None:
        position = self._position = self._position._replace(size_since=0)
        # The entries hold everything, so one that fails is only tried again later.
        with suppress(Error), collector_paused(), self.database.transaction("written"):
            parts = write_snapshot(self._engines.snapshot(is_lent=True), self._rules, self._codec)
            size = self.database.put_checkpoint(position.entry, [self._header, *parts])
            self._position = position._replace(checkpoint_size=size)

    def lost_touch(self) -> tuple[str, str]:
        """Why no change is allowed after a failure that `reload` could not mend."""
        message = f"{self.database.path} could not be written, nor read back"
        return message, "Close the knowledge base, and open it again."

    def reload(self) -> Engines:
        """New engines that hold what the file does. `attach` them next."""
        engines, self._position = self._recover()
        self._noted, self._events, self.failure = _noted_in(engines), [], None
        return engines


def _noted_in(engines: Engines) -> _Noted:
    prolog = engines.prolog_state() or initial_state(engines.code.rules)
    return _Noted(frozenset(engines.told), len(engines.fact_files), prolog)
