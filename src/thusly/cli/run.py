"""`thusly run`: fire productions, in one knowledge base or in one for each case."""

from __future__ import annotations

from datetime import date
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from thusly.api import RUN_STRATEGIES
from thusly.api.fact_files.writing import format_of
from thusly.api.run_files import read_tables, require_relations, write_rows
from thusly.cli import options, output, profiling
from thusly.core.errors import Error
from thusly.core.files import is_same_file, require_writable
from thusly.core.values import Term, show
from thusly.results.cycle import cycle_table
from thusly.results.values import json_value

if TYPE_CHECKING:
    from thusly.api import KnowledgeBase
    from thusly.results.answers import Facts

_BATCHES = "Many cases"


if TYPE_CHECKING:
    RunStrategy = StrEnum
else:
    RunStrategy = StrEnum("RunStrategy", list(RUN_STRATEGIES))


def command(
    context: typer.Context,
    files: options.Files,
    shown: Annotated[
        list[str] | None,
        typer.Option("--show", metavar="NAME", help="Print a relation after the run."),
    ] = None,
    out: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="Write a relation as CSV, TSV, JSON or JSON Lines."),
    ] = None,
    strategy: Annotated[
        RunStrategy | None, typer.Option(help="Which match wins among equal priorities.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The seed of the random strategy.")
    ] = None,
    trace: Annotated[
        bool, typer.Option("--trace", help="Print each cycle's conflict set.")
    ] = False,
    profile: profiling.Option = False,
    state: options.State = None,
    facts: options.FactFiles = None,
    decimal: options.Decimals = None,
    dates: options.Dates = None,
    header: options.Header = None,
    each: Annotated[
        str | None,
        typer.Option(
            metavar="FIELD",
            help="Decide the rows with each value of this field as a case of their own.",
            rich_help_panel=_BATCHES,
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Share the cases among so many processes.",
            rich_help_panel=_BATCHES,
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Share the cases on a Dask cluster.", rich_help_panel=_BATCHES
        ),
    ] = None,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Fire productions until none matches."""
    shown, outputs = shown or [], options.named_files("--out", out)
    settings: dict[str, Any] = {
        "strategy": strategy and strategy.value,
        "seed": seed,
        "max_steps": max_steps,
        "timeout": timeout,
    }
    if each is None and (jobs or scheduler):
        raise Error(
            "--jobs and --scheduler share out cases", hint="Say what a case is: --each FIELD"
        )
    if each is not None and trace:
        raise Error("--trace follows one run, and --each makes many")
    if each is not None and profile:
        raise Error("--profile follows one run, and --each makes many", hint="Profile one case.")
    if each is not None and state is not None:
        raise Error("--state keeps one knowledge base, and --each makes many")
    _check_outputs(outputs)
    wanted = list(dict.fromkeys([*shown, *(name for name, _ in outputs)]))
    given, conventions = options.named_files("--facts", facts), (decimal, dates, header)
    with output.program_output(as_json) as written:
        program = options.load(files, [name for name, _ in given])
        if each is None:
            kb = options.told(
                program, given, *conventions, max_steps=max_steps, timeout=timeout, state=state
            )
            context.call_on_close(kb.close)
            with profiling.reported(kb, profile, as_json) as measured:
                document, tables = _run_once(kb, wanted, settings, trace=trace, as_json=as_json)
            document |= measured
        else:
            from thusly.cli import cases
            from thusly.cli.executors import executor_for

            inputs = read_tables(program, given, *conventions)
            with executor_for(jobs, scheduler) as executor:
                document, tables = cases.run_cases(
                    program, inputs, each, wanted, settings, executor
                )
    failures = len(document.get("failed", ()))
    for name, path in outputs if tables else ():
        is_input = any(is_same_file(path, read) for _, read in given)
        if failures and (failures == document["cases"] or is_input):
            output.note(f"{path} was not written, as it would lack the cases that failed.")
        else:
            write_rows(program, name, tables[name], path)
    tables = {name: table for name, table in tables.items() if name in shown}
    if as_json:
        rows = {name: [json_value(row) for row in table] for name, table in tables.items()}
        output.emit_json({**document, "facts": rows, "output": written.getvalue()})
    else:
        _print_run(document, list_actions=not trace)
        for name, table in tables.items():
            _print_facts(name, table, program.fields(name))
    statuses = {"limit": output.BUDGET_SPENT, "error": output.BAD_INPUT}
    output.finish(statuses.get(document["status"], output.ANSWERED))


def _check_outputs(outputs: list[tuple[str, str]]) -> None:
    """Before the run, whose work a bad path would lose."""
    for at, (name, path) in enumerate(outputs):
        format_of(path)
        require_writable(path)
        for other, earlier in outputs[:at]:
            if other != name and is_same_file(path, earlier):
                raise Error(f"--out would write both `{other}` and `{name}` to {path}")


def _run_once(
    kb: KnowledgeBase, wanted: list[str], settings: dict[str, Any], *, trace: bool, as_json: bool
) -> tuple[dict[str, Any], dict[str, Facts]]:
    """A run that is cut short gives no relations, as they would be half done."""
    require_relations(kb, wanted)
    with output.progress("firings") as progress:
        run = kb.run(trace=trace, progress=progress, **settings)
    if run.cycles and not as_json:
        output.print_table(*cycle_table(run.cycles))
    if run.status != "limit":
        budget = {name: settings[name] for name in ("max_steps", "timeout")}
        return run.to_json(), {name: kb.facts(name, **budget) for name in wanted}
    output.note(f"error: {run.message}")
    return (run.to_json() if as_json else {"status": run.status}), {}


def _print_run(document: dict[str, Any], *, list_actions: bool) -> None:
    if "firings" not in document:
        return
    for action in document["actions"] if list_actions else ():
        output.say(action)
    firings = f"{document['firings']:,} firing{'' if document['firings'] == 1 else 's'}"
    if "cases" in document:
        decided = document["cases"] - len(document["failed"])
        output.say(f"Decided {decided:,} of {document['cases']:,} cases, in {firings}.")
    else:
        output.say(f"{document['status'].capitalize()} after {firings}.")


def _print_facts(name: str, facts: Facts, fields: tuple[str, ...] | None) -> None:
    output.say()
    if not facts:
        output.say(f"{name}: no facts")
    elif fields:
        output.print_table(fields, ([*map(_cell, row)] for row in facts), title=f"{name}:")
    else:
        for row in facts:
            output.say(Term(name.partition("/")[0], row))


def _cell(value: Any) -> str:
    return "" if value is None else str(value) if isinstance(value, str | date) else show(value)
