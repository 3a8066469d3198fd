"""Propagators for `element`, `tuples_in`, `global_cardinality`, `lex_chain` and `zcompare`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from thusly.core.terms import Term, Var, args_of, deref, make_list
from thusly.core.thrown import domain_error
from thusly.prolog.constraints.attributes import AttributeKind, Attributes
from thusly.prolog.constraints.clpfd import domains
from thusly.prolog.constraints.clpfd.domains import INF, SUP
from thusly.prolog.constraints.clpfd.expressions import post_comparison
from thusly.prolog.constraints.clpfd.propagation import (
    FdVar,
    Inconsistent,
    Propagation,
    Propagator,
    impose,
)


class Label(Propagator):
    """A stand-in, in answers, for a constraint that was taken apart into hidden propagators."""

    __slots__ = ("_goal",)
    event = "on_value"

    def __init__(self, goal: Term, variables: Sequence[FdVar]) -> None:
        super().__init__(variables)
        self._goal = goal

    def run(self, p: Propagation) -> None:
        pass

    def goal(self) -> Term | None:
        return self._goal


class ElementPropagator(Propagator):
    """`element(Index, Items, Value)`. Its variables are the index, the value and the items."""

    __slots__ = ()
    event = "on_domain"

    def run(self, p: Propagation) -> None:
        variables = self.variables
        index, value = variables[:2]
        possible = {
            at: common
            for at in domains.values(index.domain)
            if (common := domains.intersection(variables[at + 1].domain, value.domain))
        }
        p.restrict(index, domains.of_values(possible))
        p.restrict(value, domains.union(possible.values()))
        if index.low == index.high:
            item = variables[index.low + 1]
            p.restrict(item, value.domain)
            p.restrict(value, item.domain)
            p.retire(self)
            p.equal.append((item.term, value.term))

    def goal(self) -> Term | None:
        index, value, *items = [x.term for x in self.variables]
        return ("element", index, make_list(items), value)


class TuplesPropagator(Propagator):
    """One tuple of `tuples_in`, by simple tabular reduction (Ullmann, 2007)."""

    __slots__ = ("rows",)
    event = "on_domain"
    is_costly = True

    def __init__(self, variables: Sequence[FdVar], rows: Sequence[tuple[int, ...]]) -> None:
        super().__init__(variables)
        self.rows = rows

    def run(self, p: Propagation) -> None:
        rows = self.rows
        firsts: dict[FdVar, int] = {}
        for at, x in enumerate(self.variables):
            if (first := firsts.setdefault(x, at)) != at:
                rows = [row for row in rows if row[at] == row[first]]
                continue
            column = {row[at] for row in rows}
            if lost := {value for value in column if not domains.contains(x.domain, value)}:
                rows = [row for row in rows if row[at] not in lost]
        if not rows:
            raise Inconsistent
        if rows is not self.rows:
            p.assign(self, "rows", rows)
        for x, at in firsts.items():
            p.restrict(x, domains.of_values([row[at] for row in rows]))

    def goal(self) -> Term | None:
        if sum(x.low != x.high for x in self.variables) < 2:
            return None
        own = make_list([x.term for x in self.variables])
        return ("tuples_in", make_list([own]), make_list([*map(make_list, self.rows)]))


class CountPropagator(Propagator):
    """The first variable is how many of the others equal `value`."""

    __slots__ = ("_value",)
    event = "on_domain"

    def __init__(self, count: FdVar, variables: Sequence[FdVar], value: int) -> None:
        super().__init__((count, *variables))
        self._value = value

    def run(self, p: Propagation) -> None:
        count, *variables = self.variables
        value = self._value
        possible = [x for x in variables if domains.contains(x.domain, value)]
        unknown = [x for x in possible if x.low != x.high]
        sure = len(possible) - len(unknown)
        p.between(count, sure, len(possible))
        if count.high == sure:
            for x in unknown:
                p.remove(x, value)
        elif count.low == len(possible):
            for x in unknown:
                p.fix(x, value)

    def goal(self) -> Term | None:
        return None


class Lexicographic(Propagator):
    """The first half of its variables is at most the second, in dictionary order.

    See Frisch and others, "Global constraints for lexicographic orderings" (2002).
    """

    __slots__ = ()

    def run(self, p: Propagation) -> None:
        half = len(self.variables) // 2
        pairs = zip(self.variables[:half], self.variables[half:], strict=True)
        for x, y in pairs:
            if x is not y and not x.low == x.high == y.low == y.high:
                # The first pair that may differ must do so, if the rest is sure to be greater.
                gap = next((a.low > b.high for a, b in pairs if a.low != b.high), False)
                p.between(x, INF, y.high - gap)
                p.between(y, x.low + gap, SUP)
                return

    def goal(self) -> Term | None:
        return None


_ORDERS = {"<": "#<", "=": "#=", ">": "#>"}


class ComparePropagator(Propagator):
    """`zcompare(Order, A, B)` while the order is unknown."""

    __slots__ = ("_order",)

    def __init__(self, order: Term, a: FdVar, b: FdVar) -> None:
        super().__init__((a, b))
        self._order = order

    def run(self, p: Propagation) -> None:
        (a, b), order = self.variables, deref(self._order)
        if type(order) is not Var:
            p.retire(self)
            post_order(p, order, a.term, b.term)
        elif a.high < b.low or a.low > b.high or a is b or a.low == a.high == b.low == b.high:
            p.retire(self)
            p.equal.append((order, "<" if a.high < b.low else ">" if a.low > b.high else "="))

    def goal(self) -> Term | None:
        return ("zcompare", self._order, *[x.term for x in self.variables])


class _OrderAttribute(AttributeKind):
    """The attribute of `zcompare`'s order, which is no integer. It holds `ComparePropagator`s."""

    def bound(self, store: Attributes, variable: Var, value: Any, other: Term) -> bool:
        if type(other) is Var:
            store.put(other, self, (*value, *(store.get(other, self) or ())))
            return True
        return all(impose(store.m, Propagation.schedule, each) for each in value)

    def residual_goals(
        self, store: Attributes, variable: Var, value: Any, seen: set[Any]
    ) -> Iterator[Term]:
        for each in value:
            if each.alive and each not in seen:
                seen.add(each)
                yield each.goal()

    def post(self, store: Attributes, goal: Any) -> bool:
        return impose(store.m, post_order, *args_of(goal))


_ORDER = _OrderAttribute()


def post_order(p: Propagation, order: Term, a: Term, b: Term) -> None:
    order, x, y = deref(order), p.variable(a), p.variable(b)
    if type(order) is Var:
        store, comparison = p.m.attributes, ComparePropagator(order, x, y)
        store.put(order, _ORDER, (comparison, *(store.get(order, _ORDER) or ())))
        p.add(comparison)
    elif type(order) is str and order in _ORDERS:
        post_comparison(p, a, b, _ORDERS[order])
    else:
        raise domain_error("order", order, "An order is <, = or >.")
