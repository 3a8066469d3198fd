"""Definitions through the public API: the faults that other engines shipped, errors and limits."""

import math
import os
import random
import subprocess
import sys
from datetime import date
from decimal import Decimal
from itertools import combinations

import pytest

import thusly

PATHS = """
:- dynamic edge/2.
path(X, Y) if edge(X, Y).
path(X, Z) if path(X, Y) and edge(Y, Z).
"""


def start(text, **options):
    return thusly.parse(text, name="test.rules", warn=False, **options).start()


def rows(kb, name):
    return sorted(map(tuple, kb.facts(name)))


def test_one_of_two_blockers_still_blocks():
    kb = start("item(a). block(a, 1). block(a, 2). free(X) if item(X) and not block(X, _).")
    assert rows(kb, "free") == []
    kb.remove("block", "a", 1)
    assert rows(kb, "free") == []
    kb.remove("block", "a", 2)
    assert rows(kb, "free") == [("a",)]


def test_a_conclusion_from_an_absence_goes_when_the_fact_comes():
    kb = start(":- dynamic paid/1. bill(1). due(B) if bill(B) and not paid(B). chase(B) if due(B).")
    assert rows(kb, "chase") == [(1,)]
    kb.add("paid", 1)
    assert rows(kb, "chase") == []


def test_what_was_true_only_inside_a_run_leaves_no_conclusions():
    kb = start(
        """
        start.
        warm if lit.
        cosy if warm.
        rule light: if start then not start and lit.
        rule douse: if cosy then not lit and doused.
        """
    )
    kb.run()
    assert (rows(kb, "doused"), rows(kb, "warm"), rows(kb, "cosy")) == ([()], [], [])


@pytest.mark.parametrize(
    "step", ["path(X, Y) and edge(Y, Z)", "edge(X, Y) and path(Y, Z)", "path(X, Y) and path(Y, Z)"]
)
def test_a_cycle_does_not_keep_itself_alive(step):
    kb = start(
        f"edge(a, b). edge(b, c). edge(c, b). path(X, Y) if edge(X, Y). path(X, Z) if {step}."
    )
    assert ("a", "c") in rows(kb, "path")
    kb.remove("edge", "a", "b")
    assert rows(kb, "path") == [("b", "b"), ("b", "c"), ("c", "b"), ("c", "c")]


def test_a_told_fact_that_supported_a_cycle_takes_it_along():
    kb = start("ping if pong. pong if ping.")
    kb.add("ping")
    assert rows(kb, "pong") == [()]
    kb.remove("ping")
    assert rows(kb, "ping") == rows(kb, "pong") == []


def test_a_sum_counts_equal_rows_and_follows_a_changed_one():
    kb = start(
        """
        record order(id: int, total: decimal) key id.
        spent(S) if aggregate_all(sum(T), order(total: T), S).
        """
    )
    kb.add_all("order", [(1, Decimal("2.50")), (2, Decimal("2.50"))])
    assert rows(kb, "spent") == [(Decimal("5.00"),)]
    kb.update("order", id=2, total=Decimal("0.25"))
    assert rows(kb, "spent") == [(Decimal("2.75"),)]


def test_a_list_that_the_caller_changes_later_can_still_be_removed():
    kb, items = start(":- dynamic basket/1. first(X) if basket([X | _])."), [1, 2]
    kb.add("basket", items)
    items.insert(0, 9)
    assert rows(kb, "first") == [(1,)]
    kb.remove("basket", [1, 2])
    assert rows(kb, "first") == []


def test_false_and_none_from_a_function_do_not_hold():
    answers = {1: False, 2: None, 3: True}
    kb = start("n(1). n(2). n(3). ok(X) if n(X) and check(X).", functions={"check": answers.get})
    assert rows(kb, "ok") == [(3,)]


def test_the_order_of_rows_does_not_depend_on_the_hash_seed():
    script = f"""
import thusly
kb = thusly.parse({PATHS + "far(X, Y) if (path(X, Y) or path(Y, X)) and not edge(X, Y)."!r}).start()
kb.add_all("edge", zip("abcdefgach", "bcdefgahfa"))
print(list(kb.facts("far")))
kb.remove("edge", "c", "d")
kb.add("edge", "x", "a")
print(list(kb.facts("far")))
"""
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(printed) == 1


def reachable(edges):
    pairs = set(edges)
    while new := {(x, z) for x, y in pairs for w, z in edges if w == y} - pairs:
        pairs |= new
    return pairs


@pytest.mark.parametrize(
    "step", ["path(X, Y) and edge(Y, Z)", "edge(X, Y) and path(Y, Z)", "path(X, Y) and path(Y, Z)"]
)
def test_paths_follow_the_edges_of_a_changing_graph(step):
    kb = start(
        f"""
        :- dynamic edge/2.
        path(X, Y) if edge(X, Y).
        path(X, Z) if {step}.
        into_zero(X) if path(X, 0).
        size(N) if aggregate_all(count, path(_, _), N).
        """
    )
    rng, edges = random.Random(1), set()
    for _ in range(80):
        if len(edges) > 14 and rng.random() < 0.55:
            edge = rng.choice(sorted(edges))
            edges.remove(edge)
            kb.remove("edge", *edge)
        else:
            edges.add(edge := (rng.randrange(14), rng.randrange(14)))
            kb.add("edge", *edge)
        expected = reachable(edges)
        assert rows(kb, "path") == sorted(expected)
        assert rows(kb, "into_zero") == sorted((x,) for x, y in expected if y == 0)
        assert rows(kb, "size") == [(len(expected),)]


@pytest.mark.parametrize("step", ["path(X, Y) and edge(Y, Z)", "edge(X, Y) and path(Y, Z)"])
def test_paths_along_a_long_chain_are_derived_and_cut(step):
    kb = start(f":- dynamic edge/2. path(X, Y) if edge(X, Y). path(X, Z) if {step}.")
    kb.add_all("edge", [(n, n + 1) for n in range(149)])
    assert rows(kb, "path") == list(combinations(range(150), 2))
    kb.remove("edge", 147, 148)
    assert rows(kb, "path") == [*combinations(range(148), 2), (148, 149)]


def test_a_long_recursion_is_derived_and_withdrawn():
    kb = start(
        "limit(20000). n(0) if limit(_). n(M) if n(N) and limit(L) and N < L and M is N + 1."
    )
    assert len(kb.facts("n")) == 20_001
    kb.remove("limit", 20_000)
    kb.add("limit", 15_000)
    assert len(kb.facts("n", timeout=60)) == 15_001


@pytest.mark.parametrize(
    "draw, add_up",
    [
        (lambda rng: rng.randrange(-50, 50), sum),
        (lambda rng: rng.uniform(-1, 1) * 10 ** rng.randrange(20), math.fsum),
        (lambda rng: Decimal(rng.randrange(9999)).scaleb(-rng.choice([0] * 30 + [2, 3])), sum),
    ],
    ids=["int", "float", "decimal"],
)
def test_aggregates_of_a_large_group_stay_exact(draw, add_up):
    kb = start(
        """
        :- dynamic v/2, off/1.
        all(N, Sum, Min, Max) if aggregate_all(count, (v(I, _), not off(I)), N)
          and aggregate_all(sum(X), (v(I, X), not off(I)), Sum)
          and aggregate_all(min(X), (v(I, X), not off(I)), Min)
          and aggregate_all(max(X), (v(I, X), not off(I)), Max).
        mean(M) if aggregate_all(avg(X), (v(I, X), not off(I)), M).
        """
    )
    rng, off = random.Random(1), set()
    values = {number: draw(rng) for number in range(50)}
    kb.add_all("v", list(values.items()))
    for number in range(50, 250):
        chosen = rng.choice(list(values))
        if number % 3 == 0:
            off ^= {chosen}
            (kb.add if chosen in off else kb.remove)("off", chosen)
        else:
            kb.remove("v", chosen, values.pop(chosen))
            kb.add("v", number, values.setdefault(number, draw(rng)))
        live = [value for key, value in values.items() if key not in off]
        assert rows(kb, "all") == [(len(live), add_up(live), min(live), max(live))]
        assert rows(kb, "mean") == [(add_up(live) / len(live),)]


@pytest.mark.parametrize(
    "rule",
    [
        "big(O) if order(O, C, T) and seen(T) and customer(C).",
        "idle(C) if customer(C) and not (order(_, C, T) and seen(T) and T < 0).",
        "spent(S) if aggregate_all(sum(T), (order(_, _, T), seen(T)), S).",
        "due(C, S) if customer(C)"
        " and aggregate_all(sum(T), (order(O, C, _), line(O, T), seen(T)), S).",
        "top(O) if aggregate_all(max(T), order(_, _, T), Most) and order(O, _, T) and seen(T)"
        " and T >= Most.",
        "last(O) if order(O, _, T) and seen(T) and Next is O + 1 and not order(Next, _, _).",
        "on(C) if customer(C). on(O) if on(C) and order(O, C, T) and seen(T).",
    ],
)
def test_one_change_looks_at_few_rows(rule):
    seen = []
    text = f":- dynamic customer/1, order/3, line/2. {rule}"
    kb = start(text, functions={"seen": lambda total: seen.append(total) or True})
    kb.add_all("customer", [(f"c{n}",) for n in range(500)])
    kb.add_all("order", [(n, f"c{n % 500}", n) for n in range(2000)])
    kb.add_all("line", [(n, n) for n in range(2000)])
    kb.run()
    assert len(seen) >= 2000
    for number in range(4):
        if number == 1:
            seen.clear()
        kb.remove("order", number, f"c{number}", number)
        kb.add("order", -number - 1, "c7", 3)
        kb.add("line", 100, -number)
        kb.run()
    assert 0 < len(seen) < 200


@pytest.mark.parametrize("function", ["sum", "bag"])
def test_rows_of_one_group_share_its_aggregate(function):
    seen = []
    conditions = f"order(O, C) and aggregate_all({function}(P), (order(P, C), seen(P)), R)"
    text = f":- dynamic order/2. r(O, R) if {conditions}."
    kb = start(text, functions={"seen": lambda order: seen.append(order) or True})
    kb.add_all("order", [(n, n % 2) for n in range(60)])
    assert len(kb.facts("r")) == len(seen) == 60
    kb.remove("order", 0, 0)
    assert len(kb.facts("r")) == len(list(kb.ask(conditions, direction="forward"))) == 59
    assert len(seen) < 400


def test_a_large_aggregate_inside_a_recursion_follows_the_first_change():
    kb = start(":- dynamic v/1. r(a, 0). r(b, N) if r(a, _) and aggregate_all(count, v(_), N).")
    kb.add_all("v", [(n,) for n in range(100)])
    for size in (100, 99, 98):
        assert rows(kb, "r") == [("a", 0), ("b", size)]
        kb.remove("v", size - 1)


def test_a_change_finds_its_neighbours_of_any_type():
    kb = start(":- dynamic at/2. runs(T) if at(T, up) and U is T + 1 and at(U, up).")
    days = date(2024, 2, 29), date(2024, 3, 1)
    kb.add_all("at", [(1, "up"), (3, "down"), (0.5, "up"), (days[0], "up")])
    assert rows(kb, "runs") == []
    for later in (2, 4, 1.5, days[1]):
        kb.add("at", later, "up")
    assert set(kb.facts("runs")) == {(1,), (0.5,), (days[0],)}
    kb.remove("at", 2, "up")
    kb.remove("at", days[1], "up")
    assert rows(kb, "runs") == [(0.5,)]


def test_a_guard_keeps_guarding_after_a_change():
    kb = start(
        """
        :- dynamic value/2, numeric/1, excused/1.
        big(K) if value(K, V) and numeric(K) and V > 3.
        share(X, S) if value(_, X) and not excused(X) and S is 12 // X.
        """
    )
    kb.run()
    kb.tell(
        "value(name, ann). excused(ann). value(none, 0). excused(0). value(age, 4). numeric(age)."
    )
    assert (rows(kb, "big"), rows(kb, "share")) == ([("age",)], [(4, 3)])


def test_a_definition_that_calls_prolog_follows_what_prolog_reads():
    kb = start(
        """
        :- dynamic parent/2, person/1.
        child(C) if parent(_, C).
        leaf(X) :- child(X), \\+ parent(X, _).
        youngest(X) if leaf(X).
        children(P, Cs) if person(P) and findall(C, parent(P, C), Cs).
        """
    )
    kb.tell("person(ann). parent(ann, bob).")
    assert (rows(kb, "youngest"), rows(kb, "children")) == ([("bob",)], [("ann", ["bob"])])
    kb.tell("parent(bob, cy). parent(ann, di).")
    assert rows(kb, "youngest") == [("cy",), ("di",)]
    assert rows(kb, "children") == [("ann", ["bob", "di"])]


def test_a_definition_follows_a_goal_inside_a_built_in():
    kb = start(":- dynamic p/1. all(L) if findall(X, p(X), L). copy(L) if once(all(L)).")
    assert rows(kb, "all") == rows(kb, "copy") == [([],)]
    kb.add("p", 1)
    assert rows(kb, "all") == rows(kb, "copy") == [([1],)]


def test_a_definition_follows_asserted_clauses_and_what_they_read():
    kb = start(":- dynamic good/1, extra/1. good(X) :- X = 1. fine(X) if good(X).")
    assert rows(kb, "fine") == [(1,)]
    assert kb.holds("assertz((good(X) :- extra(X)))")
    assert rows(kb, "fine") == [(1,)]
    kb.add("extra", 2)
    assert rows(kb, "fine") == [(1,), (2,)]


def test_a_goal_with_a_cut_is_asked_the_same_way_after_a_change():
    kb = start(
        """
        :- dynamic n/1.
        size(X, big) :- X > 9, !.
        size(_, small).
        sized(X, S) if n(X) and size(X, S).
        labelled(S) if n(X) and size(X, S).
        """
    )
    kb.tell("n(1). n(20).")
    assert rows(kb, "labelled") == [("big",), ("small",)]
    kb.remove("n", 1)
    assert rows(kb, "labelled") == [("big",)]


RATES = """record rate(id: int, percent: decimal) key id.
:- dynamic gold/1, old/1.
rate(id: C, percent: 10) if gold(C).
rate(id: C, percent: P) if old(C) and P is 2 + 3.
"""


@pytest.mark.parametrize("asks_between", [False, True])
def test_two_values_for_a_key_name_both_rules_until_one_is_withdrawn(asks_between):
    kb = start(RATES)
    kb.add("gold", 7)
    if asks_between:
        assert rows(kb, "rate") == [(7, Decimal(10))]
    kb.add("old", 7)
    for _ in range(2):
        with pytest.raises(thusly.Error, match="two values") as raised:
            kb.facts("rate")
        assert "test.rules:3" in raised.value.message
        assert "test.rules:4" in raised.value.message
    kb.remove("gold", 7)
    assert rows(kb, "rate") == [(7, Decimal(5))]


def test_a_value_may_give_way_to_another_in_one_update():
    kb = start(RATES + "gold(7).")
    kb.run()
    kb.add("old", 7)
    kb.remove("gold", 7)
    assert rows(kb, "rate") == [(7, Decimal(5))]


def test_a_recursion_that_gives_a_key_endless_values_stops_at_the_second():
    kb = start(
        """
        record depth(node, steps) key node.
        edge(a, b). edge(b, a). depth(a, 0).
        depth(Y, M) if depth(X, N) and edge(X, Y) and M is N + 1.
        """
    )
    with pytest.raises(thusly.Error, match=r"`depth\(a, ?0\)` was told.*test.rules:4"):
        kb.facts("depth")


def test_derived_rows_take_their_records_types_and_keep_a_second_reason():
    kb = start(
        """
        record fee(amount: decimal, day: date).
        charge(a, 5, "2024-02-29"). charge(b, 5, "2024-02-29").
        fee(A, D) if charge(_, A, D).
        """
    )
    kb.run()
    kb.remove("charge", "a", 5, "2024-02-29")
    (fee,) = kb.facts("fee")
    assert (type(fee.amount), fee.amount, fee.day) == (Decimal, 5, date(2024, 2, 29))
    kb.remove("charge", "b", 5, "2024-02-29")
    assert rows(kb, "fee") == []
    kb.add("charge", "c", "free", "2024-02-29")
    with pytest.raises(thusly.Error, match="`amount` of `fee` must be decimal") as raised:
        kb.facts("fee")
    assert raised.value.line == 4


def test_an_error_in_a_rule_lasts_only_as_long_as_its_cause():
    kb = start("n(2).\nhalf(X, H) if n(X)\n  and H is 8 // X.\nsome(H) if half(_, H).")
    kb.run()
    kb.add_all("n", [(4,), (0,)])
    with pytest.raises(thusly.Error, match="zero") as raised:
        kb.facts("some")
    assert (raised.value.file, raised.value.line) == ("test.rules", 3)
    kb.remove("n", 0)
    assert rows(kb, "some") == [(2,), (4,)]


ENDLESS = {
    "rows": ":- dynamic go/0.\nn(0) if go.\nn(M) if n(N) and M is N + 1.",
    "pairs": ":- dynamic go/0.\nn(a, 0) if go.\nn(X, M) if n(X, N) and M is N + 1.",
    "terms": ":- dynamic go/0.\nn(z) if go.\nn(s(X)) if n(X).",
    "between": ":- dynamic go/0.\n\nn(X) if go and between(1, inf, X).",
}


@pytest.mark.parametrize("kind", ENDLESS)
@pytest.mark.parametrize("budget", [{"max_steps": 500}, {"timeout": 0.01}, {}], ids=str)
@pytest.mark.parametrize("asks_first", [False, True])
def test_an_endless_definition_stops_and_is_named(kind, budget, asks_first, monkeypatch):
    if not budget:
        monkeypatch.setenv("THUSLY_MAX_FACTS", "2000")
    kb = start(ENDLESS[kind])
    if asks_first:
        assert rows(kb, "n") == []
    kb.add("go")
    with pytest.raises(thusly.LimitError, match=r"definition of `n/.` \(test.rules:3\)"):
        kb.facts("n", **budget)
    kb.remove("go")
    assert rows(kb, "n") == []


def test_rounds_of_recursion_are_limited(monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_ROUNDS", "1000")
    with pytest.raises(thusly.LimitError, match="THUSLY_MAX_ROUNDS"):
        start(ENDLESS["rows"] + " go.").facts("n")


def test_a_join_that_finds_nothing_keeps_to_its_timeout():
    kb = start(":- dynamic n/1. odd if n(A) and n(B) and n(C) and n(D) and A + B + C + D < 0.")
    kb.add_all("n", [(n,) for n in range(1000)])
    with pytest.raises(thusly.LimitError, match="odd/0"):
        kb.facts("odd", timeout=0.05)


def test_a_fork_and_its_original_change_apart():
    kb = start(PATHS + "edge(a, b). edge(b, c).")
    kb.run()
    kb.add("edge", "c", "d")
    clone = kb.fork()
    clone.remove("edge", "a", "b")
    assert rows(clone, "path") == [("b", "c"), ("b", "d"), ("c", "d")]
    assert len(kb.facts("path")) == 6


def test_many_rules_that_differ_in_a_constant_each_get_their_own_facts():
    rules = "".join(f"alert(X) if event(X, k{n}, V) and V > {n}.\n" for n in range(200))
    kb = start(":- dynamic event/3.\n" + rules)
    kb.add_all("event", [("a", "k3", 4), ("b", "k3", 3), ("a", "k150", 151), ("c", "other", 999)])
    assert rows(kb, "alert") == [("a",)]
    kb.remove("event", "a", "k3", 4)
    kb.add("event", "d", "k199", 200)
    assert rows(kb, "alert") == [("a",), ("d",)]
    kb.remove("event", "a", "k150", 151)
    assert rows(kb, "alert") == [("d",)]


def test_many_rules_that_differ_in_a_later_condition_see_only_their_own_facts():
    seen = []
    rules = "".join(
        f"offer(O, {n}) if order(O, C) and seen(O) and tier(C, t{n}).\n" for n in range(50)
    )
    text = ":- dynamic order/2, customer/2. tier(C, T) if customer(C, T).\n" + rules
    kb = start(text, functions={"seen": lambda order: seen.append(order) or True})
    kb.add_all("customer", [(n, f"t{n}") for n in range(50)])
    kb.add("order", "a", 7)
    assert (rows(kb, "offer"), seen) == ([("a", 7)], ["a"])
    kb.add("order", "b", 8)
    assert (rows(kb, "offer"), seen) == ([("a", 7), ("b", 8)], ["a", "b"])
    kb.remove("order", "a", 7)
    kb.remove("customer", 7, "t7")
    kb.add("order", "c", 99)
    kb.add("customer", 99, "t3")
    assert rows(kb, "offer") == [("b", 8), ("c", 3)]
