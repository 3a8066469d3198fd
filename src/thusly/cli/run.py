"""`thusly run`."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from thusly.cli import options, output
from thusly.core.errors import Error
from thusly.core.values import Term, show
from thusly.results.cycle import COLUMNS
from thusly.results.values import json_value

if TYPE_CHECKING:
    from thusly.results.answers import Facts
    from thusly.results.run import Run

_BATCHES = "Many cases"


class Strategy(StrEnum):
    order = "order"
    recent = "recent"
    specific = "specific"
    random = "random"


def command(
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
        Strategy | None, typer.Option(help="Which match wins among equal priorities.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The seed of the random strategy.")
    ] = None,
    trace: Annotated[
        bool, typer.Option("--trace", help="Print each cycle's conflict set.")
    ] = False,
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
    with output.program_output(as_json) as written:
        if each is not None:
            from thusly.cli.cases import run_cases

            conventions = {"decimal": decimal, "dates": dates, "header": header}
            document, tables = run_cases(
                files, facts, conventions, each, jobs, scheduler, settings, shown, outputs, as_json
            )
        else:
            kb = options.start(
                files, facts, decimal, dates, header, max_steps=max_steps, timeout=timeout
            )
            with output.progress("firings") as progress:
                run = kb.run(trace=trace, progress=progress, **settings)
            is_cut_short = run.status == "limit"
            tables = {} if is_cut_short else {name: kb.facts(name) for name in shown}
            for name, path in () if is_cut_short else outputs:
                kb.write_file(name, path)
            document = _report(run, as_json)
    if as_json:
        rows = {name: [json_value(row) for row in table] for name, table in tables.items()}
        output.emit_json({**document, "facts": rows, "output": written.getvalue()})
    else:
        for name, table in tables.items():
            _print_facts(name, table)
    statuses = {"limit": output.BUDGET_SPENT, "error": output.BAD_INPUT}
    output.finish(statuses.get(document["status"], output.ANSWERED))


def _report(run: Run, as_json: bool) -> dict[str, Any]:
    if run.status == "limit":
        output.note(f"error: {run.message}")
    if as_json:
        return run.to_json()
    if run.cycles:
        output.print_table(COLUMNS, (cycle.cells() for cycle in run.cycles))
    elif run.status != "limit":
        for action in run.actions:
            output.say(action)
    if run.status != "limit":
        ending = "Halted" if run.status == "halted" else "Complete"
        output.say(f"{ending} after {run.firings:,} firing{'' if run.firings == 1 else 's'}.")
    return {"status": run.status}


def _print_facts(name: str, facts: Facts) -> None:
    output.say()
    if not facts:
        output.say(f"{name}: no facts")
    elif fields := getattr(facts[0], "_fields", None):
        output.print_table(fields, ([*map(_cell, row)] for row in facts), title=f"{name}:")
    else:
        for row in facts:
            output.say(Term(name.partition("/")[0], row))


def _cell(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else show(value)
