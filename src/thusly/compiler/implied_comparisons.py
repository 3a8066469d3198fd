"""Predicate inference: comparisons that conditions imply but do not spell out.

They only narrow a scan. The conditions as written are still tested on the rows that it gives.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import replace

from thusly.compiler.patterns import is_small, operands_of
from thusly.core.terms import Pattern, Variable
from thusly.syntax.conditions import Compare, Condition, Not, Or, Unify

_PLAIN_MIRRORS = {"<": ">", ">": "<", "=<": ">=", ">=": "=<"}
_PLAIN_OPPOSITES = {"<": ">=", ">": "=<", "=<": ">", ">=": "<"}
MIRRORED = _PLAIN_MIRRORS | {f"@{a}": f"@{b}" for a, b in _PLAIN_MIRRORS.items()}
"""For each ordering operator, the one that says the same with the sides exchanged."""
_OPPOSITE = _PLAIN_OPPOSITES | {f"@{a}": f"@{b}" for a, b in _PLAIN_OPPOSITES.items()}
_INCLUSIVE = {"<": "=<", "@<": "@=<"}
_EQUALITIES = {"=:=": ("=<",), "==": ("=<", "@=<")}
_DEEPEST = 4


def implied_by(condition: Condition, depth: int = 0) -> Iterator[Compare]:
    """Other comparisons that hold wherever the condition does, unless a value is NaN."""
    if depth > _DEEPEST:
        return
    match condition:
        case Compare() if _is_ordering(condition):
            test = _ascending(condition)
            if not test.operator.startswith("@"):
                for low in operands_of(test.left, "max"):
                    for high in operands_of(test.right, "min"):
                        if low is not test.left or high is not test.right:
                            yield replace(test, left=low, right=high)
        case Compare(operator="==", left=Variable(), right=Variable()):
            yield from (replace(condition, operator=each) for each in ("@=<", "@>="))
        case Not(conditions=(Compare() as test,)) if _is_ordering(test):
            yield (opposite := replace(test, operator=_OPPOSITE[test.operator]))
            yield from implied_by(opposite, depth + 1)
        case Not(conditions=(Or(branches=branches),)):
            for branch in branches:
                yield from implied_by(replace(condition, conditions=branch), depth + 1)
        case Or(branches=(_, _, *_) as branches):
            first, *others = (_orderings(branch, depth) for branch in branches)
            for (low, operator, high), is_written in first.items():
                sides = low, operator, high
                if all(sides in each for each in others) and (
                    is_written or any(each[sides] for each in others)
                ):
                    yield Compare(operator, low, high, condition.span)


def _orderings(branch: Sequence[Condition], depth: int) -> dict[tuple[Pattern, str, Pattern], bool]:
    """Each `=<` and `@=<` that holds in a branch, and whether more than an equality says so."""
    found: dict[tuple[Pattern, str, Pattern], bool] = {}
    for each in branch:
        if isinstance(each, Unify | Compare) and is_small(("", each.left, each.right)):
            for operator in _EQUALITIES.get("==" if isinstance(each, Unify) else each.operator, ()):
                found.setdefault((each.left, operator, each.right), False)
                found.setdefault((each.right, operator, each.left), False)
        for test in (each, *implied_by(each, depth + 1)):
            if isinstance(test, Compare) and _is_ordering(test):
                test = _ascending(test)
                found[test.left, _INCLUSIVE.get(test.operator, test.operator), test.right] = True
    return found


def _is_ordering(test: Compare) -> bool:
    return test.operator in MIRRORED and is_small(test.left) and is_small(test.right)


def _ascending(test: Compare) -> Compare:
    """The comparison with its lesser side on the left."""
    if "<" in test.operator:
        return test
    return Compare(MIRRORED[test.operator], test.right, test.left, test.span)


def beyond(
    start: Variable, conditions: Sequence[Condition], among: AbstractSet[Variable], side: str
) -> list[Variable]:
    """The variables `among` those given that a chain of comparisons puts past `start`.

    With `side` "<" they are no less than it, and with ">" no greater.
    """
    tests = [_ascending(c) for c in conditions if isinstance(c, Compare) and _is_ordering(c)]
    links = [
        (test.left, test.right) if side == "<" else (test.right, test.left)
        for test in tests
        if not test.operator.startswith("@")
    ]
    found = [start]
    for variable in found:
        for near, far in links:
            if near == variable and type(far) is Variable and far in among and far not in found:
                found.append(far)
    return found[1:]
