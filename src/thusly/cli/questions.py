"""Putting questions to the user of a world, at a terminal or through a pipe."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from thusly.cli import output
from thusly.core.errors import Error, Problem

_QUIT = ("quit", "exit", "q")
_CHUNK = 1 << 16


def explain(error: Error) -> None:
    """Say what was wrong with an answer at a prompt."""
    if error.file and error.file != Prompt.SOURCE:
        output.report(error.problems)
    else:
        sentence = error.message[0].upper() + error.message[1:]
        output.note(f"{sentence}." + (f"\n  {error.hint}" if error.hint else ""))


def moved_to_line(problems: Iterable[Problem], file: str, line: int) -> tuple[Problem, ...]:
    """The problems of a text that was read by itself, but starts on this line of `file`."""
    return tuple(
        replace(each, line=each.line + line - 1) if each.file == file and each.line else each
        for each in problems
    )


class Prompt:
    """Reads lines from a terminal, with history and completion, or from a pipe, with an echo."""

    SOURCE = "<prompt>"

    def __init__(self, words: Sequence[str] = ()) -> None:
        self.interactive = sys.stdin is not None and sys.stdin.isatty()
        self.waiting: deque[str] = deque()
        """Piped lines that have arrived, and are yet to be read."""
        self.read: Callable[[str], str] = input if self.interactive else self._read_piped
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
            self.read = session.prompt

    def ask(self, question: str) -> str:
        """The answer. Raises EOFError when the user quits or the input ends."""
        answer = self.read(question).strip()
        if answer.lower().removesuffix(".") in _QUIT:
            raise EOFError
        return answer

    def _read_piped(self, question: str) -> str:
        if not self.waiting:
            # Whatever is at the other end may wait for the last reply before it goes on.
            sys.stdout.flush()
            self.waiting += _arrived().lstrip("\ufeff").splitlines()
        if not self.waiting:
            raise EOFError
        line = self.waiting.popleft()
        output.say((question + line).rstrip())
        return line


def _arrived() -> str:
    """All whole lines that standard input has, after a wait for the first; nothing at its end."""
    pipe = getattr(sys.stdin, "buffer", None)
    if pipe is None:
        return sys.stdin.read() if sys.stdin else ""
    data: bytes = pipe.read1(_CHUNK)
    if data and not data.endswith(b"\n"):
        data += pipe.readline(_CHUNK)
    return data.decode("utf-8", "replace")
