"""One decision from a first-hit table, beside ZEN, and as the table grows a hundredfold."""

from __future__ import annotations

import json
import random
from collections.abc import Callable
from typing import Any

import thusly
from benchmarks.harness import Clock, Report, measure

DECISIONS = 20_000
COUNTRIES = ("at", "be", "ch", "de", "dk", "es", "fr", "it", "nl", "pl")

Rows = list[list[str]]
Cases = list[dict[str, Any]]


def tariffs(count: int, draw: random.Random) -> tuple[str, Rows, Cases]:
    """Lists of countries, a tier, and bands of weight."""
    rows, bands = [], count // 10
    for band in range(bands):
        for at in range(10):
            countries = ", ".join(f'"{each}"' for each in COUNTRIES[at // 2 * 2 :][:2])
            rows.append([countries, "" if at % 2 else '"gold"', f"[{band * 5}..{band * 5 + 5})"])
    cases = [
        {
            "a": draw.choice(COUNTRIES),
            "b": draw.choice(("gold", "basic")),
            "c": draw.randrange(bands * 52) / 10,
        }
        for _ in range(DECISIONS)
    ]
    return "a: text, b: text, c: decimal", rows, cases


def ranges(count: int, draw: random.Random) -> tuple[str, Rows, Cases]:
    """Boxes in no order, which overlap, and which many of the inputs miss."""
    side = round(1_000_000 / count ** (1 / 3))
    corners = [[draw.randrange(1_000_000) for _ in "abc"] for _ in range(count)]
    rows = [[f"[{low}..{low + side}]" for low in corner] for corner in corners]
    cases = [{name: draw.randrange(1_000_000) for name in "abc"} for _ in range(DECISIONS)]
    return "a: int, b: int, c: int", rows, cases


def ours(clock: Clock, make: Callable[..., Any], count: int) -> list[int | None]:
    inputs, rows, cases = make(count, random.Random(1))
    lines = "\n".join(f"| {' | '.join(row)} | {number} |" for number, row in enumerate(rows))
    text = f"decision t({inputs}) gives (out: int) by first:\n| a | b | c | out |\n{lines}."
    program = thusly.parse(text)
    program.decide("t", cases[0])
    with clock.running():
        results = [program.decide("t", case) for case in cases]
    return [result and result["out"] for result in results]


def with_zen(clock: Clock, make: Callable[..., Any], count: int) -> list[int | None]:
    import zen

    _, rows, cases = make(count, random.Random(1))
    table = {
        "hitPolicy": "first",
        "inputs": [{"id": name, "name": name, "field": name} for name in "abc"],
        "outputs": [{"id": "out", "name": "out", "field": "out"}],
        "rules": [
            {"_id": str(number), **dict(zip("abc", row, strict=True)), "out": str(number)}
            for number, row in enumerate(rows)
        ],
    }
    graph = {
        "nodes": [
            {"id": "in", "name": "in", "type": "inputNode"},
            {"id": "t", "name": "t", "type": "decisionTableNode", "content": table},
            {"id": "end", "name": "end", "type": "outputNode"},
        ],
        "edges": [
            {"id": "1", "sourceId": "in", "targetId": "t"},
            {"id": "2", "sourceId": "t", "targetId": "end"},
        ],
    }
    decision = zen.ZenEngine().create_decision(json.dumps(graph))
    decision.evaluate(cases[0])
    with clock.running():
        results = [decision.evaluate(case)["result"] for case in cases]
    return [(result or {}).get("out") for result in results]


def run(report: Report) -> None:
    for make in (tariffs, ranges):
        if report.wants(name := make.__name__):
            short, long = measure(ours, make, 50), measure(ours, make, 5_000)
            theirs = measure(with_zen, make, 50)
            report.agree(name, short.result, theirs.result)
            report.faster(f"{name}, {DECISIONS:,} decisions on 50 rows", short, "ZEN", theirs, 4)
            report.within(f"{name}, on 5,000 rows", long, "50 rows", short, 3)
