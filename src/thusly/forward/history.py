"""What firings did: all of one run's work for its result, and a bounded record for explanations."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

from thusly.compiler.effects import Fact
from thusly.core.cells import Cell, Row
from thusly.core.terms import Key, Variable
from thusly.forward.productions import Instance, ProductionCode
from thusly.syntax.model import Production

Fired: TypeAlias = tuple[Instance, int, int]
"""A match, the number of its firing, and the store's version before it."""

_REMOVALS_KEPT = 10_000
_FIRINGS_KEPT = 1_000


class Firing(NamedTuple):
    """`number` counts across runs. The facts with an age below `clock` were there before it."""

    number: int
    production: Production
    bindings: dict[Variable, Cell]
    clock: int


class Removal(NamedTuple):
    """`serial` is the number of the latest firing, which is `remover` unless a caller did it."""

    key: Key
    row: Row
    age: int
    writer: Firing | None
    remover: Firing | None
    serial: int


class History:
    """`writers` is by the age of each fact that a firing wrote and that is still there."""

    def __init__(self, code: ProductionCode) -> None:
        self._code = code
        self.count = 0
        self.counts: dict[int, int] = {}
        self.last: dict[int, Fired] = {}
        self.recent: deque[Fired] = deque(maxlen=_FIRINGS_KEPT)
        self.writers: dict[int, Fired] = {}
        self.forgotten = 0
        self._removals: deque[tuple[Key, Row, int, Fired | None, Fired | None, int]] = deque()

    def fork(self) -> History:
        twin = History(self._code)
        twin.count, twin.forgotten = self.count, self.forgotten
        twin.counts, twin.last = self.counts.copy(), self.last.copy()
        twin.recent, twin.writers = self.recent.copy(), self.writers.copy()
        twin._removals = self._removals.copy()
        return twin

    def removed(self, key: Key, row: Row, age: int, remover: Fired | None) -> None:
        removals = self._removals
        removals.append((key, row, age, self.writers.pop(age, None), remover, self.count))
        if len(removals) > _REMOVALS_KEPT:
            self.forgotten = removals.popleft()[5]

    def firing(self, fired: Fired | None) -> Firing | None:
        if fired is None:
            return None
        match, number, version = fired
        rule = self._code.rule_of(match)
        bindings = dict(zip(rule.variables, match[1:], strict=True))
        return Firing(number, rule.production, bindings, version + 1)

    def latest_removals(self) -> Iterator[Removal]:
        """The removals on record, the latest first."""
        for key, row, age, writer, remover, serial in reversed(self._removals.copy()):
            yield Removal(key, row, age, self.firing(writer), self.firing(remover), serial)

    def latest(self, production: Production, bindings: Mapping[Variable, Cell]) -> Firing | None:
        """The production's latest firing on record that agrees with the bindings."""
        last = self.last.get(production.number)
        if last is None:
            return None
        for fired in chain([last], reversed(self.recent), reversed(self.writers.values())):
            if fired[0][0] == production.number and agrees(self._code, fired[0], bindings):
                return self.firing(fired)
        return None

    def busiest(self, among: int) -> list[Production]:
        """The productions of the last so many firings, in the program's order."""
        numbers = {match[0] for match, _, _ in islice(reversed(self.recent), among)}
        return [self._code.productions[number - 1].production for number in sorted(numbers)]


def agrees(code: ProductionCode, match: Instance, bindings: Mapping[Variable, Cell]) -> bool:
    cells = zip(code.rule_of(match).variables, match[1:], strict=True)
    return all(bindings.get(variable, cell) == cell for variable, cell in cells)


class Deeds:
    """One run's matches that have actions, the facts it `gained` by age, and those it `lost`."""

    __slots__ = ("_code", "acted", "gained", "lost")

    def __init__(self, code: ProductionCode) -> None:
        self._code = code
        self.acted: list[Instance] = []
        self.gained: dict[int, Fact] = {}
        self.lost: list[Fact] = []

    def actions(self) -> Iterator[tuple[str, Row]]:
        for match in self.acted:
            rule = self._code.rule_of(match)
            yield rule.action or "", rule.arguments(None, None, None, match)

    def added(self) -> Iterator[tuple[str, Row]]:
        lost = set(self.lost)
        return ((fact[0][0], fact[1]) for fact in self.gained.values() if fact not in lost)

    def removed(self) -> Iterator[tuple[str, Row]]:
        gained = set(self.gained.values()) if self.lost else ()
        return ((fact[0][0], fact[1]) for fact in dict.fromkeys(self.lost) if fact not in gained)
