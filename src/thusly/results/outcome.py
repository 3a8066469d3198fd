"""What came of one case in a batch."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from thusly.core.errors import Error
from thusly.results.values import json_value


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of case `index`, from 0: a `value` when `complete`, and otherwise an `error`."""

    index: int
    status: Literal["complete", "error", "limit"]
    value: Any = None
    error: Error | None = None

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {"index": self.index, "status": self.status}
        if self.error is not None:
            return {**document, "error": self.error.problems[0].to_json()}
        value = self.value.to_json() if hasattr(self.value, "to_json") else json_value(self.value)
        return {**document, "value": value}
