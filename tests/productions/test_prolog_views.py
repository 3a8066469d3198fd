"""A counter that is written ahead of a Prolog goal guards it, but is no part of its view."""

import random
from dataclasses import replace

import pytest

import thusly
from tests.oracle import language as o
from tests.oracle.queues import A, QueueAuthor
from tests.productions.test_random_runs import STRATEGIES, Pair
from thusly.productions import normalise

NUMBERING = """
    :- dynamic item/1. count(0).
    if count(N) and M is N + 1 and item(X) and ok(X)
    then took(X, N) ; not item(X) and not count(N) and count(M).
"""


class AtLeastOne(o.Compare):
    """A comparison to the naive interpreter, and a Prolog goal to the engine."""

    def __str__(self):
        return f"is_enough({self.left})"


class WithClause(o.Program):
    def __str__(self):
        return f"{super().__str__()} is_enough(X) :- X >= 1, !."


@pytest.mark.parametrize("strategy", STRATEGIES[:2])
def test_rules_that_call_prolog_agree_with_the_naive_interpreter(strategy):
    parted = 0
    for seed in range(15):
        rng, goal = random.Random(seed), AtLeastOne(">=", A, 1)
        program, first, later = QueueAuthor(rng).case()
        rule = program.productions[0]
        rule = replace(rule, conditions=(*rule.conditions, goal), written=(*rule.written, goal))
        pair = Pair(WithClause(**{**vars(program), "productions": (rule,)}), True, 4)
        for change in [*(o.Change(True, fact) for fact in first), *later]:
            pair.change(change)
            if change in later[::4] and not pair.run(strategy):
                break
        parted += bool(pair.kb._engines.runner().memory.code.productions[0].former)
    assert parted > 3


def test_the_goal_is_called_once_for_each_row():
    kb = thusly.parse(f"{NUMBERING} ok(X) :- X mod 3 > 0, !.").start()
    kb.add_all("item", [(n,) for n in range(600)])
    # Each call takes a step at least.
    run = kb.run(max_steps=10_000)
    assert (run.status, run.firings) == ("complete", 400)


def test_the_counter_still_guards_the_goal():
    kb = thusly.parse(f"{NUMBERING} ok(X) :- X > 0, !.").start()
    kb.remove("count", 0)
    kb.add("item", "text")
    assert kb.run().firings == 0
    kb.add("count", 0)
    with pytest.raises(thusly.Error):
        kb.run()


@pytest.mark.parametrize("roll", ["random_between(1, 1000000, D)", "D is random(1000000)"])
def test_dice_are_thrown_again_at_each_tick(roll):
    kb = thusly.parse(f"""
        tick(0). roll(D) :- {roll}.
        if tick(N) and M is N + 1 and roll(D) then rolled(D) ; not tick(N) and tick(M).
        rule stop priority 1: if tick(9) then halt.
    """).start()
    assert len({each.args for each in kb.run().actions}) > 1


@pytest.mark.parametrize("strategy", STRATEGIES[:2])
def test_a_file_whose_view_has_the_counter_goes_on_where_it_was(strategy, tmp_path, monkeypatch):
    text = """
        :- dynamic item/1, held/1. day(1). day(2). ok(X) :- \\+ held(X).
        if day(D) and item(X) and ok(X) then told(D, X) ; true.
    """
    with monkeypatch.context() as patch:
        patch.setattr(normalise, "are_pure", lambda *_: False)
        kb = thusly.parse(text).start()
        kb.tell("item(1). item(2). item(3). held(2). held(3).")
        assert kb.run(strategy=strategy).firings == 2
        kb.remove("held", 2)
        kb.on("told", lambda *_: 1 / 0)
        with pytest.raises(thusly.Error):
            kb.run(strategy=strategy)
        kb.remove("held", 3)
        kb.save(first := tmp_path / "first.db")
    program = thusly.parse(text)
    program.restore(first).save(second := tmp_path / "second.db")
    for path in (first, second):
        told = [each.args for each in program.restore(path).run(strategy=strategy).actions]
        assert sorted(told) == [(1, 2), (1, 3), (2, 2), (2, 3)]
