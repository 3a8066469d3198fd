"""Giving a flat fact that the quick reader read the types of its record, without a syntax tree."""

from __future__ import annotations

from thusly.core.cells import Cell, Row, Struct, freeze, thaw
from thusly.core.errors import Error
from thusly.core.source import Source
from thusly.syntax.facts import Fact
from thusly.syntax.literals import field_literal
from thusly.syntax.nodes import Node
from thusly.syntax.records import Record


class TypedRows:
    """A value's type can turn on its spelling, as with `12.50` and `none`, so that is the key."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._columns: list[dict[str, Cell]] = [{} for _ in record.fields]

    def row(self, fact: Fact) -> Row | None:
        """None if the parser must read the fact: it is nested, has comments, or is mistaken."""
        if fact.key != self._record.key or Struct in map(type, fact.row):
            return None
        text = fact.span.text[len(fact.key[0]) + 1 : -2]
        spellings = text.split(",")
        if len(spellings) != len(fact.row) or "%" in text:
            return None
        row = []
        for column, (known, spelling) in enumerate(zip(self._columns, spellings, strict=True)):
            if (cell := known.get(spelling)) is None:
                source = Source("", spelling.strip())
                node = Node(thaw(fact.row[column]), (), source, 0, len(source.text))
                try:
                    cell = freeze(field_literal(self._record, column, node))
                except Error:
                    return None
                known[spelling] = cell
            row.append(cell)
        return tuple(row)
