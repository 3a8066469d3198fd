"""What the worlds' commands share: their options, and boards on a terminal."""

from __future__ import annotations

import locale
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from thusly.cli import options, output
from thusly.cli.functions import registered
from thusly.core.files import write_text
from thusly.results.cycle import conflict_text, has_rivals, match_labels, with_reasons

if TYPE_CHECKING:
    from thusly.worlds.city import CityCycle
    from thusly.worlds.drawing import Drawing
    from thusly.worlds.knight import KnightCycle
    from thusly.worlds.rulebook import Rulebook

    WorldCycle = CityCycle | KnightCycle

Chaining = Annotated[
    options.ModeOption,
    typer.Option(case_sensitive=False, help="Chain from the start, or back from the goal."),
]
RulesOption = Annotated[
    str | None, typer.Option("--rules", metavar="FILE", help="Run an edited copy of the rules.")
]
ShowRules = Annotated[bool, typer.Option("--show-rules", help="Print the rules, and end.")]
Svg = Annotated[
    str | None, typer.Option("--svg", metavar="FILE", help="Save the board as a picture.")
]
Ascii = Annotated[bool, typer.Option("--ascii", help="Draw the board in plain ASCII.")]

_STYLES = {
    "plain": "",
    "faint": "dim",
    "path": "bold blue",
    "landmark": "bold reverse",
    "shade": "cyan",
    "good": "green",
    "doubt": "yellow",
    "bad": "bold red",
    "gold": "bold yellow",
}


def edited_rules(path: str | None) -> Rulebook | None:
    """The rules in a file, if one is named, with their warnings shown."""
    from thusly.worlds.rulebook import Rulebook

    if path is None:
        return None
    rules = Rulebook.read(path, allow_files=True, functions=registered())
    output.report(rules.program.warnings)
    return rules


def show_rules(rules: Rulebook, as_json: bool) -> None:
    if as_json:
        output.emit_json({"status": "complete", "file": rules.name, "rules": rules.text})
    else:
        output.say(rules.text.replace("\r\n", "\n").removesuffix("\n"))


def save_picture(path: str | None, picture: Callable[[], str]) -> None:
    if path is not None:
        write_text(path, picture())


def width() -> int:
    return max(40, shutil.get_terminal_size().columns) if sys.stdout.isatty() else 80


def room(plain_ascii: bool) -> dict[str, Any]:
    """The `width` and `unicode` that a board may use."""
    encodings = [sys.stdout.encoding or "utf-8"]
    if sys.platform != "win32" and sys.stdout is sys.__stdout__:
        # In the C locale Python writes UTF-8, although the terminal may not read it.
        encodings.append(locale.getencoding())
    unicode = all(encoding.lower().startswith("utf") for encoding in encodings)
    return {"width": width(), "unicode": unicode and not plain_ascii}


def print_board(drawing: Drawing) -> None:
    if not sys.stdout.isatty():
        output.say(drawing)
        return
    from rich.text import Text

    console = output.console()
    for line in drawing.lines:
        text = Text.assemble(*((text, _STYLES[ink]) for text, ink in line))
        text.rstrip()
        console.print(text, soft_wrap=True)


def print_wrapped(label: str, items: Iterable[object], separator: str) -> None:
    """A labelled list on as many lines as it needs, with no item split."""
    line, is_first, most = label, True, width()
    for item in map(str, items):
        if is_first:
            line += item
        elif len(line) + len(separator) + len(item) < most:
            line += separator + item
        else:
            output.say(line + separator.rstrip())
            line = " " * len(label) + item
        is_first = False
    output.say(line)


def print_sentence(sentence: str) -> None:
    """Wrapped between words, but not inside a position or a dblock."""
    print_wrapped("", re.findall(r"(?:\([^()]*\)|\S)+", sentence), " ")


def print_cycles(
    places: Sequence[str], rows: Iterable[tuple[Sequence[object], WorldCycle]]
) -> None:
    """A trace. Each row is its cells under `places`, and its cycle."""
    listed = list(rows)
    in_full = any(has_rivals(cycle.matches) for _, cycle in listed)
    cells = (
        ([*map(str, [cycle.cycle, *where]), *_choice(cycle, in_full)], cycle.reason)
        for where, cycle in listed
    )
    output.print_table(*with_reasons(["Cycle", *places, "Conflict set", "Fired"], cells))


def _choice(cycle: WorldCycle, in_full: bool) -> tuple[str, str]:
    """A row's conflict set, and what fired."""
    fired = "none" if cycle.conflict_set else "halt"
    if cycle.winner is not None:
        fired = match_labels(cycle.matches, in_full)[cycle.matches.index(cycle.winner)]
    return conflict_text(cycle.conflict_set, cycle.matches, in_full), fired


def effort(mode: str, strategy: str, expanded: int, seconds: float) -> str:
    from thusly.worlds.wording import counted

    searched = f"{counted(expanded, 'state')} expanded in {seconds:.2f} s"
    return f"{mode.capitalize()} chaining, strategy {strategy}: {searched}."
