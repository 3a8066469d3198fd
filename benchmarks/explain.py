"""What one explanation costs in a store of a million facts, against the run that filled it."""

from __future__ import annotations

import random

import thusly
from benchmarks.harness import Clock, Report, measure

CUSTOMERS, ORDERS = 100_000, 900_000

RECORDS = """
record customer(id: int, tier: text, score: int) key id.
record order(id: int, customer: int, amount: int, status: text) key id.
"""
DEFINITIONS = """
flag(O, risky)  if order(id: O, customer: C, amount > 700) and customer(id: C, score < 400).
flag(O, large)  if order(id: O, amount > 990).
review(O)       if flag(O, _).
approved(O)     if order(id: O) and not review(O).
express(O)      if approved(O) and order(id: O, customer: C) and customer(id: C, tier: gold).
"""
# Each firing changes a fact that its own premise rests on, so the proof has to look back in time.
PRODUCTIONS = """
spent(C, Sum) if customer(id: C, tier: gold)
                 and aggregate_all(sum(A), order(customer: C, amount: A), Sum).
valued(C)     if spent(C, Sum) and Sum >= 7000.
rule hurry: if valued(C) and order(id: O, customer: C, status: new)
            then set order(id: O, status: express) and express(O).
"""
WORKLOADS = {"definitions": DEFINITIONS, "productions": PRODUCTIONS}


def run_and_explain(clock: Clock, name: str) -> tuple[float, float, bool]:
    """The seconds for the first `why` and for a `why_not`, and whether they were right."""
    rng = random.Random(1)
    tiers = ("gold", "silver", "basic", "basic")
    customers = [(id, rng.choice(tiers), rng.randint(300, 850)) for id in range(CUSTOMERS)]
    orders = [(id, rng.randrange(CUSTOMERS), rng.randint(1, 1000), "new") for id in range(ORDERS)]
    program = thusly.parse(RECORDS + WORKLOADS[name])
    with clock.running():
        kb = program.start()
        kb.add_all("customer", customers)
        kb.add_all("order", orders)
        kb.run()
        express = {order for (order,) in kb.facts("express")}
    why, why_not = Clock(), Clock()
    # The newest orders, which a scan would reach last.
    chosen = max(express)
    refused = next(id for id in reversed(range(ORDERS)) if id not in express)
    with why.running():
        proof = kb.why("express(O)", O=chosen)
        text = str(proof)
    with why_not.running():
        failure = kb.why_not("express(O)", O=refused)
        str(failure)
    return why.seconds, why_not.seconds, proof.holds and "told" in text and not failure.holds


def run(report: Report) -> None:
    for name in filter(report.wants, WORKLOADS):
        ours = measure(run_and_explain, name)
        why, why_not, is_right = ours.result
        report.agree(f"explanations, {name}", is_right, True)
        report.note(f"     {name}: run {ours}; why {why:.3g} s; why not {why_not:.3g} s")
        report.at_most(f"one why, {name}", 100 * why / ours.seconds, 5, "% of the run")
