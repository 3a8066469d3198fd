"""A point to which a knowledge base can be rolled back, by an undo log."""

from __future__ import annotations

from collections import defaultdict

from thusly.api.engines import Engines
from thusly.core.cells import Row
from thusly.core.terms import Key


class Savepoint:
    """An undo log: the first state of each fact that changes, so its cost follows the change.

    The engines see a rollback as more changes, and so answers that are being read stay good.
    """

    def __init__(self, engines: Engines) -> None:
        self._engines, self._code = engines, engines.code
        self._told, self._fact_files = set(engines.told), engines.fact_files
        self._removals = engines.store.removals.copy()
        self._prolog = engines.prolog_state()
        # The age that each row had, or None if it was not there.
        self._ages: dict[Key, dict[Row, int | None]] = defaultdict(dict)
        runner = engines.started_runner
        self._productions = runner.savepoint() if runner else None
        engines.store.watch(None, self._note)

    def _note(self, key: Key, row: Row, added: bool) -> None:
        self._ages[key].setdefault(row, None if added else self._engines.store.removals[-1][2])

    def roll_back(self) -> None:
        """If this is cut short, it can be repeated."""
        engines, store = self._engines, self._engines.store
        if self._productions is not None:
            self._productions.capture_agenda()
        elif engines.started_runner is not None:
            engines.started_runner.memory.close()
            engines.started_runner = None
        for key, ages in self._ages.items():
            for row, age in ages.items():
                if store.told(key).rows.get(row, age) != age:
                    store.untell(key, row)
            present = store.told(key)
            gone = {row: age for row, age in ages.items() if age and row not in present}
            if gone:
                store.put_back(key, gone)
        store.recall_removals(self._removals)
        engines.told, engines.fact_files = set(self._told), self._fact_files
        engines.resume_prolog(self._prolog)
        if self._productions is not None:
            self._productions.roll_back()
        if engines.code is not self._code:
            engines.switch_to(self._code)

    def release(self) -> None:
        self._engines.store.unwatch(self._note)
        if self._productions is not None:
            self._productions.release()
