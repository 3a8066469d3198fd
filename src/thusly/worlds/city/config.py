"""Reading and writing `city.cfg`, the list of closed dblocks."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple, TypeVar

from thusly.core.errors import Error, Problem
from thusly.core.source import Source, Span
from thusly.worlds.city.grid import Dblock, read_avenue, read_direction, read_street
from thusly.worlds.reading import (
    MOST_PROBLEMS,
    check_side,
    quoted,
    reads_as_title,
    skipped_title,
)

SAMPLE = """\
(7 D e) (7 D w) (4 I n) (4 I s)
(3 A n) (3 B n) (3 B e) (5 F n) (6 F s) (8 C n) (9 E e) (1 G e) (1 H w)
"""

_Part = TypeVar("_Part")
_COMMENT = re.compile(r"[#;%][^\n]*")
# Between dblocks, quotes and commas are what a spreadsheet leaves around its cells.
_ENTRY = re.compile(r"""(\([^()]*\))|\([^()\n]*|\)|[^\s,"'()][^()\n]*\)?""")
_WORD = re.compile(r"""[0-9]+(?=[A-Za-z])|[^\s,"'()]+""")
_ONLY_DBLOCKS = re.compile(r"(?:[\s,;]*\([^()]*\))+[\s,;]*")
_LIST_START = re.compile(r"[^()\[\]]*([(\[])\s*\(")
_FORM = "Write a dblock as (street avenue direction), such as (3 B e)."


class Config(NamedTuple):
    """What a `city.cfg` file says: the closed dblocks, and any warnings."""

    closed: frozenset[Dblock]
    warnings: tuple[Problem, ...]


def read_config(text: str, name: str = "city.cfg", size: int = 10) -> Config:
    """The closures that the text lists. Its mistakes are all raised together."""
    check_side(size, 1, "city")
    return _ConfigReader(Source(name, text), size).read()


def write_config(closed: Iterable[Dblock]) -> str:
    return "".join(f"{dblock}\n" for dblock in sorted(set(closed)))


class _ConfigReader:
    """The reader of a `city.cfg` file."""

    def __init__(self, source: Source, size: int) -> None:
        self.source = source
        self.size = size
        self.warnings: list[Problem] = []
        self.street = cache(partial(read_street, size=size))
        self.avenue = cache(partial(read_avenue, size=size))
        # Blanks take the place of what is skipped, so that every offset stays true.
        self.text = _COMMENT.sub(self._blank_comment, source.text)
        self._blank_list_brackets()
        self._blank_titles()

    def read(self) -> Config:
        closed: set[Dblock] = set()
        problems: list[Problem] = []
        for entry in _ENTRY.finditer(self.text):
            try:
                dblock = self._dblock(entry)
            except Error as error:
                problems += error.problems
                if len(problems) >= MOST_PROBLEMS:
                    break
                continue
            if dblock not in closed and not dblock.end.on_grid(self.size):
                self._warn(entry, f"{dblock} points off the grid, so closing it changes nothing")
            closed.add(dblock)
        if problems:
            raise Error.of(problems)
        return Config(frozenset(closed), tuple(self.warnings))

    def _dblock(self, entry: re.Match[str]) -> Dblock:
        if entry[1] is None:
            raise self._broken(entry)
        words = list(_WORD.finditer(self.text, *entry.span()))
        if len(words) != 3:
            message = f"a dblock has 3 parts, and this one has {len(words)}"
            raise Error(message, self._span(entry), _FORM)
        street, avenue, direction = words
        if street[0].isalpha() and avenue[0].isdigit():
            raise Error("the street comes before the avenue", self._span(street), _FORM)
        return Dblock(
            self._part(self.street, street),
            self._part(self.avenue, avenue),
            self._part(read_direction, direction),
        )

    def _part(self, read: Callable[[str], _Part], word: re.Match[str]) -> _Part:
        try:
            return read(word[0])
        except Error as error:
            error.locate(self._span(word))
            raise

    def _broken(self, entry: re.Match[str]) -> Error:
        span, written = self._span(entry), entry[0].strip()
        if written.startswith("("):
            hint = "A `;` starts a comment: put spaces between the parts."
            return Error("this dblock has no `)`", span, hint if ";" in span.text else _FORM)
        if written.endswith(")"):
            return Error("this `)` has no `(` before it", span, _FORM)
        return Error(
            f"{quoted(written)} is not a dblock", span, f"{_FORM} A comment starts with #."
        )

    def _blank_comment(self, comment: re.Match[str]) -> str:
        before = self.source.text[max(0, comment.start() - 3) : comment.start()]
        if before.rstrip(" \t").endswith(")") and _ONLY_DBLOCKS.fullmatch(comment[0]):
            hint = "To close them, put a space or a comma in its place."
            self._warn(comment, "`;` starts a comment, so the dblocks after it stay open", hint)
        return " " * len(comment[0])

    def _blank_list_brackets(self) -> None:
        """Skip brackets around all the dblocks, as a Lisp or Python list has."""
        opening, end = _LIST_START.match(self.text), len(self.text.rstrip()) - 1
        if opening is None or self.text[end] != {"(": ")", "[": "]"}[opening[1]]:
            return
        start, inside = opening.start(1), self.text[opening.end(1) : end]
        if inside.count("(") == inside.count(")"):
            self.text = f"{self.text[:start]} {inside} {self.text[end + 1 :]}"

    def _blank_titles(self) -> None:
        """Skip lines of words above the first dblock."""
        first = re.search(r"\(\s*\w+[\s,]+\w+[\s,]+\w\s*\)|\(\s*[0-9]", self.text)
        end = self.text.rfind("\n", 0, first.start()) if first else -1
        lines = list(re.finditer(r"[^\s,].*", self.text[: max(end, 0)]))
        if 0 < len(lines) <= 3 and all(reads_as_title(line[0]) for line in lines):
            self.warnings += [skipped_title(self._span(line)) for line in lines]
            self.text = " " * end + self.text[end:]

    def _warn(self, found: re.Match[str], message: str, hint: str | None = None) -> None:
        if len(self.warnings) < MOST_PROBLEMS:
            self.warnings.append(Problem.at(self._span(found), message, hint, "warning"))
        elif len(self.warnings) == MOST_PROBLEMS:
            message = "there are more warnings, from here on, than are shown"
            self.warnings.append(Problem.at(self._span(found), message, None, "warning"))

    def _span(self, found: re.Match[str]) -> Span:
        return Span(self.source, *found.span())
