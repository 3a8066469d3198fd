"""Definitions asked backward give what the naive interpreter and the forward closure give."""

from decimal import Decimal

import pytest
from hypothesis import given, settings

import thusly
from tests.oracle.generators import cases
from tests.oracle.interpreter import Interpreter
from tests.oracle.matching import exact_rows


def rows(kb, name, arity, **given):
    names = [f"V{at}" for at in range(arity)]
    goal = f"{name}({', '.join(names)})" if arity else name
    return [tuple(answer[each] for each in names) for answer in kb.ask(goal, **given)]


@settings(max_examples=40)
@given(cases())
def test_random_definitions_with_any_argument_bound(case):
    program, changes = case
    kb, naive = thusly.parse(str(program), warn=False).start(), Interpreter(program)
    for change in [None, *changes]:
        if change is not None:
            change.apply_to(kb)
            change.apply_to(naive)
        for name, arity in program.defined.items():
            found = rows(kb, name, arity)
            assert exact_rows(found) == naive.facts(name)
            assert len(found) == len(naive.facts(name))
            for at in range(arity):
                for value in [*(row[at] for row in found[:2]), "stranger"]:
                    fitting = [r for r in found if exact_rows([(r[at],)]) == exact_rows([(value,)])]
                    assert exact_rows(rows(kb, name, arity, **{f"V{at}": value})) == exact_rows(
                        fitting
                    )


def test_a_value_from_the_caller_does_not_slip_past_a_guard():
    kb = thusly.parse("n(2). inverse(X, Y) if Y is 4 // X and n(X).").start()
    assert not kb.holds("inverse(0, _)")
    assert not kb.holds("inverse(word, _)")
    assert kb.holds("inverse(2, 2)")


def test_a_call_does_not_grow_without_end():
    kb = thusly.parse("p(s(s(z))). p(X) if p(s(X)).").start()
    assert kb.holds("p(z)", max_steps=1000)
    assert not kb.holds("p(y)", max_steps=1000)


def test_an_aggregate_counts_each_fact_once():
    kb = thusly.parse("""
        paid(a, 5). paid(a, 5). paid(b, 5).
        sums(N, Sum, Bag) if aggregate_all(count, paid(_, _), N)
            and aggregate_all(sum(X), paid(_, X), Sum) and aggregate_all(bag(W), paid(W, _), Bag).
    """).start()
    assert rows(kb, "sums", 3) == [(2, 10, ["a", "b"])]


def test_derived_values_take_their_fields_types():
    kb = thusly.parse("record price(item, cost: decimal). base(a, 5). price(I, C) if base(I, C).")
    ((_, cost),) = rows(kb.start(), "price", 2, V1=Decimal(5))
    assert type(cost) is Decimal
    assert not kb.start().holds("price(a, C), integer(C)")


def test_two_values_for_one_key_name_both_rules():
    text = "record tier(id, name) key id.\nc(1).\ntier(C, gold) if c(C).\ntier(C, tin) if c(C)."
    with pytest.raises(thusly.Error, match=r"shop\.rules:3") as caught:
        thusly.parse(text, name="shop.rules").start().holds("tier(1, gold)")
    assert caught.value.line == 4


def test_a_bound_argument_narrows_the_work():
    kb = thusly.parse("""
        :- dynamic parent/2.
        above(X, Y) if parent(X, Y).
        above(X, Y) if parent(X, Z) and above(Z, Y).""").start()
    kb.add_all("parent", [(n, n + 1) for n in range(5000)])
    assert len(list(kb.ask("above(X, 5)", max_steps=500))) == 5
    assert len(list(kb.ask("above(4995, Y)", max_steps=500))) == 5
