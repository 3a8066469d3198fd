"""Fuel: how direct functions, which never return to the trampoline, let it look at the budget."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, repeat
from operator import length_hint
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

_MOST_CALLS = 1024
_SECONDS = 0.05


class Fuel:
    """An iterator with an item for each direct call, which ends when the trampoline has work to do.

    It is in the machine's namespace, as `fuel`. Taking an item runs no Python, but now and then.
    """

    def __init__(self, m: Machine) -> None:
        self.is_dry = True
        self._is_fresh = False
        self._m = m
        self._portion = repeat(None, 0)
        self._given = self._reported = 0
        self._until = 0.0

    def fill(self) -> None:
        self._set_time()
        # Always a new iterator, as Ctrl-C may have ended the last.
        self._given, self._portion = self.used, repeat(None, 0)
        self._m.linker.namespace["fuel"] = chain.from_iterable(iter(self._next_portion, None))
        self._is_fresh = True

    def _set_time(self) -> None:
        deadline, self._until = self._m.budget.deadline, monotonic() + _SECONDS
        self._until = self._until if deadline is None else min(self._until, deadline)
        self.is_dry = False

    def _next_portion(self) -> Iterator[None] | None:
        search = self._m.search
        if not self._is_fresh and monotonic() > self._until:
            # The budget may raise an error, which ends this iterator too.
            self.is_dry = True
            if not search.spend_in_place():
                return None
            self._set_time()
        self._is_fresh = False
        search.pause_collector()
        size = min(_MOST_CALLS, search.calls_in_batch)
        self._portion, self._given = repeat(None, size), self._given + size
        return self._portion

    @property
    def used(self) -> int:
        return self._given - length_hint(self._portion)

    def newly_used(self) -> int:
        """The calls since this was last asked."""
        before, self._reported = self._reported, self.used
        return self._reported - before
