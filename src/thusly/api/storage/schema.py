"""Rows that were stored under one program's records, as rows under another's."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from thusly.api.code import Code
from thusly.core.cells import Cell, Row, Struct
from thusly.core.errors import Error
from thusly.core.terms import Key, fold, indicator
from thusly.syntax.records import Record


class RecordLayout(NamedTuple):
    """A record's new key and, for each of its fields, the old column or else what fills it."""

    key: Key
    columns: tuple[int | None, ...]
    fillers: tuple[Cell, ...]


class SchemaChange:
    """A change of records, from the stored program's to the present one's.

    Fields are matched by name. A new one must be optional or have a default.
    """

    def __init__(self, old: Code, new: Code) -> None:
        self._old, self._new = old, new
        self.layout = cache(self._layout)
        self._reshaped = {
            key
            for key, record in old.rules.records.items()
            if (now := new.names.records.get(key[0])) and now.fields != record.fields
        }

    def is_reshaped(self, key: Key) -> bool:
        return key in self._reshaped

    def _layout(self, key: Key) -> RecordLayout:
        before, now = self._old.rules.records[key], self._new.names.records[key[0]]
        for field in before.fields:
            if field not in now.fields:
                raise Error(f"the record `{now.name}` has lost its field `{field}`")
        columns = [before.column(f) if f in before.fields else None for f in now.fields]
        fillers = [_filler(now, at) if each is None else 0 for at, each in enumerate(columns)]
        return RecordLayout(now.key, tuple(columns), tuple(fillers))

    def key(self, key: Key) -> Key:
        return self.layout(key).key if key in self._reshaped else key

    def row(self, key: Key, row: Row) -> Row:
        return self._laid_out(key, tuple(map(self.cell, row))) if self._reshaped else row

    def cell(self, cell: Cell) -> Cell:
        """The cell, with each record that is nested in it laid out anew."""
        if type(cell) is not Struct or not self._reshaped:
            return cell
        moved: Cell = fold(
            cell,
            lambda part: part.args if type(part) is Struct else None,
            lambda leaf: leaf,
            lambda n, args: Struct(n.functor, self._laid_out((n.functor, len(args)), tuple(args))),
        )
        return moved

    def _laid_out(self, key: Key, row: Row) -> Row:
        if key not in self._reshaped:
            return row
        _, columns, fillers = self.layout(key)
        return tuple([fillers[at] if old is None else row[old] for at, old in enumerate(columns)])

    def require_fit(self, key: Key, rows: list[Row]) -> None:
        """Refuse rows, already moved from the old relation `key`, that the new rules misread."""
        new_key, rules, names = self.key(key), self._new.rules, self._new.names
        if new_key in rules.clauses:
            raise Error(f"`{indicator(key)}` holds facts, and is now a Prolog predicate")
        if new_key not in names.mentioned:
            if arities := names.arities(key[0]):
                if key in self._old.names.mentioned or key[0] not in self._old.names.by_name:
                    raise Error(
                        f"`{key[0]}` holds facts of {key[1]} values, and now takes {arities[0]}"
                    )
            elif key in self._old.rules.records:
                raise Error(f"the record `{key[0]}` holds facts, and is no longer declared")
        if record := rules.records.get(new_key):
            for row in rows:
                if (conformed := record.conform(row)) != row:
                    column = next(at for at, cell in enumerate(row) if cell != conformed[at])
                    raise Error(
                        f"field `{record.fields[column]}` of `{key[0]}` has changed its type"
                    )


def _filler(record: Record, column: int) -> Cell:
    if (filler := record.field_types[column].when_missing) is None:
        field = f"the new field `{record.fields[column]}` of `{record.name}`"
        raise Error(f"{field} is not optional, and has no default")
    return filler
