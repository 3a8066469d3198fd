"""Every limit on size, in one place. Each can be raised by its environment variable."""

from __future__ import annotations

import os
from dataclasses import dataclass

from thusly.core.errors import Error, LimitError
from thusly.core.source import Span


@dataclass(frozen=True, slots=True)
class Limit:
    """A limit on size, and the environment variable that changes it."""

    variable: str
    default: int
    unit: str

    @property
    def value(self) -> int:
        setting = os.environ.get(self.variable)
        if not setting:
            return self.default
        try:
            return int(setting.replace(",", ""))
        except ValueError:
            raise Error(f"{self.variable} must be a whole number, not `{setting}`") from None

    def refusal(self, subject: str, span: Span | None = None) -> Error:
        """The error for input that is past this limit."""
        return Error(self._message(subject), span, self._hint())

    def spent(self, subject: str, span: Span | None = None) -> LimitError:
        """The error for work that grew past this limit."""
        return LimitError(self._message(subject), span, self._hint())

    def _message(self, subject: str) -> str:
        return f"{subject} is past the limit of {self.value:,} {self.unit}"

    def _hint(self) -> str:
        return f"To raise the limit, set the environment variable {self.variable}."


FILE_SIZE = Limit("THUSLY_MAX_FILE_MB", 256, "MB in a file")
NESTING = Limit("THUSLY_MAX_NESTING", 10_000, "levels of nesting")
CONDITION_NESTING = Limit("THUSLY_MAX_CONDITION_NESTING", 100, "levels of nesting in a rule")
DOCUMENT_NESTING = Limit("THUSLY_MAX_DOCUMENT_NESTING", 100, "levels of nesting in a field")
DIGITS = Limit("THUSLY_MAX_DIGITS", 1_000_000, "digits in a number")
BOARD_SIDE = Limit("THUSLY_MAX_BOARD", 1_000, "squares along a board's side")
REQUEST_SIZE = Limit("THUSLY_MAX_REQUEST_MB", 2, "MB in a workbench request")
FIRINGS = Limit("THUSLY_MAX_FIRINGS", 1_000_000, "firings, plus 100 for each starting fact")
DEPTH = Limit("THUSLY_MAX_DEPTH", 4_000_000, "unfinished calls")
TABLE_SIZE = Limit("THUSLY_MAX_FACTS", 10_000_000, "derived facts or tabled answers")
STATES = Limit("THUSLY_MAX_STATES", 5_000_000, "search states")
TREE_NODES = Limit("THUSLY_MAX_TREE_NODES", 100_000, "nodes of a recorded search tree")
TRACED_MATCHES = Limit("THUSLY_MAX_TRACED_MATCHES", 1_000, "matches of a rule in a traced cycle")
JOIN_WORK = Limit("THUSLY_MAX_WORK", 60_000_000, "join steps in a recursion that makes values")
ROUNDS = Limit("THUSLY_MAX_ROUNDS", 2_000_000, "rounds of recursion")
MOVES = Limit("THUSLY_MAX_MOVES", 500_000, "ground moves")
TABLE_CHECK = Limit("THUSLY_MAX_TABLE_CHECK", 3_000_000, "steps in one check of a decision table")
ODDS_TABLE = Limit("THUSLY_MAX_ODDS_ROWS", 3_000_000, "table rows")
MEMORY = Limit("THUSLY_MAX_MEMORY_MB", 1_400, "MB of memory gained in one call")
