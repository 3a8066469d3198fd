"""A copy of the Prolog machine, on which goals can be run again without anyone noticing."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from io import StringIO
from random import Random
from typing import TYPE_CHECKING, Any

from thusly.core.errors import Error, Halted
from thusly.store import Store

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine


class _Discarded(StringIO):
    """An output stream that keeps nothing."""

    def write(self, text: str, /) -> int:
        return len(text)


class Dice(Random):
    """A generator whose state costs nothing to ask for again, until it has been used."""

    _saved: Any = None

    def getstate(self) -> Any:
        if self._saved is None:
            self._saved = super().getstate()
        return self._saved

    def setstate(self, state: Any) -> None:
        if state is not self._saved:
            super().setstate(state)
            self._saved = state

    def seed(self, *args: Any, **options: Any) -> None:
        self._saved = None
        super().seed(*args, **options)

    def random(self) -> float:
        self._saved = None
        return super().random()

    def getrandbits(self, k: int, /) -> int:
        self._saved = None
        return super().getrandbits(k)


def silence(machine: Machine) -> None:
    """Let a machine read nothing, and write no text or file."""
    machine.allow_files = False
    machine.streams.attach(input=StringIO(), output=_Discarded())
    machine.streams.user_error.file = _Discarded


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
            machine = self._original().fork(store)
            silence(machine)
            machine.globals["random"] = self.dice
            self._copy = machine, store, (machine.version, store.version)
        return self._copy[0]

    @cached_property
    def dice(self) -> Dice:
        """The copies' random numbers, which go on from the original's."""
        dice, own = Dice(), self._original().globals.get("random")
        if own is not None:
            dice.setstate(own.getstate())
        return dice

    @contextmanager
    def rehearsal(self) -> Iterator[Machine]:
        """A machine for a goal that will be run again, and must then do just the same."""
        # Prolog is loaded only for the explanations that need it.
        machine, state = self.machine(), self.dice.getstate()
        kept = {name: copy(value) for name, value in machine.globals.items() if name != "random"}
        try:
            yield machine
        except Halted:
            raise Error("the goal calls `halt`, so it neither holds nor fails") from None
        machine.globals = {**kept, "random": self.dice}
        self.dice.setstate(state)

    def is_untouched(self, machine: Machine) -> bool:
        """Whether the goals run on this copy have left its facts and clauses as they were."""
        if self._copy is None or self._copy[0] is not machine:
            return False
        return (machine.version, self._copy[1].version) == self._copy[2]
