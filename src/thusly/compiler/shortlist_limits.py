"""Limits on a shortlist: conditions that change their answer once along one key of a fact."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from typing import Any, NamedTuple

from thusly.compiler.matcher import matcher
from thusly.compiler.ranges import RangeBound, SortKey, key_name, range_of
from thusly.compiler.ranked_join_plan import varying_range
from thusly.core.terms import Variable
from thusly.syntax.analysis.binding import binds, mentioned, variables_of
from thusly.syntax.conditions import Compare, Condition, Match, Not
from thusly.syntax.model import Rules

_DIFFERENCES = ("\\=", "\\==", "=\\=")


class KeyLimit(NamedTuple):
    """A condition that holds for all keys above some key if it `is_lower`, or else all below.

    In "no other row is later", `otherness` is the test that excuses the row itself.
    """

    condition: Condition
    key: SortKey
    is_lower: bool
    otherness: Compare | None = None


def limits_of(
    rules: Rules, fact: Match, rest: Sequence[Condition], known: AbstractSet[Variable]
) -> tuple[KeyLimit, ...]:
    """The limits on one key of the fact: that of a `not`, or else a comparison on one side."""
    absences = (_of_absence(rules, fact, each, known) for each in rest if isinstance(each, Not))
    found = list(filter(None, absences))
    compared = varying_range(rules, fact, known, rest)
    bounds = [each for each in compared.bounds if variables_of(each.value)] if compared else []
    if found or len(bounds) == 1:
        found += [_of_bound(each) for each in bounds if each.key.unless is None]
    return tuple(each for each in found if key_name(each.key, fact) == key_name(found[0].key, fact))


def limit_test(rules: Rules, limit: KeyLimit, given: Sequence[Variable]) -> Callable[..., bool]:
    """`f(relations, solver, budget, *given)`, which is false only where the limit is not met."""
    absence, otherness = limit.condition, limit.otherness
    if otherness is None or not isinstance(absence, Not):
        holds = matcher(rules, [absence], given, (), indexed=True)
        return lambda *arguments: next(holds(*arguments), None) is not None
    inner = [each for each in absence.conditions if each is not otherness]
    # A seed may have bound a variable that is local here.
    places = [at for at, each in enumerate(given, 3) if each in absence.shared]
    shared = [each for each in given if each in absence.shared]
    names = list(mentioned(otherness) - absence.shared)
    blockers = matcher(rules, inner, shared, names, indexed=True)

    def has_one_blocker_at_most(*arguments: Any) -> bool:
        found: Iterator[Any] = blockers(*arguments[:3], *[arguments[at] for at in places])
        if otherness.operator == "=\\=":
            found = (cells for cells in found if type(cells[0]) is int)
        first = next(found, None)
        return all(each == first for each in found)

    return has_one_blocker_at_most


def _of_bound(bound: RangeBound) -> KeyLimit:
    operator = "@" * bound.key.is_term + bound.operator
    test = bound.test or Compare(operator, bound.key.pattern, bound.value, bound.condition.span)
    return KeyLimit(test, bound.key, bound.operator[0] == ">")


def _of_absence(
    rules: Rules, fact: Match, absence: Not, known: AbstractSet[Variable]
) -> KeyLimit | None:
    """A `not` such as "no row is later", which sees the fact through one comparison alone."""
    own = absence.shared - known
    readers = [each for each in absence.conditions if mentioned(each) & own]
    inner = next((each for each in absence.conditions if isinstance(each, Match)), None)
    if inner is None or not own <= binds(fact):
        return None
    otherness = _otherness(readers, binds(inner) - absence.shared)
    readers = [each for each in readers if each is not otherness]
    if len(readers) != 1 or not isinstance(readers[0], Compare):
        return None
    limits = range_of(rules, fact, (absence.shared - own) | binds(inner), readers)
    if not (limits and len(limits.bounds) == 1 and limits.answers(readers[0])):
        return None
    (bound,) = limits.bounds
    if bound.key.unless is None and mentioned(readers[0]) & own <= variables_of(bound.key.pattern):
        return KeyLimit(absence, bound.key, bound.operator[0] != ">", otherness)
    return None


def _otherness(tests: Sequence[Condition], local: AbstractSet[Variable]) -> Compare | None:
    for each in tests:
        if isinstance(each, Compare) and each.operator in _DIFFERENCES:
            is_of_variables = type(each.left) is type(each.right) is Variable
            if is_of_variables and len(mentioned(each) & local) == 1:
                return each
    return None
