"""Chances as numbers, checked."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from math import fsum
from typing import Any

from thusly.core.arithmetic import evaluate
from thusly.core.errors import Error, Problem
from thusly.core.numerals import decimal_of
from thusly.core.source import Span
from thusly.core.terms import Boxed, TermOrPattern, indicator, variables
from thusly.core.writer import write_term
from thusly.syntax import Rules
from thusly.syntax.analysis.goals import called
from thusly.syntax.unsupported import SUBQUERIES

# Written chances such as 0.333333333334 may pass 1 by this much.
_SLACK = 1e-9
# Published tables round each figure, so their rows may pass 1 by more. They are scaled down.
_FEWEST_DECIMALS = 2


def number(
    chance: TermOrPattern, span: Span | None, functions: Mapping[str, Callable[..., Any]]
) -> Any:
    if type(chance) is Boxed and chance[0] is float:
        return chance[1]
    if type(chance) is tuple and chance[0] == "/" and [*map(type, chance)] == [str, int, int]:
        with suppress(ArithmeticError):
            return chance[1] / chance[2]
    if variables(chance):
        hint = "Bind it in the rule's body, as in `P::likes(X) :- rating(X, P).`"
        raise Error("this chance is an unbound variable", span, hint)
    try:
        value: Any = evaluate(chance, functions)
        value >= 0  # noqa: B015 (a date is no number either)
    except (Error, TypeError, ArithmeticError):
        shown = write_term(chance, quoted=True, max_depth=8)
        hint = "A chance is a number from 0 to 1, or an expression that gives one."
        raise Error(f"the chance `{shown}` is not a number", span, hint) from None
    return value


def weights_of(
    chances: Sequence[TermOrPattern], span: Span | None, functions: Mapping[str, Callable[..., Any]]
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
    if rest < -_SLACK and -rest <= _rounding(weights):
        return tuple([weight / (1 - rest) for weight in weights])
    if rest < -_SLACK:
        hint = "At most one alternative holds. Write independent chances as separate statements."
        raise Error(f"these chances sum to {1 - rest:.10g}, which is more than 1", span, hint)
    # Nine ninths leave nothing, although as floats they leave a trace.
    if rest <= (len(weights) > 1) * sys.float_info.epsilon:
        return tuple(weights)
    return (*weights, rest)


def _rounding(weights: Sequence[float]) -> float:
    """The most that rounding to the decimals of the longest figure can have added to the sum."""
    decimals = max(-int(decimal_of(weight).as_tuple().exponent) for weight in weights)
    return sum(map(bool, weights)) * 10.0**-decimals / 2 if decimals >= _FEWEST_DECIMALS else 0.0


def check_chances(rules: Rules) -> list[Problem]:
    """Refuse what is wrong as it is written, whatever its variables become. Gives the warnings."""
    problems = list(_subqueries(rules))
    rounded: list[tuple[Span, float]] = []
    sound: set[tuple[TermOrPattern, ...]] = set()
    for chance in rules.chances:
        written = tuple([each for each, _ in chance.choices])
        is_numbers = all(type(each) is Boxed for each in written)
        if is_numbers and written in sound:
            continue
        known = written if is_numbers else [each for each in written if not variables(each)]
        try:
            weights = weights_of(known, chance.span, rules.functions)
        except Error as error:
            problems += error.problems
            continue
        if len(weights) == len(known) > 1:
            total = fsum([float(number(each, chance.span, rules.functions)) for each in known])
            if total > 1 + _SLACK:
                rounded.append((chance.span, total))
        if is_numbers:
            sound.add(written)
    if problems:
        raise Error.of(problems)
    return [_rounding_warning(*rounded[0], len(rounded) - 1)] if rounded else []


def _rounding_warning(span: Span, total: float, others: int) -> Problem:
    message = f"these chances sum to {total:.10g}, which is taken for rounding and scaled to 1"
    if others:
        message += f"; so are those of {others:,} more"
    hint = "Write them exactly, as in `1/6`, to be rid of this warning."
    return Problem.at(span, message, hint, severity="warning")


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
