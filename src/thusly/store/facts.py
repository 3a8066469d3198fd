"""The store: the told facts of one knowledge base, which every engine reads in place."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from itertools import count, takewhile
from operator import itemgetter
from typing import TypeAlias

from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.store.keys import require_one_row_per_key
from thusly.store.relation import Columns, Relation

Watcher: TypeAlias = Callable[[Key, Row, bool], None]
"""Called with a relation, a row and whether it was added, once the store has changed.

If Ctrl-C cuts a change short, the store finishes it and makes the last call again.
"""

_REMOVALS_KEPT = 10_000
# Shared until the first removal, as a deque takes longer to make than all the rest of a store.
_NO_REMOVALS: deque[tuple[Key, Row, int, int]] = deque(maxlen=0)


class _Relations(dict[Key, Relation]):
    """Relations by key, each made empty when it is first asked for."""

    def __missing__(self, key: Key) -> Relation:
        relation = self[key] = Relation()
        return relation


class Store:
    """Told relations by name and arity.

    `version` goes up with every change, and a row's age is the version that added it.
    `removals` are the latest ones: each a relation, a row, its age and the version that removed it.
    `is_held` is set during a run, whose joins keep hold of rows and indexes across changes.
    `forks` counts the forks that it has given.
    """

    __slots__ = (
        "_key_columns",
        "_owns_removals",
        "_watchers",
        "forks",
        "is_held",
        "relations",
        "removals",
        "version",
    )

    def __init__(self, keys: Mapping[Key, Columns] | None = None) -> None:
        self._key_columns = keys or {}
        self._watchers: dict[Key | None, tuple[Watcher, ...]] = {None: ()}
        self.relations: dict[Key, Relation] = _Relations()
        self.version = 0
        self.removals = _NO_REMOVALS
        self._owns_removals = self.is_held = False
        self.forks = 0

    def told(self, key: Key) -> Relation:
        return self.relations[key]

    def keys(self) -> list[Key]:
        """The relations that hold a fact."""
        return [key for key, relation in self.relations.items() if relation.rows]

    def watch(self, key: Key | None, watcher: Watcher) -> None:
        """Follow the changes to one relation, or with None to all."""
        watchers = self._watchers
        if key is not None:
            watchers[key] = (*watchers.get(key, watchers[None]), watcher)
            return
        for each in list(watchers):
            watchers[each] += (watcher,)

    def unwatch(self, watcher: Watcher) -> None:
        for key, watchers in self._watchers.items():
            self._watchers[key] = tuple([each for each in watchers if each != watcher])

    def tell(self, key: Key, row: Row) -> bool:
        """Add a fact, and say whether it is new."""
        relation = self.relations[key]
        if row in relation.rows:
            return False
        relation.prepare_to_write()
        if columns := self._key_columns.get(key):
            wanted = row[columns[0]] if len(columns) == 1 else tuple([row[c] for c in columns])
            if wanted in relation.index(columns):
                require_one_row_per_key(key, columns, relation, (row,))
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
        relation.prepare_to_write()
        self.version += 1
        if not self._owns_removals:
            self.removals, self._owns_removals = deque(self.removals, _REMOVALS_KEPT), True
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
        relation.prepare_to_write()
        if columns := self._key_columns.get(key):
            require_one_row_per_key(key, columns, relation, aged)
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

    def put_back(self, key: Key, aged: Mapping[Row, int]) -> None:
        """Add removed facts again, at their old ages and so in their old places."""
        relation = self.relations[key]
        rows = [row for row in sorted(aged, key=aged.__getitem__) if row not in relation.rows]
        if not rows:
            return
        relation.prepare_to_write()
        later = list(takewhile(lambda row: relation.age(row) > aged[rows[0]], reversed(relation)))
        ages = {row: relation.age(row) for row in later} | {row: aged[row] for row in rows}
        ages = dict(sorted(ages.items(), key=itemgetter(1)))
        self.version += len(rows)
        watchers = self._watchers.get(key) or self._watchers[None]
        try:
            for row in later:
                relation.remove(row)
            relation.add_all(ages)
        except BaseException:
            for row in ages:
                relation.rows.pop(row, None)
            relation.rows.update(ages)
            relation.reindex()
            raise
        finally:
            for row in rows:
                for watcher in watchers:
                    watcher(key, row, True)

    def recall_removals(self, removals: Iterable[tuple[Key, Row, int, int]]) -> None:
        """Have these on record as the latest removals, in place of its own."""
        self.removals, self._owns_removals = deque(removals, _REMOVALS_KEPT), True

    def hold(self) -> None:
        """Keep `rows` and the indexes of every relation valid for as long as `is_held` is set."""
        self.is_held = True
        for relation in self.relations.values():
            relation.prepare_to_write()

    def fork(self) -> Store:
        """A store of its own with the same facts and ages, and no watchers.

        It takes constant time for each relation, as the two share rows until either writes.
        """
        clone = Store(self._key_columns)
        clone.version, clone.removals, self._owns_removals = self.version, self.removals, False
        self.forks += 1
        for key, relation in list(self.relations.items()):
            if relation.rows:
                clone.relations[key] = relation.copy(is_held=self.is_held)
        return clone


def _finish(
    relation: Relation, key: Key, rows: list[Row], added: bool, watchers: tuple[Watcher, ...]
) -> None:
    relation.reindex()
    for row in rows:
        for watcher in watchers:
            watcher(key, row, added)
