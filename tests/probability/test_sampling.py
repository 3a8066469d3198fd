"""Estimates where a part is too wide to draw from exactly, against exact odds."""

from random import Random

import pytest

import thusly


def checkerboard(side):
    return f"""0.2::pit(X, Y) :- between(1, {side}, X), between(1, {side}, Y), (X + Y) mod 2 =:= 1.
        breeze(X, Y) :- member(I/J, [-1/0, 1/0, 0/ -1, 0/1]), A is X + I, B is Y + J, pit(A, B).
        evidence(breeze(X, Y)) :- between(1, {side}, X), between(1, {side}, Y), (X + Y) mod 2 =:= 0.
        query(pit(_, _))."""


def diagnosis():
    """Rare causes that compete to explain twenty findings."""
    random = Random(1)
    lines = ["0.02::ill(D) :- between(1, 24, D). 0.01::sign(_). query(ill(_))."]
    for sign in range(20):
        lines += [f"0.6::sign({sign}) :- ill({d})." for d in random.sample(range(1, 25), 5)]
        lines.append(f"evidence(sign({sign})).")
    return "\n".join(lines)


def start(text):
    return thusly.parse(text, name="model.pl", warn=False).start()


@pytest.mark.parametrize("text", [checkerboard(11), diagnosis()], ids=["checkerboard", "diagnosis"])
def test_estimates_are_near_and_their_intervals_mostly_hold_the_exact_odds(text):
    kb = start(text)
    exact, estimates = kb.odds(), kb.odds(samples=8000, seed=1)
    assert (exact.exact, estimates.exact) == (True, False)
    assert dict(estimates) == pytest.approx(dict(exact), abs=0.07)
    held = [low <= exact[goal] <= high for goal, (low, high) in estimates.intervals.items()]
    assert sum(held) / len(held) > 0.8
    assert max(high - low for low, high in estimates.intervals.values()) < 0.2


def test_a_model_that_is_too_wide_ends_early_and_says_why():
    with pytest.raises(thusly.LimitError, match=r"too wide for exact odds: \d+ or more") as caught:
        start(checkerboard(18)).odds(max_steps=1_000_000)
    assert "--samples" in caught.value.hint


def test_a_seed_repeats_its_estimates_and_one_is_made_up_if_not_given():
    kb = start("0.3::a. 0.6::b. query(a). query(b).")
    first = kb.odds(samples=50_001)
    assert kb.odds(samples=50_001, seed=first.seed).to_json() == first.to_json()
    assert kb.odds(samples=1000, seed=1) != kb.odds(samples=1000, seed=2)


@pytest.mark.parametrize("options", [{"samples": 0}, {"samples": 2.5}, {"samples": 9, "seed": "x"}])
def test_bad_options_are_refused(options):
    with pytest.raises(thusly.Error, match="must be a whole number"):
        start("0.3::a.").odds("a", **options)
