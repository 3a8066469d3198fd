"""Clause selection as a decision tree over the arguments that are known to be bound.

This is the mixture rule of pattern matching (Augustsson, 1985). The clauses are cut into runs that
have a term in one column. A run is a switch on that argument, which is unpacked once for all the
clauses of a case. Clauses in different cases exclude each other, so their order does not matter.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import TypeAlias

from thusly.core.terms import Pattern, key_of
from thusly.prolog.codegen.emitter import Scope
from thusly.prolog.codegen.guards import part_of
from thusly.prolog.codegen.heads import outermost
from thusly.prolog.codegen.lowering import is_variable
from thusly.prolog.codegen.selection import Selector
from thusly.prolog.codegen.unifying import kind_of

# Up to so many names, it is quickest to match each case, and then to compare each name.
_MOST_MATCHED, _MOST_COMPARED = 3, 8

Selected: TypeAlias = Iterator[tuple[int, Scope]]
_Case: TypeAlias = tuple[Pattern, list[int]]
"""The term that a case's first clause has in the column, and the numbers of all its clauses."""


class DecisionTree:
    """Writes the choice among a selector's clauses."""

    def __init__(self, selector: Selector) -> None:
        self._selector = selector
        self._out = selector.out
        self._clauses = selector.clauses

    def selected(self, scope: Scope) -> Selected:
        """As `Selector.screened`, which is better if no bound argument tells clauses apart."""
        columns = [at for at in self._selector.patterned if at in self._selector.bound]
        if not columns:
            yield from self._selector.screened(scope, resumable=False)
            return
        yield from self._runs(list(range(len(self._clauses))), columns, scope)
        self._out.line("return None")

    def _runs(self, numbers: list[int], columns: Sequence[int], scope: Scope) -> Selected:
        while numbers:
            runs = {at: self._cases(numbers, at) for at in columns}
            sizes = {at: (sum(len(c[1]) for c in cases), len(cases)) for at, cases in runs.items()}
            column = max(sizes, key=sizes.__getitem__, default=None)
            if column is None or not runs[column]:
                yield from self._selector.each(numbers[:1], scope)
                numbers = numbers[1:]
                continue
            others = [at for at in columns if at != column]
            for case, inner in self._switch(column, runs[column], scope):
                self._selector.enter_case(column, case[1], inner)
                yield from self._runs(case[1], others, inner)
            numbers = numbers[sizes[column][0] :]

    def _cases(self, numbers: list[int], column: int) -> list[_Case]:
        """Those of the run that the clauses begin with."""
        cases: dict[Pattern, _Case] = {}
        for number in takewhile(lambda n: not is_variable(self._clauses[n].args[column]), numbers):
            pattern = self._clauses[number].args[column]
            cases.setdefault(outermost(pattern), (pattern, []))[1].append(number)
        return list(cases.values())

    def _switch(self, at: int, cases: list[_Case], scope: Scope) -> Iterator[tuple[_Case, Scope]]:
        """Each case, while the code that is written runs if the argument fits it."""
        out, named = self._out, dict[Pattern, list[_Case]]()
        for case in cases:
            if type(case[0]) is tuple:
                named.setdefault(case[0][0], []).append(case)
        atomic = [case for case in cases if type(case[0]) is not tuple]
        if len(named) <= _MOST_MATCHED and len(atomic) <= _MOST_COMPARED:
            yield from self._matched(at, cases, scope, is_named=False)
            return
        # A compound must not be hashed, as that would recurse.
        with out.block(f"if type(a{at}) is tuple:"):
            if named:
                out.line(f"name = a{at}[0]")
            for group in self._by_value("name", named):
                yield from self._matched(at, group, scope, is_named=True)
        if atomic:
            with out.block("else:"):
                yield from self._compared(at, atomic, scope)

    def _by_value(self, local: str, groups: dict[Pattern, list[_Case]]) -> Iterator[list[_Case]]:
        """Each group, while the code that is written runs if the local holds its atomic key."""
        out = self._out
        if len(groups) > _MOST_COMPARED:
            numbers = out.constant({each: number for number, each in enumerate(groups)})
            out.line(f"number = {numbers}.get({local}, {len(groups)})")
            yield from filter(None, self._bisected([*groups.values(), []], 0))
            return
        for number, (each, group) in enumerate(groups.items()):
            with out.block(f"{'elif' if number else 'if'} {local} == {out.constant(each)}:"):
                yield group

    def _bisected(self, groups: list[list[_Case]], first: int) -> Iterator[list[_Case]]:
        if len(groups) == 1:
            yield groups[0]
            return
        middle = len(groups) // 2
        with self._out.block(f"if number < {first + middle}:"):
            yield from self._bisected(groups[:middle], first)
        with self._out.block("else:"):
            yield from self._bisected(groups[middle:], first + middle)

    def _matched(
        self, at: int, cases: list[_Case], scope: Scope, is_named: bool
    ) -> Iterator[tuple[_Case, Scope]]:
        """As `_switch`, trying each in turn. If they `is_named`, the argument has their name."""
        out = self._out
        atomic = [case for case in cases if type(case[0]) is not tuple]
        if len(atomic) == len(cases):
            yield from self._compared(at, atomic, scope)
            return
        with out.block(f"match a{at}:"):
            for case in cases:
                if type(case[0]) is tuple:
                    name, arity = key_of(case[0])
                    parts = [part_of(at, position + 1) for position in range(arity)]
                    with out.block(out.case(None if is_named else name, parts)):
                        yield case, _knowing(scope, at, case[0], (name, *parts))
            if atomic:
                with out.block("case _:"):
                    yield from self._compared(at, atomic, scope)

    def _compared(self, at: int, cases: list[_Case], scope: Scope) -> Iterator[tuple[_Case, Scope]]:
        for (case,) in self._by_value(f"a{at}", {case[0]: [case] for case in cases}):
            yield case, _knowing(scope, at, case[0], (case[0],))


def _knowing(scope: Scope, at: int, pattern: Pattern, shape: tuple[object, ...]) -> Scope:
    inner = scope.copy()
    inner.kinds[f"a{at}"], inner.shapes[f"a{at}"] = kind_of(pattern), shape
    return inner
