"""Chains far longer than Python's stack, and work that has to stop."""

import pytest

import thusly

LONG = 2_000
CHAINS = {
    "facts": ("p(0). p(Y) if p(X) and next(X, Y).", f"p({LONG})"),
    "arithmetic": (f"p(0). p(M) if p(N) and N < {LONG} and M is N + 1.", f"p({LONG})"),
    "table": (":- table p/1. p(0). p(Y) :- p(X), next(X, Y).", f"p({LONG})"),
    "list": ("n([], 0). n([_|T], N) :- n(T, M), N is M + 1.", f"n({list(range(LONG))}, _)"),
    "firings": ("p(0). if p(X) and next(X, Y) then not p(X) and p(Y).", f"p({LONG})"),
}


def start(text):
    kb = thusly.parse(f":- dynamic next/2. {text}").start()
    kb.add_all("next", [(n, n + 1) for n in range(LONG)])
    kb.run()
    return kb


@pytest.mark.parametrize("name", CHAINS)
def test_a_long_proof_is_whole_and_is_shown_folded(name):
    text, goal = CHAINS[name]
    # The budget fails a search that reads the whole chain again at each step.
    proof = start(text).why(goal, max_steps=100 * LONG)
    assert (proof.holds, proof.height) == (True, LONG)
    assert len(str(proof).splitlines()) <= 36


@pytest.mark.parametrize("rule", ["p(Y) if p(X) and next(X, Y).", "p(Y) :- next(X, Y), p(X)."])
def test_a_long_failure_is_followed_to_its_cause(rule):
    failure = start(rule.replace("p(Y)", "p(-1). p(Y)", 1)).why(f"p({LONG})")
    assert any(
        "✗ next(X, 0)" in line and "levels down" in line for line in str(failure).split("\n")
    )


def test_a_large_aggregate_keeps_its_first_rows_and_counts_all():
    (total,) = start("size(N) if aggregate_all(count, next(_, _), N).").why("size(_)").because
    assert len(total.because) == 1_000
    assert "over 2,000 rows" in total.note
    assert "and 995 more" in str(total)


def test_history_that_is_no_longer_kept_is_said_to_be():
    kb = thusly.parse("c(0). if c(N) and N < 10500 and M is N + 1 then not c(N) and c(M).").start()
    kb.run()
    assert [step.name for step in kb.why("c(_)").walk() if step.kind == "earlier"] == ["c"]


def test_an_endless_goal_ends_at_the_budget():
    with pytest.raises(thusly.LimitError):
        thusly.parse("loop :- loop.").start().why("loop", max_steps=1_000)


def test_one_proof_builds_no_index():
    kb = start("linked(X) if next(_, X).")
    kb.facts("linked")
    relation = kb._engines.store.told(("next", 2))
    assert kb.why("linked(1500)").because[0].text == "next(1499, 1500)"
    assert (1,) not in relation._indexes
