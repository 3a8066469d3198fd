"""Adding and removing facts, all of a call's or none.

Whatever can fail is checked first. The changes are then made in steps that can be repeated, so a
call that Ctrl-C cuts short is finished before the interrupt goes on.
"""

from __future__ import annotations

import warnings
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from thusly.api.engines import Engines
from thusly.core.cells import Cell, Row
from thusly.core.errors import Error, RuleWarning
from thusly.core.source import Span
from thusly.core.terms import Key
from thusly.core.values import from_cell, show
from thusly.store import KeyClash, require_one_row_per_key
from thusly.syntax.model import Fact
from thusly.syntax.records import Record

if TYPE_CHECKING:
    from thusly.api.fact_files import FactTable

_Result = TypeVar("_Result")


def admit(engines: Engines, key: Key, span: Span | None = None) -> None:
    if key not in engines.told:
        engines.code.names.admit(key, span)
        engines.claim_word(key, span)


def _warn_of_words(engines: Engines, key: Key, rows: Sequence[Row]) -> None:
    for (at, cell), problem in engines.code.names.awaited_words[key].items():
        if any(row[at] == cell for row in rows):
            warnings.warn(str(problem), RuleWarning, stacklevel=2)


def finished(work: Callable[[], _Result]) -> _Result:
    """Do work that cannot fail and can be repeated. If it is interrupted, do it again first."""
    try:
        return work()
    except BaseException:
        work()
        raise


def tell_one(engines: Engines, key: Key, row: Row) -> bool:
    if engines.vet is not None:
        engines.vet(key, [row])
    if key in engines.code.names.awaited_words:
        _warn_of_words(engines, key, [row])
    is_first = key not in engines.told
    if is_first:
        admit(engines, key)
    if key in engines.code.rules.clauses:
        return finished(partial(engines.machine().add_fact, key, row))
    try:
        return engines.store.tell(key, row)
    except KeyClash as clash:
        raise second_value(clash, engines.code.rules.records[key]) from None
    finally:
        if is_first and row in engines.store.relations[key].rows:
            engines.told.add(key)


def untell_one(engines: Engines, key: Key, row: Row) -> bool:
    if key in engines.code.rules.clauses:
        return finished(partial(engines.machine().remove_fact, key, row))
    if engines.store.untell(key, row):
        return True
    if key not in engines.told and key not in engines.code.names.mentioned:
        engines.require_told(key, None)
    return False


def untell_all(engines: Engines, key: Key, cells: dict[int, Cell]) -> bool:
    """Remove the rows that have these cells in these columns, and say whether there were any."""
    rows = list(engines.store.told(key).lookup(tuple(cells), [*cells.values()]))
    finished(lambda: [engines.store.untell(key, row) for row in rows])
    return bool(rows)


def tell_table(
    engines: Engines,
    name: str,
    rows: list[Row],
    place: Callable[[int, Error], Error],
    then: Callable[[Key], None] | None = None,
) -> int:
    """`place` says where the row with a given index came from. `then` is part of the change."""
    if not rows:
        # No row shows the arity, but the relation now counts as told.
        keys = [(name, arity) for arity in engines.code.names.arities(name)]
        if not keys:
            engines.code.names.admit((name, 0))
        for key in keys:
            engines.claim_word(key)
        engines.told.update(keys)
        return 0
    key = (name, len(rows[0]))
    admit(engines, key)
    if engines.vet is not None:
        engines.vet(key, rows)
    if key in engines.code.names.awaited_words:
        _warn_of_words(engines, key, rows)
    if key in engines.code.rules.clauses:
        add = partial(engines.machine().add_fact, key)
        return finished(lambda: sum(map(add, rows)))
    try:
        added = engines.store.tell_all(key, rows)
        engines.told.add(key)
        if then is not None:
            then(key)
    except KeyClash as clash:
        error = second_value(clash, engines.code.rules.records[key])
        raise place(rows.index(clash.row), error) from None
    except BaseException:
        # The store has added all the rows or none.
        if all(map(engines.store.told(key).__contains__, rows)):
            engines.told.add(key)
            if then is not None:
                then(key)
        raise
    return added


def tell_file(engines: Engines, name: str, table: FactTable) -> int:
    first_age, earlier = engines.store.version + 1, engines.fact_files

    def note_lines(key: Key) -> None:
        lines, ages = array("I"), engines.store.told(key).rows
        for row, line in zip(table.rows, table.sheet.lines, strict=True):
            if ages[row] == first_age + len(lines):
                lines.append(line)
        if lines:
            engines.fact_files = (*earlier, (first_age, table.sheet.file, lines))

    return tell_table(engines, name, table.rows, table.place, note_lines)


def tell_facts(engines: Engines, facts: Sequence[Fact]) -> int:
    keyed: dict[Key, dict[Row, Span]] = {}
    records = engines.code.rules.records
    for key, row, span in facts:
        admit(engines, key, span)
        if engines.vet is not None:
            engines.vet(key, [row])
        if key in engines.code.names.awaited_words:
            _warn_of_words(engines, key, [row])
        if key in records and records[key].key_columns:
            keyed.setdefault(key, {}).setdefault(row, span)
    for key, rows in keyed.items():
        try:
            require_one_row_per_key(key, records[key].key_columns, engines.store.told(key), rows)
        except KeyClash as clash:
            error = second_value(clash, records[key])
            error.locate(rows[clash.row])
            raise error from None
    return finished(lambda: sum([tell_one(engines, key, row) for key, row, _ in facts]))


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
        store = engines.store
        if engines.vet is not None:
            engines.vet(record.key, [new])
        finished(lambda: (store.untell(record.key, old), store.tell(record.key, new)))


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
