"""Materialisation: the least model of one knowledge base, brought up to date when asked for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from thusly.compiler.runtime import Solver
from thusly.core.budget import Budget, collector_paused, with_culprits
from thusly.core.cells import Cell, Row
from thusly.core.errors import LimitError
from thusly.core.terms import Key, Variable, indicator
from thusly.datalog.code import ClosureCode, StratumCode
from thusly.datalog.delta import Delta, DeltaLog
from thusly.datalog.incremental import IncrementalUpdate
from thusly.datalog.relations import Interpretation
from thusly.datalog.seminaive import source_of
from thusly.datalog.subsumption import Subsumptive
from thusly.store import Relation, Store
from thusly.syntax.conditions import Condition
from thusly.syntax.model import Definition

_RULES_NAMED = 5


class Stamp(NamedTuple):
    """The provenance of a derived row.

    `definition` gives the row from rows that were told or have a lower `rank`.
    """

    definition: Definition
    rank: tuple[int, int]


class Closure:
    """The materialised definitions of one knowledge base.

    `relations` holds every relation, told or defined, as of the last update.

    An update that fails takes back what it added, and the next one derives everything again.
    """

    def __init__(self, code: ClosureCode, store: Store, solver: Solver) -> None:
        self._code = code
        self._store = store
        self._deriver = Subsumptive(store, solver)
        self.relations = Interpretation(store.relations)
        self._is_derived = not code.strata
        self._is_watching = self._clauses_changed = False
        self._suspect: Sequence[StratumCode] = ()
        self._told: dict[Key, DeltaLog] = defaultdict(DeltaLog)
        self._revised: dict[Key, DeltaLog] = defaultdict(DeltaLog)
        self._followed: frozenset[Key] = frozenset()
        self._feed: dict[Key, DeltaLog] = defaultdict(DeltaLog)

    def update(self, budget: Budget) -> None:
        if not self._is_derived:
            with collector_paused():
                self._derive(budget)
        elif self._told or self._suspect:
            with collector_paused():
                self._revise(budget)

    @property
    def is_derived(self) -> bool:
        """Whether an update has only to follow changes."""
        return self._is_derived

    @property
    def is_current(self) -> bool:
        """Whether an update has nothing to do."""
        return self._is_derived and not self._told and not self._suspect

    def refresh_calls(self) -> None:
        """Note that Prolog clauses have changed. What their goals can read is no longer known."""
        self._clauses_changed = bool(self._code.calling_clauses)
        if self._is_derived and not self._suspect:
            self._suspect = self._code.calling_clauses

    def relation(self, key: Key) -> Relation:
        relation: Relation = self.relations[key]
        return relation

    def stamp(self, key: Key, row: Row) -> Stamp | None:
        """How a row that holds was derived, or None if it was told."""
        stratum = self._code.stratum_of.get(key)
        if stratum is None:
            return None
        stamp = self.relations[key].rows[row]
        derivation = source_of(stratum, key, stamp)
        rank = stratum.number, stamp // stratum.width if stratum.recursive else 0
        return None if derivation is None else Stamp(derivation.definition.written, rank)

    def matches(
        self,
        conditions: Sequence[Condition],
        bindings: Mapping[Variable, Cell],
        budget: Budget,
        among: Mapping[Key, Relation] | None = None,
    ) -> Iterator[dict[Variable, Cell]]:
        """The bindings, extended in each way that makes the conditions hold."""
        relations = self.relations if among is None else Interpretation(among)
        wanted, find = self._code.question(tuple(conditions), tuple(bindings))
        for cells in find(relations, self._deriver.solver, budget, *bindings.values()):
            yield {**bindings, **dict(zip(wanted, cells, strict=True))}

    def follow(self, keys: Iterable[Key]) -> None:
        """From now on keep the changes to these defined relations for `take_changes`."""
        self._followed = self._followed.union(keys)

    def take_changes(self) -> dict[Key, Delta]:
        """What the followed relations have gained and lost, all told, since the last call."""
        if not self._feed:
            return {}
        nets = {key: journal.net(self.relations[key].rows) for key, journal in self._feed.items()}
        changes = {key: change for key, change in nets.items() if change.added or change.removed}
        self._feed.clear()
        return changes

    def fork(self, store: Store, solver: Solver) -> Closure:
        """The same closure over a fork of the store."""
        clone = Closure(self._code, store, solver)
        clone._followed, clone._clauses_changed = self._followed, self._clauses_changed
        if self._is_derived and self._code.strata:
            for key in self._code.stratum_of:
                clone.relations[key] = self.relations[key].copy(is_held=self._store.is_held)
            self.relations.share_aggregates(clone.relations)
            clone.relations.converted.update(self.relations.converted)
            clone._deriver.round = self._deriver.round
            clone._deriver.unfounded = self._deriver.unfounded
            clone._is_derived, clone._suspect = True, self._suspect
            for name in ("_told", "_revised", "_feed"):
                getattr(clone, name).update(
                    {k: DeltaLog(j) for k, j in getattr(self, name).items()}
                )
            clone._watch()
        return clone

    def hold(self) -> None:
        """As `Store.hold`, for its store and for the derived relations."""
        self._store.hold()
        for key in self._code.stratum_of if self._is_derived else ():
            self.relations[key].prepare_to_write()

    def detach(self) -> None:
        """Stop following the store, as this will not be used again."""
        self._store.unwatch(self.note)

    def _watch(self) -> None:
        if not self._is_watching:
            self._store.watch(None, self.note)
            self._is_watching = True

    def note(self, key: Key, row: Row, added: bool) -> None:
        """Take note of a change to the told facts."""
        if key in self._code.inputs or None in self._code.inputs or self._clauses_changed:
            journal = self._told[key]
            journal.setdefault(row, not added)
            if not added:
                journal.tidy(self._store.relations[key].rows, keep=row)

    def _derive(self, budget: Budget) -> None:
        self._watch()
        self._told.clear()
        self.relations.forget_aggregates()
        for stratum in self._code.strata:
            try:
                self._deriver.derive(stratum, self.relations, budget)
            except BaseException as error:
                self._let_go()
                if isinstance(error, LimitError):
                    raise _with_definitions(error, stratum) from None
                raise
        self.relations.end_update()
        self._is_derived = True

    def _let_go(self) -> None:
        """Free what a first derivation had found, which its traceback would otherwise keep."""
        for key in self._code.stratum_of:
            if relation := self.relations.pop(key, None):
                getattr(relation, "groups", relation.rows).clear()

    def _revise(self, budget: Budget) -> None:
        suspect, self._suspect = self._suspect, self._code.strata
        revision = IncrementalUpdate(
            self._code, self._deriver, self.relations, self._revised, budget
        )
        try:
            if self._revised:
                self._take_back()
            told, self._told = self._told, defaultdict(DeltaLog)
            revision.redo(suspect)
            if self._clauses_changed:
                revision.redo(self._code.calling_clauses)
            for key, journal in told.items():
                revision.told(key, journal.net(self._store.relations[key].rows))
            revision.run()
        except BaseException as error:
            self._take_back()
            if isinstance(error, LimitError) and revision.stratum is not None:
                raise _with_definitions(error, revision.stratum) from None
            raise
        fed = [key for key in self._revised if key in self._followed]
        for key in fed:
            for row, was_there in self._revised[key].items():
                self._feed[key].setdefault(row, was_there)
        self._revised.clear()
        self._suspect = ()
        for key in fed:
            self._feed[key].tidy(self.relations[key].rows)

    def _take_back(self) -> None:
        """Put back the rows that a failed revision changed. Their stamps are mended by the next."""
        self.relations.forget_aggregates()
        for key, journal in self._revised.items():
            relation = self.relations[key]
            relation.prepare_to_write()
            for row, was_there in journal.items():
                if was_there:
                    relation.rows.setdefault(row, 0)
                else:
                    relation.rows.pop(row, None)
            relation.reindex()
        self._revised.clear()


def _with_definitions(error: LimitError, stratum: StratumCode) -> LimitError:
    looping = [trigger.derivation for trigger in stratum.loops] or stratum.all
    definitions = list(dict.fromkeys([each.definition.written for each in looping]))
    if not stratum.recursive and error.line is not None:
        earlier = [
            d for d in definitions if d.span.file == error.file and d.span.line <= error.line
        ]
        definitions = earlier[-1:] or definitions
    names = [f"`{indicator(d.key)}` ({d.span.file}:{d.span.line})" for d in definitions]
    if len(names) > _RULES_NAMED:
        names[_RULES_NAMED:] = [f"and {len(names) - _RULES_NAMED} more"]
    named = with_culprits(error, f"the definition{'s' * (len(names) > 1)} of {', '.join(names)}")
    named.locate(definitions[0].span)
    return named
