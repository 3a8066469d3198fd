"""A request: what the page sent, read and checked field by field."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar

from thusly.api import Program
from thusly.api.program import Functions
from thusly.core.decoding import decode
from thusly.core.errors import Error
from thusly.core.source import Source
from thusly.web.replies import Progress
from thusly.worlds.rulebook import Rulebook

_Value = TypeVar("_Value")
_DRAWS_LOTS = re.compile("random|maybe")


class BadRequest(Error):
    """A request that the page would never send."""


class ProgramCache:
    """The rules that a worker has lately compiled. None of them may use files."""

    def __init__(self, functions: Functions | None = None) -> None:
        self.rulebook = lru_cache(maxsize=8)(partial(Rulebook, functions=functions))
        self.program = lru_cache(maxsize=2)(partial(_program, functions))


def _program(functions: Functions | None, *files: tuple[str, str]) -> Program:
    sources = [Source(name, text) for text, name in files]
    tables = [source for source in sources if is_table_file(source.name)]
    rules = [source for source in sources if not is_table_file(source.name)]
    return Program(rules, functions, allow_files=False, consulted=tables)


def is_table_file(name: str) -> bool:
    """Whether a program's file holds the rows of a decision table, and no rules."""
    return name.lower().endswith((".csv", ".tsv"))


class Request:
    """The fields of one request, the time that it may take, and where its progress goes."""

    def __init__(
        self, fields: object, cache: ProgramCache, seconds: float, progress: Progress
    ) -> None:
        if not isinstance(fields, dict):
            raise BadRequest("a request and its parts must be JSON objects")
        self._fields: dict[str, Any] = fields
        self._cache = cache
        self.seconds = seconds
        self.progress = progress

    @classmethod
    def read(cls, body: bytes, cache: ProgramCache, seconds: float, progress: Progress) -> Request:
        try:
            return cls(json.loads(body), cache, seconds, progress)
        except (ValueError, RecursionError):
            raise BadRequest("the request is not JSON") from None

    def has(self, name: str) -> bool:
        return self._fields.get(name) is not None

    def text(self, name: str, default: str | None = None) -> str:
        return self._field(name, str, default)

    def flag(self, name: str) -> bool:
        return self._field(name, bool, False)

    def number(self, name: str, least: int, most: int) -> int:
        number = self._field(name, int)
        if not least <= number <= most:
            raise Error(f"the {name} must be from {least:,} to {most:,}")
        return number

    def choice(self, name: str, choices: Sequence[str]) -> Any:
        if (chosen := self.text(name, choices[0])) not in choices:
            raise BadRequest(f"`{name}` must be one of {', '.join(choices)}")
        return chosen

    def row(self, name: str, *kinds: type) -> tuple[Any, ...]:
        return _row(name, self._field(name, list), kinds)

    def rows(self, name: str, *kinds: type) -> list[tuple[Any, ...]]:
        return [_row(name, row, kinds) for row in self._field(name, list, [])]

    def texts(self, name: str) -> list[str]:
        return [_row(name, [text], (str,))[0] for text in self._field(name, list, [])]

    def upload(self) -> tuple[str, str]:
        """The text and name of a file. It comes as bytes, to be decoded as the commands do."""
        name = self.text("name")
        try:
            data = base64.b64decode(self.text("data"), validate=True)
        except ValueError:
            raise BadRequest("`data` must be base64") from None
        return decode(data, name), name

    def rulebook(self, name: str) -> Rulebook:
        return self._cache.rulebook(*self._part(self._fields.get(name))._file())

    @property
    def seed(self) -> int:
        """The page picks it, so that a proof replays the very run that gave the answer."""
        return self.number("seed", 0, 2**32) if self.has("seed") else 0

    def parts(self, name: str) -> list[Request]:
        """The objects of a list that may not be empty."""
        if not (parts := self._field(name, list)):
            raise BadRequest(f"`{name}` must not be empty")
        return [*map(self._part, parts)]

    def program(self) -> Program:
        files = [part._file() for part in self.parts("files")]
        # As a directive, the seed also reaches other directives and productions. But each seed then
        # compiles the program anew, so only one that may draw random numbers is given it.
        if self.has("seed") and any(_DRAWS_LOTS.search(text) for text, _ in files):
            name = next((name for _, name in files if not is_table_file(name)), "")
            files.insert(0, (f":- set_random(seed({self.seed})).", f"<seed> {name}"))
        return self._cache.program(*files)

    def _part(self, fields: object) -> Request:
        return Request(fields, self._cache, self.seconds, self.progress)

    def _file(self) -> tuple[str, str]:
        return self.text("text"), self.text("name")

    def _field(self, name: str, kind: type[_Value], default: _Value | None = None) -> _Value:
        value = self._fields.get(name, default)
        if type(value) is not kind:
            raise BadRequest(f"`{name}` must be of type {kind.__name__}")
        return value


def _row(name: str, row: object, kinds: tuple[type, ...]) -> tuple[Any, ...]:
    if not isinstance(row, list) or tuple(map(type, row)) != kinds:
        raise BadRequest(f"`{name}` must hold [{', '.join(kind.__name__ for kind in kinds)}]")
    return tuple(row)
