"""Replies as the page reads them, and errors as replies."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

from thusly.core.errors import Error, LimitError, Problem
from thusly.core.source import printable

Document: TypeAlias = dict[str, Any]
Progress: TypeAlias = Callable[[Document], object]
"""Hears what a job has found since it was last called: `{"answer": …}` or `{"output": …}`."""

MORE_TIME = "If the work is not endless, start `thusly serve` with a larger --timeout."

_LONGEST_TEXT = 2_000
_MOST_PROBLEMS = 50
# Hints that name an option of the API or of another command, and what mends the same thing here.
_HINTS = {
    "--encoding": "If it is text with other letters than these, save it as UTF-8.",
    "allow_files": (
        "Rules in the workbench cannot use files. The other `thusly` commands allow it. "
        "A decision table can come from a CSV file that is part of the program: press Add file."
    ),
    "--show-rules": "Revert, in the editor, puts back the rules that this world came with.",
    "--samples": "For estimates, choose a number of samples under Options.",
    "--timeout": MORE_TIME,
    "--size makes": "Set the cave's width and height, then load the file again.",
    "kb.odds": "Choose Odds to ask how likely it is.",
    "--physics": "The verdicts belong in agent.pl, and the chances in physics.pl.",
    "To walk there: go": "Click that square to walk there.",
    "(--goal)": "Type a goal, or state it in the rules: `:- goal(at(harbour)).`",
}


class HttpReply(NamedTuple):
    """An HTTP status code and a JSON document."""

    code: int
    body: bytes

    @classmethod
    def of(cls, document: Document, code: int = 200) -> HttpReply:
        return cls(code, json.dumps(document, separators=(",", ":")).encode())


def unheard(_: Document) -> None:
    """The `Progress` of a caller that wants only the reply."""


def refusal(error: Error, code: int = 200) -> HttpReply:
    """A mistake in rules is an ordinary reply. Other codes are for what the page never sends."""
    return HttpReply.of(failure(error), code)


def failure(error: Error) -> Document:
    # Only `halt` has a code, and with 0 it is how many Prolog programs end.
    if getattr(error, "code", None) == 0:
        halt = Problem("the program halted", severity="warning")
        return {"status": "halted", "problems": problems_json([halt])}
    status = "limit" if isinstance(error, LimitError) else "error"
    return {"status": status, "problems": problems_json(error.problems)}


def problems_json(problems: Iterable[Problem]) -> list[Document]:
    return [
        problem.to_json()
        | {"message": shown(problem.message), "hint": hint(problem.hint), "width": problem.width}
        for problem in list(problems)[:_MOST_PROBLEMS]
    ]


def hint(text: str | None) -> str | None:
    if text is None:
        return None
    return next((ours for option, ours in _HINTS.items() if option in text), shown(text))


def shown(value: object) -> str:
    """A value's text, with unseen characters spelt out, and no longer than a page can use."""
    text = str(value)
    return printable(text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…")
