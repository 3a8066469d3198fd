"""The `thusly` command: finds the subcommand, and gives every ending a message and a status."""

from __future__ import annotations

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from thusly import __version__
from thusly.cli import output
from thusly.cli.ascii_symbols import IN_ASCII
from thusly.cli.common_options import with_common_options
from thusly.core.errors import Error, Halted, LimitError, RuleWarning

COMMANDS = {
    "Your own rules": (
        "ask",
        "run",
        "plan",
        "odds",
        "why",
        "check",
        "test",
        "repl",
        "serve",
        "site",
    ),
    "Worlds": ("city", "knight", "wumpus"),
}
_CLOSED_PIPE = 141
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"thusly {__version__}")
        output.finish(output.ANSWERED)


def _thusly(
    version: Annotated[
        bool,
        typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """A rule engine that shows its reasoning."""


def application(chosen: str | None = None) -> typer.Typer:
    """All commands or, to start faster, only the chosen one."""
    is_known = any(chosen in names for names in COMMANDS.values())
    app = typer.Typer(
        add_completion=not is_known,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_thusly)
    for panel, names in COMMANDS.items():
        for name in names:
            if name == chosen or not is_known:
                app.command(name, rich_help_panel=panel)(
                    with_common_options(import_module(f"thusly.cli.{name}").command)
                )
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    as_json = "--json" in arguments
    try:
        try:
            status = _invoke(list(arguments) or ["--help"])
        except Error as error:
            status = _fail(error, as_json)
        sys.stdout.flush()
    except BrokenPipeError:
        _drop_output()
        return _CLOSED_PIPE
    except OSError as error:
        _drop_output()
        output.note(f"error: cannot write the output: {error.strerror or error}")
        return output.BAD_INPUT
    except KeyboardInterrupt:
        status = output.INTERRUPTED
    if status == output.INTERRUPTED:
        output.note("Interrupted.")
    return status


def _invoke(arguments: list[str]) -> int:
    command = typer.main.get_command(application(arguments[0]))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", RuleWarning)
            warnings.showwarning = lambda message, *_, **__: output.note(message)
            status = command.main(arguments, prog_name="thusly", standalone_mode=False)
    except typer.Abort:
        return output.INTERRUPTED
    except SystemExit as ending:
        # Typer takes a closed pipe for status 1, which here means that there is no answer.
        if isinstance(ending.__context__, BrokenPipeError):
            raise ending.__context__ from None
        raise
    except MemoryError:
        raise LimitError("the machine's memory ran out") from None
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        hint = f"See `{context.command_path if context else 'thusly'} --help`."
        raise Error(getattr(error, "format_message", error.__str__)(), hint=hint) from None
    return status if isinstance(status, int) else output.ANSWERED


def _fail(error: Error, as_json: bool) -> int:
    if isinstance(error, Halted):
        if as_json:
            output.emit_json({"status": "halted"})
        return error.code
    is_limit = isinstance(error, LimitError)
    output.report_error(error)
    if as_json:
        output.emit_json(output.error_json(error, "limit" if is_limit else "error"))
    return output.BUDGET_SPENT if is_limit else output.BAD_INPUT


def _drop_output() -> None:
    """Python flushes standard output as it exits, which would fail once more."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> NoReturn:
    # Importing makes many objects and no garbage, and collecting among them slows every start.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace" if stream is sys.stdin else IN_ASCII)
    if isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        # Piped text comes from a file or a program, whatever the terminal's own encoding is.
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    status = run(sys.argv[1:])
    # One collection closes the files that rules left open. Python's exit would make several more.
    gc.collect()
    gc.freeze()
    sys.exit(status)
