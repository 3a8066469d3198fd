"""Lets a test write an amount as `9.00` where the rules have computed a decimal."""

from __future__ import annotations

from collections.abc import Container, Sequence
from decimal import Decimal
from itertools import islice

from thusly.api import queries
from thusly.api.engines import Engines
from thusly.core.budget import Budget
from thusly.core.errors import Error
from thusly.core.numerals import decimal_of
from thusly.core.terms import Boxed, Key, Variable, fold, type_of, variables
from thusly.core.values import from_term
from thusly.syntax.nodes import Node
from thusly.syntax.queries import make_query, records_by_name
from thusly.syntax.written_goals import written_goals

_MOST_ANSWERS = 10_000


def with_decimals(expect: Node, engines: Engines, budget: Budget) -> Node:
    """A copy in which a number is a decimal wherever its relation holds one of that size.

    Otherwise `not pay(r1, 10.00)` would pass although that very amount was paid.
    """
    rules = engines.code.rules
    copy: Node = fold(expect, lambda node: node.args or None, lambda node: _copy(node, ()), _copy)
    relations: Container[Key | None] = {
        *rules.definitions,
        *engines.told,
        *engines.code.names.known,
    }
    for goal in written_goals(copy, rules.own):
        key = goal.key
        if key and key in relations and key not in rules.clauses and not rules.is_builtin(key):
            _retype(goal, engines, budget)
    copy.rebuild()
    return copy


def _retype(goal: Node, engines: Engines, budget: Budget) -> None:
    rules = engines.code.rules
    records = records_by_name(rules)
    written: dict[str, Node] = {}
    args = []
    for at, arg in enumerate(goal.args):
        if type_of(arg.term) in (int, float):
            written[name := f"Amount#{at}"] = arg
            arg = Node(Variable(name), (), arg.source, arg.start, arg.end)
        elif arg.args and variables(arg.term):
            return
        args.append(arg)
    if not written or goal.name in records:
        return
    general = _copy(goal, args)
    general.rebuild()
    sizes = {name: from_term(arg.term) for name, arg in written.items()}
    found: dict[str, Decimal] = {}
    try:
        query = make_query(general, records, rules.own, rules.functions, True)
        for answer in islice(queries.ask_backward(engines, query, {}, budget), _MOST_ANSWERS):
            decimals = {name for name in written if type(answer[name]) is Decimal}
            if all(
                answer[name] == (decimal_of(size) if name in decimals else size)
                for name, size in sizes.items()
            ):
                found = {name: answer[name] for name in decimals}
                break
    except Error:
        return  # The goal as it was written may still have an answer, or reports its own error.
    for name, value in found.items():
        written[name].term = Boxed((Decimal, value))


def _copy(node: Node, args: Sequence[Node]) -> Node:
    return type(node)(node.term, tuple(args), node.source, node.start, node.end)
