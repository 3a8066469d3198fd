"""Rules that hold by chance: `0.7::flu :- fever.`, and the same with `if`."""

from __future__ import annotations

from collections.abc import Container, Mapping

from thusly.core.errors import Error
from thusly.core.terms import Pattern, make_term
from thusly.syntax.analysis.binding import variables_of
from thusly.syntax.analysis.ordering import order
from thusly.syntax.fields import expand_whole
from thusly.syntax.foreign import DECISION, DECISION_HINT
from thusly.syntax.nodes import Node
from thusly.syntax.records import Record
from thusly.syntax.rule_builder import RuleBuilder
from thusly.syntax.statements import WrittenDefinition


def is_chance(head: Node) -> bool:
    return head.operands(";")[0].key == ("::", 2)


def choices_of(
    head: Node, records: Mapping[str, Record], functions: Container[str]
) -> tuple[tuple[Pattern, Pattern], ...]:
    """Each alternative's chance and head."""
    return tuple(_choice(node, records, functions) for node in head.operands(";"))


def _choice(
    node: Node, records: Mapping[str, Record], functions: Container[str]
) -> tuple[Pattern, Pattern]:
    if node.key != ("::", 2):
        hint = "Give each alternative a chance, as in `0.3::a; 0.7::b.`"
        raise Error("a head cannot be a disjunction", node.span, hint)
    chance, head = node.args
    if chance.term == "?":
        raise Error(DECISION, chance.span, DECISION_HINT)
    if chance.args and chance.name == "t" and "t" not in functions:
        message = (
            f"`{chance.span.text:.40}::` asks ProbLog to learn a chance, which is not provided"
        )
        raise Error(message, chance.span, "Write the chance as a number from 0 to 1.")
    key, args, _, _ = expand_whole(head, records)
    return chance.term, make_term(key[0], args)


def ordered_body(rule: WrittenDefinition, maker: RuleBuilder) -> Node:
    """The conditions of a chance written with `if`, in an order that Prolog can run them in."""
    parts = rule.body.operands(",", "and")
    try:
        conditions = order(maker.conditions(rule.body, variables_of(rule.head.term))[0])
    except Error:
        return rule.body  # As after `:-`, the caller may bind what the conditions do not.

    def turn(part: Node) -> int:
        own = (at for at, each in enumerate(conditions) if part.start <= each.span.start < part.end)
        return next(own, 0)

    *others, body = sorted(parts, key=turn)
    for part in reversed(others):
        body = Node((",", part.term, body.term), (part, body), *rule.body.span)
    return body
