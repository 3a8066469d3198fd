"""Where one engine cannot see what another knows, the answer is never a silent "no"."""

from decimal import Decimal

import pytest

import thusly


def start(text):
    return thusly.parse(text, warn=False).start()


@pytest.mark.parametrize("condition", ["rain", "not rain", "not wet", "damp"])
def test_productions_cannot_read_a_chance(condition):
    kb = start(f"0.5::rain. wet if rain. damp :- rain. rule go: if {condition} then out.")
    for reason in (kb.run, lambda: kb.plan("out")):
        with pytest.raises(thusly.Error, match="`rain/0` holds only by chance"):
            reason()


@pytest.mark.parametrize("facts", ["", "p(2)."])
def test_a_goal_that_is_built_at_run_time_cannot_read_a_chance(facts):
    kb = start(f"0.5::p(1). {facts} q(X) :- G =.. [p, X], G.")
    for reason in (lambda: list(kb.ask("q(X)")), lambda: kb.why("q(X)")):
        with pytest.raises(thusly.Error, match="`p/1` holds only by chance"):
            reason()
    assert kb.odds("q(1)") == {"q(1)": 0.5}


def test_productions_run_beside_chances_that_they_do_not_read():
    kb = start("0.5::rain :- out. keen. rule go: if keen then out.")
    kb.run()
    assert kb.odds("rain") == {"rain": 0.5}


@pytest.mark.parametrize(
    "reason",
    [
        lambda kb: kb.facts("q"),
        lambda kb: kb.holds("q(7)", direction="forward"),
        lambda kb: kb.holds("p(7)", direction="forward"),
        lambda kb: kb.run(),
        lambda kb: kb.plan("done(7)"),
    ],
)
def test_a_relation_with_an_asserted_rule_is_not_taken_for_its_facts(reason):
    kb = start(":- dynamic p/1. p(1). q(X) if p(X). rule go: if q(X) then done(X).")
    kb.holds("assertz((p(X) :- X = 7))")
    assert kb.holds("q(7)")
    assert kb.facts("p") == [(1,), (7,)]
    with pytest.raises(thusly.Error, match="`p/1` was given a rule"):
        reason(kb)
    kb.holds("retract((p(X) :- X = 7))")
    reason(kb)


@pytest.mark.parametrize(
    "tell", [lambda kb: kb.add_all("s", []), lambda kb: kb.add("s", 1) and kb.remove("s", 1)]
)
def test_a_relation_that_was_told_may_be_empty_for_every_engine(tell):
    kb = start("r :- s(_). 0.5::c :- \\+ s(1).")
    with pytest.raises(thusly.Error, match="nothing defines `s/1`"):
        kb.facts("s")
    tell(kb)
    assert kb.facts("s") == []
    assert not kb.holds("r")
    assert kb.odds("c") == {"c": 0.5}


def test_a_relation_that_prolog_emptied_is_still_known():
    kb = start("a.")
    kb.holds("assertz(seen(1)), retract(seen(1))")
    assert kb.facts("seen") == []


def test_chances_that_are_wrong_as_written_are_all_found_at_load():
    with pytest.raises(thusly.Error) as caught:
        thusly.parse("0.7::a; 0.6::b.\n0.5::c.\n20::d.\n0.9::e; P::f; 1/5::g :- P = 0.\n20::h.")
    assert [problem.line for problem in caught.value.problems] == [1, 3, 4, 5]


def test_answers_that_are_written_alike_do_not_share_one_probability():
    kb = start(":- dynamic size/2. P::fits(S) :- size(S, P).")
    kb.add_all("size", [(1.5, 0.2), (Decimal("1.5"), 0.3)])
    with pytest.raises(thusly.Error, match=r"both written `fits\(1.5\)`"):
        kb.odds("fits(S)")


def both_ways(kb, goal):
    backward, forward = (list(kb.ask(goal, direction=way)) for way in ("backward", "forward"))
    assert backward == forward
    return forward


@pytest.mark.parametrize(
    ("inner", "total"),
    [
        ("order(_O, _T) and (rush(_O) or gift(_O))", 5),
        ("order(_O, _T), (rush(_O) or gift(_O))", 5),
        ("order(_O, _T) and (_O =:= 1 or 1 / (_O - 1) > 0)", 10),
        ("order(_O, _T) and (tag(_O, _) or _T > 9)", 10),
    ],
)
def test_an_or_in_an_aggregate_counts_the_same_in_both_directions(inner, total):
    facts = "order(1, 5). order(2, 5). rush(1). gift(1). tag(1, a). tag(1, b)."
    kb = start(f"{facts} total(S) if aggregate_all(sum(_T), ({inner}), S).")
    for goal in (f"aggregate_all(sum(_T), ({inner}), S)", "total(S)"):
        assert both_ways(kb, goal) == [{"S": total}]


@pytest.mark.parametrize(
    "conditions",
    [
        "p(I, C) and (C = none or C > 3)",
        "p(I, C) and (free(I) or I = 3 and fail or C > 3)",
        "p(I, C) and not not (C = none or C > 3)",
        "p(I, _) and (I =:= 1 or 1 / (I - 1) > 0.7)",
    ],
)
def test_one_side_of_an_or_guards_the_next_in_both_directions(conditions):
    kb = start(f"""
        record p(id: int, cap: optional(int)). p(1, none). p(2, 5). p(3, 2). free(1).
        ok(I) if {conditions}.
    """)
    assert both_ways(kb, "ok(I)") == [{"I": 1}, {"I": 2}]
    assert both_ways(kb, "ok(1)") == [{}]


@pytest.mark.parametrize(
    "second", ["used(X, N) and N < C", "aggregate_all(count, used(X, _), N) and N < C"]
)
@pytest.mark.parametrize("first", ["C = none", "free(X)"])
def test_one_side_of_an_or_still_guards_the_next_when_facts_change(first, second):
    kb = start(f""":- dynamic used/2. cap(a, none). free(a). cap(b, 1).
        ok(X) if cap(X, C) and ({first} or ({second})).""")
    for change, row in [(kb.add, ("a", 1)), (kb.add, ("b", 0)), (kb.remove, ("a", 1))]:
        kb.facts("ok")
        change("used", *row)
        assert sorted(kb.facts("ok")) == [(each["X"],) for each in kb.ask("ok(X)")]


def test_one_side_of_an_or_guards_a_recursive_one():
    kb = start("c(a, none). c(b, 5). p(X) if c(X, C) and (C = none or (p(a) and C > 3)).")
    assert both_ways(kb, "p(X)") == [{"X": "a"}, {"X": "b"}]
