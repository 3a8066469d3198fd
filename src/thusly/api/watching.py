"""Telling callers of the rows that a relation gains and loses."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TypeAlias

from thusly.api import queries
from thusly.api.engines import Engines
from thusly.api.rows import as_facts
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.errors import Error
from thusly.core.terms import Key
from thusly.core.values import to_cell
from thusly.results.answers import Facts
from thusly.store import Relation

Listener: TypeAlias = Callable[[Facts, Facts], object]
"""Is given the rows that were added, and those that were removed."""


class Watch:
    """One listener, with the rows that it knows of and those that may have changed since."""

    def __init__(self, listener: Listener, known: dict[Key, dict[Row, None]]) -> None:
        self.listener = listener
        self.known = known
        # None stands for all rows.
        self.suspects: dict[Key, dict[Row, None] | None] = {}

    def suspect(self, key: Key, rows: Collection[Row]) -> None:
        if key in self.known and (suspects := self.suspects.setdefault(key, {})) is not None:
            suspects.update(dict.fromkeys(rows))


class Watches:
    """The watches on one knowledge base. Only the rows that were touched are compared."""

    def __init__(self, engines: Engines) -> None:
        self._watches: list[Watch] = []
        self.attach(engines, is_same=True)

    def attach(self, engines: Engines, *, is_same: bool) -> None:
        """Follow these engines from now on. With `is_same`, they are a fork of the last."""
        self._engines, self._code = engines, engines.code
        engines.store.unwatch(self._note)
        self._has_missed_changes = not is_same
        self._followed: set[Key] = set()
        for watch in self._watches:
            self._follow(watch.known)

    def add(self, keys: list[Key], listener: Listener) -> Watch:
        watch = Watch(listener, {key: dict.fromkeys(self._rows(key)) for key in keys})
        self._follow(keys)
        self._watches.append(watch)
        return watch

    def remove(self, watch: Watch) -> None:
        if watch in self._watches:
            self._watches.remove(watch)

    def _follow(self, keys: Collection[Key]) -> None:
        for key in set(keys) - self._followed:
            self._followed.add(key)
            if key in self._engines.code.rules.definitions:
                self._engines.closure().follow([key])
            else:
                self._engines.store.watch(key, self._note)

    def _note(self, key: Key, row: Row, _added: bool) -> None:
        for watch in self._watches:
            watch.suspect(key, (row,))

    def notify(self) -> None:
        """Call each listener whose relation has changed, until listeners change nothing more.

        One that raises does not keep the others from hearing. The first error is raised at the end.
        """
        errors: list[Exception] = []
        heard_at = None
        while heard_at != (version := self._engines.version):
            heard_at = version
            for watch in tuple(self._watches):
                try:
                    if watch in self._watches and any(change := self._take_change(watch)):
                        watch.listener(*change)
                except Exception as error:
                    errors.append(error)
        if errors:
            errors[0].add_note("This came from a watch, after the call's changes were made.")
            raise errors[0]

    def _take_change(self, watch: Watch) -> tuple[Facts, Facts]:
        if self._engines.code is not self._code:
            # A told relation has taken a built-in condition's name, and the closure is a new one.
            self.attach(self._engines, is_same=False)
        now = {key: self._rows(key) for key in watch.known}
        self._gather_suspects(watch)
        gained, lost = Facts(), Facts()
        changes = []
        for key, suspects in watch.suspects.items():
            known, rows = watch.known[key], now[key]
            added = [r for r in (rows if suspects is None else suspects) if r not in known]
            removed = [r for r in (known if suspects is None else suspects) if r not in rows]
            added, removed = [r for r in added if r in rows], [r for r in removed if r in known]
            record = self._engines.code.rules.records.get(key)
            gained += as_facts(added, record)
            lost += as_facts(removed, record)
            changes.append((known, added, removed))
        for known, added, removed in changes:
            known.update(dict.fromkeys(added))
            for row in removed:
                del known[row]
        watch.suspects = {}
        return gained, lost

    def _gather_suspects(self, watch: Watch) -> None:
        engines = self._engines
        if self._has_missed_changes:
            for each in self._watches:
                each.suspects = dict.fromkeys(each.known)
        # What is taken from the closure would be lost if Ctrl-C came before it was noted.
        self._has_missed_changes = True
        if not engines.code.rules.definitions.keys().isdisjoint(watch.known):
            for key, delta in engines.closure().take_changes().items():
                for each in self._watches:
                    each.suspect(key, [*delta.added, *delta.removed])
        self._has_missed_changes = False
        for key in filter(self._is_prolog, watch.known):
            watch.suspects[key] = None

    def _is_prolog(self, key: Key) -> bool:
        return key in self._engines.code.rules.clauses or self._engines.has_asserted_rules(key)

    def _rows(self, key: Key) -> Relation | dict[Row, None]:
        engines = self._engines
        if self._is_prolog(key):
            solutions = queries.rows_of(engines, key, None, None)
            return {tuple(map(to_cell, row)): None for row in solutions}
        if key not in engines.code.rules.definitions:
            return engines.store.told(key)
        if engines.started_machine is not None:
            engines.require_facts(engines.code.needed_for(key) & engines.code.matched)
        closure = engines.closure()
        closure.update(Budget())
        return closure.relation(key)


def watched_keys(engines: Engines, name: str, listener: object) -> list[Key]:
    keys = engines.code.names.existing(name, engines.told_keys())
    if not callable(listener):
        raise Error(f"the watcher of `{name}` must be a function, not {listener!r:.40}")
    from inspect import iscoroutinefunction, signature

    if iscoroutinefunction(listener):
        hint = "Have a plain function schedule the work."
        raise Error(f"the watcher of `{name}` is asynchronous", hint=hint)
    try:
        signature(listener, follow_wrapped=False).bind("added", "removed")
    except TypeError:
        hint = "It is called with the rows that were added, and those that were removed."
        raise Error(f"the watcher of `{name}` must take two arguments", hint=hint) from None
    except ValueError:
        pass  # Some built-in functions have no signature.
    for key in keys:
        engines.code.rules.require_certain(key)
    return keys
