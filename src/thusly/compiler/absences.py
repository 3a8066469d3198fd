"""Negations that change their answer once along one key of a fact, as "no row is later" does.

A search can then bisect for that place, and need not try each row.
"""

from __future__ import annotations

from collections.abc import Sequence
from collections.abc import Set as AbstractSet
from dataclasses import replace
from typing import NamedTuple

from thusly.compiler.range_bounds import RangeBound, renamed
from thusly.compiler.ranges import Range, range_of
from thusly.core.terms import Variable
from thusly.syntax.analysis.binding import binds, mentioned, variables_of, walk
from thusly.syntax.conditions import Aggregate, Call, Compare, Condition, Function, Match, Not, Or
from thusly.syntax.model import Rules

_DIFFERENCES = ("\\=", "\\==", "=\\=")


class Blocking(NamedTuple):
    """A `not` that fails for all rows of a fact beyond some key, and for none before it.

    `bound` has the rows that one row inside rules out. The `not` that this was made from fails
    wherever this does, and perhaps for a few more rows.
    """

    absence: Not
    bound: RangeBound


def blocking(
    rules: Rules, fact: Match, known: AbstractSet[Variable], absence: Not
) -> Blocking | None:
    """The `not`, if it sees the fact through one comparison, but for ties and the row itself."""
    own = absence.shared - known
    readers = [each for each in absence.conditions if mentioned(each) & own]
    matches = [each for each in absence.conditions if isinstance(each, Match)]
    if not matches or not own <= binds(fact):
        return None
    local = set[Variable]().union(*map(binds, matches)) - absence.shared
    otherness = next((each for each in readers if _is_otherness(each, local)), None)
    deciding = [each for each in readers if each is not otherness]
    if len(deciding) != 1 or not isinstance(test := without_tie_break(deciding[0]), Compare):
        return None
    limits = range_of(rules, fact, (absence.shared - own) | local, [test])
    if not (limits and len(limits.bounds) == 1 and limits.answers(test)):
        return None
    (bound,) = limits.bounds
    if bound.key.unless or not mentioned(test) & own <= variables_of(bound.key.pattern):
        return None
    if readers == [test]:
        return Blocking(absence, bound)
    inside = [test if c is deciding[0] else c for c in absence.conditions if c is not otherness]
    if isinstance(otherness, Compare) and not (inside := _twice(inside, absence, otherness)):
        return None
    shared = absence.shared & set[Variable]().union(*map(mentioned, inside))
    return Blocking(Not(tuple(inside), shared, absence.span), bound)


def _is_otherness(test: Condition, local: AbstractSet[Variable]) -> bool:
    return (
        isinstance(test, Compare)
        and test.operator in _DIFFERENCES
        and type(test.left) is type(test.right) is Variable
        and len(mentioned(test) & local) == 1
    )


def without_tie_break(test: Condition) -> Condition:
    """The branch of an `or` that is one comparison, as `U > T` is beside `U = T and K < J`."""
    alone = [each[0] for each in test.branches if len(each) == 1] if isinstance(test, Or) else []
    return alone[0] if len(alone) == 1 else test


def _twice(conditions: list[Condition], absence: Not, otherness: Compare) -> list[Condition]:
    """That two different rows meet the conditions, so that one of them is "another"."""
    (name,) = mentioned(otherness) - absence.shared
    copies, new = _with_new_locals(conditions, absence.shared)
    return copies and [*conditions, *copies, replace(otherness, left=name, right=new[name])]


def no_better_row(aggregate: Aggregate) -> Not | None:
    """That no row beats the one in the variables of a `min` or `max`, without which it is idle."""
    if aggregate.function not in ("min", "max") or (value := aggregate.template) is None:
        return None
    copies, new = _with_new_locals(aggregate.conditions, aggregate.shared)
    operator = "<" if aggregate.function == "min" else ">"
    beats = Compare(operator, renamed(value, new), value, aggregate.span)
    shared = aggregate.shared | variables_of(value)
    return Not((*copies, beats), shared, aggregate.span) if copies else None


def _with_new_locals(
    conditions: Sequence[Condition], shared: AbstractSet[Variable]
) -> tuple[list[Condition], dict[Variable, Variable]]:
    """Copies of the conditions, if all are matches and comparisons, and the new names."""
    local = set[Variable]().union(*map(mentioned, conditions)) - shared
    new = {each: Variable(f"{each.name}#again") for each in local}
    copies: list[Condition] = []
    for each in conditions:
        if isinstance(each, Match):
            copies.append(replace(each, args=tuple([renamed(arg, new) for arg in each.args])))
        elif isinstance(each, Compare):
            left, right = renamed(each.left, new), renamed(each.right, new)
            copies.append(replace(each, left=left, right=right))
        else:
            return [], new
    return copies, new


def closing_absence(
    rules: Rules,
    match: Match,
    known: AbstractSet[Variable],
    limits: Range,
    later: Sequence[Condition],
) -> Not | None:
    """A `not` that sets the limit which a range lacks, as "no row lies between" does."""
    bound, *others = limits.bounds
    for each in () if others else later:
        if not isinstance(each, Not) or any(isinstance(c, Call | Function) for c in walk([each])):
            continue
        found = blocking(rules, match, known, each)
        if found and (found.bound.key, found.bound.is_lower) == (bound.key, bound.is_lower):
            return found.absence
    return None
