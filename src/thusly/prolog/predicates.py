"""The user's predicates: those that hold their own clauses, and those that read the store."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Protocol, cast

from thusly.core.budget import collector_paused
from thusly.core.cells import Row, Struct, freeze, thaw
from thusly.core.terms import (
    CyclicTermError,
    Key,
    Pattern,
    Term,
    TermOrPattern,
    Var,
    Variable,
    args_of,
    make_term,
    map_leaves,
)
from thusly.prolog.clause_index import ALIVE, ClauseEntry, ClauseList
from thusly.prolog.copying import copy_term, is_ground
from thusly.prolog.goals import as_body
from thusly.prolog.unification import identical
from thusly.store import Columns, Cursor, KeyClash
from thusly.syntax.model import Clause

if TYPE_CHECKING:
    from thusly.prolog.database import Database
    from thusly.prolog.stable_code import StableCode

_UNLISTED = -1
_COPIES_IN_A_DETOUR = 16


class Dependant(Protocol):
    """A table, which must be dropped when what it has read changes."""

    def outdate(self) -> None: ...


def entry_of(head: TermOrPattern, body: TermOrPattern, clause: Clause | None = None) -> ClauseEntry:
    """The entry of a clause that is given as terms or as patterns."""
    if body == "true" and type(head) is tuple:
        for part in head:
            if type(part) is not int and type(part) is not str:
                break
        else:
            return ClauseEntry(head[1:], None, None, clause)
    fresh: dict[Any, Var] = {}
    args = args_of(copy_term(head, fresh))
    if body == "true":
        return ClauseEntry(args, "true" if fresh else None, None, clause)
    return ClauseEntry(args, as_body(copy_term(body, fresh)), None, clause)


def entry_of_row(row: Row) -> ClauseEntry:
    for cell in row:
        if type(cell) is Struct:
            return ClauseEntry(tuple(map(thaw, row)), None, row)
    return ClauseEntry(cast("tuple[Term, ...]", row), None, row)


def row_of(args: tuple[Term, ...]) -> Row:
    for term in args:
        if type(term) is tuple:
            return tuple(map(freeze, args))
    return cast(Row, args)


class Predicate:
    """A predicate whose clauses the machine holds alone.

    `written` are its clauses as they were read, for as long as nothing has changed them.
    `readers` are the tabled predicates whose tables rest on it.
    """

    def __init__(
        self, database: Database, key: Key, dynamic: bool, written: Sequence[Clause] | None
    ) -> None:
        self.database = database
        self.key = key
        self.dynamic = dynamic
        self.written = written
        self.readers: set[Dependant] = set()
        self.touched = False
        self.code: StableCode | None = None
        """The code that calls run, while its clauses stay the same."""
        self.reflection: StableCode | None = None
        """The code that `clause/2` runs."""
        self._entries: ClauseList | None = None
        self._listed: tuple[int, tuple[Clause, ...]] = (-1, ())
        self._frozen: tuple[int, tuple[ClauseEntry, ...]] = (-1, ())

    @property
    def entries(self) -> ClauseList:
        if self._entries is None:
            with collector_paused():
                self.take(self._first_entries())
        return self._entries  # type: ignore[return-value]

    @property
    def is_listed(self) -> bool:
        """Whether it has a list of clauses."""
        return self._entries is not None

    def take(self, entries: list[ClauseEntry]) -> None:
        self._entries = ClauseList(self.key[1], entries)
        if self.database.copies_terms:
            self.copy_terms()

    def copy_terms(self) -> None:
        if self._entries is not None:
            self._entries.copy_terms()

    def _first_entries(self) -> list[ClauseEntry]:
        return [entry_of(clause.head, clause.body, clause) for clause in self.written or ()]

    def add(self, entry: ClauseEntry, in_front: bool = False) -> None:
        self.entries.add(entry, in_front)
        self._edited()

    def remove(self, entry: ClauseEntry) -> None:
        if entry.died == ALIVE:
            self.entries.remove(entry)
            self._edited()

    def _edited(self) -> None:
        self.touched = True
        self.database.version += 1
        if self.written is not None:
            self.written = None
            if not self.dynamic:
                self.database.redefined(self.key)
        self.outdate_readers()

    def candidates(self, args: Sequence[Term]) -> Iterator[ClauseEntry]:
        """In order, the clauses that it has now and that may match these dereferenced arguments."""
        return self.entries.candidates(args)

    def facts_like(self, fact: ClauseEntry) -> list[ClauseEntry]:
        """The entries that are this very ground fact."""
        wanted = ("", *fact.args)
        found = self.candidates(fact.args)
        return [e for e in found if e.body is None and identical(("", *e.args), wanted)]

    def note_reader(self, reader: Dependant) -> None:
        self.readers.add(reader)

    def outdate_readers(self) -> None:
        for reader in self.readers:
            reader.outdate()
        self.readers.clear()

    def repair(self) -> None:
        """Make all that is kept about the clauses agree, after Ctrl-C cut a change short."""
        if self._entries is not None:
            self._entries.rebuild()

    def mend(self) -> None:
        """As `repair`, for a change that may have been cut short before it was noted as one."""
        self.repair()
        self._edited()

    def clauses(self) -> Sequence[Clause]:
        if self.written is not None:
            return self.written
        if self._listed[0] != self.entries.clock:
            self._listed = self.entries.clock, tuple(map(self.clause_of, self.entries))
        return self._listed[1]

    def clause_of(self, entry: ClauseEntry) -> Clause:
        """An entry as a clause of patterns. One that was told or asserted has no span."""
        if entry.clause is None:
            head, body = make_term(self.key[0], entry.args), "true"
            if entry.body is not None:
                head, body = args_of(as_pattern((":-", head, entry.body)))
            span = self.database.code.fact_spans(self.key).get(entry.row)
            entry.clause = Clause(head, body, span)
        return entry.clause

    def listed(self) -> tuple[ClauseEntry, ...]:
        """Its entries, as the same tuple for as long as they stay the same."""
        if self._frozen[0] != self.entries.clock:
            self._frozen = self.entries.clock, tuple(self.entries)
        return self._frozen[1]

    def close(self) -> None:
        """It is no longer the database's."""
        self.outdate_readers()


class StoredPredicate(Predicate):
    """A relation of the store, which is read in place for as long as its rows will do.

    It gets a list of clauses, kept in step with the store, once it `is_irregular`: it has a rule,
    a repeated fact, or a fact that was put in front. A list is also quicker to change and to match
    compound terms in, so it gets one too when such `detours` have cost as much as making it.
    """

    def __init__(
        self, database: Database, key: Key, dynamic: bool, written: Sequence[Clause] | None
    ) -> None:
        super().__init__(database, key, dynamic, written)
        self.relation = database.store.told(key)
        self.is_irregular = bool(database.code.repeating_facts(key))
        self.detours = 0
        self._searches: dict[Columns, dict[Any, set[Dependant]]] = {}
        self._is_watching = False

    def is_in_place(self) -> bool:
        relation = self.relation
        return (
            self._entries is None
            and not self.is_irregular
            and self.detours + relation.rows_set_aside // _COPIES_IN_A_DETOUR <= len(relation.rows)
        )

    def note_search(self, columns: Columns, wanted: Any, reader: Dependant) -> None:
        """A table rests on which rows have these values, and on no others."""
        if columns not in self._searches:
            self._watch()
            self._searches[columns] = defaultdict(set)
        self._searches[columns][wanted].add(reader)

    def note_reader(self, reader: Dependant) -> None:
        self._watch()
        super().note_reader(reader)

    def _watch(self) -> None:
        if not self._is_watching:
            self.database.store.watch(self.key, self._follow)
            self._is_watching = True

    def outdate_readers(self) -> None:
        for searches in self._searches.values():
            self.readers.update(*searches.values())
        self._searches.clear()
        super().outdate_readers()

    def _outdate_searches(self, row: Row) -> None:
        for columns, searches in self._searches.items():
            wanted = itemgetter(*columns)(row) if columns else ()
            for reader in searches.get(wanted, ()):
                reader.outdate()
            searches.pop(wanted, None)

    def candidates(self, args: Sequence[Term]) -> Iterator[ClauseEntry]:
        if not self.is_in_place():
            return super().candidates(args)
        columns = tuple([at for at, arg in enumerate(args) if is_ground(arg)])
        try:
            cells = tuple([freeze(args[at]) for at in columns])
        except CyclicTermError:
            return iter(())  # No fact holds a term that contains itself.
        rows = self.relation.search(columns, cells[0] if len(cells) == 1 else cells)
        self.detours += 1
        return self._entries_at(self.relation.cursor(rows), self.database.store.version)

    def _entries_at(self, cursor: Cursor, version: int) -> Iterator[ClauseEntry]:
        """Entries that are in no list. The `order` of each is the store's version at the call."""
        while (row := next(cursor.rest, None)) is not None:
            entry = entry_of_row(row)
            entry.order, entry.died = version, _UNLISTED
            self.detours += 1
            yield entry

    def take(self, entries: list[ClauseEntry]) -> None:
        self._file_by_row(entries)
        super().take(entries)
        self._watch()

    def _file_by_row(self, entries: list[ClauseEntry]) -> None:
        self._first = {entry.row: entry for entry in reversed(entries)}
        self._repeats: dict[Row | None, dict[ClauseEntry, None]] = {}
        if len(self._first) < len(entries):
            for entry in entries:
                if entry.row is not None and self._first[entry.row] is not entry:
                    self._repeats.setdefault(entry.row, {})[entry] = None

    def _first_entries(self) -> list[ClauseEntry]:
        told = self.database.store.told(self.key).rows
        rows: Iterable[Row] = told
        if repeating := self.database.code.repeating_facts(self.key):
            written = set(repeating)
            rows = [*(r for r in repeating if r in told), *(r for r in told if r not in written)]
        return list(map(entry_of_row, rows))

    def _follow(self, key: Key, row: Row, added: bool) -> None:
        if self.readers:
            super().outdate_readers()
        if self._searches:
            self._outdate_searches(row)
        if self._entries is None or added == (row in self._first):
            return
        try:
            if added:
                entry = self._first[row] = entry_of_row(row)
                self.entries.add(entry)
            else:
                self.entries.remove(self._first.pop(row))
                for entry in self._repeats.pop(row, ()):
                    self.entries.remove(entry)
        except BaseException:
            self.repair()
            raise

    def repair(self) -> None:
        if self._entries is None:
            return
        entries, told = self._entries, self.database.store.told(self.key).rows
        entries.rebuild()
        for entry in entries:
            if entry.row is not None and entry.row not in told:
                entries.remove(entry)
        present = {entry.row for entry in entries}
        for row in told:
            if row not in present:
                entries.add(entry_of_row(row))
        self._file_by_row(list(entries))

    def add(self, entry: ClauseEntry, in_front: bool = False) -> None:
        if in_front or entry.body is not None:
            self.is_irregular = True
        if entry.body is not None:
            super().add(entry, in_front)
            return
        store = self.database.store
        row = entry.row = row_of(entry.args)
        if record := self.database.code.rules.records.get(self.key):
            entry = entry_of_row(row := record.conform(row))
        self.touched = True
        if self._entries is None:
            self.detours += 1
            if self.is_in_place() and store.tell(self.key, row):
                self.detours += 1
                return
        entries = self.entries
        if row in self._first:
            self.is_irregular = True
            self._repeats.setdefault(row, {})[entry] = None
            self.outdate_readers()
        else:
            self._first[row] = entry
            try:
                store.tell(self.key, row)
            except KeyClash:
                del self._first[row]
                raise
        entries.add(entry, in_front)

    def remove(self, entry: ClauseEntry) -> None:
        row = entry.row
        if row is not None and entry.died == _UNLISTED:
            # A row that has left since the call, and come again, is another clause.
            if self.relation.rows.get(row, ALIVE) > entry.order:
                return
            if self._entries is None:
                self.database.store.untell(self.key, row)
                return
            entry = self._first[row]
        if row is None or entry.died != ALIVE:
            super().remove(entry)
        elif (repeats := self._repeats.get(row)) is None:
            self.database.store.untell(self.key, row)
        else:
            if entry in repeats:
                del repeats[entry]
            else:
                self._first[row] = repeats.popitem()[0]
            if not repeats:
                del self._repeats[row]
            self.entries.remove(entry)
            self.touched = True
            self.outdate_readers()

    def close(self) -> None:
        super().close()
        self.database.store.unwatch(self._follow)


def as_pattern(term: Term) -> Pattern:
    names: dict[Var, Variable] = {}

    def leaf(part: Term) -> Pattern:
        if type(part) is not Var:
            return part
        number, letter = divmod(len(names), 26)
        return names.setdefault(part, Variable(f"{chr(ord('A') + letter)}{number or ''}"))

    return map_leaves(term, leaf)
