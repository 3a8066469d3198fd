"""Mode-directed tabling (Guo and Gupta, 2008): which value a table keeps, of two for one answer."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thusly.core.ordering import compare
from thusly.core.terms import Term, Var, args_of
from thusly.syntax.model import TableMode

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine


def kept_value(m: Machine, mode: TableMode, old: Term, new: Term) -> Term:
    """`min` and `max` go by the standard order. A lattice's join that fails keeps the old value."""
    match mode.kind:
        case "min":
            return new if compare(new, old) < 0 else old
        case "max":
            return new if compare(new, old) > 0 else old
        case "last":
            return new
        case "lattice":
            joined = next(m.solutions((mode.join, old, new, Var()), m.budget), None)
            return old if joined is None else args_of(joined)[2]
    return old
