"""Budgets: the steps, time and memory that one call may spend."""

from __future__ import annotations

import gc
from collections.abc import Callable
from contextlib import ContextDecorator
from time import monotonic

from thusly.core import limits
from thusly.core.errors import Error, LimitError
from thusly.core.memory import resident_bytes

_LOOK_EVERY_SECONDS = 0.1


class Budget:
    """What one call may still spend: steps, time and memory.

    Engines count steps in a local variable, and call `spend` once a batch.
    An engine that catches the `LimitError` raises `with_culprits(error, names)` in its place.
    """

    __slots__ = (
        "_first_memory",
        "_next_look",
        "deadline",
        "max_steps",
        "progress",
        "steps",
        "timeout",
    )

    def __init__(
        self,
        max_steps: int | None = None,
        timeout: float | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> None:
        if max_steps is not None:
            _require_amount("max_steps", max_steps)
        if timeout is not None:
            _require_amount("timeout", timeout)
        now = monotonic()
        self.max_steps = max_steps
        self.timeout = timeout
        self.progress = progress
        self.steps = 0
        self.deadline = None if timeout is None else now + timeout
        self._next_look = now + _LOOK_EVERY_SECONDS
        self._first_memory: int | None = None

    def restart(self) -> None:
        """Allow the same steps and time again, for work that is put off until after its call."""
        self.steps, self.progress, self._first_memory = 0, None, None
        self.deadline = None if self.timeout is None else monotonic() + self.timeout

    def allowance(self, batch: int = 4096) -> int:
        """How many steps to take before the next `spend`, so that `max_steps` is kept exactly."""
        if self.max_steps is None:
            return batch
        return max(1, min(batch, self.max_steps - self.steps + 1))

    def spend(self, steps: int = 1) -> None:
        """Count steps, or with 0 only look at the clock and the memory."""
        self.steps += steps
        if self.max_steps is not None and self.steps > self.max_steps:
            raise LimitError(
                f"stopped at the budget of {self.max_steps:,} steps",
                hint="If the work is not endless, raise `max_steps` (--max-steps).",
            )
        now = monotonic()
        if self.deadline is not None and now > self.deadline:
            raise LimitError(
                f"stopped at the timeout of {self.timeout:g} s",
                hint="If the work is not endless, raise `timeout` (--timeout).",
            )
        if now > self._next_look:
            self._next_look = now + _LOOK_EVERY_SECONDS
            self._check_memory()
            if self.progress is not None:
                self.progress(self.steps)

    def _check_memory(self) -> None:
        used = resident_bytes()
        if self._first_memory is None:
            self._first_memory = used
        elif used - self._first_memory > limits.MEMORY.value << 20:
            raise limits.MEMORY.spent("the work")


def _require_amount(name: str, amount: object) -> None:
    if not (isinstance(amount, int | float) and amount >= 0):
        raise Error(f"`{name}` must be a number, zero or more, not {amount!r}")


def with_culprits(error: LimitError, culprits: str) -> LimitError:
    """The same error, naming the rules or predicates that were running."""
    return LimitError(f"{error.message}, in {culprits}", hint=error.hint)


class collector_paused(ContextDecorator):
    """Pause the cyclic collector, which can double work that allocates millions of tuples.

    A class, as it is entered for each small request and a generator costs four times as much.
    """

    def _recreate_cm(self) -> collector_paused:
        # As a decorator it needs a state of its own for each call.
        return collector_paused()

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        # Not always, or another thread's resuming just now would be undone for good.
        if self._was_enabled:
            gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_enabled:
            gc.enable()
