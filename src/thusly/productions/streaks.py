"""Firings of one rule that follow each other, made in a tight loop and put on record together.

While a rule only adds rows that wake no search, the search that found the winner goes on to find
the next winner too. Unlike a batch, it sees each row before it finds the next match, so the rule
may read what it writes.
"""

from __future__ import annotations

from contextlib import suppress
from itertools import count, repeat

from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.errors import Error
from thusly.core.terms import Key
from thusly.productions.compiled_rules import CompiledProduction, Instantiation
from thusly.productions.history import RunLog
from thusly.productions.working_memory import WorkingMemory


class Streak:
    """Firings in a row of a rule that adds only to `key`, which no watched definition reads."""

    def __init__(
        self, memory: WorkingMemory, log: RunLog, rule: CompiledProduction, key: Key
    ) -> None:
        self._memory = memory
        self._log = log
        self._rule = rule
        self._key = key
        self._version = memory.store.version
        self._count = memory.history.count
        self._made: list[tuple[Instantiation, Row]] = []

    def run(self, budget: Budget, room: int) -> int:
        """Fire the winner and those after it, `room` at most, and say how many that was."""
        try:
            self._fire(budget, room)
            self._record()
        except BaseException:
            # Each step can be repeated, so the firings are whole wherever Ctrl-C lands.
            self._record()
            raise
        return len(self._made)

    def _fire(self, budget: Budget, room: int) -> None:
        memory, key, made = self._memory, self._key, self._made
        search, alarms = memory.agenda.unrivalled(), memory.agenda.alarms(key)
        if search is None or alarms is None:
            return
        fired, row_of = memory.agenda.fired, self._rule.added_row
        tell, rows = memory.store.tell, memory.store.told(key).rows
        most_steps = budget.max_steps
        memory.is_batching = True
        with suppress(StopIteration):
            _, match = next(search)
            for version in range(self._version, self._version + room):
                # A match that is not fired here stays on the agenda, for an ordinary firing.
                try:
                    row = row_of(None, None, None, match)
                except Error:
                    return
                if row in rows or (most_steps is not None and budget.steps >= most_steps):
                    return
                made.append((match, row))
                budget.steps += 1
                fired[match] = version
                tell(key, row)
                for select, constants, index in alarms:
                    if select(row + constants) in index:
                        return
                _, match = search.send(True)

    def _record(self) -> None:
        memory, key, history = self._memory, self._key, self._memory.history
        if self._made:
            matches, written = zip(*self._made, strict=True)
            firings = list(zip(matches, count(self._count + 1), count(self._version)))
            memory.agenda.fired[matches[-1]] = firings[-1][2]
            memory.store.tell(key, written[-1])
            ages = list(map(memory.store.told(key).rows.__getitem__, written))
            memory.agenda.changed(key, written[-1], True, ages[-1])
            history.writers.update(zip(ages, firings, strict=True))
            self._log.gained.update(zip(ages, zip(repeat(key), written), strict=True))
            if history.count == self._count:
                history.add(firings)
                if self._rule.action is not None:
                    self._log.acted += matches
        memory.is_batching = False
