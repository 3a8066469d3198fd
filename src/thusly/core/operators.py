"""The operator table, which the reader and the writer share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

_STANDARD = (
    (1200, "xfx", ":- --> =>"),
    (1200, "fx", ":- ?-"),
    (1150, "fx", "dynamic discontiguous initialization meta_predicate module_transparent"),
    (1150, "fx", "multifile public table"),
    (1105, "xfy", "|"),
    (1100, "xfy", ";"),
    (1050, "xfy", "-> *->"),
    (1000, "xfy", ","),
    (990, "xfx", ":="),
    (950, "xfx", "::"),
    (900, "fy", "\\+"),
    (700, "xfx", "< = =.. =@= \\=@= =:= =< == =\\= > >= @< @=< @> @>= \\= \\== as is"),
    (600, "xfy", ":"),
    (500, "yfx", "+ - /\\ \\/ xor"),
    (400, "yfx", "* / // mod rdiv div rem << >>"),
    (200, "xfx", "**"),
    (200, "xfy", "^"),
    (200, "fy", "- + \\"),
)

CLPFD_OPERATORS = (
    (760, "yfx", "#<==>"),
    (750, "xfy", "#==>"),
    (750, "yfx", "#<=="),
    (740, "yfx", "#\\/"),
    (730, "yfx", "#\\"),
    (720, "yfx", "#/\\"),
    (710, "fy", "#\\"),
    (700, "xfx", "#= #\\= #< #> #=< #>= in ins in_set"),
    (450, "xfx", ".."),
)

KINDS = ("xfx", "xfy", "yfx", "fy", "fx", "xf", "yf")


class Operator(NamedTuple):
    """An operator's priority and its kind, such as `xfy`, as `op/3` takes them."""

    priority: int
    kind: str

    @property
    def left(self) -> int:
        """The highest priority that the left argument may have."""
        return self.priority - (self.kind[0] != "y")

    @property
    def right(self) -> int:
        return self.priority - (self.kind[-1] != "y")


class Operators:
    """The prefix, infix and postfix operators in force, each by name."""

    def __init__(self) -> None:
        self.prefix: dict[str, Operator] = {}
        self.infix: dict[str, Operator] = {}
        self.postfix: dict[str, Operator] = {}

    @classmethod
    def standard(cls) -> Operators:
        table = cls()
        table.declare_all(_STANDARD)
        return table

    def declare_all(self, rows: Iterable[tuple[int, str, str]]) -> None:
        for priority, kind, names in rows:
            for name in names.split():
                self.declare(priority, kind, name)

    def declare(self, priority: int, kind: str, name: str) -> None:
        """Add an operator, or with priority 0 remove it."""
        table = self.infix if len(kind) == 3 else self.prefix if kind[0] == "f" else self.postfix
        if priority:
            table[name] = Operator(priority, kind)
        else:
            table.pop(name, None)

    def copy(self) -> Operators:
        table = Operators()
        table.prefix, table.infix = dict(self.prefix), dict(self.infix)
        table.postfix = dict(self.postfix)
        return table

    def __contains__(self, name: object) -> bool:
        return name in self.infix or name in self.prefix or name in self.postfix
