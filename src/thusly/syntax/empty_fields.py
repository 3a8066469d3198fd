"""Marking the places where a rule computes with an optional field, so that an error can name it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from thusly.core.source import OptionalSpan, Span
from thusly.core.terms import Variable
from thusly.syntax.analysis.binding import mentioned, walk
from thusly.syntax.analysis.ordering import can_raise
from thusly.syntax.conditions import Aggregate, Condition, Match, Not, Or
from thusly.syntax.records import Record


class OptionalFields:
    """The variables that one rule's conditions take from optional fields."""

    def __init__(self, conditions: Sequence[Condition], records: Mapping[str, Record]) -> None:
        self._fields: dict[Variable, str] = {}
        for each in walk(conditions) if records else ():
            record = records.get(each.key[0]) if isinstance(each, Match) else None
            if isinstance(each, Match) and record and record.key == each.key:
                for arg, field, is_optional in zip(
                    each.args, record.fields, record.optional, strict=True
                ):
                    if is_optional and type(arg) is Variable:
                        self._fields.setdefault(arg, f"`{field}` of `{record.name}`")

    def marked(self, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        """The conditions with marked places. Going forward, an error is placed at its condition."""
        return tuple(map(self._marked, conditions)) if self._fields else conditions

    def _marked(self, each: Condition) -> Condition:
        if isinstance(each, Or):
            return replace(each, branches=tuple(map(self.marked, each.branches)))
        if isinstance(each, Not | Aggregate):
            each = replace(each, conditions=self.marked(each.conditions))
        return replace(each, span=self.place(each.span, [each]))

    def place(self, span: Span, conditions: Iterable[Condition]) -> Span:
        """The span, marked with the optional fields that these conditions compute with."""
        parts = walk(conditions) if self._fields else ()
        fallible = [each for each in parts if can_raise(each) and not isinstance(each, Not | Or)]
        used = set().union(*map(mentioned, fallible))
        fields = {name: each for each, name in self._fields.items() if each in used}
        if not fields:
            return span
        marked = OptionalSpan(*span)
        subject = next(iter(fields.values())).name.partition("#")[0]
        marked.if_empty = (
            f"The field {' or '.join(fields)} is empty. Test `{subject} \\= none` too."
        )
        return marked
