"""Domains: sets of integers, perhaps unbounded, as inversion lists.

A domain is a sorted tuple of the points at which membership changes, so `1..3 \\/ 7` is
`(1, 4, 7, 8)`. A value is a member if an odd number of points are at or below it.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TypeAlias

from thusly.core.terms import Term, Var, deref, refuse_cycles
from thusly.core.thrown import instantiation_error, standard_error
from thusly.core.writer import write_term

Bound: TypeAlias = Any
"""An integer, `INF` or `SUP`."""
Domain: TypeAlias = tuple[Bound, ...]


class _Infinity(float):
    """An unbounded end of a domain.

    Plain infinity overflows when it meets an integer of over 308 digits, and spoils a zero.
    """

    __slots__ = ()

    def __add__(self, other: Bound) -> Bound:
        return self

    def __neg__(self) -> Bound:
        return INF if self > 0 else SUP

    def __abs__(self) -> Bound:
        return SUP

    def __rsub__(self, other: Bound) -> Bound:
        return -self

    def __mul__(self, other: Bound) -> Bound:
        return self if other > 0 else -self if other else 0

    def __floordiv__(self, other: Bound) -> Bound:
        return self if other > 0 else -self

    def __rfloordiv__(self, other: Bound) -> Bound:
        return 0 if not other or (other > 0) == (self > 0) else -1

    __radd__ = __sub__ = __add__
    __rmul__ = __mul__


INF: Bound = _Infinity("-inf")
SUP: Bound = _Infinity("inf")
"""As in the library's own syntax, `inf` is the infimum and `sup` the supremum."""
INTEGERS: Domain = (INF, SUP)
BOOLEANS: Domain = (0, 2)


def interval(low: Bound, high: Bound) -> Domain:
    return (low, high + 1) if low <= high and low is not SUP and high is not INF else ()


def contains(domain: Domain, value: int) -> bool:
    return bisect_right(domain, value) & 1 == 1


def size(domain: Domain) -> Bound:
    return sum(domain[1::2]) - sum(domain[::2])


def values(domain: Domain) -> Iterable[int]:
    """The members of a finite domain, ascending."""
    return chain.from_iterable(map(range, domain[::2], domain[1::2]))


def runs(domain: Domain) -> Iterator[tuple[Bound, Bound]]:
    """The start of each run of members, and the first value after it."""
    return zip(domain[::2], domain[1::2], strict=True)


def of_values(members: Iterable[int]) -> Domain:
    points: list[int] = []
    for value in sorted(set(members)):
        if points and points[-1] == value:
            points[-1] = value + 1
        else:
            points += (value, value + 1)
    return tuple(points)


def clipped(domain: Domain, start: Bound, stop: Bound) -> Domain:
    """The members from `start`, up to but not including `stop`."""
    if start >= stop:
        return ()
    first, last = bisect_right(domain, start), bisect_left(domain, stop)
    return (start,) * (first & 1) + domain[first:last] + (stop,) * (last & 1)


def intersection(one: Domain, other: Domain) -> Domain:
    if len(one) < len(other):
        one, other = other, one
    if len(other) == 2:
        return clipped(one, *other)
    return tuple([point for start, stop in runs(other) for point in clipped(one, start, stop)])


def union(domains: Iterable[Domain]) -> Domain:
    points: list[Bound] = []
    for start, stop in sorted(chain.from_iterable(map(runs, domains))):
        if points and start <= points[-1]:
            points[-1] = max(points[-1], stop)
        else:
            points += (start, stop)
    return tuple(points)


def complement(domain: Domain) -> Domain:
    domain = domain[1:] if domain and domain[0] is INF else (INF, *domain)
    return domain[:-1] if domain and domain[-1] is SUP else (*domain, SUP)


def shifted(domain: Domain, offset: int) -> Domain:
    return tuple([point + offset for point in domain]) if offset else domain


def negated(domain: Domain) -> Domain:
    return tuple([1 - point for point in reversed(domain)])


def bound_term(bound: Bound) -> Term:
    return "inf" if bound is INF else "sup" if bound is SUP else int(bound)


def domain_term(domain: Domain) -> Term:
    """A domain that is not empty, as it is written after `in`."""
    parts: list[Term] = [
        start
        if start + 1 == stop and len(domain) > 2
        else ("..", bound_term(start), bound_term(stop - 1))
        for start, stop in runs(domain)
    ]
    term = parts[0]
    for part in parts[1:]:
        term = ("\\/", term, part)
    return term


def domain_of(term: Term) -> Domain:
    """The domain that is written after `in`."""
    parts: list[Domain] = []
    stack, unions = [term], 0
    while stack:
        part = deref(stack.pop())
        if type(part) is int:
            parts.append((part, part + 1))
        elif type(part) is tuple and len(part) == 3 and part[0] == "\\/":
            stack += part[1:]
            if (unions := unions + 1) == 10_000:
                refuse_cycles(term)
        elif type(part) is tuple and len(part) == 3 and part[0] == "..":
            parts.append(interval(_bound_of(part[1], term), _bound_of(part[2], term)))
        else:
            _refuse(part, term)
    return parts[0] if len(parts) == 1 else union(parts)


def _bound_of(term: Term, whole: Term) -> Bound:
    term = deref(term)
    if type(term) is int:
        return term
    if type(term) is not str or term not in ("inf", "sup"):
        _refuse(term, whole)
    return INF if term == "inf" else SUP


def _refuse(part: Term, whole: Term) -> None:
    if type(part) is Var:
        raise instantiation_error("A domain's bounds must be known. Otherwise use #>= and #=<.")
    hint = "A domain is like 1..9, 0..sup or 1..3 \\/ 7. Work a bound out first, with `is`."
    shown = write_term(part, quoted=True, max_depth=8)
    message = f"`{shown:.60}` is not an integer, which a domain needs"
    raise standard_error(("domain_error", "clpfd_domain", whole), message, hint)
