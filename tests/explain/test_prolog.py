"""Explanations of Prolog goals, checked against the answers that `ask` gives."""

from random import Random

import pytest

import thusly
from thusly import Term

VALUES = ("a", "b", "c")


def prolog(text, **options):
    return thusly.parse(text, name="test.pl", warn=False, **options).start()


def random_goal(random, lower, depth=0):
    def inner():
        return random_goal(random, lower, depth + 1)

    x, y = random.sample("XYZ", 2)
    shapes = [
        lambda: f"{random.choice(lower)}({x}, {y})",
        lambda: f"{random.choice(lower)}({x}, {random.choice(VALUES)})",
        lambda: f"{random.choice(lower)}({x}, {y})",
        lambda: random.choice(["!", f"{x} = {y}", f"member({x}, [a, c])"]),
        lambda: f"({inner()}, {inner()} ; {inner()})",
        lambda: f"({inner()} {random.choice(['->', '*->'])} {inner()} ; {inner()})",
        lambda: f"({inner()} -> {inner()})",
        lambda: f"{random.choice(['once', 'call', 'ignore'])}(({inner()}, {inner()}))",
        lambda: f"\\+ {inner()}",
    ]
    return random.choice(shapes[:4] if depth > 1 else shapes)()


def random_program(random):
    edges = {(random.choice(VALUES), random.choice(VALUES)) for _ in range(4)}
    lines, names = [f"e({one}, {other})." for one, other in sorted(edges)], ["e"]
    for name in "pqr":
        for _ in range(random.randint(1, 3)):
            body = ", ".join(random_goal(random, names) for _ in range(random.randint(1, 3)))
            lines.append(f"{name}(X, Y) :- {body}, e(X, _), e(_, Y).")
        names.append(name)
    return lines, edges


@pytest.mark.parametrize("seed", [*range(40), 458, 473])
def test_a_proof_is_of_the_first_answer_and_a_failure_blames_what_fails(seed):
    lines, edges = random_program(Random(seed))
    kb = prolog("\n".join(lines))
    for goal in (f"{name}({args})" for name in "qr" for args in ("A, B", "a, B", "b, c")):
        explanation = kb.why(goal)
        first = next(iter(kb.ask(f"Goal = {goal}, call(Goal)")), None)
        assert explanation.holds == (first is not None)
        if first is not None:
            assert (explanation.kind, explanation.goal) == ("clause", first["Goal"])
        for step in explanation.walk():
            if step.kind == "told":
                assert step.goal.args in edges
            elif step.kind == "clause":
                assert lines[step.line - 1].startswith(step.name)
            if step.kind == "clause" and step.holds:
                *_, start, end = step.because
                assert (start.goal.args[0], end.goal.args[1]) == step.goal.args
            elif not step.holds and step.kind != "clause":
                assert not kb.holds(str(step.goal))


def test_explaining_changes_nothing_and_prints_nothing(capsys, tmp_path):
    kb = prolog(
        """
        :- dynamic count/1.
        count(0).
        bump(M) :- retract(count(N)), M is N + 1, assertz(count(M)), assertz((noted :- true, true)),
            nb_setval(last, M), op(700, xfx, likes), writeln(M), format(user_error, "~w", [M]).
        save(File) :- open(File, write, Stream), close(Stream).
        """,
        allow_files=True,
    )
    assert kb.why("bump(M)").goal == Term("bump", [1])
    assert not kb.why("bump(7)")
    with pytest.raises(thusly.Error):
        kb.why("save(F)", F=str(tmp_path / "out"))
    assert kb.facts("count") == [(0,)]
    assert not kb.holds("catch(noted, _, fail) ; catch(nb_getval(last, _), _, fail)")
    assert not kb.holds("current_op(_, _, likes)")
    assert capsys.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "step", ["path(X, Y), e(Y, Z)", "e(X, Y), path(Y, Z)", "hop(X, Y), e(Y, Z)"]
)
def test_tabled_proofs_are_well_founded_through_cycles(step):
    kb = prolog(f"""
        :- table path/2.
        path(X, Z) :- {step}.
        path(X, Y) :- e(X, Y).
        hop(X, Y) :- path(X, Y).
        e(1, 2). e(2, 1). e(2, 3). e(3, 1). e(3, 3).
    """)
    answers = list(kb.ask("path(X, Y)"))
    assert len(answers) == 9
    for answer in answers:
        steps = list(kb.why("path(X, Y)", **answer).walk())
        assert {step.kind for step in steps} == {"clause", "told"}
        assert all(step.because for step in steps if step.kind == "clause")


def test_a_rule_that_was_asserted_is_opened():
    kb = prolog("n(1). :- assertz((big(X) :- n(X), X > 0)).")
    assert [step.text for step in kb.why("big(1)").because] == ["n(1)", "A is 1, which is > 0"]


def test_dif_waits_for_later_goals():
    kb = prolog("n(1). n(2). pair(X, Y) :- dif(X, Y), n(X), n(Y).")
    assert [step.text for step in kb.why("pair(X, Y)").because] == ["dif(1, 2)", "n(1)", "n(2)"]


def test_a_goal_that_was_true_of_a_variable_is_shown_as_it_was():
    kb = prolog("p(X) :- var(X), (atom(X) -> fail ; X = a).")
    assert [step.text for step in kb.why("p(_)").because] == ["var(X)", "not atom(X)", "X is a"]


def texts(explanation):
    return [step.text for step in explanation.walk() if not step.because]


@pytest.mark.parametrize("goal", ["p(3)", "X = 3, G = (X < 2 ; X > 5, n(X) ; n(X)), G"])
def test_every_side_of_a_disjunction_that_fails_is_blamed(goal):
    kb = prolog("n(1). p(X) :- (X < 2 ; X > 5, n(X) ; n(X)).")
    [either] = [step for step in kb.why(goal).walk() if step.kind == "either"]
    assert [part.holds for part in either.because] == [False] * 3


def test_a_disjunction_that_holds_is_not_blamed():
    kb = prolog("n(1). p(X) :- (X < 2 ; X > 5), n(X).")
    assert texts(kb.why("p(7)")) == ["X is 7, which is > 5", "n(7)"]


def test_maplist_names_the_item_that_fails_and_folds_the_others():
    kb = prolog("small(X) :- X < 500. twice(X, Y) :- Y is 2 * X.")
    text = str(kb.why("numlist(1, 900, L), maplist(small, L)"))
    assert "X is 500, needs < 500" in text
    assert len(text.splitlines()) < 12
    assert [step.text for step in kb.why("maplist(twice, [1, 2], L)").because] == [
        "twice(1, 2)",
        "twice(2, 4)",
    ]
    assert not kb.why("maplist(twice, [1, 2], [_])")


def test_a_collector_that_fails_says_what_it_found():
    kb = prolog("n(1). n(2).")
    assert kb.why("findall(X, n(X), [1])").note == "it gives [1, 2], over 2 rows"
    assert texts(kb.why("setof(X, (n(X), X > 5), _)")) == ["n(1)", "X is 1, needs > 5"]


def test_shared_variables_keep_their_names():
    kb = prolog("n(1). m(2). p :- forall(n(X), X < 2), \\+ (n(Y), m(Y)).")
    assert texts(kb.why("p")) == ["forall(n(X), X<2)", "not (n(Y), m(Y))"]


def test_a_grammar_rule_says_what_input_it_met():
    kb = prolog("noun --> [cat].")
    assert "[cow], needs [cat" in str(kb.why("phrase(noun, [cow])"))


def test_a_term_whose_parts_are_shared_is_not_spelt_out():
    kb = prolog("tree(0, a). tree(N, f(T, T)) :- N > 0, M is N - 1, tree(M, T).")
    assert kb.why("tree(60, T)").height == 60


def test_a_clause_that_cannot_be_followed_is_not_said_not_to_match():
    assert prolog("r(a). q(X) :- X = f(X), r(X).").why("q(_)").kind == "error"


def test_a_disjunction_that_changes_facts_is_not_run_again():
    kb = prolog(":- dynamic seen/1. p :- (assertz(seen(1)), fail ; \\+ seen(1)).")
    assert [step.kind for step in kb.why("p").because] == ["unfollowed"]


CONSTRAINED = """
    n(a). n(b).
    r(a).
    r(X) :- X = a.
    big(X) :- X > 5.
"""


def outline(explanation):
    return [(step.holds, step.text, step.note) for step in explanation.walk()][1:]


def test_a_constraint_from_a_library_call_is_blamed():
    kb = prolog("p :- maplist(dif(a), [X]), X = a.")
    assert outline(kb.why("p")) == [
        (True, "maplist(dif(a), [X])", "constraint"),
        (False, "X=a", "ruled out by dif(X, a)"),
    ]


def test_a_negation_that_holds_by_a_constraint_says_so():
    kb = prolog("q :- dif(X, a), \\+ X = a.")
    assert outline(kb.why("q")) == [
        (True, "dif(X, a)", "constraint"),
        (True, "not X=a", "given dif(X, a)"),
    ]


def test_constraints_go_down_into_the_goals_that_are_run_again():
    kb = prolog(CONSTRAINED)
    notes = [note for _, _, note in outline(kb.why("dif(X, a), r(X)"))]
    assert "clause, whose head is ruled out by dif(X, a)" in notes
    assert "ruled out by dif(X, a)" in notes
    assert outline(kb.why("dif(X, a), dif(X, b), n(X)"))[-1][2].endswith("dif(X, a), dif(X, b)")
    assert texts(kb.why("dif(X, a), findall(X, n(X), L)")) == ["dif(X, a)", "n(b)"]


def test_a_woken_goal_is_proved_or_blamed():
    kb = prolog(CONSTRAINED)
    proof = kb.why("freeze(X, big(X)), member(X, [1, 7])")
    assert [step.kind for step in proof.because] == ["constraint", "builtin", "woken"]
    assert texts(proof)[-1] == "X is 7, which is > 5"
    assert texts(kb.why("when(ground(X), big(X)), X = 2"))[-1] == "X is 2, needs > 5"


def test_a_proof_follows_the_recovery_of_a_catch():
    assert texts(prolog(CONSTRAINED).why("catch((n(X), throw(X)), B, n(B))")) == ["n(a)"]
