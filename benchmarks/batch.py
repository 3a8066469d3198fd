"""Many loan applications as independent cases, on one process and on two."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import thusly
from benchmarks.harness import Clock, Report, measure

RULES = Path(__file__).parent.parent / "examples" / "loans" / "loans.rules"
CASES = 100_000


def applications(count: int) -> Iterator[dict[str, Any]]:
    draw = random.Random(1)
    for number in range(count):
        customer = f"c{number}"
        amounts = [Decimal(draw.randint(1, 20) * 1000) for _ in range(draw.randint(1, 3))]
        yield {
            "applicant": [
                (customer, draw.randint(500, 850), Decimal(draw.randint(20, 150) * 1000))
            ],
            "loan": [
                (f"l{at}", customer, each, date(2026, 1, 1)) for at, each in enumerate(amounts)
            ],
        }


def approvals(kb: thusly.KnowledgeBase) -> int:
    kb.run()
    return sum(decision.outcome == "approved" for decision in kb.facts("decision"))


def decide(clock: Clock, count: int, processes: int) -> int:
    # By the wall clock, as a second process saves waiting and not work.
    start = time.perf_counter()
    program = thusly.load(RULES)
    with ProcessPoolExecutor(processes) as pool:
        outcomes = program.map(
            applications(count), approvals, executor=pool if processes > 1 else None
        )
        checksum = sum((outcome.index + 1) * outcome.value for outcome in outcomes)
    clock.seconds = time.perf_counter() - start
    return checksum


def run(report: Report) -> None:
    one, two = measure(decide, CASES, 1), measure(decide, CASES, 2)
    report.agree("batch", two.result, one.result)
    report.faster(f"{CASES:,} cases on two processes", two, "one process", one, by=1.5)
    tenth = measure(decide, CASES // 10, 2, runs=1)
    report.at_most("memory for ten times the cases", two.megabytes / tenth.megabytes, 1.1, "×")
