import os
import pickle
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

import thusly

EXAMPLES = Path(__file__).parents[2] / "examples"
both_ways = pytest.mark.parametrize("direction", ["forward", "backward"])
each_strategy = pytest.mark.parametrize("strategy", ["shortest", "first", "greedy"])

ROADS = """
road(a, b, 1). road(b, c, 1.5). road(a, c, 4). road(c, d, 0). road(e, a, 1).
at(a).
rule drive cost Km: if at(X) and road(X, Y, Km) then drive(X, Y) ; at(Y) and not at(X).
"""
COUNTER = "n(0). rule up: if n(X) and Y is X + 1 then up ; n(Y) and not n(X).\n"


def start(text, **options):
    return thusly.parse(text, warn=False, **options).start()


def example(name):
    return thusly.load(EXAMPLES / f"{name}.rules").start()


def texts(terms):
    return [str(term) for term in terms]


@both_ways
@pytest.mark.parametrize(("name", "length"), [("jugs", 6), ("sussman", 6), ("farmer", 7)])
def test_the_examples_have_their_known_shortest_plans(name, length, direction):
    plan = example(name).plan(direction=direction)
    assert (plan.status, len(plan.steps), plan.cost) == ("found", length, length)


@both_ways
@pytest.mark.parametrize("extra", ["", "rule rest: if at(e) then rested."])
def test_costs_use_the_rules_variables(direction, extra):
    plan = start(ROADS + extra).plan("at(d)", direction=direction)
    assert (texts(plan.steps), plan.cost) == (["drive(a,b)", "drive(b,c)", "drive(c,d)"], 2.5)


@both_ways
def test_decimal_costs_add_up_exactly(direction):
    kb = start(ROADS)
    kb.add_all("road", [("d", "f", Decimal("0.1")), ("f", "g", 0.2)])
    assert kb.plan("at(g)", direction=direction).cost == Decimal("2.8")


@both_ways
def test_a_negative_cost_is_an_error_at_its_rule(direction):
    with pytest.raises(thusly.Error, match="cost of rule `drive` must be zero or more") as caught:
        start(ROADS + "road(c, a, -1). road(b, d, -1).").plan("at(d)", direction=direction)
    assert caught.value.line == 4


@both_ways
@each_strategy
def test_a_goal_that_holds_needs_no_steps(direction, strategy):
    for kb, goal in (
        (start(ROADS + "road(a, 0, 1)."), "at(_)"),
        (start(COUNTER), "n(0)"),
        (example("sussman"), "on(_, _)"),
        (start("p."), "p"),
    ):
        plan = kb.plan(goal, direction=direction, strategy=strategy)
        assert (plan.status, plan.steps, plan.cost) == ("found", (), 0)
        assert [(cycle.conflict_set, cycle.fired) for cycle in plan.cycles] == [((), None)]


@both_ways
@pytest.mark.parametrize(
    ("goal", "length"),
    [("on(a, _)", 4), ("on(X, Y) and on(Y, _)", 2), ("not on(_, _) and hand_empty", 2)],
)
def test_goals_may_hold_variables_wildcards_and_negation(direction, goal, length):
    assert len(example("sussman").plan(goal, direction=direction).steps) == length


def test_a_backward_trace_regresses_the_goal_and_is_no_forward_trace_reversed():
    plan = example("sussman").plan(direction="backward")
    assert texts(plan.cycles[0].memory) == ["on(a,b)", "on(b,c)"]
    assert texts(plan.cycles[1].memory) == ["clear(b)", "holding(a)", "on(b,c)"]
    assert [cycle.action for cycle in plan.cycles][-2::-1] == list(plan.steps)
    assert all(cycle.fired in cycle.conflict_set for cycle in plan.cycles[:-1])
    assert plan.explored[0] == plan.cycles[0].memory


def test_regression_meets_goals_that_the_start_cannot_reach():
    kb = start(ROADS + "road(y, z, 1). road(x, y, 1).")
    plan = kb.plan("at(z)", direction="backward")
    assert [texts(goal) for goal in plan.explored] == [["at(z)"], ["at(y)"], ["at(x)"]]
    assert [(cycle.conflict_set, cycle.fired) for cycle in plan.cycles] == [(("drive",), None)]


@both_ways
@pytest.mark.parametrize("extra", ["", " and moved"])
@pytest.mark.parametrize(
    ("priority", "via"), [("", "b"), ("priority W", "d"), ("priority 1 - abs(W - 2)", "c")]
)
def test_first_goes_by_priority_then_by_the_order_of_values(direction, extra, priority, via):
    kb = start(f"""
        at(a). way(a, d, 3). way(a, b, 1). way(a, c, 2). way(d, z, 3). way(c, z, 2). way(b, z, 1).
        rule go {priority}: if at(X) and way(X, Y, W) then go(Y) ; at(Y) and not at(X){extra}.
    """)
    plan = kb.plan("at(z)", direction=direction, strategy="first")
    assert texts(plan.steps) == [f"go({via})", "go(z)"]


def test_first_backs_up_from_a_long_dead_end():
    kb = start("at(0). rule go: if at(X) and link(X, Y) then go(Y) ; at(Y) and not at(X).")
    kb.add_all("link", [(n, n + 1) for n in range(200)] + [(1, 500), (500, 501)])
    plan = kb.plan("at(501)", strategy="first")
    assert (texts(plan.steps), plan.expanded) == (["go(1)", "go(500)", "go(501)"], 202)


DOORS = """
door(a, b). door(b, c). opened(none).
rule open: if door(X, Y) and {} then open(Y) ; opened(Y).
reach(a).
reach(Y) if reach(X) and door(X, Y) and opened(Y).
inside(a).
inside(Y) :- opened(Y), !.
"""


@pytest.mark.parametrize(
    ("condition", "name"),
    [
        ("reach(X)", "recursive definition `reach/1`"),
        ("inside(X)", "Prolog predicate `inside/1`"),
        ("aggregate_all(count, opened(_), N) and (X == a or N > 1)", "aggregate_all"),
        ("(X == a or once(opened(X)))", "`once/1`"),
    ],
)
@each_strategy
def test_forward_takes_any_condition_and_backward_refuses_by_name(condition, name, strategy):
    kb = start(DOORS.format(condition))
    assert texts(kb.plan("opened(c)", strategy=strategy).steps) == ["open(b)", "open(c)"]
    with pytest.raises(thusly.Error, match=name) as caught:
        kb.plan("opened(c)", direction="backward", strategy=strategy)
    assert caught.value.line == 3
    assert kb.facts("opened") == [("none",)]


@both_ways
def test_any_condition_on_facts_that_never_change_can_be_regressed(direction):
    kb = start(
        """
        at(1). link(1, 2). link(2, 3). link(3, 4). link(4, 5).
        path(X, Y) if link(X, Y).
        path(X, Z) if path(X, Y) and link(Y, Z).
        odd(X) :- 1 is X mod 2.
        rule hop: if at(X) and path(X, Y) and odd(Y) and near(X, Y)
                  and aggregate_all(count, path(_, Y), N) and N > 1
                  then hop(Y) ; at(Y) and not at(X).
        """,
        functions={"near": lambda x, y: y - x < 3},
    )
    assert texts(kb.plan("at(5)", direction=direction).steps) == ["hop(3)", "hop(5)"]


@both_ways
def test_set_finds_its_record_and_a_move_that_would_break_a_key_is_no_move(direction):
    kb = start("""
        record lamp(id, watts: float, state) key id.
        lamp(1, 40, off).
        rule cheat: if true then lamp(1, 60, on).
        rule ghost: if true then set lamp(id: 2, state: on) and set lamp(id: 1, state: on).
        rule swap: if lamp(id: L) then set lamp(id: L, watts: 60) and set lamp(id: L, state: new).
        rule light: if lamp(id: L, state: new) then set lamp(id: L, state: on).
    """)
    assert texts(kb.plan("lamp(1, 60.0, on)", direction=direction).steps) == ["swap", "light"]
    assert kb.plan("lamp(1, 40.0, on)", direction=direction).status == "impossible"


@each_strategy
@pytest.mark.parametrize("extra", ["", "rule mark: if n(3) then marked."])
def test_an_endless_space_gives_a_plan_or_limit_and_never_impossible(strategy, extra):
    kb = start(COUNTER + extra)
    assert len(kb.plan("n(40)", strategy=strategy).steps) == 40
    for direction in ("forward", "backward"):
        plan = kb.plan("n(-1)", direction=direction, strategy=strategy, max_steps=300)
        assert (plan.status, plan.cost, len(plan.cycles)) == ("limit", None, 1)
        assert plan.expanded <= 300 and "`up`" in plan.message


@pytest.mark.parametrize(
    ("variable", "direction"), [("THUSLY_MAX_STATES", "forward"), ("THUSLY_MAX_MOVES", "backward")]
)
def test_a_runaway_stops_at_the_default_limits(monkeypatch, variable, direction):
    monkeypatch.setenv(variable, "2500")
    plan = start(COUNTER + "rule mark: if n(3) then marked.").plan("n(-1)", direction=direction)
    assert plan.status == "limit" and variable in plan.hint


def test_a_timeout_ends_in_limit_and_progress_is_told_on_the_way():
    counts = []
    plan = start(COUNTER).plan("n(-1)", timeout=0.4, progress=counts.append)
    assert plan.status == "limit" and "timeout" in plan.message
    assert counts and counts == sorted(counts)


def test_facts_that_only_a_negation_keeps_finite_are_still_searched_to_the_end(monkeypatch):
    monkeypatch.setattr("thusly.planning.runner._LIFTED_PROBE", 0)
    monkeypatch.setenv("THUSLY_MAX_MOVES", "100")
    kb = start("n(0). rule up: if n(X) and not n(5) and Y is X + 1 then n(Y).")
    assert (kb.plan("n(5)").cost, kb.plan("n(6)").status) == (5, "impossible")


@both_ways
@pytest.mark.parametrize(
    ("goal", "unreached", "words"),
    [
        ("on(a, b) and on(a, a) and holding(d)", ("on(a, a)", "holding(d)"), "`on(a, a)` or `"),
        ("on(a, b) and clear(c) and on(b, a)", (), "`on(a, b)` and `on(b, a)` together"),
        ("on(a, b) and on(b, c) and on(c, a)", (), "`on(b, c)` and `on(c, a)` together"),
        ("clear(a) and on(X, Y) and on(Y, X)", ("on(X, Y) and on(Y, X)",), "nothing reaches"),
    ],
)
def test_an_impossible_plan_says_which_part_nothing_reaches(direction, goal, unreached, words):
    plan = example("sussman").plan(goal, direction=direction)
    assert (plan.status, plan.unreached, len(plan.cycles)) == ("impossible", unreached, 1)
    assert words in plan.message


def test_an_impossible_forward_plan_has_explored_what_can_be_reached():
    assert len(example("sussman").plan("on(a, a)").explored) == 22


def test_moves_that_the_goal_does_not_need_cost_no_search():
    kb = start(ROADS + "rule flip: if between(1, 30, N) and switch(N) then flip(N) ; on(N).")
    kb.add_all("switch", [(n,) for n in range(30)])
    assert kb.plan("at(d) and on(7)").expanded < 10


def test_a_plan_is_plain_data_that_later_changes_do_not_touch():
    kb = start(ROADS)
    plan = kb.plan("at(d)")
    kb.remove("road", "b", "c", 1.5)
    assert [cycle.conflict_set for cycle in plan.cycles] == [("drive",)] * 3 + [()]
    assert pickle.loads(pickle.dumps(plan)) == plan
    assert "drive(a,b)" in plan._repr_html_()


def test_no_plan_or_trace_depends_on_the_hash_seed():
    script = f"""if True:
        import pathlib, thusly
        folder = pathlib.Path({str(EXAMPLES)!r})
        tasks = [[folder / f"{{name}}.rules"] for name in ("jugs", "sussman", "farmer")]
        for files in [*tasks, sorted(folder.glob("pddl/*"))]:
            for way in ("forward", "backward"):
                for strategy in ("shortest", "first", "greedy"):
                    plan = thusly.load(*files).start().plan(direction=way, strategy=strategy)
                    print(plan.steps, list(plan.explored), list(plan.cycles))
    """
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in ("1", "2")
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("extra", ["", " and moved"])
def test_endless_arithmetic_backward_suggests_planning_forward(extra):
    rule = f"if n(X) and Y is X + 1 then n(Y) and not n(X){extra}."
    plan = thusly.parse(f"n(0). {rule}").start().plan("n(3)", direction="backward", max_steps=50)
    assert plan.status == "limit"
    assert "forward" in plan.hint


def test_an_error_that_only_regression_meets_says_so():
    kb = thusly.parse("""n(0). locked.
        if n(0) then n(2) and not n(0) and not locked.
        if n(X) and not locked and Y is 6 // X then result(Y).
    """).start()
    assert kb.plan("result(3)").cost == 2
    with pytest.raises(thusly.Error, match="division by zero") as caught:
        kb.plan("result(3)", direction="backward")
    assert caught.value.line == 3
    assert "forward planning does not" in caught.value.hint


def test_a_notebook_shows_a_plan_and_its_trace():
    kb = thusly.parse("at(a). if at(a) then go('<b>') ; at(b) and not at(a).").start()
    found, impossible = kb.plan("at(b)"), kb.plan("at(c)")
    assert "&lt;b&gt;" in found._repr_html_()
    assert "<table" not in impossible._repr_html_()
    assert [plan.cycles._repr_html_().count("<tr>") for plan in (found, impossible)] == [3, 2]
    assert repr(found.explored) == "[(at(a),)]"
