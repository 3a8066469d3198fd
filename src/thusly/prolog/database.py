"""The clause database: the user's predicates in one knowledge base."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.terms import (
    Key,
)
from thusly.prolog.clause_index import ClauseEntry
from thusly.prolog.predicates import Dependant, Predicate, StoredPredicate
from thusly.store import Columns, Relation, Store
from thusly.syntax.model import Clause
from thusly.syntax.vocabulary import REPLIES

if TYPE_CHECKING:
    from thusly.prolog.code import PrologCode

Demanding: TypeAlias = Callable[[Key, Columns, Row, Budget], tuple[Relation, Iterable[Key]] | None]


class Database:
    """The predicates by name and arity, each made when it is first used.

    `version` changes with every change that the store does not see.
    """

    def __init__(self, code: PrologCode, store: Store, redefined: Callable[[Key], None]) -> None:
        self.code = code
        self.store = store
        self.redefined = redefined
        self.version = 0
        self.tabled = set(code.rules.tabled)
        self.predicates: dict[Key, Predicate | None] = {}
        """Those that have been used. One that was abolished is None."""
        self._missed_by: dict[Key, set[Dependant]] = {}
        self._store_version = -1
        self.demand: Demanding | None = None
        """May answer a call of a definition with rows, and name the relations that they rest on."""
        self.demanded_from = 0
        """The version of the store below which `demand` is not asked."""
        self.forget_demand: Callable[[], None] = lambda: None
        self.copies_terms = False
        """Whether goals get copies of its ground terms, as they may change terms in place."""
        self.constants: tuple[int, dict[int, object]] = 0, {}
        """How much of the compiled code `mutation` has looked through, and what it found."""
        self.clause_numbers: dict[ClauseEntry, int] = {}
        self.numbered_clauses: dict[int, tuple[Predicate, ClauseEntry]] = {}

    def copy_terms(self) -> None:
        self.copies_terms = True
        for predicate in filter(None, self.predicates.values()):
            predicate.copy_terms()

    def find(self, key: Key) -> Predicate | None:
        predicate = self.predicates.get(key)
        if predicate is not None:
            return predicate
        rules = self.code.rules
        if key in self.predicates:
            return self.create(key) if self.store.relations.get(key) else None
        if key in rules.clauses:
            predicate = Predicate(self, key, key in rules.dynamic, rules.clauses[key])
        elif key in self.code.defined or self.store.relations.get(key):
            predicate = StoredPredicate(self, key, not self.code.has_static_facts(key), None)
        else:
            return None
        self.predicates[key] = predicate
        return predicate

    def create(self, key: Key, written: Sequence[Clause] | None = None) -> Predicate:
        """A new predicate: static with the `written` clauses, or else dynamic."""
        kind = StoredPredicate if written is None else Predicate
        predicate = self.predicates[key] = kind(self, key, written is None, written)
        predicate.touched = True
        self.version += written is not None
        self._appeared(key)
        return predicate

    def _appeared(self, key: Key) -> None:
        self.redefined(key)
        for reader in self._missed_by.pop(key, ()):
            reader.outdate()

    def note_absence(self, key: Key, reader: Dependant | None) -> None:
        """A table may rest on there being no such predicate."""
        if reader is not None:
            self._missed_by.setdefault(key, set()).add(reader)

    def note_reader(self, keys: Iterable[Key], reader: Dependant) -> None:
        for key in keys:
            if (predicate := self.find(key)) is None:
                self.note_absence(key, reader)
            else:
                predicate.note_reader(reader)

    def is_plain(self, key: Key) -> bool:
        """Whether a predicate's clauses are just the store's rows."""
        predicate = self.find(key)
        return isinstance(predicate, StoredPredicate) and not predicate.is_irregular

    def notice_new_relations(self) -> None:
        """One that was told since the last search may hide a built-in, or outdate a table."""
        if self._store_version != self.store.version:
            self._store_version = self.store.version
            for key in self.store.keys():  # noqa: SIM118 - a store is not a mapping.
                if self.predicates.get(key) is None and self.find(key) is not None:
                    self._appeared(key)

    def abolish(self, predicate: Predicate) -> None:
        if isinstance(predicate, StoredPredicate):
            for entry in predicate.entries:
                predicate.remove(entry)
        predicate.outdate_readers()
        self.predicates[predicate.key] = None
        self.version += 1
        self.redefined(predicate.key)

    def names(self) -> list[Key]:
        keys = {*self.code.defined, *self.predicates, *self.store.keys()} - {REPLIES}
        return sorted(key for key in keys if self.predicates.get(key, True) is not None)

    def replace(self, key: Key, predicate: Predicate | None, *, is_known: bool) -> None:
        """Put in another predicate, or None for an abolished one. Unless `is_known`, forget it."""
        if (old := self.predicates.get(key)) is not None:
            old.close()
        self._store_version = -1
        self._appeared(key)
        if is_known:
            self.predicates[key] = predicate
        else:
            self.predicates.pop(key, None)
