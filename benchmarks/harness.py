"""Measuring a workload in a process of its own, and reporting it against its target."""

from __future__ import annotations

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Measure:
    seconds: float
    megabytes: float
    result: Any = None

    def __str__(self) -> str:
        return f"{self.seconds:.4g} s, {self.megabytes:.0f} MB"


class Clock:
    """A workload times its work in `with clock.running():`, or sets `seconds` itself."""

    seconds = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        start = time.process_time()
        yield
        self.seconds += time.process_time() - start


def peak_megabytes(who: int = resource.RUSAGE_SELF) -> float:
    if sys.platform == "linux" and who == resource.RUSAGE_SELF:
        # On Linux `ru_maxrss` starts at the peak of the process that launched this one.
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if "VmHWM" in line) / 1024
    return resource.getrusage(who).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _measure_here(workload: Callable[..., Any], args: tuple[Any, ...]) -> Measure:
    clock = Clock()
    result = workload(clock, *args)
    children = peak_megabytes(resource.RUSAGE_CHILDREN)
    return Measure(clock.seconds, max(peak_megabytes(), children), result)


def measure(workload: Callable[..., Any], *args: Any, runs: int = 3) -> Measure:
    """The median run of the top-level function `workload(clock, *args)`, each in a new process."""
    return in_turns((workload, *args), runs=runs)[0]


def in_turns(*calls: tuple[Any, ...], runs: int = 3) -> list[Measure]:
    """As `measure`, for each `(workload, *args)`. They take turns, to share any slow spell."""
    turns = [[_measure_apart(workload, args) for workload, *args in calls] for _ in range(runs)]
    ranked = (sorted(each, key=lambda run: run.seconds) for each in zip(*turns, strict=True))
    return [each[(runs - 1) // 2] for each in ranked]


def _measure_apart(workload: Callable[..., Any], args: list[Any]) -> Measure:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure_here, workload, tuple(args)).result()


class Report:
    """Prints a line for each figure, and remembers what missed its target."""

    def __init__(self, only: str = "") -> None:
        self.only = only
        self.missed: list[str] = []
        self.unknown = set(only.split(",")) - {""}

    def wants(self, workload: str) -> bool:
        self.unknown.discard(workload)
        return not self.only or workload in self.only.split(",")

    def note(self, text: str) -> None:
        print(f"  {text}", flush=True)

    def check(self, name: str, figure: str, met: bool) -> None:
        self.note(f"{'ok  ' if met else 'MISS'} {name}: {figure}")
        if not met:
            self.missed.append(name)

    def agree(self, name: str, ours: Any, theirs: Any) -> None:
        if ours != theirs:
            self.check(name, f"results differ: {ours!r:.200} against {theirs!r:.200}", False)

    def faster(self, name: str, ours: Measure, peer: str, theirs: Measure, by: float) -> None:
        ratio = theirs.seconds / ours.seconds
        figure = f"{ours}; {peer} {theirs}; {ratio:.2f}× faster (target {by:g}×)"
        self.check(name, figure, ratio >= by)

    def within(self, name: str, ours: Measure, peer: str, theirs: Measure, times: float) -> None:
        ratio = ours.seconds / theirs.seconds
        figure = f"{ours}; {peer} {theirs}; {ratio:.2f}× its time (target {times:g}× at most)"
        self.check(name, figure, ratio <= times)

    def at_most(self, name: str, value: float, most: float, unit: str) -> None:
        self.check(name, f"{value:.4g}{unit} (target {most:g}{unit} at most)", value <= most)
