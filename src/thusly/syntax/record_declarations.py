"""From the text of `record` statements to records. A type may name a record declared anywhere."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from thusly.core import limits
from thusly.core.cells import freeze
from thusly.core.errors import Error, did_you_mean
from thusly.core.source import Span
from thusly.core.terms import NIL, type_of, variables
from thusly.syntax.field_types import TYPES, FieldType
from thusly.syntax.fields import stated_value
from thusly.syntax.nodes import Node
from thusly.syntax.records import Record

_ALIASES = {"integer": "int", "atom": "text", "str": "text", "string": "text", "boolean": "bool"}
_SHARED_TYPES = {frozenset({str}): "text", frozenset({int}): "int"}


class WrittenField(NamedTuple):
    """`name: type = default`, of which only the name must be there."""

    name: str
    type: Node | None
    default: Node | None


class WrittenRecord(NamedTuple):
    """`record name(fields) key names`, parsed but not yet checked."""

    name: str
    fields: tuple[WrittenField, ...]
    key: tuple[Node, ...]
    span: Span


def written_fields(args: Iterable[Node]) -> tuple[WrittenField, ...]:
    fields: dict[str, WrittenField] = {}
    for arg in args:
        typed, default = arg.args if arg.key == ("=", 2) else (arg, None)
        field, kind = typed.args if typed.key == (":", 2) else (typed, None)
        if type(field.term) is not str:
            hint = "Start it with a small letter, or put it in quotes."
            raise Error("a field's name is an atom", field.span, hint)
        if field.term in fields:
            raise Error(f"the field `{field.term}` is declared twice", field.span)
        fields[field.term] = WrittenField(field.term, kind, default)
    return tuple(fields.values())


def declare_records(
    statements: list[WrittenRecord], report: Callable[[Error], object]
) -> dict[str, Record]:
    """The records by name. Each mistake goes to `report`."""
    written: dict[str, WrittenRecord] = {}
    for each in statements:
        if (first := written.setdefault(each.name, each)) is not each:
            place = f"{first.span.file}:{first.span.line}"
            report(Error(f"the record `{each.name}` is declared already, at {place}", each.span))
    # The types refer to these tables before they are filled, so a record may hold its own kind.
    fields: dict[str, dict[str, FieldType]] = {name: {} for name in written}
    nested: set[str] = set()
    for each in written.values():
        for field in each.fields:
            fields[each.name][field.name] = FieldType("simple")
            try:
                fields[each.name][field.name] = _type(field.type, fields, nested, 0)
            except Error as error:
                report(error)
    records = {}
    for name, each in written.items():
        parts = name, tuple(fields[name]), tuple(fields[name].values())
        records[name] = keyless = Record(*parts, (), each.span, name in nested)
        try:
            key = {keyless.column(node.span.text.strip("()'"), node.span) for node in each.key}
            records[name] = Record(*parts, tuple(sorted(key)), each.span, name in nested)
        except Error as error:
            report(error)
    _set_defaults(written, records, report)
    return records


def _set_defaults(
    written: Mapping[str, WrittenRecord],
    records: Mapping[str, Record],
    report: Callable[[Error], object],
) -> None:
    """A default that is a record may leave out fields, whose own defaults must be known first."""
    waiting = [
        (records[name], column, field.default)
        for name, each in written.items()
        for column, field in enumerate(each.fields)
        if field.default is not None
    ]
    waiting.sort(key=lambda entry: entry[0].field_types[entry[1]].form in ("list", "record"))
    while waiting:
        failed = []
        for record, column, node in waiting:
            try:
                if variables(node.term):
                    raise Error("a default cannot hold a variable", node.span)
                value = stated_value(record, column, node, records)
                record.field_types[column].default = freeze(value)
            except Error as error:
                failed.append(((record, column, node), error))
        if len(failed) == len(waiting):
            for _, mistake in failed:
                report(mistake)
            return
        waiting = [entry for entry, _ in failed]


def _type(
    node: Node | None, records: Mapping[str, Mapping[str, FieldType]], nested: set[str], depth: int
) -> FieldType:
    if node is None:
        return FieldType("simple")
    if depth > limits.DOCUMENT_NESTING.value:
        raise limits.DOCUMENT_NESTING.refusal("this type", node.span)
    if node.key == ("optional", 1):
        kind = _type(node.args[0], records, nested, depth + 1)
        kind.optional = True
        return kind
    if node.key == ("list", 1):
        return FieldType("list", item=_type(node.args[0], records, nested, depth + 1))
    if node.args and node.name == "one_of":
        return _one_of(node)
    name = node.span.text if node.args or not node.name else node.name
    simple = _ALIASES.get(name, name)
    # `duration` is a likely name for a record too, and a program's own names come first.
    if (simple in TYPES or simple == "any") and (name != "duration" or name not in records):
        return FieldType("simple", None if simple == "any" else simple)
    if name in records:
        nested.add(name)
        return FieldType("record", record=name, fields=records[name])
    hint = did_you_mean(name, [*TYPES, *records]) or (
        f"The types are {', '.join(TYPES)}, any, a record, list(type) and one_of([…])."
    )
    raise Error(f"there is no type `{name:.40}`", node.span, hint)


def _one_of(node: Node) -> FieldType:
    items, tail = node.args[0].listed()
    if len(node.args) > 1 or not items or tail.term != NIL or variables(node.term):
        raise Error("`one_of` takes a list of values", node.span, "Write one_of([basic, gold]).")
    choices = tuple(dict.fromkeys(freeze(item.term) for item in items))
    return FieldType("one_of", _SHARED_TYPES.get(frozenset(map(type_of, choices))), choices=choices)
