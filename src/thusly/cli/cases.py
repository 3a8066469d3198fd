"""`thusly run --each FIELD`: the rows of fact files as independent cases."""

from __future__ import annotations

import sys
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from io import StringIO
from operator import itemgetter
from typing import Any, NamedTuple

from thusly.api import KnowledgeBase, Program
from thusly.api.batch import Batch
from thusly.api.fact_files import Conventions, read_table
from thusly.api.merged_rows import merged_rows, warn
from thusly.api.rows import as_facts
from thusly.cli import output
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError, did_you_mean
from thusly.core.values import show, to_cell
from thusly.results.answers import Facts
from thusly.results.values import json_value
from thusly.syntax.field_types import plain_name
from thusly.syntax.records import Record

_LARGEST_CHUNK, _FEWEST_CHUNKS = 200, 64


class _Decided(NamedTuple):
    """What one case gave."""

    firings: int
    actions: list[str]
    tables: list[Facts]
    written: str


@dataclass(frozen=True)
class _Decision:
    """Runs one case, in whichever process it was sent to."""

    wanted: tuple[str, ...]
    settings: Mapping[str, Any]

    def __call__(self, kb: KnowledgeBase) -> _Decided:
        # Collected, so that it comes in the order of the cases, and never amid `--json`.
        kb._engines.write_to(written := StringIO())
        run = kb.run(**self.settings)
        if run.status == "limit":
            raise LimitError(run.message or "")
        budget = {name: self.settings[name] for name in ("max_steps", "timeout")}
        tables = [kb.facts(name, **budget) for name in self.wanted]
        return _Decided(run.firings, [*map(str, run.actions)], tables, written.getvalue())


def read_tables(
    program: Program, files: Sequence[tuple[str, str]], *stated: Any
) -> dict[str, tuple[Sequence[str], Facts]]:
    """Each relation's column names and rows. Keys are checked within a case, not across cases."""
    names, conventions = program._code.names, Conventions(*stated)
    tables: dict[str, tuple[Sequence[str], Facts]] = {}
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


def run_cases(
    program: Program,
    tables: Mapping[str, tuple[Sequence[str], Facts]],
    field: str,
    wanted: Sequence[str],
    settings: Mapping[str, Any],
    executor: Executor | None,
) -> tuple[dict[str, Any], dict[str, Facts]]:
    """The run's JSON document, and the wanted relations over all cases that were decided."""
    cases, shared = _split(tables, field)
    told = [(name, len(fields)) for name, (fields, _) in tables.items()]
    program._code.names.require_possible(wanted, told)
    decision = _Decision(tuple(wanted), settings)
    batch = Batch(program, decision, shared, settings["max_steps"], settings["timeout"], runs=True)
    # Small enough that a few slow cases are shared out too.
    chunk_size = max(1, min(_LARGEST_CHUNK, len(cases) // _FEWEST_CHUNKS))
    outcomes = batch.outcomes((case for _, case in cases), executor, chunk_size)
    firings, actions, failed = 0, [], []
    # By cells, as Python would take 1 and 1.0 for one row, and cannot hash a list.
    rows: list[dict[Any, Any]] = [{} for _ in wanted]
    with output.progress("cases", len(cases)) as progress:
        for (value, _), outcome in zip(cases, outcomes, strict=True):
            if outcome.error is not None:
                problem = outcome.error.problems[0]
                output.report(
                    [replace(problem, message=f"{field} {show(value)}: {problem.message}")]
                )
                failed.append(
                    {
                        "case": json_value(value),
                        "status": outcome.status,
                        "error": problem.to_json(),
                    }
                )
            else:
                firings += outcome.value.firings
                actions += outcome.value.actions
                sys.stdout.write(outcome.value.written)
                for kept, facts in zip(rows, outcome.value.tables, strict=True):
                    kept.update((tuple(map(to_cell, row)), row) for row in facts)
            if progress is not None:
                progress(outcome.index + 1)
    for name, kept in zip(wanted, rows, strict=True):
        if shared.get(name) and (record := program._code.names.records.get(name)):
            _warn_of_versions(record, kept)
    statuses = {each["status"] for each in failed}
    status = next((each for each in ("error", "limit") if each in statuses), "complete")
    document = {
        "status": status,
        "firings": firings,
        "actions": actions,
        "cases": len(cases),
        "failed": failed,
    }
    return document, {name: Facts(kept.values()) for name, kept in zip(wanted, rows, strict=True)}


def _warn_of_versions(record: Record, rows: Collection[Row]) -> None:
    columns = record.key_columns
    if columns and len(set(map(itemgetter(*columns), rows))) < len(rows):
        output.note(
            f"warning: each case changed a copy of `{record.name}` of its own, so a key has several"
            " rows.\n  If the cases are to see each other's changes, leave out --each."
        )


def _split(
    tables: Mapping[str, tuple[Sequence[str], Facts]], field: str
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
