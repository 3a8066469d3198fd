"""Joins on inequalities through ordered indexes, against the same joins as nested loops."""

import random
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from itertools import combinations_with_replacement, count, product

import pytest

import thusly
from tests.datalog.test_join_plans import force_every_path
from tests.interrupts import interrupted_at
from thusly.compiler.runtime import FUEL
from thusly.datalog.effort import Effort
from thusly.store import ordered
from thusly.store.sorted_runs import gallop

ZONES = UTC, timezone(timedelta(hours=-11))
VALUES = {
    "int": lambda n, rng: n,
    "float": lambda n, rng: n * 0.1 if rng.random() < 0.5 else float(n),
    "mixed": lambda n, rng: rng.choice([n, n / 10, Decimal(n) / 10, Decimal(n)]),
    "date": lambda n, rng: date(2026, 1, 1) + timedelta(n),
    "datetime": lambda n, rng: datetime(2026, 1, 1) + timedelta(hours=12 * n),
    "zones": lambda n, rng: datetime(2026, 1, 1, tzinfo=rng.choice(ZONES)) + timedelta(n),
}
BODIES = [
    "a(A, T, _) and a(B, U, _) and U > T and U =< T + 2",
    "a(A, T, _) and b(B, U, _) and U - T =< days(1) and T - U < 2",
    "a(A, T, _) and b(B, U, _) and abs(U - T) < 3",
    "a(A, T, _) and b(B, U, _) and D is U - T and D * 10 >= 3 and D < 4",
    "a(A, T, _) and b(B, L, H) and T >= L and T < H",
    "a(A, S, T) and b(B, L, H) and L =< T and S < H",
    "a(A, T, _) and b(B, U, _) and U =:= T + 1",
    "a(A, T, _) and b(B, U, _) and U is T + 1",
    "a(A, T, K) and b(B, U, K) and U @> T",
    "a(A, B, _) and not (a(_, U, _) and U > B)",
    "a(A, B, K) and not (b(J, U, _) and a(J, _, _) and B - U >= 1)",
    "a(A, B, _) and not (b(_, U, _) and U > B and U =< B + 2)",
    "a(A, T, _) and aggregate_all(count, (b(_, L, H), L =< T, T < H), B)",
    "a(A, B, _) and b(_, U, _) and U > B",
    "a(A, T, _) and b(B, U, _) and U == T",
    "a(_, _, T) and a(A, U, B) and U =< T",
    "a(A, T, _) and b(B, U, _) and U >= T and not (b(_, V, _) and V >= U + 3)",
    "a(A, T, _) and b(B, U, _) and U < T and not (b(_, V, _) and V < T and V - 1 >= U)",
    "a(A, B, _) and not (a(J, U, _) and J \\== A and U >= B)",
    "a(A, B, _) and a(J, U, _) and J =\\= A and U < B",
    "a(A, T, _) and b(B, U, _) and U > T and (U - T) / 0.5 =< 4",
    "a(A, T, _) and aggregate_all(count, (a(J, U, _), (U < T ; U = T, J < A)), B)",
    "b(_, U, K) and a(A, B, K) and U + 1 =< B",
    "a(A, B, _) and b(J, U, _) and U > B and J > A and a(J, _, _)",
    "a(A, B, _) and not (a(J, U, _) and (U > B or (U = B and J > A)))",
    "a(A, T, _) and b(B, U, _) and (U @< T or (U == T and B @< A))",
    "a(A, T, _) and b(B, U, K) and (U > T + 1 or (U =:= T + 1 and K > T) or U >= K)",
    "a(A, S, T) and a(B, L, H) and A < B and max(S, L) < min(T, H)",
    "a(A, S, T) and b(B, L, H) and not (T =< L or H < S)",
    "a(A, T, _) and b(_, U, _) and a(B, V, _) and T < U and U =< V and V - T < 3",
    "a(B, V, _) and b(_, U, _) and a(A, T, _) and V =< T + 2 and U < V and T < U",
    "b(_, U, _) and a(B, V, _) and a(A, T, _) and V - T =< 2 and U < V and T < U",
    "a(A, T, _) and b(B, U, _) and U > T and not (b(_, V, _) and V > T and V < U)",
    "a(A, T, K) and b(B, U, K) and U =< T and not (a(_, V, _) and V - U > 1 and V =< T)",
]


def program_of(body):
    return thusly.parse(f":- dynamic a/3, b/3. r(A, B) if {body}.", warn=False)


def by_resolution(kb, body):
    """Prolog tries every pair, and shares no code with the indexes."""
    goal = body.replace(" and ", ", ").replace("not ", "\\+ ")
    return {(each["A"], each["B"]) for each in kb.ask(goal)}


@pytest.mark.parametrize("body", BODIES)
def test_ranges_give_what_resolution_does_after_every_change(body, monkeypatch):
    force_every_path(monkeypatch)
    program, rows_seen = program_of(body), 0
    for kind, value in VALUES.items():
        if "days" in body and kind in ("int", "float", "mixed"):
            continue
        rng, kb, told = random.Random(kind), program.start(), []
        for turn in range(16):
            for _ in range(14 if turn == 0 else rng.randint(1, 2)):
                if turn and rng.random() < 0.5:
                    kb.remove(*told.pop(rng.randrange(len(told))))
                    continue
                low, high = (value(rng.randrange(10), rng) for _ in range(2))
                told.append((rng.choice("ab"), rng.randrange(6), low, high))
                kb.add(*told[-1])
            kb = kb.fork() if turn == 9 else kb
            expected = by_resolution(kb, body)
            assert set(kb.facts("r")) == expected, (kind, turn)
            rows_seen += len(expected)
    assert rows_seen > 20


def test_open_ends_and_guarded_gaps_are_not_compared(monkeypatch):
    force_every_path(monkeypatch)
    for test, expected in (("(H = none or T < H)", {1, 2}), ("H \\== none and T < H", {1})):
        kb = program_of(f"a(A, T, _) and b(B, L, H) and {test} and L =< T").start()
        kb.add("a", 0, 5, 0)
        kb.add_all("b", [(1, 0, 9), (2, 3, "none"), (3, 6, "none"), (4, 0, 2)])
        assert {b for _, b in kb.facts("r")} == expected


@pytest.mark.parametrize("odd", ["soon", date(2026, 1, 1), None])
@pytest.mark.parametrize("relation", ["a", "b"])
@pytest.mark.parametrize("later", [False, True])
def test_a_value_that_cannot_be_compared_is_still_an_error(odd, relation, later):
    kb = program_of("a(A, T, _) and b(B, U, _) and U > T and U =< T + 2").start()
    for name in "ab":
        kb.add_all(name, [(number, number, 0) for number in range(60)])
    if later:
        assert len(kb.facts("r")) == 59 + 58
    kb.add(relation, 99, odd, 0)
    with pytest.raises(thusly.Error, match=r"soon|date|number") as caught:
        kb.facts("r")
    assert caught.value.line == 1


def test_a_limit_that_cannot_be_worked_out_is_no_error_behind_its_guard(monkeypatch):
    force_every_path(monkeypatch)
    kb = program_of("a(A, T, _) and b(B, U, K) and T \\== K and U > 6 / T").start()
    kb.add_all("a", [(1, 0, 0), (2, 2, 0)])
    kb.add_all("b", [(1, 2, 0), (2, 4, 0)])
    assert list(kb.facts("r")) == [(2, 2)]


def test_a_change_looks_at_few_rows_here_and_in_a_fork(monkeypatch):
    kb = program_of("a(A, B, _) and not (a(_, U, _) and U > B)").start()
    kb.add_all("a", [(number, number, 0) for number in range(3000)])
    assert list(kb.facts("r")) == [(2999, 2999)]
    searches, find = [], ordered.OrderedIndex.find
    monkeypatch.setattr(ordered.OrderedIndex, "find", lambda *a: searches.append(0) or find(*a))
    fork = kb.fork()
    for side, row in ((fork, (2999, 2999, 0)), (kb, (5, 5, 0)), (fork, (2998, 2998, 0))):
        side.remove("a", *row)
        side.facts("r")
    assert (list(kb.facts("r")), list(fork.facts("r"))) == ([(2999, 2999)], [(2997, 2997)])
    assert 0 < len(searches) < 1000
    assert "a(2997, 2997, 0)" in str(fork.why("r(2997, 2997)"))


def test_ctrl_c_at_any_moment_leaves_the_index_right(monkeypatch):
    force_every_path(monkeypatch)
    program = program_of(BODIES[4])

    def change(kb):
        kb.remove("b", 1, 0, 9)
        kb.add("b", 4, 1, 8)
        kb.add("a", 2, 3, 0)
        kb.facts("r")

    for moment in count(0, 17):
        kb = program.start()
        kb.tell("a(1, 5, 0). b(1, 0, 9). b(2, 2, 6). b(3, 3, 4).")
        kb.facts("r")
        was_cut = interrupted_at(moment, lambda kb=kb: change(kb))
        change(kb)
        assert set(kb.facts("r")) == {(1, 2), (1, 4), (2, 2), (2, 3), (2, 4)}
        if not was_cut:
            break
    assert moment > 200


def test_a_wide_range_stops_at_the_timeout():
    kb = program_of("a(A, T, _) and a(B, U, _) and U > T and T * U < 0").start()
    kb.add_all("a", [(number, number, 0) for number in range(20_000)])
    with pytest.raises(thusly.LimitError, match="timeout"):
        kb.facts("r", timeout=0.1)


@pytest.mark.parametrize("test", ["not (U =< T)", "U < min(6, T)", "max(U, 1) > T"])
def test_a_limit_that_is_only_implied_loses_no_row_to_a_nan(test, monkeypatch):
    force_every_path(monkeypatch)
    body = f"a(A, T, _) and b(B, U, _) and {test}"
    kb = program_of(body).start()
    for name in "ab":
        kb.add_all(name, [(n, value, 0) for n, value in enumerate([0.5, float("nan"), 2.0, 7.0])])
    assert set(kb.facts("r")) == by_resolution(kb, body) != set()


@pytest.mark.parametrize(
    "body",
    [
        "a(A, B, _) and a(_, U, _) and U > B",
        "a(_, U, _) and a(A, B, _) and U > B",
        "a(A, B, K) and a(J, _, K) and J \\== A",
        "a(A, B, _) and not (a(J, U, _) and (U > B or (U = B and J > A)))",
        "a(A, T, _) and a(B, U, _) and U > T and not (a(_, V, _) and V > T and V < U)",
        "a(A, T, _) and a(_, U, _) and a(B, V, _) and T < U and U < V and V =< T + 3",
        "a(B, V, _) and a(_, U, _) and a(A, T, _) and V =< T + 2 and U < V and T < U",
        "a(_, U, _) and a(B, V, _) and a(A, T, _) and V - T =< 2 and U < V and T < U",
        "a(A, T, _) and aggregate_all(sum(J), (a(J, U, _) and U =< T), B)",
        "b(A, S, T) and b(B, L, H) and A < B and S < H and L < T",
        "b(A, S, T) and b(B, L, H) and max(S, L) < min(T, H)",
        "b(A, S, T) and b(B, L, H) and not (T =< L or H =< S)",
    ],
)
def test_no_spelling_turns_its_loops_for_each_pair_of_rows(body, monkeypatch):
    size, turns, refuel = 1_500, [], Effort.refuel
    monkeypatch.setattr(Effort, "refuel", lambda *given: turns.append(FUEL) or refuel(*given))
    kb = program_of(body).start()
    kb.add_all("a", [(n, n, 0) for n in range(size)])
    kb.add_all("b", [(n, start := n * 7 % size, start + 3) for n in range(size)])
    assert kb.facts("r")
    assert sum(turns) < 100 * size


@pytest.mark.parametrize(
    "body",
    [
        "a(A, B, _) and not (a(J, U, _) and (U > B or (U = B and J < A)))",
        "a(A, B, _) and not (a(J, U, _) and J \\= A and U >= B)",
        "a(A, B, _) and a(J, U, _) and J \\= A and U > B",
        "a(A, T, _) and aggregate_all(min(U), (a(_, U, _) and U > T), B)",
        "a(A, B, K) and aggregate_all(max(U), a(_, U, K), B)",
    ],
)
def test_the_last_row_leaves_without_a_look_at_all_the_others(body, monkeypatch):
    kb, fresh = program_of(body).start(), program_of(body).start()
    rows = [(n, datetime(2026, 1, 1, tzinfo=ZONES[n % 2]) + timedelta(n), 0) for n in range(3_000)]
    kb.add_all("a", rows)
    for row in rows[:-3:-1]:
        kb.facts("r")
        kb.remove("a", *row)
    turns, refuel = [], Effort.refuel
    monkeypatch.setattr(Effort, "refuel", lambda *given: turns.append(FUEL) or refuel(*given))
    found = set(kb.facts("r"))
    assert not turns
    fresh.add_all("a", rows[:-2])
    assert found == set(fresh.facts("r"))


def test_a_window_may_be_divided_by_a_duration():
    kb = program_of("a(A, T, _) and a(B, U, _) and U > T and (U - T) / minutes(1) =< 10").start()
    kb.add_all("a", [(n, datetime(2026, 1, 1) + timedelta(minutes=5 * n), 0) for n in range(600)])
    assert set(kb.facts("r")) == {(a, b) for a in range(600) for b in (a + 1, a + 2) if b < 600}
    assert kb._engines.closure().relation(("r", 2)).pending


def test_a_search_from_any_guess_finds_the_edge():
    for start, end in combinations_with_replacement(range(9), 2):
        for edge, near in product(range(start, end + 1), repeat=2):
            is_past = {at: at >= edge for at in range(start, end)}
            assert gallop(is_past.__getitem__, near, start, end) == edge


def test_a_row_that_was_its_own_partner_takes_its_head_with_it(monkeypatch):
    force_every_path(monkeypatch)
    kb = program_of("a(_, _, T) and a(A, U, B) and U =< T").start()
    kb.add_all("a", [(1, 5, 7), (2, 0, 0), (3, 1, 1)])
    assert len(kb.facts("r")) == 3
    kb.remove("a", 1, 5, 7)
    assert sorted(kb.facts("r")) == [(2, 0), (3, 1)]
