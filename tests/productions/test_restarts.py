"""Searches that use kept matches or ordered indexes find what a plain one would."""

import random
from datetime import date, datetime, timedelta
from itertools import count

import pytest

import thusly
from tests.interrupts import interrupted_at
from tests.oracle import language as o
from tests.oracle.generators import Author
from tests.oracle.queues import QueueAuthor
from tests.productions.test_laziness import counting
from tests.productions.test_random_runs import STRATEGIES, Pair, follow
from tests.productions.thresholds import force_low
from thusly.productions.shortlists import PartialMatch, Shortlist

PATHS = """
    weight offsets split loose partners limits otherness joins product weak unknown part crowd
"""


@pytest.fixture
def uses(monkeypatch):
    return force_low(monkeypatch)


def follow_queue(seed, strategy):
    rng = random.Random(seed)
    program, first, later = QueueAuthor(rng).case()
    pair = Pair(program, True, rng.choice([2, 7]))
    if rng.random() < 0.3:
        pair.run(strategy)
    for fact in first:
        pair.change(o.Change(True, fact))
    for at in range(0, len(later), 4):
        if not pair.run(strategy, trace=rng.random() < 0.2):
            break
        for change in later[at : at + 4]:
            pair.change(change)
        if rng.random() < 0.15:
            pair.kb = pair.kb.fork()


@pytest.mark.parametrize("strategy", STRATEGIES[:2])
def test_rules_that_take_rows_agree_with_the_naive_interpreter(strategy, uses, seeds=range(45)):
    for seed in seeds:
        follow_queue(seed, strategy)
    assert [each for each in PATHS.split() if not uses[each]] == []


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_any_random_program_agrees(strategy, uses, seeds=range(15)):
    for seed in seeds:
        rng = random.Random(seed)
        follow(
            Author(rng).case(seed % 2 == 0, True), rng, strategy, runs=0.5, handlers=seed % 3 > 0
        )


def test_a_shortlist_gives_what_filtering_and_sorting_would(monkeypatch):
    monkeypatch.setattr("thusly.productions.shortlists.BLOCK", 2)
    rng, shortlist, present = random.Random(1), Shortlist(()), []
    for serial in range(600):
        if present and rng.random() < 0.4:
            shortlist.remove(present.pop(rng.randrange(len(present))))
        else:
            key = rng.randrange(40)
            present.append(PartialMatch((rng.randrange(50), serial), (key,), (), key))
            shortlist.add(present[-1])
        low, high = rng.randrange(-5, 30), rng.randrange(10, 45)
        tests = [(True, lambda c, low=low: c[0] >= low), (False, lambda c, high=high: c[0] < high)]
        assert [*shortlist.passing(tests)] == sorted(m for m in present if low <= m.key < high)


COUNTING = "count(N) and M is N + 1 then took(X) ; not item(X) and not count(N) and count(M)."


@pytest.mark.parametrize("strategy", ["order", "recent"])
@pytest.mark.parametrize(
    ("priority", "guard"),
    [
        ("X", "X >= 0"),
        ("0", "not (item(Y) and Y > X)"),
        ("0", "Y is X + 1 and not item(Y)"),
        ("0", "X + N >= 599"),
        ("0", "aggregate_all(count, item(_), C) and X >= C - 1"),
    ],
)
def test_each_row_is_looked_at_a_few_times(strategy, priority, guard):
    kb, seen = counting(
        f"count(0). rule r priority {priority}: if item(X) and {guard} and looked(X) and {COUNTING}"
    )
    kb.add_all("item", [(n * 7 % 600,) for n in range(600)])
    assert [each.args[0] for each in kb.run(strategy=strategy).actions] == [*range(599, -1, -1)]
    assert len(seen) < 6_000


@pytest.mark.parametrize("first", [date(2000, 1, 1), datetime(2000, 1, 1)])
def test_the_earliest_day_is_taken_each_time(first):
    days = [first + timedelta(n * 7 % 60) for n in range(60)]
    kb = thusly.parse(
        ":- dynamic due/1. "
        "if due(D) and aggregate_all(min(E), due(E), D) then took(D) ; not due(D)."
    ).start()
    kb.add_all("due", zip(days))
    assert [each.args[0] for each in kb.run().actions] == sorted(days)


ALLOCATION = f"""
    :- dynamic item/1. count(0).
    rule take priority X mod 4: if item(X) and not (item(Y) and Y > X + 3) and {COUNTING}
"""


def allocation(program, size):
    kb = program.start()
    kb.add_all("item", [(n,) for n in range(size)])
    return kb


def test_a_run_in_slices_and_through_files_takes_the_same_rows(uses, tmp_path):
    program = thusly.parse(ALLOCATION)
    whole, kb, taken = allocation(program, 40).run().actions, allocation(program, 40), []
    for step in range(6):
        taken += kb.run(max_steps=7).actions
        kb.save(path := tmp_path / f"{step}.db")
        kb = program.restore(path) if step % 2 else kb.fork()
    assert tuple(taken) == whole and uses["weight"]
    assert "take" in str(kb.why("count(40)"))


def test_ctrl_c_anywhere_loses_no_firing(uses):
    program = thusly.parse(ALLOCATION)
    allocation(program, 6).run()
    for moment in count(0, 37):
        kb = allocation(program, 6)
        if not interrupted_at(moment, kb.run):
            break
        kb.run()
        assert (kb.facts("item"), kb.facts("count")) == ([], [(6,)])
    assert moment > 1_000 and uses["limits"]


def test_a_priority_that_is_no_number_is_an_error_once_its_row_matches(uses):
    kb = thusly.parse(
        ":- dynamic item/1, held/1. count(0). held(x). "
        f"rule r priority X: if item(X) and not held(X) and {COUNTING}"
    ).start()
    kb.add_all("item", [("x",), *((n,) for n in range(9))])
    assert kb.run().firings == 9
    kb.remove("held", "x")
    with pytest.raises(thusly.Error):
        kb.run()


@pytest.mark.parametrize(
    "conditions",
    [
        "go and p(X) and X > 1 and aggregate_all(sum(Y), q(Y), _)",
        "go and aggregate_all(sum(X), p(X), _)",
        "q(A) and q(B) and A > B and aggregate_all(sum(X), p(X), _)",
    ],
)
def test_what_is_written_ahead_of_a_sum_still_guards_it(conditions):
    kb = thusly.parse(
        f":- dynamic go/0. p(a). q(1). if {conditions} then done.", warn=False
    ).start()
    assert kb.run().firings == 0
    kb.tell("go. q(2).")
    with pytest.raises(thusly.Error):
        kb.run()
