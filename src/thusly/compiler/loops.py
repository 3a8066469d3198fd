"""The loops, guards and pattern matching that generated joins are made of."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from thusly.compiler import runtime
from thusly.compiler.expressions import ExpressionWriter
from thusly.compiler.function_writer import tuple_text
from thusly.compiler.patterns import is_small
from thusly.core.cells import Struct
from thusly.core.terms import Pattern, Variable, variables

_NESTED_IFS = 3


class LoopWriter(ExpressionWriter):
    """A writer of loops over rows, and of the tests that match their cells against patterns."""

    _in_loop = False
    _open_ifs = 0

    def loop(self, target: str, iterable: str) -> None:
        self.open(f"for {target} in {iterable}:")
        self._in_loop = True

    def require(self, test: str) -> None:
        """Go on only where the expression is true."""
        if not self._in_loop and self._open_ifs < _NESTED_IFS:
            self._open_ifs += 1
            self.open(f"if {test}:")
            return
        if not self._in_loop:
            self.loop("_", "(None,)")
        self.line(f"if not {test}: continue")

    def unpack(self, patterns: Sequence[Pattern | None], row: str) -> None:
        """Match a row's cells against patterns. None matches anything."""
        if any(pattern is not None for pattern in patterns):
            target, unchecked = self._targets(patterns)
            self.line(f"{target} = {row}")
            for pattern, name in unchecked:
                self.destructure(pattern, name)

    def _targets(self, patterns: Iterable[Pattern | None]) -> tuple[str, list[tuple[Pattern, str]]]:
        """The left side of an assignment from a row, and the cells that must then be matched."""
        targets, unchecked = [], []
        for pattern in patterns:
            if pattern is None:
                targets.append("_")
            elif type(pattern) is Variable and pattern not in self.names:
                targets.append(self.names.setdefault(pattern, self.fresh("v")))
            else:
                targets.append(self.fresh("cell"))
                unchecked.append((pattern, targets[-1]))
        return ", ".join(targets) if len(targets) > 1 else tuple_text(targets), unchecked

    def loop_over(self, patterns: Sequence[Pattern | None], rows: str, burns: bool = True) -> None:
        before = self.names.copy()
        target, unchecked = self._targets(patterns)
        # An error in `rows` must not be told with values that are left from an earlier turn.
        self.names, after = before, self.names
        self.loop(target, rows)
        self.names = after
        if burns:
            self.burn()
        for pattern, name in unchecked:
            self.destructure(pattern, name)

    def destructure(self, pattern: Pattern, cell: str) -> None:
        """Match the cell in a local against a pattern, binding the variables that are new."""
        if self.is_bound(pattern):
            self.require(f"({cell} == {self.cell(pattern)})")
        elif type(pattern) is Variable:
            self.names[pattern] = cell
        elif type(pattern) is tuple and is_small(pattern):
            self.require(
                f"(type({cell}) is {self.constant(Struct, 'Struct')}"
                f" and {cell}.functor == {self.constant(pattern[0])}"
                f" and len({cell}.args) == {len(pattern) - 1})"
            )
            self.unpack(pattern[1:], f"{cell}.args")
        else:
            inside, parts = tuple(variables(pattern)), self.fresh("parts")
            take_apart = self.constant(runtime.take_apart, "take_apart")
            self.line(
                f"{parts} = {take_apart}({self.constant(pattern)}, {cell}, {self.constant(inside)})"
            )
            self.require(parts)
            self.unpack(inside, parts)
