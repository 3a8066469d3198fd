"""Translation of named fields, as in `order(total > 500, id: I)`, to positional arguments."""

from __future__ import annotations

from collections.abc import Container, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from thusly.core.cells import freeze, thaw
from thusly.core.errors import Error, did_you_mean
from thusly.core.terms import (
    CONS,
    Boxed,
    Compound,
    Key,
    Pattern,
    Variable,
    args_of,
    make_list,
    map_leaves,
)
from thusly.syntax.conditions import NUMERIC_TESTS, TERM_TESTS
from thusly.syntax.nodes import Membership, Node
from thusly.syntax.records import Record
from thusly.syntax.tokens import negated
from thusly.syntax.written_goals import written_goals

_COMPARISONS = {(name, 2) for name in (*NUMERIC_TESTS, *TERM_TESTS, "=")}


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


def expand(node: Node, records: Mapping[str, Record]) -> Expansion:
    """A fact's key and arguments. A field that is left out gets an anonymous variable."""
    key = node.key
    if key is None:
        raise Error(f"expected a name, but found `{node.span.text:.40}`", node.span, _capital(node))
    record = records.get(key[0])
    if record is None or not node.args:
        return Expansion(key, args_of(node.term))
    values: dict[int, Pattern] = {}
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
        elif is_named:
            raise Error("this value needs a field name", arg.span, "Write it as `field: value`.")
        elif position < len(record.fields):
            column, value = position, arg
        else:
            break
        if column in values:
            raise Error(f"the field `{record.fields[column]}` is given twice", arg.span)
        is_named = is_named or bool(named)
        values[column] = _typed(record, column, value)
    if not is_named and key != record.key:
        message = f"the record `{record.name}` has {len(record.fields)} fields, not {key[1]}"
        raise Error(message, node.span, f"Give or name them: {', '.join(record.fields)}.")
    args = tuple(
        values.get(column, Variable(f"{field}#{node.start}"))
        for column, field in enumerate(record.fields)
    )
    checks = tuple(FieldTest(_test(test, record, args), test) for test in tests)
    return Expansion(record.key, args, checks, tuple(values))


def expand_whole(node: Node, records: Mapping[str, Record]) -> Expansion:
    """As `expand`, for a fact that is stated, and so needs every field."""
    fact = refuse_tests(expand(node, records))
    record = records.get(fact.key[0])
    if record is not None and node.args:
        args = list(fact.args)
        for column, field in enumerate(record.fields):
            if column not in fact.given:
                if not record.optional[column]:
                    raise Error(f"field `{field}` of `{record.name}` is missing", node.span)
                args[column] = Boxed((type(None), None))
        return fact._replace(args=tuple(args))
    return fact


def expand_membership(node: Node, records: Mapping[str, Record]) -> Expansion:
    """`element in items`, where the element may be a record with named fields and tests."""
    element, items = node.args
    if not element.args or element.name not in records:
        return Expansion(("in", 2), args_of(node.term))
    inner = expand(element, records)
    return Expansion(("in", 2), ((inner.key[0], *inner.args), items.term), inner.tests)


def refuse_tests(fact: Expansion) -> Expansion:
    if fact.tests:
        hint = "Give the field a value with `field: value`; tests belong in the conditions."
        raise Error("a test cannot stand here", fact.tests[0].node.span, hint)
    return fact


def type_literals(body: Node, records: Mapping[str, Record], own: Container[Key]) -> None:
    """Give a literal the type of the field whose variable it meets, as `true` in `V = true`."""
    fields: dict[Variable, list[tuple[Record, int]]] = {}
    tests: list[Node] = []
    for node in written_goals(body, own) if records else ():
        key = node.key
        if key in _COMPARISONS or (type(node) is Membership and key not in own):
            tests.append(node)
            node = node.args[0] if type(node) is Membership else node
        if node.args and (record := records.get(node.name)):
            for column, arg in enumerate(expand(node, records).args):
                if type(arg) is Variable and record.types[column]:
                    fields.setdefault(arg, []).append((record, column))
    for test in tests if fields else ():
        for side, other in _compared(test):
            places = fields.get(side.term, []) if type(side.term) is Variable else []
            if len({record.types[column] for record, column in places}) == 1 and not other.args:
                record, column = max(places, key=lambda place: place[0].optional[place[1]])
                if _takes_field_type(test.name, record.types[column]):
                    # Elsewhere in the rule the variable may hold a value of another type.
                    with suppress(Error):
                        other.term = _typed(record, column, other)
    if tests and fields:
        body.rebuild()


def _compared(test: Node) -> list[tuple[Node, Node]]:
    """The pairs of values that a test compares, each way round."""
    left, right = test.args
    if type(test) is not Membership:
        return [(left, right), (right, left)]
    return [pair for item in _listed(right)[0] for pair in ((left, item), (item, left))]


def _listed(node: Node) -> tuple[list[Node], Node]:
    """A written list's items, and its tail."""
    items = []
    while node.key == (CONS, 2):
        item, node = node.args
        items.append(item)
    return items, node


def _takes_field_type(operator: str, kind: str | None) -> bool:
    """Numbers of any type compare as they are, but a date is written as text."""
    return operator not in NUMERIC_TESTS or kind in ("date", "datetime")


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
    if type(test) is Membership and sides[0] in record.fields and test.args[1].args:
        # The items are values, even one that is spelt as a field is.
        column, (items, tail) = record.column(test.args[0].name), _listed(test.args[1])
        return (
            operator,
            args[column],
            make_list([_typed(record, column, x) for x in items], tail.term),
        )
    for at, side in enumerate(test.args):
        if type(side.term) is str and side.term in record.fields:
            column, other = record.fields.index(side.term), test.args[1 - at]
            is_literal = not other.args and not _fields_in(other.term, record)
            if (
                is_literal
                and operator != "in"
                and _takes_field_type(operator, record.types[column])
            ):
                sides[1 - at] = _typed(record, column, other)
    return (operator, *(map_leaves(side, lambda leaf: by_field.get(leaf, leaf)) for side in sides))


def _typed(record: Record, column: int, value: Node) -> Pattern:
    term, kind = value.term, record.types[column]
    if term == "none" and record.optional[column] and value.span.text == "none":
        return Boxed((type(None), None))
    if kind is None or type(term) is Variable:
        return term
    try:
        if value.args:
            error = record.wrong_type(column, f"`{value.span.text:.60}`")
            hint = "To compute a value, bind a variable with `is` in the conditions."
            raise Error(error.message, hint=hint)
        if (
            kind == "decimal"
            and type(term) is Boxed
            and value.span.text.lstrip("-").replace(".", "").isdigit()
        ):
            # From the text, as the float has lost trailing zeros and long fractions.
            return Boxed((Decimal, Decimal(value.span.text)))
        return thaw(record.conform_cell(column, freeze(term)))
    except Error as error:
        error.locate(value.span)
        raise
