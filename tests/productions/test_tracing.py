"""A traced cycle lists each instantiation, and says why the winner won."""

import pytest

import thusly
from thusly.results.cycle import cycle_table

RIVALS = "n(1). n(2). rule a: if n(X) and not d(X) then d(X)."


def traced(text, **options):
    return thusly.parse(text, warn=False).start().run(trace=True, **options)


def test_a_rule_that_matches_twice_shows_both_matches():
    header, rows = cycle_table(traced(RIVALS).cycles)
    assert header[-1] == "Reason"
    assert [row[2:] for row in rows] == [
        ("a {X=1}, a {X=2}", "a {X=1}", "", "oldest facts"),
        ("a {X=2}", "a {X=2}", "", "only match"),
        ("", "halt", "", ""),
    ]


def test_json_has_each_match_with_its_step():
    cycle = traced("n(1). n(2). rule a priority X: if n(X) then go(X) ; true.").to_json()["cycles"]
    assert cycle[0]["reason"] == "priority 2"
    assert cycle[0]["matches"] == [
        {"rule": "a", "step": f"go({n})", "bindings": {"X": n}} for n in (1, 2)
    ]


def test_unnamed_rules_show_their_bindings():
    cycles = traced("n(1). n(2). if n(X) then d(X).").cycles
    assert [row[2] for row in cycle_table(cycles)[1]] == ["1 {X=1}, 1 {X=2}", "1 {X=2}", ""]


def test_a_draw_is_among_the_matches_of_the_highest_priority():
    text = RIVALS + " rule b priority -1: if n(1) then true."
    run = traced(text, strategy="random", seed=1)
    reasons = ["priority 0; then drawn at random", "priority 0", "only match", None]
    assert [cycle.reason for cycle in run.cycles] == reasons
    assert all(cycle.winner in cycle.matches for cycle in run.cycles[:-1])


@pytest.mark.parametrize("strategy", ["order", "recent", "specific"])
def test_a_huge_conflict_set_is_cut_and_says_so(strategy):
    facts = "".join(f"n({n}). " for n in range(300))
    text = facts + "if n(X) and n(Y) and n(Z) then halt. rule other: if n(0) then true."
    cycle = traced(text, strategy=strategy).cycles[0]
    assert (len(cycle.matches), cycle.conflict_set) == (1_001, (1, "other"))
    assert cycle.is_cut and cycle.to_json()["is_cut"] and "over 989 more" in cycle.cells()[2]
    assert cycle.winner in cycle.matches


def test_a_trace_spends_no_steps():
    text = "go. if go and between(1, 5, X) then d(X). if d(_) and between(1, 50, _) then true."
    for steps in (8, 20, 70):
        plain = thusly.parse(text).start().run(max_steps=steps, strategy="recent")
        assert traced(text, max_steps=steps, strategy="recent").added == plain.added
