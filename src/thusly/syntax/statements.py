"""Parsing the statements that a rule file adds to Prolog: all but decision tables."""

from __future__ import annotations

from typing import NamedTuple

from thusly.core.errors import Error, did_you_mean
from thusly.core.source import Span
from thusly.syntax.nodes import Node
from thusly.syntax.parser import Parser
from thusly.syntax.record_declarations import WrittenRecord, written_fields
from thusly.syntax.test_statements import WrittenTest, read_test, starts_test
from thusly.syntax.tokens import END, NAME, NUMBER, PUNCTUATION, QUOTED, VARIABLE, Token

_CAPITALS = ("IF", "THEN", "AND", "OR", "NOT")
_PRODUCTION_FORM = "A production reads: rule name: if conditions then action ; postconditions."


class WrittenDefinition(NamedTuple):
    """`head if body`, parsed but not yet checked."""

    head: Node
    body: Node
    span: Span


class WrittenProduction(NamedTuple):
    """`rule name: if body then action ; effects`, parsed but not yet checked."""

    name: str | int | None
    priority: Node | None
    cost: Node | None
    body: Node
    action: Node | None
    effects: Node
    span: Span


Statement = Node | WrittenDefinition | WrittenProduction | WrittenRecord | WrittenTest


def with_keywords(tokens: list[Token]) -> list[Token]:
    """The tokens with IF, THEN, AND, OR and NOT as the words, not as variables."""
    return [
        token._replace(kind=NAME, value=token.value.lower())
        if token.kind == VARIABLE and token.value in _CAPITALS
        else token
        for token in tokens
    ]


def read_statement(parser: Parser) -> Statement | None:
    """The next statement of a rule file."""
    as_written = parser.statement()
    if not as_written:
        return None
    if len(as_written) == 1:
        return parser.term(as_written)  # A full stop alone, which the parser reports.
    tokens = with_keywords(as_written)
    span = Span(parser.source, tokens[0].start, tokens[-1].end)
    words = _outer_words(tokens)
    first, second = tokens[0], tokens[1]
    leads_a_name = second.kind in (NAME, QUOTED, NUMBER, VARIABLE) and second.value not in (
        ":-",
        "-->",
        "if",
    )
    if first.kind == NAME and first.value == "rule" and leads_a_name:
        return _production(parser, tokens, words, span)
    if first.kind == NAME and first.value == "record" and leads_a_name:
        return _record(parser, tokens, words, span)
    if starts_test(parser, tokens):
        return read_test(parser, tokens, words, span)
    if ":-" in words or "-->" in words:
        return parser.term(as_written)
    if "then" in words or (words.get("if") == [0] and second.start > first.end):
        return _production(parser, tokens, words, span)
    if "if" in words and (at := words["if"][0]):
        return WrittenDefinition(parser.term(tokens, 0, at), parser.term(tokens, at + 1), span)
    return parser.term(as_written)


def _outer_words(tokens: list[Token]) -> dict[str, list[int]]:
    """Where each name stands outside all brackets."""
    words: dict[str, list[int]] = {}
    depth = 0
    for at, token in enumerate(tokens):
        if token.kind == PUNCTUATION:
            depth += (token.value in "([{") - (token.value in ")]}")
        elif token.kind == NAME and depth <= 0:
            words.setdefault(token.value, []).append(at)
    if depth > 0:
        # A bracket is left open: split anyway, so that the error points at it and not at `then`.
        for at, token in enumerate(tokens):
            if token.kind == NAME and token.value == "then":
                words.setdefault("then", [at])
    return words


def _at(parser: Parser, token: Token) -> Span:
    return Span(parser.source, token.start, token.end)


def _production(
    parser: Parser, tokens: list[Token], words: dict[str, list[int]], span: Span
) -> WrittenProduction:
    for word in ("if", "then"):
        if word not in words:
            raise Error(f"this production has no `{word}`", span, _PRODUCTION_FORM)
    start, then = words["if"][0], words["then"][0]
    if then < start or (start and tokens[0].value != "rule"):
        raise Error(
            "a production starts with `rule` or `if`", _at(parser, tokens[0]), _PRODUCTION_FORM
        )
    name, options = _header(parser, tokens, words, start) if start else (None, {})
    body = parser.term(tokens, start + 1, then)
    semicolons = [at for at in words.get(";", ()) if at > then]
    action = parser.term(tokens, then + 1, semicolons[0]) if semicolons else None
    effects = parser.term(tokens, (semicolons[0] if semicolons else then) + 1)
    return WrittenProduction(
        name, options.get("priority"), options.get("cost"), body, action, effects, span
    )


def _header(
    parser: Parser, tokens: list[Token], words: dict[str, list[int]], start: int
) -> tuple[str | int | None, dict[str, Node]]:
    """The name, priority and cost in `rule name priority P cost C:`."""
    colon = start - 1
    if tokens[colon].kind != NAME or tokens[colon].value != ":":
        raise Error("expected `:` before `if`", _at(parser, tokens[start]), _PRODUCTION_FORM)
    marks = sorted(at for word in ("priority", "cost") for at in words.get(word, ()) if at < colon)
    if marks[:1] == [1] and (colon == 2 or marks[:2] == [1, 2]):
        del marks[0]  # The word is the rule's own name.
    bounds = [*marks, colon]
    name = tokens[1] if bounds[0] > 1 else None
    if name and not (name.kind in (NAME, QUOTED) or type(name.value) is int):
        hint = "Start it with a small letter, or put it in quotes."
        raise Error("a rule's name is an atom or an integer", _at(parser, name), hint)
    if bounds[0] > 2:
        extra = _at(parser, tokens[2])
        hint = did_you_mean(extra.text, ("priority", "cost")) or "Quote a name of several words."
        raise Error(
            f"expected `priority`, `cost` or `:`, but found `{extra.text:.40}`", extra, hint
        )
    options: dict[str, Node] = {}
    for at, stop in zip(marks, bounds[1:], strict=True):
        if tokens[at].value in options:
            raise Error(f"`{tokens[at].value}` is given twice", _at(parser, tokens[at]))
        options[tokens[at].value] = parser.term(tokens, at + 1, stop)
    return name and name.value, options


def _record(
    parser: Parser, tokens: list[Token], words: dict[str, list[int]], span: Span
) -> WrittenRecord:
    key_at = next((at for at in words.get("key", ()) if at > 1), len(tokens) - 1)
    shape = parser.term(tokens, 1, key_at)
    if not shape.args or shape.args[0].start == shape.start:
        hint = "A record reads: record order(id: int, total: decimal) key id."
        raise Error("expected a record's name and fields", shape.span, hint)
    fields = written_fields(shape.args)
    key = () if tokens[key_at].kind == END else parser.term(tokens, key_at + 1).items()
    return WrittenRecord(shape.name, fields, tuple(key), span)
