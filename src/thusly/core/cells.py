"""Cells: ground terms that are safe to hash and compare, as the rows of relations hold them.

An atomic term is its own cell. A compound is a `Struct`.
"""

from __future__ import annotations

from typing import Any, TypeAlias, final

from thusly.core.terms import Atomic, Compound, Key, TermOrPattern, arguments, fold


@final
class Struct:
    """A compound whose hash is kept, and whose equality and pickling do not recurse."""

    __slots__ = ("_hash", "args", "functor")

    def __init__(self, functor: str, args: tuple[Cell, ...]) -> None:
        self.functor = functor
        self.args = args
        self._hash = hash((functor, args))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        pairs: list[tuple[object, object]] = [(self, other)]
        # Parts may be shared, and a small term then has exponentially many paths.
        compared: set[tuple[int, int]] = set()
        while pairs:
            left, right = pairs.pop()
            if left is right:
                continue
            if type(left) is not Struct:
                if type(right) is Struct or left != right:
                    return False
            elif (
                type(right) is not Struct
                or left._hash != right._hash
                or left.functor != right.functor
                or len(left.args) != len(right.args)
            ):
                return False
            elif Struct not in map(type, left.args):
                if left.args != right.args:
                    return False
            elif (pair := (id(left), id(right))) not in compared:
                compared.add(pair)
                pairs += zip(left.args, right.args, strict=True)
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        parts: list[Any] = []

        def note(part: Any) -> int:
            parts.append(part)
            return len(parts) - 1

        fold(self, _struct_arguments, note, lambda node, places: note([node.functor, *places]))
        return _from_parts, (parts,)

    def __repr__(self) -> str:
        return f"<Struct {self.functor}/{len(self.args)}>"


Cell: TypeAlias = Atomic | Struct
"""What the store holds. It has no variables."""
Row: TypeAlias = tuple[Cell, ...]


def _from_parts(parts: list[Any]) -> Cell:
    """A list among the parts is a functor and the places of its arguments, which come earlier."""
    cells: list[Cell] = []
    for part in parts:
        if type(part) is list:
            part = Struct(part[0], tuple([cells[place] for place in part[1:]]))
        cells.append(part)
    return cells[-1]


def key_of_cell(cell: Cell) -> Key:
    """The name and arity of an atom or compound."""
    return (cell.functor, len(cell.args)) if type(cell) is Struct else (str(cell), 0)


def freeze(term: TermOrPattern) -> Cell:
    """The cell of a term. An unbound variable stays in it as it is."""
    cell: Cell = fold(term, arguments, _same, lambda node, parts: Struct(node[0], tuple(parts)))
    return cell


def thaw(cell: Cell) -> Atomic | Compound:
    if type(cell) is not Struct:
        return cell
    term: Compound = fold(cell, _struct_arguments, _same, lambda node, args: (node.functor, *args))
    return term


def _same(leaf: Any) -> Any:
    return leaf


def _struct_arguments(cell: Cell) -> tuple[Cell, ...] | None:
    return cell.args if type(cell) is Struct else None
