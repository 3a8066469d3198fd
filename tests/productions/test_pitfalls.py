"""Faults that other forward engines have shipped."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import thusly

every_strategy = pytest.mark.parametrize("strategy", ["order", "recent", "specific", "random"])


def start(text):
    return thusly.parse(text, warn=False).start()


@every_strategy
def test_removing_one_of_two_blockers_does_not_unblock(strategy):
    kb = start("order(1). hold(1, a). hold(1, b). if order(O) and not hold(O, _) then shipped(O).")
    kb.run(strategy=strategy)
    kb.remove("hold", 1, "a")
    assert kb.run(strategy=strategy).firings == 0
    kb.remove("hold", 1, "b")
    assert kb.run(strategy=strategy).firings == 1


@every_strategy
def test_a_conclusion_from_an_absence_goes_when_the_fact_arrives(strategy):
    kb = start("""
        order(1).
        clear(O) if order(O) and not hold(O).
        rule check priority 1: if order(O) then hold(O).
        rule ship: if clear(O) then shipped(O).
    """)
    assert kb.facts("clear") == [(1,)]
    kb.run(strategy=strategy)
    assert (kb.facts("clear"), kb.facts("shipped")) == ([], [])


@every_strategy
def test_a_match_that_is_true_and_then_false_within_a_run_leaves_nothing(strategy):
    kb = start("""
        go.
        warm if heater.
        rule on: if go then heater.
        rule off priority 1: if heater then not heater.
        rule note: if warm then noted.
    """)
    assert kb.run(strategy=strategy).firings == 2
    assert not kb.holds("warm or noted")


@every_strategy
def test_no_rule_fires_on_a_fact_that_an_earlier_firing_removed(strategy):
    kb = start("""
        seat. guest(a). guest(b).
        if seat and guest(G) then not seat and sat(G).
        if seat then not seat and sat(cat).
    """)
    assert kb.run(strategy=strategy).firings == 1


@every_strategy
def test_a_rule_that_removes_what_it_matches_skips_nothing(strategy):
    kb = start("if item(X) then not item(X) and done(X).")
    kb.add_all("item", [(n,) for n in range(600)])
    assert kb.run(strategy=strategy).firings == 600
    assert (kb.facts("item"), len(kb.facts("done"))) == ([], 600)


def test_a_value_is_a_snapshot_both_going_in_and_coming_out():
    kb = start("if basket(B) then pack(B) ; packed(B).")
    basket = [1, 2]
    kb.add("basket", basket)
    basket.append(3)
    kb.on("pack", list.clear)
    kb.run()
    assert kb.facts("packed") == [([1, 2],)]
    assert kb.remove("basket", [1, 2])


@every_strategy
def test_a_cycle_does_not_keep_itself_alive(strategy):
    kb = start("""
        source(a). link(a, b). link(b, a).
        lit(X) if source(X).
        lit(Y) if lit(X) and link(X, Y).
        rule cut: if lit(b) then not source(a).
        rule dark: if link(X, _) and not lit(X) then dark(X).
    """)
    kb.run(strategy=strategy)
    assert (kb.facts("lit"), sorted(kb.facts("dark"))) == ([], [("a",), ("b",)])


@every_strategy
def test_a_sum_follows_a_row_that_changes(strategy):
    kb = start("""
        record order(id, total) key id.
        order(1, 10). order(2, 10).
        rule report priority 1: if aggregate_all(sum(T), order(total: T), Sum) then sum(Sum) ; true.
        rule cut: if order(id: 1, total: 10) then set order(id: 1, total: 4).
    """)
    assert [each.args for each in kb.run(strategy=strategy).actions] == [(20,), (14,)]


def test_false_and_none_are_not_true():
    functions = {"answer": {1: False, 2: None, 3: True}.get}
    text = "n(1). n(2). n(3). if n(X) and answer(X) then yes(X). if flag(1) then one."
    kb = thusly.parse(text, functions=functions, warn=False).start()
    kb.add_all("flag", [(True,), (1.0,), (False,), (None,)])
    assert (kb.run().firings, kb.facts("yes")) == (1, [(3,)])


RANDOM_RUNS = """
import random, thusly
from tests.oracle.generators import Author

for seed in range(8):
    program, changes = Author(random.Random(seed), effects={"priority"}).case(True, True)
    for strategy in ("order", "recent", "specific", "random"):
        kb = thusly.parse(str(program), warn=False).start()
        for number, change in enumerate(changes):
            change.apply_to(kb)
            if number % 4 == 0:
                print(kb.run(strategy=strategy, seed=seed, max_steps=30).actions)
"""


def test_ties_do_not_fire_in_hash_order():
    def printed(hash_seed):
        return subprocess.run(
            [sys.executable, "-c", RANDOM_RUNS],
            env={**os.environ, "PYTHONHASHSEED": hash_seed},
            cwd=Path(__file__).parents[2],
            capture_output=True,
            check=True,
        ).stdout

    first = printed("1")
    assert first.count(b"did_") > 50
    assert first == printed("2")


def test_an_error_in_a_handler_is_not_swallowed():
    kb = start("n(0). if n(X) then divide(X) ; done(X).")
    kb.on("divide", lambda number: 1 / number)
    with pytest.raises(thusly.Error, match="ZeroDivisionError"):
        kb.run()
