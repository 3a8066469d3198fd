"""Runs that are stopped, by a budget or by Ctrl-C, and runs side by side."""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

import thusly
from tests.interrupts import interrupted_at

ENDLESS = """ready. light(on).
rule setup: if ready then not ready.
rule off: if light(on) then not light(on) and light(off).
rule on: if light(off) then not light(off) and light(on).
"""


def start(text):
    return thusly.parse(text, name="lamp.rules", warn=False).start()


def test_an_endless_run_stops_at_the_default_budget_and_names_the_loop(monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_FIRINGS", "1000")
    run = start(ENDLESS).run()
    assert (run.status, run.firings) == ("limit", 1_000 + 2 * 100)
    assert "in rules `off` (lamp.rules:3), `on` (lamp.rules:4)." in run.message
    assert "setup" not in run.message


def test_an_endless_run_through_definitions_stops_sooner_as_each_cycle_costs_more(monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_FIRINGS", "1000")
    run = start("n(0). m(X) if n(X). if m(X) and Y is X + 1 then not n(X) and n(Y).").run()
    assert (run.status, run.firings) == ("limit", 1_000 // 5 + 100)


def test_max_steps_takes_the_place_of_the_default(monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_FIRINGS", "10")
    assert start(ENDLESS).run(max_steps=500).firings == 500


@pytest.mark.parametrize("strategy", ["order", "recent", "random"])
def test_max_steps_is_exact_and_the_next_run_goes_on(strategy):
    kb = start("n(1). n(2). n(3). n(4). n(5). if n(X) then go(X) ; m(X).")
    runs = [kb.run(strategy=strategy, max_steps=steps) for steps in (0, 2, 3, 0)]
    assert [run.status for run in runs] == ["limit", "limit", "complete", "complete"]
    assert [run.firings for run in runs] == [0, 2, 3, 0]
    assert len(kb.facts("m")) == 5


def test_a_timeout_stops_a_search_that_never_fires_and_names_its_rule():
    kb = start("\nrule vain: if n(A) and n(B) and n(C) and n(D) and A + B + C + D < 0 then found.")
    kb.add_all("n", [(n,) for n in range(1_000)])
    run = kb.run(timeout=0.05)
    assert (run.status, run.firings) == ("limit", 0)
    assert "`vain` (lamp.rules:2)" in run.message


def test_a_search_left_by_one_run_is_not_bound_by_that_runs_budget():
    kb = start("if between(1, 2, K) and n(X) and between(1, 2, J) then go(X, K, J) ; halt.")
    kb.add_all("n", [(1,), (2,)])
    assert [kb.run(max_steps=20).status for _ in range(9)] == ["halted"] * 8 + ["complete"]


def test_endless_definitions_end_the_run_at_its_limit():
    run = start("n(0). n(Y) if n(X) and Y is X + 1. if n(5) then found.").run(max_steps=1_000)
    assert run.status == "limit"
    assert "`n/1`" in run.message


TRANSFERS = """
record account(id, balance) key id.
account(a, 5). account(b, 0). due(1). due(2).
rule log priority 1: if due(N) then logged(N).
rule pay: if due(N) and account(a, A) and account(b, B) and Less is A - N and More is B + N
  then not due(N) and set account(id: a, balance: Less) and set account(id: b, balance: More).
rule done: if paid(b) and not due(_) then closed.
paid(Id) if account(Id, 3).
"""


@pytest.mark.parametrize("strategy", ["order", "recent"])
def test_ctrl_c_at_any_moment_leaves_whole_firings_and_the_next_run_finishes(strategy):
    program = thusly.parse(TRANSFERS, warn=False)
    program.start().run(strategy=strategy)
    for moment in count(0, 7):
        kb = program.start()
        if not interrupted_at(moment, lambda kb=kb: kb.run(strategy=strategy)):
            break
        balances = dict(kb.facts("account"))
        assert balances["a"] + balances["b"] == 5
        assert balances["b"] + sum(amount for (amount,) in kb.facts("due")) == 3
        assert kb.run(strategy=strategy).status == "complete"
        assert dict(kb.facts("account")) == {"a": 2, "b": 3}
        assert (len(kb.facts("logged")), kb.holds("closed")) == (2, True)
    assert moment > 300


def test_threads_share_one_program_from_its_first_use():
    program = thusly.parse("""
        :- dynamic count/1, limit/1.
        below(N) if count(N) and limit(L) and N < L.
        if limit(L) then wanted(L).
        if below(N) and Next is N + 1 then step(Next) ; not count(N) and count(Next).
    """)

    def work(limit):
        kb = program.start()
        kb.add("count", 0)
        kb.add("limit", limit)
        run = kb.run(strategy=("order", "recent", "specific")[limit % 3])
        return [action.args[0] for action in run.actions], kb.facts("wanted")

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(work, range(20, 60)))
    finally:
        sys.setswitchinterval(interval)
    assert results == [(list(range(1, limit + 1)), [(limit,)]) for limit in range(20, 60)]


def test_an_endless_run_of_larger_firings_stops_sooner(monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_FIRINGS", "1000")
    rules = "record c(id, n) key id. c(1, 0). if c(I, N) and M is N + 1 then set c(id: I, n: M)."
    run = start(rules).run()
    assert (run.status, run.firings) == ("limit", (1_000 + 100) // 2)
