"""Arithmetic in a Prolog clause that comes before the goal that gives its variable a value."""

from __future__ import annotations

from collections.abc import Iterator

from thusly.core.errors import Problem
from thusly.core.terms import Variable, args_of, key_of, variables
from thusly.syntax.analysis.meta_predicates import CONNECTIVES, NEGATIONS
from thusly.syntax.lint.places import warning
from thusly.syntax.lint.uses import ARITHMETIC
from thusly.syntax.model import Clause, Rules

_IN_ORDER = CONNECTIVES | NEGATIONS


def unbound_arithmetic(rules: Rules) -> Iterator[Problem]:
    for clauses in rules.clauses.values():
        for clause in clauses:
            if type(clause.body) is tuple and (early := _too_early(clause)):
                message = f"the variable `{early}` has no value yet where arithmetic needs it"
                hint = "Prolog takes goals in order. Put the goal that gives it a value first."
                yield warning(clause.span, message, hint, early.name)


def _too_early(clause: Clause) -> Variable | None:
    """A variable that first occurs in arithmetic. One that occurs only there is a singleton."""
    seen, early, stack = set(variables(clause.head)), set[Variable](), [clause.body]
    while stack:
        goal = stack.pop()
        key = key_of(goal) if type(goal) is tuple else None
        if key in _IN_ORDER:
            stack += args_of(goal)[::-1]
            continue
        used = variables(goal)
        if not early.isdisjoint(used):
            return min(early.intersection(used), key=str)
        if key in ARITHMETIC:
            evaluated = variables(args_of(goal)[1]) if key == ("is", 2) else used
            early.update(each for each in evaluated if each not in seen and not each.anonymous)
        seen.update(used)
    return None
