"""Productions and definitions beside CLIPS and SWI-Prolog, and how their cost grows.

Workloads: manners, orders, request, tick, growth, rules, churn, closure and change.
"""

from __future__ import annotations

from operator import attrgetter

from benchmarks.forward import growth, manners, orders, tick
from benchmarks.harness import Report, measure


def run(report: Report) -> None:
    from benchmarks import closure

    for name, workload in WORKLOADS.items():
        if report.wants(name):
            workload(report)
    closure.run(report)


def _manners(report: Report) -> None:
    ours = measure(manners.in_thusly)
    by_recency = [measure(manners.in_clips, order, "depth") for order in manners.CLIPS_ORDERS]
    tuned = measure(manners.in_clips, manners.TUNED_ORDER, "breadth")
    for each in (ours, tuned, *by_recency):
        report.agree("Manners, a proper seating", each.result[0], True)
    best = min(by_recency, key=attrgetter("seconds"))
    report.faster("Manners, 128 guests", ours, "clipspy", best, 5)
    report.note(
        "     with its conditions reordered, and oldest match first in place of newest, clipspy"
        f" takes {tuned.seconds:.3g} s: {tuned.seconds / ours.seconds:.2f}× our time"
    )


def _orders(report: Report) -> None:
    theirs = measure(orders.orders, "clipspy")
    for form in orders.FORMS:
        ours = measure(orders.orders, form)
        report.agree(f"Orders as {form}", ours.result, theirs.result)
        report.faster(f"Orders as {form}", ours, "clipspy", theirs, 2)


def _request(report: Report) -> None:
    theirs = measure(orders.requests, "clipspy")
    for form in orders.FORMS:
        ours = measure(orders.requests, form)
        report.agree(f"Request as {form}", ours.result, theirs.result)
        report.faster(f"{len(ours.result):,} Requests as {form}", ours, "clipspy", theirs, 1.5)


def _tick(report: Report) -> None:
    ours, theirs = measure(tick.in_thusly), measure(tick.in_clips)
    report.agree("Tick", ours.result, theirs.result)
    report.within("Tick", ours, "clipspy", theirs, 20)


def _growth(report: Report) -> None:
    sizes = 10_000, 100_000
    few, many = (measure(growth.plain_join, size) for size in sizes)
    plain = many.seconds / few.seconds
    for form in orders.FORMS:
        few, many = (measure(growth.more_orders, form, size) for size in sizes)
        report.within(f"100,000 orders as {form}", many, "10,000", few, 13)
        memory = many.result / few.result
        report.at_most(f"memory of ten times the orders as {form}", memory, 11, "×")
        few, many = (measure(growth.more_orders, form, size, True) for size in sizes)
        report.note(
            f"     with the rules compiled beforehand, {many.seconds / few.seconds:.1f}× the time"
            f" and {many.result / few.result:.1f}× the memory; a plain dict join, {plain:.1f}×"
        )


def _rules(report: Report) -> None:
    from benchmarks.closure import compare_rule_counts

    for name, conditions in (
        ("productions", "event(Id, kind{0}, Size)"),
        ("productions with a join", "event(Id, Kind, Size) and source(Kind, place{0})"),
    ):
        compare_rule_counts(report, name, f"if {conditions} and Size > 50 then alert(Id, {{0}}).")


def _churn(report: Report) -> None:
    gained, firings = measure(growth.churn, runs=1).result
    report.agree("firings in a million rounds", firings, 800_000)
    report.at_most("memory gained in a million rounds of productions", gained, 2, " MB")


WORKLOADS = {
    "manners": _manners,
    "orders": _orders,
    "request": _request,
    "tick": _tick,
    "growth": _growth,
    "rules": _rules,
    "churn": _churn,
}
