"""Under `random`, a seed that is sampled gives each match of the best priority the same chance."""

import random
from collections import Counter
from dataclasses import replace

import pytest

import thusly
from tests.oracle import language as o
from tests.oracle.interpreter import Interpreter
from tests.oracle.matching import evaluate, fact_of
from tests.oracle.queues import QueueAuthor
from tests.productions.test_laziness import counting
from tests.productions.test_random_runs import as_facts
from tests.productions.thresholds import force_low


@pytest.fixture
def uses(monkeypatch):
    return force_low(monkeypatch)


def naming_its_match(rule):
    facts = tuple(each for each in rule.conditions if isinstance(each, o.Atom))
    names = [each for each in dict.fromkeys(o.variables(facts)) if str(each) != "_"]
    return replace(rule, action=o.Atom(rule.name, tuple(names)))


def follow_draws(seed):
    program, first, _ = QueueAuthor(random.Random(seed)).case()
    program = replace(program, productions=tuple(map(naming_its_match, program.productions)))
    kb, naive = thusly.parse(str(program), warn=False).start(), Interpreter(program)
    for fact in first:
        kb.add(fact.name, *fact.args)
        naive.add(fact.name, *fact.args)
    traced = kb.fork().run(strategy="random", seed=seed, max_steps=9, trace=True)
    run = kb.run(strategy="random", seed=seed, max_steps=9)
    assert run.actions == traced.actions
    for action in as_facts(run.actions):
        waiting = [each for each in naive.born if each not in naive.fired]
        priorities = [evaluate(rule.priority, dict(values)) for rule, values in waiting]
        rule, values = match = next(
            each
            for each, priority in zip(waiting, priorities, strict=True)
            if priority == max(priorities) and fact_of(each[0].action, dict(each[1])) == action
        )
        naive._change(*naive.effects(rule.postconditions, dict(values))[:2], firing=match)
    assert run.status == "limit" or naive.born.keys() <= naive.fired


def test_each_winner_has_the_best_priority_and_a_trace_changes_nothing(uses):
    for seed in range(30):
        follow_draws(seed)
    assert uses["sample"]


RULES = """
    :- dynamic job/1, held/1.
    rule warm priority 9: if count(N) and N < 3 and M is N + 1
        then not count(N) and count(M) and load(M) and not held(M).
    rule take priority {priority}: if job(J) and count(N) and {guard} then took(J) ; halt.
    rule idle: if count(3) then took(idle) ; halt.
    count(0). load(0). held(3). job(1). job(2). job(3). job(4). job(5). job(6).
"""


@pytest.mark.parametrize(
    ("priority", "guard", "winners"),
    [
        ("0", "J > 0", [1, 2, 3, 4, 5, 6, "idle"]),
        ("0", "J < N", [1, 2, "idle"]),
        ("J mod 2", "J > 0", [1, 3, 5]),
        ("-(J mod 2)", "J >= N", [4, 6, "idle"]),
        # Two changes of one firing each find some of these.
        ("0", "not held(J) and J < 5", [1, 2, 3, 4, "idle"]),
        ("0", "aggregate_all(sum(L), load(L), S) and J + S < 10", [1, 2, 3, "idle"]),
    ],
)
def test_every_match_is_as_likely(priority, guard, winners, uses):
    program = thusly.parse(RULES.format(priority=priority, guard=guard), warn=False)
    runs = 80 * len(winners)
    drawn = Counter(
        program.start().run(strategy="random", seed=seed).actions[0].args[0] for seed in range(runs)
    )
    assert uses["sample"] >= runs and drawn.keys() == set(winners)
    assert all(56 < times < 104 for times in drawn.values())


def test_numbering_rows_at_random_looks_at_each_a_few_times(monkeypatch):
    monkeypatch.setattr("thusly.productions.lottery.WORTH_SAMPLING", 16)
    monkeypatch.setattr("thusly.compiler.ranked_scans.WASTE", 16)
    kb, seen = counting("""
        :- dynamic item/1. count(0).
        if item(X) and looked(X) and count(N) and M is N + 1
        then took(X) ; not item(X) and not count(N) and count(M).
    """)
    kb.add_all("item", [(n,) for n in range(600)])
    taken = [each.args[0] for each in kb.run(strategy="random", seed=1).actions]
    assert sorted(taken) == [*range(600)] != taken and len(seen) < 12_000
