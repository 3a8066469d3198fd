"""A run looks at no more facts than it needs, and remembers no more than it must."""

import gc
import random

import pytest

import thusly


def counting(text):
    """A knowledge base, and the list of the values that its conditions pass to `looked/1`."""
    seen = []
    functions = {"looked": lambda value: seen.append(value) or True}
    return thusly.parse(text, functions=functions, warn=False).start(), seen


@pytest.mark.parametrize(("strategy", "first"), [("order", 0), ("recent", 299), ("specific", 0)])
def test_only_the_winner_is_found(strategy, first):
    kb, seen = counting("if n(X) and n(Y) and n(Z) and looked(Z) then go(X, Y, Z) ; halt.")
    kb.add_all("n", [(n,) for n in range(300)])
    assert kb.run(strategy=strategy).actions[0].args == (first,) * 3
    assert len(seen) < 5


@pytest.mark.parametrize("strategy", ["order", "recent"])
def test_a_join_that_does_not_change_is_kept(strategy):
    kb, seen = counting("if a(X) and looked(X) and b(X) and tick(N) then go(X, N) ; true.")
    kb.add_all("a", [(n,) for n in range(100)])
    kb.add_all("b", [(n,) for n in range(50, 52)])
    for tick in range(50):
        kb.add("tick", tick)
        assert kb.run(strategy=strategy).firings == 2
    assert len(seen) < 500
    kb.add("b", 7)
    kb.remove("b", 50)
    kb.run()
    kb.add("tick", 50)
    assert sorted(action.args[0] for action in kb.run(strategy=strategy).actions) == [7, 51]


def test_a_new_fact_is_joined_from_its_own_end():
    kb, seen = counting(":- dynamic c/1. if a(X) and looked(X) and b(X, Y) and c(Y) then d(X).")
    kb.add_all("a", [(n,) for n in range(100)])
    kb.add_all("b", [(n, -n) for n in range(100)])
    kb.run()
    seen.clear()
    kb.add("c", -40)
    assert kb.run().firings == 1
    assert set(seen) == {40}


@pytest.mark.parametrize("strategy", ["order", "recent"])
def test_a_search_that_waits_misses_nothing_in_a_large_relation_that_changes(strategy):
    kb, _ = counting("""
        if n(X) and go and Y is X + 1 and Z is X - 1
        then took(X) ; not n(X) and not n(Y) and not n(Z).
    """)
    kb.add_all("n", [(n,) for n in range(1_000)])
    kb.add("go")
    taken = [action.args[0] for action in kb.run(strategy=strategy).actions]
    assert taken == list(range(0, 1_000, 2) if strategy == "order" else range(999, 0, -2))


@pytest.mark.parametrize("strategy", ["order", "recent", "random"])
@pytest.mark.parametrize("ending", ["true", "halt"])
def test_rounds_of_add_run_and_remove_leave_nothing_behind(strategy, ending, monkeypatch):
    monkeypatch.setattr("thusly.productions.history._REMOVALS_KEPT", 10)
    monkeypatch.setattr("thusly.productions.history._FIRINGS_KEPT", 10)
    monkeypatch.setattr("thusly.store.facts._REMOVALS_KEPT", 10)
    monkeypatch.setattr("thusly.productions.agenda._TIDY_AFTER_REMOVALS", 10)
    kb, _ = counting(f"""
        :- dynamic job/1.
        idle. big(X) if job(X).
        rule first priority 1: if job(X) then work(X) ; {ending}.
        rule starved: if big(X) and idle then true.
        rule unblocked: if idle and not job(_) and job(-1) then true.
    """)

    def objects_after(rounds):
        for number in rounds:
            kb.add("job", [number])
            kb.run(strategy=strategy)
            kb.remove("job", [number])
        gc.collect()
        return len(gc.get_objects())

    settled = objects_after(range(100))
    assert objects_after(range(100, 1_600)) - settled < 1_200


@pytest.mark.parametrize("strategy", ["order", "recent"])
@pytest.mark.parametrize("kind", ["_", "a"])
def test_a_drained_relation_is_taken_in_order_past_the_rows_that_stay(strategy, kind):
    kb, _ = counting(f"""
        if count(N) and item(X, {kind}) and X >= 20 and X < 1480 and M is N + 1
        then took(X) ; not item(X, a) and not count(N) and count(M).
    """)
    kb.add_all("item", [(n, "a") for n in range(1_500)])
    kb.add("count", 0)
    taken = [action.args[0] for action in kb.run(strategy=strategy).actions]
    assert taken == sorted(range(20, 1_480), reverse=strategy == "recent")
    kb.add("item", 700, "a")
    assert [action.args for action in kb.run(strategy=strategy).actions] == [(700,)]


@pytest.mark.parametrize("strategy", ["order", "recent"])
@pytest.mark.parametrize(
    ("conditions", "taking"),
    [
        ("item(X) and looked(X) and 0 =:= X mod 2", "not item(X)"),
        ("item(X) and looked(X) and even(X)", "not item(X)"),
        ("item(X) and looked(X) and even(X) and not done(X)", "done(X)"),
    ],
)
def test_numbering_rows_passes_over_each_of_the_others_once(strategy, conditions, taking):
    kb, seen = counting(f"""
        :- dynamic even/1.
        if {conditions} and count(N) and M is N + 1
        then took(X) ; {taking} and not count(N) and count(M).
    """)
    kb.add_all("item", [(n,) for n in range(200)])
    kb.add_all("even", [(n,) for n in range(0, 200, 2)])
    kb.add("count", 0)
    taken = [action.args[0] for action in kb.run(strategy=strategy).actions]
    assert taken == sorted(range(0, 200, 2), reverse=strategy == "recent")
    assert len(seen) < 1_000


@pytest.mark.parametrize("strategy", ["order", "recent"])
@pytest.mark.parametrize("change", ["b(3)", "not c(4)", "a(9)"])
def test_a_row_that_was_passed_over_is_found_once_it_has_partners(strategy, change):
    kb, _ = counting(f"""
        :- dynamic a/1, b/1, c/1, tick/1.
        if a(X) and b(X) and not c(X) and tick(N) then go(X, N) ; true.
        if tick(4) then {change}.
        if tick(N) and N < 6 and M is N + 1 then not tick(N) and tick(M).
    """)
    kb.add_all("a", [(n,) for n in range(8)])
    kb.tell("b(1). b(4). b(9). c(4). tick(0).")
    last = {action.args[0] for action in kb.run(strategy=strategy).actions if action.args[1] == 6}
    assert last == {1, int(change[-2])}


@pytest.mark.parametrize("strategy", ["order", "recent"])
@pytest.mark.parametrize(
    ("conditions", "taking"),
    [
        ("waiting(X, _) and looked(X) and 0 =:= X mod 2", "not item(X)"),
        ("waiting(X, _) and looked(X) and 0 =:= X mod 2 and not done(X)", "done(X)"),
        ("parity(P) and waiting(X, P) and looked(X)", "not item(X)"),
    ],
)
def test_numbering_derived_rows_looks_at_each_a_few_times(strategy, conditions, taking):
    kb, seen = counting(f"""
        :- dynamic item/1. parity(0).
        waiting(X, P) if item(X) and P is X mod 2.
        if {conditions} and count(N) and M is N + 1
        then took(X) ; {taking} and not count(N) and count(M).
    """)
    kb.add_all("item", [(n * 7 % 200,) for n in range(200)])
    kb.add("count", 0)
    assert [each.args[0] for each in kb.run(strategy=strategy).actions] == [*range(0, 200, 2)]
    assert len(seen) < 1_500


def test_derived_rows_that_come_while_others_are_taken_keep_the_standard_order():
    kb, seen = counting("""
        :- dynamic item/1, after/2. count(0).
        ready(X) if item(X) and not (after(X, Y) and item(Y)).
        if ready(X) and looked(X) and count(N) and M is N + 1
        then took(X) ; not item(X) and not count(N) and count(M).
    """)
    rng = random.Random(1)
    shuffled = rng.sample(range(300), 300)
    after = {shuffled[at]: rng.choice(shuffled[:at]) for at in range(100, 300)}
    kb.add_all("item", [(n,) for n in shuffled])
    kb.add_all("after", after.items())
    expected, left = [], set(shuffled)
    while left:
        expected.append(min(n for n in left if after.get(n) not in left))
        left.remove(expected[-1])
    assert [each.args[0] for each in kb.run().actions] == expected
    assert len(seen) < 3_000
