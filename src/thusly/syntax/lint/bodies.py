"""Definitions, productions and clauses in one flat form, for the checks that treat them alike."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from thusly.core.source import Span
from thusly.core.terms import Pattern, Variable, args_of, key_of
from thusly.syntax.analysis.binding import binds, variables_of, walk
from thusly.syntax.analysis.goals import subgoals
from thusly.syntax.analysis.meta_predicates import meta_arguments
from thusly.syntax.conditions import (
    NUMERIC_TESTS,
    TERM_TESTS,
    Add,
    Call,
    Compare,
    Condition,
    Evaluate,
    ForAll,
    Match,
    Or,
    Remove,
    Unify,
    Update,
)
from thusly.syntax.lint.abstract_values import RelationColumn
from thusly.syntax.lint.uses import changes
from thusly.syntax.model import Production, Rules, WrittenClause
from thusly.syntax.reader import is_prolog

_ARITHMETIC = re.compile(r"[\w)] *(?:[-+*/^]|mod|rem|div) *[\w(]|\b(?:abs|min|max|sqrt|round)\(")


class Concluded(NamedTuple):
    """An argument of a head or a postcondition, or of an action, which has no column."""

    term: Pattern
    column: RelationColumn | None
    span: Span


@dataclass(frozen=True, eq=False)
class Body:
    """A rule's conditions, nested ones included, and what it concludes."""

    conditions: tuple[Condition, ...]
    outputs: tuple[Concluded, ...]
    span: Span
    is_clause: bool = False

    @property
    def is_prolog(self) -> bool:
        return self.is_clause and is_prolog(self.span.source)

    @cached_property
    def matches(self) -> list[Match]:
        return [each for each in self.conditions if isinstance(each, Match)]

    @cached_property
    def origins(self) -> dict[Variable, list[RelationColumn]]:
        """The columns that each variable is matched with."""
        found: dict[Variable, list[RelationColumn]] = {}
        for match in self.matches:
            for at, arg in enumerate(match.args):
                if type(arg) is Variable:
                    found.setdefault(arg, []).append((match.key, at))
        return found

    @cached_property
    def _bound(self) -> set[Variable]:
        """The variables that get a value otherwise than as a part of a compound pattern."""
        bound = set(self.origins)
        for each in self.conditions:
            if isinstance(each, Unify):
                bound.update(side for side in (each.left, each.right) if type(side) is Variable)
            elif not isinstance(each, Match | Or):
                bound |= binds(each)
        if self.is_clause:
            bound.update(each.term for each in self.outputs if type(each.term) is Variable)
        return bound

    def takes_apart(self, pattern: Pattern) -> bool:
        """Whether matching it is what gives one of its variables a value."""
        return not variables_of(pattern) <= self._bound


def bodies_of(rules: Rules) -> Iterator[Body]:
    for each in chain(*rules.definitions.values()):
        heads = [Concluded(arg, (each.key, at), each.span) for at, arg in enumerate(each.args)]
        yield Body(tuple(walk(each.conditions)), tuple(heads), each.span)
    for production in rules.productions:
        inner = (e.conditions for e in changes(production.postconditions) if isinstance(e, ForAll))
        conditions = tuple(walk(chain(production.conditions, *inner)))
        yield Body(conditions, tuple(_outputs(production)), production.span)
    for key, clauses in rules.clauses.items():
        for clause in clauses:
            # In plain Prolog only arithmetic is checked, and most clauses have none.
            if not rules.has_rule_syntax and not _ARITHMETIC.search(clause.span.text):
                continue
            args = enumerate(args_of(clause.head))
            heads = [Concluded(arg, (key, at), clause.span) for at, arg in args]
            yield Body(tuple(_goals(clause, rules)), tuple(heads), clause.span, is_clause=True)


def _outputs(production: Production) -> Iterator[Concluded]:
    for arg in () if production.action is None else args_of(production.action):
        yield Concluded(arg, None, production.span)
    for each in changes(production.postconditions):
        if isinstance(each, Add | Remove | Update):
            args = each.where + each.changes if isinstance(each, Update) else enumerate(each.args)
            yield from (Concluded(arg, (each.key, at), each.span) for at, arg in args)


def _goals(clause: WrittenClause, rules: Rules) -> Iterator[Condition]:
    span = clause.span
    for goal in subgoals(clause.body, rules.own) if type(clause.body) is tuple else ():
        key, args = key_of(goal), args_of(goal)
        if not args or meta_arguments(key, rules.own):
            continue
        if key in rules.own:
            yield Call(key, args, span) if key in rules.clauses else Match(key, args, span)
        elif key == ("=", 2):
            yield Unify(args[0], args[1], span)
        elif key == ("is", 2):
            yield Evaluate(args[0], args[1], span)
        elif key[1] == 2 and key[0] in NUMERIC_TESTS + TERM_TESTS:
            yield Compare(key[0], args[0], args[1], span)
        else:
            yield Call(key, args, span)


def compounds(pattern: Pattern) -> Iterator[Pattern]:
    """The pattern, if it is a compound, and all compounds inside it."""
    waiting = [pattern]
    while waiting:
        if type(part := waiting.pop()) is tuple:
            yield part
            waiting += args_of(part)
