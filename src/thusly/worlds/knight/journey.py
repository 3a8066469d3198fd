"""A knight's path or tour, or the reason that there is none, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from thusly.results.plan import Status
from thusly.worlds.wording import counted


class KnightCycle(NamedTuple):
    """`current` is where the knight is or, when backward, where it must get to."""

    cycle: int
    current: int
    goal: int | None
    conflict_set: tuple[str | int, ...]
    fired: str | int | None

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"conflict_set": list(self.conflict_set)}


@dataclass(frozen=True, slots=True)
class Journey:
    """Squares count from 1, row by row from the top left. A tour has no `goal`."""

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

    def to_json(self, *, trace: bool = True) -> dict[str, Any]:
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
            document["cycles"] = [cycle.to_json() for cycle in self.cycles]
        return document
