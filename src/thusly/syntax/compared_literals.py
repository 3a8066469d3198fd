"""Typing the literals that a rule compares with a field's variable, as `true` in `V = true`."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from thusly.core.errors import Error
from thusly.core.terms import Key, Pattern, Variable, args_of, key_of
from thusly.syntax.analysis.meta_predicates import META_PREDICATES
from thusly.syntax.conditions import NUMERIC_TESTS, TERM_TESTS
from thusly.syntax.field_types import FieldType
from thusly.syntax.fields import expand, expand_membership
from thusly.syntax.literals import takes_field_type, typed_literal
from thusly.syntax.nodes import Membership, Node
from thusly.syntax.records import Record
from thusly.syntax.written_goals import written_goals

_COMPARISONS = {(name, 2) for name in (*NUMERIC_TESTS, *TERM_TESTS, "=")}


class _SourceField(NamedTuple):
    """A typed field that a variable gets its value from."""

    record: Record
    field: str
    kind: FieldType


def type_literals(body: Node, records: Mapping[str, Record], own: Container[Key]) -> None:
    """Give each literal in a test the type of the variable that it meets. Changes `body`."""
    origins: dict[Pattern, list[_SourceField]] = {}
    tests: list[Node] = []
    has_nested = any(record.is_nested for record in records.values())
    for node in written_goals(body, own) if records else ():
        pattern: Pattern = 0
        if type(node) is Membership and node.key not in own:
            tests.append(node)
            pattern = expand_membership(node, records).args[0]
        elif node.key in _COMPARISONS:
            tests.append(node)
        elif node.args and (
            node.name in records or (has_nested and node.key not in META_PREDICATES)
        ):
            pattern = (node.name, *expand(node, records).args)
        for variable, origin in _typed_variables(pattern, records):
            origins.setdefault(variable, []).append(origin)
    if not origins or not tests:
        return
    for test in tests:
        element, items = test.args
        if type(test) is Membership and type(items.term) is Variable:
            for record, field, kind in origins.get(items.term, [])[:1]:
                if kind.item is not None and type(element.term) is Variable:
                    origins.setdefault(element.term, []).append(
                        _SourceField(record, field, kind.item)
                    )
                elif kind.item is not None:
                    _retype(element, "=", [_SourceField(record, field, kind.item)])
    for test in tests:
        for side, other in _compared(test):
            if type(side.term) is Variable:
                _retype(other, test.name, origins.get(side.term, []))
    body.rebuild()


def _typed_variables(
    pattern: Pattern, records: Mapping[str, Record]
) -> Iterator[tuple[Variable, _SourceField]]:
    waiting = [pattern]
    while waiting:
        part = waiting.pop()
        waiting += (args := args_of(part))
        record = records.get(key_of(part)[0]) if args else None
        if record and key_of(part) == record.key and (part is pattern or record.is_nested):
            for arg, field, kind in zip(args, record.fields, record.field_types, strict=True):
                if type(arg) is Variable and (kind.is_typed or kind.optional):
                    yield arg, _SourceField(record, field, kind)


def _compared(test: Node) -> list[tuple[Node, Node]]:
    """The pairs of values that a test compares, each way round."""
    left, right = test.args
    others = right.listed()[0] if type(test) is Membership else [right]
    return [pair for other in others for pair in ((left, other), (other, left))]


def _retype(literal: Node, operator: str, origins: list[_SourceField]) -> None:
    if len({origin.kind.name for origin in origins}) != 1 or literal.args:
        return
    record, field, kind = max(origins, key=lambda origin: origin.kind.optional)
    if takes_field_type(operator, kind.name):
        # Elsewhere in the rule the variable may hold a value of another type.
        with suppress(Error):
            literal.term = typed_literal(record, kind, (field,), literal)
