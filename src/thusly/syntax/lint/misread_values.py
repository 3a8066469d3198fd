"""Warnings of values that are written as in Python or SQL, and mean something else here."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from thusly.core.arithmetic import is_number
from thusly.core.errors import Problem
from thusly.core.source import Span
from thusly.core.terms import (
    CONS,
    NIL,
    Boxed,
    Key,
    Pattern,
    Variable,
    args_of,
    indicator,
    key_of,
    split_list,
    variables,
)
from thusly.syntax.analysis.binding import patterns_of, variables_of
from thusly.syntax.conditions import NUMERIC_TESTS, TERM_TESTS, Call, Compare, Match, Unify
from thusly.syntax.foreign import PYTHON_WORDS
from thusly.syntax.lint.abstract_values import RelationColumn
from thusly.syntax.lint.bodies import Body
from thusly.syntax.lint.columns import FACTS_SAMPLED, ColumnData
from thusly.syntax.lint.places import warning
from thusly.syntax.lint.uncomputed import shown

_EQUALITIES = ("==", "\\=", "\\==")
_LOGIC = {("or", 2), ("and", 2), (";", 2), ("|", 2), (",", 2), ("not", 1), ("\\+", 1)}
_TESTS = {(name, 2) for name in NUMERIC_TESTS + TERM_TESTS}
_FIELDS = {(":", 2), ("=", 2)}
_EMPTIES = ("null", "nil", "None", "NULL")
_HYPHENATED = re.compile(r"[a-z]\w*(?:-[a-z0-9]\w*)+")
_PLACEHOLDER = re.compile(r"[a-z][0-9]?")


def misread_values(columns: ColumnData) -> Iterator[Problem]:
    for body in columns.bodies:
        if body.is_prolog:
            continue
        yield from _capitalised(body, columns)
        yield from _placeholders(body, columns)
        for value, places, span in compared_values(body):
            if problem := _misread(value, places, body, columns):
                yield warning(span, *problem)
        for each in body.conditions:
            is_member = isinstance(each, Call) and each.key[0] in ("member", "memberchk")
            if is_member and key_of(listed := patterns_of(each)[-1]) == (",", 2):
                hint = "A list is in square brackets: `[a, b]`."
                yield warning(each.span, f"`({shown(listed)})` is not a list", hint)


def _capitalised(body: Body, columns: ColumnData) -> Iterator[Problem]:
    terms = [term for each in body.conditions for term in patterns_of(each)]
    for each in variables(("", *terms, *(each.term for each in body.outputs))):
        if word := PYTHON_WORDS.get(each.name):
            message = f"`{each}` is a variable, so it stands for any value"
            yield warning(body.span, message, f"Write `{word}`.", each.name)
    for each, places in body.origins.items():
        # One that occurs once has the warning of singletons.
        is_word = len(each.name) > 1 and each.name not in PYTHON_WORDS
        if is_word and body.span.text.count(each.name) > 1 and each.name in columns.values(places):
            message = f"`{each}` is a variable, so it stands for any value"
            yield warning(body.span, message, f"For the text, write `'{each}'`.", each.name)


def _placeholders(body: Body, columns: ColumnData) -> Iterator[Problem]:
    """A rule such as `path(x, y) if edge(x, y)`, whose letters are no values of any fact."""
    heads = [each.term for each in body.outputs]
    letters = [each for each in heads if type(each) is str and _PLACEHOLDER.fullmatch(each)]
    if not letters or variables_of(*heads, *(a for each in body.matches for a in each.args)):
        return
    for match in body.matches:
        for at, arg in enumerate(match.args):
            if arg in letters and columns.never_holds((match.key, at), arg):
                message = f"`{arg}` is text, which no fact of `{indicator(match.key)}` has here"
                hint = f"A variable starts with a capital: `{str(arg).upper()}`."
                yield warning(match.span, message, hint, str(arg))
                return


def compared_values(body: Body) -> Iterator[tuple[Pattern, Sequence[RelationColumn], Span]]:
    """Each written value that must equal, or differ from, what some columns hold."""
    for each in body.conditions:
        if isinstance(each, Match):
            for at, arg in enumerate(each.args):
                if type(arg) is not Variable:
                    yield arg, [(each.key, at)], each.span
        elif isinstance(each, Unify) or (
            isinstance(each, Compare) and each.operator in _EQUALITIES
        ):
            for side, other in ((each.left, each.right), (each.right, each.left)):
                if type(side) is not Variable and type(other) is Variable and other in body.origins:
                    yield side, body.origins[other], each.span


def _misread(
    value: Pattern, places: Sequence[RelationColumn], body: Body, columns: ColumnData
) -> tuple[str, str] | None:
    """What is wrong with the value, and the mend."""
    if type(value) is str:
        is_empty = value in _EMPTIES and columns.is_optional(places)
        if is_empty and value not in columns.values(places):
            return f"`{shown(value)}` is text, and no empty value", "Write `none`."
    elif is_number(value):
        return None if columns.kind(places) else _other_number(value, places, columns)
    elif type(value) is tuple:
        key = key_of(value)
        if key == (CONS, 2):
            return _list_for_choice(value, places, columns)
        if key not in columns.stated and key not in columns.built and not _is_pair(key, columns):
            return _misread_compound(value, places, body)
    return None


def _is_pair(key: Key, columns: ColumnData) -> bool:
    return key == ("-", 2) and key in columns.taken_apart


def _other_number(
    value: Pattern, places: Sequence[RelationColumn], columns: ColumnData
) -> tuple[str, str] | None:
    def size(number: Pattern) -> object:
        return number[1] if type(number) is Boxed else number

    stated = [each for each in columns.values(places) if is_number(each)]
    if len(stated) < FACTS_SAMPLED and value not in stated:
        for each in stated:
            if size(each) == size(value):
                message = f"`{shown(value)}` does not match the `{shown(each)}` of a fact"
                return message, "Compare numbers with `=:=`, or give the field a type in a record."
    return None


def _list_for_choice(
    value: Pattern, places: Sequence[RelationColumn], columns: ColumnData
) -> tuple[str, str] | None:
    items, tail = split_list(value)
    stated = columns.values(places)
    is_single = not any(type(each) is tuple or each == NIL for each in stated)
    if tail == NIL and (columns.kind(places) or (is_single and any(i in stated for i in items))):
        message = f"`{shown(value)}` is one value, a list, and no choice of values"
        return message, f"For any of them, write `Value in {shown(value)}`."
    return None


def _misread_compound(
    value: Pattern, places: Sequence[RelationColumn], body: Body
) -> tuple[str, str] | None:
    key, args = key_of(value), args_of(value)
    message = f"`{shown(value)}` is matched as it is written"
    if key in _FIELDS and type(args[0]) is str:
        name = places[0][0][0]
        return (
            f"{message}, as `{name}` has no field `{args[0]}`",
            f"To name its fields, declare `record {name}(…).`",
        )
    if key == ("-", 2) and _HYPHENATED.fullmatch(text := shown(value)):
        return f"`{text}` is a pair, and no text", f"For the text, write `'{text}'`."
    if key in _TESTS and not all(type(each) is Variable for each in args):
        return f"{message}, and tests nothing", "Put a variable here, and the test after an `and`."
    if key in _LOGIC and not body.takes_apart(value):
        mend = "`Value \\= a`" if key[1] == 1 else "`Value in [a, b]`"
        return f"{message}, and tests nothing", f"Use a variable, and test it as in {mend}."
    return None
