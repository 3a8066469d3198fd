"""Negations rewritten so that each is one look-up in an index.

"No row is better, or as good and earlier" becomes "no row is better" and "no row that is as good is
earlier". An equality moves into the fact, where it selects a bucket of the index.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from thusly.core.terms import Variable
from thusly.syntax.analysis.binding import mentioned, scoped
from thusly.syntax.conditions import Compare, Condition, Match, Not, Or, Unify
from thusly.syntax.model import Rules

_STRICT = ("<", ">", "@<", "@>")
_EQUAL_IF_SAME_SIZE = ("int", "decimal", "date")


def as_lookups(rules: Rules, conditions: Sequence[Condition]) -> tuple[Condition, ...]:
    """The same conditions, each `not` among which must have one fact at most."""
    rewritten: list[Condition] = []
    for each in conditions:
        if isinstance(each, Not) and len(each.conditions) > 1 and _facts(each.conditions):
            types = _types(rules, _facts([*conditions, *each.conditions]))
            rewritten += (_with_equalities_in_fact(case, types) for case in _cases(each))
        else:
            rewritten.append(each)
    return tuple(rewritten)


def _cases(absence: Not) -> Iterator[Not]:
    """A `not` for each side of an `or`, if no two can hold together and so none guards another."""
    for at, each in enumerate(absence.conditions):
        if not isinstance(each, Or) or len(each.branches) < 2:
            continue
        if all(_excludes(a, b) or _excludes(b, a) for a, b in combinations(each.branches, 2)):
            before, after = absence.conditions[:at], absence.conditions[at + 1 :]
            for branch in each.branches:
                yield from _cases(_holding(absence, [*before, *branch, *after]))
            return
    yield absence


def _excludes(one: Sequence[Condition], other: Sequence[Condition]) -> bool:
    """Whether one has two values differ that the other has equal."""
    equal = [{*sides} for each in other if (sides := _equated(each))]
    return any(
        isinstance(each, Compare)
        and each.operator in _STRICT
        and type(each.left) is type(each.right) is Variable
        and {each.left, each.right} in equal
        for each in one
    )


def _equated(test: Condition) -> tuple[Variable, Variable] | None:
    if isinstance(test, Unify) or (isinstance(test, Compare) and test.operator in ("==", "=:=")):
        left, right = test.left, test.right
        if type(left) is Variable and type(right) is Variable:
            return left, right
    return None


def _with_equalities_in_fact(absence: Not, types: dict[Variable, str]) -> Not:
    """`not (job(U) and U = T)` as `not job(T)`."""
    for test in absence.conditions:
        if not (sides := _equated(test)):
            continue
        (fact,) = _facts(absence.conditions)
        local, given = sides if sides[1] in absence.shared else sides[::-1]
        if local in absence.shared or given not in absence.shared or local not in fact.args:
            continue
        is_by_size = isinstance(test, Compare) and test.operator == "=:="
        if is_by_size and (local not in types or types[local] != types.get(given)):
            continue
        moved = replace(fact, args=tuple(given if arg == local else arg for arg in fact.args))
        rest = [moved if each is fact else each for each in absence.conditions if each is not test]
        if not any(local in mentioned(each) for each in rest):
            return _with_equalities_in_fact(_holding(absence, rest), types)
    return absence


def _holding(absence: Not, conditions: Sequence[Condition]) -> Not:
    shared = absence.shared & set[Variable]().union(*map(mentioned, conditions))
    return Not(scoped(conditions, shared), shared, absence.span)


def _facts(conditions: Iterable[Condition]) -> list[Match]:
    return [each for each in conditions if isinstance(each, Match)]


def _types(rules: Rules, facts: Iterable[Match]) -> dict[Variable, str]:
    """The variables that records give a type in which values of the same size are the same."""
    return {
        arg: kind
        for fact in facts
        if (record := rules.records.get(fact.key))
        for arg, kind, is_optional in zip(fact.args, record.types, record.optional, strict=True)
        if type(arg) is Variable and kind in _EQUAL_IF_SAME_SIZE and not is_optional
    }
