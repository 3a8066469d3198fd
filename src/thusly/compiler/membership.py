"""What `in` and `between` do at run time, in both directions."""

from __future__ import annotations

from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from thusly.core.cells import Cell, Struct, thaw
from thusly.core.terms import CONS, NIL, Boxed, TermOrPattern, Var
from thusly.core.thrown import PrologError, instantiation_error, type_error

RANGE_HINT = "`between` counts whole numbers. For other values, write `X >= Low and X =< High`."


def elements(listed: Cell) -> list[Cell]:
    found, rest = [], listed
    while type(rest) is Struct and rest.functor == CONS and len(rest.args) == 2:
        item, rest = rest.args
        found.append(item)
    if rest != NIL:
        raise not_a_list(thaw(listed), thaw(rest))
    return found


def not_a_list(term: TermOrPattern, tail: TermOrPattern) -> PrologError:
    if type(tail) is Var:
        return instantiation_error("`in` needs a whole list on its right.")
    if type(term) is str:
        return type_error("list", term, "For a part of a text, write `contains(Text, Part)`.")
    if type(term) is Boxed and term[1] is None:
        return type_error("list", term, "An optional field may be empty. Test it with `\\= none`.")
    return type_error("list", term, "A list is written in square brackets: [de, fr].")


def refuse_measure(value: Any) -> None:
    """Refuse a value that `between` would never count, though it may well lie in the range."""
    if type(value) is Boxed and isinstance(value[1], float | Decimal | date | timedelta):
        raise type_error("integer", value, RANGE_HINT)
