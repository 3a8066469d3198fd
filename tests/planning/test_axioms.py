from random import Random

import pytest

import thusly
from tests.oracle.language import Atom, Definition, ForAll, Not, Or, Program, Remove
from tests.planning import brute_force
from tests.planning.test_against_brute_force import check
from thusly.planning import runner, strategies

SEEDS = 25


def circuits(random):
    """Switches, and three strata of definitions on them that moves and effects test."""
    switches = [Atom(f"f{n}") for n in range(5)]
    lower, definitions = list(switches), []

    def literal(facts):
        fact = random.choice(facts)
        return Not((fact,)) if random.random() < 0.4 else fact

    for stratum in range(3):
        heads = [Atom(f"d{stratum}{n}") for n in range(3)]
        for head in heads * 2:
            body = [literal(lower) for _ in range(random.randint(1, 2))]
            body += random.sample(heads, random.choice([0, 0, 1, 2]))
            definitions.append(Definition(head, tuple(body), tuple(body), stratum))
        lower += heads

    def conditions():
        pairs = [(literal(lower), literal(lower)) for _ in range(random.choice([0, 1, 1, 5]))]
        if random.random() < 0.5:
            return [literal(lower), *(Or(((one,), (other,))) for one, other in pairs)]
        return [literal(lower), *map(Not, pairs)]

    rules = []
    for number, fact in enumerate(switches * 2):
        changes = [fact if number < 5 else Remove(fact)]
        if random.random() < 0.3:
            changes.append(ForAll(tuple(conditions()), (random.choice(switches),)))
        rules.append(brute_force._production(f"r{number}", conditions(), changes))
    start = tuple(random.sample(switches, 2))
    arities = dict.fromkeys((fact.name for fact in switches), 0)
    derived = dict.fromkeys((fact.name for fact in lower[5:]), 0)
    return Program(arities, derived, start, tuple(definitions), tuple(rules))


@pytest.mark.parametrize("is_guided", [False, True])
def test_plans_through_derived_facts_are_those_of_brute_force(is_guided, monkeypatch):
    if is_guided:
        monkeypatch.setattr(strategies, "_race", strategies._guided)
    follow, packed = runner.StrategyRunner._follow, []
    monkeypatch.setattr(runner.StrategyRunner, "_follow", lambda *a: packed.append(follow(*a)))
    for seed in range(SEEDS * is_guided, SEEDS * (is_guided + 1)):
        random = Random(seed)
        task, _ = brute_force.task_and_cost(random, circuits)
        facts = [Atom(f"d{random.randrange(3)}{n}") for n in range(2)]
        task.goal = (*(random.choice([each, Not((each,))]) for each in facts), task.goal[0])
        costs = [cost for state, cost in task.distances(120).items() if task.meets_goal(state)]
        check(task, min(costs, default=None), ["forward"], ["shortest", "greedy"])
    assert len(packed) > 5


PIPES = """
    :- dynamic open/1.
    wet(0).
    wet(B) if wet(A) and pipe(A, B) and open(B).
    rule turn: if pipe(_, A) and not open(A) then turn(A) ; open(A).
    rule shut: if open(A) then shut(A) ; not open(A).
"""


def pipes(count):
    kb = thusly.parse(PIPES + ":- dynamic pipe/2.").start()
    kb.add_all("pipe", [(n, n + 1) for n in range(count)])
    return kb


@pytest.mark.parametrize("strategy", ["greedy", "shortest"])
def test_the_heuristics_see_through_a_recursive_definition(strategy):
    plan = pipes(30).plan("wet(30)", strategy=strategy, max_steps=5_000)
    assert sorted(step.args[0] for step in plan.steps) == list(range(1, 31))
    assert strategy == "shortest" or plan.expanded == 30
    assert {fact.functor for state in plan.explored[:50] for fact in state} == {"open"}


def test_states_do_not_all_hash_alike_when_the_facts_fill_a_hash():
    kb = pipes(30)  # With `wet`, that is 61 facts.
    runs = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner.StrategyRunner, "_finish", lambda _, __, run, *a: runs.append(run))
        kb.plan("wet(30)", strategy="greedy")
    space = runs[0].space
    assert len({hash(state) for state in space.successors(space.starts[0])}) == 30


def test_a_derived_fact_that_must_go_guides_the_search_too():
    kb = pipes(30)
    kb.add_all("open", [(n,) for n in range(1, 31)])
    plan = kb.plan("wet(3) and not wet(4)", strategy="greedy")
    assert ([*map(str, plan.steps)], plan.expanded) == (["shut(4)"], 1)


def test_a_goal_of_many_disjunctions_is_not_multiplied_out():
    goal = " and ".join(f"(open({n}) or open({n + 1}))" for n in range(1, 60, 2))
    plan = pipes(60).plan(goal, strategy="greedy")
    assert len(plan.steps) == plan.expanded == 30


def test_a_table_of_least_values_is_not_taken_for_all_values():
    kb = thusly.parse("""
        :- table best(min).
        offer(3). offer(5).
        best(P) if offer(P).
        rule drop: if offer(P) then drop(P) ; not offer(P).
    """).start()
    for strategy in ("shortest", "greedy"):
        assert [*map(str, kb.plan("best(5)", strategy=strategy).steps)] == ["drop(3)"]
