"""What the worlds' readers share: numbers, board sizes, title lines and lists of mistakes."""

from __future__ import annotations

import re

from thusly.core import limits
from thusly.core.errors import Error, Problem
from thusly.core.source import Span

MOST_PROBLEMS = 20
"""A reader stops here: with more mistakes than this, it was given the wrong file."""

_TITLE = re.compile(r"""[\s"'=*-]*[^\W\d_]{2}""")


def whole_number(text: str) -> int | None:
    """The number that is written, if it could be on a board. A spreadsheet may write 3 as 3.0."""
    found = re.fullmatch(r"(-?[0-9]{1,9})(\.0+)?", text)
    return int(found[1]) if found else None


def check_side(side: int, least: int, board: str) -> None:
    if side < least:
        raise Error(f"the {board} must be at least {least} by {least}, so a side cannot be {side}")
    if side > limits.BOARD_SIDE.value:
        raise limits.BOARD_SIDE.refusal(f"a side of {side:,}")


def reads_as_title(line: str) -> bool:
    """Whether a line starts with a word, as no entry does."""
    return _TITLE.match(line) is not None


def skipped_title(span: Span) -> Problem:
    hint = "Start the line with # to make it a comment."
    return Problem.at(span, "this line was taken for a title, and skipped", hint, "warning")


def quoted(text: str) -> str:
    """A user's words, cut short enough for a message."""
    return f"`{text if len(text) <= 40 else text[:37] + '...'}`"
