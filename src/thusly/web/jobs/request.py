"""What the page sent, read and checked field by field."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeVar

from thusly.api import Program
from thusly.core.errors import Error
from thusly.core.files import decode
from thusly.core.source import Source
from thusly.worlds.rulebook import Rulebook

_Value = TypeVar("_Value")


class BadRequest(Error):
    """A request that the page would never send."""


class Shelf:
    """The rules that a worker has lately compiled. None of them may use files."""

    def __init__(self) -> None:
        self.rulebook = lru_cache(maxsize=8)(Rulebook)
        self.program = lru_cache(maxsize=2)(_program)


def _program(*files: tuple[str, str]) -> Program:
    return Program([Source(name, text) for text, name in files], allow_files=False)


class Request:
    def __init__(self, fields: object, shelf: Shelf, seconds: float) -> None:
        if not isinstance(fields, dict):
            raise BadRequest("a request and its parts must be JSON objects")
        self._fields: dict[str, Any] = fields
        self._shelf = shelf
        self.seconds = seconds

    @classmethod
    def read(cls, body: bytes, shelf: Shelf, seconds: float) -> Request:
        try:
            return cls(json.loads(body), shelf, seconds)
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

    def upload(self) -> tuple[str, str]:
        """The text and name of a file. It comes as bytes, to be decoded as the commands do."""
        name = self.text("name")
        try:
            data = base64.b64decode(self.text("data"), validate=True)
        except ValueError:
            raise BadRequest("`data` must be base64") from None
        return decode(data, name), name

    def rulebook(self, name: str) -> Rulebook:
        return self._shelf.rulebook(*self._file(self._fields.get(name)))

    def program(self) -> Program:
        if not (files := self._field("files", list)):
            raise BadRequest("`files` must not be empty")
        return self._shelf.program(*map(self._file, files))

    def _file(self, fields: object) -> tuple[str, str]:
        file = Request(fields, self._shelf, self.seconds)
        return file.text("text"), file.text("name")

    def _field(self, name: str, kind: type[_Value], default: _Value | None = None) -> _Value:
        value = self._fields.get(name, default)
        if type(value) is not kind:
            raise BadRequest(f"`{name}` must be of type {kind.__name__}")
        return value


def _row(name: str, row: object, kinds: tuple[type, ...]) -> tuple[Any, ...]:
    if not isinstance(row, list) or tuple(map(type, row)) != kinds:
        raise BadRequest(f"`{name}` must hold [{', '.join(kind.__name__ for kind in kinds)}]")
    return tuple(row)
