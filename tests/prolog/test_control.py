import pytest

import thusly
from tests.prolog.prolog import answers, start
from thusly.core.budget import Budget
from thusly.core.source import Source
from thusly.core.terms import Var, instantiate
from thusly.core.writer import write_term
from thusly.prolog import Machine, PrologCode
from thusly.store import Store
from thusly.syntax import read_program, read_query

COMPILED_OR_NOT = pytest.mark.parametrize("declaration", ["", ":- dynamic p/1."])


@COMPILED_OR_NOT
@pytest.mark.parametrize(
    "goal",
    [
        *("call(!)", "G = !, G", "\\+ (!, fail)", "(! -> true ; true)", "(! *-> true ; true)"),
        *("findall(_, !, _)", "forall(!, !)", "catch(!, _, true)", "catch(throw(x), _, !)"),
        *("once(!)", "ignore(!)", "not((!, fail))", "((!, fail) -> fail ; true)"),
    ],
)
def test_a_cut_does_not_escape(goal, declaration):
    kb = start(f"{declaration} p(X) :- member(X, [1, 2]), {goal}. p(3).")
    assert answers(kb, "p(X)") == ["1", "2", "3"]


@COMPILED_OR_NOT
@pytest.mark.parametrize(
    "goal", ["(! ; true)", "(true -> ! ; true)", "(fail -> true ; !)", "m:(!)"]
)
def test_a_cut_in_a_branch_cuts_the_clause(goal, declaration):
    assert answers(start(f"{declaration} p(X) :- member(X, [1, 2]), {goal}. p(3)."), "p(X)") == [
        "1"
    ]


def test_a_catch_is_active_only_while_its_goal_runs():
    kb = start("p(1). p(_) :- throw(again).")
    assert answers(kb, "catch(p(X), again, X = caught)") == ["1", "caught"]
    assert answers(kb, "catch((catch(p(_), _, X = inner), throw(late)), late, X = outer)") == [
        "outer"
    ]


def test_a_ball_outlives_the_bindings_that_made_it():
    assert answers(start(""), "catch((X = 1, throw(f(X))), f(Y), true)") == ["_1 1"]


@pytest.mark.parametrize(
    ("goal", "written"),
    [
        ("setup_call_cleanup(write(s), write(g), write(c)), write(after)", "sgcafter"),
        ("\\+ call_cleanup(fail, write(c)), write(after)", "cafter"),
        ("catch(call_cleanup(throw(x), write(c)), _, write(caught))", "ccaught"),
        ("call_cleanup(member(X, [1, 2]), write(c)), write(X), !, write(after)", "1cafter"),
        ("forall(call_cleanup(between(1, 2, X), write(c)), write(X))", "1c2"),
        ("call_cleanup(member(X, [1, 2]), write(c)), write(X)", "1c"),
    ],
)
def test_a_clean_up_runs_once_however_its_goal_ends(goal, written, capsys):
    assert start("").holds(goal)
    assert capsys.readouterr().out == written


def test_dif_is_checked_before_a_cut():
    kb = start("p(a) :- !. p(b). q(X, R) :- dif(X, a), ( X = a -> R = same ; R = other ).")
    assert answers(kb, "dif(X, a), p(X)") == ["b"]
    assert answers(kb, "q(_, R)") == ["other"]
    assert answers(kb, "dif(f(X, Y), f(Y, 1)), member(X-Y, [1-1, 1-2, 2-2])") == ["1 2", "2 2"]
    assert answers(kb, "( dif(X, a), fail ; X = a )") == ["a"]


def test_the_empty_list_is_an_atom_only_in_iso():
    kb = start("p(X) :- atom(X).")
    assert not kb.holds("p([]) ; atom([]) ; callable([])")
    assert kb.holds("set_prolog_flag(iso, true), p([]), atom([]), callable([])")


def test_a_directive_that_fails_is_reported_and_the_rest_run(capsys):
    assert start(":- 1 > 2.\n:- assertz(p).").holds("p")
    assert "test.pl:1:1: warning: this directive failed" in capsys.readouterr().err


def test_a_fork_over_other_facts_sees_those():
    machine, goal = machine_and_goal(":- dynamic p/1.", "assertz(p(1)), assertz((p(X) :- X = 2))")
    next(machine.solve(goal, Budget()))
    other = Store()
    other.tell(("p", 1), (3,))
    assert list(machine.fork(other).solutions(("p", Var()), Budget())) == [("p", 2), ("p", 3)]


def test_python_functions_work_in_arithmetic_and_as_goals():
    functions = {"double": lambda n: n * 2, "even": lambda n: n % 2 == 0}
    kb = start("p(Y) :- member(X, [1, 2]), even(X), Y is double(X + 1) + 1.", functions=functions)
    assert answers(kb, "p(Y)") == ["7"]


def test_a_function_may_ask_the_knowledge_base_that_calls_it():
    def inner(n):
        return len(answers(kb, "between(1, N, _)", N=n))

    kb = start("p(X, Y) :- member(X, [2, 3]), Y is inner(X).", functions={"inner": inner})
    assert answers(kb, "p(X, Y)") == ["2 2", "3 3"]


@COMPILED_OR_NOT
@pytest.mark.parametrize(
    "expression",
    ["X // 2", "X // -2", "X mod 3", "X mod -3", "X rem 3", "X div 2", "X >> 1", "X / 2", "X ** 2"],
)
def test_arithmetic_in_a_clause_agrees_with_is(expression, declaration):
    kb = start(f"{declaration} p(X-Y) :- Y is {expression}.")
    assert kb.holds(f"forall(member(X, [7, -7, 0, 2 + 4]), (Z is {expression}, p(X-Z)))")


def machine_and_goal(text, goal):
    rules = read_program([Source("test.pl", text)])
    return Machine(PrologCode(rules), Store()), instantiate(read_query(goal, rules).goal, {})


@pytest.mark.parametrize(
    "goal",
    [
        *("app([1, 2], [3], _)", "last_argument(_, [a])", "count(3)", "sign(-1, _)"),
        *("catch(count(1), _, true)", "between(1, 1, _)", "shape(f(1), _)"),
        "forall(between(1, 50, N), assertz(d(N, f(N)))), d(7, _), d(_, f(7)), retract(d(8, _))",
    ],
)
def test_a_determinate_call_leaves_no_choice(goal):
    text = """
        app([H|T], L, [H|R]) :- app(T, L, R).  app([], L, L).
        last_argument(X, [_|T]) :- last_argument(X, T).  last_argument(_, []).
        count(0).  count(N) :- N > 0, M is N - 1, count(M).
        sign(N, minus) :- N < 0.  sign(N, plus) :- N >= 0.
        shape(f(_), one).  shape(f(_, _), two).  shape(g(_), other)."""
    machine, term = machine_and_goal(text, goal)
    next(machine.solve(term, Budget()))
    assert not machine.left_choices


def test_a_goal_is_unbound_after_its_last_solution():
    machine, term = machine_and_goal(
        "spin(0) :- !. spin(N) :- M is N - 1, spin(M).", "X = 1, spin(99999)"
    )
    before = write_term(term)
    assert [write_term(term) for _ in machine.solve(term, Budget())] == ["1=1,spin(99999)"]
    assert write_term(term) == before


def test_a_tracer_is_told_the_four_ports():
    machine, term = machine_and_goal("p(X) :- q(X), X > 1. q(X) :- X = 1 ; X = 2.", "p(Y)")
    ports = []
    machine.trace(lambda port, depth, goal: ports.append(f"{port} {depth} {goal[0]}"))
    next(machine.solve(term, Budget()))
    assert ", ".join(ports) == (
        "call 1 p, call 2 q, call 3 =, exit 3 =, exit 2 q, call 2 >, fail 2 >, redo 2 q, "
        "call 3 =, exit 3 =, exit 2 q, call 2 >, exit 2 >, exit 1 p"
    )


def test_an_unknown_predicate_is_placed_and_a_spelling_offered():
    kb = start("parent(a, b).\nkin(X) :-\n    true,\n    parnt(X, _).")
    with pytest.raises(thusly.Error) as caught:
        kb.holds("kin(_)")
    error = caught.value
    assert (error.line, error.column, error.hint) == (4, 5, "Did you mean `parent/2`?")
    assert not kb.holds("set_prolog_flag(unknown, fail), kin(_)")


@COMPILED_OR_NOT
@pytest.mark.parametrize(
    "goal", ["_ is X / 0", "atom_length(_, X)", "between(a, X, _)", "sum_list([a], X)", "throw(X)"]
)
def test_an_uncaught_error_points_at_its_goal(goal, declaration):
    kb = start(f"{declaration} q.\np(X) :-\n    q, _ is X,\n    {goal},\n    q.")
    with pytest.raises(thusly.Error) as caught:
        kb.holds("p(1)")
    is_in_library = goal.startswith("sum_list") and declaration
    assert caught.value.file == "test.pl"
    assert caught.value.line == (2 if is_in_library else 4)
