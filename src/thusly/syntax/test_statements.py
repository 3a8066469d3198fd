"""Tests as they are written: `test` statements, and the units of SWI-Prolog's plunit."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import Key, args_of, make_term
from thusly.syntax.nodes import Node
from thusly.syntax.parser import Parser
from thusly.syntax.tokens import NAME, NUMBER, QUOTED, STRING, Token, read_tokens

_FORM = 'A test reads: test "name": given facts expect conditions.'
_JOINTS = ("and", "or", "not", ",")


class WrittenTest(NamedTuple):
    """`test "name": given facts expect conditions`. It is checked only when it is run."""

    name: str
    given: Node | None
    expect: Node
    span: Span


class PlunitUnit(NamedTuple):
    """`:- begin_tests(Name, Options)`, and the text up to its `end_tests`, as yet unread."""

    name: str
    options: Node | None
    body: Span
    span: Span


def starts_test(parser: Parser, tokens: list[Token]) -> bool:
    """Whether the statement starts as only a test can, so that `test` stays free as a name."""
    first, second = tokens[:2]
    return (
        (first.kind, first.value) == (NAME, "test")
        and second.kind in (STRING, QUOTED, NAME, NUMBER)
        and "test" not in parser.operators
        and (second.kind != NAME or tokens[2].value in (":", "given", "expect"))
        and (second.value not in parser.operators or _opens_body(tokens[2:4]))
    )


def _opens_body(tokens: list[Token]) -> bool:
    return [token.value for token in tokens] in ([":", "given"], [":", "expect"])


def read_test(
    parser: Parser, tokens: list[Token], words: dict[str, list[int]], span: Span
) -> WrittenTest:
    name, mark = tokens[1:3]
    if (mark.kind, mark.value) != (NAME, ":"):
        place = Span(parser.source, mark.start, mark.end)
        raise Error("expected `:` after the test's name", place, _FORM)
    has_given = (tokens[3].kind, tokens[3].value) == (NAME, "given")
    expects = [
        at for at in words.get("expect", ()) if at > 2 and tokens[at - 1].value not in _JOINTS
    ]
    if not expects:
        raise Error("this test has no `expect`", span, _FORM)
    if len(expects) > 1:
        extra = Span(parser.source, tokens[expects[1]].start, tokens[expects[1]].end)
        raise Error("this test has a second `expect`", extra, "Join its conditions with `and`.")
    if not has_given and expects[0] > 3:
        place = Span(parser.source, tokens[3].start, tokens[3].end)
        raise Error("expected `given` or `expect`", place, _FORM)
    given = parser.term(tokens, 4, expects[0]) if has_given else None
    title = name.value if type(name.value) is str else parser.source.text[name.start : name.end]
    return WrittenTest(title, given, parser.term(tokens, expects[0] + 1), span)


def pass_over_unit(begin: Node, parser: Parser) -> PlunitUnit:
    """Move past a unit. Only its tokens are read, as it may have its own operators."""
    start, (name, *options) = parser.offset, begin.args
    while (end := parser.offset) < len(parser.source.text):
        tokens, _, parser.offset = read_tokens(parser.source, end)
        if [token.value for token in tokens[:2]] == [":-", "end_tests"]:
            body = Span(parser.source, start, end)
            return PlunitUnit(
                name.name or name.span.text, next(iter(options), None), body, begin.span
            )
    hint = f"End them with `:- end_tests({name.span.text:.40}).`"
    raise Error("these tests never end", begin.span, hint)


def head_of(statement: Node) -> Node:
    return statement.args[0] if statement.key == (":-", 2) else statement


def make_local(unit: PlunitUnit, statements: list[Node], outer: Iterable[Key | None]) -> None:
    """Rename the unit's predicates that the program has too, as a unit is a module of its own."""
    own = {head_of(each).key for each in statements if each.name not in ("?-", "-->")}
    clashes = own.intersection(outer) - {("test", 1), ("test", 2), (":-", 1), None}
    for statement in statements if clashes else ():
        parts = [statement]
        for part in parts:
            parts += part.args
            if part.key in clashes:
                part.term = make_term(f"{unit.name}:{part.name}", args_of(part.term))
        statement.rebuild()
