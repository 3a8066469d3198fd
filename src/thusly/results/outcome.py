"""What came of one case in a batch."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from thusly.core.errors import Error


@dataclass(frozen=True, slots=True)
class Outcome:
    """`index` counts the cases from 0. `value` is set when `complete`, and otherwise `error`."""

    index: int
    status: Literal["complete", "error", "limit"]
    value: Any = None
    error: Error | None = None
