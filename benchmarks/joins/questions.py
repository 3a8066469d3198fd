"""Questions that should cost what they touch, each against itself at another size."""

from __future__ import annotations

import gc
import tracemalloc
from functools import partial
from random import Random
from typing import Any

import thusly
from benchmarks.harness import Clock, Report, measure
from benchmarks.joins.variants import SPELLINGS, Workload, check_growth, compare_sizes, spelt

MILLION = 1_000_000
REPEATS = 300
DIRECTIONS = ("backward", "forward")
_EDGES = {"e": "a: int, b: int", "p": "a: int, b: int"}
_EXIT = ("p(X, Y)", ["e(X, Y)"])
PATHS = {
    "left": Workload(_EDGES, [_EXIT, ("p(X, Y)", ["p(X, Z)", "e(Z, Y)"])]),
    "right": Workload(_EDGES, [_EXIT, ("p(X, Y)", ["e(X, Z)", "p(Z, Y)"])]),
    "double": Workload(_EDGES, [_EXIT, ("p(X, Y)", ["p(X, Z)", "p(Z, Y)"])]),
}
ORDERS = Workload(
    {"o": "key id: int, customer: int, total: int", "large": "id: int", "spent": "c: int, s: int"},
    [
        ("large(I)", ["o(I, _, T)", "T > 50"]),
        ("spent(C, S)", ["o(_, C, _)", "aggregate_all(sum(T), o(_, C, T), S)"]),
    ],
)
LEAST = Workload(
    {"v": "id: int, value: int", "least": "value: int"},
    [("least(M)", ["aggregate_all(min(X), v(_, X), M)"])],
)


def goal(name: str, spelling: str, *args: Any) -> str:
    return f"{name}({', '.join(map(str, spelt([args], spelling)[0]))})"


def loaded(workload: Workload, spelling: str, name: str, rows: Any) -> thusly.KnowledgeBase:
    kb = workload.program(spelling).start()
    kb.add_all(name, spelt(rows, spelling))
    return kb


def orders(size: int) -> list[tuple[int, int, int]]:
    return [(number, number // 10, number % 100) for number in range(size)]


def first_question(clock: Clock, spelling: str, wanted: int, in_bytes: bool) -> float:
    """Its share of the time or memory of loading."""
    question = goal("o", spelling, wanted, "_", "_")
    kb, rows, loading = ORDERS.program(spelling).start(), spelt(orders(MILLION), spelling), Clock()
    if in_bytes:
        tracemalloc.start()
    with loading.running():
        kb.add_all("o", rows)
    gc.collect()
    before = tracemalloc.get_traced_memory()[0]
    tracemalloc.reset_peak()
    with clock.running():
        assert kb.holds(question)
    if in_bytes:
        return (tracemalloc.get_traced_memory()[1] - before) / before
    return clock.seconds / loading.seconds


def requests(clock: Clock, spelling: str, size: int) -> dict[str, float]:
    """The seconds for each kind of request: the parent gains a row, then fork, add a row, ask."""
    kb, seconds, fresh = loaded(ORDERS, spelling, "o", orders(size)), {}, size
    for direction in DIRECTIONS:
        for kind, question in {
            "facts": goal("o", spelling, "N", 7, 60),
            "a definition": "large(N)",
            "an aggregate": goal("spent", spelling, 7, 745 + 60),
        }.items():
            timed = Clock()
            # The first requests build the indexes, which all later forks share.
            for each, repeats in ((Clock(), 20), (timed, REPEATS)):
                gc.collect()
                with each.running():
                    for _ in range(repeats):
                        fresh += 1
                        kb.add("o", *spelt([(fresh, fresh, 1)], spelling)[0])
                        fork = kb.fork()
                        fork.add("o", *spelt([(-fresh, 7, 60)], spelling)[0])
                        given = {"N": -fresh} if "N" in question else {}
                        assert fork.holds(question, direction=direction, **given)
            seconds[f"{kind}, {direction}"] = timed.seconds / REPEATS
    return seconds


def chain(shape: str, direction: str, clock: Clock, spelling: str, size: int) -> bool:
    kb = loaded(PATHS[shape], spelling, "e", [(n, n + 1) for n in range(size)])
    questions = goal("p", spelling, 0, "Y"), goal("p", spelling, "X", size)
    with clock.running():
        counts = [len(list(kb.ask(each, direction=direction))) for each in questions]
    return counts == [size, size]


def short_proof(shape: str, clock: Clock, spelling: str, size: int) -> bool:
    """A path of three steps, in a graph in which nearly every node reaches every other."""
    random, nodes = Random(1), size // 4
    edges = [(random.randrange(nodes), random.randrange(nodes)) for _ in range(size)]
    kb = loaded(PATHS[shape], spelling, "e", [*edges, (-1, 0), (0, 1), (1, 2)])
    with clock.running():
        there, back = kb.why(goal("p", spelling, -1, 2)), kb.why_not(goal("p", spelling, 2, -1))
    return there.holds and not back.holds


def after_an_edge(direction: str, clock: Clock, spelling: str, size: int) -> bool:
    kb = loaded(PATHS["right"], spelling, "e", [(n, n + 1) for n in range(size)])
    question, answers = goal("p", spelling, 0, size), []
    for each, first in ((Clock(), 1), (clock, 1 + REPEATS)):
        with each.running():
            for number in range(first, first + REPEATS):
                kb.add("e", -2 * number, -2 * number - 1)
                answers.append(kb.holds(question, direction=direction))
    return all(answers)


def after_the_least(direction: str, clock: Clock, spelling: str, size: int) -> bool:
    kb, answers = loaded(LEAST, spelling, "v", [(n, n) for n in range(size)]), []
    for each, first in ((Clock(), 0), (clock, REPEATS)):
        with each.running():
            for number in range(first, first + REPEATS):
                kb.remove("v", number, number)
                answers += [found["M"] for found in kb.ask("least(M)", direction=direction)]
    return answers == list(range(1, 2 * REPEATS + 1))


def cheapest(shape: str, direction: str, clock: Clock, spelling: str, size: int) -> bool:
    """Cheapest paths from one node of a ring, with jumps over a node and dear steps back."""
    step = -1 if spelling == "reordered" else 1
    first, second = {"left": "de", "right": "ed", "double": "dd"}[shape]
    body = [f"{first}(X, Z, A)", f"{second}(Z, Y, B)", "D is A + B"][::step]
    declared = "record e(a: int, b: int, w: int)" if spelling == "records" else ":- dynamic e/3"
    kb = thusly.parse(
        f"{declared}. :- table d(_, _, min).\n"
        f"d(X, Y, W) if e(X, Y, W). d(X, Y, D) if {' and '.join(body)}."
    ).start()
    kb.add_all("e", [(n, (n + 1) % size, 1) for n in range(size)])
    kb.add_all("e", [(n, (n + 2) % size, 2) for n in range(size)])
    kb.add_all("e", [(n, (n - 1) % size, size) for n in range(size)])
    with clock.running():
        found = {each["Y"]: each["D"] for each in kb.ask("d(0, Y, D)", direction=direction)}
    return found == {n: n or size for n in range(size)}


def run(report: Report) -> None:
    for spelling in SPELLINGS if report.wants("first") else ():
        for what in ("time", "memory"):
            share = measure(first_question, spelling, 7, what == "memory", runs=1).result
            report.at_most(f"first question, {spelling}, {what}", 100 * share, 1, "% of loading")
        share = measure(first_question, spelling, MILLION - 1, False, runs=1).result
        report.note(f"     for the last row, {100 * share:.2g}% of the time")
    for spelling in SPELLINGS if report.wants("fork") else ():
        small, large = (measure(requests, spelling, n, runs=1).result for n in (1000, MILLION))
        for kind, seconds in large.items():
            ratio = seconds / small[kind]
            figure = f"{seconds * 1e6:.0f} µs; {ratio:.2f}× among 1,000 rows (target 3× at most)"
            report.check(f"fork, add, ask {kind}, {spelling}", figure, ratio <= 3)
    for shape in PATHS:
        for direction in DIRECTIONS if report.wants("chain") else ():
            name = f"a chain from both ends, {shape} recursion, {direction}"
            check_growth(report, name, partial(chain, shape, direction), 1_000)
        if report.wants("why"):
            name = f"why and why not, {shape} recursion"
            check_growth(report, name, partial(short_proof, shape), 2_000)
        for direction in DIRECTIONS if report.wants("cheapest") else ():
            name = f"cheapest paths, {shape} recursion, {direction}"
            check_growth(report, name, partial(cheapest, shape, direction), 1_000)
    again = {"an unrelated edge": after_an_edge, "the least row left": after_the_least}
    for name, workload in again.items() if report.wants("again") else ():
        for direction, spelling in [(d, s) for d in DIRECTIONS for s in SPELLINGS]:
            label = f"asking again after {name}, {direction}, {spelling}"
            compare_sizes(report, label, (partial(workload, direction), spelling), 2000, most=2)
