"""The arguments and options that commands share, and loading what they name."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from thusly.cli.common_options import keeps_going
from thusly.cli.functions import registered
from thusly.cli.output import report
from thusly.core.errors import Error

if TYPE_CHECKING:
    from thusly.api import KnowledgeBase, Program


class ModeOption(StrEnum):
    """The choices of `--mode`."""

    forward = "forward"
    backward = "backward"


class DecimalOption(StrEnum):
    """The choices of `--decimal`."""

    point = "point"
    comma = "comma"


class DatesOption(StrEnum):
    """The choices of `--dates`."""

    dmy = "dmy"
    mdy = "mdy"


_FACT_FILES = "Files of facts"

Files = Annotated[
    list[str], typer.Argument(metavar="FILE…", help="Rule (.rules) or Prolog (.pl) files.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
MaxSteps = Annotated[
    int | None, typer.Option("--max-steps", min=0, metavar="N", help="Stop after so many steps.")
]
Timeout = Annotated[
    float | None, typer.Option("--timeout", min=0, metavar="SECONDS", help="Stop after so long.")
]
State = Annotated[
    str | None,
    typer.Option(
        "--state", metavar="FILE", help="Keep the knowledge base in this file, and go on from it."
    ),
]
FactFiles = Annotated[
    list[str] | None,
    typer.Option(
        "--facts",
        metavar="NAME=FILE",
        help="Load a CSV, TSV or JSON file, or a workbook (FILE or FILE#SHEET), into a relation.",
        rich_help_panel=_FACT_FILES,
    ),
]
Decimals = Annotated[
    DecimalOption | None,
    typer.Option(
        "--decimal",
        help="The decimal mark, where a file leaves it open.",
        rich_help_panel=_FACT_FILES,
    ),
]
Dates = Annotated[
    DatesOption | None,
    typer.Option(
        "--dates",
        help="Day or month first, where a file leaves it open.",
        rich_help_panel=_FACT_FILES,
    ),
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header",
        help="Whether the first row names the columns.",
        show_default=False,
        rich_help_panel=_FACT_FILES,
    ),
]


def load(files: Sequence[str], told: Sequence[str] = ()) -> Program:
    """The program in these files, with the warnings shown that remain once `told` are told."""
    from thusly.api import load

    program = load(
        *files, functions=registered(), allow_files=True, warn=False, keep_going=keeps_going.get()
    )
    report(program.warnings_given(told))
    return program


def start(
    files: Sequence[str],
    facts: Sequence[str] | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    header: bool | None = None,
    *,
    max_steps: int | None = None,
    timeout: float | None = None,
    state: str | None = None,
) -> KnowledgeBase:
    """A knowledge base of these files and `--facts`."""
    tables = named_files("--facts", facts)
    program = load(files, [name for name, _ in tables])
    return told(
        program, tables, decimal, dates, header, max_steps=max_steps, timeout=timeout, state=state
    )


def told(
    program: Program,
    tables: Sequence[tuple[str, str]],
    decimal: Any,
    dates: Any,
    header: bool | None,
    *,
    max_steps: int | None,
    timeout: float | None,
    state: str | None = None,
) -> KnowledgeBase:
    """A knowledge base that holds each named relation's file. With a `state`, close it."""
    with ExitStack() as on_failure:
        if state is None:
            kb = program.start(max_steps=max_steps, timeout=timeout)
        else:
            kb = on_failure.enter_context(program.open(state, max_steps=max_steps, timeout=timeout))
        # A mistake in one file must not leave the others in the state.
        with nullcontext() if state is None else kb.transaction():
            for name, path in tables:
                kb.add_file(name, path, decimal=decimal, dates=dates, header=header)
        on_failure.pop_all()
    return kb


def named_files(option: str, given: Sequence[str] | None) -> list[tuple[str, str]]:
    pairs = []
    for each in given or ():
        name, _, path = each.partition("=")
        if not name or not path:
            hint = f"Name the relation too: {option} order=orders.csv"
            raise Error(f"{option} takes NAME=FILE, not `{each}`", hint=hint)
        pairs.append((name, path))
    return pairs
