"""Warnings of variables that a negation or an aggregate sees otherwise than it seems to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from thusly.core.errors import Problem
from thusly.core.terms import Variable, args_of, key_of, variables
from thusly.syntax.analysis.binding import mentioned, patterns_of, template_of, variables_of, walk
from thusly.syntax.analysis.meta_predicates import NEGATIONS
from thusly.syntax.conditions import Aggregate, Not
from thusly.syntax.lint.bodies import Body
from thusly.syntax.lint.columns import ColumnData
from thusly.syntax.lint.places import warning
from thusly.syntax.model import Rules, WrittenClause
from thusly.syntax.reader import is_prolog

_NEGATIVE = {*NEGATIONS, ("\\=", 2), ("\\==", 2), ("==", 2)}


def doubtful_scopes(columns: ColumnData) -> Iterator[Problem]:
    for body in columns.bodies:
        yield from _fixed_templates(body)
        yield from _unjoined_negations(body)
    for clauses in columns.rules.clauses.values():
        for clause in clauses:
            # In a `.pl` file, the author is taken to know that the caller must bind it.
            if type(clause.body) is tuple and not is_prolog(clause.span.source):
                yield from _floundering(clause, columns.rules)


def _fixed_templates(body: Body) -> Iterator[Problem]:
    """`order(C, T) and aggregate_all(sum(T), order(C, T), S)`, written as SQL would group it."""
    for each in body.conditions:
        if isinstance(each, Aggregate) and (taken := variables_of(*template_of(each))):
            inside = {v for part in each.conditions for v in mentioned(part)}
            if taken <= each.shared & inside:
                name = min(map(str, taken))
                message = f"`{name}` is bound outside the aggregate, which so sees only that value"
                hint = f"To take in every `{name}`, give it another name inside, or `_` outside."
                yield warning(each.span, message, hint, name)


def _unjoined_negations(body: Body) -> Iterator[Problem]:
    """`not owns(U, K) and not revoked(K)`, where each `not` has a `K` of its own."""
    lone: dict[Variable, Not] = {}
    for each in body.conditions:
        if isinstance(each, Not):
            terms = [term for part in walk(each.conditions) for term in patterns_of(part)]
            counts = Counter(variable for term in terms for variable in variables(term))
            for variable, count in counts.items():
                is_named = not (variable.anonymous or variable.name.startswith("_"))
                if count == 1 and is_named and variable not in each.shared:
                    first = lone.setdefault(variable, each)
                    # With nothing from outside, it says that the relation is empty.
                    if each not in walk([first]) and not (each.shared and first.shared):
                        message = f"each `not` has a `{variable}` of its own, which can be anything"
                        hint = "Match a fact with it outside, or put both under one `not (…)`."
                        yield warning(each.span, message, hint, variable.name)


def _floundering(clause: WrittenClause, rules: Rules) -> Iterator[Problem]:
    """`p(X) :- not banned(X), user(X)`, as Datalog would allow."""
    seen: set[Variable] = set()
    early: set[Variable] = set()
    waiting = [clause.body]
    while waiting:
        goal = waiting.pop()
        key, used = key_of(goal), set(variables(goal))
        if key == (",", 2):
            waiting += args_of(goal)[::-1]
        elif key in _NEGATIVE:
            early |= used - seen
        elif key in rules.own and key not in rules.clauses and early & used:
            name = min(map(str, early & used))
            message = f"`{name}` is tested before the goal that gives it a value"
            hint = "Prolog takes goals in order. Put that goal first, or write `if` for `:-`."
            yield warning(clause.span, message, hint, name)
            return
        else:
            seen |= used
            early -= used
