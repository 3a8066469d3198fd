"""A unit of generated source, with its constants and the places in the rules that it came from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from thusly.compiler.loader import METER_MAP, SCAN_MAP, Meter, load
from thusly.core.source import Span, printable
from thusly.core.terms import Key, Variable

_COMMENT_COLUMN = 64
_COMMENT_WIDTH = 60


class SourceLine(NamedTuple):
    """A generated line, and the part of a rule that it came from.

    `names` has the local name of each variable that is bound there.
    """

    text: str
    span: Span | None
    names: Mapping[Variable, str] = {}


class Module:
    """Generated functions that share their constants, and are loaded together.

    For a profiler, `scans` are the conditions that loop over a whole relation inside another loop,
    and `meters` count the rows of functions, by name.
    """

    def __init__(self) -> None:
        self.scans: set[Span] = set()
        self.meters: dict[str, Meter] = {}
        self._lines: list[SourceLine] = []
        self._constants: dict[str, Any] = {}
        self._keys: dict[Key, Key] = {}
        self._names: dict[Any, str] = {}

    def constant(self, value: Any, name: str | None = None) -> str:
        """The name by which the source refers to a value. A given `name` is never the user's."""
        identity = name or ((value,) if type(value) is str else id(value))
        if identity not in self._names:
            self._names[identity] = name or f"K{len(self._constants)}"
            self._constants[self._names[identity]] = value
        return self._names[identity]

    def key(self, key: Key) -> str:
        """The name of a relation's key, which is the same wherever the key comes from."""
        return self.constant(self._keys.setdefault(key, key))

    def add(self, lines: Iterable[SourceLine]) -> None:
        if self._lines:
            self._lines += [SourceLine("", None)] * 2
        self._lines += lines

    def load(self) -> dict[str, Any]:
        source = "\n".join(line.text for line in self._lines)
        spans = {number: line.span for number, line in enumerate(self._lines, 1) if line.span}
        names = [line.names for line in self._lines]
        scans = {
            number
            for number, line in enumerate(self._lines if self.scans else (), 1)
            if line.span in self.scans and line.text.lstrip().startswith("for ")
        }
        constants = {**self._constants, SCAN_MAP: scans, METER_MAP: self.meters}
        return load(source, constants, spans, names=names)

    def listing(self) -> str:
        """The source for reading, with each condition's text in a comment. It is never run."""
        shown = []
        previous = None
        for text, span, _ in self._lines:
            if span is not None and span != previous:
                words = " ".join(span.text[: _COMMENT_WIDTH * 4].split())
                words = words if len(words) <= _COMMENT_WIDTH else f"{words[:_COMMENT_WIDTH]}…"
                text = f"{text:{_COMMENT_COLUMN}}  # {span.line}: {printable(words)}"
            shown.append(text)
            previous = span or previous
        return "\n".join(shown) + "\n"
