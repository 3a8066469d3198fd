"""Competition tasks: their known costs, and another project's validator."""

import csv

import pytest

import thusly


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
    """Whether unified-planning accepts the plan, or None if it cannot read the task."""
    from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
    from unified_planning.io import PDDLReader

    reader = PDDLReader()
    try:
        task = reader.parse_problem(str(domain), str(problem))
    except Exception:
        return None
    validator = SequentialPlanValidator()
    # It has no objection to a cost function without a value, unless that value is used.
    validator.skip_checks = True
    text = "\n".join(f"({' '.join([step.functor, *step.args])})" for step in plan)
    result = validator.validate(task, reader.parse_plan_string(task, text))
    return result.status == ValidationResultStatus.VALID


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
