"""Many loan applications as independent cases, on one process and on two."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from decimal import Decimal
from typing import Any

import thusly
from benchmarks.harness import Clock, Report, measure

RULES = """
record applicant(customer: text, score: int, income: decimal) key customer.
record loan(id: text, customer: text, amount: decimal, applied: date) key id.
record decision(loan: text, outcome: text) key loan.
creditworthy(C) if applicant(customer: C, score >= 750).
creditworthy(C) if applicant(customer: C, score >= 650, income >= 80000).
ceiling(C, Most) if applicant(customer: C, income: Income) and Most is Income * 0.4.
requested(C, Total) if
    applicant(customer: C) and aggregate_all(sum(A), loan(customer: C, amount: A), Total).
within_limit(C) if requested(C, Total) and ceiling(C, Most) and Total =< Most.
approved(L) if loan(id: L, customer: C) and creditworthy(C) and within_limit(C).
outcome(L, approved) if approved(L).
outcome(L, refused)  if loan(id: L) and not approved(L).
rule decide:
  if   outcome(L, Outcome) and not decision(loan: L)
  then notify(L, Outcome) ; decision(L, Outcome).
rule revise:
  if   outcome(L, Outcome) and decision(loan: L, outcome \\= Outcome)
  then notify(L, Outcome) ; set decision(loan: L, outcome: Outcome).
"""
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
    program = thusly.parse(RULES)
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
