"""The reading of double quotes: an atom, except where Prolog programs mean character codes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from thusly.core.terms import CONS, make_list
from thusly.syntax.analysis.meta_predicates import CONNECTIVES, meta_arguments
from thusly.syntax.conditions import NUMERIC_TESTS
from thusly.syntax.nodes import Node

_Role = Literal["goal", "grammar", "expression"]
GRAMMAR_CONNECTIVES = CONNECTIVES | {("\\+", 1)}


def read_quotes_as_codes(statement: Node, *, in_arithmetic: bool) -> None:
    """Make codes of a grammar's quoted terminals and, if `in_arithmetic`, of the "a" in `X is "a"`.

    The statement is a clause, a grammar rule, a directive or a goal, and is changed in place.
    """
    if statement.source.text.find('"', statement.start, statement.end) < 0:
        return
    waiting: list[tuple[Node, _Role]] = [(statement, "goal")]
    while waiting:
        node, role = waiting.pop()
        text = _quoted_text(node)
        if text is None:
            waiting += _parts(node, role)
        elif role == "grammar":
            node.term = make_list([*map(ord, text)])
        elif role == "expression" and in_arithmetic and len(text) == 1:
            node.term = ord(text)
    statement.rebuild()


def _quoted_text(node: Node) -> str | None:
    written = node.span.text.strip("( )") if type(node.term) is str else ""
    if not written.startswith('"'):
        return None
    # Under the `double_quotes` flag, "" has been read as [] already.
    return "" if written == '""' else str(node.term)


def _parts(node: Node, role: _Role) -> Iterator[tuple[Node, _Role]]:
    if not node.args:
        return
    name, arity = key = node.name, len(node.args)
    if role == "expression":
        yield from ((arg, role) for arg in node.args if name != CONS)
    elif role == "grammar":
        if key in GRAMMAR_CONNECTIVES:
            yield from ((arg, role) for arg in node.args)
        elif key == ("{}", 1):
            yield node.args[0], "goal"
    elif key == ("-->", 2):
        yield from ((arg, "grammar") for arg in node.args)
    elif name in (":-", "?-") or key == (">>", 2):
        yield node.args[-1], "goal"
    elif key == ("is", 2):
        yield node.args[1], "expression"
    elif name in NUMERIC_TESTS and arity == 2:
        yield from ((arg, "expression") for arg in node.args)
    else:
        for at, specifier in meta_arguments(key):
            if specifier not in (":", "*"):
                yield node.args[at], "grammar" if specifier == "//" else "goal"
