"""Recovery: the state after an entry of the journal, from a checkpoint and the events since."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from thusly.api.code import Code
from thusly.api.engines import Engines
from thusly.api.storage.checkpoints import read_files, read_snapshot
from thusly.api.storage.clauses import PrologCodec
from thusly.api.storage.database import StateFile
from thusly.api.storage.journal import JournalPosition
from thusly.api.storage.rules import SavedRules
from thusly.api.storage.values import Codec
from thusly.compiler.effects import KeyedRow
from thusly.core.budget import collector_paused
from thusly.productions.replay import RunRedo
from thusly.prolog.snapshot import PrologState, initial_state
from thusly.store import KeyClash


class Recovery(NamedTuple):
    """What was read from a file, and checked, to rebuild one state."""

    database: StateFile
    position: JournalPosition
    rules: SavedRules
    parts: list[str]
    entries: list[str]

    @classmethod
    def of(cls, database: StateFile, until: int | None = None) -> Recovery | None:
        """For the last entry, or the last that is no later than `until`, if there is one."""
        with database.transaction("read"):
            if (last := database.last_entry(until)) is None:
                return None
            parts, entries = database.texts(last[0])
        position = JournalPosition(*last, sum(map(len, parts)), sum(map(len, entries)))
        with _understood(database):
            return cls(
                database, position, SavedRules.read(json.loads(parts[0])), parts[1:], entries
            )

    def engines(self, code: Code) -> Engines:
        """`code` is of the saved rules. Neither their directives nor any handler is run."""
        with collector_paused(), _understood(self.database):
            snapshot = read_snapshot(map(json.loads, self.parts), code, Codec())
            prolog = snapshot.prolog or initial_state(code.rules)
            engines = Engines.resume(code, snapshot)
            events = [event for entry in self.entries for event in json.loads(entry)]
            _Redo(engines, prolog).run(events)
        return engines


@contextmanager
def _understood(database: StateFile) -> Iterator[None]:
    """The checksums were right, so what makes no sense was written by something else."""
    try:
        yield
    except (
        ArithmeticError,
        AttributeError,
        KeyClash,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise database.damaged("what it holds is not in Thusly's format") from error


class _Redo:
    """Makes the changes of a journal's events again, at the versions they had."""

    def __init__(self, engines: Engines, prolog: PrologState) -> None:
        self._engines = engines
        self._codec = Codec()
        self._prolog = self._given = prolog
        self._replay: RunRedo | None = None

    def run(self, events: list[Any]) -> None:
        complete = [at for at, event in enumerate(events) if event == ["end", "complete"]]
        last_complete = complete[-1] if complete else -1
        for at, event in enumerate(events):
            if event[0] in ("run", "fire", "end"):
                if self._replay is None:
                    self._replay = RunRedo(self._engines.runner().memory)
                self._replay.is_skimming = at < last_complete
                if at >= last_complete:
                    self._update_prolog()
                self._redo_run(self._replay, event)
            else:
                self._redo_change(event)
        self._update_prolog()

    def _update_prolog(self) -> None:
        if self._prolog is not self._given:
            self._engines.resume_prolog(self._prolog)
            self._engines.closure()
            self._given = self._prolog

    def _redo_change(self, event: list[Any]) -> None:
        engines, store, codec = self._engines, self._engines.store, self._codec
        match event:
            case ["add", name, arity, version, row]:
                store.version = version - 1
                store.tell((name, arity), codec.read_row(row))
                store.version = version
            case ["add_all", name, arity, version, table]:
                store.version = version - table[0]
                store.tell_all((name, arity), list(codec.read_table(table)))
            case ["remove", name, arity, version, row]:
                store.version = version - 1
                store.untell((name, arity), codec.read_row(row))
                store.version = version
            case ["told", keys, files]:
                engines.told.update((name, arity) for name, arity in keys)
                engines.fact_files += read_files(files)
            case ["prolog", changes]:
                self._prolog = PrologCodec(engines.code.rules, codec).applied(self._prolog, changes)
            case _:
                raise ValueError(event[0])

    def _redo_run(self, replay: RunRedo, event: list[Any]) -> None:
        match event:
            case ["run", strategy]:
                replay.run_began(strategy)
            case ["fire", version, chosen_at, match, removals, additions]:
                self._engines.store.version = version
                changes = self._facts(removals), self._facts(additions)
                replay.fired(self._codec.read_row(match), chosen_at, *changes)
            case ["end", status]:
                replay.run_ended(status)
            case _:
                raise ValueError(event[0])

    def _facts(self, written: list[Any]) -> list[KeyedRow]:
        return [((name, len(row)), self._codec.read_row(row)) for name, *row in written]
