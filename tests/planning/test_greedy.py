from itertools import pairwise, product
from random import Random

import pytest

import thusly
from tests.planning import brute_force
from tests.planning.test_search_tree import check, example
from thusly.core import budget
from thusly.planning import portfolio, runner, variants
from thusly.planning.heuristics.landmarks import LandmarkCount
from thusly.planning.search import SearchLog

MOWER = """
    rule push: if at(A) and beside(A, B) then push(B) ; at(B) and cut(B) and not at(A).
    :- dynamic beside/2, lawn/1.
    at(0). cut(0).
"""


def lawn(side):
    kb = thusly.parse(MOWER).start()
    squares = list(product(range(side), repeat=2))
    kb.add_all("lawn", [(n,) for n in range(side * side)])
    pairs = product(enumerate(squares), repeat=2)
    near = [(m, n) for (m, (a, b)), (n, (c, d)) in pairs if abs(a - c) + abs(b - d) == 1]
    kb.add_all("beside", near)
    return kb


def test_a_lawn_is_mown_with_few_steps_to_spare():
    plan = lawn(10).plan("not (lawn(S) and not cut(S))", strategy="greedy", max_steps=2_000)
    assert {step.args[0] for step in plan.steps} >= set(range(1, 100))
    assert len(plan.steps) <= 120


def test_towers_of_twenty_blocks_are_rebuilt_with_little_search():
    random, blocks = Random(1), [f"b{n}" for n in range(20)]
    kb = example("sussman")
    for relation in ("on", "on_table", "clear"):
        for row in list(kb.facts(relation)):
            kb.remove(relation, *row)
    for tower in (blocks[:10], blocks[10:]):
        kb.add_all("on", list(pairwise(tower)))
        kb.add("clear", tower[0])
        kb.add("on_table", tower[-1])
    random.shuffle(blocks)
    goal = " and ".join(f"on({a}, {b})" for a, b in pairwise(blocks))
    plan = kb.plan(goal, strategy="greedy", max_steps=5_000)
    assert plan.status == "found" and len(plan.steps) <= 4 * len(blocks)


def random_tasks(seeds):
    for seed, kind in product(seeds, [brute_force.switches, brute_force.general]):
        task, least = brute_force.task_and_cost(Random(seed), kind)
        yield task, least, thusly.parse(repr(task), warn=False).start()


@pytest.mark.parametrize("winner", [1, 2])
def test_whichever_search_wins_its_plan_is_right_and_its_tree_is_shown(winner, monkeypatch):
    def favouring(search, log, work, is_complete=True, made=portfolio._Entrant):
        is_favoured = len(log.searches()) == 3 - winner
        return made(search, log, 0 if is_favoured else 10**9, is_complete)

    monkeypatch.setattr(runner, "_LIFTED_PROBE", 0)
    monkeypatch.setattr(portfolio, "_Entrant", favouring)
    for task, least, kb in random_tasks(range(400, 415)):
        plan = kb.plan(strategy="greedy")
        assert plan.status == ("impossible" if least is None else "found"), task
        assert least is None or task.accepts(plan), task
        check(plan, "forward")


def wander(task, landmarks, settings, log: SearchLog[int]):
    """A search that finds long plans: depth first, in a shuffled order."""
    from thusly.planning.search import Space, depth_first

    space, random = task.space(), Random(0)

    def shuffled(state):
        return random.sample(found := list(space.successors(state)), len(found))

    for _ in depth_first(Space(space.starts, space.is_goal, shuffled, space.edges), log):
        yield 0
    log.repeats = "parent"


@pytest.mark.parametrize("most_nodes", ["3", "100000"])
def test_a_shortened_plan_is_valid_and_is_in_the_tree_and_trace(most_nodes, monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_TREE_NODES", most_nodes)
    monkeypatch.setattr(runner, "_LIFTED_PROBE", 0)
    monkeypatch.setattr(portfolio, "lama_search", wander)
    shortened = 0
    for task, least, kb in random_tasks(range(500, 520)):
        plan = kb.plan(strategy="greedy")
        assert least is None or task.accepts(plan), task
        check(plan, "forward")
        if "shortened" in plan.search.note:
            shortened += 1
            assert all(cycle.reason.endswith("once shortened") for cycle in plan.cycles[:-1])
    assert shortened >= 5


@pytest.mark.parametrize(("toll", "length"), [(1, 1), (9, 3)])
def test_a_shortcut_is_taken_unless_it_costs_more(toll, length, monkeypatch):
    def by_the_road(task, landmarks, settings, log):
        state = task.task.start
        log.parents[state] = None
        while not task.space().is_goal(state):
            yield 0
            log.explored.append(state)
            [after] = [each for each, cost, _ in task.edges(state) if cost == 2]
            log.parents[after], state = state, after
        log.arrive(state)

    monkeypatch.setattr(portfolio, "lama_search", by_the_road)
    kb = thusly.parse(f"""at(a). road(a, b, 2). road(b, c, 2). road(c, d, 2). road(a, d, {toll}).
        rule go cost C: if at(A) and road(A, B, C) then go(B) ; at(B) and moved and not at(A).
    """).start()
    assert len(kb.plan("at(d)", strategy="greedy").steps) == length


def test_every_plan_passes_through_each_single_landmark(monkeypatch):
    labels, checked = LandmarkCount._labels, []

    def checking(self):
        found, task = labels(self), self._task
        for literal, before in found.items():
            for landmark in range(task.size):
                if (
                    before >> landmark & 1
                    and landmark != literal
                    and not task.start >> landmark & 1
                ):
                    states = [task.start]
                    for state in states:
                        after = {task.apply(state, m) for m in task.moves if not m.needs & ~state}
                        states += [s for s in after if s not in states and not s >> landmark & 1]
                    assert not any(state >> literal & 1 for state in states)
                    checked.append(landmark)
        return found

    monkeypatch.setattr(LandmarkCount, "_labels", checking)
    for _, _, kb in random_tasks(range(600, 620)):
        kb.plan(strategy="greedy")
    assert len(checked) > 20


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_timeout_ends_any_phase_with_the_status_limit(direction, monkeypatch):
    """The clock ticks once at each look, so the timeout falls in each phase in turn."""
    kb, statuses = lawn(3), []
    for looks in range(1, 400, 7):
        ticks = iter(range(10**9))
        monkeypatch.setattr(budget, "monotonic", lambda ticks=ticks: next(ticks))
        plan = kb.plan("cut(8) and cut(2)", direction=direction, strategy="greedy", timeout=looks)
        statuses.append(plan.status)
        assert plan.status == "found" or "timeout" in plan.message
    assert (statuses[0], statuses[-1]) == ("limit", "found")


def test_rules_without_variables_are_ground_without_compiling_joins(monkeypatch):
    monkeypatch.setattr(variants, "matcher", None)
    rules = [f"if at({n}) and not shut then at({n + 1}) and seen({n})." for n in range(40)]
    kb = thusly.parse(f"at(0). if at(99) then shut. {' '.join(rules)}").start()
    assert len(kb.plan("at(40)", strategy="greedy").steps) == 40
