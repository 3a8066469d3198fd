"""A program's tables among its other statements: their records, their clauses, and their calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from thusly.core.cells import thaw
from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import Pattern, Variable
from thusly.syntax.conditions import Lookup
from thusly.syntax.decisions.statement import WrittenTable, build_table
from thusly.syntax.decisions.table import Table
from thusly.syntax.model import WrittenClause
from thusly.syntax.records import Record


def assemble_tables(
    written: Iterable[WrittenTable | Table],
    records: dict[str, Record],
    report: Callable[[Error], object],
) -> dict[str, Table]:
    """The tables by name. Each becomes one of the `records`, and each mistake goes to `report`."""
    tables = {}
    for each in written:
        try:
            if isinstance(each, WrittenTable):
                each = build_table(each, records[each.record.name])
            elif first := records.get(each.name):
                place = f"{first.span.file}:{first.span.line}"
                raise Error(f"`{each.name}` is declared already, at {place}", each.span)
            tables[each.name], records[each.name] = each, each.record
        except Error as error:
            report(error)
    return tables


def clause_of(table: Table) -> WrittenClause:
    """The clause by which Prolog calls the table."""
    args = tuple(Variable(f"{field}#{table.span.start}") for field in table.record.fields)
    lookup = Lookup.of(table.name, args, len(table.inputs), table.span)
    body = ("$decide", lookup.items, lookup.element, Variable("_#position"))
    return WrittenClause((table.name, *args), body, table.span)


def lookup_of(table: Table, args: tuple[Pattern, ...], span: Span) -> Lookup:
    """A rule's call of the table. An input that is left out has its default."""
    given = list(args)
    for at, column in enumerate(table.inputs):
        if type(arg := args[at]) is Variable and arg.anonymous:
            if column.type.default is None or arg.name.startswith("_#"):
                message = f"the table `{table.name}` needs a value for its input `{column.name}`"
                hint = "A table is called with all its inputs, and gives its outputs."
                raise Error(message, span, hint)
            given[at] = thaw(column.type.default)
    return Lookup.of(table.name, tuple(given), len(table.inputs), span)
