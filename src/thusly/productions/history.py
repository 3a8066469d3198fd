"""The history of firings: a bounded record for explanations, and one run's log for its result."""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias, cast

from thusly.compiler.effects import KeyedRow
from thusly.core.cells import Cell, Row
from thusly.core.terms import Key, Variable
from thusly.productions.code import ProductionCode
from thusly.productions.compiled_rules import Instantiation
from thusly.store import Relation
from thusly.syntax.model import Production

Fired: TypeAlias = tuple[Instantiation, int, int]
"""A match, the number of its firing, and the store's version before it."""
Removed: TypeAlias = tuple[Key, Row, int, Fired | None, Fired | None, int]
"""A `Removal` whose firings are `Fired`."""

_REMOVALS_KEPT = 10_000
_FIRINGS_KEPT = 1_000


class Firing(NamedTuple):
    """One firing of a production, as explanations see it.

    `number` counts across runs. The facts with an age below `clock` were there before it.
    """

    number: int
    production: Production
    bindings: dict[Variable, Cell]
    clock: int


class Removal(NamedTuple):
    """A fact that was removed, with the firings that wrote and removed it, if any did.

    `serial` is the number of the latest firing, which is `remover` unless a caller did it.
    """

    key: Key
    row: Row
    age: int
    writer: Firing | None
    remover: Firing | None
    serial: int


# Never changed, but a frozen dataclass takes several times as long to make.
@dataclass
class BatchFiring:
    """A rule's firings that were made all at once, after `count_before` others and at `version`.

    `cells` are the matches end to end, each `width` long. `rows` has the row that each adds to
    `key`, or None for one that was there before. One that was read from a file has no rows, but
    has the `places` that `writers` gives.
    """

    rule: int
    width: int
    version: int
    count_before: int
    cells: list[Cell]
    key: Key | None
    rows: list[Row | None]
    places: Sequence[int] | None = None

    def __len__(self) -> int:
        return len(self.cells) // self.width

    @cached_property
    def writers(self) -> Sequence[int]:
        """For each new row, oldest first, the place of the first match that adds it."""
        if self.places is not None:
            return self.places
        places: dict[Row, int] = {}
        for place, row in enumerate(self.rows):
            if row is not None:
                places.setdefault(row, place)
        return list(places.values())

    def new_rows(self) -> list[Row]:
        """In the order they are added, some perhaps more than once."""
        if None not in self.rows:
            return cast("list[Row]", self.rows)
        return [row for row in self.rows if row is not None]

    def match(self, place: int) -> Instantiation:
        return tuple(self.cells[place * self.width : (place + 1) * self.width])

    def fired(self, place: int) -> Fired:
        version = self.version + bisect_left(self.writers, place)
        return self.match(place), self.count_before + place + 1, version


class History:
    """The firings of one knowledge base: how many, the latest, and which wrote each fact.

    `writers` is by the age of each fact that a single firing wrote and that is still there.
    `batches` are kept whole, as there is at most one for each rule. It is plain data.
    """

    def __init__(self) -> None:
        self.count = 0
        self.counts: dict[int, int] = {}
        self.last: dict[int, Fired] = {}
        self.recent: deque[Fired] = deque(maxlen=_FIRINGS_KEPT)
        # A relation is a mapping that forks can share. Its "rows" here are ages.
        self._writers = Relation()
        self.batches: list[BatchFiring] = []
        self.forgotten = 0
        self.removals: deque[Removed] = deque()

    @property
    def writers(self) -> dict[int, Fired]:
        self._writers.prepare_to_write()
        return cast("dict[int, Fired]", self._writers.rows)

    @writers.setter
    def writers(self, writers: dict[int, Fired]) -> None:
        self._writers = Relation()
        self._writers.rows = cast(Any, writers if type(writers) is dict else dict(writers))

    def copy(self, *, with_writers: bool = True) -> History:
        """The writers, one for each written fact, are shared. All the rest has a bounded size."""
        clone = History()
        clone.count, clone.forgotten = self.count, self.forgotten
        clone.counts, clone.last = self.counts.copy(), self.last.copy()
        clone.recent = self.recent.copy()
        if with_writers:
            clone._writers = self._writers.copy()
        clone.batches, clone.removals = self.batches.copy(), self.removals.copy()
        return clone

    def add(self, firings: Sequence[Fired]) -> None:
        """Count firings of one rule."""
        match, self.count, _ = last = firings[-1]
        self.counts[match[0]] = self.counts.get(match[0], 0) + len(firings)
        self.last[match[0]] = last
        self.recent.extend(firings)

    def removed(self, key: Key, row: Row, age: int, remover: Fired | None) -> None:
        removals = self.removals
        removals.append((key, row, age, self.writers.pop(age, None), remover, self.count))
        if len(removals) > _REMOVALS_KEPT:
            self.forgotten = removals.popleft()[5]

    def times_fired(self, number: int) -> int:
        batched = sum(len(each) for each in self.batches if each.rule == number)
        return batched + self.counts.get(number, 0)

    def writer(self, age: int) -> Fired | None:
        at = bisect_left(self.batches, age, key=attrgetter("version"))
        if at and age <= (batch := self.batches[at - 1]).version + len(batch.writers):
            return batch.fired(batch.writers[age - batch.version - 1])
        return self.writers.get(age)

    def latest_removals(self, code: ProductionCode) -> Iterator[Removal]:
        """The removals on record, the latest first."""
        for key, row, age, writer, remover, serial in reversed(self.removals.copy()):
            wrote = as_firing(code, writer or self.writer(age))
            yield Removal(key, row, age, wrote, as_firing(code, remover), serial)

    def latest_firings(self, number: int) -> Iterator[Fired]:
        """A production's firings on record, the latest first, some more than once."""
        last = self.last.get(number)
        writers = map(self.writers.__getitem__, reversed(self.writers))
        singly = ([last], reversed(self.recent), writers) if last else ()
        batched = [
            map(each.fired, reversed(range(len(each))))
            for each in self.batches
            if each.rule == number
        ]
        return (fired for fired in chain(*singly, *batched) if fired[0][0] == number)

    def lately_fired(self, firings: int) -> set[int]:
        """The numbers of the productions in the last so many single firings on record."""
        return {match[0] for match, _, _ in islice(reversed(self.recent), firings)}


class FiringIndex:
    """Firings by the values of some of their variables. It is good until the history changes."""

    def __init__(self, history: History, code: ProductionCode) -> None:
        self._history = history
        self._code = code
        self._indexes: dict[tuple[int, ...], tuple[dict[Row, Fired], Iterator[Fired]] | None] = {}

    def latest(self, production: Production, bindings: Mapping[Variable, Cell]) -> Firing | None:
        """The production's latest firing on record that agrees with the bindings."""
        variables = self._code.productions[production.number - 1].variables
        places = [at for at, each in enumerate(variables, 1) if each in bindings]
        wanted = tuple([bindings[variables[at - 1]] for at in places])
        shape = (production.number, *places)
        read, unread = self._indexes.get(shape) or ({}, self._history.latest_firings(shape[0]))
        # One question does not repay the memory, so what is read is kept from the second on.
        is_kept = shape in self._indexes
        self._indexes[shape] = (read, unread) if is_kept else None
        for fired in () if wanted in read else unread:
            values = tuple([fired[0][at] for at in places])
            if is_kept or values == wanted:
                read.setdefault(values, fired)
            if values == wanted:
                break
        return as_firing(self._code, read.get(wanted))

    def on_record(self, production: Production) -> Iterator[Firing]:
        """The production's firings, the latest first."""
        firings = self._history.latest_firings(production.number)
        return filter(None, (as_firing(self._code, fired) for fired in firings))


def as_firing(code: ProductionCode, fired: Fired | None) -> Firing | None:
    if fired is None:
        return None
    match, number, version = fired
    rule = code.rule_of(match)
    bindings = dict(zip(rule.variables, match[1:], strict=True))
    return Firing(number, rule.production, bindings, version + 1)


def agrees(code: ProductionCode, match: Instantiation, bindings: Mapping[Variable, Cell]) -> bool:
    cells = zip(code.rule_of(match).variables, match[1:], strict=True)
    return all(bindings.get(variable, cell) == cell for variable, cell in cells)


class RunLog:
    """One run's matches that have actions, and the facts that it gained and lost, by age.

    What a batch wrote is not in `gained`, so it is in `lost` if the run removed it again.
    """

    __slots__ = ("_code", "acted", "batches", "gained", "lost")

    def __init__(self, code: ProductionCode) -> None:
        self._code = code
        self.acted: list[Instantiation] = []
        self.gained: dict[int, KeyedRow] = {}
        self.lost: dict[int, KeyedRow] = {}
        self.batches: list[BatchFiring] = []

    def actions(self) -> Iterator[tuple[str, Row]]:
        for match in self.acted:
            rule = self._code.rule_of(match)
            yield rule.action or "", rule.arguments(None, None, None, match)

    def added(self) -> Iterator[tuple[str, Row]]:
        return _difference(*self._net())

    def removed(self) -> Iterator[tuple[str, Row]]:
        return _difference(*reversed(self._net()))

    def _net(self) -> tuple[dict[int, KeyedRow], dict[int, KeyedRow]]:
        gained, lost = self.gained.copy(), self.lost.copy()
        for batch in self.batches:
            for age, row in enumerate(dict.fromkeys(batch.new_rows()), batch.version + 1):
                if batch.key is not None and lost.pop(age, None) is None:
                    gained[age] = batch.key, row
        return dict(sorted(gained.items())), lost


def _difference(
    facts: dict[int, KeyedRow], others: dict[int, KeyedRow]
) -> Iterator[tuple[str, Row]]:
    excluded = set(others.values())
    return ((key[0], row) for key, row in facts.values() if (key, row) not in excluded)
