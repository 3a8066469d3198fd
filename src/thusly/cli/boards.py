"""What the worlds' commands share: their options, their prompts, and boards on a terminal."""

from __future__ import annotations

import locale
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from thusly.cli import output
from thusly.core.errors import Error
from thusly.core.files import write_text

if TYPE_CHECKING:
    from thusly.worlds.drawing import Drawing
    from thusly.worlds.rulebook import Rulebook

Rules = Annotated[
    str | None, typer.Option("--rules", metavar="FILE", help="Run an edited copy of the rules.")
]
ShowRules = Annotated[bool, typer.Option("--show-rules", help="Print the rules, and end.")]
Svg = Annotated[
    str | None, typer.Option("--svg", metavar="FILE", help="Save the board as a picture.")
]
Ascii = Annotated[bool, typer.Option("--ascii", help="Draw the board in plain ASCII.")]

EXIT_STATUS = {
    "found": output.ANSWERED,
    "impossible": output.NO_ANSWER,
    "limit": output.BUDGET_SPENT,
}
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
_QUIT = ("quit", "exit", "q")


def edited_rules(path: str | None) -> Rulebook | None:
    """The rules in a file, if one is named, with their warnings shown."""
    from thusly.worlds.rulebook import Rulebook

    if path is None:
        return None
    rules = Rulebook.read(path, allow_files=True)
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


def choice(conflict_set: Sequence[str | int], fired: str | int | None) -> tuple[str, str]:
    """The last two cells of a cycle's row."""
    unfired = "none" if conflict_set else "halt"
    return ", ".join(map(str, conflict_set)), unfired if fired is None else str(fired)


def effort(mode: str, strategy: str, expanded: int, seconds: float) -> str:
    from thusly.worlds.wording import counted

    searched = f"{counted(expanded, 'state')} expanded in {seconds:.2f} s"
    return f"{mode.capitalize()} chaining, strategy {strategy}: {searched}."


def explain(error: Error) -> None:
    """Say what was wrong with an answer at a prompt."""
    if error.file and error.file != Prompt.SOURCE:
        output.report(error.problems)
    else:
        sentence = error.message[0].upper() + error.message[1:]
        output.note(f"{sentence}." + (f"\n  {error.hint}" if error.hint else ""))


class Prompt:
    """Reads lines from a terminal, with history and completion, or from a pipe, with an echo."""

    SOURCE = "<prompt>"

    def __init__(self, words: Sequence[str] = ()) -> None:
        self.interactive = sys.stdin is not None and sys.stdin.isatty()
        self._read: Callable[[str], str] = input if self.interactive else self._read_piped
        if self.interactive and sys.stdout.isatty():
            from prompt_toolkit import PromptSession
            from prompt_toolkit.completion import WordCompleter
            from prompt_toolkit.output.vt100 import Vt100_Output
            from prompt_toolkit.shortcuts import CompleteStyle

            session: PromptSession[str] = PromptSession(
                completer=WordCompleter(list(words), ignore_case=True) if words else None,
                complete_style=CompleteStyle.READLINE_LIKE,
            )
            if isinstance(session.output, Vt100_Output):
                # One line needs no cursor position, and not every terminal tells it.
                session.output.enable_cpr = False
            self._read = session.prompt

    def ask(self, question: str) -> str:
        """The answer. Raises EOFError when the user quits or the input ends."""
        answer = self._read(question).strip()
        if answer.lower().removesuffix(".") in _QUIT:
            raise EOFError
        return answer

    def _read_piped(self, question: str) -> str:
        # Whatever is at the other end may wait for the last reply before it goes on.
        sys.stdout.flush()
        line = sys.stdin.readline().lstrip("\ufeff") if sys.stdin is not None else ""
        if not line:
            raise EOFError
        output.say((question + line).rstrip())
        return line
