"""`library(clpfd)`: how it loads, what it leaves pending, and how it ends."""

import subprocess
import sys
from itertools import product

import pytest

import thusly
from tests.prolog.prolog import answers, start
from thusly.prolog.constraints import clpfd
from thusly.syntax.libraries import CLPFD_PREDICATES

LOAD = ":- use_module(library(clpfd)).\n"

LIKE_SWI_PROLOG = r"""
    X #> 3 | X #\= 3 | X #= Y + 2 | X #= Y - Z | X #= 2*Y | X #= 2*Y + 1 | X #= Y * Z | X #= Y * Y
    X + Y #= 10 | X #< Y | X #=< Y | X + 3 #< Y | X #\= Y + 1 | abs(X - Y) #\= 2 | X #= abs(Y)
    X #= Y mod 3 | X * X #= 144 | X in 1..5, Y in 1..5, X #< Y | X in 1..3 \/ 5, Y #= X + 1
    [X, Y] ins 1..3, all_different([X, Y]) | Z #<==> X #= Y | Z #<==> X in 1..3 | #\ X #= 3
    X #= 1 #\/ X #= 5 | circuit([X, Y, Z]) | zcompare(X, Y, 0), Y #> 0
    zcompare(X, 1, 2) | X #= Y
    X #\= Y, X = Y | X in 1..3, Y in 3..5, X = Y | X #= 7 // 0 | X #= -7 // 2, Y #= -7 div 2
    X in 1..3 \/ 7, fd_dom(X, Y), fd_size(X, Z) | X #> 0, fd_inf(X, Y), fd_sup(X, Z)
    transpose([[1, 2], [3, 4]], X) | X #= a | X #= 1.5 | X #> 0, X = a | X #> 0, label([X])
    labeling([fast], []) | X in a..3 | Z #<==> foo | chain([X, Y], #\=) | 2 ^ X #= 1024
    [X, Y] ins 0..1, automaton([X, Y], [source(a), sink(b)], [arc(a, 0, a), arc(a, 1, b)]), X = 0
    [X, Y] ins 1..2, global_cardinality([X, Y], [1-1, 2-1], [cost(Z, [[1, 5], [7, 2]])]), X = 2
    X in 1..3, freeze(X, Y = woken), dif(X, 1), label([X])
    list_to_fdset([5, 1, 2], S), X in_set S, fdset_size(S, Y), fdset_max(S, Z)
    W in 1..3 \/ 7, fd_set(W, S), fdset_parts(S, X, Y, R), fdset_to_list(R, Z)
    range_to_fdset(1..9, S), fdset_del_element(S, 4, T), fdset_complement(T, U), X in_set U
    range_to_fdset(1..3, S), range_to_fdset(3..5, T), fdset_union(S, T, U), fdset_to_range(U, X)
    range_to_fdset(1..3, S), range_to_fdset(3..5, T), fdset_subtract(S, T, U), fdset_to_list(U, X)
    fdset_interval(S, 1, 3), fdset_singleton(T, 3), fdset_subset(T, S), \+ fdset_disjoint(S, T)
    fdset_interval(S, 1, 3), fdset_add_element(S, 9, T), findall(E, fdset_member(E, T), X)
    empty_fdset(S), is_fdset(S), fdset_size(S, X), \+ fdset_min(S, _) | empty_fdset(S), X in_set S
    range_to_fdset(2..sup, S), Z #<==> X in_set S, X = 1, fdset_size(S, Y) | empty_interval(2, 1)
"""
SHOW = r"""
shown(Goal, Vars) :-
    catch(( Goal -> copy_term(Vars, Copy, Goals), maplist(bare, Goals, Bare),
                    numbervars(Copy, 0, _), msort(Bare, Sorted), print(Copy-Sorted)
          ; write(no) ), error(Error, _), print(Error)), nl.
bare(Goal, Bare) :- ( Goal = _:Bare -> true ; Bare = Goal ).
main :- forall(case(Goal, Vars), shown(Goal, Vars)).
"""


def test_answers_and_errors_are_those_of_swi_prolog(swipl, thusly_cli, tmp_path):
    goals = [goal for line in LIKE_SWI_PROLOG.strip().splitlines() for goal in line.split(" | ")]
    path = tmp_path / "goals.pl"
    path.write_text(LOAD + SHOW + "".join(f"case(({goal}), [X, Y, Z]).\n" for goal in goals))
    command = [swipl, "-q", "-g", "main", "-t", "halt", path]
    theirs = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    ours = thusly_cli("ask", path, "-q", "main", "--json").json["output"]
    assert [*zip(goals, ours.splitlines(), strict=True)] == [
        *zip(goals, theirs.splitlines(), strict=True)
    ]


def test_the_names_that_loading_gives_are_the_solvers():
    assert clpfd.table.keys() == CLPFD_PREDICATES


def test_other_programs_have_none_of_it():
    start(LOAD).holds("X #= 1")
    kb = start(":- set_prolog_flag(unknown, fail).")
    assert not kb.holds("label([]) ; sum([], '#=', 0) ; current_op(_, _, ins)")
    script = """if True:
        import sys, thusly
        assert thusly.parse("p(X) :- dif(X, 1).", name="p.pl").start().holds("p(2)")
        assert not [name for name in sys.modules if name.endswith("clpfd")]
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", ["plain.pl", "plain.rules"])
def test_a_library_that_a_goal_loaded_stays(name):
    kb = thusly.parse("p(1).", name=name).start()
    assert kb.holds("use_module(library(clpfd))")
    for each in (kb, kb.fork()):
        assert answers(each, "X in 1..2, X #> 1") == ["2"]


def test_the_prompt_keeps_the_library_after_make(thusly_cli, tmp_path):
    (path := tmp_path / "p.pl").write_text("p(1).")
    typed = "use_module(library(clpfd)).\nmake.\nX #> 3.\n"
    assert thusly_cli("repl", path, input=typed).out.splitlines()[-1] == "X in 4..sup."


@pytest.mark.parametrize(
    "goal",
    [
        "X #> Y, Y #> X, X #> 0",
        "X #> Y * Y, Y #> X * X, X #> 1",
        "X #= 2 ^ Y, Y #= 2 ^ X, X #> 1",
        "[X, Y] ins 0..1000000000000, X #> Y, Y #> X",
    ],
)
def test_propagation_that_cannot_settle_ends_and_lets_no_solution_through(goal):
    kb = start(LOAD)
    kb.holds(goal, max_steps=10_000)
    assert not kb.holds(f"{goal}, X = 200")


@pytest.mark.parametrize(
    "goal",
    [
        "[X, Y] ins 0..90000, X #> Y, Y #> X",
        "length(L, 14), L ins 1..13, all_different(L), label(L)",
    ],
)
def test_the_budget_stops_propagation_and_search(goal):
    kb = start(LOAD)
    with pytest.raises(thusly.LimitError):
        kb.holds(goal, max_steps=2000)
    assert answers(kb, "X #> 1, X #< 3") == ["2"]


def test_a_chain_of_open_domains_takes_linear_work():
    kb = start(LOAD + "len([], 0). len([_|T], N) :- N #> 0, N #= M + 1, len(T, M).")
    assert answers(kb, "numlist(1, 1500, _L), len(_L, N)", max_steps=50_000) == ["1500"]


def test_long_expressions_need_no_recursion():
    kb = start(LOAD + "plus(X, E, X + E). most(X, E, max(E, X)). either(X, E, X #= 1 #\\/ E).")
    given = "length(_L, 3000), _L ins 0..1"
    assert answers(kb, f"{given}, foldl(plus, _L, 0, _E), _E #= 3000, _L = [X|_]") == ["1"]
    assert answers(kb, f"{given}, foldl(most, _L, 0, _E), _E #= 0, _L = [X|_]") == ["0"]
    assert answers(kb, f"{given}, foldl(either, _L, 0, _E), #\\ _E, _L = [X|_]") == ["0"]


@pytest.mark.parametrize("name", ["#=", "#\\=", "#<", "#>="])
@pytest.mark.parametrize("function", ["+", "*", "//", "div", "mod", "rem"])
def test_compiled_comparisons_agree_with_called_ones(name, function):
    body = f"Z {name} X {function} Y"
    kb = start(f"{LOAD} p(X, Y, Z) :- {body}. new(X, Y, W) :- {body}, W = Z.")
    for x, y, z in product((-7, "1+1"), (0, 2, -2), (-3, "Z")):
        called = str(kb.ask(f"Z = {z}, X = {x}, Y = {y}, {body}"))
        for predicate in ("p", "new"):
            assert str(kb.ask(f"Z = {z}, X = {x}, Y = {y}, {predicate}(X, Y, Z)")) == called
