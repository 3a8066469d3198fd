"""What commands print. Results go to standard output, and messages to standard error."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, NoReturn, TextIO, cast

import typer

from thusly.core.errors import Error, Problem
from thusly.core.source import printable
from thusly.results.values import json_text

if TYPE_CHECKING:
    from rich.console import Console

ANSWERED, NO_ANSWER, BAD_INPUT, BUDGET_SPENT, INTERRUPTED = 0, 1, 2, 3, 130

_ROWS_IN_A_RICH_TABLE = 500


def finish(status: int) -> NoReturn:
    raise typer.Exit(status)


def say(text: object = "") -> None:
    """A line of the result."""
    if getattr(sys.stdout, "is_mid_line", False):
        print()
    print(printable(str(text)))


def note(text: object) -> None:
    """A message about the result."""
    sys.stdout.flush()
    print(printable(str(text)), file=sys.stderr)


def console(*, stderr: bool = False) -> Console:
    """A Rich console that takes text as text: no markup, emoji codes or guessed highlights."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def report_error(error: Error) -> None:
    """Its problems, and then the notes that were added to it."""
    report(error.problems)
    for remark in getattr(error, "__notes__", ()):
        note(remark)


def report(problems: Iterable[Problem]) -> None:
    if getattr(sys.stdout, "is_mid_line", False):
        print(flush=True)
    for problem in problems:
        if not sys.stderr.isatty():
            note(problem)
            continue
        from rich.text import Text

        text = Text(str(problem))
        colour = "bold red" if problem.severity == "error" else "bold yellow"
        text.highlight_regex(rf"\A.*?{problem.severity}:|(?m:(?<= )\^+$)", colour)
        console(stderr=True).print(text, soft_wrap=True)


def error_json(error: Error, status: str = "error") -> dict[str, Any]:
    problems = [problem.to_json() for problem in error.problems]
    first = {name: value for name, value in problems[0].items() if name != "severity"}
    return {"status": status, "error": first, "problems": problems}


def emit_json(document: Any) -> None:
    print(json_text(document))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], title: str | None = None
) -> None:
    """A ruled table on a terminal; elsewhere, and when it is long, plain aligned columns."""
    lines = [[printable(cell).replace("\n", "\\n") for cell in row] for row in (header, *rows)]
    if title:
        say(title)
    if sys.stdout.isatty() and len(lines) <= _ROWS_IN_A_RICH_TABLE:
        from rich import box
        from rich.table import Table

        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for name in lines[0]:
            table.add_column(name, overflow="fold")
        for line in lines[1:]:
            table.add_row(*line)
        console().print(table)
        return
    widths = [min(100, max(map(len, column))) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


@contextmanager
def progress(unit: str, total: int | None = None) -> Iterator[Callable[[int], None] | None]:
    """On a terminal, a callback that shows a count from when it is first called."""
    if not sys.stderr.isatty():
        yield None
        return
    shown: list[Any] = []

    def show(count: int) -> None:
        if not shown:
            from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

            columns = BarColumn(), TextColumn("{task.completed:,} " + unit), TimeElapsedColumn()
            bar = Progress(
                *columns,
                console=console(stderr=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )
            shown.extend((bar, bar.add_task("", total=total)))
            bar.start()
        shown[0].update(shown[1], completed=count)

    try:
        yield show
    finally:
        if shown:
            shown[0].stop()


@contextmanager
def program_output(as_json: bool) -> Iterator[io.StringIO]:
    """With `--json`, what the program writes is collected, as only the document may be printed."""
    written = io.StringIO()
    with redirect_stdout(written if as_json else cast(TextIO, _LineWatcher(sys.stdout))):
        yield written


class _LineWatcher:
    """A stream that knows whether a line is unfinished, so that `say` can start its own."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.is_mid_line = False

    def write(self, text: str) -> int:
        if text:
            self.is_mid_line = not text.endswith("\n")
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
