"""Searches that use kept matches or ordered indexes find what a plain one would."""

import random
from datetime import UTC, date, datetime, timedelta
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
from thusly.core.budget import Budget
from thusly.productions.shortlists import PartialMatch, Shortlist

PATHS = """
    weight offsets split loose partners witnessed limits otherness joins product
    weak unknown part crowd release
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
        ("0", "not (item(Y) and Y >= X + 1)"),
        ("0", "not (item(Y) and Y \\= X and Y >= X)"),
        ("X * (N + 1)", "X >= 0"),
        ("X + N * 0.5", "X >= 0"),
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


@pytest.mark.parametrize("strategy", ["order", "recent"])
@pytest.mark.parametrize("has_run", [False, True])
def test_pairing_two_large_facts_by_priority_looks_at_few_pairs(strategy, has_run):
    kb, seen = counting("""
        :- dynamic idle/1, job/1.
        rule r priority J: if idle(W) and job(J) and looked(J)
        then took(W, J) ; not idle(W) and not job(J).
    """)
    if has_run:
        kb.run(strategy=strategy)
    kb.add_all("job", [(n * 7 % 600,) for n in range(600)])
    kb.add_all("idle", [(n,) for n in range(600)])
    workers = range(600)[:: -1 if strategy == "recent" else 1]
    pairs = [each.args for each in kb.run(strategy=strategy).actions]
    assert pairs == [*zip(workers, range(599, -1, -1), strict=True)]
    assert len(seen) < 25_000


@pytest.mark.parametrize("start", [date(2000, 1, 1), datetime(2000, 1, 1, tzinfo=UTC)])
@pytest.mark.parametrize("is_oldest_first", [True, False])
def test_a_priority_may_scale_the_days_that_a_row_has_waited(start, is_oldest_first, uses):
    days = [start + timedelta(n * 7 % 30) for n in range(30)]
    kb = thusly.parse(f"""
        :- dynamic due/1, now/1.
        rule r priority (T - D) * {1.5 if is_oldest_first else -2}:
        if due(D) and now(T) and U is T + 1 then took(D) ; not due(D) and not now(T) and now(U).
    """).start()
    kb.add_all("due", zip(days))
    kb.add("now", start)
    assert [each.args[0] for each in kb.run().actions] == sorted(days, reverse=not is_oldest_first)
    assert uses["weak"]


@pytest.mark.parametrize("same", ["B = A", "A == B", "B =:= A"])
@pytest.mark.parametrize("kind", ["int", "number"])
def test_a_tie_break_compares_as_it_is_written(same, kind, uses):
    amounts = [2, 1, 2, 1] if kind == "int" else [2, 1, 2.0, 1.0]
    kb = thusly.parse(f"""
        record job(id: int, amount: {kind}) key id.
        if job(I, A) and not (job(J, B) and (B > A or ({same} and J > I)))
        then took(I) ; not job(I, A).
    """).start()
    kb.add_all("job", enumerate(amounts))
    are_tied = kind == "int" or "=:=" in same
    assert [each.args[0] for each in kb.run().actions] == (
        [2, 0, 3, 1] if are_tied else [0, 2, 1, 3]
    )


@pytest.mark.parametrize("strategy", ["order", "recent"])
def test_a_guard_in_another_part_of_the_rule_still_guards(strategy, uses):
    kb = thusly.parse("""
        :- dynamic item/1, cap/2. count(0).
        if count(N) and N < 5 and item(X) and cap(X, C) and X < C and M is N + 1
        then took(X) ; not item(X) and not count(N) and count(M).
    """).start()
    kb.add_all("item", [(n,) for n in range(9)])
    kb.add_all("cap", [(n, 99) for n in range(9)])
    assert kb.run(strategy=strategy).firings == 5
    kb.remove("cap", left := kb.facts("item")[1][0], 99)
    kb.add("cap", left, "none")
    assert kb.run(strategy=strategy).firings == 0
    kb.remove("count", 5)
    kb.add("count", -9)
    with pytest.raises(thusly.Error):
        kb.run(strategy=strategy)
    assert uses["part"]


@pytest.mark.parametrize("strategy", ["order", "recent"])
def test_the_row_with_the_least_value_is_looked_up_beside_a_counter(strategy, monkeypatch):
    turns, spend = [], Budget.spend
    monkeypatch.setattr(Budget, "spend", lambda *given: turns.append(0) or spend(*given))
    kb = thusly.parse(
        ":- dynamic item/2. stock(9999). if aggregate_all(min(U), item(U, _), X) and item(X, S)"
        " and stock(N) and S =< N and M is N - S"
        " then took(X) ; not item(X, S) and not stock(N) and stock(M)."
    ).start()
    kb.add_all("item", [(n * 7 % 1500, 1) for n in range(1500)])
    assert [each.args[0] for each in kb.run(strategy=strategy).actions] == [*range(1500)]
    # A search looks at the budget once for each firing, and again for each stretch of waste.
    assert len(turns) < 1_600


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


# An interrupt can land in a generator that is being closed, where Python drops it.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_among_parked_seeds_and_kept_parts_loses_no_firing(uses):
    program = thusly.parse("""
        :- dynamic job/2, idle/1, done/2. count(0).
        rule assign priority 1: if idle(W) and job(J, G)
        then not idle(W) and not job(J, G) and done(J, G).
        rule number: if done(J, G) and not (done(K, G) and K < J) and count(N) and M is N + 1
        then not done(J, G) and not count(N) and count(M).
    """)

    def loaded():
        kb = program.start()
        kb.run()
        kb.add_all("idle", [(n,) for n in range(6)])
        kb.add_all("job", [(n, n % 2) for n in range(6)])
        return kb

    loaded().run()
    interrupts = 0
    for moment in range(0, 15_000, 151):
        interrupts += interrupted_at(moment, (kb := loaded()).run)
        kb.run()
        assert (kb.facts("job"), kb.facts("done"), kb.facts("count")) == ([], [], [(6,)])
    assert interrupts > 50 and uses["crowd"] and uses["part"]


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
