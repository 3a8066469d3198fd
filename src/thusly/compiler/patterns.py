"""Building cells from patterns, and taking cells apart by them."""

from __future__ import annotations

from collections.abc import Mapping

from thusly.core.cells import Cell, Struct
from thusly.core.terms import Pattern, Variable, args_of, arguments, fold, key_of

_INLINE_PARTS = 40


def fill(pattern: Pattern, bindings: Mapping[Variable, Cell]) -> Cell:
    """The cell of a pattern whose variables are all bound."""
    cell: Cell = fold(
        pattern,
        arguments,
        lambda leaf: bindings[leaf] if type(leaf) is Variable else leaf,
        lambda node, parts: Struct(node[0], tuple(parts)),
    )
    return cell


def match(pattern: Pattern, cell: Cell, bindings: dict[Variable, Cell]) -> bool:
    """Whether the cell fits the pattern. Its parts are added to `bindings` along the way."""
    pairs = [(pattern, cell)]
    while pairs:
        pattern, cell = pairs.pop()
        if type(pattern) is tuple:
            if (
                type(cell) is not Struct
                or cell.functor != pattern[0]
                or len(cell.args) != len(pattern) - 1
            ):
                return False
            pairs += zip(pattern[1:], cell.args, strict=True)
        elif cell != (bindings.setdefault(pattern, cell) if type(pattern) is Variable else pattern):
            return False
    return True


def is_small(pattern: Pattern) -> bool:
    """Whether code may spell the pattern out, and the compiler recurse over it."""
    parts = [pattern]
    for part in parts:
        if type(part) is tuple:
            parts += part[1:]
            if len(parts) > _INLINE_PARTS:
                return False
    return True


def operands_of(expression: Pattern, operator: str) -> list[Pattern]:
    """What a chain of one binary operator joins, from left to right, however it is bracketed."""
    found, waiting = [], [expression]
    while waiting:
        if type(part := waiting.pop()) is tuple and key_of(part) == (operator, 2):
            waiting += reversed(args_of(part))
        else:
            found.append(part)
    return found
