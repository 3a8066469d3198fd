"""Among misses that are equally near, the one whose failed condition gets furthest is shown."""

import pytest

import thusly

GRANTS = """
:- dynamic in/2, admin/2.
grant(eng, wiki, 5). grant(ops, wiki, 1). today(9). known(dev). known(eng). known(ops).
live(G, D) if grant(G, D, U) and today(T) and T =< U.
wrapped(G, D) if live(G, D).
"""


def start(rules, groups):
    kb = thusly.parse(GRANTS + rules).start()
    kb.add_all("in", [("ann", group) for group in groups])
    return kb


def first_cause(failure):
    while unmet := [part for part in failure.because if not part.holds]:
        failure = unmet[0]
    return failure.text


@pytest.mark.parametrize("groups", [["dev", "ops", "eng"], ["eng", "ops", "dev"]])
@pytest.mark.parametrize(
    "rules",
    [
        "can(P, D) if in(P, G) and live(G, D).",
        "can(P, D) if in(P, G) and wrapped(G, D).",
        "can(P, D) if in(P, G) and (admin(G, D) or live(G, D)).",
        "can(P, D) if in(P, G) and live(G, D) and known(G) and today(_).",
        "can(P, D) if in(P, dev) and live(dev, D). can(P, D) if in(P, eng) and live(eng, D).",
        "if in(P, G) and live(G, D) then can(P, D).",
    ],
)
def test_the_grant_that_expired_last_is_blamed(rules, groups):
    assert first_cause(start(rules, groups).why_not("can(ann, wiki)")) == "T is 9, needs =< 5 (U)"


def test_a_rival_that_fails_a_later_condition_too_is_not_chosen():
    rules = "staffed(dev). can(P, D) if in(P, G) and live(G, D) and staffed(G)."
    failure = start(rules, ["dev", "eng"]).why_not("can(ann, wiki)")
    assert failure.bindings["G"] == "dev"


def test_breaking_ties_is_bounded():
    rules = "slow(G, D) if in(P, G) and in(P, H) and live(H, D). can(D) if in(_, G) and slow(G, D)."
    kb = start(rules, range(300))
    kb.facts("can")
    # Looking into every pair of groups would take far more.
    assert not kb.why_not("can(wiki)", max_steps=30_000)
