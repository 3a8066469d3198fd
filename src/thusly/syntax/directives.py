"""Recognising the goals of directives that the reader obeys, and what they name."""

from __future__ import annotations

from thusly.core.errors import Error
from thusly.core.terms import Key
from thusly.syntax.nodes import Node

RUNS_TESTS = (("run_tests", 0), ("run_tests", 1))
_MODE_MARKS = ("+", "-", "?", "@", "++", "--", ":", "!", "*", "^")


def at_once(goal: Node) -> Node:
    is_now = goal.key == ("initialization", 2) and goal.args[1].term == "now"
    return goal.args[0] if is_now else goal


def runs_tests(goal: Node) -> bool:
    inner = goal.args[0] if goal.key == ("initialization", 1) else goal
    return inner.key in RUNS_TESTS


def declares_modes(goal: Node) -> bool:
    """Whether it is DEC-10's `mode(append(+, +, -))`, and no call of a program's own `mode/1`."""
    heads = goal.args[0].items() if goal.key == ("mode", 1) else []
    marks = [arg.name for head in heads for arg in head.args]
    return bool(marks) and all(mark in _MODE_MARKS for mark in marks)


def declared_items(node: Node) -> list[Node]:
    items = node.items()
    return [
        part
        for item in items
        for part in (item.args[0].items() if item.key == ("as", 2) else [item])
    ]


def indicated(node: Node) -> Key:
    term = node.args[1].term if node.key == (":", 2) else node.term
    match term:
        case ("/" | "//" as slash, str(name), int(arity)) if arity >= 0:
            return name, arity + 2 * (slash == "//")
    raise Error("expected a name and an arity, such as `parent/2`", node.span)
