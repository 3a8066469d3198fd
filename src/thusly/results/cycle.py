"""One row of a trace."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from thusly.core.values import Term

COLUMNS = ("Cycle", "Working memory", "Conflict set", "Fired", "Action")


@dataclass(frozen=True, slots=True)
class Cycle:
    """What held, which rules matched, and which fired: None on the row that halts.

    `memory` is the facts that rules can change or, in a backward plan, the current goal.
    """

    cycle: int
    memory: tuple[Term, ...]
    conflict_set: tuple[str | int, ...]
    fired: str | int | None
    action: Term | None = None

    def cells(self) -> tuple[str, ...]:
        """The row as text, under COLUMNS."""
        return (
            str(self.cycle),
            ", ".join(map(str, self.memory)),
            ", ".join(map(str, self.conflict_set)),
            "halt" if self.fired is None else str(self.fired),
            "" if self.action is None else str(self.action),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "cycle": self.cycle,
            "memory": [str(fact) for fact in self.memory],
            "conflict_set": list(self.conflict_set),
            "fired": self.fired,
            "action": None if self.action is None else str(self.action),
        }
