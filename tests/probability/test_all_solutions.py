"""`findall`, `maplist` and their kin over chances, against plain resolution in every world."""

from collections import Counter
from itertools import product
from math import prod
from random import Random

import pytest

import thusly

GOALS = [
    "findall(X, p(X), R)",
    "findall(X-Y, (p(X), q(Y), X < Y), R)",
    "findall(X, both(X), R)",
    "findall(X, (q(X), \\+ p(X) ; X = 0), R)",
    "findall(X, either(X), R, [end])",
    "findall(X, either(X), L), length(L, R)",
    "findall(X, either(X), L), sum_list(L, R)",
    "findall(X, q(X), L), max_list(L, R)",
    "findall(N, (p(X), findall(Y, (q(Y), Y > X), L), length(L, N)), R)",
    "G = p(X), findall(X, G, R)",
    "setof(X, either(X), R)",
    "bagof(X, (p(X), q(Y)), L), R = Y-L",
    "setof(X, Y^(p(X), q(Y)), R)",
    "aggregate(count, X^either(X), R)",
    "limit(1, either(R))",
    "order_by([desc(X)], limit(2, p(X))), R = X",
    "maplist(p, [1, 2]), R = yes",
    "length(R, 2), maplist(q, R)",
    "maplist([X, Y]>>(p(X), Y is X * 2), [1, 3], R)",
    "include(either, [1, 2, 3], R)",
    "exclude([X]>>(p(X) ; q(X)), [1, 2, 3], R)",
    "partition(p, [1, 2, 3], Yes, No), R = Yes-No",
    "foldl(add, [1, 2, 3], 0, R)",
    "F = p, include(F, [1, 2], R)",
]
RULES = """
both(X) :- p(X), q(X).
either(X) :- p(X).
either(X) :- q(X).
add(X, Before, After) :- ( p(X) -> After is Before + X ; After = Before ).
"""


def load(facts, goals):
    rules = "".join(f"r({number}, R) :- {goal}.\n" for number, goal in enumerate(goals))
    return thusly.parse(f":- dynamic(p/1), dynamic(q/1).\n{facts}{RULES}{rules}", name="w.pl")


@pytest.mark.parametrize("seed", range(4))
def test_each_result_has_the_weight_of_the_worlds_that_give_it(seed):
    random = Random(seed)
    facts = [f"{name}({value})" for name in "pq" for value in (1, 2, 3)]
    facts = [(random.choice((0.2, 0.5, 0.7, None)), fact) for fact in random.sample(facts, 5)]
    expected = Counter()
    for world in product(*([True] if p is None else [True, False] for p, _ in facts)):
        chosen = list(zip(world, facts, strict=True))
        weight = prod(p if holds else 1 - p for holds, (p, _) in chosen if p)
        kb = load("".join(f"{fact}.\n" for holds, (_, fact) in chosen if holds), GOALS).start()
        for text in {each["T"] for each in kb.ask("r(N, R), format(atom(T), '~q', [r(N, R)])")}:
            expected[text] += weight
    text = "".join(f"{p}::{fact}.\n" if p else f"{fact}.\n" for p, fact in facts)
    found = {goal: p for goal, p in load(text, GOALS).start().odds("r(_, _)").items() if p}
    assert found == pytest.approx(dict(expected))


def test_the_number_of_delays():
    kb = thusly.parse(
        "0.3::late(bus). 0.6::late(tram). delays(N) :- findall(X, late(X), Xs), length(Xs, N)."
    ).start()
    assert list(kb.odds("delays(N)").values()) == pytest.approx([0.28, 0.54, 0.18])
    assert list(kb.odds("findall(X, late(X), [tram])").values()) == pytest.approx([0.42])


def test_a_list_that_is_only_counted_may_have_many_rows():
    kb = thusly.parse(
        "0.5::up(X) :- between(1, 30, X). n(N) :- findall(X, up(X), Xs), length(Xs, N)."
    ).start()
    assert kb.odds("n(1)")["n(1)"] == pytest.approx(30 / 2**30)
    with pytest.raises(thusly.LimitError, match="more than 20,000 results"):
        kb.odds("findall(X, up(X), Xs)")


@pytest.mark.parametrize("first", ["size(0).", "0.5::size(0)."])
def test_a_findall_that_needs_its_own_solutions_is_an_error(first):
    text = f"{first}\nsize(N) :- findall(X, size(X), Xs), length(Xs, N)."
    with pytest.raises(thusly.Error, match=r"cycle.*`size\(") as caught:
        thusly.parse(text, name="size.pl").start().odds("size(N)")
    assert caught.value.problems[0].line == 2


@pytest.mark.parametrize(("link", "odds"), [("", {"size(a,3)": 1}), ("0.5::", None)])
def test_a_findall_may_recur_on_smaller_goals(link, odds):
    kb = thusly.parse(
        f"""{link}child(a, b). child(b, c).
        size(T, N) :- findall(S, (child(T, C), size(C, S)), L), sum_list(L, M), N is M + 1.""",
        name="tree.pl",
    ).start()
    assert dict(kb.odds("size(a, N)")) == (odds or {"size(a,1)": 0.5, "size(a,3)": 0.5})
