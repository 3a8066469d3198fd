"""Chances as numbers, checked."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import fsum
from typing import Any

from thusly.core.arithmetic import evaluate
from thusly.core.errors import Error, Problem
from thusly.core.source import Span
from thusly.core.terms import Boxed, Term, indicator, variables
from thusly.core.writer import write_term
from thusly.syntax import Rules
from thusly.syntax.analysis.goals import called
from thusly.syntax.unsupported import SUBQUERIES

# Written chances such as 0.333333333334 may pass 1 by this much.
_SLACK = 1e-9


def number(chance: Term, span: Span | None, functions: Mapping[str, Callable[..., Any]]) -> Any:
    if variables(chance):
        hint = "Bind it in the rule's body, as in `P::likes(X) :- rating(X, P).`"
        raise Error("this chance is an unbound variable", span, hint)
    try:
        value = evaluate(chance, functions)
        value >= 0  # noqa: B015 (a date is no number either)
    except (Error, TypeError, ArithmeticError):
        shown = write_term(chance, quoted=True, max_depth=8)
        hint = "A chance is a number from 0 to 1, or an expression that gives one."
        raise Error(f"the chance `{shown}` is not a number", span, hint) from None
    return value


def weights_of(
    chances: Sequence[Term], span: Span | None, functions: Mapping[str, Callable[..., Any]]
) -> tuple[float, ...]:
    """The chance of each head and then, if any is left, that of none."""
    weights = []
    for chance in chances:
        value = number(chance, span, functions)
        if not 0 <= value <= 1:
            hint = f"For {value}%, write {value / 100:g}." if 1 < value <= 100 else None
            shown = write_term(chance, quoted=True, max_depth=8)
            raise Error(f"the chance `{shown}` is not between 0 and 1", span, hint)
        weights.append(float(value))
    rest = -fsum([*weights, -1.0])
    if rest < -_SLACK:
        hint = "At most one alternative holds. Write independent chances as separate statements."
        raise Error(f"these chances sum to {1 - rest:.10g}, which is more than 1", span, hint)
    # Nine ninths leave nothing, although as floats they leave a trace.
    if rest <= (len(weights) > 1) * sys.float_info.epsilon:
        return tuple(weights)
    return (*weights, rest)


def check_chances(rules: Rules) -> None:
    """Refuse what is wrong as it is written, whatever its variables become."""
    problems = list(_subqueries(rules))
    sound: set[tuple[Term, ...]] = set()
    for chance in rules.chances:
        written = tuple([each for each, _ in chance.choices])
        is_numbers = all(type(each) is Boxed for each in written)
        if is_numbers and written in sound:
            continue
        try:
            weights_of([e for e in written if not variables(e)], chance.span, rules.functions)
        except Error as error:
            problems += error.problems
        else:
            if is_numbers:
                sound.add(written)
    if problems:
        raise Error.of(problems)


def _subqueries(rules: Rules) -> Iterator[Problem]:
    lacking = SUBQUERIES.difference(
        rules.clauses, rules.declared, rules.definitions, rules.uncertain
    )
    bodies = [(each.body, each.span) for each in rules.chances]
    bodies += [(each.body, each.span) for group in rules.clauses.values() for each in group]
    for body, span in bodies if "subquery" not in rules.functions else ():
        for key in sorted(lacking.intersection(called(body))) if body != "true" else ():
            hint = "Ask for those odds separately, and tell the result as a fact."
            yield Problem.at(span, f"ProbLog's `{indicator(key)}` is not provided", hint)
