"""The facts as they are now, and as they were just before a firing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import chain, takewhile
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key
from thusly.explain.cache import ExplanationCache
from thusly.explain.lookup import rows_with
from thusly.explain.removals import Rewind
from thusly.explain.sandbox import Sandbox
from thusly.store import Columns, Cursor, Store
from thusly.syntax.analysis.dependencies import depends_on
from thusly.syntax.model import Rules

if TYPE_CHECKING:
    from thusly.datalog import Closure, Stamp
    from thusly.datalog.demand import Demand
    from thusly.productions.history import Firing, Removal
    from thusly.productions.interpreter import Interpreter
    from thusly.prolog.machine import Machine


FactFile: TypeAlias = tuple[int, str, Sequence[int]]
"""The age of the first fact that a file added, its name, and the line of each in order of age."""


class Origin(NamedTuple):
    """A told or written fact: when it came, by which firing, and how it went, if it has."""

    age: int
    writer: Firing | None
    removal: Removal | None = None


class Underivable(Exception):
    """The definitions raise `error`. It is no `Error`, which a search would take for a "no"."""

    def __init__(self, error: Error) -> None:
        self.error = error


class PresentFacts:
    """The told and derived facts as they are now, and where each came from."""

    is_exact = True

    def __init__(
        self,
        rules: Rules,
        store: Store,
        closure: Callable[[], Closure],
        machine: Callable[[], Machine],
        runner: Interpreter | None,
        fact_files: Sequence[FactFile],
        demand: Callable[[Key], Demand | None],
        budget: Budget,
        known: ExplanationCache | None = None,
    ) -> None:
        self.rules = rules
        self.store = store
        self.machine = machine
        self.runner = runner
        self.fact_files = fact_files
        self.budget = budget
        self.cache = known or ExplanationCache(rules, runner)
        self.removals = self.cache.removals
        self.sandbox = Sandbox(lambda: store, machine)
        self.derived: dict[tuple[Key, Columns, Row], Iterable[Row]] = {}
        self._closure = closure
        self._demand = cache(demand)
        self._witness: tuple[tuple[Key, ...], Closure] | None = None
        self._rewind: Rewind | None = None
        self._foundations: dict[Key, set[Key | None]] = {}

    @cached_property
    def closure(self) -> Closure:
        closure = self._closure()
        try:
            closure.update(self.budget)
        except LimitError:
            raise
        except Error as error:
            raise Underivable(error) from None
        return closure

    @cached_property
    def recursions(self) -> dict[Key, tuple[Key, ...]]:
        """For each recursive relation, all those in its recursion."""
        strata = (stratum for stratum in self.rules.strata if stratum.recursive)
        return {key: stratum.keys for stratum in strata for key in stratum.keys}

    def rewind(self, firing: Firing) -> Rewind:
        """A copy of everything as it was before the firing. It is cheapest to go further back."""
        if self._rewind is None or self._rewind.clock < firing.clock:
            self._rewind = Rewind(self.store, self.removals, self.closure, self.machine)
        self._rewind.undo(firing)
        return self._rewind

    def foundations(self, key: Key) -> set[Key | None]:
        if key not in self._foundations:
            self._foundations[key] = depends_on(self.rules, [key])
        return self._foundations[key]

    def origin(self, key: Key, row: Row) -> Origin | None:
        age = self.store.told(key).rows.get(row)
        if age is None:
            return None
        return Origin(age, self.runner.writer(key, row) if self.runner else None)

    def told_rows(self, key: Key, columns: Columns, values: Row) -> Iterable[Row]:
        return rows_with(self.store.told(key), columns, values)

    def has_changed(self, key: Key) -> bool:
        return False

    def has_closed(self, key: Key) -> bool:
        """Whether a definition's facts are best read from a closure."""
        return True

    def derived_rows(self, key: Key, columns: Columns, values: Row) -> Iterable[Row]:
        relation = None
        if self._witness is not None and key in self._witness[0]:
            relation = self._witness[1].relation(key)
        elif demand := self._demand(key):
            relation = demand.relation(key, columns, values, self.budget)
        if relation is None:
            return rows_with(self.closure.relation(key), columns, values)
        # The next look-up may derive more rows while these are being read.
        return _rest_of(relation.cursor(rows_with(relation, columns, values)))

    def is_under_demand(self, key: Key) -> bool:
        return self._demand(key) is not None

    def focus(self, key: Key | None, row: Row = ()) -> None:
        """While one step of a recursive fact is proved, read its recursion from its own closure."""
        self._witness = None
        if key in self.recursions and (demand := self._demand(key)):
            closure = demand.witness(key, row, self.budget)
            self._witness = self.recursions[key], self.closure if closure is None else closure

    def stamp(self, key: Key, row: Row) -> Stamp | None:
        if self._witness is None and self.is_under_demand(key):
            return None
        closure = self.closure if self._witness is None else self._witness[1]
        return closure.stamp(key, row) if row in closure.relation(key) else None


def _rest_of(cursor: Cursor) -> Iterator[Row]:
    while (row := next(cursor.rest, None)) is not None:
        yield row


class PastFacts:
    """The facts that a firing saw.

    Told facts are read through the present ones, and a definition is worked out on demand. Only
    recursion or Prolog over facts that have changed since needs a rewound copy of everything.
    """

    def __init__(self, present: PresentFacts, firing: Firing, *, is_affordable: bool) -> None:
        self.present = present
        self.firing = firing
        self.is_exact = is_affordable and present.removals.reach_back_to(firing)
        self.derived: dict[tuple[Key, Columns, Row], Iterable[Row]] = {}
        self._changed: dict[Key, bool] = {}

    @cached_property
    def sandbox(self) -> Sandbox:
        return Sandbox(lambda: self.present.rewind(self.firing).store, self.present.machine)

    def origin(self, key: Key, row: Row) -> Origin | None:
        origin = self.present.origin(key, row)
        if origin is not None and origin.age < self.firing.clock:
            return origin
        removal = self.present.removals.across(self.firing, key, row)
        return None if removal is None else Origin(removal.age, removal.writer, removal)

    def told_rows(self, key: Key, columns: Columns, values: Row) -> Iterable[Row]:
        present, firing = self.present, self.firing
        ages = present.store.told(key).rows
        gone = rows_with(present.removals.rows(key, firing), columns, values)
        gone = takewhile(partial(present.removals.is_since, firing, key), gone)
        return chain(
            [row for row in gone if present.removals.across(firing, key, row)],
            (row for row in present.told_rows(key, columns, values) if ages[row] < firing.clock),
        )

    def has_changed(self, key: Key) -> bool:
        """Whether any fact that the predicate rests on has come or gone since the firing."""
        if key not in self._changed:
            foundations = self.present.foundations(key)
            self._changed[key] = any(each is None or self._is_touched(each) for each in foundations)
        return self._changed[key]

    def _is_touched(self, key: Key) -> bool:
        told = self.present.store.relations.get(key)
        if told and told.age(next(reversed(told))) >= self.firing.clock:
            return True
        return self.present.removals.has_lost(key, self.firing)

    def has_closed(self, key: Key) -> bool:
        return key in self.present.recursions or not self.has_changed(key)

    def _closure(self, key: Key) -> Closure:
        if not self.has_changed(key):
            return self.present.closure
        return self.present.rewind(self.firing).closure(self.present.budget)

    def derived_rows(self, key: Key, columns: Columns, values: Row) -> Iterable[Row]:
        return rows_with(self._closure(key).relation(key), columns, values)

    def stamp(self, key: Key, row: Row) -> Stamp | None:
        if not self.has_closed(key):
            return None
        closure = self._closure(key)
        return closure.stamp(key, row) if row in closure.relation(key) else None


FactSnapshot: TypeAlias = PresentFacts | PastFacts
