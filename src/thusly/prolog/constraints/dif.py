"""`dif/2`, the disequality of Prolog II (Colmerauer, 1982): two terms never become the same."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from thusly.core.terms import Term, Var
from thusly.prolog.constraints.attributes import AttributeKind, Attributes, Chain, oldest_first
from thusly.prolog.protocol import Registry
from thusly.prolog.unification import bindings_to_unify

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()


class _Disequality:
    """One pending `dif`. Its `holders` are the variables that unifying the terms would bind.

    The terms cannot become the same before each of those bindings is made. So only the variables
    of one binding are `watched`, and the others hold the constraint just to show it.
    """

    __slots__ = ("holders", "left", "right", "watched")

    def __init__(self, left: Term, right: Term) -> None:
        self.left = left
        self.right = right
        self.watched: tuple[Var, ...] = ()
        self.holders: set[Var] = set()


class _Dif(AttributeKind):
    """A variable's value is the chain of its disequalities."""

    def bound(self, store: Attributes, variable: Var, value: Chain, other: Term) -> bool:
        while value is not None:
            each, value = value
            if variable in each.watched:
                if not self._keep_apart(store, each):
                    return False
            elif type(other) is Var and each.watched:
                store.put(other, self, (each, store.get(other, self)))
        return True

    def _keep_apart(self, store: Attributes, each: _Disequality) -> bool:
        """Whether the terms can still differ."""
        bindings = bindings_to_unify(each.left, each.right)
        if not bindings:
            store.assign(each, "watched", ())
            return bindings is None
        holders = [term for binding in bindings for term in binding if type(term) is Var]
        for variable in dict.fromkeys(holders):
            if variable not in each.holders:
                store.put(variable, self, (each, store.get(variable, self)))
        store.assign(each, "holders", set(holders))
        store.assign(each, "watched", tuple([term for term in bindings[0] if type(term) is Var]))
        return True

    def residual_goals(
        self, store: Attributes, variable: Var, value: Chain, seen: set[Any]
    ) -> Iterator[Term]:
        for each in oldest_first(value):
            if each not in seen:
                seen.add(each)
                if bindings := bindings_to_unify(each.left, each.right):
                    sides = bindings[0] if len(bindings) == 1 else (each.left, each.right)
                    yield ("dif", *sides)

    def post(self, store: Attributes, goal: Any) -> bool:
        return self._keep_apart(store, _Disequality(goal[1], goal[2]))


_DIF = _Dif()


@table.deterministic("dif")
def dif(m: Machine, left: Term, right: Term) -> bool:
    if m.search.attributes is None and not (bindings := bindings_to_unify(left, right)):
        return bindings is None
    return _DIF.post(m.attributes, ("dif", left, right))
