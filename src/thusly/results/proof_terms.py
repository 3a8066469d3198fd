"""Terms as an explanation writes them: spaced, and cut short if they are long."""

from __future__ import annotations

import re

from thusly.core.cells import Cell, Struct
from thusly.core.operators import CLPFD_OPERATORS, Operators
from thusly.core.terms import CONS, NIL, Term, make_list

_PARTS = 120
_ITEMS = 12
_LEVELS = 24
_CHARACTERS = 400
# A proof does not know its program's operators, but these names are those of constraints alone.
_CONSTRAINT = re.compile(r"(?:#[=<>/\\]+|\.\.)\(")


def spell(cell: Cell, priority: int = 1200) -> str:
    if type(cell) is int and 0 <= cell < 10**18:
        return str(cell)
    return _write(_Pruner(_PARTS, _ITEMS).prune(cell, _LEVELS), priority, spacing=True)


def spell_as_written(cell: Cell) -> str:
    """As `writeq` writes it, so that it reads back, unless it is far too long to ask about."""
    return _write(_Pruner(2_000, 1_000).prune(cell, 100), 1200, spacing=False)


def _write(term: Term, priority: int, *, spacing: bool) -> str:
    from thusly.core.writer import write_term

    text = write_term(term, quoted=True, spacing=spacing, priority=priority, numbervars=False)
    if spacing and _CONSTRAINT.search(text):
        operators = Operators.standard()
        operators.declare_all(CLPFD_OPERATORS)
        text = write_term(
            term,
            quoted=True,
            spacing=True,
            priority=priority,
            numbervars=False,
            operators=operators,
        )
    return text[:_CHARACTERS] + "…" if spacing and len(text) > _CHARACTERS else text


class _Pruner:
    """Copies a cell's first parts, so that the cost does not grow with the cell."""

    def __init__(self, parts: int, items: int) -> None:
        self.parts = parts
        self.items = items

    def prune(self, cell: Cell, levels: int) -> Term:
        self.parts -= 1
        if type(cell) is not Struct:
            return cell
        if self.parts < 0 or not levels:
            return "..."
        if not _is_list(cell):
            return (cell.functor, *[self.prune(arg, levels - 1) for arg in cell.args])
        items: list[Term] = []
        while type(cell) is Struct and _is_list(cell):
            if len(items) == self.items or self.parts < 0:
                return make_list([*items, "..."], NIL)
            items.append(self.prune(cell.args[0], levels - 1))
            cell = cell.args[1]
        return make_list(items, self.prune(cell, levels - 1))


def _is_list(cell: Struct) -> bool:
    return cell.functor == CONS and len(cell.args) == 2
