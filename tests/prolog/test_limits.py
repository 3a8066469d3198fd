"""Large, deep, endless and cyclic things."""

import gc
import signal

import pytest

import thusly
from tests.prolog.prolog import answers, start


def test_recursion_is_not_bounded_by_pythons_stack():
    kb = start("len([], 0). len([_|T], N) :- len(T, M), N is M + 1.")
    assert answers(kb, "numlist(1, 100000, _L), len(_L, N)") == ["100000"]


def test_a_clause_may_hold_a_long_list():
    items = ",".join(["1"] * 30_000)
    kb = start(f"closed([{items}]) :- true, true. open(X, [{items}|X]).")
    assert answers(kb, "closed(_A), open([], _A), open([x], _B), length(_B, N)") == ["30001"]


@pytest.mark.parametrize("size", [44, 59, 600])
@pytest.mark.parametrize("shape", ["{}, ", "({} -> true ; fail), ", "(fail ; {}), "])
def test_a_clause_may_hold_hundreds_of_goals(shape, size):
    goals = "".join(shape.format(f"next(X{n}, X{n + 1})") for n in range(size))
    kb = start(f"next(A, B) :- B is A + 1. p(X0, Y) :- {goals} Y = X{size}.")
    assert answers(kb, "p(0, Y)") == [str(size)]


@pytest.mark.parametrize("depth", [10, 30, 45, 69, 90, 400])
def test_a_clause_may_nest_deeply(depth):
    nested, sums = "f(" * depth + "X" + ")" * depth, "(1 + " * depth + "X" + ")" * depth
    ladder = "".join(f"X =:= {n} -> Y = {n} ; " for n in range(depth))
    negations = "\\+ " * 2 * depth
    inward = "(X > 0, X > 1, X > 2, X > 3 -> " * depth + "true" + " ; fail)" * depth
    kb = start(f"""
        a(X, {nested}).  b(X, Y) :- Y is {sums}.  c(X, Y) :- ({ladder} Y = no).
        d(X) :- {negations} X = 5.  e(X) :- {inward}.""")
    goal = "a(5, _T), a(X, _T), b(X, Y), c(X, Z), d(X), e(X)"
    assert answers(kb, goal) == [f"5 {depth + 5} 5"]


def test_a_predicate_may_have_thousands_of_rules():
    kb = start("".join(f"word(w{n}, [w{n}|R], R) :- atom(w{n}).\n" for n in range(2000)))
    assert answers(kb, "forall(between(1, 200, _), word(w7, _, _)), word(W, [w1999], [])") == [
        "w1999"
    ]


@pytest.mark.parametrize(
    "program",
    [
        "p :- p.",
        "p :- p, q. q.",
        ":- dynamic p/0. p :- p, q. q.",
        "p :- catch(p, _, true).",
        "p :- repeat, q(X), X = 2. q(1) :- true, true.",
    ],
)
def test_a_runaway_ends_at_the_budget_and_is_named(program):
    kb = start(program)
    with pytest.raises(thusly.LimitError, match=r"3,000 steps, in .*`p/0`"):
        kb.holds("p", max_steps=3000)
    assert kb.holds("true")
    assert gc.isenabled()


def test_a_runaway_in_built_ins_alone_is_named_by_the_goal():
    with pytest.raises(thusly.LimitError, match="findall/3"):
        start("").holds("findall(X, between(1, inf, X), _)", max_steps=3000)


def test_endless_recursion_ends_with_no_budget_given(monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_DEPTH", "10000")
    with pytest.raises(thusly.LimitError, match=r"unfinished calls, in `above/2`"):
        start("above(X, Y) :- above(X, Z), above(Z, Y).").holds("catch(above(a, _), _, true)")


@pytest.mark.parametrize(
    "goal",
    [
        *("X = f(X), Y = f(Y), X = Y", "X = f(X), assertz(p(X))", "X = f(X), findall(X, true, _)"),
        *("X = (true, X), call(X)", "X = m:X, call(X)", "X = f(X), t(X)", "X = f(X), throw(X)"),
        *("X = [a|X], memberchk(b, X)", "X = 1 + X, _ is X", "X = f(X), Y = f(Y), X == Y"),
    ],
)
def test_a_cyclic_term_ends_in_an_error(goal):
    with pytest.raises(thusly.Error, match="contains itself"):
        start(":- table t/1. t(_).").holds(f"\\+ \\+ ({goal})", timeout=60)


def test_shared_parts_are_unified_and_copied_once():
    kb = start("tree(0, _) :- !. tree(N, f(T, T)) :- M is N - 1, tree(M, T).")
    assert kb.holds("\\+ \\+ (tree(80, A), findall(A, true, [B]), A = B)")


def test_a_number_cannot_grow_without_end(monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_DIGITS", "5000")
    with pytest.raises(thusly.Error, match="digits"):
        start("p(N) :- M is N * N, p(M).").holds("p(2)")


def test_backtracking_is_right_after_the_trail_is_swept():
    kb = start("""
        next(I, J) :- J is I - 1.
        spin(0) :- !.
        spin(N) :- next(N, M), spin(M).
        p(X, Y, Z) :- member(X, [a, b]), spin(30000), member(Y, [c, d]), Z = X-Y, spin(30000).""")
    assert answers(kb, "p(_, _, Z)") == ["a-c", "a-d", "b-c", "b-d"]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_at_any_point_leaves_prolog_and_the_store_in_step():
    kb = start("""
        :- dynamic p/2.
        :- table t/1.
        t(X) :- p(X, _).
        churn :- between(1, inf, N), K is N mod 7, assertz(p(K, N)), once(t(_)),
                 J is N mod 5, retract(p(J, _)), p(_, N), fail.""")
    kb.holds("t(_) ; true")
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for turn in range(150):
            with pytest.raises(KeyboardInterrupt):
                # It comes again, as Python drops an interrupt that lands in a finaliser.
                signal.setitimer(signal.ITIMER_REAL, 0.002 + turn / 1e5, 0.5)
                kb.holds("churn", timeout=30)
            signal.setitimer(signal.ITIMER_REAL, 0)
            rows = set(kb.facts("p"))
            assert {tuple(each.values()) for each in kb.ask("p(K, N)")} == rows
            assert {tuple(each.values()) for each in kb.ask("between(0, 6, K), p(K, N)")} == rows
            assert {each["K"] for each in kb.ask("t(K)")} == {key for key, _ in rows}
            assert kb.holds("retractall(p(_, _)), \\+ p(_, _)")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_a_slow_built_in_looks_at_the_clock_each_time_it_is_called(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("thusly.core.budget.monotonic", lambda: now[0])

    def take_a_second():
        now[0] += 1
        return True

    text = "loop :- take_a_second, msort([b, a], _), loop."
    kb = thusly.parse(text, functions={"take_a_second": take_a_second}).start()
    with pytest.raises(thusly.LimitError, match="timeout"):
        kb.holds("loop", timeout=3)
    assert now[0] == 4
