"""The standard order of terms: variables, numbers, atoms, other values, compounds."""

from __future__ import annotations

from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from thusly.core.cells import Cell, Struct
from thusly.core.terms import Boxed, Term, Var, deref, refuse_cycles

_VARIABLE, _NUMBER, _ATOM, _OTHER, _COMPOUND = range(5)
# Among equal numbers the less exact comes first, as 1.0 does before 1 in Prolog.
_EXACTNESS = {float: 0, Decimal: 1}
_WATCH_FOR_CYCLES_AFTER = 100_000


def _rank(term: Any) -> tuple[Any, ...]:
    """A key for a term's outermost part."""
    kind = type(term)
    if kind is int:
        return _NUMBER, term, 2
    if kind is str:
        return _ATOM, term
    if kind is tuple:
        return _COMPOUND, len(term) - 1, term[0]
    if kind is Struct:
        return _COMPOUND, len(term.args), term.functor
    if kind is Var:
        return _VARIABLE, term.serial
    if kind is not Boxed:
        return _VARIABLE, term.name
    kind, value = term
    if kind in _EXACTNESS:
        is_nan = value != value
        return (_NUMBER, float("-inf"), -1) if is_nan else (_NUMBER, value, _EXACTNESS[kind])
    if kind is datetime:
        return _OTHER, f"datetime {value.utcoffset() is None}", value
    return _OTHER, kind.__name__, value if kind in (date, timedelta) else repr(value)


def sort_key(cell: Cell) -> tuple[Any, ...]:
    """A key that sorts cells in the standard order."""
    if type(cell) is not Struct:
        return _rank(cell)
    # Flat, in prefix order: arities make that unambiguous, and comparing it does not recurse.
    key: list[Any] = [_COMPOUND]
    stack: list[Cell] = [cell]
    while stack:
        part = stack.pop()
        key.append(_rank(part))
        if type(part) is Struct:
            stack += reversed(part.args)
    return tuple(key)


def row_key(row: tuple[Cell, ...]) -> tuple[Any, ...]:
    return tuple(map(sort_key, row))


def compare(left: Term, right: Term) -> int:
    """-1, 0 or 1 as the term `left` is before, the same as, or after `right`."""
    one: Any = left
    other: Any = right
    # The compounds whose later arguments are still to be compared, as a linked stack.
    pending: Any = None
    compounds = 0
    while True:
        kind, other_kind = type(one), type(other)
        if kind is Var or other_kind is Var:
            one, other = deref(one), deref(other)
            kind, other_kind = type(one), type(other)
        if one is other:
            pass
        elif kind is other_kind and (kind is int or kind is str):
            if one != other:
                return -1 if one < other else 1
        elif (
            kind is tuple is other_kind and (size := len(one)) == len(other) and one[0] == other[0]
        ):
            compounds += 1
            if compounds == _WATCH_FOR_CYCLES_AFTER:
                refuse_cycles(left)
            for at in range(1, size):
                part, other_part = one[at], other[at]
                if part is not other_part:
                    if type(part) is int is type(other_part) and part != other_part:
                        return -1 if part < other_part else 1
                    if at + 1 < size:
                        pending = (one, other, at + 1, pending)
                    break
            else:
                part = other_part = None
            one, other = part, other_part
            continue
        elif (one_rank := _rank(one)) != (other_rank := _rank(other)):
            return -1 if one_rank < other_rank else 1
        if pending is None:
            return 0
        above, other_above, at, pending = pending
        if at + 1 < len(above):
            pending = (above, other_above, at + 1, pending)
        one, other = above[at], other_above[at]
