"""Reification: a constraint's truth as a variable of 0 or 1, and the connectives that join them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

from thusly.core.terms import Term, Var, deref, key_of, refuse_cycles
from thusly.core.thrown import domain_error
from thusly.prolog.constraints.clpfd import domains, linear
from thusly.prolog.constraints.clpfd.domains import BOOLEANS, Domain
from thusly.prolog.constraints.clpfd.expressions import COMPARISONS, Flattener
from thusly.prolog.constraints.clpfd.propagation import FdVar, Inconsistent, Propagation, Propagator

CONNECTIVES: Mapping[str, Callable[[int, int], int]] = {
    "#/\\": lambda a, b: a & b,
    "#\\/": lambda a, b: a | b,
    "#\\": lambda a, b: a ^ b,
    "#==>": lambda a, b: int(a <= b),
    "#<==": lambda a, b: int(a >= b),
    "#<==>": lambda a, b: int(a == b),
}
_STATES = ((0, 0), (1, 1), (0, 1))


def _consequences(name: str, *bounds: tuple[int, int]) -> tuple[list[tuple[int, int]], bool] | None:
    """The values that a connective forces, by position, and whether it then always holds."""
    lefts, rights, truths = (range(low, high + 1) for low, high in bounds)
    rows = [
        (a, b, c) for a, b in product(lefts, rights) if (c := CONNECTIVES[name](a, b)) in truths
    ]
    if not rows:
        return None
    first, second, third = columns = [set(column) for column in zip(*rows, strict=True)]
    forced = [
        (at, min(column))
        for at, column in enumerate(columns)
        if len(column) == 1 and bounds[at] == (0, 1)
    ]
    return forced, len(rows) == len(first) * len(second) * len(third)


# By the sum of each variable's bounds: 0 is false, 2 is true, and 1 is unknown.
_TABLES = {
    name: {
        tuple(map(sum, bounds)): _consequences(name, *bounds)
        for bounds in product(_STATES, repeat=3)
    }
    for name in CONNECTIVES
}


class Connective(Propagator):
    """`(Left op Right) #<==> Truth` on truth values, by its truth table."""

    __slots__ = ("_name",)
    event = "on_value"

    def __init__(self, name: str, left: FdVar, right: FdVar, truth: FdVar) -> None:
        super().__init__((left, right, truth))
        self._name = name

    def run(self, p: Propagation) -> None:
        a, b, c = self.variables
        found = _TABLES[self._name][a.low + a.high, b.low + b.high, c.low + c.high]
        if found is None:
            raise Inconsistent
        if found[1]:
            p.retire(self)
        for at, value in found[0]:
            p.fix(self.variables[at], value)

    def goal(self) -> Term | None:
        left, right, truth = self.variables
        formula = (self._name, left.term, right.term)
        return formula if truth.low else ("#<==>", formula, truth.term)


def post_formula(p: Propagation, formula: Term) -> None:
    """Impose a formula. Each of its parts is taken with the variable that is its truth."""
    parts: list[tuple[Any, FdVar]] = [(deref(formula), p.variable(1))]
    count = 0

    def truth_of(part: Term) -> FdVar:
        part = deref(part)
        if type(part) is Var:
            p.restrict(truth := p.variable(part), BOOLEANS)
        else:
            parts.append((part, truth := p.fresh(BOOLEANS)))
        return truth

    while parts:
        part, truth = parts.pop()
        if (count := count + 1) == 10_000:
            refuse_cycles(formula)
        name, arity = key_of(part)
        known = truth.low if truth.low == truth.high else None
        if type(part) is Var or (type(part) is int and part in (0, 1)):
            p.restrict(x := p.variable(part), BOOLEANS)
            linear.post(p, *linear.normalised({x: 1, truth: -1} if x is not truth else {}, "#=", 0))
        elif arity == 2 and name in COMPARISONS:
            _reify_comparison(p, part, truth)
        elif arity == 2 and name in ("in", "in_set"):
            p.add(linear.ReifiedDomain(p.variable(part[1]), domains.domain_of(part[2]), truth))
        elif (name, arity) == ("#\\", 1):
            if known is None:
                p.add(Connective("#\\", truth_of(part[1]), p.variable(1), truth))
            else:
                parts.append((deref(part[1]), p.variable(1 - known)))
        elif arity != 2 or name not in CONNECTIVES:
            hint = "Only comparisons, `in`, connectives, variables, 0 and 1 have a truth value."
            raise domain_error("clpfd_reifiable_expression", part, hint)
        elif (name, known) in (("#/\\", 1), ("#\\/", 0)):
            parts += [(deref(part[2]), truth), (deref(part[1]), truth)]
        elif (name, known) == ("#<==>", 1):
            one, other = sorted(map(deref, part[1:]), key=lambda side: type(side) is tuple)
            parts.append((other, truth_of(one)))
        elif (name, known) == ("#\\/", 1) and (choice := _choice_of_values(part)):
            p.restrict(p.variable(choice[0]), choice[1])
        else:
            p.add(Connective(name, truth_of(part[1]), truth_of(part[2]), truth))


def _reify_comparison(p: Propagation, comparison: Any, truth: FdVar) -> None:
    flattener = Flattener(p, is_reified=truth.low == 0)
    form, variables = flattener.comparison(*comparison)
    if not flattener.undefined:
        linear.reify(p, form, variables, truth)
        return
    holds, defined = p.fresh(BOOLEANS), p.fresh(BOOLEANS)
    linear.reify(p, form, variables, holds)
    linear.reify(p, *linear.normalised(dict.fromkeys(flattener.undefined, 1), "#=<", 0), defined)
    p.add(Connective("#/\\", holds, defined, truth))


def _choice_of_values(formula: Term) -> tuple[Var, Domain] | None:
    """The variable and the domain, if a disjunction is like `X #= 1 #\\/ X in 5..7`."""
    stack: list[Any] = [formula]
    variable, parts = None, []
    for _ in range(10_000):
        key = key_of(part := deref(stack.pop()))
        if key == ("#\\/", 2):
            stack += part[1:]
            continue
        if key not in (("#=", 2), ("in", 2)):
            return None
        left, right = deref(part[1]), deref(part[2])
        if type(left) is not Var or variable not in (None, left):
            return None
        if key[0] == "#=" and type(right) is not int:
            return None
        variable = left
        parts.append(domains.domain_of(right))
        if not stack:
            return left, domains.union(parts)
    return None
