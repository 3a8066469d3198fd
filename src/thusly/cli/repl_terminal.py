"""The interactive top level: a prompt that edits goals, and answers given one at a time."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from time import monotonic

import typer
from prompt_toolkit import PromptSession
from prompt_toolkit.application import Application
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.enums import DEFAULT_BUFFER
from prompt_toolkit.filters import has_focus
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import FormattedTextControl, Layout, Window
from prompt_toolkit.lexers import PygmentsLexer

from thusly import __version__
from thusly.api.interaction import Port, builtin_names, goals_in, is_finished, lexer
from thusly.cli import output
from thusly.cli.toplevel import COMMANDS, TopLevel
from thusly.core.errors import Error, Halted
from thusly.core.source import printable
from thusly.core.terms import Term

_AFTER_AN_ANSWER = {
    **dict.fromkeys((";", " ", "n", "tab"), ";"),
    **dict.fromkeys((".", "enter", "c-j", "c-d", "c-c", "q"), "."),
}
_AT_A_PORT = {
    **dict.fromkeys(("enter", "c-j", " ", "c"), "creep"),
    "s": "skip",
    **dict.fromkeys(("l", "n"), "no debug"),
    **dict.fromkeys(("a", "c-c", "c-d"), "abort"),
}


def converse(top: TopLevel) -> int:
    top.load()
    output.say(f"Thusly {__version__}. Type `help.` for help, and `halt.` to leave.")
    session = _session(top)
    while True:
        try:
            for text, _ in goals_in(session.prompt("\n?- ")):
                _show_answers(top, text.strip())
        except EOFError:
            return output.ANSWERED
        except KeyboardInterrupt:
            top.prolog.end_line()
            output.note("Stopped.")
        except Halted as halt:
            return halt.code
        except Error as error:
            top.report(error)


def _show_answers(top: TopLevel, text: str) -> None:
    prolog = top.prolog
    stepper = prolog.tracer if isinstance(prolog.tracer, _Stepper) else _Stepper(top)
    prolog.tracer, stepper.skipped_depth = stepper, None
    for answer in top.answers(text):
        top.prolog.end_line()
        *lines, last = printable(top.prolog.text_of(answer)).split("\n")
        print("".join(f"{line}\n" for line in lines), end="", flush=True)
        if not top.may_have_more:
            print(f"{last}.")
            return
        if _choose(top, f"{last} ", _AFTER_AN_ANSWER, "; for more, Enter to stop") == ".":
            return
    top.prolog.end_line()
    print("false.")


class _Stepper:
    """A tracer that waits for a key at each port."""

    def __init__(self, top: TopLevel) -> None:
        self.top = top
        self.skipped_depth: int | None = None

    def __call__(self, port: Port, depth: int, goal: Term) -> None:
        prolog = self.top.prolog
        line = prolog.port_line(port, depth, goal)
        if line is None or (self.skipped_depth is not None and depth > self.skipped_depth):
            return
        self.top.prolog.end_line()
        choice = _choose(self.top, f"{line} ? ", _AT_A_PORT, "Enter creeps; skip, no debug, abort")
        self.skipped_depth = depth if choice == "skip" and port in ("call", "redo") else None
        if choice in ("no debug", "abort"):
            prolog.stop_tracing()
        if choice == "abort":
            raise KeyboardInterrupt


def _choose(top: TopLevel, text: str, choices: dict[str, str], hint: str) -> str:
    """Show a line, wait for one of the keys, and leave the line with what was chosen."""
    keys = KeyBindings()
    for key, choice in choices.items():
        keys.add(key)(lambda event, choice=choice: event.app.exit(choice))
    # Only the end of a long line is redrawn, as the terminal cannot erase what has scrolled away.
    shown = FormattedText(
        [("", text[-200:]), ("[SetCursorPosition]", ""), ("fg:ansibrightblack", f"  ({hint})")]
    )
    window = Window(FormattedTextControl(shown), wrap_lines=True, dont_extend_height=True)
    began = monotonic()
    question = Application[str](Layout(window), key_bindings=keys, erase_when_done=True)
    chosen = question.run()
    if top.budget.deadline is not None:
        top.budget.deadline += monotonic() - began
    print(text + chosen, flush=True)
    return chosen


def _session(top: TopLevel) -> PromptSession[str]:
    keys = KeyBindings()

    @keys.add("enter", filter=has_focus(DEFAULT_BUFFER))
    @keys.add("c-j", filter=has_focus(DEFAULT_BUFFER))
    def accept_or_continue(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if is_finished(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.insert_text("\n")

    return PromptSession(
        multiline=True,
        prompt_continuation="|  ",
        key_bindings=keys,
        history=_history(),
        completer=_NameCompleter(top),
        complete_while_typing=False,
        lexer=PygmentsLexer(lexer()),
    )


def _history() -> History:
    path = Path(os.environ.get("THUSLY_HISTORY") or Path(typer.get_app_dir("thusly"), "history"))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("a").close()
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)


class _NameCompleter(Completer):
    """Completes the names of predicates: the user's first, then the built-in ones."""

    def __init__(self, top: TopLevel) -> None:
        self.top = top

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        typed = re.findall(r"\w*\Z", document.text_before_cursor[-100:])[0]
        arities: dict[str, set[int]] = {}
        for keys in (self.top.prolog.names(), COMMANDS, builtin_names()):
            for name, arity in sorted(keys):
                if typed and name.startswith(typed) and name.isidentifier():
                    arities.setdefault(name, set()).add(arity)
        for name, counts in arities.items():
            yield Completion(
                name, -len(typed), display_meta=", ".join(f"/{n}" for n in sorted(counts))
            )
