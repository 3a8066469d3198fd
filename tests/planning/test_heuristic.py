from decimal import Decimal

import pytest

import thusly
from tests.conftest import ROOT

ROADS = """road(a, b, 1). road(b, c, 1). road(a, c, 3). at(a).
rule drive cost Km: if at(A) and road(A, B, Km) then go(B) ; at(B) and not at(A).
:- goal(at(c)).
"""
GUESSED = ROADS + ":- heuristic(H, at(A) and guess(A, H)).\n"


def plan(text, strategy="astar", **options):
    return thusly.parse(text).start().plan(strategy=strategy, **options)


def test_the_road_map_has_the_books_figures():
    found = thusly.load(ROOT / "examples/romania.rules").start().plan(strategy="astar")
    taken = sorted((n.order, n.cost + n.estimate) for n in found.search if n.order is not None)
    assert [f for _, f in taken] == [366, 393, 413, 415, 417, 418]
    assert found.cycles[0].reason == "least cost so far plus estimate, 393"
    assert found.notice is None


@pytest.mark.parametrize(
    ("guesses", "words"),
    [
        ("", "no value"),
        ("guess(b, 1). guess(b, 2).", "several values (1, 2)"),
        ("guess(b, -1).", "-1"),
        ("guess(b, far).", "far"),
    ],
)
@pytest.mark.parametrize("strategy", ["astar", "best"])
def test_a_bad_estimate_is_an_error_that_names_the_state(guesses, words, strategy):
    text = f"{GUESSED} guess(a, 1). guess(c, 0). {guesses}"
    with pytest.raises(thusly.Error) as caught:
        plan(text, strategy)
    assert caught.value.message == f"the heuristic gives {words} for the state `at(b)`"
    assert caught.value.line == 4
    assert plan(text, "ucs").cost == 2


def test_an_overestimate_along_the_plan_is_reported():
    found = plan(GUESSED + "guess(a, 4). guess(b, 9). guess(c, 0).")
    assert found.cost == 3
    assert "gives 4 for `at(a)`, from where this plan costs 3" in found.to_json()["notice"]
    assert found.notice in str(found)


@pytest.mark.parametrize(
    "declaration",
    [
        ":- heuristic(2 - N, at(A) and done(A, N)). done(a, 0). done(b, 1). done(c, 2).",
        ":- heuristic(H, (at(A), heuristic(A, H))). heuristic(a,2). heuristic(b,1)."
        " heuristic(c,0).",
        ":- heuristic(H, h(H)). h(2) if at(a). h(1.0) if at(b). h(0) if at(c).",
        ":- heuristic(H, h(H)). h(H) :- at(A), nth0(H, [c, b, a], A).",
    ],
)
def test_a_heuristic_may_be_an_expression_a_definition_or_prolog(declaration):
    found = plan(ROADS + declaration)
    assert {str(n.state[0]): n.estimate for n in found.search} == {
        "at(a)": 2, "at(b)": 1, "at(c)": 0
    }  # fmt: skip


def test_estimates_can_be_told_and_must_be():
    kb = thusly.parse(GUESSED, warn=False).start()
    with pytest.raises(thusly.Error, match="guess/2"):
        kb.plan(strategy="astar")
    kb.add_all("guess", [("a", Decimal("1.5")), ("b", 0.5), ("c", 0)])
    assert kb.plan(strategy="astar").cycles[0].reason.endswith("1.5")


def test_without_a_heuristic_to_use_the_result_says_so():
    assert "There is no heuristic" in plan(ROADS).notice
    backward = plan(GUESSED + "guess(a, 9).", direction="backward")
    assert "only going forward" in backward.notice
    assert {node.estimate for node in backward.search} == {None}


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (":- heuristic(H, at(_)).", "give `H` no value"),
        (":- heuristic(0, at(_)). " * 2, "only one"),
    ],
)
def test_a_bad_declaration_is_refused_at_load(more, words):
    with pytest.raises(thusly.Error, match=words):
        thusly.parse(ROADS + more)


def test_a_programs_own_heuristic_predicate_is_still_called(capsys):
    thusly.parse("heuristic(X, Y) :- write(X-Y). :- heuristic(a, b).").start()
    assert capsys.readouterr().out == "a-b"
