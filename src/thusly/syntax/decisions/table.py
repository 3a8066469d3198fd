"""A decision table as a program holds it: a relation, with an index that is built on first use."""

from __future__ import annotations

from functools import cached_property

from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.syntax.decisions.hit_policies import Decider
from thusly.syntax.decisions.model import TableLogic
from thusly.syntax.records import Record


class Table(TableLogic):
    """A table's logic, with the record by which rules call it and the `decider` that answers."""

    @cached_property
    def record(self) -> Record:
        """The table as a relation: its inputs, then its outputs."""
        fields = [column.name for column in self.inputs]
        for column in self.outputs:
            fields.append(f"{column.name} out" if column.name in fields else column.name)
        types = tuple(column.type for column in (*self.inputs, *self.outputs))
        return Record(self.name, tuple(fields), types, (), self.span)

    @cached_property
    def decider(self) -> Decider:
        return Decider(self)

    def addition(self, span: Span | None) -> Error:
        """The error for a fact or a rule that would add to the table."""
        hint = f"Give it a row, at {self.span.file}:{self.span.line}."
        return Error(f"`{self.name}` is a decision table, and has only its rows", span, hint)
