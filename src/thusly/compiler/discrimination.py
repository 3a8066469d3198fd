"""A discrimination net (Rete's alpha network; Forgy, 1982): the rules that a changed row may fit.

Definitions and productions share it. A rule is filed under the constants in the changed fact, and
among many similar rules also under those in another of its facts, its guard.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, Generic, NamedTuple, TypeVar

from thusly.compiler.runtime import Relations
from thusly.core.cells import Row, freeze
from thusly.core.terms import Key, Pattern, Variable, variables
from thusly.store import Columns
from thusly.syntax.conditions import Match

Item = TypeVar("Item")
Rule = TypeVar("Rule", bound=Hashable)


def constants_of(args: Sequence[Pattern]) -> tuple[Columns, Any]:
    """The columns that hold no variable, and what an index on them would be asked for."""
    columns = tuple(column for column, arg in enumerate(args) if not variables(arg))
    cells = tuple(freeze(args[column]) for column in columns)
    return columns, cells[0] if len(cells) == 1 else cells


class Guard(NamedTuple):
    """The fact by which a rule is indexed. It needs rows that have `values` in `columns`."""

    match: Match
    columns: Columns
    values: Any

    def is_open(self, relations: Relations) -> bool:
        return self.values in relations[self.match.key].index(self.columns)

    def link(self, other: Sequence[Pattern]) -> tuple[Columns, Columns]:
        """The columns, here and among another fact's arguments, that hold the same variables."""
        args = self.match.args
        here = tuple(c for c, arg in enumerate(args) if type(arg) is Variable and arg in other)
        return here, tuple(other.index(args[column]) for column in here)


def guards_of(facts: Mapping[Rule, Iterable[Match]], least: int) -> dict[Rule, Guard]:
    """For each rule, its fact in which the rules ask for most values, if for at `least` so many."""
    candidates: dict[Rule, list[Guard]] = {}
    asked: dict[tuple[Key, Columns], set[Any]] = {}
    for rule, own in facts.items() if len(facts) >= least else ():
        for fact in own:
            if (guard := Guard(fact, *constants_of(fact.args))).columns:
                candidates.setdefault(rule, []).append(guard)
                asked.setdefault((fact.key, guard.columns), set()).add(guard.values)

    def variety(guard: Guard) -> int:
        return len(asked[guard.match.key, guard.columns])

    best = {rule: max(guards, key=variety) for rule, guards in candidates.items()}
    return {rule: guard for rule, guard in best.items() if variety(guard) >= least}


class _Relay(Generic[Item]):
    """Passes a row to the rules whose guards it joins: a new order, by its customer's tier.

    It does not matter whether the guards' relation is up to date, since a row that comes or goes
    there sets off its own rules.
    """

    def __init__(self, guard: Guard, args: Sequence[Pattern]) -> None:
        self._key = guard.match.key
        self._columns, self._changed_columns = guard.link(args)
        self._values = itemgetter(*guard.columns)
        self.items: dict[Any, list[Item]] = {}

    def opened_by(self, row: Row, relations: Relations) -> Iterable[Any]:
        """The guards' values that the row may meet."""
        cells = [row[column] for column in self._changed_columns]
        partners = relations[self._key].lookup(self._columns, cells)
        if len(partners) >= len(self.items):
            return self.items
        return [each for each in dict.fromkeys(map(self._values, partners)) if each in self.items]


class DiscriminationNet(Generic[Item]):
    """Items filed under the constants of their patterns, and of their guards."""

    __slots__ = ("_always", "_relay_of", "_relays", "_tables")

    def __init__(self) -> None:
        self._always: list[Item] = []
        self._tables: dict[Columns, tuple[Callable[[Row], Any], dict[Any, list[Item]]]] = {}
        self._relays: DiscriminationNet[_Relay[Item]] | None = None
        self._relay_of: dict[Hashable, _Relay[Item]] = {}

    def add(self, args: Sequence[Pattern], item: Item, guard: Guard | None = None) -> None:
        columns, values = constants_of(args)
        if guard is not None:
            shape = columns, values, guard.match.key, guard.columns, guard.link(args)
            if shape not in self._relay_of:
                self._relays = self._relays or DiscriminationNet()
                self._relays.add(args, self._relay_of.setdefault(shape, _Relay(guard, args)))
            self._relay_of[shape].items.setdefault(guard.values, []).append(item)
        elif columns:
            _, table = self._tables.setdefault(columns, (itemgetter(*columns), {}))
            table.setdefault(values, []).append(item)
        else:
            self._always.append(item)

    def woken_by(self, row: Row, relations: Relations) -> list[Item]:
        """The items that one row may fit. The list must not be changed."""
        woken = self._always
        if self._tables:
            for select, table in self._tables.values():
                if found := table.get(select(row)):
                    woken = woken + found if woken else found
        if self._relays is not None:
            for relay in self._relays.woken_by(row, relations):
                opened = relay.opened_by(row, relations)
                woken = woken + [item for values in opened for item in relay.items[values]]
        return woken

    def fitting(
        self, rows: Sequence[Row], relations: Any = None
    ) -> Iterator[tuple[Item, Sequence[Row]]]:
        """Each item that some of the rows may fit, with those rows. Guards need the `relations`."""
        if not rows:
            return
        for item in self._always:
            yield item, rows
        for select, table in self._tables.values():
            groups: dict[Any, list[Row]] = {}
            for row in rows:
                if (values := select(row)) in table:
                    groups.setdefault(values, []).append(row)
            for values, group in groups.items():
                for item in table[values]:
                    yield item, group
        for relay, relayed in self._relays.fitting(rows) if self._relays else ():
            groups = {}
            for row in relayed:
                for values in relay.opened_by(row, relations):
                    groups.setdefault(values, []).append(row)
            for values, group in groups.items():
                for item in relay.items[values]:
                    yield item, group
