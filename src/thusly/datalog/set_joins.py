"""Set-at-a-time evaluation: one variable of a rule travels through the join as a set of values.

A variable can if it goes from one match straight to the head, as `X` and `Z` do in
`path(X, Z, L) if path(X, Y, L) and edge(Y, Z, L)`. The innermost loop is then a union of sets, and
duplicates go before any row is made. This is a factorised join (Olteanu and Závodný, "Size bounds
for factorised representations of query results", 2015). The sets are dicts, which keep their order.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import filterfalse, repeat
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from thusly.compiler.join_order import outer_variables
from thusly.compiler.steps import JoinStep, Scan, with_semi_join
from thusly.core.cells import Cell, Row
from thusly.core.terms import Variable
from thusly.datalog.emitters import HeadEmitter, RevisingEmitter, WholeEmitter
from thusly.store import Columns
from thusly.syntax.analysis.binding import variables_of
from thusly.syntax.conditions import Condition, Match
from thusly.syntax.model import Definition

Sets: TypeAlias = dict[Any, dict[Cell, None]]
_UNITED_IN_A_TURN = 8


class Carried(NamedTuple):
    """The column of a match whose variable travels as a set."""

    match: Match
    column: int

    @property
    def others(self) -> Columns:
        return tuple(column for column in range(len(self.match.args)) if column != self.column)


def carriable(
    definition: Definition, conditions: Sequence[Condition], seed: Match | None
) -> list[Carried]:
    """What could travel as a set. Nothing does if no two matches can give one head."""
    matched = [*conditions, *([seed] if seed and seed not in conditions else [])]
    uses = Counter(variable for each in matched for variable in outer_variables(each))
    if uses.keys() <= variables_of(*definition.args):
        return []
    return [
        Carried(match, column)
        for match in matched
        if isinstance(match, Match) and len(match.args) > 1
        for column, arg in enumerate(match.args)
        if type(arg) is Variable
        and uses[arg] == 1
        and all(_stands_alone(arg, args) for args in (match.args, definition.args))
    ]


def _stands_alone(variable: Variable, args: Sequence[Any]) -> bool:
    others = [arg for arg in args if type(arg) is not Variable or arg != variable]
    return len(others) == len(args) - 1 and variable not in variables_of(*others)


def grouped(rows: Iterable[Row], by: Columns, column: int) -> Sets:
    """The values in a column, under the value or values of the columns `by`."""
    sets: Sets = defaultdict(dict)
    select = itemgetter(*by)
    for row in rows:
        sets[select(row)][row[column]] = None
    return sets


class _Buckets(dict[Any, dict[Cell, None]]):
    """One column of an index's buckets, each made when first asked for."""

    def __init__(self, index: Any, column: int) -> None:
        self._index = index
        self._select = itemgetter(column)

    def __missing__(self, values: Any) -> dict[Cell, None]:
        cells = self[values] = dict.fromkeys(map(self._select, self._index.get(values, ())))
        return cells


def heads_in(sets: Sets, place: int, width: int, known: Container[Row]) -> Iterator[Iterable[Row]]:
    """For each set, the rows that have its values at `place`, without those that are known."""
    for others, cells in sets.items():
        columns: list[Iterable[Cell]] = [repeat(others)] if width == 2 else [*map(repeat, others)]
        columns.insert(place, cells)
        rows = zip(*columns, strict=False)
        yield filterfalse(known.__contains__, rows) if known else rows


class SetEmitter(HeadEmitter):
    """Writes a join in which one column travels as a set, and then the heads that the sets hold."""

    carried_column: Carried
    _cells = ""

    def derive(
        self, definition: Definition, steps: Sequence[JoinStep], joins_marks: bool = False
    ) -> None:
        variable = self.carried_column.match.args[self.carried_column.column]
        place = definition.args.index(variable)
        others = [arg for column, arg in enumerate(definition.args) if column != place]

        def unite() -> None:
            self.burn(f"len({self._cells}) // {_UNITED_IN_A_TURN}")
            group = self.cell(others[0]) if len(others) == 1 else self.row(others)
            self.line(f"sets[{group}] |= {self._cells}")

        self.prepare(definition)
        self.line(f"sets = {self.constant(defaultdict, 'defaultdict')}(dict)")
        self.join(with_semi_join(steps, variables_of(*definition.args)), unite)
        known = "known" if "known" in self.locals else "()"
        heads = f"{self.constant(heads_in, 'heads_in')}(sets, {place}, {len(others) + 1}, {known})"
        with self.scope():
            self.loop("heads", heads)
            self.burn("32")
            if record := self.converting(definition):
                self.span = definition.span
                self.line(f"heads = [relations.conform({self.constant(record)}, r) for r in heads]")
            if joins_marks:
                self.line("for head in heads: found[head] = found.get(head, 0) | mark")
            else:
                self.line("for head in heads: found[head] = mark")
        self.finish()

    def indexed_scan(self, step: Scan, later: Sequence[Condition]) -> dict[Condition, str]:
        if step.condition is not self.carried_column.match:
            return super().indexed_scan(step, later)
        self._scan_sets(step, self.carried_column)
        return {}

    def _scan_sets(self, step: Scan, carried: Carried) -> None:
        self._cells = self.fresh("cells")
        if step.columns == carried.others:
            buckets = self.constant(_Buckets, "Buckets")
            index = self.index(carried.match.key, step.columns)
            sets = self.hoist(f"{buckets}({index}, {carried.column})", "sets")
            self.require(f"({self._cells} := {sets}[{self.wanted(step)}])")
            return
        free = tuple(column for column in carried.others if column not in step.columns)
        sets = f"{self.constant(grouped, 'grouped')}({self.bucket(step)}, {free}, {carried.column})"
        values = self.fresh("values")
        self.loop(f"{values}, {self._cells}", f"{sets}.items()")
        self.burn()
        if len(free) == 1:
            self.destructure(carried.match.args[free[0]], values)
        else:
            self.unpack([carried.match.args[column] for column in free], values)


class WholeSetEmitter(SetEmitter, WholeEmitter):
    """Derives all of a definition, a set at a time."""


class RevisingSetEmitter(SetEmitter, RevisingEmitter):
    """A delta rule, a set at a time."""
