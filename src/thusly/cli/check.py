"""`thusly check`: report a program's mistakes without running it."""

import sys
from typing import Annotated, Any

import typer

from thusly.cli import options, output
from thusly.cli.common_options import keeps_going
from thusly.cli.functions import registered


def command(
    files: options.Files,
    show_code: Annotated[
        bool, typer.Option("--show-code", help="Print the Python that the rules compile to.")
    ] = False,
    facts: options.FactFiles = None,
    as_json: options.Json = False,
) -> None:
    """Look for mistakes in rules, without running them."""
    from thusly.api import load

    program = load(
        *files, functions=registered(), allow_files=True, warn=False, keep_going=keeps_going.get()
    )
    problems = program.warnings_given(name for name, _ in options.named_files("--facts", facts))
    problems += program.check_tables()
    output.report(problems)
    if as_json:
        document: dict[str, Any] = {"problems": [problem.to_json() for problem in problems]}
        output.emit_json({**document, "code": program.code()} if show_code else document)
    elif show_code:
        _print_code(program.code())
    else:
        count = len(problems)
        output.say(f"{count:,} warning{'s' * (count > 1)}." if count else "No problems found.")


def _print_code(code: str) -> None:
    if not sys.stdout.isatty():
        output.say(code)
        return
    from rich.syntax import Syntax

    from thusly.core.source import printable

    syntax = Syntax("", "python", theme="ansi_dark", background_color="default")
    output.console().print(syntax.highlight(printable(code)), soft_wrap=True)
