"""Set-at-a-time joins, run-time join order and intersections, against the naive interpreter."""

import random
from collections import Counter
from itertools import count, product

import pytest

import thusly
from tests.datalog.test_closure_random import follow
from tests.interrupts import interrupted_at
from thusly.compiler import intersections, join_costs, range_aggregates, range_scans
from thusly.datalog import adaptive, narrowing
from thusly.store import merge_join, ordered, sorted_runs


def force_every_path(monkeypatch):
    """These are meant for more rows than a random program has."""
    monkeypatch.setattr(ordered, "WORTH_SORTING", 0)
    monkeypatch.setattr(ordered, "COPIED_ROWS", 1)
    monkeypatch.setattr(range_aggregates, "LEAF_ROWS", 1)
    monkeypatch.setattr(sorted_runs, "TIES_SCANNED", 1)
    monkeypatch.setattr(ordered, "SCANS_BEFORE_SORTING", 0)
    monkeypatch.setattr(range_scans, "WORTH_MERGING", 1)
    monkeypatch.setattr(intersections, "MARGIN", 0)
    monkeypatch.setattr(join_costs, "MARGIN", 0.01)
    monkeypatch.setattr(adaptive, "WORTH_PLANNING", 1)
    monkeypatch.setattr(adaptive, "WORTH_PLANNING_KEYED", 0)
    monkeypatch.setattr(adaptive, "WORTH_A_SET", 0)
    monkeypatch.setattr(adaptive, "WORTH_MERGING", 0)
    monkeypatch.setattr(adaptive, "WORTH_MERGING_GROUPS", 0)
    monkeypatch.setattr(merge_join, "FEWEST_ROWS", 2)
    monkeypatch.setattr(narrowing, "ROWS_FOR_A_CHANGE", 0)


def test_every_plan_gives_the_naive_facts(monkeypatch):
    force_every_path(monkeypatch)
    made, plan = Counter(), adaptive.AdaptiveJoin._plan

    def counted(*args):
        chosen = plan(*args)
        made.update(order=chosen.order is not None, sets=chosen.carried is not None)
        return chosen

    monkeypatch.setattr(adaptive.AdaptiveJoin, "_plan", counted)
    for seed in range(600, 680):
        follow(seed, ask_odds=0.5, changes=16)
    assert made["order"] > 5 and made["sets"] > 5


@pytest.mark.parametrize(
    "body, size, is_planned",
    [
        ("sale(id: S, shop: H) and shop(id: H, town: 1)", 100, False),
        ("shop(id: H, town: 1) and sale(id: S, shop: H) and S > 3", 100, False),
        ("sale(id: S, shop: H) and shop(id: H, town: 1)", 5_000, True),
        ("sale(id: S, shop: H) and shop(id: _, town: H)", 100, True),
        ("sale(id: S, shop: H) and sale(id: T, shop: H) and shop(id: H) and S < T", 100, True),
    ],
)
@pytest.mark.parametrize("key", ["key id", ""])
def test_a_small_join_along_keys_is_not_planned(body, size, is_planned, key, monkeypatch):
    plans, plan = [], adaptive.AdaptiveJoin._plan
    monkeypatch.setattr(adaptive.AdaptiveJoin, "_plan", lambda *a: plans.append(a) or plan(*a))
    kb = thusly.parse(
        f"record sale(id, shop) {key}. record shop(id, town) {key}. found(S) if {body}."
    ).start()
    kb.add_all("sale", [(n, n % 60) for n in range(size)])
    kb.add_all("shop", [(n, n % 2) for n in range(60)])
    assert kb.facts("found")
    assert bool(plans) == is_planned


def paths(edges):
    found = set(edges)
    while more := {(a, d, k) for a, b, k in found for c, d, m in edges if (b, k) == (c, m)} - found:
        found |= more
    return found


CLOSURES = [
    "p(X, Z, L) if p(X, Y, L) and e(Y, Z, L).",
    "p(X, Z, L) if e(X, Y, L) and p(Y, Z, L).",
    "p(X, Z, L) if p(X, Y, L) and p(Y, Z, L).",
]
RECORDS = ["", "record p(a: int, b: int, c: int).", "record p(a, b, c) key (a, b, c)."]


@pytest.mark.parametrize("rule, record", list(product(CLOSURES, RECORDS)))
def test_wide_closures_and_triangles_follow_changes_and_can_be_explained(rule, record, monkeypatch):
    force_every_path(monkeypatch)
    kb = thusly.parse(
        f"""{record} :- dynamic e/3. p(X, Y, L) if e(X, Y, L). {rule}
        t(X, Y, Z) if e(X, Y, _) and e(Y, Z, _) and e(Z, X, 0).
        into(X, L) if e(Y, _, L) and p(X, Y, L)."""
    ).start()
    rng, edges = random.Random(1), set()
    for turn in range(30):
        for _ in range(12 if turn == 0 else 2):
            edge = rng.randrange(5), rng.randrange(5), rng.randrange(2)
            (kb.remove if edge in edges else kb.add)("e", *edge)
            edges ^= {edge}
        kb = kb.fork() if turn % 7 == 6 else kb
        expected, pairs = paths(edges), {edge[:2] for edge in edges}
        assert sorted(kb.facts("p")) == sorted(expected)
        assert set(kb.facts("into")) == {
            (a, k) for a, b, k in expected if any((b, k) == (c, m) for c, _, m in edges)
        }
        assert set(kb.facts("t")) == {
            (a, b, d) for a, b in pairs for c, d in pairs if b == c and (d, a, 0) in edges
        }
    for row in expected - edges:
        assert "e(" in str(kb.why(f"p{row}"))


def test_a_typed_head_converts_what_a_set_carries(monkeypatch):
    force_every_path(monkeypatch)
    kb = thusly.parse(
        "record r(a: float, b: float). e(1, 2). e(2, 3). e(2, 4). r(X, Z) if e(X, Y) and e(Y, Z)."
    ).start()
    assert sorted(map(repr, map(tuple, kb.facts("r")))) == ["(1.0, 3.0)", "(1.0, 4.0)"]


@pytest.mark.parametrize("rule", CLOSURES)
def test_ctrl_c_at_any_moment_of_a_wide_closure_loses_nothing(rule, monkeypatch):
    force_every_path(monkeypatch)
    program = thusly.parse(f"e(1, 2, 0). e(3, 4, 0). p(X, Y, L) if e(X, Y, L). {rule}")
    for moment in count(0, 23):
        kb = program.start()
        kb.facts("p")
        kb.add("e", 2, 3, 0)
        was_cut = interrupted_at(moment, lambda kb=kb: kb.facts("p"))
        assert set(kb.facts("p")) == paths({(1, 2, 0), (2, 3, 0), (3, 4, 0)})
        if not was_cut:
            break
    assert moment > 200


def test_a_product_that_is_written_first_is_not_made():
    calls = []
    kb = thusly.parse(
        """:- dynamic a/2, b/2, c/1.
        r(X, Z) if a(X, Y) and b(Y, Z) and seen(Z) and c(Z).""",
        functions={"seen": lambda value: not calls.append(value)},
    ).start()
    kb.add_all("a", [(number, 0) for number in range(200)])
    kb.add_all("b", [(0, number) for number in range(200)])
    kb.add("c", 7)
    assert len(kb.facts("r")) == 200
    assert set(calls) == {7}


RUNAWAY = """e(a, b, {0}). e(b, a, {0}).
d(X, Y, C) if e(X, Y, C).
d(X, Y, C) if d(X, Z, A) and d(Z, Y, B) and C is A + B."""


@pytest.mark.parametrize("cost", ["1", "1.0"])
def test_a_runaway_definition_stops_at_the_limit_on_work_and_is_named(cost, monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_WORK", "20000")
    kb = thusly.parse(RUNAWAY.format(cost), name="d.rules", warn=False).start()
    with pytest.raises(thusly.LimitError, match=r"join steps.*`d/3` \(d.rules:3\)"):
        kb.facts("d")
    with pytest.raises(thusly.LimitError, match="timeout"):
        kb.facts("d", timeout=0.1)


def test_a_recursion_that_must_end_has_no_limit_on_work(monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_WORK", "10")
    kb = thusly.parse(f":- dynamic e/3. p(X, Y, L) if e(X, Y, L). {CLOSURES[2]}").start()
    kb.add_all("e", [(number, number + 1, 0) for number in range(60)])
    assert len(kb.facts("p")) == 60 * 61 // 2
    kb.add_all("e", [(number, number + 1, 1) for number in range(60)])
    with pytest.raises(thusly.LimitError, match="100 steps"):
        kb.facts("p", max_steps=100)
