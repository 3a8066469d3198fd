"""Squares and what was sensed on them, as people type them and as a percept file holds them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from thusly.core.errors import Error, Problem, did_you_mean
from thusly.core.source import Source, Span
from thusly.worlds.reading import (
    MOST_PROBLEMS,
    check_side,
    quoted,
    reads_as_title,
    skipped_title,
    whole_number,
)

PERCEPTS = ("breeze", "stench", "glitter")
GLITTER_RANGES = ("same", "adjacent")
DEFAULT_SIZE = (4, 4)

_NOTHING = ("none", "nothing", "calm", "visited", "-")
_SPELLINGS = {spelling: percept for percept in PERCEPTS for spelling in (percept, percept[0])}
_WORD = re.compile(r"""[^\s,;:|()\[\]"']+""")
# A semicolon makes a comment only at the start of a line: elsewhere it is a separator.
_CONTENT = re.compile(r"^(?![ \t]*;)[^#%\n]+", re.MULTILINE)
_SETTINGS = re.compile(
    r"^[^\w\n]*# --size (\d{1,9}x\d{1,9}) --glitter (same|adjacent)\b", re.I | re.M
)
_FORM = "Give a square and what was sensed there, such as 2 1 breeze stench."

Size: TypeAlias = tuple[int, int]


class Square(NamedTuple):
    """A square of the cave. (1, 1) is at the bottom left."""

    x: int
    y: int

    def __str__(self) -> str:
        return f"({self.x},{self.y})"


Percepts: TypeAlias = Mapping[Square, frozenset[str]]


class PerceptFile(NamedTuple):
    """What a percept file says of each square, where it says so, and any warnings."""

    percepts: Percepts
    spans: Mapping[Square, Span]
    warnings: tuple[Problem, ...]


def read_size(text: str) -> Size:
    """`4`, or `6x4` for a cave that is 6 wide and 4 high."""
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:[x×*,]\s*([0-9]{1,9})\s*)?", text, re.IGNORECASE)
    if found is None:
        raise Error(f"{quoted(text)} is not a size", hint="Give a side or both: 4, or 6x4.")
    size = int(found[1]), int(found[2] or found[1])
    for side in size:
        check_side(side, 2, "cave")
    return size


def check_square(square: Square, size: Size, span: Span | None = None) -> None:
    width, height = size
    if not (1 <= square.x <= width and 1 <= square.y <= height):
        hint = f"Squares go from (1,1) to ({width},{height}). --size makes another cave."
        raise Error(f"{square} is outside the {width}x{height} cave", span, hint)


def words_of(span: Span) -> list[Span]:
    found = _WORD.finditer(span.source.text, span.start, span.end)
    return [Span(span.source, *word.span()) for word in found]


def read_square(words: Sequence[Span], size: Size) -> Square:
    """The square that the first two words name."""
    numbers = []
    for word in words[:2]:
        if (number := whole_number(word.text)) is None:
            hint = "A square is two whole numbers, X then Y, such as 2 1."
            raise Error(f"{quoted(word.text)} is not a square's number", word, hint)
        numbers.append(number)
    if len(numbers) < 2:
        message = "a square needs two numbers, X then Y"
        raise Error(message, words[0] if words else None, "For example: 2 1.")
    square = Square(*numbers)
    check_square(square, size, words[0]._replace(end=words[1].end))
    return square


def read_sensed(words: Sequence[Span]) -> frozenset[str]:
    sensed = set()
    for word in words:
        spelling = word.text.lower().removesuffix(".")
        if spelling in _SPELLINGS:
            sensed.add(_SPELLINGS[spelling])
        elif spelling not in _NOTHING and spelling not in ("and", ""):
            hint = did_you_mean(spelling, PERCEPTS) or "Percepts are breeze, stench and glitter."
            raise Error(f"{quoted(word.text)} is not a percept", word, hint)
    return frozenset(sensed)


def read_percepts(text: str, name: str, size: Size) -> PerceptFile:
    """One square a line. The text's mistakes are all raised together."""
    percepts: dict[Square, frozenset[str]] = {}
    spans: dict[Square, Span] = {}
    problems: list[Problem] = []
    warnings: list[Problem] = []
    for words in _entries(Source(name, text), warnings):
        try:
            square, sensed = read_square(words, size), read_sensed(words[2:])
        except Error as error:
            problems += error.problems
            if len(problems) == MOST_PROBLEMS:
                break
            continue
        span = _whole(words)
        if percepts.get(square, sensed) != sensed and len(warnings) < MOST_PROBLEMS:
            message = f"this replaces what line {spans[square].line} told of {square}"
            warnings.append(Problem.at(span, message, _FORM, "warning"))
        percepts[square], spans[square] = sensed, span
    if problems:
        raise Error.of(problems)
    return PerceptFile(percepts, spans, tuple(warnings))


def _entries(source: Source, warnings: list[Problem]) -> Iterator[list[Span]]:
    """The words of each line, less a title or a header above the first square."""
    lines = (words_of(Span(source, *line.span())) for line in _CONTENT.finditer(source.text))
    headings: list[list[Span]] | None = []
    for words in filter(None, lines):
        if words[0].text.lower() == "tell" and words[1:]:
            words = words[1:]
        if headings is not None:
            is_header = [word.text.lower() for word in words[:2]] == ["x", "y"]
            if not is_header and len(headings) < 3 and _is_title(words):
                headings.append(words)
                continue
            warnings += [skipped_title(_whole(heading)) for heading in headings]
            headings = None
            if is_header:
                continue
        yield words
    # With no square below them, they were no title.
    yield from headings or ()


def _is_title(words: list[Span]) -> bool:
    numbered = [whole_number(word.text) is not None for word in words]
    names_square = any(map(all, pairwise(numbered)))
    ends_as_entry = words[-1].text.lower() in PERCEPTS
    return reads_as_title(words[0].text) and not names_square and not ends_as_entry


def _whole(words: list[Span]) -> Span:
    return words[0]._replace(end=words[-1].end)


def write_percepts(percepts: Percepts, size: Size, glitter: str) -> str:
    """A percept file. A comment first says which cave it is."""
    lines = [
        " ".join([str(x), str(y), *(percept for percept in PERCEPTS if percept in sensed)])
        for (x, y), sensed in percepts.items()
    ]
    lines.insert(0, f"# --size {size[0]}x{size[1]} --glitter {glitter}")
    return "".join(f"{line}\n" for line in lines)


def saved_settings(text: str) -> tuple[Size | None, str | None]:
    """The size and the glitter range that `write_percepts` noted, if it did."""
    found = _SETTINGS.search(text)
    return (read_size(found[1]), found[2].lower()) if found else (None, None)
