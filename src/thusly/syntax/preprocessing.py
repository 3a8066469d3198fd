"""What changes a Prolog file while it is read: conditional compilation and `term_expansion/2`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

from thusly.core.errors import Error, Problem
from thusly.core.source import Span
from thusly.core.terms import Pattern, arguments, fold
from thusly.syntax.nodes import Node
from thusly.syntax.parser import Parser
from thusly.syntax.tokens import NAME, PUNCTUATION, read_tokens

_BRANCHES = (("if", 1), ("elif", 1), ("else", 0), ("endif", 0))
EXPANSION_HOOK = ("term_expansion", 2)


class LoadTime(Protocol):
    """Runs goals against the statements that have been read so far."""

    def holds(self, goal: Node) -> bool: ...

    def expanded(self, statement: Node) -> list[Node]:
        """The statements that `term_expansion/2` puts in this one's place."""


class _OpenIf(NamedTuple):
    """An `:- if` that has not ended, and whether one of its branches has been chosen."""

    span: Span
    is_settled: bool


class Conditionals:
    """The `:- if`, `:- elif`, `:- else` and `:- endif` of one file."""

    def __init__(self, parser: Parser, holds: Callable[[Node], bool]) -> None:
        self._parser = parser
        self._holds = holds
        self._open: list[_OpenIf] = []

    def obey(self, statement: Node) -> bool:
        """Whether the statement is one of the four. A branch that is not chosen is passed over."""
        if statement.key != (":-", 1) or (goal := statement.args[0]).key not in _BRANCHES:
            return False
        if goal.name == "if":
            self._open.append(_OpenIf(goal.span, False))
        elif not self._open:
            raise Error(f"this `{goal.name}` has no `:- if` before it", goal.span)
        if goal.name == "endif":
            self._open.pop()
            return True
        is_chosen = False
        try:
            is_chosen = not self._open[-1].is_settled and all(map(self._holds, goal.args))
        finally:
            if is_chosen:
                self._open[-1] = self._open[-1]._replace(is_settled=True)
            else:
                self._pass_over_branch()
        return True

    def _pass_over_branch(self) -> None:
        """Only its tokens are read, as it may be in the syntax of another Prolog."""
        parser, depth = self._parser, 0
        while parser.offset < len(parser.source.text):
            tokens, _, end = read_tokens(parser.source, parser.offset)
            words = [each for each in tokens[:3] if each.kind != PUNCTUATION]
            if len(words) > 1 and words[0].value == ":-" and words[1].kind == NAME:
                word = words[1].value
                if not depth and word in ("elif", "else", "endif"):
                    return
                depth += (word == "if") - (word == "endif")
            parser.offset = end

    def unended(self) -> Problem | None:
        if not self._open:
            return None
        return Problem.at(self._open[-1].span, "this `if` never ends", "End it with `:- endif.`")


def defines_expansion(statement: Node) -> bool:
    head = statement.args[0] if statement.key in ((":-", 2), ("=>", 2)) else statement
    return (head.args[1] if head.key == (":", 2) else head).key == EXPANSION_HOOK


def node_of(pattern: Pattern, span: Span) -> Node:
    """A syntax tree for a term that was never written. Each part has the same place."""
    node: Node = fold(
        pattern,
        arguments,
        lambda leaf: Node(leaf, (), *span),
        lambda term, parts: Node(term, tuple(parts), *span),
    )
    return node
