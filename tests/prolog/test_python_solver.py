"""A solver written in Python on the hook for attributed variables."""

import pytest

from tests.prolog.prolog import answers, start
from thusly.core.terms import Var
from thusly.prolog import system_predicates
from thusly.prolog.constraints.attributes import AttributeKind
from thusly.prolog.protocol import Builtin


class Follows(AttributeKind):
    """`follows(X, Y)`: binding X binds Y to X + 1 at once. Binding it to 0 wakes `zero` too."""

    def bound(self, store, variable, value, other):
        if other == 0:
            store.wake("zero")
        return type(other) is int and store.m.unify(value, other + 1)

    def residual_goals(self, store, variable, value, seen):
        return [("follows", variable, value)]

    def post(self, store, goal):
        store.put(goal[1], self, goal[2])
        return True


FOLLOWS = Follows()


def follows(m, then, first, second):
    assert type(first) is Var
    FOLLOWS.post(m.attributes, ("follows", first, second))
    return m.waking(then)


@pytest.mark.parametrize("source", ["fact", "cutting", "tabled", "asserted", "listed"])
def test_a_hook_may_bind_the_next_argument(source, monkeypatch):
    monkeypatch.setitem(system_predicates._OWN, ("follows", 2), Builtin("control", follows))
    kb = start(
        """
        :- table tabled/2.
        :- dynamic asserted/2.
        fact(0, 1). fact(1, 5). fact(2, 3). fact(a, b).
        cutting(0, 1). cutting(1, 5). cutting(2, 3) :- !. cutting(_, b).
        tabled(X, Y) :- fact(X, Y).
        listed(X, Y) :- findall(A-B, fact(A, B), L), member(X-Y, L).
        :- forall(fact(X, Y), assertz(asserted(X, Y))).
        zero :- fail.
        """
    )
    assert answers(kb, f"follows(X, Y), {source}(X, Y)") == ["2 3"]
    assert answers(kb, f"follows(Y, X), {source}(X, Y)") == []
    assert answers(kb, "findall(_X-_Y, follows(_X, _Y), [A-B]), A = 4") == ["4 5"]
