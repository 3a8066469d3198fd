"""A copy of the Prolog machine, on which goals can be run again without anyone noticing."""

from __future__ import annotations

from collections.abc import Callable
from io import StringIO
from typing import TYPE_CHECKING

from thusly.store import Store

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine


class _Discarded(StringIO):
    """An output stream that keeps nothing."""

    def write(self, text: str, /) -> int:
        return len(text)


class Sandbox:
    """Hands out a copy of the machine, and a new one once a goal has changed that copy."""

    def __init__(self, store: Callable[[], Store], machine: Callable[[], Machine]) -> None:
        self._store = store
        self._original = machine
        self._copy: tuple[Machine, Store, tuple[int, int]] | None = None

    def machine(self) -> Machine:
        """A machine in the original's state, which reads nothing, and writes no text or file."""
        if self._copy is None or not self.is_untouched(self._copy[0]):
            store = self._store().fork()
            machine = self._original().fork(store, allow_files=False)
            machine.streams.attach(input=StringIO(), output=_Discarded())
            machine.streams.user_error.file = _Discarded
            self._copy = machine, store, (machine.version, store.version)
        return self._copy[0]

    def is_untouched(self, machine: Machine) -> bool:
        """Whether the goals run on this copy have left its facts and clauses as they were."""
        if self._copy is None or self._copy[0] is not machine:
            return False
        return (machine.version, self._copy[1].version) == self._copy[2]
