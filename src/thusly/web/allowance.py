"""The time and memory that one request may spend."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from thusly.core.errors import LimitError
from thusly.web.replies import MORE_TIME


class Allowance(NamedTuple):
    """The limits of one request, and the errors for passing them."""

    seconds: float
    megabytes: int
    functions: Mapping[str, Callable[..., Any]] | None = None
    """The Python functions that its rules may call."""

    def out_of_time(self) -> LimitError:
        return LimitError(f"stopped at the timeout of {self.seconds:g} s", hint=MORE_TIME)

    def out_of_memory(self) -> LimitError:
        hint = "If the work is not endless, start `thusly serve` with a larger --memory."
        return LimitError(f"stopped at the limit of {self.megabytes:,} MB of memory", hint=hint)
