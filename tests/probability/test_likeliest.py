"""The likeliest world and the likeliest proof."""

from collections import Counter

import pytest

import thusly
from tests.probability.listing import spell
from tests.probability.test_random_programs import possible_models, start

LAWN = """0.2::rain.
0.4::sprinkler.
0.9::wet :- rain.
0.8::wet :- sprinkler.
path(stone).
slippery(P) :- path(P), wet, P \\== gravel.
"""


def test_the_likeliest_world_agrees_with_a_listing_of_all_worlds():
    for model, _ in possible_models(range(80)):
        heads = model.chance_heads()
        worlds = Counter()
        for weight, true in model.worlds():
            if all((atom in true) == value for atom, value in model.evidence):
                worlds[frozenset(map(spell, true & heads))] += weight
        found = start(model).likeliest()
        assert worlds[frozenset(found.world)] == max(worlds.values()), str(model)
        assert found.probability == pytest.approx(max(worlds.values()) / worlds.total())


def test_evidence_and_the_likeliest_world_at_the_command_line(thusly_cli, tmp_path):
    (lawn := tmp_path / "lawn.pl").write_text(LAWN)
    found = thusly_cli("odds", lawn, "--evidence", "wet", "--likeliest", "--json").json
    chance = pytest.approx(0.8 * 0.4 * 0.8 / 0.4424)
    assert found == {"status": "complete", "probability": chance, "world": ["sprinkler", "wet"]}
    seen = ["--evidence", "slippery(_)", "--evidence", "\\+ sprinkler"]
    assert thusly_cli("odds", lawn, "-q", "rain", *seen, "--json").json["odds"] == {"rain": 1.0}
    assert (
        "cannot all hold"
        in thusly_cli("odds", lawn, "--likeliest", *seen, "--evidence=\\+rain").err
    )


def test_a_chance_that_needs_its_arguments_has_the_instances_that_were_called():
    kb = thusly.parse("0.7::heads(_). 0.6::other. two :- heads(1), \\+ heads(2).").start()
    assert kb.likeliest(evidence="two").world == ["heads(1)", "other"]


def test_why_gives_the_likeliest_proof_with_its_chances():
    kb = thusly.parse(LAWN, name="lawn.pl").start()
    proof = kb.why("slippery(P)")
    assert proof.note == "odds 0.4424; its likeliest proof has 0.32"
    assert [
        (step.text, step.note, step.line) for step in proof.walk() if step.kind == "chance"
    ] == [
        ("wet", "chance 0.8", 4),
        ("sprinkler", "chance 0.4", 2),
    ]
    assert "path(stone)" in str(proof)
    kb.tell("evidence(sprinkler, false)")
    assert "rain" in [step.text for step in kb.why("wet").walk()]
    assert not kb.why("sprinkler")


def test_a_proof_counts_a_shared_chance_once_and_takes_one_of_two_alternatives():
    kb = thusly.parse(
        """0.5::a. 0.3::b. 0.6::c; 0.4::d. x :- a. y :- a.
           goal :- b. goal :- x, y. goal :- c, d. goal :- c, \\+ c.""",
        name="p.pl",
    ).start()
    assert kb.why("goal").note.endswith("likeliest proof has 0.5")


def test_every_likeliest_proof_holds_in_the_worlds_of_its_chances():
    for model, expected in possible_models(range(100, 130)):
        kb = start(model)
        for goal in list(expected)[::3]:
            proof = kb.why(goal)
            assert proof.holds == (expected[goal] > 0), f"{model}\n{goal}"
            if proof.holds:
                assert 0 < float(proof.note.split()[-1]) <= expected[goal] + 1e-7
                steps = [f"({step.text})" for step in proof.walk() if step.kind != "odds"]
                assert max(kb.odds(", ".join(steps)).values()) > 0, f"{model}\n{proof}"


def test_a_selection_is_a_chance_like_any_other():
    kb = thusly.parse("prize(D) :- select_weighted(door, [1, 3], [a, b], D, _).").start()
    assert kb.why("prize(a)").note == "odds 0.25; its likeliest proof has 0.25"
    assert kb.likeliest(evidence="prize(_)").world == ["selected(door,b)"]
