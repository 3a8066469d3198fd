"""Range restriction (safety): which variables a condition needs, binds, and keeps local."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import replace
from functools import lru_cache

from thusly.core.errors import Error, did_you_mean
from thusly.core.source import Span
from thusly.core.terms import Pattern, Variable, args_of, key_of, variables
from thusly.syntax.analysis.meta_predicates import ALL_SOLUTIONS, META_PREDICATES
from thusly.syntax.conditions import (
    Aggregate,
    Between,
    Call,
    Compare,
    Condition,
    Evaluate,
    Function,
    Match,
    Member,
    Not,
    Or,
    Unify,
)
from thusly.syntax.foreign import PYTHON_WORDS


class UnboundError(Error):
    """A rule needs a variable that nothing binds."""


def variables_of(*patterns: Pattern) -> set[Variable]:
    found: set[Variable] = set()
    for pattern in patterns:
        # Compiling asks this very often, and mostly of patterns that need no walk.
        if type(pattern) is Variable:
            found.add(pattern)
        elif type(pattern) is not int and type(pattern) is not str:
            return set(variables(("", *patterns)))
    return found


def patterns_of(condition: Condition) -> tuple[Pattern, ...]:
    """The condition's own terms, without those of the conditions inside it."""
    match condition:
        case Match() | Call() | Function():
            return condition.args
        case Compare() | Unify():
            return condition.left, condition.right
        case Evaluate():
            return condition.target, condition.expression
        case Between():
            return condition.low, condition.high, condition.target
        case Member():
            position = (condition.position,) if condition.position else ()
            return condition.element, condition.items, *position
        case Aggregate():
            return (*template_of(condition), condition.result)
    return ()


def template_of(condition: Not | Aggregate) -> tuple[Pattern, ...]:
    """What an aggregate collects. A count and a `not` collect nothing."""
    return () if isinstance(condition, Not) or condition.template is None else (condition.template,)


def walk(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """Each condition and all those inside it, in written order."""
    for condition in conditions:
        yield condition
        if isinstance(condition, Not | Aggregate):
            yield from walk(condition.conditions)
        elif isinstance(condition, Or):
            for branch in condition.branches:
                yield from walk(branch)


def mentioned(condition: Condition) -> set[Variable]:
    """Every variable in the condition, local ones too."""
    return set(_mentioned(condition))


# Planning a join asks about each of its conditions many times.
@lru_cache(256)
def _mentioned(condition: Condition) -> frozenset[Variable]:
    terms = (term for part in walk([condition]) for term in patterns_of(part))
    return frozenset(variables_of(*terms))


def needs(condition: Condition, bound: AbstractSet[Variable]) -> set[Variable]:
    """The variables that must be bound, and are not yet, before the condition can be tried."""
    match condition:
        case Match() | Call():
            return set()
        case Unify():
            sides = (variables_of(condition.right) - bound, variables_of(condition.left) - bound)
            return min(sides, key=len)
        case Evaluate():
            return variables_of(condition.expression) - bound
        case Between():
            return variables_of(condition.low, condition.high) - bound
        case Member():
            return variables_of(condition.items) - bound
        case Not() | Aggregate():
            return set(condition.shared - bound)
        case Or():
            lacking: set[Variable] = set()
            for branch in condition.branches:
                after, stuck = settle(branch, bound)
                lacking |= condition.shared - after
                lacking.update(*(needs(part, after) for part in stuck))
            return lacking
    return mentioned(condition) - bound


def binds(condition: Condition) -> set[Variable]:
    """The variables that are bound once the condition has held."""
    match condition:
        case Call() if condition.key in ALL_SOLUTIONS:
            return _collected(condition)
        case Match() | Call() | Unify():
            return mentioned(condition)
        case Member():
            return variables_of(condition.element, condition.position or 0)
        case Evaluate() | Between():
            return variables_of(condition.target)
        case Aggregate():
            return variables_of(condition.result)
        case Or():
            return set(condition.shared)
    return set()


def _collected(call: Call) -> set[Variable]:
    """What `findall` and its kin bind: the results and, in `bagof`, the goal's free variables."""
    ((at, specifier),) = META_PREDICATES[call.key]
    results = variables_of(*call.args[at + 1 :])
    if specifier != "^":
        return results
    goal, local = call.args[at], variables_of(*call.args[:at])
    while key_of(goal) == ("^", 2):
        quantified, goal = args_of(goal)
        local |= variables_of(quantified)
    return (variables_of(goal) - local) | results


def bound_inside(condition: Condition) -> set[Variable]:
    """What it binds, and what any side of an `or` binds for itself."""
    if isinstance(condition, Or):
        return {v for branch in condition.branches for each in branch for v in bound_inside(each)}
    return binds(condition)


def always_bound(conditions: Iterable[Condition]) -> set[Variable]:
    """The variables that are bound whichever side of each `or` holds."""
    found: set[Variable] = set()
    for each in conditions:
        if not isinstance(each, Or):
            found |= binds(each)
        elif each.branches:
            found |= set.intersection(*map(always_bound, each.branches))
    return found


def settle(
    conditions: Sequence[Condition], bound: AbstractSet[Variable]
) -> tuple[set[Variable], list[Condition]]:
    """What is bound after all conditions that can be tried in some order, and those that cannot."""
    after, waiting = set(bound), list(conditions)
    while True:
        stuck = []
        for condition in waiting:
            if needs(condition, after):
                stuck.append(condition)
            else:
                after |= binds(condition)
        if len(stuck) in (0, len(waiting)):
            return after, stuck
        waiting = stuck


def scoped(conditions: Sequence[Condition], outer: AbstractSet[Variable]) -> tuple[Condition, ...]:
    """The conditions with `shared` filled in. `outer` are the variables that occur around them."""
    if not any(isinstance(each, Not | Or | Aggregate) for each in conditions):
        return tuple(conditions)
    exposed_in = Counter(variable for each in conditions for variable in _exposed(each))
    mentioned_in = Counter(variable for each in conditions for variable in mentioned(each))
    visible = outer | exposed_in.keys()
    result: list[Condition] = []
    for condition in conditions:
        if isinstance(condition, Or):
            shared = frozenset(
                each
                for each in mentioned(condition)
                if each in outer or (each in visible and mentioned_in[each] > 1)
            )
            branches = tuple(scoped(branch, shared) for branch in condition.branches)
            condition = replace(condition, branches=branches, shared=shared)
        elif isinstance(condition, Not | Aggregate):
            template = variables_of(*template_of(condition))
            shared = frozenset(template.union(*map(mentioned, condition.conditions)) & visible)
            inner = scoped(condition.conditions, shared | template)
            condition = replace(condition, conditions=inner, shared=shared)
        result.append(condition)
    return tuple(result)


def _exposed(condition: Condition) -> set[Variable]:
    """The variables that occur outside every `not` and aggregate."""
    if isinstance(condition, Or):
        return set().union(*(_exposed(each) for branch in condition.branches for each in branch))
    if isinstance(condition, Aggregate):
        return variables_of(condition.result)
    return variables_of(*patterns_of(condition))


def require_bound(conditions: Sequence[Condition], bound: AbstractSet[Variable]) -> set[Variable]:
    """What the conditions bind. It is an error if one needs a variable that nothing binds."""
    after, stuck = settle(conditions, bound)
    for condition in stuck:
        for branch in condition.branches if isinstance(condition, Or) else ():
            require_bound(branch, after)
        hint = None
        if isinstance(condition, Or):
            hint = "A variable that is used outside an `or` must be bound on each side of it."
        elif isinstance(condition, Not | Aggregate):
            hint = "A `not` or an aggregate cannot bind it for the rest: match a fact with it too."
        raise unbound(needs(condition, after), after, condition.span, hint)
    for condition in conditions:
        if isinstance(condition, Or):
            for branch in condition.branches:
                require_bound(branch, after)
        elif isinstance(condition, Not | Aggregate):
            inside = require_bound(condition.conditions, condition.shared)
            if lacking := variables_of(*template_of(condition)) - inside:
                raise unbound(lacking, inside, condition.span)
    return after


def unbound(
    lacking: Iterable[Variable], bound: Iterable[Variable], span: Span, hint: str | None = None
) -> Error:
    name = min(map(str, lacking))
    if name in PYTHON_WORDS:
        hint = f"With a capital it is a variable. Write `= {PYTHON_WORDS[name]}`."
    hint = hint or did_you_mean(name, map(str, bound))
    hint = hint or "Match a fact that holds it, or give it a value with `is` or `=`."
    return UnboundError(f"nothing binds the variable `{name}`", _place_of(name, span), hint)


def _place_of(name: str, span: Span) -> Span:
    found = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", span.text)
    return (
        Span(span.source, span.start + found.start(), span.start + found.end()) if found else span
    )
