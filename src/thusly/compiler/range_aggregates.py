"""Aggregates over a wide range of an ordered index: ranks, running sums, the latest row before.

A count is the range's length, and the least or greatest key is at one of its ends. Any other result
is put together from a few nodes of a segment tree (Bentley, 1977), each made when first needed.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial, reduce
from typing import Any

from thusly.compiler.absences import without_tie_break
from thusly.compiler.aggregates import AGGREGATES, EXACT, mean, total
from thusly.compiler.expressions import ExpressionWriter
from thusly.compiler.implied_comparisons import MIRRORED, implied_by
from thusly.compiler.join_order import outer_variables
from thusly.compiler.range_bounds import SortKey, columns_of
from thusly.compiler.range_scans import reading_row
from thusly.compiler.ranges import Range
from thusly.compiler.runtime import number_cell
from thusly.compiler.steps import Either, GroupAggregate, Scan, is_test, steps_of
from thusly.core.cells import Cell, Row
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Boxed
from thusly.store.found_rows import Parts, Stretch, Without
from thusly.store.sorted_runs import RowTest
from thusly.syntax.analysis.binding import mentioned, variables_of
from thusly.syntax.conditions import Compare, Not
from thusly.syntax.model import Rules

LEAF_ROWS = 16
_SUMMED = ("sum", "avg")
_Node = tuple[int, list[Cell]]
"""How many rows count, and a few cells with the same aggregate as theirs."""


class _Inexact(Exception):
    """The values have no partial sums from which their sum would come out the same."""


class RangeSummary:
    """One aggregate on the ranges of an index, for as long as its relation does not change.

    `cells_of` gives the value of each row that counts. With `are_ends_enough` every row does, and
    the function is a count, or an extreme of a key.
    """

    def __init__(
        self, function: str, cells_of: Callable[[Iterable[Row]], list[Cell]], are_ends_enough: bool
    ) -> None:
        self._function = function
        self._cells_of = cells_of
        self._are_ends_enough = are_ends_enough
        self._trees: dict[tuple[int, tuple[RowTest, ...]], _SegmentTree] = {}
        self._has_failed = False

    def cells(self, rows: Iterable[Row], more: list[Cell]) -> Sequence[Cell] | None:
        """Few cells with the aggregate of the rows and `more`, or None if each must be read."""
        if self._has_failed or not isinstance(rows, Parts | Stretch | Without):
            return None
        try:
            count, cells = _joined([*self._nodes(rows), (len(more), more)])
            if self._function in _SUMMED:
                cells = _partial_sums(cells)
        except LimitError:
            raise
        except (_Inexact, Error):
            # A loop over the rows tells an error with the values that led to it.
            self._has_failed = True
            return None
        if self._function == "count":
            return range(count)
        return [mean(total(cells), count)] if self._function == "avg" and count else cells

    def _nodes(self, rows: Iterable[Row], hidden: tuple[RowTest, ...] = ()) -> Iterator[_Node]:
        if isinstance(rows, Parts):
            for part in rows.parts:
                yield from self._nodes(part, hidden)
        elif isinstance(rows, Without):
            yield from self._nodes(rows.rows, (*hidden, rows.is_hidden))
        elif not isinstance(rows, Stretch):
            yield self._leaf(hidden, rows)
        elif self._are_ends_enough and not hidden:
            ends = rows.rows[rows.start], rows.rows[rows.end - 1]
            yield rows.end - rows.start, self._cells_of(ends)
        else:
            if (name := (id(rows.rows), hidden)) not in self._trees:
                leaf = partial(self._leaf, hidden)
                self._trees[name] = _SegmentTree(rows.rows, leaf, self._condensed)
            yield from self._trees[name].covering(rows.start, rows.end)

    def _leaf(self, hidden: tuple[RowTest, ...], rows: Iterable[Row]) -> _Node:
        cells = self._cells_of(reduce(Without, hidden, rows))
        return len(cells), cells

    def _condensed(self, cells: list[Cell]) -> list[Cell]:
        if self._function in _SUMMED:
            return _partial_sums(cells)
        extreme = None if self._function == "count" else AGGREGATES[self._function](cells)
        return [] if extreme is None else [extreme]


class _SegmentTree(dict[tuple[int, int], _Node]):
    """The nodes over a list of rows, by their height and their place at that height."""

    def __init__(
        self,
        rows: list[Row],
        leaf: Callable[[list[Row]], _Node],
        condensed: Callable[[list[Cell]], list[Cell]],
    ) -> None:
        self._rows, self._leaf, self._condensed = rows, leaf, condensed
        self._stretches: dict[tuple[int, int], _Node] = {}

    def __missing__(self, place: tuple[int, int]) -> _Node:
        height, at = place
        if height:
            count, cells = _joined([self[height - 1, 2 * at], self[height - 1, 2 * at + 1]])
        else:
            count, cells = self._leaf(self._rows[at * LEAF_ROWS : (at + 1) * LEAF_ROWS])
        node = self[place] = count, self._condensed(cells)
        return node

    def covering(self, start: int, end: int) -> Iterator[_Node]:
        """A node for the whole leaves of a stretch, and one for the rows left over at its ends."""
        rows, first, last = self._rows, -(-start // LEAF_ROWS), end // LEAF_ROWS
        if first >= last:
            yield self._leaf(rows[start:end])
            return
        yield self._leaf(rows[start : first * LEAF_ROWS] + rows[last * LEAF_ROWS : end])
        # Ranks and running sums ask for the same leaves again and again.
        if (first, last) not in self._stretches:
            count, cells = _joined(self._fewest_nodes(first, last))
            self._stretches[first, last] = count, self._condensed(cells)
        yield self._stretches[first, last]

    def _fewest_nodes(self, first: int, last: int) -> Iterator[_Node]:
        height = 0
        while first < last:
            if first % 2:
                yield self[height, first]
            if last % 2:
                yield self[height, last - 1]
            first, last, height = (first + 1) // 2, last // 2, height + 1


def _joined(nodes: Iterable[_Node]) -> _Node:
    count, cells = 0, []
    for more, theirs in nodes:
        count += more
        cells += theirs
    return count, cells


def _partial_sums(cells: list[Any]) -> list[Cell]:
    """A few numbers of the same types that add up to exactly the same."""
    integers = [cell for cell in cells if type(cell) is int]
    sums: list[Any] = [sum(integers)] if integers else []
    if len(integers) == len(cells):
        return sums
    others = [cell[1] if type(cell) is Boxed else cell for cell in cells if type(cell) is not int]
    kinds = set(map(type, others))
    if kinds == {Decimal} and all(map(Decimal.is_finite, others)):
        sums.append(reduce(EXACT.add, others))
    elif kinds == {float} and math.isfinite(sum(map(abs, others))):
        # What each rounding leaves over is summed in turn, until nothing is left.
        while part := math.fsum(others):
            sums.append(part)
            others.append(-part)
        sums.append(0.0)
    else:
        raise _Inexact
    return list(map(number_cell, sums))


def parted(rules: Rules, step: GroupAggregate) -> list[GroupAggregate]:
    """An aggregate with a tie-break as two: over the ties, and over a plain range."""
    aggregate, last = step.condition, step.steps[-1] if step.steps else None
    if not (isinstance(last, Either) and is_test(last)):
        return [step]
    strict = without_tie_break(either := last.condition)
    if not (isinstance(strict, Compare) and strict.operator in MIRRORED):
        return [step]
    # Without a limit in common, each part would read all the rows.
    if not any(implied_by(either)) or not mentioned(strict) <= either.shared:
        return [step]
    others = [each for each in aggregate.conditions if each is not either]
    tie = Not((strict,), frozenset(mentioned(strict)), strict.span), either
    parts = [replace(aggregate, conditions=(*others, *tests)) for tests in (tie, [strict])]
    steps = [steps_of(rules, [each], aggregate.shared, ())[0] for each in parts]
    return [each for each in steps if isinstance(each, GroupAggregate)]


def write_summary(
    out: ExpressionWriter, step: GroupAggregate, limits: Range, template: Callable[[], str]
) -> str | None:
    """The name of a `RangeSummary`, if the aggregate is over just the rows within the limits.

    They may have to pass tests, provided that those read nothing but the row.
    """
    aggregate, (scan, *others) = step.condition, step.steps
    assert isinstance(scan, Scan)
    match, function = scan.condition, aggregate.function
    columns = columns_of(match)
    free = [at for at in range(len(match.args)) if at not in scan.columns]
    if function not in ("count", "min", "max", *_SUMMED) or not set(free) <= set(columns.values()):
        return None
    if aggregate.shared <= columns.keys():
        return None  # Its groups are kept as running results, which need every value.
    tests = [each.condition for each in others if not limits.answers(each.condition)]
    comparisons = [each for each in tests if isinstance(each, Compare)]
    read = variables_of(aggregate.template or 0).union(*map(outer_variables, tests))
    if len(comparisons) < len(tests) or not read <= columns.keys():
        return None
    with out.scope():
        out.names = {}
        with reading_row(out, match):
            passes = "".join(f" if {out.test(each)}" for each in comparisons)
            cells_of = f"lambda rows: [{template()} for row in rows{passes}]"
    is_of_a_key = any(each.key == SortKey(aggregate.template or 0) for each in limits.bounds)
    are_ends_enough = not tests and function not in _SUMMED and (function == "count" or is_of_a_key)
    arguments = f"{out.constant(function)}, {cells_of}, {are_ends_enough}"
    return out.hoist(f"{out.constant(RangeSummary, 'RangeSummary')}({arguments})", "summary")
