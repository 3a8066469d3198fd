import pickle
from random import Random

import pytest

import thusly
from tests.conftest import ROOT
from tests.planning import brute_force
from thusly.api.planning import STRATEGIES
from thusly.planning import runner, strategies


def example(name):
    return thusly.load(ROOT / "examples" / f"{name}.rules").start()


def path_to_goal(search):
    path = [node for node in search if node.outcome == "goal"]
    assert len(path) <= 1
    while path and path[0].parent is not None:
        path.insert(0, search[path[0].parent])
    return path


def check(plan, direction):
    search, path = plan.search, path_to_goal(plan.search)
    assert [node.id for node in search] == list(range(len(search)))
    for node in search:
        assert node.parent is None or search[node.parent].outcome in ("expanded", "dead end")
        assert node.outcome == "open" or (node.order is None) == (node.outcome == "seen")
    assert bool(path) == (plan.status == "found")
    if path:
        steps = [node.step for node in path[1:]]
        assert tuple(steps if direction == "forward" else steps[::-1]) == plan.steps
        assert [node.state for node in path] == [cycle.memory for cycle in plan.cycles]
        assert [node.order for node in path] == sorted({node.order for node in path})
        assert path[-1].cost == plan.cost
        assert all(cycle.winner in cycle.matches and cycle.reason for cycle in plan.cycles[:-1])
    if not search.note:
        assert sum(n.outcome in ("expanded", "dead end") for n in search) == plan.expanded


@pytest.mark.parametrize("kind", [brute_force.switches, brute_force.board, brute_force.general])
def test_every_strategys_tree_holds_its_plan_on_random_tasks(kind):
    for seed in range(300, 312):
        task, least = brute_force.task_and_cost(Random(seed), kind)
        kb = thusly.parse(repr(task), warn=False).start()
        for direction in ("forward", "backward"):
            for name in STRATEGIES:
                try:
                    plan = kb.plan(direction=direction, strategy=name, max_steps=300)
                except thusly.Error as error:
                    assert "cannot regress" in error.message
                    break
                if plan.status == "limit" and not plan.expanded:
                    break
                check(plan, direction)
                assert plan.status in ("limit", "impossible" if least is None else "found")
                assert plan.status != "found" or task.accepts(plan)
                assert name != "ucs" or plan.status == "limit" or plan.cost == least


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_large_tree_is_cut_says_so_and_keeps_the_plan(strategy, direction, monkeypatch):
    kb = example("farmer")
    whole = kb.plan(strategy=strategy, direction=direction)
    orders = [node.order for node in path_to_goal(whole.search)]
    monkeypatch.setenv("THUSLY_MAX_TREE_NODES", "5")
    plan = kb.plan(strategy=strategy, direction=direction)
    check(plan, direction)
    assert [node.order for node in path_to_goal(plan.search)] == orders
    assert "THUSLY_MAX_TREE_NODES" in plan.to_json(search=True)["search_note"]
    assert "Only the first" in plan.search.to_svg()


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_of_two_searches_that_take_turns_the_winner_is_shown(direction, monkeypatch):
    monkeypatch.setattr(strategies, "_BLIND_PROBE", -1000)
    plan = example("sussman").plan(direction=direction)
    check(plan, direction)
    assert "Another search" in plan.search.note


def test_states_kept_as_bits_give_the_same_tree_and_trace(monkeypatch):
    whole = example("sussman").plan(strategy="first")
    monkeypatch.setattr(runner, "_has_many_facts", lambda _: True)
    compact = example("sussman").plan(strategy="first")
    assert (list(compact.search), compact.cycles) == (list(whole.search), whole.cycles)


@pytest.mark.parametrize("name", ["romania", "missionaries"])
def test_the_tree_is_that_of_the_facts_as_they_were(name):
    expected = example(name).plan(strategy="astar")
    kb = example(name)
    plan = kb.plan(strategy="astar", max_steps=100, timeout=60)
    relation = "road" if name == "romania" else "crew"
    for row in list(kb.facts(relation)):
        kb.remove(relation, *row)
    assert (list(plan.search), plan.cycles) == (list(expected.search), expected.cycles)
    assert pickle.loads(pickle.dumps(plan)).search.to_svg() == plan.search._repr_svg_()


def test_the_rules_are_run_for_the_tree_only_when_it_is_read():
    calls = []
    text = "n(0). if n(X) and X < 3 and Y is next(X) then n(Y) and not n(X)."
    kb = thusly.parse(text, functions={"next": lambda x: calls.append(x) or x + 1}).start()
    plan = kb.plan("n(3)", strategy="bfs")
    assert calls == [0, 1, 2]
    assert len(plan.search) == len(list(plan.search)) == 4
    assert calls == [0, 1, 2] * 2


def test_a_table_names_the_matches_of_a_rule_that_has_several():
    kb = thusly.parse("n(1). n(2). rule a: if n(X) and not d(X) then d(X).").start()
    plan = kb.plan("d(1) and d(2)", strategy="first")
    assert plan.cycles[0].cells()[2:4] == ("a {X=1}, a {X=2}", "a {X=1}")
    assert plan.cycles[0].to_json()["matches"] == [
        {"rule": "a", "step": "a", "bindings": {"X": x}} for x in (1, 2)
    ]


def test_a_priority_is_the_reason_when_it_beats_the_other_matches():
    kb = thusly.parse("""at(a).
        rule slow: if at(a) then at(c) and not at(a).
        rule fast priority 10: if at(a) then at(b) and not at(a).
        rule last: if at(b) then at(c) and not at(b).
    """).start()
    reasons = [cycle.reason for cycle in kb.plan("at(c)", strategy="first").cycles]
    assert reasons == ["priority 10", "only match", None]
