import random
from itertools import product

import pytest

import thusly
from tests.prolog.prolog import answers, start

PATHS = {
    "left": "path(X, Y) :- path(X, Z), edge(Z, Y). path(X, Y) :- edge(X, Y).",
    "right": "path(X, Y) :- edge(X, Y). path(X, Y) :- edge(X, Z), path(Z, Y).",
    "double": "path(X, Y) :- path(X, Z), path(Z, Y) ; edge(X, Y).",
    "mutual": """
        :- table onward/2.
        path(X, Y) :- edge(X, Z), onward(Z, Y).
        onward(X, X).
        onward(X, Y) :- path(X, Y).""",
    "through plain predicates": """
        path(X, Y) :- catch(step(f(X), [Y]), _, fail).
        step(f(X), [Y]) :- member(Via, [no, yes]), hop(Via, X, Y).
        hop(no, X, Y) :- !, edge(X, Y).
        hop(yes, X, Y) :- G = (path(X, Z), once(member(W, [Z, Z])), path(W, Y)), call(G).""",
}


def closure(edges):
    paths = set(edges)
    while more := {(a, d) for (a, b), (c, d) in product(paths, edges) if b == c} - paths:
        paths |= more
    return paths


def pairs(kb, goal):
    return sorted(tuple(each.values()) for each in kb.ask(goal))


@pytest.mark.parametrize("form", PATHS)
def test_paths_equal_brute_force_as_edges_come_and_go(form):
    text = f":- table path/2. :- dynamic edge/2.\n{PATHS[form]}"
    program = thusly.parse(text, name="test.pl", warn=False)
    for seed in range(25):
        chance, kb, edges = random.Random(seed), program.start(), set()
        for _ in range(4):
            for edge in [(chance.randrange(7), chance.randrange(7)) for _ in range(4)]:
                (kb.remove if edge in edges else kb.add)("edge", *edge)
                edges ^= {edge}
            paths, node = sorted(closure(edges)), chance.randrange(7)
            assert pairs(kb, f"path({node}, Y)") == [(y,) for x, y in paths if x == node]
            assert pairs(kb, f"path(X, {node})") == [(x,) for x, y in paths if y == node]
            assert pairs(kb, "path(X, X)") == [(x,) for x, y in paths if x == y]
            assert pairs(kb, "path(X, Y)") == paths


def test_a_tabled_chain_may_be_deeper_than_pythons_stack():
    kb = start(":- table down/1. down(0). down(N) :- N > 0, M is N - 1, down(M).")
    assert kb.holds("down(100000)")


def test_a_long_cycle_completes_as_one():
    kb = start(":- table on/1. on(N) :- M is (N + 1) mod 20000, on(M). on(19999).")
    assert answers(kb, "on(0), on(12345)") == [""]


def test_each_call_is_solved_once(capsys):
    kb = start("""
        :- table fib/2.
        fib(0, 0). fib(1, 1).
        fib(N, F) :- N > 1, write(x), A is N-1, B is N-2, fib(A, G), fib(B, H), F is G + H.""")
    assert answers(kb, "fib(80, F)") == answers(kb, "fib(80, F)") == ["23416728348467685"]
    assert capsys.readouterr().out == "x" * 79


def test_answers_keep_their_variables_apart():
    kb = start(":- table p/2. p(X, f(X)). p(Y, f(Y)). p(_, f(_)).")
    assert answers(kb, "p(A, B)") == ["_1 f(_1)", "_1 f(_2)"]
    assert answers(kb, "p(A, B), p(C, _), A = 1, B == f(1), var(C)") == ["1 f(1) _1"] * 2


def test_a_left_recursive_grammar():
    kb = start(":- table sum//1. sum(A - B) --> sum(A), [-], [B]. sum(N) --> [N].")
    assert answers(kb, "phrase(sum(T), [9, -, 4, -, 2]), V is T") == ["9-4-2 3"]


def test_negation_and_aggregates_see_complete_tables():
    kb = start("""
        :- table reach/1, lost/1, far/2.
        edge(1, 2). edge(2, 1). edge(2, 3). edge(4, 5).
        reach(1). reach(Y) :- reach(X), edge(X, Y).
        lost(X) :- between(1, 5, X), \\+ reach(X).
        far(0, N) :- aggregate_all(count, reach(_), N).
        far(D, N) :- far(C, M), C < 2, D is C + 1, findall(X, lost(X), L), length(L, K), N is M + K.
    """)
    assert pairs(kb, "far(D, N)") == [(0, 3), (1, 5), (2, 7)]


@pytest.mark.parametrize("dynamic", ["", ":- dynamic p/0."])
@pytest.mark.parametrize("body", ["\\+ p", "findall(x, p, [])", "(p -> fail ; true)"])
def test_recursion_through_negation_is_refused(dynamic, body):
    with pytest.raises(thusly.Error, match="`p/0` depends on itself through a negation"):
        start(f":- table p/0. {dynamic} p :- {body}.").holds("p")


def test_tables_follow_what_they_read_however_they_reach_it():
    kb = start("""
        :- table outer/1, inner/1.
        :- dynamic base/1.
        outer(X) :- inner(X).
        inner(X) :- G = base(X), call(G).
        inner(X) :- catch(later(X), _, fail).""")
    assert answers(kb, "outer(X)") == []
    assert answers(kb, "assertz(base(1)), outer(X)") == ["1"]
    assert answers(kb, "assertz((base(X) :- X = 2)), findall(Y, outer(Y), L)") == ["_1 _2 [1,2]"]
    kb.add("later", 3)
    assert answers(kb, "retractall(base(_)), outer(X)") == ["3"]


def test_an_error_leaves_no_half_filled_table():
    kb = start("""
        :- table p/1.
        :- dynamic trap/0.
        trap.
        p(0).
        p(N) :- p(M), M < 3, N is M + 1, ( N = 2, trap -> throw(oops) ; true ).""")
    assert answers(kb, "catch(p(_), Ball, true)") == ["oops"]
    with pytest.raises(thusly.Error, match="oops"):
        kb.holds("p(_)")
    assert answers(kb, "retract(trap), p(X)") == ["0", "1", "2", "3"]


def test_an_endless_table_ends_at_the_budget():
    kb = start(":- table nat/1. nat(0). nat(N) :- nat(M), N is M + 1.")
    with pytest.raises(thusly.LimitError, match="nat/1"):
        answers(kb, "nat(X)", max_steps=5000)
