"""Competition tasks: their known costs, and another project's validator."""

import csv

import pytest

import thusly
from benchmarks import competition


@pytest.fixture(scope="module")
def tasks(suites):
    folder = suites / "pddl"
    with open(folder / "tasks.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:]
    return [(folder / domain, folder / problem, cost) for domain, problem, cost in rows]


@pytest.fixture(scope="module")
def easiest(tasks):
    """The first task of each domain, or for the one that takes seconds, none."""
    firsts = {problem.parent.name: (domain, problem, cost) for domain, problem, cost in tasks[::-1]}
    return [task for name, task in firsts.items() if not name.startswith("termes")]


def outside_verdict(domain, problem, plan):
    steps = [f"({' '.join([step.functor, *step.args])})" for step in plan]
    return competition.outside_verdict(domain, problem, steps)


def test_every_task_loads(tasks):
    assert all(thusly.load(domain, problem).productions for domain, problem, _ in tasks)


def test_shortest_plans_have_the_known_cost(easiest):
    for domain, problem, cost in easiest:
        assert thusly.load(domain, problem).start().plan().cost == int(cost), problem


@pytest.mark.filterwarnings("ignore")
def test_an_outside_validator_accepts_the_plans_of_both_directions(easiest):
    pytest.importorskip("unified_planning")
    verdicts = []
    for number, (domain, problem, _) in enumerate(easiest):
        direction = ("forward", "backward")[number % 2]
        plan = thusly.load(domain, problem).start().plan(direction=direction, strategy="greedy")
        verdicts.append(outside_verdict(domain, problem, plan.steps))
    assert False not in verdicts and verdicts.count(True) >= 10
    assert outside_verdict(domain, problem, plan.steps[1:]) is False


@pytest.mark.parametrize("name", ["optical-telegraphs", "psr-middle", "visitall-sat11-strips"])
def test_greedy_solves_hard_tasks_with_little_search(suites, name):
    [task] = [each for each in competition.tasks_under(suites) if each[0].parent.name == name]
    plan = thusly.load(*task).start().plan(strategy="greedy", max_steps=5_000)
    steps = [f"({' '.join([step.functor, *step.args])})" for step in plan.steps]
    assert plan.status == "found" and competition.own_verdict(*task, steps)
