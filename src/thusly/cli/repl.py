"""`thusly repl`: a Prolog top level, at a terminal or through a pipe."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from thusly.cli import options, output
from thusly.cli.functions import registered

if TYPE_CHECKING:
    from thusly.api import KnowledgeBase


def command(
    context: typer.Context,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]…", help="Rule (.rules) or Prolog (.pl) files."),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Give at most so many answers to a goal.")
    ] = None,
    state: options.State = None,
    facts: options.FactFiles = None,
    decimal: options.Decimals = None,
    dates: options.Dates = None,
    header: options.Header = None,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Ask one goal after another, at a prompt or from a pipe."""
    from thusly.api import parse
    from thusly.cli.toplevel import TopLevel

    def start() -> "KnowledgeBase":
        if files:
            return options.start(
                files,
                facts,
                decimal,
                dates,
                header,
                max_steps=max_steps,
                timeout=timeout,
                state=state,
            )
        empty = parse("", name="user.pl", functions=registered(), allow_files=True)
        tables = options.named_files("--facts", facts)
        return options.told(
            empty, tables, decimal, dates, header, max_steps=max_steps, timeout=timeout, state=state
        )

    converse: Callable[[TopLevel], int]
    if as_json:
        from thusly.cli.repl_piped import answer_as_json as converse
    elif sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty():
        from thusly.cli.repl_terminal import converse
    else:
        from thusly.cli.repl_piped import answer_as_text as converse
    top = TopLevel(start, limit, max_steps, timeout, state)
    context.call_on_close(top.close)
    output.finish(converse(top))
