"""A run's files of facts: their rows split into cases by a field, and its relations written out."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from thusly.api.fact_files import Conventions, read_table, write_table
from thusly.api.knowledge import KnowledgeBase
from thusly.api.merged_rows import merged_rows, warn
from thusly.api.program import Program
from thusly.api.rows import as_facts
from thusly.core.cells import Row
from thusly.core.errors import Error, did_you_mean
from thusly.core.values import to_cell
from thusly.results.answers import Facts
from thusly.syntax.field_types import plain_name

NamedRows = tuple[Sequence[str], Facts]
"""The names of a relation's columns, and its rows."""


def read_tables(
    program: Program, files: Sequence[tuple[str, str]], *stated: Any
) -> dict[str, NamedRows]:
    """Each relation's column names and rows. Keys are checked within a case, not across cases."""
    names, conventions = program._code.names, Conventions(*stated)
    tables: dict[str, NamedRows] = {}
    for name, path in files:
        record = names.records.get(name)
        table = read_table(path, name, record, names.arities(name), conventions)
        if table.rows:
            names.admit(key := (name, len(table.rows[0])))
            if key in program._code.counted.by_rules and not (record and record.key_columns):
                warn(merged_rows(name, table.rows, table.sheet.file, table.sheet.lines))
        if name not in tables or not tables[name][1]:
            tables[name] = table.sheet.names, Facts()
        tables[name][1].extend(as_facts(dict.fromkeys(table.rows), None))
    return tables


def split_cases(
    tables: Mapping[str, NamedRows], field: str
) -> tuple[list[tuple[Any, dict[str, list[Any]]]], dict[str, list[Any]]]:
    """A case for each value of the field, in order of appearance, and the tables without it."""
    cases: dict[Any, tuple[Any, dict[str, list[Any]]]] = {}
    shared: dict[str, list[Any]] = {}
    split: list[str] = []
    for name, (fields, rows) in tables.items():
        names = [*map(plain_name, fields)]
        if plain_name(field) not in names:
            shared[name] = [*map(tuple, rows)]
            continue
        split.append(name)
        column = names.index(plain_name(field))
        for row in rows:
            key = to_cell(row[column])
            if key not in cases:
                cases[key] = row[column], {}
            cases[key][1].setdefault(name, []).append(tuple(row))
    if not split:
        known = {each for fields, _ in tables.values() for each in fields}
        hint = did_you_mean(field, known) or "Give the cases' rows with --facts NAME=FILE."
        raise Error(f"no file of facts has a field `{field}`", hint=hint)
    # Told as empty, so that a case without rows in one of them does not find it unknown.
    return list(cases.values()), {**{name: [] for name in split}, **shared}


def require_relations(kb: KnowledgeBase, wanted: Iterable[str]) -> None:
    """Refuse, before a run, the names of relations that cannot exist after it."""
    kb.program._code.names.require_possible(wanted, kb._engines.told_keys())


def require_relations_of_cases(
    program: Program, tables: Mapping[str, NamedRows], wanted: Iterable[str]
) -> None:
    """As `require_relations`, for the cases that will be made from these tables."""
    told = [(name, len(fields)) for name, (fields, _) in tables.items()]
    program._code.names.require_possible(wanted, told)


def repeats_a_key(program: Program, name: str, rows: Collection[Row]) -> bool:
    """Whether rows from several cases give one key of a record more than one row."""
    record = program._code.names.records.get(name)
    if record is None or not record.key_columns:
        return False
    return len(set(map(itemgetter(*record.key_columns), rows))) < len(rows)


def write_rows(program: Program, name: str, rows: Facts, path: str) -> None:
    """Write rows of a relation, under its record's fields if it has them."""
    write_table(path, rows, program._code.names.record(name))
