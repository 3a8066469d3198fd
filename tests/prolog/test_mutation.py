"""`setarg/3` changes a goal's own terms, and never the program or another knowledge base."""

import pytest

import thusly
from tests.prolog.prolog import answers, start

STATED = """
fact(c(0)).
rule(T) :- T = c(0).
:- dynamic kept/1.
kept(c(0)).
items([a, b]) :- true, true.
"""


@pytest.mark.parametrize("source", ["fact(T)", "rule(T)", "kept(T)", "clause(fact(T), true)"])
def test_a_goal_may_be_the_first_to_name_setarg(source):
    kb = start(STATED)
    assert kb.holds(f"forall(between(1, 2000, _), {source})")
    assert answers(kb, f"{source}, nb_setarg(1, T, 1)") == ["c(1)"]
    assert answers(kb, source) == ["c(0)"]


def test_a_hot_loop_gets_a_new_term_each_time():
    kb = start(
        "new(c(0)).  new(_) :- fail.\n"
        "loop(0) :- !.  loop(N) :- new(T), T == c(0), nb_setarg(1, T, N), M is N - 1, loop(M)."
    )
    assert kb.holds("loop(5000)")


def test_a_term_that_cannot_be_changed_alone_is_an_error():
    kb = start(STATED)
    hidden = "atom_concat(set, arg, _Name), rule(_T), call(_Name, 1, _T, 1)"
    with pytest.raises(thusly.Error, match="Write the name `setarg`"):
        kb.holds(hidden)
    with pytest.raises(thusly.Error, match="duplicate_term"):
        kb.holds("items(L), setarg(1, L, z)")
    assert answers(kb, "items(L)") == ["[a,b]"]


def test_a_fork_and_a_rollback_keep_their_own_global_term():
    kb = start("")
    kb.holds("nb_setval(v, c(0))")
    bump = "nb_getval(v, _T), arg(1, _T, _N), _M is _N + 1, nb_setarg(1, _T, _M)"
    early = kb.fork()
    kb.holds(bump)
    late = kb.fork()
    late.holds(bump)
    with pytest.raises(ZeroDivisionError), kb.transaction():
        kb.holds(bump)
        raise ZeroDivisionError
    found = [answers(each, "nb_getval(v, T)") for each in (early, kb, late)]
    assert found == [["c(0)"], ["c(1)"], ["c(2)"]]


def test_a_proof_of_a_goal_that_changes_a_term_changes_no_clause():
    kb = start(f"{STATED}\nnext(N) :- fact(T), nb_setarg(1, T, 1), arg(1, T, N).")
    assert "next(1)" in str(kb.why("next(N)"))
    assert answers(kb, "fact(T)") == ["c(0)"]


def test_a_clause_reference_is_refused_in_a_fork():
    kb = start(":- dynamic p/1.")
    kb.holds("assertz(p(1), _R), nb_setval(reference, _R)")
    with pytest.raises(thusly.Error, match="does not outlast a fork"):
        kb.fork().holds("nb_getval(reference, _R), erase(_R)")
    assert kb.holds("p(1), nb_getval(reference, _R), erase(_R), \\+ p(1)")
