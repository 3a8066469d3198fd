"""A literal as the type of its field: `12.50` as a Decimal, `'2026-01-31'` as a date."""

from __future__ import annotations

from decimal import Decimal

from thusly.core import dates
from thusly.core.arithmetic import evaluate
from thusly.core.cells import freeze, thaw
from thusly.core.errors import Error
from thusly.core.terms import Boxed, Pattern, Variable, variables
from thusly.core.values import from_cell
from thusly.syntax.conditions import NUMERIC_TESTS
from thusly.syntax.field_types import NONE, FieldType, Misfit, Path
from thusly.syntax.nodes import Node
from thusly.syntax.records import Record

_TIMES = ("date", "datetime", "duration")


def takes_field_type(operator: str, kind: str | None) -> bool:
    """Numbers of any type compare as they are, but a date is written as text."""
    return operator not in NUMERIC_TESTS or kind in ("date", "datetime")


def field_literal(record: Record, column: int, node: Node) -> Pattern:
    return typed_literal(record, record.field_types[column], (record.fields[column],), node)


def typed_literal(record: Record, kind: FieldType, path: Path, node: Node) -> Pattern:
    """`path` leads from the record to the value, for an error to name it."""
    term = node.term
    if term == "none" and kind.optional and node.span.text == "none":
        return NONE
    if not kind.is_typed or type(term) is Variable:
        return term
    try:
        if (
            node.args
            and kind.simple in _TIMES
            and node.key in dates.FUNCTIONS
            and not variables(term)
        ):
            return thaw(kind.cell_of(evaluate(term), path))
        if node.args and freeze(term) not in kind.choices:
            error = record.error(Misfit(path, f"must be {kind.name}, not `{node.span.text:.60}`"))
            hint = "To compute a value, bind a variable with `is` in the conditions."
            raise Error(error.message, hint=error.hint if kind.simple is None else hint)
        if (
            kind.simple == "decimal"
            and type(term) is Boxed
            and node.span.text.lstrip("-").replace(".", "").isdigit()
        ):
            # From the text, as the float has lost trailing zeros and long fractions.
            return Boxed((Decimal, Decimal(node.span.text)))
        cell = freeze(term)
        return term if kind.fits(cell) else thaw(kind.cell_of(from_cell(cell), path))
    except Misfit as misfit:
        error = record.error(misfit)
        raise Error(error.message, node.span, error.hint) from None
    except Error as error:
        error.locate(node.span)
        raise
