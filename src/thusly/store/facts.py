"""The told facts of one knowledge base."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from operator import itemgetter
from typing import TypeAlias

from thusly.core.cells import Row
from thusly.core.errors import Error
from thusly.core.terms import Key
from thusly.core.values import fact_term
from thusly.store.relation import Columns, Relation

Watcher: TypeAlias = Callable[[Key, Row, bool], None]
"""Called with a relation, a row and whether it was added, once the store has changed.

If Ctrl-C cuts a change short, the store finishes it and makes the last call again.
"""

_REMOVALS_KEPT = 10_000
# Shared until the first removal, as a deque takes longer to make than all the rest of a store.
_NO_REMOVALS: deque[tuple[Key, Row, int, int]] = deque(maxlen=0)


class KeyClash(Error):
    """`row` has the same key as `other`, which is there already or came earlier in the batch."""

    def __init__(self, key: Key, row: Row, other: Row) -> None:
        super().__init__(
            f"`{fact_term(key[0], row)}` has the same key as `{fact_term(key[0], other)}`",
            hint="A key has one row. Remove the old row first, or change it with `set`.",
        )
        self.key, self.row, self.other = key, row, other


class _Relations(dict[Key, Relation]):
    def __missing__(self, key: Key) -> Relation:
        relation = self[key] = Relation()
        return relation


class Store:
    """`version` goes up with every change, and a row's age is the version that added it.

    `removals` are the latest ones: each a relation, a row, its age and the version that removed it.
    """

    __slots__ = ("_key_columns", "_watchers", "relations", "removals", "version")

    def __init__(self, keys: Mapping[Key, Columns] | None = None) -> None:
        self._key_columns = keys or {}
        self._watchers: dict[Key | None, tuple[Watcher, ...]] = {None: ()}
        self.relations: dict[Key, Relation] = _Relations()
        self.version = 0
        self.removals = _NO_REMOVALS

    def told(self, key: Key) -> Relation:
        return self.relations[key]

    def keys(self) -> list[Key]:
        """The relations that hold a fact."""
        return [key for key, relation in self.relations.items() if relation.rows]

    def watch(self, key: Key | None, watcher: Watcher) -> None:
        """Follow the changes to one relation, or with None to all."""
        watchers = self._watchers
        watchers.setdefault(key, watchers[None])
        for each in list(watchers) if key is None else [key]:
            watchers[each] += (watcher,)

    def tell(self, key: Key, row: Row) -> bool:
        """Add a fact, and say whether it is new."""
        relation = self.relations[key]
        if row in relation.rows:
            return False
        if columns := self._key_columns.get(key):
            values = row[columns[0]] if len(columns) == 1 else tuple([row[c] for c in columns])
            for other in relation.index(columns).get(values, ()):
                raise KeyClash(key, row, other)
        self.version += 1
        watchers = self._watchers.get(key) or self._watchers[None]
        told = 0
        try:
            relation.add(row, self.version)
            for watcher in watchers:
                watcher(key, row, True)
                told += 1
        except BaseException:
            relation.rows.setdefault(row, self.version)
            _finish(relation, key, [row], True, watchers[told:])
            raise
        return True

    def untell(self, key: Key, row: Row) -> bool:
        """Remove a fact, and say whether it was there."""
        relation = self.relations[key]
        if row not in relation.rows:
            return False
        self.version += 1
        if self.removals is _NO_REMOVALS:
            self.removals = deque(maxlen=_REMOVALS_KEPT)
        self.removals.append((key, row, relation.rows[row], self.version))
        watchers = self._watchers.get(key) or self._watchers[None]
        told = 0
        try:
            relation.remove(row)
            for watcher in watchers:
                watcher(key, row, False)
                told += 1
        except BaseException:
            relation.rows.pop(row, None)
            _finish(relation, key, [row], False, watchers[told:])
            raise
        return True

    def tell_all(self, key: Key, rows: Iterable[Row]) -> int:
        """Add all the facts or none, and say how many are new."""
        relation = self.relations[key]
        batch = rows if isinstance(rows, list) else list(rows)
        if relation.rows:
            batch = [row for row in batch if row not in relation.rows]
        aged = dict(zip(batch, count(self.version + 1)))
        if len(aged) < len(batch):
            aged = dict(zip(dict.fromkeys(batch), count(self.version + 1)))
        if not aged:
            return 0
        columns = self._key_columns.get(key)
        if columns:
            _refuse_clashes(key, relation, columns, aged)
        self.version += len(aged)
        watchers = self._watchers.get(key) or self._watchers[None]
        told, rest = 0, list(aged)[::-1] if watchers else []
        try:
            relation.add_all(aged)
            while rest:
                for watcher in watchers:
                    watcher(key, rest[-1], True)
                    told += 1
                told = 0
                rest.pop()
        except BaseException:
            relation.rows.update(aged)
            _finish(relation, key, rest[-1:], True, watchers[told:])
            _finish(relation, key, rest[-2::-1], True, watchers)
            raise
        return len(aged)

    def freeze(self) -> None:
        """Promise that it never changes again, which makes its forks cheaper."""
        for relation in self.relations.values():
            relation.freeze()

    def fork(self) -> Store:
        """A store of its own with the same facts and ages, and no watchers."""
        twin = Store(self._key_columns)
        twin.version = self.version
        if self.removals:
            twin.removals = self.removals.copy()
        for key, relation in self.relations.items():
            if relation.rows:
                twin.relations[key] = relation.copy()
        return twin


def _refuse_clashes(key: Key, relation: Relation, columns: Columns, rows: Iterable[Row]) -> None:
    select = itemgetter(*columns)
    values = list(map(select, rows))
    taken = relation.index(columns) if relation.rows else {}
    if len(set(values)) == len(values) and taken.keys().isdisjoint(values):
        return
    earlier: dict[object, Row] = {}
    for value, row in zip(values, rows, strict=True):
        other = next(iter(taken[value])) if value in taken else earlier.setdefault(value, row)
        if other is not row:
            raise KeyClash(key, row, other)


def _finish(
    relation: Relation, key: Key, rows: list[Row], added: bool, watchers: tuple[Watcher, ...]
) -> None:
    relation.reindex()
    for row in rows:
        for watcher in watchers:
            watcher(key, row, added)
