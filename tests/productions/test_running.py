"""Which match fires, how often, and what its postconditions do."""

import pickle
from collections import Counter
from decimal import Decimal

import pytest

import thusly

STRATEGIES = ["order", "recent", "specific", "random"]


def start(text, **options):
    return thusly.parse(text, warn=False, **options).start()


def actions(kb, **options):
    return [str(action) for action in kb.run(**options).actions]


PAIRS = """
a(2). a(1). b(y). b(x).
rule one: if a(A) then one(A) ; true.
rule two: if a(A) and b(B) then two(A, B) ; true.
"""


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("order", "one(2) one(1) two(2,y) two(2,x) two(1,y) two(1,x)"),
        ("specific", "two(2,y) two(2,x) two(1,y) two(1,x) one(2) one(1)"),
        ("recent", "two(1,x) two(2,x) two(1,y) two(2,y) one(1) one(2)"),
    ],
)
def test_each_strategy_has_its_order(strategy, expected):
    assert actions(start(PAIRS), strategy=strategy) == expected.split()
    assert actions(start(f":- strategy({strategy}). {PAIRS}")) == expected.split()


def test_recent_counts_the_removal_that_unblocked_a_match():
    kb = start("n(1). n(2). held(1). if n(X) and not held(X) then go(X) ; true.")
    kb.add("n", 3)
    kb.remove("held", 1)
    assert actions(kb, strategy="recent") == ["go(1)", "go(3)", "go(2)"]


def test_recent_sees_through_definitions_and_order_goes_by_values():
    text = "n(2). n(3). n(1). big(X) if n(X). if big(X) then go(X) ; true."
    assert actions(start(text), strategy="recent") == ["go(1)", "go(3)", "go(2)"]
    assert actions(start(text)) == ["go(1)", "go(2)", "go(3)"]


def test_random_follows_its_seed_and_gives_every_match_the_same_chance():
    program = thusly.parse(PAIRS, warn=False)
    runs = [actions(program.start(), strategy="random", seed=seed) for seed in range(600)]
    assert runs[7] == actions(program.start(), strategy="random", seed=7, trace=True)
    assert all(sorted(run) == sorted(runs[0]) for run in runs)
    for turn in (0, 5):
        assert all(70 < times < 130 for times in Counter(run[turn] for run in runs).values())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_priority_comes_before_the_strategy(strategy):
    kb = start("""
        job(a, 1). job(b, 3.5). job(c, -2).
        rule last priority -1 - 2: if job(a, _) then last ; true.
        rule work priority P: if job(J, P) then work(J) ; true.
        rule middle priority 2: if job(a, _) then middle ; true.
    """)
    assert actions(kb, strategy=strategy) == ["work(b)", "middle", "work(a)", "work(c)", "last"]


def test_a_priority_that_is_no_number_is_an_error_at_its_rule():
    kb = start("job(soon).\nrule work priority P: if job(P) then work ; true.")
    with pytest.raises(thusly.Error, match="soon") as caught:
        kb.run()
    assert caught.value.line == 2


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    "condition",
    ["p(X)", "derived(X)", "(p(X) or q(X))", "solved(X)", "aggregate_all(max(Y), p(Y), X)"],
)
def test_a_match_fires_again_only_after_it_was_false(strategy, condition):
    kb = start(f"""
        :- dynamic p/1, q/1.
        derived(X) if p(X).
        solved(X) :- p(X).
        if {condition} then go(X) ; true.
    """)
    kb.add("p", 1)
    assert actions(kb, strategy=strategy) == ["go(1)"]
    assert actions(kb, strategy=strategy) == []
    kb.remove("p", 1)
    assert actions(kb, strategy=strategy) == []
    kb.add("p", 1)
    assert actions(kb, strategy=strategy) == ["go(1)"]
    kb.remove("p", 1)
    kb.add("p", 1)
    # Prolog is asked once a cycle, and so never saw the fact gone.
    assert actions(kb, strategy=strategy) == ([] if "solved" in condition else ["go(1)"])


def test_a_match_stays_true_across_a_firing_that_changes_what_it_is_derived_from():
    kb = start("""
        record customer(id, tier, visits) key id.
        customer(7, gold, 0).
        valued(C) if customer(id: C, tier: gold).
        if valued(C) then greet(C) ; set customer(id: C, visits: 1).
    """)
    assert actions(kb) == ["greet(7)"]


def test_a_fact_that_is_removed_and_added_stays_as_it_was():
    run = start("p(1). if p(X) then not p(X) and p(X).").run()
    assert (run.status, run.firings, run.added, run.removed) == ("complete", 1, (), ())


def test_conditions_follow_prolog_clauses_as_they_change():
    kb = start("""
        :- dynamic fits/1.
        fits(X) :- X > 5.
        n(1). n(9).
        if n(X) and fits(X) and member(Y-_, [X-_]) then go(Y) ; true.
    """)
    assert actions(kb) == ["go(9)"]
    assert kb.holds("assertz((fits(X) :- X < 2))")
    assert actions(kb) == ["go(1)"]


def test_halt_ends_the_run_after_its_firing_and_the_next_run_goes_on():
    kb = start("n(1). n(2). if n(X) then go(X) ; halt and seen(X).")
    first = kb.run()
    assert (first.status, kb.facts("seen")) == ("halted", [(1,)])
    assert actions(kb) == ["go(2)"]
    assert kb.run().status == "complete"


def test_a_match_that_came_back_fires_again_after_a_run_was_cut_short():
    kb = start(":- dynamic held/1. n(1). n(2). n(3). if n(X) and not held(X) then go(X) ; true.")
    assert actions(kb, max_steps=1) == ["go(1)"]
    kb.add("held", 1)
    assert actions(kb, max_steps=0) == []
    kb.remove("held", 1)
    assert actions(kb) == ["go(1)", "go(2)", "go(3)"]


def test_sets_of_one_record_add_up_and_take_the_fields_types():
    kb = start("""
        record order(id: int, total: decimal, status: text) key id.
        order(1, 5, new).
        if order(id: O, status: new) and T is 3 * 4
        then set order(id: O, status: paid) and set order(id: O, total: T).
    """)
    run = kb.run()
    ((_, total, status),) = kb.facts("order")
    assert (type(total), total, status) == (Decimal, 12, "paid")
    assert (len(run.added), len(run.removed)) == (1, 1)


def test_a_rule_removes_a_record_by_the_values_that_added_it():
    kb = start("""
        record price(amount: decimal).
        n(3).
        if n(X) then price(X).
        if n(X) then not price(X).
    """)
    assert (kb.run().firings, kb.facts("price")) == (2, [])


def test_forall_sees_the_facts_from_before_the_firing_and_a_wildcard_removes_all():
    kb = start("""
        n(1). n(2). go. tag(a, f(1)). tag(b, f(2)). tag(c, g(1)).
        small(X) if n(X) and X < 9.
        if go then not n(_) and forall(small(X) and Y is X + 1, n(Y)) and not tag(_, f(_)).
    """)
    kb.run()
    assert kb.facts("n") == [(2,), (3,)]
    assert [name for name, _ in kb.facts("tag")] == ["c"]


@pytest.mark.parametrize(
    ("postcondition", "words"),
    [
        ("order(2, X)", "field `total` of `order` must be int"),
        ("order(1, 6)", r"same key \(`id`\)"),
        ("order(2, 6) and order(2, 7)", "same key"),
        ("set order(id: 9, total: 1)", r"no told `order\(id: 9\)`"),
        ("set order(id: 1, total: X)", "field `total`"),
    ],
)
def test_a_firing_that_fails_names_its_rule_and_changes_nothing(postcondition, words):
    kb = start(f"""record order(id: int, total: int) key id.
        order(1, 5). p(text).
        rule bad: if p(X) then not p(X) and q(X) and {postcondition}.
    """)
    with pytest.raises(thusly.Error, match=f"rule `bad` cannot fire: .*{words}") as caught:
        kb.run()
    assert caught.value.line == 3
    assert (kb.facts("p"), kb.facts("q"), kb.facts("order")) == ([("text",)], [], [(1, 5)])
    kb.remove("p", "text")
    assert kb.run().status == "complete"


@pytest.mark.parametrize("value", ["0", "text"])
def test_matches_ahead_of_an_error_fire_and_those_behind_it_wait(value):
    kb = start(f"n(1). n({value}). n(2).\nif n(X) and Y is 2 // X then half(Y).")
    with pytest.raises(thusly.Error) as caught:
        kb.run()
    assert (caught.value.line, kb.facts("half")) == (2, [(2,)])
    kb.remove("n", 0 if value == "0" else value)
    assert (kb.run().firings, kb.facts("half")) == (1, [(2,), (1,)])


def test_a_condition_written_first_guards_a_later_one():
    kb = start("""
        :- dynamic numeric/1, weight/2, tick/1.
        if tick(_) and numeric(X) and weight(X, W) and W > 1 then go(X) ; true.
    """)
    kb.add_all("numeric", [(n,) for n in range(9)])
    kb.add("tick", 0)
    kb.run()
    kb.add("weight", "name", "heavy")
    kb.add("weight", 3, 2)
    assert actions(kb) == ["go(3)"]


def test_a_trace_has_a_row_for_each_cycle_and_one_to_halt():
    run = start("""
        at(1).
        rule up: if at(X) and X < 3 and Y is X + 1 then move(Y) ; not at(X) and at(Y).
        if at(2) then true.
    """).run(trace=True)
    assert [cycle.cells() for cycle in run.cycles] == [
        ("0", "at(1)", "up", "up", "move(2)"),
        ("1", "at(2)", "up, 2", "up", "move(3)"),
        ("2", "at(3)", "", "halt", ""),
    ]


def test_a_trace_meets_no_error_that_the_run_would_not():
    text = "p(a). rule stop: if p(_) then halt. if p(X) and X > 1 then q(X)."
    assert start(text).run(trace=True).status == "halted"


def test_a_run_is_plain_data():
    run = start("p(1). q(1). if p(X) then say('<b>', X) ; not q(X) and r(X).").run()
    assert run.to_json() == {"status": "complete", "firings": 1, "actions": ["say('<b>',1)"]}
    assert (run.added, run.removed) == ((thusly.Term("r", [1]),), (thusly.Term("q", [1]),))
    assert str(run) == "Complete after 1 firing.\n  say('<b>',1)"
    assert "&lt;b&gt;" in run._repr_html_()
    assert pickle.loads(pickle.dumps(run)) == run


@pytest.mark.parametrize("strategy", ["order", "recent"])
def test_a_rule_may_have_many_conditions(strategy):
    chain = " and ".join(f"edge(X{n}, X{n + 1}) and not cut(X{n})" for n in range(40))
    kb = start(f":- dynamic edge/2, cut/1. if {chain} then go(X0) ; cut(X1).")
    kb.add_all("edge", [(n, n + 1) for n in range(43)])
    fired = [action.args[0] for action in kb.run(strategy=strategy).actions]
    assert fired == ([3] if strategy == "recent" else [0, 2])


@pytest.mark.parametrize("priority", ["nan", "inf"])
def test_a_constant_priority_must_be_finite_too(priority):
    kb = thusly.parse(f"go. rule odd priority {priority}: if go then done.", warn=False).start()
    with pytest.raises(thusly.Error, match="finite"):
        kb.run()
