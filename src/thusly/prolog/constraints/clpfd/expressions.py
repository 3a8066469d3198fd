"""Arithmetic terms as constraints: a linear sum, with a new variable for each part that is not."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from thusly.core.terms import Key, Term, Var, deref, key_of, refuse_cycles, variables
from thusly.core.thrown import PrologError, standard_error
from thusly.core.writer import write_term
from thusly.prolog.constraints.clpfd import linear
from thusly.prolog.constraints.clpfd.domains import BOOLEANS
from thusly.prolog.constraints.clpfd.linear import LinearForm, Relation
from thusly.prolog.constraints.clpfd.nonlinear import OPERATIONS, Distance, FunctionPropagator
from thusly.prolog.constraints.clpfd.propagation import FdVar, Inconsistent, Propagation

COMPARISONS: Mapping[str, tuple[Relation, int, int]] = {
    "#=": ("#=", 1, 0),
    "#\\=": ("#\\=", 1, 0),
    "#=<": ("#=<", 1, 0),
    "#<": ("#=<", 1, -1),
    "#>=": ("#=<", -1, 0),
    "#>": ("#=<", -1, -1),
}
"""Each comparison of Left and Right, as `sign * (Left - Right) relation constant`."""

_LINEAR = frozenset({("+", 2), ("-", 2), ("-", 1), ("+", 1), ("?", 1), ("#", 1)})
_DIVISIONS = ("//", "div", "mod", "rem")
_UNEQUAL = LinearForm((1, -1), "#\\=", 0)
_DEEPEST_KNOWN = 30
_MOST_PLAIN_PARTS = 10_000


def known_value(term: Any, depth: int = 0) -> int | None:
    """The value of a shallow expression without unknowns. None says only that it takes more."""
    while type(term) is Var:
        term = term.ref
    if type(term) is int:
        return term
    if type(term) is not tuple or len(term) != 3 or depth > _DEEPEST_KNOWN:
        return None
    name, left, right = term
    if type(left) is not int and (left := known_value(left, depth + 1)) is None:
        return None
    if type(right) is not int and (right := known_value(right, depth + 1)) is None:
        return None
    if name == "+":
        return left + right
    if name == "-":
        return left - right
    operation = OPERATIONS.get((name, 2))
    return None if operation is None else operation.value(left, right)


class Sum:
    """A linear expression: a coefficient for each variable, and a constant."""

    __slots__ = ("constant", "terms")

    def __init__(self, terms: dict[FdVar, int], constant: int = 0) -> None:
        self.terms = terms
        self.constant = constant

    @classmethod
    def of(cls, x: FdVar) -> Sum:
        return cls({}, x.low) if x.low == x.high else cls({x: 1})

    def add(self, other: Sum, factor: int = 1) -> Sum:
        terms = self.terms
        for x, a in other.terms.items():
            terms[x] = terms.get(x, 0) + factor * a
        self.constant += factor * other.constant
        return self

    def times(self, factor: int) -> Sum:
        return Sum({}).add(self, factor) if factor else Sum({})


class Flattener:
    """Turns the expressions of one comparison into sums, and posts their nonlinear parts.

    Under reification a division by zero makes the comparison false, and must not fail. So there
    each partial function gets a harmless operand instead, and `undefined` has a truth value that
    says whether it did.
    """

    def __init__(self, p: Propagation, is_reified: bool = False) -> None:
        self.p = p
        self.undefined: list[FdVar] = []
        self._is_reified = is_reified

    def comparison(self, name: str, left: Term, right: Term) -> tuple[LinearForm, list[FdVar]]:
        return self.compared(name, self.sum(left), self.sum(right))

    def compared(self, name: str, left: Sum, right: Sum) -> tuple[LinearForm, list[FdVar]]:
        relation, sign, constant = COMPARISONS[name]
        difference = left.add(right, -1) if sign > 0 else right.add(left, -1)
        return linear.normalised(difference.terms, relation, constant - difference.constant)

    def sum(self, expression: Term, result: FdVar | None = None) -> Sum:
        """If the whole expression needs a new variable, `result` serves."""
        terms: dict[FdVar, int] = {}
        total = Sum(terms)
        stack: list[tuple[Any, int]] = [(expression, 1)]
        for _ in range(_MOST_PLAIN_PARTS):
            term, factor = stack.pop()
            while type(term) is Var and term.ref is not None:
                term = term.ref
            if type(term) is int:
                total.constant += factor * term
            elif type(term) is Var:
                x = self.p.variable(term)
                terms[x] = terms.get(x, 0) + factor
            elif type(term) is not tuple or len(term) != 3:
                break
            elif term[0] == "+" or term[0] == "-":
                stack += ((term[2], factor if term[0] == "+" else -factor), (term[1], factor))
            elif term[0] == "*" and type(term[1]) is int and term[1]:
                stack.append((term[2], factor * term[1]))
            elif term[0] == "*" and type(term[2]) is int and term[2]:
                stack.append((term[1], factor * term[2]))
            else:
                break
            if not stack:
                return total
        return self._sum_of_any(expression, result)

    def _sum_of_any(self, expression: Term, result: FdVar | None) -> Sum:
        """From the leaves up, which is slower, but sees which parts are constant."""
        done: list[Sum] = []
        # A list on the stack is the key of a function whose operands are done.
        stack: list[Any] = [expression]
        compounds = 0
        while stack:
            term = deref(stack.pop())
            if type(term) is int:
                done.append(Sum({}, term))
            elif type(term) is Var:
                done.append(Sum.of(self.p.variable(term)))
            elif isinstance(term, list):
                key = term[0]
                operands = done[-key[1] :]
                done[-key[1] :] = [self._applied(key, operands, None if stack else result)]
            elif type(term) is tuple and ((key := key_of(term)) in _LINEAR or key in OPERATIONS):
                stack += ([key], *term[:0:-1])
                if (compounds := compounds + 1) % 10_000 == 0:
                    self.p.m.budget.spend(10_000)
                    if compounds == 10_000:
                        refuse_cycles(expression)
            else:
                raise _not_an_expression(term)
        return done[0]

    def variable(self, total: Sum) -> FdVar:
        """A variable that equals the sum."""
        if not total.terms:
            return self.p.variable(total.constant)
        if not total.constant and [*total.terms.values()] == [1]:
            return next(iter(total.terms))
        x = self.p.fresh()
        linear.post(self.p, *linear.normalised({**total.terms, x: -1}, "#=", -total.constant))
        return x

    def _applied(self, key: Key, operands: list[Sum], result: FdVar | None) -> Sum:
        name, first, last = key[0], operands[0], operands[-1]
        if key in _LINEAR:
            if key[1] == 1:
                return first.times(-1) if name == "-" else first
            # The longer is kept, or a sum that nests to the right would take quadratic time.
            if name == "+" and len(last.terms) > len(first.terms) + 8:
                return last.add(first)
            return first.add(last, 1 if name == "+" else -1)
        if not first.terms and not last.terms:
            value = OPERATIONS[key].value(*[each.constant for each in operands])
            if value is not None:
                return Sum({}, value)
            if not self._is_reified:
                raise Inconsistent
        elif name == "*" and not (first.terms and last.terms):
            return first.times(last.constant) if first.terms else last.times(first.constant)
        variables = [*map(self.variable, operands)]
        if name == "*" and variables[0] is variables[1]:
            name, variables[1] = "^", self.p.variable(2)
        elif self._is_reified:
            variables[-1] = self._harmless(name, variables[0], variables[-1])
        result = result or self.p.fresh()
        self.p.add(FunctionPropagator(name, variables, result))
        return Sum.of(result)

    def _harmless(self, name: str, first: FdVar, last: FdVar) -> FdVar:
        """The last operand where the function has a value, and elsewhere one that gives it one."""
        safe: Term
        if name in _DIVISIONS and last.low <= 0 <= last.high:
            undefined = self._truth("#=", last.term, 0)
            safe = ("+", last.term, undefined.term)
        elif name in ("msb", "lsb") and last.low < 1:
            undefined = self._truth("#<", last.term, 1)
            safe = ("max", last.term, 1)
        elif name == "^" and last.low < 0:
            negative = self._truth("#<", last.term, 0)
            not_unit = self._truth("#\\=", ("abs", first.term), 1)
            undefined = self._truth("#=", ("+", negative.term, not_unit.term), 2)
            safe = ("abs", last.term)
        else:
            return last
        self.undefined.append(undefined)
        return self.variable(self.sum(safe))

    def _truth(self, name: str, left: Term, right: Term) -> FdVar:
        truth = self.p.fresh(BOOLEANS)
        linear.reify(self.p, *self.comparison(name, left, right), truth)
        return truth


def _not_an_expression(term: Term) -> PrologError:
    hint = "Constraints are on integers, with + - * // div mod rem ^ abs min max."
    if type(term) is tuple and key_of(term) == ("/", 2):
        hint = "Divide with `//` or `div`, or multiply the other side."
    shown = write_term(term, quoted=True, max_depth=8, names=dict.fromkeys(variables(term), "_"))
    message = f"`{shown:.60}` is not an integer expression, which a constraint needs"
    return standard_error(("domain_error", "clpfd_expression", term), message, hint)


def post_comparison(p: Propagation, left: Term, right: Term, name: str) -> None:
    left, right = deref(left), deref(right)
    if name == "#\\=" and type(left) is Var and left is not right:
        if type(right) is Var:
            p.add(linear.Difference(_UNEQUAL, (p.variable(left), p.variable(right))))
            return
        if type(right) is int:
            p.remove(p.variable(left), right)
            return
    if name == "#\\=" and (_post_distance(p, left, right) or _post_distance(p, right, left)):
        return
    flattener = Flattener(p)
    if name == "#=" and type(left) is tuple and type(right) in (int, Var):
        total = flattener.sum(left, result := p.variable(right))
        linear.post(p, *flattener.compared(name, total, Sum.of(result)))
    elif name == "#=" and type(right) is tuple and type(left) in (int, Var):
        total = flattener.sum(right, result := p.variable(left))
        linear.post(p, *flattener.compared(name, Sum.of(result), total))
    else:
        linear.post(p, *flattener.comparison(name, left, right))


def _post_distance(p: Propagation, term: Any, distance: Term) -> bool:
    """Whether this is `abs(X - Y)` and a positive integer. If so, they are kept different."""
    match term:
        case ("abs", ("-", x, y)) if type(distance) is int and distance > 0:
            x, y = deref(x), deref(y)
        case _:
            return False
    if type(x) is not Var or type(y) is not Var:
        return False
    p.add(Distance(p.variable(x), p.variable(y), distance))
    return True
