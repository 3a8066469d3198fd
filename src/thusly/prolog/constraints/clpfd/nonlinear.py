"""Products, quotients, powers and the other functions, by interval arithmetic.

The bounds follow Apt and Zoeteweij, "An analysis of arithmetic constraints on integer intervals"
(2007). With one operand unknown and few values for it, each value is tried.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from thusly.core.functions import FUNCTIONS
from thusly.core.terms import Key, Term
from thusly.prolog.constraints.clpfd import domains
from thusly.prolog.constraints.clpfd.domains import INF, SUP, Bound
from thusly.prolog.constraints.clpfd.propagation import FdVar, Inconsistent, Propagation, Propagator

_MOST_TRIED = 256
# A power is not worked out as a bound if it would have more bits than this.
_MOST_BITS = 1 << 16


class Operation(NamedTuple):
    """A function's `value`, None where it has none, and how to `narrow` operands and result."""

    value: Callable[..., int | None]
    narrow: Callable[..., None] | None = None


def _signed_parts(x: FdVar) -> Iterator[tuple[Bound, Bound]]:
    """The bounds of a variable's negative values, and of its positive ones."""
    for start, stop in ((INF, 0), (1, SUP)):
        if part := domains.clipped(x.domain, start, stop):
            yield part[0], part[-1] - 1


def _product_bounds(x: FdVar, y: FdVar) -> tuple[Bound, Bound]:
    corners = (x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high)
    return min(corners), max(corners)


def _magnitude(x: FdVar) -> Bound:
    return max(-x.low, x.high)


def _times(p: Propagation, x: FdVar, y: FdVar, z: FdVar) -> None:
    p.between(z, *_product_bounds(x, y))
    may_be_zero = domains.contains(z.domain, 0)
    for one, other in ((x, y), (y, x)):
        if not may_be_zero:
            p.remove(other, 0)
        elif domains.contains(other.domain, 0):
            continue
        parts = []
        for part in _signed_parts(other):
            corners = [(n, d) for n in (z.low, z.high) for d in part]
            low, high = min([-(-n // d) for n, d in corners]), max([n // d for n, d in corners])
            parts.append(domains.interval(low, high))
        p.restrict(one, domains.union(parts))


def _truncated(n: Bound, d: Bound) -> Bound:
    return abs(n) // abs(d) * (1 if (n > 0) == (d > 0) else -1)


def _quotient(p: Propagation, x: FdVar, y: FdVar, z: FdVar, floors: bool) -> None:
    p.remove(y, 0)
    corners = [
        n // d if floors else _truncated(n, d)
        for part in _signed_parts(y)
        for d in part
        for n in (x.low, x.high)
    ]
    p.between(z, min(corners), max(corners))
    low, high = _product_bounds(y, z)
    if floors:
        p.between(x, low + min(0, y.low + 1), high + max(0, y.high - 1))
    else:
        rest = _magnitude(y) - 1
        p.between(x, low if low > 0 else low - rest, high if high < 0 else high + rest)
    if not z.low <= 0 <= z.high and (not floors or z.low > 0):
        p.between(y, -_magnitude(x), _magnitude(x))


def _modulo(p: Propagation, x: FdVar, y: FdVar, z: FdVar) -> None:
    p.remove(y, 0)
    p.between(z, min(0, y.low + 1), max(0, y.high - 1))
    if z.low > 0:
        p.between(y, z.low + 1, SUP)
    elif z.high < 0:
        p.between(y, INF, z.high - 1)
    if x.low >= 0 and y.low > 0:
        p.between(z, 0, x.high)
    _congruent(p, x, y, z)


def _remainder(p: Propagation, x: FdVar, y: FdVar, z: FdVar) -> None:
    p.remove(y, 0)
    rest = _magnitude(y) - 1
    p.between(z, max(-rest, min(0, x.low)), min(rest, max(0, x.high)))
    p.between(x, z.low if z.low > 0 else INF, z.high if z.high < 0 else SUP)
    _congruent(p, x, y, z)


def _congruent(p: Propagation, x: FdVar, y: FdVar, z: FdVar) -> None:
    """Move the bounds of `x` to values that leave the remainder `z`."""
    if y.low == y.high and z.low == z.high:
        modulus = abs(y.low)
        low = INF if x.low is INF else x.low + (z.low - x.low) % modulus
        p.between(x, low, SUP if x.high is SUP else x.high - (x.high - z.low) % modulus)


def _absolute(p: Propagation, x: FdVar, z: FdVar) -> None:
    both = domains.union([x.domain, domains.negated(x.domain)])
    p.restrict(z, domains.clipped(both, 0, SUP))
    p.restrict(x, domains.union([z.domain, domains.negated(z.domain)]))


def _maximum(p: Propagation, x: FdVar, y: FdVar, z: FdVar) -> None:
    p.between(z, max(x.low, y.low), max(x.high, y.high))
    for one, other in ((x, y), (y, x)):
        p.between(one, z.low if other.high < z.low else INF, z.high)


def _minimum(p: Propagation, x: FdVar, y: FdVar, z: FdVar) -> None:
    p.between(z, min(x.low, y.low), min(x.high, y.high))
    for one, other in ((x, y), (y, x)):
        p.between(one, z.low, z.high if other.low > z.high else SUP)


def _root(n: Bound, degree: int) -> Bound:
    """The greatest integer whose power is at most `n`, by Newton's method. `n` is not negative."""
    if n is SUP or n < 2:
        return n
    if degree >= n.bit_length():
        return 1
    guess = 1 << -(-n.bit_length() // degree)
    while (better := ((degree - 1) * guess + n // guess ** (degree - 1)) // degree) < guess:
        guess = better
    return guess


def _root_above(n: int, degree: int) -> Bound:
    return _root(n - 1, degree) + 1 if n > 0 else 0


def _raised(base: Bound, exponent: Bound, too_large: Bound) -> Bound:
    """The power of bounds that are not negative."""
    if not exponent or base <= 1:
        return base if exponent else 1
    if base is SUP or exponent is SUP or exponent * base.bit_length() > _MOST_BITS:
        return too_large
    return base**exponent


def _logarithm(n: int, base: int) -> int:
    """The greatest exponent whose power is at most `n`, or 0."""
    low, high = 0, n.bit_length() // (base.bit_length() - 1)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if base**middle <= n else (low, middle - 1)
    return low


def _power(p: Propagation, x: FdVar, y: FdVar, z: FdVar) -> None:
    if y.high < 0:
        p.restrict(x, (-1, 0, 1, 2))
    least = min([min(abs(low), abs(high)) for low, high in _signed_parts(x)], default=0)
    least = 0 if domains.contains(x.domain, 0) else least
    if least > 1:
        p.between(y, 0, SUP if _magnitude(z) is SUP else _logarithm(_magnitude(z), least))
    most = max(_raised(_magnitude(x), max(y.high, 0), SUP), 1)
    is_even = y.low == y.high and y.low % 2 == 0
    if x.low >= 0 or is_even:
        p.between(z, _raised(least, max(y.low, 0), least) if least else 0, most)
    else:
        p.between(z, -most, most)
    if y.low < 1:
        return
    high = _root(_magnitude(z), y.low)
    p.between(x, -high, high)
    if y.low == y.high:
        low = _root_above(z.low if z.low > 0 else -z.high if z.high < 0 else 0, y.low)
        p.restrict(x, domains.union([domains.interval(-high, -low), domains.interval(low, high)]))
        if not is_even:
            p.between(x, 0 if z.low >= 0 else INF, 0 if z.high <= 0 else SUP)


def _power_value(base: int, exponent: int) -> int | None:
    return None if exponent < 0 and abs(base) != 1 else int(FUNCTIONS["^", 2](base, exponent))


def _as_in_is(name: str) -> Callable[..., int]:
    """The function that `is` uses, which knows the limit on digits."""
    function: Callable[..., int] = FUNCTIONS[name, 2]
    return function


OPERATIONS: Mapping[Key, Operation] = {
    ("*", 2): Operation(_as_in_is("*"), _times),
    ("//", 2): Operation(
        lambda x, y: _truncated(x, y) if y else None, partial(_quotient, floors=False)
    ),
    ("div", 2): Operation(lambda x, y: x // y if y else None, partial(_quotient, floors=True)),
    ("mod", 2): Operation(lambda x, y: x % y if y else None, _modulo),
    ("rem", 2): Operation(lambda x, y: x - y * _truncated(x, y) if y else None, _remainder),
    ("^", 2): Operation(_power_value, _power),
    ("abs", 1): Operation(abs, _absolute),
    ("max", 2): Operation(max, _maximum),
    ("min", 2): Operation(min, _minimum),
    **{(name, 2): Operation(_as_in_is(name)) for name in ("<<", ">>", "/\\", "\\/", "xor")},
    ("\\", 1): Operation(lambda x: ~x),
    ("msb", 1): Operation(lambda x: x.bit_length() - 1 if x > 0 else None),
    ("lsb", 1): Operation(lambda x: (x & -x).bit_length() - 1 if x > 0 else None),
    ("popcount", 1): Operation(lambda x: x.bit_count()),
}


class FunctionPropagator(Propagator):
    """`f(Operands) #= Result`. The result is the last of its variables."""

    __slots__ = ("_name", "_operation")
    event = "on_domain"

    def __init__(self, name: str, operands: list[FdVar], result: FdVar) -> None:
        super().__init__((*operands, result))
        self._name, self._operation = name, OPERATIONS[name, len(operands)]

    def run(self, p: Propagation) -> None:
        *operands, result = self.variables
        value, narrow = self._operation
        unknown = {x for x in operands if x.low != x.high}
        if not unknown:
            if (known := value(*[x.low for x in operands])) is None:
                raise Inconsistent
            p.retire(self)
            p.fix(result, known)
            return
        if narrow is not None:
            narrow(p, *self.variables)
        x = unknown.pop()
        is_steep = self._name in ("^", "<<", ">>") and _magnitude(operands[1]) > _MOST_TRIED
        if not unknown and x.high - x.low < _MOST_TRIED and not is_steep:
            pairs = [
                (v, w)
                for v in domains.values(x.domain)
                if (w := value(*[v if each is x else each.low for each in operands])) is not None
                and (v == w if result is x else domains.contains(result.domain, w))
            ]
            p.restrict(x, domains.of_values([v for v, _ in pairs]))
            p.restrict(result, domains.of_values([w for _, w in pairs]))
            if result.low == result.high:
                p.retire(self)

    def goal(self) -> Term | None:
        *operands, result = [x.term for x in self.variables]
        if self._name in ("abs", "max", "min"):
            return ("#=", result, (self._name, *operands))
        return ("#=", (self._name, *operands), result)


class Distance(Propagator):
    """`abs(X - Y) #\\= D`, for a known positive D: the diagonals of the queens problem."""

    __slots__ = ("_distance",)
    event = "on_value"

    def __init__(self, x: FdVar, y: FdVar, distance: int) -> None:
        super().__init__((x, y))
        self._distance = distance

    def run(self, p: Propagation) -> None:
        x, y = self.variables
        if x.low != x.high:
            x, y = y, x
        value = x.low
        if value == x.high:
            if y.low <= (below := value - self._distance) <= y.high:
                p.remove(y, below)
            if y.low <= (above := value + self._distance) <= y.high:
                p.remove(y, above)

    def goal(self) -> Term | None:
        x, y = self.variables
        if x.low == x.high or y.low == y.high:
            return None
        return ("#\\=", ("abs", ("-", x.term, y.term)), self._distance)
