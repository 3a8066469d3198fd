"""The context transformation (Kemp, Ramamohanarao and Somogyi, 1990), for right-linear recursion.

A context row pairs values that were asked for with values that they lead to, and has the total of
any column that accumulates on the way. Only the former get rows of the relation, which the exit
rules give for the latter.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import reduce
from typing import NamedTuple

from thusly.core.terms import Pattern, Variable
from thusly.datalog.adornments import HELPER, Adornment, derived_rule
from thusly.datalog.linear_recursion import Accumulation, LinearRules, Transitive
from thusly.syntax.conditions import Condition, Evaluate, Function, Match
from thusly.syntax.model import Definition


class Inexact(BaseException):
    """A total has a term such as a float, so that it depends on the order of its terms.

    It is no `Exception`, as a join would report that as the fault of a registered function.
    """


def _require_exact(value: object) -> bool:
    if type(value) not in (int, Decimal):
        raise Inexact
    return True


_EXACT = f"{HELPER}exact"
FUNCTIONS = {_EXACT: _require_exact}
"""What rules that take a total in another order must have registered."""


class GuardedRule(NamedTuple):
    """A rule, the helper row that it starts from, and conditions that come after its own."""

    rule: Definition
    guard: Match
    after: Sequence[Condition] = ()


class Factoring:
    """The rules that answer one call. `told` has another name for each relation's told rows."""

    def __init__(self, call: Adornment, linear: LinearRules, fresh: Callable[[], Variable]) -> None:
        self._call, self._linear, self._fresh = call, linear, fresh
        self._asked = tuple([fresh() for _ in call.columns])
        self.total = linear.right[0].accumulation
        width = 2 * len(call.columns) + bool(self.total)
        self.contexts = {key: (call.named(f"context {key}")[0], width) for key in linear.keys}
        self.told = {key: (f"{HELPER}told {key[0]}", key[1]) for key in linear.keys}

    def rules(self) -> Iterator[GuardedRule]:
        call, like = self._call, self._linear.right[0].rule
        if self.total is None:
            start = derived_rule(like, self.contexts[call.key], self._asked * 2, [])
            yield GuardedRule(start, Match(call.named("magic"), self._asked, like.span))
        for rule, recursive, rest, own in self._linear.right:
            for guard, asked, so_far in self._starts(rule):
                total, after = self._totalled(rule, so_far, own.terms if own else [])
                args = (*asked, *call.select(recursive.args), *total)
                context = derived_rule(rule, self.contexts[recursive.key], args, rest)
                yield GuardedRule(context, guard, after)
        for rule in (*self._told_as_rules(like), *self._linear.exits):
            for guard, asked, so_far in self._starts(rule):
                head = dict(enumerate(rule.args)) | dict(zip(call.columns, asked, strict=True))
                after = []
                if self.total and so_far:
                    column = self.total.column
                    (head[column],), after = self._totalled(rule, so_far, [head[column]])
                answer = derived_rule(rule, call.key, [*head.values()], rule.conditions)
                yield GuardedRule(answer, guard, after)

    def _told_as_rules(self, like: Definition) -> Iterator[Definition]:
        for key, told in self.told.items():
            cells = tuple([self._fresh() for _ in range(key[1])])
            yield derived_rule(like, key, cells, [Match(told, cells, like.span)])

    def _starts(self, rule: Definition) -> Iterator[tuple[Match, Sequence[Pattern], list[Pattern]]]:
        """Each row that the rule may start from, the values asked for, and any total so far.

        A total has no value before the first step, so that starts from the magic relation.
        """
        reached = self._call.select(rule.args)
        so_far: list[Pattern] = [self._fresh()] if self.total else []
        context = Match(self.contexts[rule.key], (*self._asked, *reached, *so_far), rule.span)
        yield context, self._asked, so_far
        if self.total and rule.key == self._call.key:
            yield Match(self._call.named("magic"), reached, rule.span), reached, []

    def _totalled(
        self, rule: Definition, so_far: list[Pattern], terms: list[Pattern]
    ) -> tuple[list[Pattern], list[Condition]]:
        """The variable for a total with the terms added, and the conditions that work it out."""
        if self.total is None:
            return [], []
        values, conditions = _exact(rule, terms, self._fresh)
        total = self._fresh()
        conditions.append(Evaluate(total, _joined(self.total, [*so_far, *values]), rule.span))
        return [total], conditions


def exactness_tests(closure: Transitive, fresh: Callable[[], Variable]) -> list[Condition]:
    """What a transitive rule must require, for its total to be taken from one end alone."""
    if (total := closure.accumulation) is None:
        return []
    rule = closure.rule
    calls = [each for each in rule.conditions if isinstance(each, Match) and each.key == rule.key]
    return _exact(rule, [*(each.args[total.column] for each in calls), *total.terms], fresh)[1]


def _exact(
    rule: Definition, terms: list[Pattern], fresh: Callable[[], Variable]
) -> tuple[list[Pattern], list[Condition]]:
    values: list[Pattern] = []
    conditions: list[Condition] = []
    for term in terms:
        if type(term) is not int:
            if type(term) is not Variable:
                conditions.append(Evaluate(value := fresh(), term, rule.span))
                term = value
            conditions.append(Function(_EXACT, (term,), rule.span))
        values.append(term)
    return values, conditions


def _joined(total: Accumulation, values: list[Pattern]) -> Pattern:
    return reduce(lambda left, right: (total.operator, left, right), values)
