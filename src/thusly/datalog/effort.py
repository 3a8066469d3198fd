"""The limit on the work of a recursion that may never end.

A recursion that only passes values on must end, however long it takes. One that makes new values
need not, and may find new facts so slowly that no limit on facts or rounds is ever reached. So the
turns of its joins' loops are counted.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from thusly.compiler.runtime import FUEL
from thusly.core import limits
from thusly.core.budget import Budget
from thusly.core.terms import Variable
from thusly.syntax.analysis.binding import variables_of
from thusly.syntax.conditions import Match
from thusly.syntax.model import Definition

# A turn that makes a float, a decimal, a date or a compound takes about this many times as long.
_SLOW_TURN = 10


def makes_values(definition: Definition) -> bool:
    """Whether the head can hold a value that none of the matched facts holds."""
    matches = [each for each in definition.conditions if isinstance(each, Match)]
    matched = variables_of(*(arg for match in matches for arg in match.args))
    return any(
        arg not in matched if type(arg) is Variable else variables_of(arg)
        for arg in definition.args
    )


class Effort:
    """The turns that one closure's joins have taken. Generated code adds to them."""

    __slots__ = ("_most", "turns")

    def __init__(self) -> None:
        self.turns = 0
        self._most: int | None = None

    @contextmanager
    def limited(self, budget: Budget) -> Iterator[None]:
        """Hold the joins inside to the limit, unless the caller has said how long to wait."""
        outer = self._most
        if outer is None and budget.timeout is None:
            self._most = self.turns + limits.JOIN_WORK.value
        try:
            yield
        finally:
            self._most = outer

    def refuel(self, budget: Budget, fuel: int, found: dict[Any, Any]) -> int:
        """Count the turns of a join whose fuel has run out, check the limits, and give it more."""
        if len(found) > limits.TABLE_SIZE.value:
            raise limits.TABLE_SIZE.spent("the closure")
        if self._most is not None:
            latest = next(reversed(found), ())
            is_slow = type(latest) is tuple and not set(map(type, latest)) <= {int, str}
            self.turns += (FUEL - fuel) * (_SLOW_TURN if is_slow else 1)
            self.check()
        budget.spend(0)
        return FUEL

    def check(self) -> None:
        if self._most is not None and self.turns > self._most:
            raise limits.JOIN_WORK.spent("the closure")
