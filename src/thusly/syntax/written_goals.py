"""The goals inside a statement as it was written, by the table of meta-predicates."""

from __future__ import annotations

from collections.abc import Container, Iterator

from thusly.core.terms import Key
from thusly.syntax.analysis.goals import parameter_count
from thusly.syntax.analysis.meta_predicates import meta_arguments
from thusly.syntax.nodes import Node
from thusly.syntax.quotes import GRAMMAR_CONNECTIVES


def written_goals(goal: Node, own: Container[Key]) -> Iterator[Node]:
    """The goal, and each one that is written out whole inside it. A grammar rule may be given."""
    waiting = [goal]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed([*_inner(node, own)])


def _inner(node: Node, own: Container[Key]) -> Iterator[Node]:
    if node.key == ("-->", 2):
        yield from _in_braces(node.args[1])
    elif node.args and node.name == ">>" and meta_arguments(node.key, own):
        yield from _lambda_body(node, 0)
    for at, specifier in meta_arguments(node.key, own):
        arg = node.args[at]
        if specifier in (0, "^"):
            yield arg
        elif specifier == "//":
            yield from _in_braces(arg)
        elif specifier == ":" and arg.key == (":-", 2):
            yield arg.args[1]
        elif type(specifier) is int and arg.key == (">>", 2):
            yield from _lambda_body(arg, specifier)


def _lambda_body(node: Node, more: int) -> Iterator[Node]:
    """The body is a whole goal if the parameters take up all the arguments."""
    if parameter_count(node.args[0].term) == len(node.args) - 2 + more:
        yield node.args[1]


def _in_braces(grammar: Node) -> Iterator[Node]:
    waiting = [grammar]
    while waiting:
        node = waiting.pop()
        if node.key in GRAMMAR_CONNECTIVES:
            waiting += reversed(node.args)
        elif node.key == ("{}", 1):
            yield node.args[0]
