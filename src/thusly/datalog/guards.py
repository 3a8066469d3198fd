"""Rule indexing: tells many similar definitions apart by the constants in one condition."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, Generic, NamedTuple

from thusly.compiler.runtime import Relations
from thusly.core.cells import Row
from thusly.core.terms import Key, Variable
from thusly.datalog.discrimination import Item, constants_of
from thusly.store import Columns
from thusly.syntax.conditions import Match
from thusly.syntax.model import Definition

_VALUES_FOR_AN_INDEX = 5


class Guard(NamedTuple):
    """The condition by which a definition is indexed.

    A definition can hold only if the index on `columns` has rows for `values`.
    """

    match: Match
    columns: Columns
    values: Any

    def is_open(self, relations: Relations) -> bool:
        return self.values in relations[self.match.key].index(self.columns)

    def link(self, other: Match) -> tuple[Columns, Columns]:
        """The columns, here and in another match, that hold the same variables."""
        args = self.match.args
        here = tuple(c for c, arg in enumerate(args) if type(arg) is Variable and arg in other.args)
        return here, tuple(other.args.index(args[column]) for column in here)


def guards_of(definitions: Iterable[Definition]) -> dict[Definition, Guard]:
    """For each definition that has one, the match in which rules ask for the most values."""
    candidates: dict[Definition, list[Guard]] = {}
    asked: dict[tuple[Key, Columns], set[Any]] = {}
    for definition in definitions:
        for match in definition.conditions:
            if isinstance(match, Match):
                gate = Guard(match, *constants_of(match.args))
                if 0 < len(gate.columns) < len(match.args):
                    candidates.setdefault(definition, []).append(gate)
                    asked.setdefault((match.key, gate.columns), set()).add(gate.values)

    def variety(gate: Guard) -> int:
        return len(asked[gate.match.key, gate.columns])

    best = {definition: max(gates, key=variety) for definition, gates in candidates.items()}
    return {each: gate for each, gate in best.items() if variety(gate) >= _VALUES_FOR_AN_INDEX}


class Relay(Generic[Item]):
    """Passes a changed row to the rules whose gates it joins: a new order, by its customer's tier.

    It does not matter whether the gates' relation has been revised yet, since a row that came or
    went there sets off its own rules.
    """

    def __init__(self, gate: Guard, changed: Match) -> None:
        self._key = gate.match.key
        self._columns, changed_columns = gate.link(changed)
        self._link = itemgetter(*changed_columns)
        self._values = itemgetter(*gate.columns)
        self.items: dict[Any, list[Item]] = {}

    def fitting(
        self, rows: Sequence[Row], relations: Relations
    ) -> Iterator[tuple[Item, Sequence[Row]]]:
        index = relations[self._key].index(self._columns)
        groups: dict[Any, list[Row]] = {}
        for row in rows:
            partners = index.get(self._link(row), ())
            is_few = len(partners) < len(self.items)
            for values in dict.fromkeys(map(self._values, partners)) if is_few else self.items:
                groups.setdefault(values, []).append(row)
        for values, group in groups.items():
            for item in self.items.get(values, ()):
                yield item, group
