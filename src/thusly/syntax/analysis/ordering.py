"""A safe order for conditions (sideways information passing), whatever order they were written in.

Each waits until its variables are bound, and one that can raise an error waits for its guards.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from thusly.core.errors import Error
from thusly.core.terms import NIL, Pattern, Variable, args_of, key_of, split_list
from thusly.syntax.analysis.binding import binds, mentioned, needs, patterns_of, walk
from thusly.syntax.analysis.modes import TYPE_TESTS
from thusly.syntax.conditions import (
    NUMERIC_TESTS,
    TERM_TESTS,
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

_TOTAL = {("+", 2), ("-", 2), ("*", 2), ("-", 1), ("abs", 1), ("min", 2), ("max", 2)}
"""Functions that have a value for any numbers."""


def order(conditions: Sequence[Condition], bound: Iterable[Variable] = ()) -> tuple[Condition, ...]:
    """The conditions as written, except that each waits for its variables and its guards.

    Facts keep their written order. A Prolog goal also waits for whatever else can bind its
    variables, as it may need any of them. Nested conditions are left as they are.
    """
    known = set(bound)
    waiting = list(conditions)
    guards = [each for each in waiting if _is_guard(each) or _is_plain_comparison(each)]
    ordered = []
    while waiting:
        chosen = next(_due(waiting, known), None)
        if chosen is None:
            names = sorted(str(variable) for variable in needs(waiting[0], known))
            raise Error(f"nothing binds `{names[0]}`", waiting[0].span)
        while guard := _guard_of(chosen, guards, waiting, known):
            chosen = guard
        if chosen in guards:
            guards.remove(chosen)
        waiting.remove(chosen)
        ordered.append(chosen)
        known.update(binds(chosen))
    return tuple(ordered)


def can_raise(condition: Condition) -> bool:
    return any(
        isinstance(part, Call | Function | Evaluate | Between | Aggregate)
        or (isinstance(part, Compare) and part.operator not in TERM_TESTS)
        or (isinstance(part, Member) and split_list(part.items)[1] != NIL)
        for part in walk([condition])
    )


def _due(waiting: Sequence[Condition], known: set[Variable]) -> Iterator[Condition]:
    """Those that can be tried now. Goals whose inputs another could yet bind come last."""
    early = []
    for each in waiting:
        if _is_due(each, waiting, known):
            lacking = _lacking_inputs(each, known)
            if lacking and any(other is not each and lacking & binds(other) for other in waiting):
                early.append(each)
            else:
                yield each
    yield from early


def _is_due(condition: Condition, waiting: Collection[Condition], known: set[Variable]) -> bool:
    if needs(condition, known):
        return False
    if not _binds_by_prolog(condition):
        return True
    unbound = binds(condition) - known
    return not unbound or not any(
        not (_binds_by_prolog(other) or unbound.isdisjoint(binds(other)) or needs(other, known))
        for other in waiting
    )


def _binds_by_prolog(condition: Condition) -> bool:
    if isinstance(condition, Or):
        return any(_binds_by_prolog(each) for branch in condition.branches for each in branch)
    return isinstance(condition, Call)


def _lacking_inputs(condition: Condition, known: set[Variable]) -> set[Variable]:
    lacking: set[Variable] = set()
    if isinstance(condition, Call) and not any(each <= known for each in condition.inputs):
        lacking.update(*condition.inputs)
    for branch in condition.branches if isinstance(condition, Or) else ():
        for each in branch:
            if wanted := _lacking_inputs(each, known):
                lacking |= wanted.difference(*(binds(o) for o in branch if o is not each))
    return lacking - known


def _guard_of(
    condition: Condition, guards: list[Condition], waiting: list[Condition], known: set[Variable]
) -> Condition | None:
    """A test that can be made now, and may spare the condition a value that it would refuse."""
    if not guards or _is_guard(condition) or not can_raise(condition):
        return None
    if isinstance(condition, Call) and not condition.inputs:
        return None  # It refuses nothing that is known of, and may be there for its effect.
    is_partial = isinstance(condition, Compare | Evaluate) and not _is_total(condition)
    operands = needs(condition, set()) if is_partial else set()
    for guard in guards:
        if isinstance(guard, Compare) and guard.operator in NUMERIC_TESTS:
            # It can raise an error itself, but only on values that the condition would raise on.
            if is_partial and mentioned(guard) <= operands:
                return guard
        elif needs(guard, known) or not binds(guard) <= known:
            continue
        elif not isinstance(guard, Match) or guard is next(filter(_is_match, waiting)):
            return guard
    return None


def _is_match(condition: Condition) -> bool:
    return isinstance(condition, Match)


def _is_guard(condition: Condition) -> bool:
    """Whether, once its variables are bound, it is cheap and can raise no error."""
    return all(map(_is_harmless, walk([condition])))


def _is_harmless(part: Condition) -> bool:
    match part:
        case Match():
            return part.is_told
        case Compare():
            return part.operator in TERM_TESTS
        case Member():
            return split_list(part.items)[1] == NIL
        case Call(key=("member" | "memberchk", 2)):
            return split_list(part.args[1])[1] == NIL
        case Call():
            return part.key in TYPE_TESTS
    return isinstance(part, Unify | Not | Or)


def _is_plain_comparison(condition: Condition) -> bool:
    is_numeric = isinstance(condition, Compare) and condition.operator in NUMERIC_TESTS
    return is_numeric and _is_total(condition)


def _is_total(condition: Condition) -> bool:
    waiting: list[Pattern] = list(patterns_of(condition))
    while waiting:
        if type(part := waiting.pop()) is tuple:
            if key_of(part) not in _TOTAL:
                return False
            waiting += args_of(part)
    return True
