"""The rows that a search loops over: in order of rank, and safe from changes while it waits."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain, filterfalse, islice
from typing import Any, TypeAlias

from thusly.compiler.runtime import FUEL, refuel
from thusly.compiler.value_order import ValueOrders
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key
from thusly.store import Store
from thusly.store.ordered import Found

Ages: TypeAlias = Mapping[Row, int]
ChangeKind: TypeAlias = tuple[Key, bool]
"""A relation, and whether it gains a row or loses one."""
ByAge: TypeAlias = Callable[[Any], Iterable[Row]]

# Most searches end within their first rows, and must not pay for a copy of a large bucket.
_FIRST_PAGE = 16
_PAGE_GROWTH = 8
_COPIED_WHOLE = 128
_WORTH_A_JOIN = 4
NARROW = 64
"""A range with no more rows is sorted by rank at once."""
WASTE = 256
"""A search is wasteful if it passes over this many rows on its way to one match."""
PASSES_TOLERATED = 4
"""So is one that passes over its relations more often than this in all."""
# The first search of a part only notes it, and the second finds its survivors.
_TOLERATED = 2
_FIRST_SPELL, _SPELL_GROWTH, _LONGEST_SPELL = 8, 8, 1 << 20


def oldest_first(bucket: Any) -> Iterable[Row]:
    if len(bucket) <= _COPIED_WHOLE:
        return tuple(bucket)
    return chain.from_iterable(_pages(bucket, iter))


def newest_first(bucket: Any) -> Iterable[Row]:
    if len(bucket) <= _COPIED_WHOLE:
        return tuple(bucket)[::-1]
    return chain.from_iterable(_pages(bucket, reversed))


def _pages(bucket: Any, direction: Callable[[Any], Iterator[Row]]) -> Iterator[Iterable[Row]]:
    """Ever longer copies of one end of the bucket, each without the rows already given.

    A row that left or came meanwhile may be given or not: the search rules it out by its age.
    """
    size, given = _FIRST_PAGE, set[Row]()
    page = tuple(islice(direction(bucket), size))
    yield page
    while len(page) == size:
        given.update(page)
        size *= _PAGE_GROWTH
        page = tuple(islice(direction(bucket), size))
        yield filterfalse(given.__contains__, page)


def narrowed(by_age: ByAge, bucket: Any, ages: Ages, joined: Iterable[Row]) -> Iterable[Row]:
    """The bucket's rows that are among `joined`, which is read only if the bucket is large."""
    if len(bucket) > _WORTH_A_JOIN:
        try:
            bucket = sorted(set(joined), key=ages.__getitem__)
        except LimitError:
            raise
        except Error:
            # The join ran without the rule's other conditions, which may be its guards.
            pass
    return by_age(bucket)


def few(found: Found) -> list[Row] | None:
    """The rows that an ordered index found, unless they are many."""
    rows = list(islice(found[0], NARROW + 1))
    return rows if len(rows) <= NARROW else None


def in_wide_range(
    by_age: ByAge, rows: Iterable[Row], ages: Ages, look_up: Callable[[], Found]
) -> Iterator[Row]:
    """Those of the rows that may be in a range. The first are not worth sorting the range for."""
    first = []
    for row in islice(rows, WASTE + 1):
        first.append(row)
        yield row
    if len(first) > WASTE:
        yield from by_age(sorted(set(look_up()[0]).difference(first), key=ages.__getitem__))


class Wasteful(Exception):
    """Ends a plain search that is better started again with kept matches."""


class ChangeLog:
    """The changes of some kinds that their reader has yet to take, while they are not too many."""

    __slots__ = ("_changes", "_left", "_room", "kinds")

    def __init__(self, kinds: Iterable[ChangeKind]) -> None:
        self.kinds = kinds
        self.restart(0)

    def restart(self, room: int) -> None:
        """With no room, nothing is logged or missed."""
        self._changes: dict[ChangeKind, list[Row]] = {}
        self._left = self._room = room

    @property
    def has_overflowed(self) -> bool:
        return self._left < 0

    def note(self, kind: ChangeKind, row: Row) -> None:
        if self._room:
            self._left -= 1
            if self._left >= 0:
                self._changes.setdefault(kind, []).append(row)

    def take(self) -> dict[ChangeKind, list[Row]]:
        changes = self._changes
        self.restart(self._room)
        return changes


class PartialJoins:
    """For parts of rules, the rows that have partners, kept while no other row can gain one.

    A rule that takes rows one by one, and starts again each time, thus passes over each row that
    it cannot take only once.

    `wasteful` has the kinds of search for which that is not enough, each with how many more
    may use `memories`. That costs more for each search, so the plain way is tried again after ever
    longer spells. With `interrupts`, a plain search of such a kind is ended, unless the kind is
    among the `unhelped`.
    """

    __slots__ = (
        "_kept",
        "_latest",
        "_logs",
        "_spells",
        "_strikes",
        "_wasted",
        "by_value",
        "interrupts",
        "memories",
        "store",
        "unhelped",
        "wasteful",
    )

    def __init__(self, store: Store, *, interrupts: bool = False) -> None:
        self.store, self.interrupts = store, interrupts
        self.unhelped: set[object] = set()
        self._wasted: dict[object, tuple[int, int]] = {}
        self.by_value = ValueOrders()
        self.wasteful: dict[object, int] = {}
        self._spells: dict[object, int] = {}
        self._strikes: dict[object, set[int]] = {}
        self.memories: dict[object, Any] = {}
        self._logs: dict[ChangeKind, list[ChangeLog]] = {}
        self._latest: dict[ChangeKind, object] = {}
        self._kept: dict[object, tuple[list[object], int, _Survivors | None]] = {}

    def note(self, key: Key, row: Row, added: bool) -> None:
        """Must be called at every change."""
        self._latest[key, added] = object()
        if key in self.by_value.kept:
            self.by_value.note(key, row, added)
        if self._logs:
            for log in self._logs.get((key, added), ()):
                log.note((key, added), row)

    def keep(self, name: object, memory: Any) -> None:
        """Add to `memories` something whose `log` must see the changes from now on."""
        for kind in memory.log.kinds:
            self._logs.setdefault(kind, []).append(memory.log)
        self.memories[name] = memory

    def note_waste(self, kind: object, time: int, read: Sequence[Any], budget: Budget) -> int:
        """Called when the search from a seed of this time has run out of fuel. Gives more.

        `read` are the relations of its facts. Raises `Wasteful` if it is to start again.
        """
        latest, wasted = self._wasted.get(kind, (time, 0))
        _, wasted = self._wasted[kind] = time, wasted * (latest == time) + FUEL
        if wasted > PASSES_TOLERATED * sum(map(len, read), FUEL):
            self.begin_spell(kind)
        elif len(strikes := self._strikes.setdefault(kind, set())) < _TOLERATED:
            strikes.add(time)
        elif time not in strikes:
            self.begin_spell(kind)
        fuel = refuel(budget)
        if self.interrupts and kind in self.wasteful and kind not in self.unhelped:
            raise Wasteful
        return fuel

    def begin_spell(self, kind: object) -> None:
        if kind not in self.wasteful:
            spell = self.wasteful[kind] = self._spells.get(kind, _FIRST_SPELL)
            self._spells[kind] = min(spell * _SPELL_GROWTH, _LONGEST_SPELL)

    def note_restart(self, kind: object, *, has_helped: bool) -> None:
        """Shorten the spell of a wasteful kind of search."""
        left = self.wasteful.pop(kind, 0)
        if (left := left - 1 if has_helped else left // 2) > 0:
            self.wasteful[kind] = left

    def partnered(
        self,
        by_age: ByAge,
        bucket: Any,
        ages: Ages,
        part: object,
        revivals: tuple[ChangeKind, ...],
        has_partners: Callable[[Row], Any],
    ) -> Iterable[Row]:
        """`revivals` are the changes that can give a row a partner."""
        if len(bucket) <= _WORTH_A_JOIN:
            return by_age(bucket)
        newest = ages[next(reversed(bucket))]
        return self.thinned(by_age, bucket, ages, part, revivals, has_partners, newest)

    def thinned(
        self,
        in_order: ByAge,
        bucket: Any,
        present: Container[Row],
        part: object,
        revivals: tuple[ChangeKind, ...],
        has_partners: Callable[[Row], Any],
        newest: int = 0,
    ) -> Iterable[Row]:
        """A new row must show in `newest`, or be among the `revivals`."""
        stamp = list(map(self._latest.get, revivals))
        then, newest_then, kept = self._kept.get(part, (None, 0, None))
        if stamp != then or newest > newest_then:
            # Keeping doubles the work, so it starts only once a part is needed twice unchanged.
            self._kept[part] = stamp, newest, None
            return in_order(bucket)
        if kept is None:
            kept = _Survivors(in_order(bucket))
            self._kept[part] = stamp, newest, kept
        return kept.passing(present, has_partners)


class _Survivors:
    """Rows in a linked list, read from their source on demand, that many scans thin out at once.

    A link is a row and the next link, or is empty if the source has not been read that far.
    """

    __slots__ = ("_source", "_start")

    def __init__(self, rows: Iterable[Row]) -> None:
        self._source = iter(rows)
        self._start: list[Any] = [None, []]

    def passing(self, present: Container[Row], test: Callable[[Row], Any]) -> Iterator[Row]:
        behind = self._start
        while True:
            link = behind[1]
            if not link:
                if (row := next(self._source, None)) is None:
                    return
                link += row, []
            row = link[0]
            try:
                passes = row in present and test(row)
            except LimitError:
                raise
            except Error:
                # The row is left to the search, which knows the test's guards.
                passes = True
            if passes:
                yield row
                behind = link
            else:
                behind[1] = link[1]
