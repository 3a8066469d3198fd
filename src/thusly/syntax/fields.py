"""Translation of named fields, as in `order(total > 500, id: I)`, to positional arguments."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from thusly.core import limits
from thusly.core.cells import thaw
from thusly.core.errors import Error, did_you_mean
from thusly.core.terms import (
    CONS,
    Boxed,
    Compound,
    Key,
    Pattern,
    Variable,
    args_of,
    fold,
    make_list,
    map_leaves,
)
from thusly.syntax.analysis.meta_predicates import META_PREDICATES
from thusly.syntax.conditions import NUMERIC_TESTS, TERM_TESTS, TEXT_TESTS
from thusly.syntax.field_types import FieldType, Path
from thusly.syntax.literals import field_literal, takes_field_type, typed_literal
from thusly.syntax.nodes import Membership, Node
from thusly.syntax.records import Record
from thusly.syntax.tokens import negated


class FieldTest(NamedTuple):
    """A comparison written inside a record, such as `total < 500`."""

    term: Compound
    node: Node


class Expansion(NamedTuple):
    """A fact or a condition with its arguments in the order of the record's fields."""

    key: Key
    args: tuple[Pattern, ...]
    tests: tuple[FieldTest, ...] = ()
    given: tuple[int, ...] = ()
    """The columns of a record that were given a value."""


def expand(node: Node, records: Mapping[str, Record], is_stated: bool = False) -> Expansion:
    """A fact's key and arguments. A field that is left out gets an anonymous variable.

    If `is_stated`, the records that are nested in it get their defaults instead.
    """
    key = node.key
    if key is None:
        raise Error(f"expected a name, but found `{node.span.text:.40}`", node.span, _capital(node))
    expander = _Expander(records, is_stated)
    if node.args and key[0] in records:
        return expander.record(node, records[key[0]], is_whole=False)
    if key in META_PREDICATES or not any(record.is_nested for record in records.values()):
        return Expansion(key, args_of(node.term))
    args = tuple(map(expander.untyped, node.args))
    return Expansion(key, args, tuple(expander.tests))


def expand_whole(node: Node, records: Mapping[str, Record]) -> Expansion:
    """As `expand`, for a fact that is stated, and so needs every field."""
    if node.args and node.name in records:
        return refuse_tests(_Expander(records, True).record(node, records[node.name], True))
    return refuse_tests(expand(node, records, True))


def expand_membership(node: Node, records: Mapping[str, Record]) -> Expansion:
    """`element in items`, where the element may be any record, with named fields and tests."""
    expander, (element, items) = _Expander(records, False), node.args
    is_record = element.args and element.name in records
    left = expander.inner(element) if is_record else expander.untyped(element)
    right = _Expander(records, True).untyped(items)
    return Expansion(("in", 2), (left, right), tuple(expander.tests))


def stated_value(record: Record, column: int, node: Node, records: Mapping[str, Record]) -> Pattern:
    """A field's whole value, as a default is."""
    expander = _Expander(records, True)
    value = expander.value(record, record.field_types[column], (record.fields[column],), node)
    refuse_tests(Expansion(record.key, (), tuple(expander.tests)))
    return value


class _Expander:
    """Expands one fact or condition, and gathers the tests of all the records in it."""

    def __init__(self, records: Mapping[str, Record], is_stated: bool) -> None:
        self._records = records
        self._is_stated = is_stated
        self._depth = 0
        self.tests: list[FieldTest] = []

    def record(self, node: Node, record: Record, is_whole: bool) -> Expansion:
        given, tests = _arguments(node, record, is_whole)
        args = []
        for column, (field, kind) in enumerate(zip(record.fields, record.field_types, strict=True)):
            if column in given:
                args.append(self.value(record, kind, (field,), given[column]))
            elif not is_whole or tests:
                args.append(Variable(f"{field}#{node.start}"))
            elif kind.when_missing is not None:
                args.append(thaw(kind.when_missing))
            else:
                raise Error(f"field `{field}` of `{record.name}` is missing", node.span)
        for test in tests:
            operator, left, right = _test(test, record, tuple(args))
            element, after = test.args[0], len(self.tests)
            if type(test) is Membership and element.args and element.name in self._records:
                left = self.inner(element)
            # Ahead of the element's own tests, which need the variables that it binds.
            self.tests.insert(after, FieldTest((operator, left, right), test))
        return Expansion(record.key, tuple(args), tuple(self.tests), tuple(given))

    def inner(self, node: Node) -> Pattern:
        self._depth += 1
        if self._depth > limits.DOCUMENT_NESTING.value:
            raise limits.DOCUMENT_NESTING.refusal("this record", node.span)
        args = self.record(node, self._records[node.name], self._is_stated).args
        self._depth -= 1
        return (node.name, *args)

    def value(self, record: Record, kind: FieldType, path: Path, node: Node) -> Pattern:
        if kind.form == "record" and node.args and node.name == kind.record:
            return self.inner(node)
        if kind.item is not None and node.key == (CONS, 2):
            items, tail = node.listed()
            values = [self.value(record, kind.item, (*path, at), x) for at, x in enumerate(items)]
            return make_list(values, self.value(record, kind, path, tail))
        if node.args and not kind.is_typed:
            return self.untyped(node)
        return typed_literal(record, kind, path, node)

    def untyped(self, node: Node) -> Pattern:
        """A term in which a record that is nested elsewhere may stand, as in a list of lines."""

        def is_record(part: Node) -> bool:
            return (
                bool(part.args)
                and part.name in self._records
                and self._records[part.name].is_nested
            )

        if not node.args or not any(record.is_nested for record in self._records.values()):
            return node.term
        term: Pattern = fold(
            node,
            lambda part: None if is_record(part) else part.args or None,
            lambda part: self.inner(part) if part.args else part.term,
            lambda part, args: (part.name, *args),
        )
        return term


def _arguments(node: Node, record: Record, is_whole: bool) -> tuple[dict[int, Node], list[Node]]:
    """The values that are written for a record's fields, by column, and the tests among them."""
    values: dict[int, Node] = {}
    tests: list[Node] = []
    is_named = False
    for position, arg in enumerate(node.args):
        if named := _named(arg):
            if type(arg) is Membership:
                hint = f"Write `{named[0].name} in List`, or test the variable after the record."
                raise Error("a field takes a value or a test, not both", arg.span, hint)
            column, value = record.column(named[0].name, named[0].span), named[1]
        elif _is_test(arg, record):
            tests.append(arg)
            is_named = True
            continue
        elif is_named and arg.name in TEXT_TESTS and arg.args:
            hint = f"Bind the field, and test it after the record: `… and {arg.name}(T, …)`."
            raise Error("a test on text cannot stand inside a record", arg.span, hint)
        elif is_named:
            raise Error("this value needs a field name", arg.span, "Write it as `field: value`.")
        elif position < len(record.fields):
            column, value = position, arg
        else:
            break
        if column in values:
            raise Error(f"the field `{record.fields[column]}` is given twice", arg.span)
        is_named = is_named or bool(named)
        values[column] = value
    is_short = is_whole and record.last_defaults(len(node.args))
    if not is_named and node.key != record.key and not is_short:
        message = (
            f"the record `{record.name}` has {len(record.fields)} fields, not {len(node.args)}"
        )
        raise Error(message, node.span, f"Give or name them: {', '.join(record.fields)}.")
    return values, tests


def refuse_tests(fact: Expansion) -> Expansion:
    if fact.tests:
        hint = "Give the field a value with `field: value`; tests belong in the conditions."
        raise Error("a test cannot stand here", fact.tests[0].node.span, hint)
    return fact


def _capital(node: Node) -> str | None:
    is_variable = type(node.term) is Variable
    return (
        "A name starts with a small letter; a capital makes it a variable." if is_variable else None
    )


def _named(arg: Node) -> tuple[Node, Node] | None:
    """The field and the value of `field: value`. The value is the whole rest of the argument."""
    spine = []
    while len(arg.args) == 2 and arg.args[0].start == arg.start and arg.args[0].args:
        spine.append(arg)
        arg = arg.args[0]
    if len(arg.args) != 2 or type(arg.args[0].term) is not str or arg.args[0].start != arg.start:
        return None
    field, value = arg.args
    if arg.name == ":-" and (type(value.term) is int or type(value.term) is Boxed):
        # `total:-1` is read as `total :- 1`.
        value = Node(negated(value.term), (), value.source, value.start - 1, value.end)
    elif arg.name not in (":", "="):
        return None
    for outer in reversed(spine):
        right = outer.args[1]
        term = (outer.name, value.term, right.term)
        value = Node(term, (value, right), value.source, value.start, right.end)
    return field, value


def _is_test(arg: Node, record: Record) -> bool:
    is_comparison = len(arg.args) == 2 and arg.name in NUMERIC_TESTS + TERM_TESTS
    if not is_comparison and type(arg) is not Membership:
        return False
    if _fields_in(arg.term, record):
        return True
    left = arg.args[0]
    if type(left.term) is str and (
        record.types.count(None) == 0 or did_you_mean(left.term, record.fields)
    ):
        record.column(left.term, left.span)
    return False


def _fields_in(term: Pattern, record: Record) -> list[str]:
    found: list[str] = []
    map_leaves(term, lambda leaf: found.append(leaf) if leaf in record.fields else None)
    return found


def _test(test: Node, record: Record, args: tuple[Pattern, ...]) -> Compound:
    operator = test.name
    sides = [side.term for side in test.args]
    by_field = dict(zip(record.fields, args, strict=True))
    if type(test) is Membership and sides[1] in record.fields and not test.args[0].args:
        column, element = record.column(test.args[1].name), test.args[0]
        item = record.field_types[column].item
        if item is not None and element.term not in record.fields:
            return (
                operator,
                typed_literal(record, item, (record.fields[column],), element),
                args[column],
            )
    if type(test) is Membership and sides[0] in record.fields and test.args[1].args:
        # The items are values, even one that is spelt as a field is.
        column, (items, tail) = record.column(test.args[0].name), test.args[1].listed()
        return (
            operator,
            args[column],
            make_list([field_literal(record, column, x) for x in items], tail.term),
        )
    for at, side in enumerate(test.args):
        if type(side.term) is str and side.term in record.fields:
            column, other = record.fields.index(side.term), test.args[1 - at]
            is_literal = not other.args and not _fields_in(other.term, record)
            if is_literal and operator != "in" and takes_field_type(operator, record.types[column]):
                sides[1 - at] = field_literal(record, column, other)
    return (operator, *(map_leaves(side, lambda leaf: by_field.get(leaf, leaf)) for side in sides))
