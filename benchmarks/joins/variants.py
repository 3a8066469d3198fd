"""One workload in several spellings, so that no figure rests on the quick one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import thusly
from benchmarks.harness import Report, in_turns

SPELLINGS = ("plain", "reordered", "records")
MOST_GROWTH = 20


@dataclass(frozen=True)
class Workload:
    """Rules, each a head and its conditions, and the fields of each relation as a record has them.

    A field of the key is marked `key`. "reordered" reverses all conditions and all columns.
    """

    fields: Mapping[str, str]
    rules: Sequence[tuple[str, Sequence[str]]]

    def program(self, spelling: str) -> thusly.Program:
        step = -1 if spelling == "reordered" else 1
        text = "".join(f"{head} if {' and '.join(body[::step])}.\n" for head, body in self.rules)
        text = re.sub(
            rf"\b({'|'.join(self.fields)})\(([^()]*)\)",
            lambda fact: f"{fact[1]}({', '.join(fact[2].split(', ')[::step])})",
            text,
        )
        defined = {head.partition("(")[0] for head, _ in self.rules}
        for name, fields in self.fields.items():
            if spelling == "records":
                key = ", ".join(re.findall(r"key (\w+)", fields))
                key = f" key ({key})" if key else ""
                text = f"record {name}({fields.replace('key ', '')}){key}.\n{text}"
            elif name not in defined:
                text = f":- dynamic {name}/{fields.count(',') + 1}.\n{text}"
        # The engines are imported on first use, and a peer's import is off the clock too.
        thusly.parse("a. b if a.").start().run()
        return thusly.parse(text, warn=False)


def spelt(rows: Iterable[Sequence[Any]], spelling: str) -> list[Any]:
    """The rows with their columns as the spelling has them. Doing it twice undoes it."""
    return [tuple(row)[:: -1 if spelling == "reordered" else 1] for row in rows]


def fingerprint(rows: Iterable[Sequence[int]]) -> tuple[int, int]:
    """The same for the same rows of integers, in any order."""
    hashes = [hash(tuple(row)) for row in rows]
    return len(hashes), sum(hashes)


def check_growth(report: Report, name: str, workload: Callable[..., bool], size: int) -> None:
    """`workload(clock, spelling, size)` says whether its result was right."""
    for spelling in SPELLINGS:
        compare_sizes(report, f"{name}, {spelling}", (workload, spelling), size)


def compare_sizes(
    report: Report, name: str, call: tuple[Any, ...], size: int, most: float = MOST_GROWTH
) -> None:
    """Time a workload and its arguments at a size, and at ten times that."""
    calls = (*call, size), (*call, 10 * size)
    small, large = in_turns(*calls, runs=1)
    if large.seconds > most * small.seconds:
        # One slow spell can cause a miss. A real one shows in the median of more runs too.
        small, large = in_turns(*calls)
    report.agree(name, (small.result, large.result), (True, True))
    report.within(name, large, "a tenth of it", small, most)
