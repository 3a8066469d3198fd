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
    pairs = [(left, right)]
    compounds = 0
    while pairs:
        one, other = pairs.pop()
        one, other = deref(one), deref(other)
        if one is other:
            continue
        one_rank, other_rank = _rank(one), _rank(other)
        if one_rank != other_rank:
            return -1 if one_rank < other_rank else 1
        if type(one) is tuple and type(other) is tuple:
            pairs += zip(one[:0:-1], other[:0:-1], strict=True)
            compounds += 1
            if compounds == _WATCH_FOR_CYCLES_AFTER:
                refuse_cycles(left)
    return 0
