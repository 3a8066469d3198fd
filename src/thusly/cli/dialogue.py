"""A consultation at a terminal or through a pipe: questions, `why`, `back` and `how`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import redirect_stdout
from functools import cached_property
from typing import Any

from thusly.api import KnowledgeBase
from thusly.cli import output
from thusly.cli.questions import Prompt, explain
from thusly.core.errors import Error
from thusly.core.source import printable
from thusly.core.terms import Variable
from thusly.results.answers import Answer
from thusly.results.question import Question, Reply

_HELP = "You may also reply unknown, why (which rule needs this), back (take a reply back) or quit."
_QUIT = ("quit", "exit")


class _Back(Exception):
    """The signal that ends the search, which then starts again without the last reply."""


class Dialogue:
    """Puts the questions of one goal. With `as_json`, they go to standard error."""

    def __init__(self, kb: KnowledgeBase, *, as_json: bool = False) -> None:
        self.asked: list[Reply] = []
        self.found: list[Answer] = []
        self._kb = kb
        self._as_json = as_json
        self._replayed = self._shown = 0
        self._is_catching_up = False
        self._is_interactive = sys.stdin is not None and sys.stdin.isatty()

    def answers(self, ask: Callable[[], Iterable[Answer]]) -> Generator[Answer, None, None]:
        """The answers of `ask`. `found` has those that still stand after any `back`."""
        self._kb.on_ask(self._reply)
        try:
            while True:
                try:
                    return (yield from self._attempt(ask))
                except _Back:
                    self._is_catching_up = True
        finally:
            self._kb.on_ask(None)

    def _attempt(self, ask: Callable[[], Iterable[Answer]]) -> Iterator[Answer]:
        """Only `back` undoes anything. After an error or Ctrl-C, the replies stay."""
        self._shown, self.found, self._replayed = len(self.found), [], 0
        ending: BaseException | None = None
        with self._kb.transaction():
            try:
                for answer in ask():
                    self.found.append(answer)
                    if not self._is_catching_up or len(self.found) > self._shown:
                        yield answer
            except _Back:
                raise
            except BaseException as error:
                ending = error
        if ending is not None:
            raise ending

    def _reply(self, question: Question) -> Any:
        if self._replayed < len(self.asked) and self.asked[self._replayed].question != question:
            # The rules have drawn lots or read the clock, and went another way this time.
            del self.asked[self._replayed :]
        if self._replayed == len(self.asked):
            if self._is_catching_up and len(self.found) < self._shown:
                output.note("What followed from that reply is taken back too.")
            self._is_catching_up = False
            with redirect_stdout(sys.stderr if self._as_json else sys.stdout):
                self.asked.append(Reply(question, self._converse(question)))
        self._replayed += 1
        return self.asked[self._replayed - 1].answer

    def _converse(self, question: Question) -> Any:
        choices = [str(choice) for choice in question.choices]
        offered = "/".join(["yes", "no"] if question.kind == "yes_no" else choices)
        prompt = printable(f"{question.text} [{offered}] " if offered else f"{question.text} ")
        while True:
            line = self._line(prompt)
            word = "quit" if line is None else line.lower().rstrip(".?") or line
            if line is None or (word in _QUIT and word not in choices):
                ending = "the input ended" if line is None else "the consultation was left"
                raise Error(
                    f'{ending} with a question open: "{question.text}"',
                    hint=f"It asks about `{question.goal}`.",
                )
            if word in choices or not self._obey(word, question):
                try:
                    return question.read(line)
                except Error as error:
                    explain(error)
                    output.note(f"  {_HELP}")

    def _obey(self, word: str, question: Question) -> bool:
        if word == "why":
            output.say("\n".join(f"  {line}" for line in question.why))
        elif word == "how":
            output.note("There is no conclusion to explain yet. `why` says what needs this.")
        elif word in ("help", "?"):
            output.note(_HELP)
        elif word == "back" and not self.asked:
            output.note("This is the first question.")
        elif word == "back":
            self.asked.pop()
            raise _Back
        else:
            return False
        return True

    @cached_property
    def _terminal(self) -> Prompt:
        return Prompt(("yes", "no", "unknown", "why", "back", "how"))

    def _line(self, prompt: str) -> str | None:
        """The next reply, or None at the end of the input. A pipe's blank lines are passed over."""
        if getattr(sys.stdout, "is_mid_line", False):
            print()
        if self._is_interactive:
            try:
                return self._terminal.read(prompt).strip()
            except EOFError:
                return None
        # Whatever is at the other end may wait for the question. No line is read ahead, as the
        # next may be a goal, or input for the program itself.
        print(prompt, end="", flush=True)
        lines = (line.strip("\ufeff").strip() for line in sys.stdin or ())
        line = next(filter(None, lines), None)
        print(printable(line or ""))
        return line

    def offer_how(self, goal: str, **budget: Any) -> None:
        """On a terminal, explain the conclusion if the user wants it."""
        if not (self.asked and self._is_interactive and sys.stdout.isatty()):
            return
        line = self._line("Type how for the reasoning, or press Enter: ") or ""
        if line.lower().rstrip(".?") in ("how", "why", "yes", "y"):
            for answer in self.found or [{}]:
                values = {name: x for name, x in answer.items() if type(x) is not Variable}
                output.say(self._kb.why(goal, **budget, **values).to_words())
