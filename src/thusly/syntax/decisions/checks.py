"""What `thusly check` finds in a table: forbidden overlaps, rows that never win, and gaps.

A row is a box of regions, and the checks sweep one input after another, as in Calvanese and others,
"Semantics and analysis of DMN decision tables", 2016.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise

from thusly.core import limits
from thusly.core.errors import Problem
from thusly.core.source import Span
from thusly.syntax.decisions.hit_policies import FIRST_WINS
from thusly.syntax.decisions.index import Box, OverlapIndex
from thusly.syntax.decisions.model import named_values, row_name
from thusly.syntax.decisions.regions import FOREIGN, MISSING, Runs, intersection
from thusly.syntax.decisions.table import Table

_MOST_ROWS_REPORTED = 50
_MOST_GAPS = 5

Point = tuple[int, ...]


class _TooMuchWork(Exception):
    """Whether boxes cover a box is coNP-hard, so a check may have to give up."""


def check_table(table: Table) -> list[Problem]:
    checker, problems = _Checker(table), []
    for subject, found, most in (
        ("overlaps", checker.overlaps(), _MOST_ROWS_REPORTED),
        ("rows that never win", checker.losers(), _MOST_ROWS_REPORTED),
        ("gaps", checker.gaps(), _MOST_GAPS),
    ):
        checker.work = limits.TABLE_CHECK.value
        try:
            for problem in islice(found, most):
                problems.append(problem)
            if next(found, None):
                problems.append(
                    _warning(table.span, f"`{table.name}` has more {subject} than these")
                )
        except _TooMuchWork:
            refusal = limits.TABLE_CHECK.refusal(f"looking for all {subject} in `{table.name}`")
            problems.append(_warning(table.span, refusal.message, refusal.hint))
    return problems


def _warning(span: Span, message: str, hint: str | None = None) -> Problem:
    return Problem.at(span, message, hint, "warning")


class _Checker:
    """The checker of one table.

    Numbers only the regions in which a value lies, so that every point is a real input.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.work = 0
        decider = table.decider
        self.rows = decider.rows
        self.regions = [sorted(axis.examples) for axis in decider.axes]
        self._ranks = [
            [*accumulate((region in axis.examples for region in range(axis.size)), initial=0)]
            for axis in decider.axes
        ]
        self.boxes = [*map(self._renumbered, decider.boxes)]
        self.index = OverlapIndex(self.boxes, [*map(len, self.regions)])

    def _renumbered(self, box: Box) -> Box:
        renumbered = []
        for ranks, runs in zip(self._ranks, box, strict=True):
            kept: Runs = []
            for start, stop in ((ranks[start], ranks[stop]) for start, stop in runs):
                if kept and kept[-1][1] == start:
                    start = kept.pop()[0]
                kept += [(start, stop)] if start < stop else []
            renumbered.append(kept)
        return renumbered

    def overlaps(self) -> Iterator[Problem]:
        table = self.table
        for at, row in enumerate(self.rows if table.policy in ("unique", "any") else ()):
            for other in self._earlier(at):
                first = self.rows[other]
                if table.policy == "unique" or first.outputs != row.outputs:
                    shared = [*map(intersection, self.boxes[at], self.boxes[other])]
                    rule = "allows one" if table.policy == "unique" else "needs them to agree"
                    yield _warning(
                        row.span,
                        f"row {row.number:,} of `{table.name}` overlaps {row_name(first)}: "
                        f"both fit {self._example(self._plainest(shared))}",
                        f"`{table.policy}` {rule}. Make them exclude each other, or use `first`.",
                    )

    def losers(self) -> Iterator[Problem]:
        table = self.table
        for at, (row, box) in enumerate(zip(self.rows, self.boxes, strict=True)):
            start = f"row {row.number:,} of `{table.name}` can never win"
            if not all(box):
                column = box.index([])
                cell, name = row.tests[column].text, table.inputs[column].name
                yield _warning(row.span, f"{start}: no `{name}` that is allowed fits `{cell:.60}`")
            elif table.policy in FIRST_WINS:
                rivals = [self.boxes[other] for other in self._earlier(at)]
                if rivals and next(self._uncovered(box, rivals), None) is None:
                    point = self._plainest(box)
                    winner = self.rows[self.index.first(point) or 0]
                    yield _warning(
                        row.span,
                        f"{start}: {row_name(winner)} wins {self._example(point)}",
                        "Whatever fits this row fits one that beats it. Change it, or delete it.",
                    )

    def gaps(self) -> Iterator[Problem]:
        table = self.table
        if table.defaults is not None:
            return
        whole = self._renumbered(
            [[(FOREIGN if table.is_dmn else MISSING, axis.size)] for axis in table.decider.axes]
        )
        for point in self._uncovered(whole, self.boxes) if all(whole) else ():
            yield _warning(
                table.span,
                f"`{table.name}` has a gap: no row fits {self._example(point)}",
                "Add a row for it, or give the outputs defaults.",
            )

    def _spend(self, work: int) -> None:
        self.work -= work
        if self.work < 0:
            raise _TooMuchWork

    def _earlier(self, at: int) -> Iterator[int]:
        self._spend(at // 256)
        for other in self.index.meeting(self.boxes[at], at):
            self._spend(1)
            yield other

    def _uncovered(self, box: Box, covers: Sequence[Box]) -> Iterator[Point]:
        """Points of the box that lie in none of the covers, which must all meet it."""
        stack: list[Iterator[tuple[Point, list[Box]]]] = [iter([((), list(covers))])]
        settled: set[tuple[int, frozenset[int]]] = set()
        while stack:
            point, alive = next(stack[-1], (None, []))
            if point is None:
                stack.pop()
                continue
            depth = len(point)
            self._spend(len(alive) + 1)
            if not alive:
                yield (*point, *self._plainest(box)[depth:])
            elif (state := (depth, frozenset(map(id, alive)))) not in settled:
                settled.add(state)
                if not any(_covers(cover, box, depth) for cover in alive):
                    stack.append(self._sweep(point, box[depth], alive))

    def _sweep(
        self, point: Point, runs: Runs, covers: list[Box]
    ) -> Iterator[tuple[Point, list[Box]]]:
        """The stretches of the next input in which fewest covers are left, with those covers."""
        depth = len(point)
        for start, stop in runs:
            starts: dict[int, list[Box]] = {stop: []}
            stops: dict[int, list[Box]] = {start: []}
            self._spend(len(covers))
            for cover in covers:
                for low, high in cover[depth]:
                    if low < stop and start < high:
                        starts.setdefault(max(low, start), []).append(cover)
                        stops.setdefault(min(high, stop), []).append(cover)
            edges = sorted(starts.keys() | stops.keys())
            alive: dict[int, Box] = {}
            for edge, following in pairwise(edges):
                for cover in stops.get(edge, ()):
                    del alive[id(cover)]
                alive.update((id(cover), cover) for cover in starts.get(edge, ()))
                # Otherwise a neighbour has only some of these covers, and so all of their gaps.
                if edge in stops and following in starts:
                    region = self._plainest_region(depth, [(edge, following)])
                    yield (*point, region), [*alive.values()]

    def _plainest(self, box: Box) -> Point:
        return tuple(self._plainest_region(at, runs) for at, runs in enumerate(box))

    def _plainest_region(self, at: int, runs: Runs) -> int:
        """Not None if there is a choice, and rather a value that a cell names than one beyond."""
        choices = [*islice((rank for run in runs for rank in range(*run)), 4)]
        real = [rank for rank in choices if self.regions[at][rank] > FOREIGN]
        return next(
            (rank for rank in real if self.regions[at][rank] > FOREIGN + 1), (real or choices)[0]
        )

    def _example(self, point: Point) -> str:
        axes = self.table.decider.axes
        values = [axes[at].examples[self.regions[at][rank]] for at, rank in enumerate(point)]
        return f"({named_values(self.table.inputs, values)})"


def _covers(cover: Box, box: Box, depth: int) -> bool:
    """Whether it holds all of the box in the inputs from `depth` on."""
    for at in range(depth, len(box)):
        if cover[at] != box[at] and intersection(cover[at], box[at]) != box[at]:
            return False
    return True
