import pytest

import thusly

ORDERS = """
record order(id, total, status) key id.
:- dynamic paused/0.
rule approve: if order(id: O, status: new, total < 500)
  then notify(O) ; set order(id: O, status: ok).
rule stop priority 1: if paused then halt.
order(1, 400, new). order(2, 900, new).
"""


@pytest.fixture
def kb():
    return thusly.parse(ORDERS).start()


def test_a_rule_that_matches_says_why_it_has_had_no_turn(kb):
    assert "nothing has been run yet" in kb.why_not("approve").note
    kb.add("paused")
    kb.run()
    assert "halted before its turn" in kb.why_not("approve").note
    kb.run()
    kb.add("order", 3, 10, "new")
    assert "no run since" in kb.why_not("approve").note


def test_values_pick_out_one_match_of_a_rule(kb):
    kb.run()
    assert kb.why("approve", O=1).firing == 1
    assert "total is 900, needs < 500" in str(kb.why("approve", O=2))
    with pytest.raises(thusly.Error, match="rule approve has no variable `Id`"):
        kb.why("approve", Id=1)


def test_why_not_of_a_rule_that_has_fired_says_why_it_does_not_again(kb):
    kb.add("paused")
    kb.run()
    kb.run()
    assert kb.why("approve").holds
    assert not kb.why_not("approve").holds
    assert kb.why_not("stop").text == "rule stop does not fire again"
    assert "a match fires only once" in kb.why_not("stop").note


def test_a_firing_is_not_blamed_for_what_a_caller_removed_later(kb):
    kb.run()
    kb.remove("order", 1, 400, "ok")
    assert kb.why_not("order(id: 1)").firing is None
    assert kb.why_not("order(id: 1, status: new)").firing == 1


def test_a_removed_record_is_not_said_to_have_changed_into_another():
    kb = thusly.parse("""
        record job(id, state) key id.
        job(1, done). job(2, open).
        rule tidy: if job(J, done) then not job(J, done).
    """).start()
    kb.run()
    assert kb.why_not("job(state: done)").note == "removed by rule tidy in firing 1"


def test_a_firing_is_explained_by_the_facts_of_its_time_through_recursion_and_prolog():
    kb = thusly.parse("""
        road(a, b). road(b, c).
        reach(X, Y) if road(X, Y).
        reach(X, Z) if reach(X, Y) and road(Y, Z).
        busy(X) :- road(X, _), !.
        rule close: if reach(a, c) and busy(b) then closed and not road(b, c) and road(a, c).
    """).start()
    kb.run()
    kb.remove("road", "a", "b")
    told = {(step.text, step.note) for step in kb.why("closed").walk() if not step.because}
    assert told == {(f"road({ends})", "told, since removed") for ends in ("a, b", "b, c")}


def test_a_fork_explains_what_it_inherited(kb):
    kb.run()
    assert kb.fork().why("order(id: 1)") == kb.why("order(id: 1)")
