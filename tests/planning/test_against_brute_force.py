from random import Random

import pytest

import thusly
from tests.planning import brute_force
from thusly.planning import runner, strategies

KINDS = [brute_force.switches, brute_force.board, brute_force.general]


def check(task, least, directions=("forward", "backward"), strategies=None):
    kb = thusly.parse(repr(task), warn=False).start()
    for direction in directions:
        for strategy in strategies or ("shortest", "first", "greedy"):
            try:
                plan = kb.plan(direction=direction, strategy=strategy, max_steps=20_000)
            except thusly.Error as error:
                assert direction == "backward" and "cannot regress" in error.message, task
                assert task.program.definitions or "aggregate_all" in repr(task)
                break
            if plan.status == "limit":
                # With removals ignored, arithmetic may make facts without end.
                assert direction == "backward" and " is " in repr(task), task
                break
            context = direction, strategy, task
            assert plan.status == ("impossible" if least is None else "found"), context
            assert least is None or task.accepts(plan), context
            assert strategy != "shortest" or plan.cost == least, context


@pytest.mark.parametrize("kind", KINDS)
def test_both_directions_find_what_brute_force_finds(kind):
    for seed in range(40):
        check(*brute_force.task_and_cost(Random(seed), kind))


@pytest.mark.parametrize("kind", [brute_force.switches, brute_force.general])
def test_compact_states_change_nothing_that_first_finds(kind, monkeypatch):
    for seed in range(200, 225):
        task, _ = brute_force.task_and_cost(Random(seed), kind)
        kb, plans = thusly.parse(repr(task), warn=False).start(), []
        for is_compact in (False, True):
            monkeypatch.setattr(runner, "_has_many_facts", lambda _, answer=is_compact: answer)
            plans.append(kb.plan(strategy="first"))
        assert plans[0] == plans[1], task


@pytest.mark.parametrize("kind", [brute_force.switches, brute_force.general])
def test_the_heuristic_searches_do_too_without_the_blind_ones(kind, monkeypatch):
    monkeypatch.setattr(runner, "_LIFTED_PROBE", 0)
    monkeypatch.setattr(strategies, "_race", strategies._guided)
    for seed in range(100, 140):
        check(*brute_force.task_and_cost(Random(seed), kind), strategies=("shortest", "greedy"))
