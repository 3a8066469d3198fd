"""Positions and dblocks, and how people write them."""

from __future__ import annotations

import re
from typing import NamedTuple

from thusly.core.errors import Error
from thusly.worlds.reading import quoted, whole_number

DIRECTIONS = {"n": "north", "e": "east", "s": "south", "w": "west"}
_STEPS = {"n": (1, 0), "e": (0, 1), "s": (-1, 0), "w": (0, -1)}
_POSITION = re.compile(r"(-?[0-9]+)[\s,]*([a-z]+)|([a-z]+)[\s,]*(-?[0-9]+)", re.IGNORECASE)


class Position(NamedTuple):
    """An intersection of a street and an avenue.

    Both count from 0: street 0 is in the south, and avenue 0, which is A, in the west.
    """

    street: int
    avenue: int

    def on_grid(self, size: int) -> bool:
        return 0 <= self.street < size and 0 <= self.avenue < size

    def to_json(self) -> list[int | str]:
        return [self.street, avenue_name(self.avenue)]

    def __str__(self) -> str:
        return f"({self.street} {avenue_name(self.avenue)})"


class Dblock(NamedTuple):
    """The block that leaves a position in the direction `n`, `e`, `s` or `w`."""

    street: int
    avenue: int
    direction: str

    @property
    def start(self) -> Position:
        return Position(self.street, self.avenue)

    @property
    def end(self) -> Position:
        north, east = _STEPS[self.direction]
        return Position(self.street + north, self.avenue + east)

    def to_json(self) -> list[int | str]:
        return [*self.start.to_json(), self.direction]

    def __str__(self) -> str:
        return f"({self.street} {avenue_name(self.avenue)} {self.direction})"


def avenue_name(avenue: int) -> str:
    """A to Z, then AA, AB and so on."""
    name = ""
    while avenue >= 0:
        name = chr(ord("A") + avenue % 26) + name
        avenue = avenue // 26 - 1
    return name


def read_street(text: str, size: int) -> int:
    street = whole_number(text)
    if street is None or not 0 <= street < size:
        hint = f"Streets are numbered 0 to {size - 1}."
        raise Error(f"there is no street {quoted(text)}", hint=hint)
    return street


def read_avenue(text: str, size: int) -> int:
    if text.isascii() and text.isalpha() and len(text) < 9:
        count = 0
        for letter in text.upper():
            count = count * 26 + ord(letter) - ord("A") + 1
        if count <= size:
            return count - 1
    hint = f"Avenues are lettered A to {avenue_name(size - 1)}."
    raise Error(f"there is no avenue {quoted(text)}", hint=hint)


def read_direction(text: str) -> str:
    word = text.lower()
    if word not in DIRECTIONS and word not in DIRECTIONS.values():
        raise Error(f"there is no direction {quoted(text)}", hint="Directions are n, e, s and w.")
    return word[0]


def read_position(text: str, size: int = 10) -> Position:
    """`3B`, `3 b`, `(3 B)` or `B3`."""
    found = _POSITION.fullmatch(text.strip().strip("()[]").strip())
    if found is None:
        raise Error(
            f"{quoted(text.strip())} is not a position"
            if text.strip()
            else "no position was given",
            hint=f"Give a street from 0 to {size - 1} and an avenue from A to "
            f"{avenue_name(size - 1)}, such as 0A.",
        )
    return Position(
        read_street(found[1] or found[4], size), read_avenue(found[2] or found[3], size)
    )
