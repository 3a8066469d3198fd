"""A drive, or the reason that there is none, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from thusly.core.errors import Problem
from thusly.results.plan import Status
from thusly.results.search import SearchTree
from thusly.worlds.city.grid import DIRECTIONS, Dblock, Position, avenue_name
from thusly.worlds.city.picture import city_svg
from thusly.worlds.cycles import ResolvedConflict
from thusly.worlds.wording import counted


class _RouteRow(NamedTuple):
    """One cycle of a route's trace, as a row of its table."""

    cycle: int
    current: Position
    conflict_set: tuple[str | int, ...]
    fired: str | int | None


class CityCycle(_RouteRow, ResolvedConflict):
    """A row of the trace. `current` is where the car is or, when backward, where it must get to."""

    def to_json(self) -> dict[str, Any]:
        return {
            "cycle": self.cycle,
            "current": self.current.to_json(),
            "conflict_set": list(self.conflict_set),
            "fired": self.fired,
            **self.resolution_json(),
        }


@dataclass(frozen=True, slots=True)
class Route:
    """How the search for a drive ended."""

    status: Status
    mode: str
    strategy: str
    start: Position
    goal: Position
    plan: tuple[Dblock, ...]
    """In driving order, in both modes."""
    cycles: Sequence[CityCycle] = field(repr=False)
    explored: Sequence[Position] = field(repr=False)
    """In the order that the search expanded them."""
    expanded: int
    seconds: float = field(compare=False)
    message: str = ""
    """Why there is no plan."""
    hint: str | None = None
    """What to do about a spent budget."""
    reachable: frozenset[Position] = field(default=frozenset(), repr=False)
    """With no route, all that can be reached from the start."""
    search: SearchTree = field(default_factory=SearchTree, repr=False, compare=False)
    """Every node of the search, dead ends included."""
    backed_up: bool = field(default=False, repr=False, compare=False)
    notice: str | None = None
    """That the rules' heuristic overestimated, or could not be used."""
    size: int = field(default=10, repr=False, compare=False)
    closed: frozenset[Dblock] = field(default=frozenset(), repr=False, compare=False)
    """With `size`, the city that was driven in."""
    warnings: tuple[Problem, ...] = field(default=(), repr=False)
    """That edited rules drove through a closure."""

    @property
    def path(self) -> tuple[Position, ...]:
        if self.status != "found":
            return ()
        return (self.start, *(dblock.end for dblock in self.plan))

    def directions(self) -> list[str]:
        """Each straight stretch, as in `east 3 blocks on street 3`."""
        stretches = []
        for direction, run in groupby(self.plan, lambda dblock: dblock.direction):
            dblocks = list(run)
            street, avenue, _ = dblocks[0]
            road = f"street {street}" if direction in "ew" else f"avenue {avenue_name(avenue)}"
            stretches.append(f"{DIRECTIONS[direction]} {counted(len(dblocks), 'block')} on {road}")
        return stretches

    def _repr_svg_(self) -> str:
        return city_svg(self, self)

    def headline(self) -> str:
        ends = f"from {self.start} to {self.goal}"
        if self.status == "found":
            return f"Route {ends}: {counted(len(self.plan), 'block')}"
        return f"No route {ends}" if self.status == "impossible" else f"The search {ends} gave up"

    def to_json(self, *, trace: bool = False, search: bool = False) -> dict[str, Any]:
        document: dict[str, Any] = {
            "status": self.status,
            "mode": self.mode,
            "plan": [dblock.to_json() for dblock in self.plan],
            "path": [position.to_json() for position in self.path],
            "expanded": self.expanded,
            "seconds": round(self.seconds, 4),
        }
        if self.status != "found":
            document["message"] = self.message
        if self.status == "impossible":
            document["reachable"] = [position.to_json() for position in sorted(self.reachable)]
        if trace:
            document["cycles"] = [cycle.to_json() for cycle in self.cycles]
        if self.warnings:
            document["warnings"] = [each.to_json() for each in self.warnings]
        if self.notice:
            document["notice"] = self.notice
        return document | self.search.json_fields() if search else document
