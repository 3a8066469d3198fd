"""Plans for a ranked join that starts again and again, as when each firing changes a counter.

The rule's conditions fall into parts. The context is the seed and the facts that have just one row
to offer. The core is the facts that decide the rank, whose matches are worth keeping in order.
Partners depend on the core alone. Limits compare one key of the core with the context.
"""

from __future__ import annotations

from collections.abc import Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from thusly.compiler.join_order import outer_variables
from thusly.compiler.patterns import is_small
from thusly.compiler.ranges import (
    KeyLimit,
    RangeBound,
    key_name,
    limits_of_absences,
)
from thusly.compiler.ranked_join_plan import branches, has_age, linked_to, varying_range
from thusly.core.arithmetic import IMPURE
from thusly.core.terms import Pattern, Variable, args_of, key_of, map_leaves
from thusly.syntax.analysis.binding import binds, needs, settle, variables_of
from thusly.syntax.conditions import Between, Compare, Condition, Evaluate, Match
from thusly.syntax.model import Rules

_EXACT_DIGITS = 12


@dataclass(frozen=True, slots=True)
class Core:
    """The facts whose matches are kept, and how they are ranked and thinned out.

    They go by descending `weight`, which is the priority without terms that the context adds to
    it; then by their ages; then by the values of `loose`. `offsets` are those terms' variables.
    """

    facts: tuple[Match, ...]
    weight: Pattern | None
    offsets: frozenset[Variable]
    loose: tuple[Variable, ...]
    partners: tuple[Condition, ...]
    limits: tuple[KeyLimit, ...]


def context_of(
    ordered: Sequence[Condition], seed: Match | None, single: AbstractSet[Match]
) -> tuple[list[Condition], set[Variable]]:
    """The conditions that hold in one way at most, given the seed, and all that is then known."""
    known = set[Variable]().union(*map(binds, single), binds(seed) if seed else ())
    found: set[Condition] = set(single)
    while due := [
        each
        for each in ordered
        if not (each in found or needs(each, known) or branches(each, known))
    ]:
        found.update(due)
        known.update(*map(binds, due))
    return [each for each in ordered if each in found], known


def core_of(
    rules: Rules,
    rest: Sequence[Condition],
    known: AbstractSet[Variable],
    priority: Pattern,
    tie_breakers: Sequence[Variable],
) -> Core | None:
    """The core of the conditions that the context leaves, unless they rank in no lasting order."""
    facts = [each for each in rest if isinstance(each, Match)]
    aged = [each for each in facts if has_age(rules, each)]
    weight, offsets = _without_offsets(_expanded(priority, rest, known), known)
    needed = [
        next((fact for fact in (*aged, *facts) if each in binds(fact)), None)
        for each in variables_of(weight) - known
    ]
    if not facts or None in needed or not (is_small(weight) and _is_pure(weight)):
        return None
    # Ages rank in written order and ahead of values, so a fact brings all that outrank it.
    by_rank = aged + [each for each in facts if each not in aged and each in (needed or facts)]
    size = max((by_rank.index(each) + 1 for each in needed if each), default=1)
    chosen = by_rank[:size]
    bound = set[Variable]().union(*map(binds, chosen))
    if len(linked_to(chosen[0], chosen, known)) < size:
        return None
    if needed and not variables_of(weight) <= bound:
        return None
    fixed = known | set[Variable]().union(*map(binds, chosen[: len(aged)]))
    loose = tuple(each for each in tie_breakers if each in bound - fixed)
    unranked = [v for v in tie_breakers if v not in fixed and (v in loose or v is not priority)]
    if tuple(unranked[: len(loose)]) != loose:
        return None
    limits = next(filter(None, (_limits(rules, each, rest, known) for each in chosen)), ())
    if not needed and not limits and varying_range(rules, chosen[0], known, rest):
        return None  # An ordered index serves a narrow window better.
    partners = _partners(chosen, rest, known - bound, bound, limits)
    if not needed:
        return Core(tuple(chosen), None, frozenset(), loose, partners, limits)
    return Core(tuple(chosen), weight, frozenset(offsets), loose, partners, limits)


def adds_exactly(number: Any) -> bool:
    """Whether a few such numbers add up without rounding, which could make priorities tie."""
    if type(number) is Decimal and number.is_finite():
        exponent = number.as_tuple().exponent
        return number.adjusted() <= _EXACT_DIGITS and int(exponent) >= -_EXACT_DIGITS
    return type(number) is int and abs(number) < 10 ** (_EXACT_DIGITS + 1)


def _expanded(
    priority: Pattern, rest: Sequence[Condition], known: AbstractSet[Variable]
) -> Pattern:
    """The priority, with the expressions that `is` gives in place of their names."""
    matched = set(known).union(*(binds(each) for each in rest if isinstance(each, Match)))
    named: dict[Variable, Pattern] = {}

    def spelt_out(expression: Pattern) -> Pattern:
        return map_leaves(expression, lambda leaf: named.get(leaf, leaf))

    for each in rest:
        if isinstance(each, Evaluate) and type(each.target) is Variable:
            value = spelt_out(each.expression)
            if each.target not in matched and is_small(value):
                named.setdefault(each.target, value)
    return spelt_out(priority)


def _without_offsets(
    priority: Pattern, known: AbstractSet[Variable]
) -> tuple[Pattern, set[Variable]]:
    """What is left to rank by in `Now - Arrived` or `Total + Bonus`, and the variables left out."""
    offsets: set[Variable] = set()
    sign = 1
    while True:
        match priority:
            case ("+" | "-", part, Variable() as offset) if offset in known:
                priority = part
            case ("+" | "-" as operator, Variable() as offset, part) if offset in known:
                priority, sign = part, sign if operator == "+" else -sign
            case _:
                return priority if sign > 0 else ("-", priority), offsets
        offsets.add(offset)


def _is_pure(expression: Pattern) -> bool:
    if type(expression) not in (str, tuple):
        return True
    return key_of(expression) not in IMPURE and all(map(_is_pure, args_of(expression)))


def _partners(
    core: Sequence[Match],
    rest: Sequence[Condition],
    context: AbstractSet[Variable],
    bound: AbstractSet[Variable],
    limits: Sequence[KeyLimit],
) -> tuple[Condition, ...]:
    taken = {*core, *(each.condition for each in limits)}
    apart = [
        each
        for each in rest
        if each not in taken
        and context.isdisjoint(outer_variables(each))
        and not isinstance(each, Between)
    ]
    _, stuck = settle(apart, bound)
    linked = linked_to(core[0], [*core, *(each for each in apart if each not in stuck)], set())
    return tuple(linked[len(core) :])


def _limits(
    rules: Rules, fact: Match, rest: Sequence[Condition], known: AbstractSet[Variable]
) -> tuple[KeyLimit, ...]:
    """The limits on one key of the fact: that of a `not`, or else a comparison on one side."""
    found = list(limits_of_absences(rules, fact, rest, known))
    compared = varying_range(rules, fact, known, rest)
    bounds = [each for each in compared.bounds if variables_of(each.value)] if compared else []
    if found or len(bounds) == 1:
        found += [_as_limit(each) for each in bounds if each.key.unless is None]
    return tuple(each for each in found if key_name(each.key, fact) == key_name(found[0].key, fact))


def _as_limit(bound: RangeBound) -> KeyLimit:
    operator = "@" * bound.key.is_term + bound.operator
    test = bound.test or Compare(operator, bound.key.pattern, bound.value, bound.condition.span)
    return KeyLimit(test, bound.key, bound.operator[0] == ">")
