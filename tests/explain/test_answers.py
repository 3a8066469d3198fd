"""The proof of one chosen answer, and that explaining has no effects."""

import io

import pytest

import thusly

FAMILY = "parent(ann, bob). parent(bob, cy). parent(bob, dee). parent(eve, bob).\n"


def start(text, name="test.pl"):
    return thusly.parse(text, name=name, warn=False).start()


@pytest.mark.parametrize(
    ("rule", "name", "goals"),
    [
        (":- parent(G, P), parent(P, C)", "a.pl", ["ann,cy", "ann,dee", "eve,cy", "eve,dee"]),
        ("if parent(G, P) and parent(P, C)", "a.rules", ["ann,cy", "eve,cy"]),
    ],
)
def test_each_answer_has_its_own_proof(rule, name, goals):
    kb = start(f"{FAMILY}grandparent(G, C) {rule}.", name)
    assert [each["G"] for each in kb.ask("grandparent(G, _)")] == [g[:3] for g in goals]
    for number, args in enumerate(goals, 1):
        assert str(kb.why("grandparent(G, _)", answer=number).goal) == f"grandparent({args})"
    with pytest.raises(thusly.Error, match=f"the goal has {len(goals)}"):
        kb.why("grandparent(G, _)", answer=9)
    with pytest.raises(thusly.Error, match="whole number"):
        kb.why("grandparent(G, _)", answer=0)
    assert not kb.why("grandparent(cy, _)", answer=1)


@pytest.mark.parametrize("draw", ["random_between(1, 1000000, X)", "X is random(1000000)"])
def test_a_seed_makes_a_proof_draw_what_the_answer_drew(draw):
    kb = start(
        f"draw(X) :- {draw}. roll(N, X, L) :- between(1, 3, N), draw(X), findall(Y, draw(Y), L)."
    )
    for number, answer in enumerate(list(kb.ask("roll(N, X, L)", seed=5)), 1):
        proof = kb.why("roll(N, X, L)", answer=number, seed=5)
        assert proof.goal.args == tuple(answer.values())
        _, drawn, collected = proof.because
        assert drawn.goal.args == (answer["X"],)
        assert [*collected.because[0].goal.args] == answer["L"]


def test_a_goal_that_counts_is_proved_as_it_first_ran():
    kb = start("next(N) :- flag(n, N, N + 1).")
    assert str(kb.why("next(N)").because[0].goal) == "flag(n,0,0+1)"


@pytest.mark.parametrize("goal", ["p", "q", "r(1)"])
def test_explaining_reads_nothing_and_asserts_nothing(goal, monkeypatch, capsys):
    typed = io.StringIO("foo.\n")
    monkeypatch.setattr("sys.stdin", typed)
    program = """
        :- dynamic seen/1.
        p :- read(X), assertz(seen(X)), write(X).
        q if p.
        n(1).
        r(X) if n(X) and p.
    """
    kb = start(program, "test.rules")
    assert kb.why(goal) and kb.why_not(goal)
    assert (kb.facts("seen"), typed.tell(), capsys.readouterr().out) == ([], 0, "")
