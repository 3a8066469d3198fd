import random

import pytest

import thusly
from tests.prolog.prolog import answers, start


def test_a_goal_sees_the_clauses_that_there_were_when_it_was_called():
    kb = start(":- dynamic p/1. p(1). p(2). p(3).")
    assert answers(kb, "p(X), assertz(p(4)), asserta(p(0))") == ["1", "2", "3"]
    assert answers(kb, "p(X), retractall(p(_))") == list("000123444")
    assert answers(kb, "p(X)") == []


def test_retract_and_clause_keep_that_view_too():
    kb = start(":- dynamic p/1. p(1). p(X) :- X = 2.")
    assert answers(kb, "clause(p(_), B), assertz(p(3))") == ["true", "_1=2"]
    assert answers(kb, "retract(p(X)), assertz(p(X))") == ["1", "3", "3"]


def test_facts_may_change_between_answers():
    kb = start(":- dynamic p/1. p(1). p(2).")
    first, second = kb.ask("p(X)"), kb.ask("member(X, [a, b])")
    assert (next(first)["X"], next(second)["X"]) == (1, "a")
    kb.add("p", 3)
    kb.remove("p", 2)
    assert answers(kb, "p(X)") == ["1", "3"]
    assert (list(first), list(second)) == ([{"X": 2}], [{"X": "b"}])


def test_prolog_keeps_repeats_and_the_store_keeps_a_set():
    kb = start(":- dynamic p/1. p(a). p(b). p(a).")
    assert answers(kb, "asserta(p(b)), p(X)") == ["b", "a", "b", "a"]
    assert kb.facts("p") == [("a",), ("b",)]
    assert kb.holds("retract(p(a))")
    assert kb.facts("p") == [("a",), ("b",)]
    assert kb.holds("retract(p(a))")
    assert kb.facts("p") == [("b",)]
    kb.remove("p", "b")
    assert answers(kb, "p(X)") == []


TERMS = ("a", "b", "1", "1.0", "f(a)", "f(b)", "f(g(a))", "[a,b]", "[b]", "g(a,b)")
OPEN_TERMS = ("_", "f(_)", "f(g(_))", "[a|_]", "g(_,b)")


@pytest.mark.parametrize("seed", range(6))
def test_indexes_never_change_the_answers(seed):
    """The oracle is a plain list of clauses, searched with member/2."""
    chance, kb, model = random.Random(seed), start(":- dynamic p/3."), []
    openness = (0, 0.03, 0.4)[seed % 3]

    def pair(share):
        return ",".join(
            chance.choice(OPEN_TERMS if chance.random() < share else TERMS) for _ in "ab"
        )

    def matching(pattern):
        return [each for each in model if kb.holds(f"f({each[0]}) = f({pattern})")]

    for number in range(90):
        roll, args, pattern = chance.random(), pair(openness), pair(0.7)
        if roll < 0.7:
            kb.holds(f"assert{'z' if roll < 0.5 else 'a'}(p({args},{number}))")
            model.insert(len(model) if roll < 0.5 else 0, (args, number))
        elif roll < 0.95:
            gone = matching(pattern)[:1]
            assert kb.holds(f"retract(p({pattern},_))") == bool(gone)
            model = [each for each in model if each not in gone]
        else:
            kb.holds(f"retractall(p({pattern},_))")
            model = [each for each in model if each not in matching(pattern)]
        pattern = chance.choice([pair(0.6), f"_,{chance.choice(TERMS)}"])
        listed = ",".join(f"p({args},{number})" for args, number in model)
        assert answers(kb, f"p({pattern},N)") == answers(kb, f"member(p({pattern},N), [{listed}])")


def test_one_variable_in_two_columns():
    assert answers(start("p(1, 2). p(3, 3). p(a, b)."), "p(X, X)") == ["3"]


def test_values_that_python_hashes_alike_differ():
    kb = start(":- dynamic p/2.")
    kb.add_all("p", [(1, "int"), (1.0, "float"), (True, "bool")])
    assert [answers(kb, "p(V, K)", V=value)[0].split()[1] for value in (True, 1, 1.0)] == [
        "bool",
        "int",
        "float",
    ]


def test_a_queue_takes_constant_steps_and_keeps_its_order():
    kb = start(":- dynamic q/1.")
    drain = "findall(X, (between(1, 20000, _), once(retract(q(X)))), L), numlist(1, 20000, L)"
    assert kb.holds(f"forall(between(1, 20000, N), assertz(q(N))), {drain}, \\+ q(_)")


@pytest.mark.parametrize("goal", ["assertz(p(2))", "retract(p(1))", "retractall(q(_))"])
def test_a_static_predicate_cannot_change(goal):
    with pytest.raises(thusly.Error, match=r"(?s)is static.*:- dynamic"):
        start("p(1). q(X) :- p(X).").holds(goal)


def test_an_abolished_predicate_is_unknown_to_its_callers():
    kb = start(":- dynamic p/1. p(1). q(X) :- p(X).")
    assert answers(kb, "q(X), abolish(p/1)") == ["1"]
    assert kb.holds("catch(q(_), error(existence_error(procedure, p/1), _), true)")
    assert answers(kb, "assertz(p(2)), q(X)") == ["2"]


def test_a_fork_has_its_own_clauses():
    kb = start(":- dynamic p/1. p(1). r(X) :- p(X).")
    kb.holds("asserta((p(X) :- X = 0)), assertz(p(1))")
    clone = kb.fork()
    clone.holds("retract(p(1)), assertz(p(2))")
    assert answers(kb, "r(X)") == ["0", "1", "1"]
    assert answers(clone, "r(X)") == ["0", "1", "2"]


def test_a_fact_can_be_told_to_a_predicate_with_clauses():
    kb = start("p(X) :- X = 1. q(X) :- p(X).")
    assert answers(kb, "q(X)") == ["1"]
    kb.add("p", 2)
    assert answers(kb, "q(X)") == ["1", "2"]
    kb.remove("p", 2)
    assert answers(kb, "q(X)") == ["1"]


def test_asserted_records_keep_their_types_and_keys():
    kb = thusly.parse("record item(id: int, cost: float) key id.").start()
    assert kb.holds("assertz(item(1, 2)), item(1, C), float(C)")
    with pytest.raises(thusly.Error, match="same key"):
        kb.holds("assertz(item(1, 3))")
    assert answers(kb, "item(1, C)") == ["2.0"]


def test_a_users_predicate_replaces_the_librarys_only_for_the_user():
    kb = start(
        "append(_, _, mine). length(_, mine). both(A, L) :- append([], [], A), length([], L)."
    )
    assert answers(kb, "both(A, L)") == ["mine mine"]
    assert answers(kb, "append([[a], [b]], L), lists:append([], [], M)") == ["[a,b] []"]


def test_a_relation_told_later_replaces_a_built_in():
    kb = start("called(X) :- name(ann, X).")
    assert answers(kb, "called(X)") == ["[97,110,110]"]
    kb.add("name", "ann", "Ann Lee")
    assert answers(kb, "called(X)") == ["'Ann Lee'"]


def test_predicates_can_be_inspected():
    kb = start(":- dynamic d/1. s(1). s(X) :- d(X).")
    assert answers(kb, "current_predicate(s/N)") == ["1"]
    assert answers(kb, "predicate_property(s(_), number_of_clauses(N))") == ["2"]
    assert answers(kb, "predicate_property(H, dynamic)") == ["d(_1)"]
    assert kb.holds("predicate_property(write(_), built_in), \\+ current_predicate(write/1)")


def test_consult_replaces_what_the_file_gave_before(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    kb = start(":- op(200, xfx, of). all(L) :- findall(X, p(X), L).", allow_files=True)
    (tmp_path / "more.pl").write_text(
        ":- dynamic d/1. d(1). p(a of b). p(X) :- d(X). :- write(hi)."
    )
    assert answers(kb, "[more], assertz(d(2)), all(L)") == ["[of(a,b),1,2]"]
    (tmp_path / "more.pl").write_text("p(new).")
    assert answers(kb, "ensure_loaded(more), all(L)") == ["[of(a,b),1,2]"]
    assert answers(kb, "consult('more.pl'), \\+ current_predicate(d/1), all(L)") == ["[new]"]
    assert capsys.readouterr().out == "hi"
    (tmp_path / "more.pl").write_text("p(newer). p(.")
    with pytest.raises(thusly.Error, match=r"more\.pl:1"):
        kb.holds("consult(more)")
    assert answers(kb, "all(L)") == ["[new]"]


def test_consult_needs_leave_to_read_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "more.pl").write_text("p.")
    with pytest.raises(thusly.Error, match="allow_files"):
        start("").holds("consult(more)")
