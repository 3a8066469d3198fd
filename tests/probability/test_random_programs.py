"""Random programs, against a listing of all worlds and against ProbLog."""

import pytest

import thusly
from tests.probability.listing import random_model, spell


def start(text):
    return thusly.parse(str(text), name="random.pl", warn=False).start()


def possible_models(seeds):
    for seed in seeds:
        model = random_model(seed)
        if (expected := model.odds()) is not None:
            yield model, expected


@pytest.mark.parametrize("seeds", [range(n, n + 25) for n in range(0, 150, 25)], ids=str)
def test_odds_equal_those_from_listing_all_worlds(seeds):
    for model, expected in possible_models(seeds):
        odds = start(model).odds()
        assert dict(odds) == pytest.approx(expected, abs=1e-12), str(model)
        certain = {goal: chance for goal, chance in expected.items() if chance in (0, 1)}
        assert {goal: odds[goal] for goal in certain} == certain, str(model)


def test_a_goal_with_variables_gives_every_instance_that_can_hold():
    for model, expected in possible_models(range(200, 240)):
        goals = {spell((atom[0], *"XY"[: len(atom) - 1])) for atom in model.queries}
        odds = start(model).odds(*sorted(goals))
        assert odds.keys() <= expected.keys()
        assert {goal: odds.get(goal, 0) for goal in expected} == pytest.approx(expected), str(model)


def test_impossible_evidence_names_a_clash_from_which_nothing_can_be_dropped():
    models = [model for model in map(random_model, range(300, 360)) if model.odds() is None]
    assert len(models) > 10
    for model in models:
        with pytest.raises(thusly.Error, match="evidence is impossible") as caught:
            start(model).odds()
        named = [
            (atom, value)
            for atom, value in model.evidence
            if ("" if value else "\\+") + spell(atom) in caught.value.observations
        ]
        assert model.odds(named) is None
        assert all(model.odds(named[:at] + named[at + 1 :]) for at in range(len(named)))


@pytest.mark.parametrize("step", ["ground", "simplified"])
def test_a_shown_step_is_a_program_with_the_same_odds(step):
    for model, expected in possible_models(range(400, 425)):
        text = str(getattr(start(model).odds_steps(), step))
        odds = start(text).odds()
        queries = [line.split(").  % ") for line in text.splitlines() if line.startswith("query(")]
        found = {goal: odds[stated.removeprefix("query(")] for stated, goal in queries}
        assert found == pytest.approx(expected, abs=1e-6), text


def test_intervals_hold_the_exact_odds_as_often_as_they_claim():
    held = []
    for seed, (model, expected) in enumerate(possible_models(range(500, 580))):
        odds = start(model).odds(samples=2000, seed=seed)
        assert dict(odds) == pytest.approx(expected, abs=0.06), str(model)
        held += [
            low <= expected[goal] <= high
            for goal, (low, high) in odds.intervals.items()
            if 0 < expected[goal] < 1
        ]
    assert 0.9 < sum(held) / len(held) < 0.995


def test_odds_equal_problogs():
    problog = pytest.importorskip("problog")
    from problog.program import PrologString

    # ProbLog 2.3 does not finish grounding the four programs left out.
    for model, _ in possible_models(sorted(set(range(600, 650)) - {604, 609, 626, 631})):
        theirs = problog.get_evaluatable().create_from(PrologString(str(model))).evaluate()
        expected = {str(goal): chance for goal, chance in theirs.items()}
        assert dict(start(model).odds()) == pytest.approx(expected, abs=1e-9), str(model)


@pytest.mark.parametrize(
    ("expression", "ours", "theirs"),
    [
        ("4/2", "2", "2.0"),
        ("-7//2", "-3", "-4"),
        ("-7 rem 2", "-1", "1"),
        ("round(2.5)", "3", "2"),
        ("integer(2.7)", "3", "2"),
    ],
)
def test_arithmetic_differs_from_problogs_as_the_manual_says(expression, ours, theirs):
    problog = pytest.importorskip("problog")
    from problog.program import PrologString

    text = f"0.5::r(X) :- X is {expression}. query(r(_))."
    assert list(thusly.parse(text, name="model.pl").start().odds()) == [f"r({ours})"]
    found = problog.get_evaluatable().create_from(PrologString(text)).evaluate()
    assert list(map(str, found)) == [f"r({theirs})"]
