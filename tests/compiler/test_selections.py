"""Questions that select rows of one relation by comparisons, against Prolog's scan."""

import random

import pytest

import thusly
from tests.datalog.test_ranges import VALUES
from thusly.api import demand
from thusly.compiler import selections
from thusly.store import ordered

GOALS = [
    "v(I, T, _) and T > L",
    "v(I, T, _) and T >= L and T < L + 3 and I \\== 7",
    "v(I, S, T) and S =< L and L < T",
    "v(I, T, T) and T @< L",
]


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("kind", VALUES)
def test_a_selection_gives_the_rows_of_a_scan_in_its_order(goal, kind, monkeypatch):
    monkeypatch.setattr(selections, "FIRST_TURN", 2)
    monkeypatch.setattr(demand, "DEMANDED_FROM", 0)
    monkeypatch.setattr(ordered, "COPIED_ROWS", 3)
    rng, kb, answers = random.Random(goal), thusly.parse(":- dynamic v/3.").start(), 0

    def value():
        return VALUES[kind](rng.randrange(20), rng)

    kb.add_all("v", [(n, value(), value()) for n in range(270)])
    for turn in range(6):
        limit = value()
        found = list(kb.ask(goal, L=limit))
        assert found == list(kb.ask(goal.replace(" and", ","), L=limit))
        answers += len(found)
        kb.remove("v", *rng.choice(kb.facts("v")))
        kb.add("v", -turn - 1, value(), value())
    assert answers


def numbers(size):
    kb = thusly.parse(":- dynamic v/2.").start()
    kb.add_all("v", [(n, n + 0.5) for n in range(size)])
    return kb


def test_a_narrow_selection_reads_few_rows(monkeypatch):
    read, oldest_first = [], selections._oldest_first
    monkeypatch.setattr(
        selections, "_oldest_first", lambda *a: (read.append(r) or r for r in oldest_first(*a))
    )
    assert [each["I"] for each in numbers(5_000).ask("v(I, T) and T > 4998")] == [4998, 4999]
    assert len(read) == selections.FIRST_TURN + 2


def test_the_answers_still_to_come_do_not_see_later_changes():
    kb = numbers(500)
    answers = kb.ask("v(I, T) and (T < 1 or T > 498)"), kb.ask("v(I, T) and T > 497")
    firsts = [next(each)["I"] for each in answers]
    kb.remove("v", 499, 499.5)
    assert (firsts, [len(list(each)) for each in answers]) == ([0, 497], [2, 2])


def test_a_value_that_cannot_be_compared_is_an_error_in_its_turn():
    kb = numbers(500)
    kb.add("v", 500, "soon")
    answers = kb.ask("v(I, T) and T > 499")
    assert next(answers)["I"] == 499
    with pytest.raises(thusly.Error, match="soon"):
        next(answers)
