"""PDDL tasks against pyperplan and Fast Downward, and a large city against networkx.

The workloads are city, hard, optimal, greedy and backward.
"""

from __future__ import annotations

import csv
import importlib
import multiprocessing
import os
import pkgutil
import random
import resource
import signal
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import NamedTuple

from benchmarks import competition
from benchmarks.harness import Clock, Report, measure

SECONDS, MEMORY = 10.0, 2 << 30
CITY_SIZE = 300
_HEADINGS = {"n": (1, 0), "e": (0, 1), "s": (-1, 0), "w": (0, -1)}
_PACKAGES = (
    "thusly.api",
    "thusly.planning",
    "thusly.syntax.frontends.pddl",
    "thusly.prolog",
    "pyperplan",
)
_SUITES = Path(os.environ.get("THUSLY_SUITES", Path(__file__).parents[2] / "shared" / "suites"))


class Task(NamedTuple):
    domain: Path
    problem: Path
    least_cost: int | None


class Outcome(NamedTuple):
    """`seconds` is None unless a plan was found."""

    seconds: float | None = None
    cost: int | None = None
    readable: bool = True


class OutOfTime(BaseException):
    pass


def limited(planner: Callable[..., Outcome], seconds: float, *args: object) -> Outcome:
    """Runs in a process of its own, whose imports are done already."""

    def stop(*_: object) -> None:
        raise OutOfTime

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    signal.signal(signal.SIGPROF, stop)
    began = time.process_time()
    try:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        outcome = planner(*args)
        signal.setitimer(signal.ITIMER_PROF, 0)
    except (OutOfTime, MemoryError):
        signal.setitimer(signal.ITIMER_PROF, 0)
        return Outcome()
    taken = time.process_time() - began
    return outcome if outcome.cost is None else outcome._replace(seconds=taken)


def thusly_plan(task: Task, strategy: str, direction: str) -> Outcome:
    import thusly

    kb = thusly.load(task.domain, task.problem).start()
    return Outcome(cost=kb.plan(strategy=strategy, direction=direction).cost)


def pyperplan_plan(task: Task, search: str, heuristic: str | None) -> Outcome:
    from pyperplan import planner
    from pyperplan.pddl.tree_visitor import SemanticError

    way = planner.SEARCHES[search], planner.HEURISTICS.get(heuristic)
    try:
        steps = planner.search_plan(str(task.domain), str(task.problem), *way)
    except (SemanticError, ValueError):
        return Outcome(readable=False)
    return Outcome(cost=None if steps is None else len(steps))


def planner_modules() -> list[str]:
    """Both planners import parts of themselves late, which is no part of planning."""
    return [
        f"{package}.{module.name}"
        for package in _PACKAGES
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__)
        if module.name not in ("__main__", "tests")
    ]


def attempt_all(
    planner: Callable[..., Outcome],
    tasks: Sequence[Task],
    *args: object,
    to_beat: Sequence[Outcome] = (),
) -> list[Outcome]:
    """With `to_beat`, an attempt stops when it has lost, and the better of the two is kept."""
    earlier = to_beat or [Outcome()] * len(tasks)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, *planner_modules()])
    with ProcessPoolExecutor(min(4, os.cpu_count() or 1), context, max_tasks_per_child=1) as pool:
        futures = [
            pool.submit(limited, planner, other.seconds or SECONDS, task, *args)
            for task, other in zip(tasks, earlier, strict=True)
        ]
        outcomes = [future.result() for future in futures]
    return [
        old if old.seconds and not new.seconds else new
        for new, old in zip(outcomes, earlier, strict=True)
    ]


def solved(outcomes: Sequence[Outcome]) -> int:
    return sum(outcome.seconds is not None for outcome in outcomes)


def check_costs(
    report: Report, tasks: Sequence[Task], outcomes: Sequence[Outcome], exact: bool
) -> None:
    for task, outcome in zip(tasks, outcomes, strict=True):
        known = outcome.cost is not None and task.least_cost is not None
        if known and (exact or outcome.cost < task.least_cost):
            report.agree(f"cost of {task.problem}", outcome.cost, task.least_cost)


def compare(report: Report, name: str, ours: list[Outcome], theirs: list[Outcome]) -> None:
    shared = [(mine, other) for mine, other in zip(ours, theirs, strict=True) if other.readable]
    among_shared = solved([mine for mine, _ in shared])
    figure = (
        f"{solved(ours)} of {len(ours)}; of the {len(shared)} that pyperplan reads, "
        f"{among_shared} against its {solved(theirs)}"
    )
    report.check(f"{name}, tasks solved", figure, among_shared > solved(theirs))
    # A task that only pyperplan solves counts against us, at the whole time limit.
    ratios = [
        other.seconds / (mine.seconds or SECONDS)
        for mine, other in shared
        if other.seconds and other.seconds > 0.5
    ]
    mean = statistics.geometric_mean(ratios) if ratios else 0.0
    figure = f"{mean:.1f}× faster on the {len(ratios)} that take pyperplan over 0.5 s (target 3×)"
    report.check(f"{name}, speed", figure, mean >= 3)


def run_suite(report: Report, folder: Path) -> None:
    with open(folder / "tasks.csv", newline="", encoding="utf-8") as file:
        tasks = [
            Task(folder / domain, folder / problem, int(cost) if cost else None)
            for domain, problem, cost in list(csv.reader(file))[1:]
        ]
    if report.wants("optimal"):
        ours = attempt_all(thusly_plan, tasks, "shortest", "forward")
        blind = attempt_all(pyperplan_plan, tasks, "bfs", None)
        theirs = attempt_all(pyperplan_plan, tasks, "astar", "lmcut", to_beat=blind)
        for outcomes in (ours, theirs):
            check_costs(report, tasks, outcomes, exact=True)
        compare(report, "optimal", ours, theirs)
    if report.wants("greedy"):
        ours = attempt_all(thusly_plan, tasks, "greedy", "forward")
        check_costs(report, tasks, ours, exact=False)
        compare(report, "greedy", ours, attempt_all(pyperplan_plan, tasks, "gbf", "hff"))
    if report.wants("backward"):
        for strategy in ("shortest", "greedy"):
            ours = attempt_all(thusly_plan, tasks, strategy, "backward")
            check_costs(report, tasks, ours, exact=strategy == "shortest")
            report.note(f"     backward, {strategy}: {solved(ours)} of {len(tasks)} tasks solved")


def closed_dblocks() -> list[tuple[int, int, str]]:
    """A tenth of the dblocks that stay on the grid."""
    sides = range(CITY_SIZE)
    dblocks = [
        (street, avenue, way)
        for street, avenue, (way, (north, east)) in product(sides, sides, _HEADINGS.items())
        if street + north in sides and avenue + east in sides
    ]
    return random.Random(1).sample(dblocks, len(dblocks) // 10)


def thusly_city(clock: Clock, direction: str) -> int:
    importlib.import_module("thusly.planning")
    from thusly.worlds.city import City, Dblock, Position

    closed = [Dblock(*each) for each in closed_dblocks()]
    corner = Position(CITY_SIZE - 1, CITY_SIZE - 1)
    with clock.running():
        route = City(CITY_SIZE, closed).route(Position(0, 0), corner, direction)
    return len(route.path) - 1


def networkx_city(clock: Clock) -> int:
    import networkx

    closures, sides = closed_dblocks(), range(CITY_SIZE)
    with clock.running():
        closed = set(closures)
        graph = networkx.DiGraph()
        graph.add_edges_from(
            ((street, avenue), (street + north, avenue + east))
            for street in sides
            for avenue in sides
            for way, (north, east) in _HEADINGS.items()
            if 0 <= street + north < CITY_SIZE
            and 0 <= avenue + east < CITY_SIZE
            and (street, avenue, way) not in closed
        )
        path = networkx.shortest_path(graph, (0, 0), (CITY_SIZE - 1, CITY_SIZE - 1))
    return len(path) - 1


def run(report: Report) -> None:
    if report.wants("city"):
        forward, backward = (measure(thusly_city, way) for way in ("forward", "backward"))
        peer = measure(networkx_city)
        report.agree("city", (forward.result, backward.result), (peer.result, peer.result))
        report.within("city of 300×300, forward", forward, "networkx", peer, 1)
        report.within("city of 300×300, backward", backward, "forward", forward, 3)
    if report.wants("hard"):
        competition.run(report, _SUITES)
    if any(map(report.wants, ("optimal", "greedy", "backward"))):
        if (_SUITES / "pddl").is_dir():
            run_suite(report, _SUITES / "pddl")
        else:
            report.note("skipped the PDDL tasks: set THUSLY_SUITES to the folder of outside suites")
