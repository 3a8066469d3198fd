"""Errors that say where a mistake is, what it is and how to mend it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from thusly.core.source import Span, TranslatedSource, printable

_EXCERPT_WIDTH = 100
_SHORTEST_SLIP = 4


@dataclass(frozen=True, slots=True)
class Problem:
    """One mistake or doubt. `text` is the source line, and `width` how much of it to underline."""

    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    hint: str | None = None
    severity: Literal["error", "warning"] = "error"
    text: str | None = None
    width: int = 1

    @classmethod
    def at(
        cls,
        span: Span | None,
        message: str,
        hint: str | None = None,
        severity: Literal["error", "warning"] = "error",
    ) -> Problem:
        if span is None:
            return cls(message, hint=hint, severity=severity)
        if isinstance(span.source, TranslatedSource):
            span = span.source.origin(span.start)
        line, column = span.line, span.column
        text = span.source.line_text(line)
        width = max(1, min(span.end - span.start, len(text) - column + 1))
        return cls(message, span.file, line, column, hint, severity, text, width)

    def to_json(self) -> dict[str, Any]:
        return {
            "severity": self.severity,
            "file": self.file,
            "line": self.line,
            "column": self.column,
            "message": self.message,
            "hint": self.hint,
        }

    def __str__(self) -> str:
        place = ":".join(str(p) for p in (self.file, self.line, self.column) if p is not None)
        lines = [f"{place}{': ' if place else ''}{self.severity}: {self.message}"]
        if self.text and self.column:
            start = max(0, self.column - _EXCERPT_WIDTH * 3 // 4)
            shown = self.text[start : start + _EXCERPT_WIDTH].replace("\t", " ")
            indent = len(printable(shown[: self.column - 1 - start]))
            carets = "^" * max(1, min(self.width, len(shown) - indent))
            lines += [f"{self.line:>5} | {shown}", f"{'':>5} | {' ' * indent}{carets}"]
        if self.hint:
            lines.append(f"  {self.hint}")
        return printable("\n".join(lines))


class Error(Exception):
    """The base of every error that Thusly raises. `problems` holds all mistakes, first to last."""

    def __init__(self, message: str, span: Span | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.problems: tuple[Problem, ...] = (Problem.at(span, message, hint),)

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> Error:
        """One error that reports several mistakes together."""
        return _with_problems(cls, tuple(problems))

    @property
    def message(self) -> str:
        return self.problems[0].message

    @property
    def hint(self) -> str | None:
        return self.problems[0].hint

    @property
    def file(self) -> str | None:
        return self.problems[0].file

    @property
    def line(self) -> int | None:
        return self.problems[0].line

    @property
    def column(self) -> int | None:
        return self.problems[0].column

    def locate(self, span: Span | None) -> None:
        """Give the error a place, unless it has one already."""
        if self.file is None:
            self.problems = (Problem.at(span, self.message, self.hint), *self.problems[1:])

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems)).removeprefix("error: ")

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses take other arguments, and errors must cross process boundaries.
        return _with_problems, (type(self), self.problems)


def _with_problems(kind: type[Error], problems: tuple[Problem, ...]) -> Error:
    error = kind.__new__(kind)
    error.args = (problems[0].message,)
    error.problems = problems
    return error


class LimitError(Error):
    """A budget was spent before the answer was known."""


class Halted(Error):
    """The end of a program that called `halt`, with the status `code`.

    Like a spent budget, this passes every `catch/3`.
    """

    def __init__(self, code: int = 0) -> None:
        super().__init__(f"the program halted with status {code}")
        self.code = code

    def __reduce__(self) -> tuple[Any, ...]:
        return Halted, (self.code,)


class RuleWarning(UserWarning):
    """A warning that a program or a file of facts has what looks like a mistake."""


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    """A hint that names the known spelling nearest to `name`, if any is near."""
    from difflib import get_close_matches

    spellings = {candidate.lower(): candidate for candidate in sorted(known) if candidate != name}
    near = get_close_matches(name.lower(), spellings, n=1, cutoff=0.7)
    return f"Did you mean `{spellings[near[0]]}`?" if near else None


def is_slip(name: str, meant: str) -> bool:
    """Whether two names differ only by case, or by one letter added, lost, changed or swapped."""
    if name == meant or max(len(name), len(meant)) < _SHORTEST_SLIP:
        return False
    one, other = name.lower(), meant.lower()
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    is_last_part = "_" in name[-2:] and len(one) <= 1
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    if is_last_part or any(letter.isdigit() for letter in one + other):
        return False  # Members of a series: step1 and step2, or max_x and max_y.
    return max(len(one), len(other)) <= 1 or (len(one) == 2 and one == other[::-1])
