"""The operator-precedence parser: tokens to terms, on an explicit stack."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from thusly.core.errors import Error
from thusly.core.operators import Operator, Operators
from thusly.core.source import Source, Span
from thusly.core.terms import CONS, NIL, Variable
from thusly.core.writer import quote_atom
from thusly.syntax.libraries import has_clpfd
from thusly.syntax.nodes import Membership, Node
from thusly.syntax.syntax_errors import unexpected
from thusly.syntax.tokens import (
    CODES,
    END,
    NAME,
    NUMBER,
    PUNCTUATION,
    QUOTED,
    VARIABLE,
    Token,
    conversions,
    negated,
    parse_number,
    read_converted_tokens,
    read_tokens,
)

__all__ = ["Node", "Parser", "parse_number"]

_RULE_PREFIX = {"not": Operator(900, "fy"), "set": Operator(200, "fx")}
_RULE_INFIX = {"and": Operator(1000, "xfy"), "or": Operator(1060, "xfy")}
_IN = Operator(700, "xfx")
# ProbLog's spellings are tried only where a statement does not read as plain Prolog.
_LENIENT_PREFIX = {"not": Operator(900, "fy")}
_LENIENT_INFIX = {"<-": Operator(1200, "xfx")}
_NO_OPERATORS: dict[str, Operator] = {}

# What the term being read is part of: an operator's argument, or the inside of a bracket.
_WHOLE, _PREFIX, _INFIX, _BRACKET, _BRACE, _CALL, _LIST, _TAIL = range(8)
_Frame = tuple[int, Token, list[Node], int, int, str]
# The punctuation that is an operator: anywhere, in an argument, and in a list's item.
_ANYWHERE, _IN_CALL, _IN_LIST = ",|", "|", ""
_CLOSERS = {_BRACKET: ")", _BRACE: "}", _CALL: ")", _LIST: "]", _TAIL: "]"}


class Parser:
    """Reads one term after another. `operators` and `flags` may change between them."""

    def __init__(
        self,
        source: Source,
        operators: Operators,
        flags: Mapping[str, Any],
        rule_syntax: bool = False,
        offset: int = 0,
    ) -> None:
        self.source = source
        self.operators = operators
        self.flags = flags
        self.rule_syntax = rule_syntax
        self.offset = offset
        self._more_prefix = _RULE_PREFIX if rule_syntax else _NO_OPERATORS
        self._more_infix = _RULE_INFIX if rule_syntax else _NO_OPERATORS

    def read(self) -> Node | None:
        """The next term and its full stop, or None at the end. A mistake is skipped, and raised."""
        start = self.offset
        try:
            tokens = self.statement()
            return self.term(tokens) if tokens else None
        except Error:
            if self.rule_syntax or (node := self._read_leniently(start)) is None:
                raise
            return node

    def _read_leniently(self, start: int) -> Node | None:
        after_mistake, self.offset = self.offset, start
        self._more_prefix, self._more_infix = _LENIENT_PREFIX, _LENIENT_INFIX
        try:
            return self.term(self.statement(multiline_quotes=True))
        except Error:
            self.offset = after_mistake
            return None
        finally:
            self._more_prefix = self._more_infix = _NO_OPERATORS

    def statement(self, *, multiline_quotes: bool = False, needs_stop: bool = True) -> list[Token]:
        """The next statement's tokens, the last being END; none at the end of the text."""
        if pairs := conversions(self.flags):
            tokens, mistake, self.offset = read_converted_tokens(
                self.source, self.offset, pairs, multiline_quotes=multiline_quotes
            )
        else:
            tokens, mistake, self.offset = read_tokens(
                self.source, self.offset, multiline_quotes=multiline_quotes
            )
        if mistake is not None:
            raise mistake
        if not tokens[-1].value:
            if len(tokens) == 1:
                return []
            if needs_stop:
                last = Span(self.source, tokens[-2].start, tokens[-2].end)
                raise Error("the text ends without a full stop", last, "End the statement with `.`")
        return tokens

    def term(self, tokens: list[Token], at: int = 0, stop: int | None = None) -> Node:
        """The term that fills `tokens[at:stop]`, by default all but the final END."""
        if stop is not None:
            tokens, at = [*tokens[at:stop], tokens[stop]._replace(kind=END)], 0
        source, infixes, postfixes = self.source, self.operators.infix, self.operators.postfix
        # The innermost unfinished term: its kind, first token, parts so far, the priority that it
        # will have, the highest that its next part may have, and the marks that may join that part.
        inside, first, parts, rank, limit, marks = (
            _WHOLE,
            tokens[at],
            list[Node](),
            0,
            1200,
            _ANYWHERE,
        )
        stack: list[_Frame] = []
        while True:
            token = tokens[at]
            kind, value, start, end = token
            if kind == END:
                raise unexpected(source, tokens, at, wanted_term=True)
            at += 1
            following = tokens[at]
            opens: _Frame | None = None
            if kind == VARIABLE:
                node = Node(
                    Variable(f"_#{start}" if value == "_" else value), (), source, start, end
                )
            elif kind == NUMBER:
                node = Node(value, (), source, start, end)
            elif kind == PUNCTUATION and value == "(":
                opens = _BRACKET, token, [], 0, 1200, _ANYWHERE
            elif kind == PUNCTUATION and value not in "[{":
                raise unexpected(source, tokens, at - 1, wanted_term=True)
            elif kind == PUNCTUATION and not _is(following, "]" if value == "[" else "}"):
                bracket, inner = (_LIST, _IN_LIST) if value == "[" else (_BRACE, _ANYWHERE)
                opens = bracket, token, [], 0, 1200, inner
            elif kind in (NAME, QUOTED, PUNCTUATION):
                if kind == PUNCTUATION:
                    value, end = value + following.value, following.end
                    token = Token(QUOTED, value, start, end)
                    at += 1
                    following = tokens[at]
                if following.start == end and _is(following, "("):
                    at += 1
                    if _is(tokens[at], ")") and not self.rule_syntax:
                        # SWI-Prolog's `greet()` names the predicate greet/0.
                        node = Node(value, (), source, start, tokens[at].end)
                        at += 1
                    else:
                        opens = _CALL, token, [], 0, 1200, _IN_CALL
                elif (
                    kind == NAME
                    and following.kind == NUMBER
                    and following.start == end
                    and value == "-"
                ):
                    at += 1
                    node = Node(negated(following.value), (), source, start, following.end)
                elif (kind == NAME or (kind == QUOTED and quote_atom(value) != value)) and (
                    prefix := self._prefix(value, tokens, at)
                ):
                    opens = (
                        _PREFIX,
                        token,
                        [],
                        min(prefix.priority, limit),
                        min(prefix.right, limit),
                        marks,
                    )
                else:
                    node = Node(value, (), source, start, end)
            else:
                node = self._text(
                    token, "codes" if kind == CODES else self.flags.get("double_quotes")
                )

            priority = 0
            while opens is None:
                token = tokens[at]
                kind, value = token.kind, token.value
                if kind in (NAME, QUOTED) or (kind == PUNCTUATION and value in marks):
                    infix = infixes.get(value) or self._more_infix.get(value)
                    if value == "in" and self._has_in():
                        infix = _IN
                    postfix = postfixes.get(value)
                    if postfix and infix and self._starts_term(tokens, at + 1):
                        postfix = None
                    if postfix and postfix.priority <= limit and priority <= postfix.left:
                        node = Node((value, node.term), (node,), source, node.start, token.end)
                        priority = postfix.priority
                        at += 1
                        continue
                    if infix and infix.priority <= limit and priority <= infix.left:
                        opens = _INFIX, token, [node], infix.priority, infix.right, marks
                        at += 1
                        break
                if inside == _WHOLE:
                    if kind != END:
                        raise unexpected(source, tokens, at, is_operator=self._is_infix(token))
                    return node
                parts.append(node)
                if inside == _INFIX:
                    left = parts[0]
                    node = (Membership if first.value == "in" and self._has_in() else Node)(
                        (first.value, left.term, node.term),
                        (left, node),
                        source,
                        left.start,
                        node.end,
                    )
                elif inside == _PREFIX:
                    node = self._compound(first.value, parts, first.start, node.end)
                else:
                    at += 1
                    if kind == PUNCTUATION and value == "," and inside in (_CALL, _LIST):
                        break
                    if kind == PUNCTUATION and value == "|" and inside == _LIST:
                        inside = _TAIL
                        break
                    if not _is(token, _CLOSERS[inside]):
                        raise unexpected(
                            source,
                            tokens,
                            at - 1,
                            closer=_CLOSERS[inside],
                            opener=first,
                            is_operator=self._is_infix(token),
                        )
                    node = self._close(inside, first, parts, token.end)
                priority = rank
                inside, first, parts, rank, limit, marks = stack.pop()
            if opens is not None:
                stack.append((inside, first, parts, rank, limit, marks))
                inside, first, parts, rank, limit, marks = opens

    def _prefix(self, name: str, tokens: list[Token], following: int) -> Operator | None:
        """The name's prefix operator, unless what follows makes it a plain atom."""
        operator = self.operators.prefix.get(name) or self._more_prefix.get(name)
        return operator if operator and self._starts_term(tokens, following) else None

    def _starts_term(self, tokens: list[Token], at: int) -> bool:
        token = tokens[at]
        if token.kind == END:
            return False
        if token.kind == PUNCTUATION:
            return token.value in "([{"
        if token.kind == NAME and token.value == "in" and self._has_in():
            # An atom in `not in` and `dynamic in/2`, but the operator in `table in [a, b]`.
            return tokens[at + 1].kind != VARIABLE and not _is(tokens[at + 1], "[")
        if (
            token.kind == QUOTED
            or not self._is_infix(token)
            or token.value in self.operators.prefix
        ):
            return True
        after = tokens[at + 1]
        if after.kind == END or (after.kind == PUNCTUATION and after.value not in "([{"):
            return True
        return after.start == token.end and _is(after, "(")

    def _has_in(self) -> bool:
        return self.rule_syntax and ("in" not in self.operators or has_clpfd(self.flags))

    def _is_infix(self, token: Token) -> bool:
        name = token.value
        return token.kind == NAME and (name in self.operators.infix or name in self._more_infix)

    def _compound(self, name: str, parts: list[Node], start: int, end: int) -> Node:
        return Node((name, *[part.term for part in parts]), tuple(parts), self.source, start, end)

    def _close(self, inside: int, first: Token, parts: list[Node], end: int) -> Node:
        if inside == _BRACKET:
            return type(parts[0])(parts[0].term, parts[0].args, self.source, first.start, end)
        if inside == _CALL:
            name = CONS if first.value == "." and len(parts) == 2 else first.value
            return self._compound(name, parts, first.start, end)
        if inside == _BRACE:
            return self._compound("{}", parts, first.start, end)
        tail = parts.pop() if inside == _TAIL else Node(NIL, (), self.source, end - 1, end)
        return self._list(parts, tail, first.start, end)

    def _list(self, items: list[Node], node: Node, start: int, end: int) -> Node:
        for item in reversed(items):
            node = Node((CONS, item.term, node.term), (item, node), self.source, item.start, end)
        node.start = start
        return node

    def _text(self, token: Token, form: str | None) -> Node:
        _, text, start, end = token
        if form not in ("codes", "chars"):
            return Node(text, (), self.source, start, end)
        items = [Node(ord(c) if form == "codes" else c, (), self.source, start, end) for c in text]
        return self._list(items, Node(NIL, (), self.source, start, end), start, end)


def _is(token: Token, punctuation: str) -> bool:
    return token.kind == PUNCTUATION and token.value == punctuation
