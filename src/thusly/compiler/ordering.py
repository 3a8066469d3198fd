"""The order in which conditions are tried."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from thusly.core.errors import Error
from thusly.core.terms import Variable
from thusly.syntax.binding import binds, mentioned, needs
from thusly.syntax.conditions import Call, Condition


def order(conditions: Sequence[Condition], bound: Iterable[Variable] = ()) -> tuple[Condition, ...]:
    """The conditions as written, except that each waits until its variables are bound.

    Facts keep their written order. A Prolog goal also waits for whatever else can bind its
    variables, as nothing says which of them it needs. Nested conditions are left as they are.
    """
    known = set(bound)
    waiting = list(conditions)
    ordered = []
    while waiting:
        chosen = next((each for each in waiting if _is_due(each, waiting, known)), None)
        if chosen is None:
            names = sorted(str(variable) for variable in needs(waiting[0], known))
            raise Error(f"nothing binds `{names[0]}`", waiting[0].span)
        waiting.remove(chosen)
        ordered.append(chosen)
        known.update(binds(chosen))
    return tuple(ordered)


def _is_due(condition: Condition, waiting: Collection[Condition], known: set[Variable]) -> bool:
    if needs(condition, known):
        return False
    if type(condition) is not Call:
        return True
    unbound = set(mentioned(condition)) - known
    return not unbound or not any(
        type(other) is not Call and not unbound.isdisjoint(binds(other)) and not needs(other, known)
        for other in waiting
    )
