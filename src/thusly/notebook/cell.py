"""Splitting a cell into its rules and its `?- goal` lines."""

from __future__ import annotations

import re
from typing import NamedTuple

_COMMENT = r"%[^\n]*|/\*.*?(?:\*/|\Z)"
_QUOTED = "|".join(rf"{quote}(?:[^{quote}\\\n]|\\.)*+{quote}" for quote in "'\"`")
# Enough of the language's tokens to tell a full stop from the dots in quotes, numbers and `=..`.
_TOKEN = re.compile(
    rf"(?P<comment>{_COMMENT})|0'(?:\\.|''|.)|{_QUOTED}|\?-|(?P<stop>\.(?=\s|%|\Z))"
    r"|\w+|[-+*/\\^<>=~:.?@#&$]+|\S",
    re.DOTALL,
)
_GOES_ON = re.compile(r"[,;|(\[{]|and|or|not|is|[-+*/\\^<>=~:?@#&$]+", re.IGNORECASE)


class Goal(NamedTuple):
    """A goal's text, without its `?-`, and the line of the cell at which it starts."""

    text: str
    line: int


class NotebookCell(NamedTuple):
    """A notebook cell, split into rules and goals.

    `rules` has blanks in place of the goals, so its lines and columns are the cell's.
    """

    rules: str
    has_rules: bool
    goals: list[Goal]


def split(text: str) -> NotebookCell:
    """A goal ends at its full stop or, without one, before the next line that is not indented."""
    spans: list[tuple[int, int]] = []
    has_rules, in_rule, in_goal, last = False, False, False, ""
    for token in _TOKEN.finditer(text):
        if token["comment"]:
            continue
        starts_line = text[token.start() - 1] == "\n" and token[0] not in ")]}"
        if in_goal and (token[0] == "?-" or (starts_line and not _GOES_ON.fullmatch(last))):
            in_goal = False
        if in_goal:
            spans[-1], in_goal = (spans[-1][0], token.end()), not token["stop"]
        elif token[0] == "?-" and not in_rule:
            spans.append(token.span())
            in_goal = True
        else:
            has_rules, in_rule = True, not token["stop"]
        last = token[0]
    parts, goals, done, line = [], [], 0, 1
    for start, end in spans:
        line += text.count("\n", done, start)
        goals.append(Goal(text[start + 2 : end].strip(), line))
        parts += [text[done:start], re.sub(r"[^\n]", " ", text[start:end])]
        line += text.count("\n", start, end)
        done = end
    return NotebookCell("".join([*parts, text[done:]]), has_rules, goals)
