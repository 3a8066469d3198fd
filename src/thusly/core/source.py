"""Source text, and positions in it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with every character that could steer a terminal spelt out as an escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


class Source:
    """A named text whose lines end in `\\n`."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both counted from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def line_text(self, line: int) -> str:
        start = self._line_starts[line - 1]
        end = self.text.find("\n", start)
        return self.text[start:] if end < 0 else self.text[start:end]


class TranslatedSource(Source):
    """Text that was written from another language, in blocks that know where they came from."""

    def __init__(self, name: str, blocks: Iterable[tuple[str, Span]]) -> None:
        texts, self._origins = zip(*blocks, strict=True)
        super().__init__(name, "\n\n".join(texts) + "\n")
        self._starts = [0, *accumulate(len(text) + 2 for text in texts[:-1])]

    def origin(self, offset: int) -> Span:
        """The part of the user's file that the text at this offset stands for."""
        origin: Span = self._origins[bisect_right(self._starts, offset) - 1]
        return origin


class Span(NamedTuple):
    """A stretch of a source, from offset `start` up to `end`."""

    source: Source
    start: int
    end: int

    @property
    def file(self) -> str:
        return self.source.name

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    @property
    def column(self) -> int:
        return self.source.position(self.start)[1]

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def __repr__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class OptionalSpan(Span):
    """A part of a rule that computes with an optional field. `if_empty` names the field."""

    if_empty = ""
