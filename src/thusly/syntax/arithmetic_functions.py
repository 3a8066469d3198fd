"""`:- arithmetic_function(f/N)`: a use of `f` in arithmetic becomes a call of the predicate f/N+1.

As in SWI-Prolog's `library(arithmetic)`, this is done to the text, and not to terms at run time.
"""

from __future__ import annotations

from collections.abc import Collection
from itertools import count

from thusly.core.terms import Compound, Key, Pattern, Variable, args_of, arguments, fold, key_of
from thusly.syntax.analysis.meta_predicates import GOAL_ARGUMENTS
from thusly.syntax.conditions import NUMERIC_TESTS

_EVALUATING = frozenset((name, 2) for name in ("is", *NUMERIC_TESTS))


def with_function_calls(body: Pattern, functions: Collection[Key]) -> Pattern:
    """The goal, with a call before each piece of arithmetic for every function that it uses."""
    if not functions:
        return body
    numbers = count()
    calls: list[Pattern] = []

    def value_of(arg: Pattern) -> Pattern:
        if type(arg) not in (tuple, str):
            return arg
        calls.append(("is", value := Variable(f"F#{next(numbers)}"), arg))
        return value

    def applied(term: Pattern, args: list[Pattern]) -> Pattern:
        if key_of(term) not in functions:
            return (key_of(term)[0], *args) if args else term
        result = Variable(f"F#{next(numbers)}")
        calls.append((key_of(term)[0], *map(value_of, args), result))
        return result

    def rewritten(goal: Pattern) -> Pattern:
        if type(goal) is not tuple or key_of(goal) not in _EVALUATING:
            return goal
        first = 2 if goal[0] == "is" else 1
        sides = [fold(side, arguments, lambda x: applied(x, []), applied) for side in goal[first:]]
        goal = (*goal[:first], *sides)
        while calls:
            goal = (",", calls.pop(), goal)
        return goal

    def inner(goal: Pattern) -> list[Pattern] | None:
        return [args_of(goal)[at] for at in GOAL_ARGUMENTS.get(key_of(goal), ())] or None

    def rebuilt(goal: Compound, goals: list[Pattern]) -> Pattern:
        changed = dict(zip(GOAL_ARGUMENTS[key_of(goal)], goals, strict=True))
        return (goal[0], *[changed.get(at, arg) for at, arg in enumerate(goal[1:])])

    result: Pattern = fold(body, inner, rewritten, rebuilt)
    return result
