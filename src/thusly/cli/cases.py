"""`thusly run --each FIELD`: the rows of fact files as independent cases."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from io import StringIO
from typing import Any, NamedTuple

from thusly.api import KnowledgeBase, Program
from thusly.api.batch import Batch
from thusly.api.run_files import NamedRows, repeats_a_key, require_relations_of_cases, split_cases
from thusly.cli import output
from thusly.core.errors import LimitError
from thusly.core.values import show, to_cell
from thusly.results.answers import Facts
from thusly.results.values import json_value

_LARGEST_CHUNK, _FEWEST_CHUNKS = 200, 64


class _Decided(NamedTuple):
    """What one case gave."""

    firings: int
    actions: list[str]
    tables: list[Facts]
    written: str


@dataclass(frozen=True)
class _CaseRunner:
    """Runs one case, in whichever process it was sent to."""

    wanted: tuple[str, ...]
    settings: Mapping[str, Any]

    def __call__(self, kb: KnowledgeBase) -> _Decided:
        # Collected, so that it comes in the order of the cases, and never amid `--json`.
        kb.write_to(written := StringIO())
        run = kb.run(**self.settings)
        if run.status == "limit":
            raise LimitError(run.message or "")
        budget = {name: self.settings[name] for name in ("max_steps", "timeout")}
        tables = [kb.facts(name, **budget) for name in self.wanted]
        return _Decided(run.firings, [*map(str, run.actions)], tables, written.getvalue())


def run_cases(
    program: Program,
    tables: Mapping[str, NamedRows],
    field: str,
    wanted: Sequence[str],
    settings: Mapping[str, Any],
    executor: Executor | None,
) -> tuple[dict[str, Any], dict[str, Facts]]:
    """The run's JSON document, and the wanted relations over all cases that were decided."""
    cases, shared = split_cases(tables, field)
    require_relations_of_cases(program, tables, wanted)
    runner = _CaseRunner(tuple(wanted), settings)
    batch = Batch(program, runner, shared, settings["max_steps"], settings["timeout"], runs=True)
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
        if shared.get(name) and repeats_a_key(program, name, kept):
            output.note(
                f"warning: each case changed a copy of `{name}` of its own, so a key has several"
                " rows.\n  If the cases are to see each other's changes, leave out --each."
            )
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
