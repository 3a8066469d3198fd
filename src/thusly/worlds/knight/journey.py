"""A knight's path or tour, or the reason that there is none, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from thusly.results.plan import Status
from thusly.results.search import SearchTree
from thusly.worlds.cycles import ResolvedConflict
from thusly.worlds.knight.picture import knight_svg
from thusly.worlds.wording import counted


class _JourneyRow(NamedTuple):
    """One cycle of a journey's trace, as a row of its table."""

    cycle: int
    current: int
    goal: int | None
    conflict_set: tuple[str | int, ...]
    fired: str | int | None


class KnightCycle(_JourneyRow, ResolvedConflict):
    """A row of the trace. `current` is the knight's square or, when backward, the one to get to."""

    def to_json(self, *, reasons: bool = True) -> dict[str, Any]:
        document = self._asdict() | {"conflict_set": list(self.conflict_set)}
        return document | self.resolution_json() if reasons else document


@dataclass(frozen=True, slots=True)
class Journey:
    """A knight's path or tour.

    Squares count from 1, row by row from the top left. A tour has no `goal`.
    """

    status: Status
    mode: str
    strategy: str
    size: int
    start: int
    goal: int | None
    path: tuple[int, ...]
    """From the start, in both modes."""
    cycles: Sequence[KnightCycle] = field(repr=False)
    expanded: int
    seconds: float = field(compare=False)
    message: str = ""
    """Why there is no path."""
    hint: str | None = None
    """What to do about a spent budget."""
    search: SearchTree = field(default_factory=SearchTree, repr=False, compare=False)
    """Every node of the search, dead ends included."""
    backed_up: bool = field(default=False, repr=False, compare=False)
    notice: str | None = None
    """That the rules' heuristic overestimated, or could not be used."""

    def _repr_svg_(self) -> str:
        return knight_svg(self)

    def headline(self) -> str:
        if self.goal is None:
            sought = f"tour of the {self.size}x{self.size} board from square {self.start}"
        else:
            sought = f"path from square {self.start} to square {self.goal}"
        if self.status == "found":
            return f"{sought.capitalize()}: {counted(len(self.path) - 1, 'move')}"
        return (
            f"No {sought}" if self.status == "impossible" else f"The search for a {sought} gave up"
        )

    def to_json(
        self, *, trace: bool = True, search: bool = False, reasons: bool = False
    ) -> dict[str, Any]:
        """Like the table, cycles have matches and reasons if any needs them, or with `reasons`."""
        document: dict[str, Any] = {
            "status": self.status,
            "mode": self.mode,
            "size": self.size,
            "path": list(self.path),
            "expanded": self.expanded,
            "seconds": round(self.seconds, 4),
        }
        if self.status != "found":
            document["message"] = self.message
        if trace:
            cycles = list(self.cycles)
            reasons = reasons or search or not all(cycle.is_evident() for cycle in cycles)
            document["cycles"] = [cycle.to_json(reasons=reasons) for cycle in cycles]
        if self.notice:
            document["notice"] = self.notice
        return document | self.search.json_fields() if search else document
