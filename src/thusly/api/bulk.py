"""Adding many rows in one call, from Python's containers or from a file."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from thusly.api import updates
from thusly.api.containers import RowError
from thusly.api.engines import Engines
from thusly.api.merged_rows import merged_rows, warn
from thusly.api.rows import make_rows
from thusly.core.budget import collector_paused
from thusly.core.cells import Row
from thusly.core.errors import Error, Problem
from thusly.core.terms import Key
from thusly.syntax.records import Record

if TYPE_CHECKING:
    from thusly.api.fact_files import Conventions


class Added(NamedTuple):
    """The number of new rows, and any warning of equal ones that waits for an aggregate."""

    new: int
    merged: Mapping[Key, Problem] | None = None


def add_rows(engines: Engines, name: str, record: Record | None, rows: Any) -> Added:
    def in_row(index: int, error: Error) -> Error:
        return Error(f"row {index + 1} of `{name}`: {error.message}", hint=error.hint)

    with collector_paused():
        try:
            made = make_rows(rows, record)
        except RowError as error:
            raise in_row(error.index, error) from None
        tell = partial(updates.tell_table, engines, name, made, in_row)
        return _tell_rows(engines, name, record, made, tell)


def add_file(
    engines: Engines, name: str, record: Record | None, path: str, stated: Conventions
) -> Added:
    from thusly.api.fact_files import read_table

    arities = engines.code.names.arities(name, engines.told)
    with collector_paused():
        table = read_table(path, name, record, arities, stated)
        tell, sheet = partial(updates.tell_file, engines, name, table), table.sheet
        return _tell_rows(engines, name, record, table.rows, tell, sheet.file, sheet.lines)


def _tell_rows(
    engines: Engines,
    name: str,
    record: Record | None,
    rows: list[Row],
    tell: Callable[[], int],
    file: str | None = None,
    lines: Sequence[int] | None = None,
) -> Added:
    """Call `tell`, with a warning of equal rows now if rules aggregate them, or else later."""
    if len(rows) < (1 if file else 2) or (record and record.key_columns):
        return Added(tell())
    key = name, len(rows[0])
    if key in engines.code.counted.by_rules:
        told = engines.store.relations.get(key)
        earlier = told.rows if file and told is not None else ()
        warn(merged_rows(name, rows, file, lines, earlier))
        return Added(tell())
    new = tell()
    if new < len(rows) and (problem := merged_rows(name, rows, file, lines)):
        return Added(new, {key: problem})
    return Added(new)
