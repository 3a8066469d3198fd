"""What the worlds' rows of a trace have in common."""

from __future__ import annotations

from typing import Any, Self

from thusly.core.values import Term
from thusly.results.cycle import Cycle, RuleMatch, has_rivals, is_evident


class ResolvedConflict:
    """A cycle's working memory, and how its conflict was resolved.

    These are attributes beside a row's tuple, so that programs can go on unpacking it.
    """

    memory: tuple[Term, ...] = ()
    matches: tuple[RuleMatch, ...] = ()
    winner: RuleMatch | None = None
    reason: str | None = None

    def resolved_as(self, cycle: Cycle) -> Self:
        self.matches, self.winner, self.reason = cycle.matches, cycle.winner, cycle.reason
        self.memory = cycle.memory
        return self

    def is_evident(self) -> bool:
        """Whether the names of the rules say it all: each matched once, and the first fired."""
        return is_evident(self.reason) and not has_rivals(self.matches)

    def resolution_json(self) -> dict[str, Any]:
        return {"matches": [match.to_json() for match in self.matches], "reason": self.reason}
