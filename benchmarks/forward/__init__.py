"""Productions and definitions beside CLIPS and SWI-Prolog, and how their cost grows.

Workloads: manners, orders, request, tick, growth, drain, rules, churn, closure and change.
"""

from __future__ import annotations

from itertools import pairwise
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
    ours, compiled = measure(manners.in_thusly), measure(manners.in_thusly, True)
    theirs = {
        name: measure(manners.in_clips, *encoding)
        for name, encoding in manners.CLIPS_ENCODINGS.items()
    }
    for each in (ours, compiled, *theirs.values()):
        report.agree("Manners, a proper seating", each.result[0], True)
    best = min(theirs.values(), key=attrgetter("seconds"))
    report.agree("Manners, firings", ours.result[1], best.result[1])
    report.faster("Manners, 128 guests", ours, "clipspy", best, 1)
    report.note(
        f"     with the rules compiled beforehand, as clipspy's are: {compiled.seconds:.3g} s,"
        f" {best.seconds / compiled.seconds:.2f}× faster"
    )
    for name, each in theirs.items():
        report.note(f"     clipspy, {name}: {each.seconds:.3g} s, {each.result[1]:,} firings")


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
    # Two steps, as one alone says more about where dicts resize and caches end than about the work.
    sizes = 10_000, 100_000, 1_000_000
    for form in orders.FORMS:
        measures = [(size, measure(growth.more_orders, form, size)) for size in sizes]
        for (fewer, few), (more, many) in pairwise(measures):
            report.within(f"{more:,} orders as {form}", many, f"{fewer:,}", few, 20)
            memory = many.result / few.result
            report.at_most(f"memory of {more:,} orders as {form}", memory, 20, "×")
    measures = [(size, measure(growth.plain_join, size)) for size in sizes]
    for (_, few), (more, many) in pairwise(measures):
        report.note(
            f"     a plain dict join of {more:,} takes {many.seconds / few.seconds:.1f}× the time"
            f" and {many.result / few.result:.1f}× the memory of a tenth"
        )


def _drain(report: Report) -> None:
    for name, conditions in growth.DRAINS.items():
        for strategy in ("order", "recent"):
            few, many = (
                measure(growth.drain, conditions, strategy, size, runs=1)
                for size in (10_000, 100_000)
            )
            title = f"draining {name} of 100,000 under `{strategy}`"
            report.agree(title, many.result, 100_000 if name == "all rows" else 50_000)
            report.within(title, many, "10,000", few, 20)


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
    "drain": _drain,
    "rules": _rules,
    "churn": _churn,
}
