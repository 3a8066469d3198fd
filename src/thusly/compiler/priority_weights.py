"""Weights: values of a row alone that order rows by a priority which also reads other facts.

In `Total + (Now - Arrived)` the weight is `Total - Arrived`, and rows keep their order whatever
`Now` is. In `(Now - Arrived) * Tier` it is `Arrived`, among the rows of one `Tier`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from collections.abc import Set as AbstractSet
from decimal import Decimal
from typing import Any, NamedTuple

from thusly.compiler.patterns import is_small
from thusly.core.arithmetic import IMPURE
from thusly.core.terms import Pattern, Variable, args_of, key_of, map_leaves
from thusly.syntax.analysis.binding import binds, variables_of
from thusly.syntax.conditions import Condition, Evaluate, Match

_EXACT_DIGITS = 12
_POLYNOMIAL = {("+", 2), ("-", 2), ("*", 2), ("-", 1)}


class Weight(NamedTuple):
    """The sum of `terms`, which orders the rows that agree in the variables of `split`.

    With `offsets`, the priority is the sum of those and the terms, as long as nothing is rounded.
    Unless `is_strict`, the priority only rises or falls with the weight, by the sign of the product
    of `factors`, and rounding may give two weights one priority.
    """

    terms: tuple[Pattern, ...] = ()
    offsets: tuple[Pattern, ...] = ()
    factors: tuple[Pattern, ...] = ()
    split: frozenset[Variable] = frozenset()
    is_strict: bool = True


def spelt_out(
    priority: Pattern, conditions: Sequence[Condition], known: AbstractSet[Variable]
) -> Pattern | None:
    """The priority with the expressions that `is` names. None if it has no lasting value."""
    matched = set(known).union(*(binds(each) for each in conditions if isinstance(each, Match)))
    named: dict[Variable, Pattern] = {}

    def expanded(expression: Pattern) -> Pattern:
        return map_leaves(expression, lambda leaf: named.get(leaf, leaf))

    for each in conditions:
        if isinstance(each, Evaluate) and type(each.target) is Variable:
            value = expanded(each.expression)
            if each.target not in matched and is_small(value):
                named.setdefault(each.target, value)
    whole = expanded(priority)
    return whole if is_small(whole) and _is_pure(whole) else None


def weights_of(
    priority: Pattern, row: AbstractSet[Variable], known: AbstractSet[Variable]
) -> Iterator[Weight]:
    """The ways to order by the variables of a `row`, the cheapest first. The last always works."""
    own, read = row - known, variables_of(priority)
    if own.isdisjoint(read):
        yield Weight()
    elif read <= row:
        yield Weight((priority,))
    else:
        terms = list(_terms(priority, 1, own))
        inside = tuple(each for each in terms if variables_of(each) & own)
        outside = tuple(each for each in terms if each not in inside)
        if variables_of(*inside) <= row and variables_of(*outside) <= known:
            yield Weight(inside, outside)
        unordered = Weight(split=frozenset(read & own))
        # The part that lies deepest is the one that meets the other facts' values first.
        found = _monotone_parts(priority, own, row | known, Weight(is_strict=False))
        yield max(found, key=lambda each: len(each.factors), default=unordered)


def adds_exactly(number: Any) -> bool:
    """Whether a few such numbers add up without rounding, which could make priorities tie."""
    if type(number) is Decimal and number.is_finite():
        exponent = number.as_tuple().exponent
        return number.adjusted() <= _EXACT_DIGITS and int(exponent) >= -_EXACT_DIGITS
    return type(number) is int and abs(number) < 10 ** (_EXACT_DIGITS + 1)


def _terms(expression: Pattern, times: int, own: AbstractSet[Variable]) -> Iterator[Pattern]:
    """Terms that add up to so many times the expression, with the row's apart if possible."""
    read = variables_of(expression)
    match expression if read & own and read - own else None:
        case ("+" | "-" as sign, left, right):
            yield from _terms(left, times, own)
            yield from _terms(right, times if sign == "+" else -times, own)
        case ("-", part):
            yield from _terms(part, -times, own)
        case ("*", part, int(factor)) | ("*", int(factor), part):
            yield from _terms(part, times * factor, own)
        case _:
            yield expression if times == 1 else ("*", times, expression)


def _monotone_parts(
    expression: Pattern, own: AbstractSet[Variable], fixed: AbstractSet[Variable], around: Weight
) -> Iterator[Weight]:
    """Each part that the expression rises or falls with. A factor may read only what is `fixed`."""
    read = variables_of(expression)
    if own.isdisjoint(read):
        return
    if read <= own and _is_polynomial(expression):
        yield around._replace(terms=(expression,))
        return
    ways: list[tuple[Pattern, Pattern, Pattern]] = []
    match expression:
        case ("+" | "-" as sign, left, right):
            ways = [(left, right, 1), (right, left, 1 if sign == "+" else -1)]
        case ("-", part):
            ways = [(part, 0, -1)]
        case ("*", left, right):
            ways = [(left, right, right), (right, left, left)]
        case ("/", left, right):
            ways = [(left, right, right)]
    for part, other, factor in ways:
        if variables_of(factor) <= fixed:
            split = around.split | (variables_of(other) & own)
            inner = around._replace(factors=(*around.factors, factor), split=split)
            yield from _monotone_parts(part, own, fixed, inner)


def _is_polynomial(expression: Pattern) -> bool:
    """If so, integers give it the same value alone as in an expression that holds a Decimal."""
    if type(expression) is tuple:
        return key_of(expression) in _POLYNOMIAL and all(map(_is_polynomial, args_of(expression)))
    return type(expression) in (int, Variable)


def _is_pure(expression: Pattern) -> bool:
    if type(expression) not in (str, tuple):
        return True
    return key_of(expression) not in IMPURE and all(map(_is_pure, args_of(expression)))
