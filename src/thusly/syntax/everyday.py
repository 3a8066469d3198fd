"""The everyday conditions, `in` and the tests on text, and when their names are a program's own.

A word never takes a name from a program. One that the program defines, declares, asserts or
registers keeps that meaning, as does one that it uses as only a relation can be used.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Iterator

from thusly.core import text
from thusly.core.arithmetic import is_call
from thusly.core.errors import Error
from thusly.core.terms import NIL, Key, split_list
from thusly.syntax.analysis.meta_predicates import DATABASE
from thusly.syntax.nodes import Membership, Node
from thusly.syntax.written_goals import written_goals

IN = ("in", 2)
WORDS = frozenset({IN, *text.TESTS})
HINTS = {
    IN: "For an element of a list, write `X in List` in a rule file.",
    **dict.fromkeys(text.TESTS, "As a test on text in a rule file, it needs both values bound."),
}

_CALL = re.compile(rf"\b(?:{'|'.join(name for name, _ in WORDS)})'?\(")
# Quoted text reads these as a backspace and a space, where a regular expression means more.
_LOST_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*\\([bs])")


def may_call_word(node: Node) -> bool:
    """A quick test that passes over nearly every statement."""
    return _CALL.search(node.source.text, node.start, node.end) is not None


def changed_words(body: Node) -> Iterator[Key]:
    """The words whose clauses a goal asserts or retracts."""
    for goal in written_goals(body, ()) if may_call_word(body) else ():
        if goal.key in DATABASE:
            clause = goal.args[0]
            head = clause.args[0] if clause.key == (":-", 2) else clause
            yield from WORDS & {head.key}


def relation_words(parts: Iterable[Node], is_valid: Callable[[set[Key]], bool]) -> set[Key]:
    """The words that a rule uses as relations. `is_valid` tries it with these as relations."""
    goals = [goal for part in parts for goal in written_goals(part, ())]
    used = {key for key in WORDS if any(x.key == key and type(x) is not Membership for x in goals)}
    needed = used & {IN}
    if used == needed or is_valid(needed) or not is_valid(used):
        return needed
    return needed | {key for key in used if not is_valid(used - {key})} or used


def is_computed(test: Node, records: Container[str], functions: Container[str]) -> bool:
    """Whether the left side of `in` is an expression, as `weekday(D)` is and `Key-Value` is not."""
    element, listed = test.args
    if not is_call(element.term, functions) or element.name in records:
        return False
    items, tail = split_list(listed.term)
    if tail == NIL and items:
        return tuple not in map(type, items)
    return element.name.isidentifier()


def check_regular_expression(node: Node) -> None:
    """Refuse the pattern of a `matches` that is written out and cannot be what was meant."""
    pattern = node.args[1]
    written = pattern.span.text
    if type(pattern.term) is not str or written[0] not in "'\"":
        return
    if lost := _LOST_ESCAPE.search(written):
        meaning = "a backspace" if lost[1] == "b" else "a space"
        hint = f"In a regular expression, write it as `\\\\{lost[1]}`."
        raise Error(f"`\\{lost[1]}` in quotes is {meaning}", pattern.span, hint)
    try:
        text.regular_expression(pattern.term)
    except Error as error:
        raise Error(error.message, pattern.span, error.hint) from None
