"""Python values as users give and get them, and their conversion to terms and cells."""

from __future__ import annotations

import math
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from typing import Any

from thusly.core import terms
from thusly.core.cells import Cell, Row, Struct, freeze, thaw
from thusly.core.errors import Error
from thusly.core.instants import pinned, unpinned
from thusly.core.terms import CONS, NIL, Boxed, Var, Variable, fold, make_list, split_list
from thusly.core.writer import write_term

# A NaN equals nothing, but a tuple finds the very same object equal, so each kind has just one.
_NANS: dict[type, Any] = {float: math.nan, Decimal: Decimal("NaN")}


class Term:
    """A compound such as `drive(a, b)`, or an action's bare name. `args` are Python values."""

    __slots__ = ("args", "functor")
    __match_args__ = ("functor", "args")

    def __init__(self, functor: str, args: Iterable[Any] = ()) -> None:
        self.functor = functor
        self.args = tuple(args)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and bool(to_cell(self) == to_cell(other))

    def __hash__(self) -> int:
        return hash(to_cell(self))

    def __str__(self) -> str:
        return show(self)

    def __repr__(self) -> str:
        return show(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return (from_cell, (to_cell(self),)) if self.args else (Term, (self.functor,))


class NestedRow(tuple[Any, ...]):
    """The base of the named tuples that stand for a record inside another. Each is a compound."""

    __slots__ = ()
    _names: tuple[str, ...]
    """The fields as the record spells them, which Python may not allow."""


class NestedList(list[Any]):
    """The list in a field that is declared as one, which a CSV file holds as JSON."""

    __slots__ = ()


def show(value: Any) -> str:
    """A value in the rule language, as `writeq` writes it."""
    return write_term(to_term(value), quoted=True)


def box(value: Any) -> terms.Term:
    """The term of a value that is neither a list nor a `Term`."""
    kind = type(value)
    # The text "[]" is boxed, or it would come back as an empty list.
    if kind is int or (kind is str and value != NIL) or kind is Variable:
        term: terms.Term = value
        return term
    if kind is datetime:
        return Boxed((kind, pinned(value)))
    if kind.__module__.startswith(("numpy", "pandas")) and type(plain := _plain(value)) is not kind:
        return to_term(plain)
    try:
        hash(value)
    except TypeError:
        raise Error(
            f"a value of type {kind.__name__} cannot be part of a fact, as it is not hashable",
            hint="Use a list, a tuple or a frozen object, or give its parts as separate fields.",
        ) from None
    return Boxed((kind, _NANS[kind] if kind in _NANS and value != value else value))


def _plain(value: Any) -> Any:
    """A NumPy or pandas value as the Python value that it stands for."""
    name = type(value).__name__
    if name in ("NAType", "NaTType"):
        return None
    if name in ("datetime64", "timedelta64") and value.dtype.name.endswith("[ns]"):
        # NumPy gives a bare count where Python's times are too coarse.
        value = value.astype(f"{name}[us]")
    for conversion in ("to_pydatetime", "to_pytimedelta", "tolist"):
        if hasattr(value, conversion):
            return getattr(value, conversion)()
    return value


def to_term(value: Any) -> terms.Term:
    """The term of a Python value."""
    term: terms.Term = fold(value, _value_parts, box, _join_term)
    return term


def _value_parts(value: Any) -> Iterable[Any] | None:
    if isinstance(value, (list, NestedRow)):
        return value
    return value.args if type(value) is Term else None


def _join_term(value: Any, parts: list[terms.Term]) -> terms.Term:
    if isinstance(value, list):
        return make_list(parts)
    return terms.make_term(value.functor if type(value) is Term else type(value).__name__, parts)


def from_term(term: terms.TermOrPattern, names: dict[Var, Variable] | None = None) -> Any:
    """The Python value of a term. Unbound variables are named `_1`, `_2`, … through `names`."""
    term = terms.deref(term)
    if type(term) is int or (type(term) is str and term != NIL):
        return term
    named = {} if names is None else names
    # The cells of a partial list, which would otherwise each be walked to its end.
    partial: set[int] = set()

    def parts(node: terms.Term) -> Iterable[terms.Term] | None:
        if type(node) is not tuple:
            return None
        if node[0] == CONS and len(node) == 3:
            if id(node) not in partial:
                items, tail = split_list(node)
                if tail == NIL:
                    return items
            partial.update((id(node), id(terms.deref(node[2]))))
        return terms.arguments(node)

    def leaf(node: Var | Cell) -> Any:
        if type(node) is Var:
            return named.setdefault(node, Variable(f"_{len(named) + 1}"))
        return from_cell(node)

    def join(node: terms.Compound, values: list[Any]) -> Any:
        is_list = node[0] == CONS and len(node) == 3 and id(node) not in partial
        return values if is_list else Term(node[0], values)

    return fold(term, parts, leaf, join)


def to_cell(value: Any) -> Cell:
    """The cell of a Python value."""
    term: Any = to_term(value) if isinstance(value, (list, Term, NestedRow)) else box(value)
    cell: Cell = freeze(term) if type(term) is tuple else term
    return cell


def from_cell(cell: Cell) -> Any:
    """The Python value of a cell."""
    if type(cell) is Boxed:
        return unpinned(cell[1]) if cell[0] is datetime else cell[1]
    if type(cell) is Struct:
        return from_term(thaw(cell))
    return [] if cell == NIL else cell


def fact_term(name: str, row: Row) -> Term:
    """A row of the named relation, as users see it."""
    return Term(name, map(from_cell, row))
