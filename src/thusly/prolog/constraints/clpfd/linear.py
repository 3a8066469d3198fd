"""Linear equations, disequations and inequalities, by bounds consistency, and their reified forms.

The rules are those of Harvey and Schimpf, "Bounds consistency techniques for long linear
constraints" (2002). An equation with two unknowns left passes holes on too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import gcd
from typing import Literal, NamedTuple, TypeAlias

from thusly.core.terms import Term
from thusly.prolog.constraints.clpfd import domains
from thusly.prolog.constraints.clpfd.domains import INF, INTEGERS, SUP, Bound, Domain
from thusly.prolog.constraints.clpfd.propagation import FdVar, Inconsistent, Propagation, Propagator

Relation: TypeAlias = Literal["#=", "#\\=", "#=<"]
Variables: TypeAlias = Sequence[FdVar]

_MOST_LISTED = 256


class LinearForm(NamedTuple):
    """`sum(coefficient * variable) relation constant`, without its variables."""

    coefficients: tuple[int, ...]
    relation: Relation
    constant: int

    def opposite(self) -> LinearForm:
        if self.relation == "#=<":
            return LinearForm(tuple([-a for a in self.coefficients]), "#=<", -self.constant - 1)
        return self._replace(relation="#\\=" if self.relation == "#=" else "#=")

    def solutions(self) -> Domain:
        """The values that satisfy a form of one variable or none, in lowest terms."""
        coefficients, relation, c = self
        if not coefficients:
            holds = c >= 0 if relation == "#=<" else (c == 0) == (relation == "#=")
            return INTEGERS if holds else ()
        c *= coefficients[0]
        if relation == "#=<":
            return (INF, c + 1) if coefficients[0] > 0 else (c, SUP)
        return (c, c + 1) if relation == "#=" else (INF, c, c + 1, SUP)


def normalised(
    terms: Mapping[FdVar, int], relation: Relation, constant: int
) -> tuple[LinearForm, list[FdVar]]:
    """The constraint in lowest terms, on just those variables that have no value yet."""
    variables, coefficients = [], []
    for x, a in terms.items():
        if x.low == x.high:
            constant -= a * x.low
        elif a:
            variables.append(x)
            coefficients.append(a)
    if (divisor := gcd(*coefficients)) > 1:
        if constant % divisor and relation != "#=<":
            return LinearForm((), relation, 1), []
        coefficients, constant = [a // divisor for a in coefficients], constant // divisor
    return LinearForm(tuple(coefficients), relation, constant), variables


def _collected(form: LinearForm, variables: Variables) -> tuple[LinearForm, list[FdVar]]:
    terms: dict[FdVar, int] = {}
    for a, x in zip(form.coefficients, variables, strict=False):
        terms[x] = terms.get(x, 0) + a
    return normalised(terms, form.relation, form.constant)


def post(p: Propagation, form: LinearForm, variables: Variables) -> None:
    """Impose a normalised constraint."""
    coefficients, relation, constant = form
    if not variables:
        if not form.solutions():
            raise Inconsistent
    elif len(variables) == 1:
        p.restrict(variables[0], form.solutions())
    elif relation == "#=" and not constant and coefficients in ((1, -1), (-1, 1)):
        p.equal.append((variables[0].term, variables[1].term))
    elif relation == "#=":
        p.add((ShortEquation if len(variables) <= 3 else Linear)(form, variables))
    elif relation == "#=<":
        p.add(Linear(form, variables))
    else:
        is_pair = coefficients == (1, -1)
        p.add((Difference if is_pair else Disequation)(form, variables))


def _extremes(coefficients: Sequence[int], variables: Variables) -> tuple[Bound, Bound]:
    least = most = 0
    for a, x in zip(coefficients, variables):  # noqa: B905 - `strict` doubles the cost of a call.
        if a > 0:
            least += a * x.low
            most += a * x.high
        else:
            least += a * x.high
            most += a * x.low
    return least, most


def _cap(p: Propagation, form: LinearForm, variables: Variables, sign: int, least: Bound) -> None:
    """Narrow so that `sign * sum =< sign * constant`, where `least` is the least of the left."""
    if least is INF:
        _cap_unbounded(p, form, variables, sign)
        return
    slack = sign * form.constant - least
    if slack < 0:
        raise Inconsistent
    for a, x in zip(form.coefficients, variables):  # noqa: B905
        a *= sign
        if a > 0:
            if a * (x.high - x.low) > slack:
                p.between(x, x.low, x.low + slack // a)
        elif a * (x.low - x.high) > slack:
            p.between(x, x.high - slack // -a, x.high)


def _balance(
    p: Propagation, coefficients: Sequence[int], variables: Variables, rise: int, fall: int
) -> None:
    """Narrow a bounded sum that must `rise` so far from its least, and `fall` from its most."""
    for a, x in zip(coefficients, variables):  # noqa: B905
        low, high = x.low, x.high
        if a > 0:
            if a * (high - low) > rise or a * (high - low) > fall:
                p.between(x, high - fall // a, low + rise // a)
                rise -= a * (x.low - low)
                fall -= a * (high - x.high)
        elif a * (low - high) > rise or a * (low - high) > fall:
            p.between(x, high - rise // -a, low + fall // -a)
            rise += a * (high - x.high)
            fall += a * (x.low - low)


def _cap_unbounded(p: Propagation, form: LinearForm, variables: Variables, sign: int) -> None:
    """If just one term has no least value, the others bound it."""
    room, unbounded = sign * form.constant, []
    for a, x in zip(form.coefficients, variables, strict=False):
        a *= sign
        if (least := a * (x.low if a > 0 else x.high)) is INF:
            unbounded.append((a, x))
        else:
            room -= least
    if len(unbounded) == 1:
        [(a, x)] = unbounded
        p.between(x, *((INF, room // a) if a > 0 else (-(room // -a), SUP)))


def _enforce(p: Propagation, form: LinearForm, variables: Variables) -> bool:
    """Narrow the variables by the constraint, and say whether it is then sure to hold."""
    coefficients, relation, constant = form
    if relation == "#\\=":
        unknown = None
        for a, x in zip(coefficients, variables):  # noqa: B905
            if x.low == x.high:
                constant -= a * x.low
            elif unknown is None:
                unknown, factor = x, a
            else:
                return False
        if unknown is None:
            if not constant:
                raise Inconsistent
        elif not constant % factor:
            p.remove(unknown, constant // factor)
        return True
    least, most = _extremes(coefficients, variables)
    if relation == "#=<":
        if most <= constant:
            return True
        _cap(p, form, variables, 1, least)
    elif least is INF or most is SUP:
        _cap(p, form, variables, 1, least)
        _cap(p, form, variables, -1, -_extremes(coefficients, variables)[1])
    elif not least <= constant <= most:
        raise Inconsistent
    elif least == most:
        return True
    else:
        _balance(p, coefficients, variables, constant - least, most - constant)
    return False


def _truth(form: LinearForm, variables: Variables) -> bool | None:
    """Whether the constraint is sure to hold, or sure not to. None if it is too soon to tell."""
    coefficients, relation, constant = form
    least, most = _extremes(coefficients, variables)
    if relation == "#=<":
        return True if most <= constant else False if least > constant else None
    if not least <= constant <= most:
        return relation != "#="
    if least == most:
        return relation == "#="
    if coefficients == (1, -1):
        others = domains.shifted(variables[1].domain, constant)
        if not domains.intersection(variables[0].domain, others):
            return relation != "#="
    return None


def _sum_term(terms: Sequence[tuple[int, FdVar]], constant: int = 0) -> Term:
    parts: list[Term] = [x.term if a == 1 else ("*", a, x.term) for a, x in terms]
    total, *others = [*parts, constant] if constant or not parts else parts
    for part in others:
        total = ("+", total, part)
    return total


def _goal(form: LinearForm, variables: Variables) -> Term:
    """The constraint with no negative coefficient, turned as SWI-Prolog turns the common ones."""
    (coefficients, relation, constant), variables = _collected(form, variables)
    left = [(a, x) for a, x in zip(coefficients, variables, strict=True) if a > 0]
    right = [(-a, x) for a, x in zip(coefficients, variables, strict=True) if a < 0]
    is_pair = sorted(coefficients) == [-1, 1]
    if relation == "#=<":
        if not left or (is_pair and not constant):
            return ("#>=", _sum_term(right), _sum_term(left, -constant))
    elif not left or (is_pair and constant < 0):
        left, right, constant = right, left, -constant
    is_alone = len(left) == 1 and left[0][0] == 1 and right
    if relation == "#=" and is_alone and is_pair == bool(constant):
        return (relation, _sum_term(right, constant), _sum_term(left))
    return (relation, _sum_term(left), _sum_term(right, constant))


class Linear(Propagator):
    """A linear constraint on two variables or more."""

    __slots__ = ("form",)

    def __init__(self, form: LinearForm, variables: Variables) -> None:
        Propagator.__init__(self, variables)
        self.form = form

    def run(self, p: Propagation) -> None:
        if _enforce(p, self.form, self.variables):
            p.retire(self)

    def goal(self) -> Term | None:
        return None if _truth(self.form, self.variables) else _goal(self.form, self.variables)

    def replace(self, p: Propagation, old: FdVar, new: FdVar) -> None:
        is_repeated = new in self.variables
        super().replace(p, old, new)
        if is_repeated:
            p.retire(self)
            p.shows = self.shown
            self._post_again(p)
            p.shows = True

    def _post_again(self, p: Propagation) -> None:
        post(p, *_collected(self.form, self.variables))


class ShortEquation(Linear):
    """An equation of two or three variables, which is domain consistent once two are left."""

    __slots__ = ()
    event = "on_domain"

    def run(self, p: Propagation) -> None:
        constant, unknown, free = self.form.constant, [], 0
        for a, x in zip(self.form.coefficients, self.variables):  # noqa: B905
            if x.low == x.high:
                constant -= a * x.low
            else:
                unknown.append((a, x))
                free += x.domain is INTEGERS
        # Two variables that may be any integer say nothing of each other, nor of a third.
        if len(unknown) != 2:
            if free < 2:
                super().run(p)
            return
        (a, x), (b, y) = unknown
        if constant % gcd(a, b):
            raise Inconsistent
        if free == 2:
            return
        if a == -b:
            p.restrict(x, domains.shifted(y.domain, constant // a))
            p.restrict(y, domains.shifted(x.domain, -constant // a))
        elif a == b:
            p.restrict(x, domains.shifted(domains.negated(y.domain), constant // a))
            p.restrict(y, domains.shifted(domains.negated(x.domain), constant // a))
        else:
            if x.high - x.low > y.high - y.low:
                (b, y), (a, x) = unknown
            if x.high - x.low > _MOST_LISTED:
                super().run(p)
                return
            pairs = [
                (v, rest // b)
                for v in domains.values(x.domain)
                if not (rest := constant - a * v) % b and domains.contains(y.domain, rest // b)
            ]
            p.restrict(x, domains.of_values([v for v, _ in pairs]))
            p.restrict(y, domains.of_values([w for _, w in pairs]))


class Disequation(Linear):
    """`#\\=`, which can do nothing until all its variables but one have values."""

    __slots__ = ()
    event = "on_value"


class Difference(Disequation):
    """`X #\\= Y + C`. It is so cheap that retiring it would cost more than running it again."""

    __slots__ = ()

    def run(self, p: Propagation) -> None:
        x, y = self.variables
        if x.low == x.high:
            if y.low <= (value := x.low - self.form.constant) <= y.high:
                p.remove(y, value)
        elif y.low == y.high and x.low <= (value := y.low + self.form.constant) <= x.high:
            p.remove(x, value)


class Reified(Linear):
    """`Constraint #<==> Truth`. The truth value is the last of its variables."""

    __slots__ = ("_opposite",)

    def __init__(self, form: LinearForm, variables: Variables) -> None:
        super().__init__(form, variables)
        self._opposite = form.opposite()

    def run(self, p: Propagation) -> None:
        variables = self.variables
        truth = variables[-1]
        if truth.low == truth.high:
            if _enforce(p, self.form if truth.low else self._opposite, variables):
                p.retire(self)
        elif (holds := _truth(self.form, variables)) is not None:
            p.retire(self)
            p.fix(truth, int(holds))

    def goal(self) -> Term | None:
        *variables, truth = self.variables
        if truth.low != truth.high:
            return ("#<==>", _goal(self.form, variables), truth.term)
        form = self.form if truth.low else self._opposite
        return None if _truth(form, variables) else _goal(form, variables)

    def _post_again(self, p: Propagation) -> None:
        reify(p, *_collected(self.form, self.variables), self.variables[-1])


class ReifiedEquation(Reified):
    """A reified `#=` or `#\\=`, which a hole in a domain may decide."""

    __slots__ = ()
    event = "on_domain"


class ReifiedDomain(Propagator):
    """`X in Domain #<==> Truth`, which every reified constraint on one variable is."""

    __slots__ = ("_inside", "_outside")
    event = "on_domain"

    def __init__(self, x: FdVar, domain: Domain, truth: FdVar) -> None:
        super().__init__((x, truth))
        self._inside, self._outside = domain, domains.complement(domain)

    def run(self, p: Propagation) -> None:
        x, truth = self.variables
        if truth.low == truth.high:
            p.retire(self)
            p.restrict(x, self._inside if truth.low else self._outside)
        elif not (common := domains.intersection(x.domain, self._inside)) or common == x.domain:
            p.retire(self)
            p.fix(truth, int(bool(common)))

    def goal(self) -> Term | None:
        x, truth = self.variables
        inside, outside = self._inside, self._outside
        test: Term = ("in", x.term, domains.domain_term(inside))
        if domains.size(inside) == 1:
            test = ("#=", x.term, inside[0])
        elif domains.size(outside) == 1:
            test = ("#\\=", x.term, outside[0])
        elif len(inside) == 2 and inside[1] is SUP:
            test = ("#>=", x.term, inside[0])
        elif len(inside) == 2 and inside[0] is INF:
            test = ("#>=", inside[1] - 1, x.term)
        return ("#<==>", test, truth.term)


def reify(p: Propagation, form: LinearForm, variables: Variables, truth: FdVar) -> None:
    """Make `truth` 1 if a normalised constraint holds, and 0 if not."""
    if truth.low == truth.high:
        post(p, form if truth.low else form.opposite(), variables)
    elif not variables:
        p.fix(truth, int(bool(form.solutions())))
    elif len(variables) == 1:
        p.add(ReifiedDomain(variables[0], form.solutions(), truth))
    else:
        p.add((Reified if form.relation == "#=<" else ReifiedEquation)(form, (*variables, truth)))
