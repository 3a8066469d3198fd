"""Productions whose every firing undoes their other matches, each against a tenth of its size.

Workloads: priority, counter, sum, extreme, window, band and assign. Each is checked against a plain
Python loop.
"""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import thusly
from benchmarks.harness import Clock, Report
from benchmarks.joins.variants import SPELLINGS, compare_sizes, spelt

SIZE = 1_000
GROUPS = 5
STRATEGIES = ("order", "recent", "specific")
VALUES: dict[str, Callable[[int], Any]] = {
    "int": int,
    "decimal": lambda number: Decimal(number) / 4,
    "date": lambda number: date(2000, 1, 1) + timedelta(number),
}


class Job(NamedTuple):
    id: int
    group: int
    amount: int


Order = Callable[[Sequence[Job], int], list[Job]]
"""From the jobs in the order in which a strategy prefers them, and the level, to those taken."""


class Taking(NamedTuple):
    """A rule that takes jobs. `level` starts at the number of jobs times `level`, and `count` at 0.

    `changes` are what it does besides marking the job as done, unless it `leaves_row` as it is.
    """

    conditions: Sequence[str]
    changes: Sequence[str]
    expected: Order
    priority: str = "0"
    level: float = 0
    kinds: Sequence[str] = ("int", "decimal")
    leaves_row: bool = False
    strategies: Sequence[str] = STRATEGIES
    clauses: str = ""

    def program(self, spelling: str, kind: str) -> thusly.Program:
        step = -1 if spelling == "reordered" else 1
        done = ["seen(I)"] if self.leaves_row else ["not job(I, G, A, new)", "job(I, G, A, done)"]
        changes = " and ".join([*done, *self.changes])
        declared = ":- dynamic job/4, level/2, count/2, seen/1."
        if spelling == "records":
            declared = f""":- dynamic seen/1.
                record job(id: int, group: int, amount: {kind}, status: text) key id.
                record level(id: int, value: {kind}) key id.
                record count(id: int, value: int) key id."""
            changes = re.sub(r"not job.*done\)", "set job(id: I, status: done)", changes)
            changes = re.sub(r"not \w+\(0, \w\) and (\w+)\(0, ", r"set \1(id: 0, value: ", changes)
        conditions = " and ".join(self.conditions[::step])
        rule = f"rule take priority {self.priority}: if {conditions} then took(I) ; {changes}."
        rule = re.sub(
            r"\b(job|level|count)\(([^()]*)\)",
            lambda fact: f"{fact[1]}({', '.join(fact[2].split(', ')[::step])})",
            rule,
        )
        return thusly.parse(f"{declared}\n{self.clauses}\n{rule}", warn=False)


def by_amount(jobs: Sequence[Job], _: int = 0, sign: int = -1) -> list[Job]:
    return sorted(jobs, key=lambda job: sign * job.amount)


def while_they_fit(jobs: Sequence[Job], room: int, by_group: bool = False) -> list[Job]:
    taken, used = [], Counter[int]()
    for job in jobs:
        if used[job.group * by_group] + job.amount <= room:
            used[job.group * by_group] += job.amount
            taken.append(job)
    return taken


def by_id(jobs: Sequence[Job], _: int) -> list[Job]:
    return sorted(jobs)


def by_id_within_groups(jobs: Sequence[Job], _: int) -> list[Job]:
    """Each time the preferred one of the jobs that have the least id in their groups."""
    places = {job: place for place, job in enumerate(jobs)}
    queues = [sorted((j for j in jobs if j.group == g), reverse=True) for g in range(GROUPS)]
    return [min(filter(None, queues), key=lambda queue: places[queue[-1]]).pop() for _ in jobs]


JOB, LEVEL = "job(I, G, A, new)", "level(0, L)"
COUNTED, COUNT = ["count(0, N)", "M is N + 1"], ["not count(0, N)", "count(0, M)"]
STOCKED, STOCK = [LEVEL, "A =< L", "K is L - A"], ["not level(0, L)", "level(0, K)"]
ALL_KINDS = tuple(VALUES)
WORKLOADS = {
    "priority": {
        "a priority, and a counter": Taking([JOB, *COUNTED], COUNT, by_amount, "A"),
        "a priority, and a stock that some rows do not fit": Taking(
            [JOB, *STOCKED],
            STOCK,
            lambda jobs, level: while_they_fit(by_amount(jobs), level),
            "A",
            level=25,
        ),
        "a priority that grows with a counter": Taking(
            [JOB, *COUNTED], COUNT, partial(by_amount, sign=1), "N - A"
        ),
        "a priority that adds a float to a counter": Taking(
            [JOB, *COUNTED], COUNT, partial(by_amount, sign=1), "N * 0.5 - A"
        ),
        "a priority that is multiplied by a counter": Taking(
            [JOB, *COUNTED], COUNT, by_amount, "A * M"
        ),
    },
    "counter": {
        "two counters": Taking(
            [JOB, *STOCKED, *COUNTED], [*STOCK, *COUNT], while_they_fit, level=25
        ),
        "a counter, and rows that each firing frees": Taking(
            [JOB, "B is I - 1", "not job(B, _, _, new)", *COUNTED], COUNT, by_id, kinds=["int"]
        ),
        "a counter, with rows drawn at random": Taking(
            [JOB, *COUNTED], COUNT, by_id, strategies=["random"] * 3
        ),
        "a counter ahead of a Prolog goal": Taking(
            [*COUNTED, JOB, "is_due(I)"],
            COUNT,
            lambda jobs, _: [job for job in jobs if job.id % 3],
            strategies=["order", "specific", "order"],
            clauses="is_due(I) :- I mod 3 > 0, !.",
        ),
    },
    "sum": {
        "a sum over the rows taken": Taking(
            [JOB, LEVEL, "aggregate_all(sum(B), job(_, _, B, done), S)", "S + A =< L"],
            [],
            while_they_fit,
            level=25,
        ),
        "a sum for each group": Taking(
            [JOB, LEVEL, "aggregate_all(sum(B), job(_, G, B, done), S)", "S + A =< L"],
            [],
            partial(while_they_fit, by_group=True),
            level=25 / GROUPS,
        ),
    },
    "extreme": {
        "no row is later": Taking(
            [JOB, "not (job(_, _, B, new) and B > A)"], [], by_amount, kinds=ALL_KINDS
        ),
        "no row has a smaller id, with a counter": Taking(
            [JOB, "not (job(J, _, _, new) and J < I)", *COUNTED], COUNT, by_id, kinds=["int"]
        ),
        "no other row is later": Taking(
            [JOB, "not (job(J, _, B, new) and J \\= I and B > A)"], [], by_amount, kinds=ALL_KINDS
        ),
        "no row is later, or as late with a smaller id": Taking(
            [JOB, "not (job(J, _, B, new) and (B > A or (B = A and J < I)))"],
            [],
            lambda jobs, _: by_amount(sorted(jobs)),
            kinds=ALL_KINDS,
        ),
        "no row of the group has a smaller id, with a counter": Taking(
            [JOB, "not (job(J, G, _, new) and J < I)", *COUNTED],
            COUNT,
            by_id_within_groups,
            kinds=["int"],
        ),
        "no unseen row is earlier": Taking(
            [JOB, "not seen(I)", "not (job(J, _, B, new) and not seen(J) and B < A)"],
            [],
            partial(by_amount, sign=1),
            kinds=["date"],
            leaves_row=True,
        ),
    },
}


def taking(clock: Clock, group: str, name: str, variant: tuple[str, str, str], size: int) -> bool:
    """Whether the rule took the right jobs. The order is checked where ages alone decide ties."""
    rule, (spelling, kind, strategy) = WORKLOADS[group][name], variant
    program, rng, value = rule.program(spelling, kind), random.Random(1), VALUES[kind]

    def run(clock: Clock, size: int) -> bool:
        numbers = rng.sample(range(size), size)
        jobs = [Job(number, number % GROUPS, rng.randrange(1, 100)) for number in numbers]
        kb, level = program.start(), int(rule.level * size)
        kb.add_all("job", spelt([(*job[:2], value(job.amount), "new") for job in jobs], spelling))
        kb.add_all("level", spelt([(0, value(level))], spelling))
        kb.add_all("count", spelt([(0, 0)], spelling))
        with clock.running():
            taken = [action.args[0] for action in kb.run(strategy=strategy, seed=1).actions]
        expected = rule.expected(jobs[:: -1 if strategy == "recent" else 1], level)
        if strategy == "random":
            return sorted(taken) == [job.id for job in expected]
        if strategy != "recent":
            return taken == [job.id for job in expected]
        amounts = {job.id: job.amount for job in jobs}
        if group == "sum":
            return sorted(taken) == sorted(job.id for job in expected)
        return [amounts[each] for each in taken] == [job.amount for job in expected]

    # The first run compiles the rule, a fixed cost that would hide how the rest grows.
    return run(Clock(), 300) and run(clock, size)


def window(clock: Clock, variant: tuple[str, str, str], size: int) -> bool:
    spelling, kind, strategy = variant
    span = "days(3)" if kind == "date" else VALUES[kind](3)
    conditions = ["ev(A, T)", "ev(B, U)", "U > T", f"U =< T + {span}"]
    declared = f"record ev(id: int, at: {kind}) key id." * (spelling == "records")
    text = " and ".join(conditions[:: -1 if spelling == "reordered" else 1])
    program = thusly.parse(f"{declared} if {text} then near(A, B) and not quiet(A).", warn=False)

    def run(clock: Clock, size: int) -> bool:
        kb = program.start()
        numbers = random.Random(1).sample(range(size), size)
        kb.add_all("ev", [(number, VALUES[kind](number)) for number in numbers])
        with clock.running():
            kb.run(strategy=strategy)
        pairs = {(a, b) for a in range(size) for b in range(a + 1, min(a + 4, size))}
        return set(kb.facts("near")) == pairs

    return run(Clock(), 50) and run(clock, size)


def band(clock: Clock, variant: tuple[str, str, str], size: int) -> bool:
    """Each order is taken and marked with its band, of which there is one for ten orders."""
    spelling, kind, strategy = variant
    conditions = ["order(O, P)", "band(B, L, H)", "P >= L", "P < H"]
    declared = f"""record order(id: int, price: {kind}) key id.
        record band(id: int, low: {kind}, high: {kind}) key id.""" * (spelling == "records")
    text = " and ".join(conditions[:: -1 if spelling == "reordered" else 1])
    rule = f"if {text} then not order(O, P) and priced(O, B)."
    program, value = thusly.parse(f"{declared} {rule}", warn=False), VALUES[kind]

    def run(clock: Clock, size: int) -> bool:
        kb, rng = program.start(), random.Random(1)
        prices = [rng.randrange(size) for _ in range(size)]
        bands = rng.sample(range(size // 10), size // 10)
        kb.add_all("band", [(each, value(10 * each), value(10 * each + 10)) for each in bands])
        kb.add_all("order", enumerate(map(value, prices)))
        with clock.running():
            kb.run(strategy=strategy)
        return set(kb.facts("priced")) == {(at, price // 10) for at, price in enumerate(prices)}

    return run(Clock(), 300) and run(clock, size)


def assign(clock: Clock, has_run: bool, variant: tuple[str, str, str], size: int) -> bool:
    """Each idle worker takes the largest job. With `has_run`, the rows come after a first run."""
    spelling, kind, strategy = variant
    conditions = ["idle(W)", "job(J, A)"]
    declared = f"record idle(id: int) key id. record job(id: int, amount: {kind}) key id."
    text = " and ".join(conditions[:: -1 if spelling == "reordered" else 1])
    rule = f"rule assign priority A: if {text} then took(W, J) ; not idle(W) and not job(J, A)."
    program = thusly.parse(f"{declared * (spelling == 'records')} {rule}", warn=False)

    def run(clock: Clock, size: int) -> bool:
        kb, amounts = program.start(), random.Random(1).sample(range(size), size)
        if has_run:
            kb.run(strategy=strategy)
        kb.add_all("job", enumerate(map(VALUES[kind], amounts)))
        kb.add_all("idle", zip(range(size)))
        with clock.running():
            taken = [action.args for action in kb.run(strategy=strategy).actions]
        workers = range(size)[:: -1 if strategy == "recent" else 1]
        jobs = sorted(range(size), key=amounts.__getitem__, reverse=True)
        return taken == list(zip(workers, jobs, strict=True))

    return run(Clock(), 300) and run(clock, size)


def variants(kinds: Sequence[str], strategies: Sequence[str]) -> list[tuple[str, str, str]]:
    """Each spelling once, with the kinds of value and the strategies in turn."""
    return list(zip(SPELLINGS, cycle(kinds), strategies, strict=False))


def run(report: Report) -> None:
    cases: list[tuple[str, Callable[..., bool], tuple[Any, ...]]] = [
        (name, taking, (group, name, variant))
        for group, rules in WORKLOADS.items()
        if report.wants(group)
        for name, rule in rules.items()
        for variant in variants(rule.kinds, rule.strategies)
    ]
    if report.wants("window"):
        cases += [("a window", window, (each,)) for each in variants(ALL_KINDS, STRATEGIES)]
    if report.wants("band"):
        cases += [("a band", band, (each,)) for each in variants(ALL_KINDS, STRATEGIES)]
    if report.wants("assign"):
        cases += [
            ("jobs by priority for idle workers" + ", added later" * later, assign, (later, each))
            for later in (False, True)
            for each in variants(("int", "decimal"), STRATEGIES)
        ]
    for name, workload, arguments in cases:
        compare_sizes(report, f"{name} ({', '.join(arguments[-1])})", (workload, *arguments), SIZE)
