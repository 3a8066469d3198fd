"""The text of one generated function: its lines, its local names and its inner functions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from thusly.compiler.loader import locate
from thusly.compiler.module import Module, SourceLine
from thusly.compiler.runtime import FUEL, refuel
from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import Variable


def tuple_text(items: Iterable[str]) -> str:
    listed = list(items)
    return f"({listed[0]},)" if len(listed) == 1 else f"({', '.join(listed)})"


class FunctionWriter:
    """Writes `def name(relations, solver, budget, *parameters, *bound)`.

    `names` holds the local name of each variable that is bound at the line being written, and
    `locals` every local name that is in reach there. `refuelling` replaces the usual look at
    the budget.
    """

    refuelling = ""
    first_fuel = FUEL

    def __init__(
        self,
        module: Module,
        name: str,
        bound: Iterable[Variable] = (),
        parameters: Sequence[str] = (),
    ) -> None:
        self.module = module
        self.name = name
        self.span: Span | None = None
        self.locals = list(parameters)
        self._numbers = count()
        self.names = {variable: self.fresh("v") for variable in bound}
        self._header = f"def {name}({', '.join(['relations', 'solver', 'budget', *self.locals])}):"
        self._hoisted: dict[str, str] = {}
        self._tables: list[str] = []
        self._inner: list[SourceLine] = []
        self._lines: list[SourceLine] = []
        self._depth = 0
        self._burns_fuel = False

    def constant(self, value: Any, name: str | None = None) -> str:
        return self.module.constant(value, name)

    def fresh(self, stem: str) -> str:
        self.locals.append(f"{stem}{next(self._numbers)}")
        return self.locals[-1]

    def hoist(self, expression: str, stem: str = "fixed") -> str:
        """A name for an expression that is evaluated once, at the top of the function."""
        if expression not in self._hoisted:
            self._hoisted[expression] = f"{stem}{next(self._numbers)}"
        return self._hoisted[expression]

    def table(self, stem: str) -> str:
        """A name for a dict that is empty at the top of the function."""
        name = f"{stem}{next(self._numbers)}"
        self._tables.append(name)
        return name

    def line(self, text: str) -> None:
        self._lines.append(SourceLine("    " * self._depth + text, self.span, self.names.copy()))

    def open(self, header: str) -> None:
        """Start a block, which lasts to the end of the enclosing `scope`."""
        self.line(header)
        self._depth += 1

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Blocks opened and variables bound inside are closed and forgotten at the end."""
        saved = self._depth, dict(self.names), list(self.locals), self.span
        yield
        self._depth, self.names, self.locals, self.span = saved

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.open(header)
        yield
        self._depth -= 1

    @contextmanager
    def function(self, stem: str, parameters: Iterable[str]) -> Iterator[str]:
        """Write an inner function, which sees the hoisted names. Gives its name."""
        name = f"{stem}{next(self._numbers)}"
        outer = self._lines, self._burns_fuel
        with self.scope():
            self.locals = list(parameters)
            self._lines, self._depth, self._burns_fuel = [], 0, False
            self.open(f"def {name}({', '.join(self.locals)}):")
            yield name
        if self._burns_fuel:
            self._lines.insert(1, SourceLine("    nonlocal fuel", None))
        self._inner += [*self._lines, SourceLine("", None)]
        self._lines, self._burns_fuel = outer

    def burn(self, amount: str = "1") -> None:
        """Count turns of a loop, so that a long join keeps to its timeout."""
        self._burns_fuel = True
        self._hoisted[str(self.first_fuel)] = "fuel"
        refuelling = self.refuelling or f"{self.constant(refuel, 'refuel')}(budget)"
        self.line(f"if (fuel := fuel - {amount}) < 0: fuel = {refuelling}")

    def finish(self) -> None:
        """Add the function to its module."""
        hoisted = [SourceLine(f"{name} = {text}", None) for text, name in self._hoisted.items()]
        hoisted += [SourceLine(f"{name} = {{}}", None) for name in self._tables]
        self.module.add(
            [
                SourceLine(self._header, None),
                *_indented([*hoisted, *self._inner, SourceLine("try:", None)], 1),
                *_indented(self._lines or [SourceLine("pass", None)], 2),
                SourceLine(f"    except {self.constant(Error, 'Error')} as error:", None),
                SourceLine(f"        {self.constant(locate, 'locate')}(error)", None),
                SourceLine("        raise", None),
            ]
        )


def _indented(lines: list[SourceLine], depth: int) -> list[SourceLine]:
    return [
        SourceLine("    " * depth + text if text else "", at, names) for text, at, names in lines
    ]
