"""The declaration `:- heuristic(Estimate, Conditions).`, which guides `astar` and `best`."""

from __future__ import annotations

from collections.abc import Iterable

from thusly.core.errors import Error
from thusly.core.terms import Key, Variable, variables
from thusly.syntax.analysis.binding import always_bound
from thusly.syntax.facts import WrittenFacts
from thusly.syntax.model import Heuristic
from thusly.syntax.nodes import Node
from thusly.syntax.reader import Dynamic, is_prolog
from thusly.syntax.records import Record
from thusly.syntax.rule_builder import RuleBuilder
from thusly.syntax.statements import WrittenDefinition

_KEY = ("heuristic", 2)
_EXAMPLE = "For example: `:- heuristic(H, at(City) and straight_line(City, H)).`"


def declares_heuristic(goal: Node, statements: Iterable[object]) -> bool:
    """Whether a directive is the declaration, and no call of the program's own `heuristic/2`."""
    if goal.key != _KEY or is_prolog(goal.source):
        return False
    estimate, conditions = goal.args
    if type(estimate.term) is Variable and conditions.args:
        return estimate.term in variables(conditions.term) or not _is_defined(statements)
    return not _is_defined(statements)


def read_heuristic(goal: Node, maker: RuleBuilder, earlier: Heuristic | None) -> Heuristic:
    if earlier is not None:
        hint = f"The other is at {earlier.span.file}:{earlier.span.line}. Keep one."
        raise Error("a program can have only one heuristic", goal.span, hint)
    estimate, body = goal.args
    conditions = maker.goal(body, frozenset())
    for name in variables(estimate.term):
        if name not in always_bound(conditions):
            message = f"the heuristic's conditions give `{name}` no value"
            raise Error(message, estimate.span, _EXAMPLE)
    return Heuristic(estimate.term, conditions, goal.span)


def _is_defined(statements: Iterable[object]) -> bool:
    return any(_KEY in _defined_by(statement) for statement in statements)


def _defined_by(statement: object) -> Iterable[Key | None]:
    if isinstance(statement, Node):
        return [statement.args[0].key if statement.key == (":-", 2) else statement.key]
    if isinstance(statement, WrittenDefinition):
        return [statement.head.key]
    if isinstance(statement, Dynamic):
        return statement.keys
    if isinstance(statement, WrittenFacts):
        return statement.predicates
    return [statement.key] if isinstance(statement, Record) else []
