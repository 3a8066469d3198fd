"""Adding facts to a knowledge base, all of a call's or none."""

from __future__ import annotations

import warnings
from array import array
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from thusly.api.engines import Engines
from thusly.core.cells import Cell, Row
from thusly.core.errors import Error, RuleWarning
from thusly.core.source import Span
from thusly.core.terms import Key
from thusly.core.values import from_cell, show
from thusly.store import KeyClash
from thusly.syntax.model import Fact
from thusly.syntax.records import Record

if TYPE_CHECKING:
    from thusly.api.fact_files import FactTable


def admit(engines: Engines, key: Key, span: Span | None = None) -> None:
    if key not in engines.told:
        engines.code.names.admit(key, span)


def _warn_of_words(engines: Engines, key: Key, rows: Sequence[Row]) -> None:
    for (at, cell), problem in engines.code.names.awaited_words[key].items():
        if any(row[at] == cell for row in rows):
            warnings.warn(str(problem), RuleWarning, stacklevel=2)


def tell_one(engines: Engines, key: Key, row: Row) -> bool:
    admit(engines, key)
    if key in engines.code.names.awaited_words:
        _warn_of_words(engines, key, [row])
    if key in engines.code.rules.clauses:
        return engines.machine().add_fact(key, row)
    try:
        is_new = engines.store.tell(key, row)
    except KeyClash as clash:
        raise second_value(clash, engines.code.rules.records[key]) from None
    engines.told.add(key)
    return is_new


def untell_one(engines: Engines, key: Key, row: Row) -> bool:
    if key in engines.code.rules.clauses:
        return engines.machine().remove_fact(key, row)
    if engines.store.untell(key, row):
        return True
    if key not in engines.told and key not in engines.code.names.mentioned:
        engines.require_told(key, None)
    return False


def tell_table(
    engines: Engines, name: str, rows: list[Row], place: Callable[[int, Error], Error]
) -> int:
    """`place` says where the row with a given index came from."""
    if not rows:
        # No row shows the arity, but the relation now counts as told.
        keys = [(name, arity) for arity in engines.code.names.arities(name)]
        if not keys:
            engines.code.names.admit((name, 0))
        engines.told.update(keys)
        return 0
    key = (name, len(rows[0]))
    admit(engines, key)
    if key in engines.code.rules.clauses:
        return sum(tell_one(engines, key, row) for row in rows)
    if key in engines.code.names.awaited_words:
        _warn_of_words(engines, key, rows)
    try:
        added = engines.store.tell_all(key, rows)
    except KeyClash as clash:
        error = second_value(clash, engines.code.rules.records[key])
        raise place(rows.index(clash.row), error) from None
    engines.told.add(key)
    return added


def tell_file(engines: Engines, name: str, table: FactTable) -> int:
    first_age = engines.store.version + 1
    added = tell_table(engines, name, table.rows, table.place)
    if added and (key := (name, len(table.rows[0]))) not in engines.code.rules.clauses:
        lines, ages = array("I"), engines.store.told(key).rows
        for row, line in zip(table.rows, table.sheet.lines, strict=True):
            if ages[row] == first_age + len(lines):
                lines.append(line)
        engines.fact_files += ((first_age, table.sheet.file, lines),)
    return added


def tell_facts(engines: Engines, facts: Sequence[Fact]) -> int:
    for fact in facts:
        admit(engines, fact.key, fact.span)
    added: list[Fact] = []
    try:
        for fact in facts:
            if tell_one(engines, fact.key, fact.row):
                added.append(fact)
    except BaseException as error:
        for key, row, _ in added:
            untell_one(engines, key, row)
        if isinstance(error, Error):
            error.locate(fact.span)
        raise
    return len(added)


def update(engines: Engines, record: Record, cells: dict[int, Cell]) -> None:
    for column in record.key_columns:
        if column not in cells:
            raise Error(
                f"`update` needs the key field `{record.fields[column]}` of `{record.name}`"
            )
    key = [cells[column] for column in record.key_columns]
    old = next(iter(engines.store.told(record.key).lookup(record.key_columns, key)), None)
    if old is None:
        shown = ", ".join(show(from_cell(cell)) for cell in key)
        raise Error(f"no `{record.name}` with the key {shown:.60} was told")
    new = tuple([cells.get(column, cell) for column, cell in enumerate(old)])
    if new != old:
        try:
            engines.store.untell(record.key, old)
        finally:
            # Even after Ctrl-C, so that the row is not lost.
            engines.store.tell(record.key, old if old in engines.store.told(record.key) else new)


def second_value(clash: KeyClash, record: Record) -> Error:
    def field(row: Row, column: int) -> str:
        return f"`{record.fields[column]}` {show(from_cell(row[column])):.60}"

    key = " and ".join(field(clash.row, column) for column in record.key_columns)
    column = next(at for at, cell in enumerate(clash.row) if cell != clash.other[at])
    return Error(
        f"the `{record.name}` with {key} has {field(clash.other, column)} already, "
        f"and cannot also have {field(clash.row, column)}",
        hint=f"The record at {record.span.file}:{record.span.line} allows one row for each key. "
        "To change a row, use `update` or remove it first.",
    )
