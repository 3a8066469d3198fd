"""A transitive closure with types, keys and a third column, and triangles in a graph with a hub."""

from __future__ import annotations

from itertools import product

from benchmarks.closure import random_edges
from benchmarks.harness import Clock, Report, in_turns
from benchmarks.joins.variants import SPELLINGS, Workload, check_growth, fingerprint, spelt

PAIRS = [("p(X, Y)", ["e(X, Y)"]), ("p(X, Z)", ["p(X, Y)", "e(Y, Z)"])]
CLOSURES = {
    "closure": Workload({"e": "a: int, b: int", "p": "a: int, b: int"}, PAIRS),
    "closure of keyed edges": Workload(
        {"e": "key a: int, key b: int, line: int", "p": "key a: int, key b: int"},
        [("p(X, Y)", ["e(X, Y, _)"]), ("p(X, Z)", ["p(X, Y)", "e(Y, Z, _)"])],
    ),
    "closure with a third column": Workload(
        {"e": "a: int, b: int, line: int", "p": "a: int, b: int, line: int"},
        [("p(X, Y, L)", ["e(X, Y, L)"]), ("p(X, Z, L)", ["p(X, Y, L)", "e(Y, Z, L)"])],
    ),
}
TRIANGLES = Workload(
    {"e": "a: int, b: int", "t": "a: int, b: int, c: int"},
    [("t(X, Y, Z)", ["e(X, Y)", "e(Y, Z)", "e(Z, X)"])],
)


def closure(clock: Clock, name: str, spelling: str) -> tuple[int, int]:
    workload = CLOSURES[name]
    kb, width = workload.program(spelling).start(), workload.fields["e"].count(":")
    edges = spelt(((*edge, 7)[:width] for edge in random_edges(10_000, 500)), spelling)
    with clock.running():
        kb.add_all("e", edges)
        kb.run()
    return fingerprint(row[:2] for row in spelt(kb.facts("p"), spelling))


def triangles(clock: Clock, spelling: str, size: int) -> bool:
    """A wheel: a hub with an edge to and from each node of a ring."""
    ring = [(node, node % size + 1) for node in range(1, size + 1)]
    spokes = [edge for node, _ in ring for edge in ((0, node), (node, 0))]
    kb = TRIANGLES.program(spelling).start()
    kb.add_all("e", spelt(ring + spokes, spelling))
    with clock.running():
        kb.run()
    expected = {turn for a, b in ring for turn in ((0, a, b), (a, b, 0), (b, 0, a))}
    return set(spelt(kb.facts("t"), spelling)) == expected


def run(report: Report) -> None:
    if report.wants("closures"):
        cases = list(product(CLOSURES, SPELLINGS))
        untyped, *others = in_turns(*((closure, *each) for each in cases), runs=5)
        for (name, spelling), ours in zip(cases[1:], others, strict=True):
            report.agree(f"{name}, {spelling}", ours.result, untyped.result)
            report.within(f"{name}, {spelling}", ours, "untyped", untyped, 1.5)
    if report.wants("triangles"):
        check_growth(report, "triangles round a hub", triangles, 5_000)
