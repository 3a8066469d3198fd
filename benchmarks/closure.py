"""Recursive definitions against tabled SWI-Prolog, and the cost of keeping definitions true."""

from __future__ import annotations

import random
import subprocess
import tempfile
from pathlib import Path

import thusly
from benchmarks.forward import orders
from benchmarks.harness import Clock, Report, measure, peak_megabytes

PATHS = [("found(X, Y)", ["edge(X, Y)"]), ("found(X, Z)", ["found(X, Y)", "edge(Y, Z)"])]
SAME_GENERATION = [
    ("found(X, Y)", ["edge(P, X)", "edge(P, Y)", "X \\== Y"]),
    ("found(X, Y)", ["found(A, B)", "edge(A, X)", "edge(B, Y)"]),
]
MANY_RULES = {
    "definitions": "alert(Id, {0}) if event(Id, kind{0}, Size) and Size > 50.",
    "definitions that differ in a join": (
        "alert(Id, {0}) if event(Id, Kind, Size) and Size > 50 and source(Kind, place{0})."
    ),
}


def random_edges(count: int, nodes: int = 1_000) -> list[tuple[int, int]]:
    rng = random.Random(1)
    edges: dict[tuple[int, int], None] = {}
    while len(edges) < count:
        edges[rng.randrange(nodes), rng.randrange(nodes)] = None
    return list(edges)


# Each: its rules, its edges, and how many times faster than SWI-Prolog it is to be.
CLOSURES = {
    "random": (PATHS, lambda: random_edges(50_000), 3),
    "chain": (PATHS, lambda: [(node, node + 1) for node in range(1_999)], 1.2),
    "generation": (SAME_GENERATION, lambda: random_edges(3_000), 3),
}


def closure_in_thusly(clock: Clock, name: str) -> int:
    rules, make_edges, _ = CLOSURES[name]
    text = "".join(f"{head} if {' and '.join(body)}.\n" for head, body in rules)
    text += ":- dynamic edge/2.\nsize(N) if aggregate_all(count, found(_, _), N)."
    program, edges = thusly.parse(text, warn=False), make_edges()
    with clock.running():
        kb = program.start()
        kb.add_all("edge", edges)
        return kb.facts("size")[0][0]


def closure_in_swipl(clock: Clock, name: str) -> int:
    rules, make_edges, _ = CLOSURES[name]
    program = [
        ":- table found/2.",
        *(f"{head} :- {', '.join(body)}." for head, body in rules),
        *(f"edge({start}, {end})." for start, end in make_edges()),
    ]
    goal = (
        "statistics(cputime, T0), consult('closure.pl'), aggregate_all(count, found(_, _), N), "
        "statistics(cputime, T1), T is T1 - T0, format('~w ~w', [N, T]), flush_output, halt"
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "closure.pl").write_text("\n".join(program) + "\n")
        command = ["swipl", "-O", "-q", "--table-space=4g", "-g", goal]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    size, seconds = done.stdout.split()
    clock.seconds = float(seconds)
    return int(size)


def one_change(clock: Clock, changes: int = 2_000) -> tuple[float, float, bool]:
    """The seconds of a fresh run and of the first change, and whether the last state is right.

    The clock gets the mean of all the changes, the first among them, which builds indexes and
    compiles what revises each rule.
    """
    program = thusly.parse(orders.FORMS["definitions"])
    customers, placed = orders.generate(10_000, 100_000 + changes // 2)
    placed, later = placed[:100_000], placed[100_000:]
    fresh, first = Clock(), Clock()
    with fresh.running():
        kb = program.start()
        kb.add_all("customer", customers)
        kb.add_all("order", placed)
        kb.run()
    cancelled = random.Random(1).sample(placed, len(later))
    with clock.running():
        with first.running():
            kb.add("order", *later[0])
            kb.run()
        kb.remove("order", *cancelled[0])
        kb.run()
        for new, old in zip(later[1:], cancelled[1:], strict=True):
            kb.add("order", *new)
            kb.run()
            kb.remove("order", *old)
            kb.run()
    clock.seconds /= changes
    expected = orders.decide(program, customers, kb.facts("order"))
    is_right = all(set(kb.facts(name)) == set(rows) for name, rows in expected.items())
    return fresh.seconds, first.seconds, is_right


def many_rules(clock: Clock, rule: str, rules: int, singly: bool) -> int:
    """Events of five kinds meet `rule` written for `rules` kinds, at once or one at a time."""
    text = ":- dynamic event/3, source/2.\n" + "\n".join(map(rule.format, range(rules)))
    program, rng = thusly.parse(text), random.Random(1)
    count = 30_000 if singly else 200_000
    events = [(id_, f"kind{rng.randrange(5)}", rng.randrange(100)) for id_ in range(count)]
    with clock.running():
        kb = program.start()
        kb.add_all("source", [(f"kind{number}", f"place{number}") for number in range(5)])
        for batch in ([event] for event in events) if singly else [events]:
            kb.add_all("event", batch)
            kb.run()
        return len(kb.facts("alert"))


def compare_rule_counts(report: Report, name: str, rule: str) -> None:
    for how, singly in (("facts in bulk", False), ("a fact at a time", True)):
        few, many = (measure(many_rules, rule, rules, singly) for rules in (10, 1_000))
        report.agree(f"1,000 {name}, {how}", many.result, few.result)
        report.within(f"1,000 {name}, {how}", many, "10 of them", few, 3)


def churn(clock: Clock, rounds: int = 1_000_000) -> float:
    """The megabytes gained from the first tenth of the rounds to the last."""
    kb = thusly.parse(
        """
        :- dynamic reading/2, muted/1.
        high(Id) if reading(Id, Level) and Level > 5 and not muted(Id).
        highs(N) if aggregate_all(count, high(_), N).
        """
    ).start()
    settled = 0.0
    with clock.running():
        for number in range(rounds):
            kb.add("reading", number, number % 10)
            kb.run()
            kb.remove("reading", number, number % 10)
            if number == rounds // 10:
                settled = peak_megabytes()
    return peak_megabytes() - settled


def run(report: Report) -> None:
    for name, (_, _, target) in CLOSURES.items():
        if report.wants(name) or report.wants("closure"):
            ours, theirs = measure(closure_in_thusly, name), measure(closure_in_swipl, name)
            report.agree(f"closure, {name}", ours.result, theirs.result)
            report.faster(f"closure, {name}", ours, "SWI-Prolog", theirs, target)
            if name == "random":
                report.at_most("memory of the random closure", ours.megabytes, 300, " MB")
    if report.wants("change"):
        change = measure(one_change)
        fresh, first, is_right = change.result
        report.agree("one change", is_right, True)
        ratio = fresh / change.seconds
        figure = (
            f"{change.seconds * 1e6:.0f} µs, the first {first * 1e3:.1f} ms; a fresh run"
            f" {fresh:.3g} s; {ratio:,.0f}× cheaper (target 1,000×)"
        )
        report.check("one order among 100,000", figure, ratio >= 1_000)
    if report.wants("rules"):
        for name, rule in MANY_RULES.items():
            compare_rule_counts(report, name, rule)
    if report.wants("churn"):
        gained = measure(churn, runs=1).result
        report.at_most("memory gained in a million rounds of definitions", gained, 2, " MB")
