"""Cost-based join ordering, from the sizes that relations have when the join is about to run.

Sizes are estimated as in System R (Selinger and others, "Access path selection in a relational
database management system", 1979). Each match is tried as the first, and the rest follow greedily.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from collections.abc import Set as AbstractSet
from functools import partial
from itertools import islice
from operator import countOf, itemgetter
from typing import Any, NamedTuple

from thusly.compiler.join_order import comparisons_in, join_order, limits_on, outer_variables
from thusly.core.cells import Row, freeze
from thusly.core.terms import Key, Variable, variables
from thusly.store import Columns
from thusly.syntax.conditions import Condition, Match

MARGIN = 2.0
"""Estimates are rough, so another order must be this many times cheaper than the usual one."""
_VALUES_COUNTED = 1_000
_COUNTED_WHOLE = 8_000
_STRIDE = 11
# Costs, in turns of a loop.
_LOOK_UP, _RANGE_LOOK_UP, _INDEXING_A_ROW = 1.5, 8, 2
_PASS_A_TEST = 0.5
_ROWS_IN_A_WINDOW = 10
_TRIED_FOR_ONE = 4
"""The rows that a semi-join reads before it finds one that will do."""


class _Counts(NamedTuple):
    """Rows, the distinct values in some columns, and if those are few the rows of each."""

    size: int
    distinct: int
    frequencies: dict[Any, int] | None


class Statistics:
    """Counts of the values in columns, taken again when a relation has doubled or halved."""

    def __init__(self) -> None:
        self._counts: dict[tuple[Key, Columns], _Counts] = {}

    def counts(self, key: Key, rows: Collection[Row], columns: Columns) -> _Counts:
        known, size = self._counts.get((key, columns)), len(rows)
        if known is None or not known.size <= 2 * size <= 4 * known.size:
            known = self._counts[key, columns] = _count(rows, columns)
        return known


def _count(rows: Collection[Row], columns: Columns) -> _Counts:
    """Of many rows only a sample is read, and Chao's estimator (1984) adds the values unseen."""
    stride = _STRIDE if len(rows) > _COUNTED_WHOLE else 1
    counted = Counter(map(itemgetter(*columns), islice(rows, 0, None, stride)))
    distinct = len(counted)
    if stride > 1:
        once, twice = (countOf(counted.values(), times) for times in (1, 2))
        distinct = min(len(rows), distinct + once * once // (2 * twice + 1))
    shares = None
    if distinct <= _VALUES_COUNTED:
        shares = {value: times * stride for value, times in counted.items()}
    return _Counts(len(rows), distinct, shares)


class Estimator:
    """Estimates for one join. `rows` has the rows of each relation that it matches."""

    def __init__(
        self,
        statistics: Statistics,
        rows: dict[Key, Collection[Row]],
        conditions: Sequence[Condition],
        wanted: AbstractSet[Variable],
    ) -> None:
        self._statistics = statistics
        self._rows = rows
        self._conditions = conditions
        self._wanted = wanted
        self._comparisons = comparisons_in(conditions)
        uses = Counter(variable for each in conditions for variable in outer_variables(each))
        self._needed = wanted | {variable for variable, count in uses.items() if count > 1}

    def cheapest(self, usual: list[Condition], bound: AbstractSet[Variable]) -> list[Condition]:
        """`usual` or a far cheaper order. With nothing bound, indexes count as yet to be built."""
        best, least = usual, self._cost(usual, bound) / MARGIN
        for first in self._conditions:
            if isinstance(first, Match):
                rank = partial(self._rank, first)
                ordered = join_order(self._conditions, bound, rank=rank)
                if (cost := self._cost(ordered, bound)) < least:
                    best, least = ordered, cost
        return best

    def _rank(self, first: Match, match: Match, known: AbstractSet[Variable]) -> float:
        return -1 if match is first else self.fan_out(match, known, {})

    def distinct(self, match: Match, columns: Columns) -> int:
        rows = self._rows[match.key]
        if len(columns) == len(match.args):
            return len(rows)
        return self._statistics.counts(match.key, rows, columns).distinct if columns else 1

    def fan_out(
        self, match: Match, known: AbstractSet[Variable], domains: dict[Variable, int]
    ) -> float:
        """The rows that one look-up gives. `domains` say how many values bound variables have."""
        size = float(len(self._rows[match.key]))
        if not size:
            return 0
        inside = [set(variables(arg)) for arg in match.args]
        constants = tuple(column for column, each in enumerate(inside) if not each)
        joined = tuple(column for column, each in enumerate(inside) if each and each <= known)
        if constants:
            size *= self._share(match, constants)
        if joined:
            offered = max(domains.get(v, 1) for column in joined for v in inside[column])
            size /= max(self.distinct(match, joined), offered, 1)
        if limits := limits_on(outer_variables(match), known, self._comparisons):
            size = size / 3 if limits == 1 else min(size, _ROWS_IN_A_WINDOW)
        return size if self._needed & (outer_variables(match) - known) else min(size, 1)

    def _share(self, match: Match, constants: Columns) -> float:
        counts = self._statistics.counts(match.key, self._rows[match.key], constants)
        if counts.frequencies is None:
            return 1 / counts.distinct
        cells = tuple(freeze(match.args[column]) for column in constants)
        return max(counts.frequencies.get(cells if cells[1:] else cells[0], 0), 1) / counts.size

    def _cost(self, ordered: Iterable[Condition], bound: AbstractSet[Variable]) -> float:
        known, domains = set(bound), dict[Variable, int]()
        rows, cost = 1.0, 0.0
        for condition in ordered:
            inside = outer_variables(condition)
            if isinstance(condition, Match):
                is_range = limits_on(inside, known, self._comparisons)
                cost += rows * (_RANGE_LOOK_UP if is_range else _LOOK_UP)
                if not bound and (is_range or inside & known) and not inside <= known:
                    cost += _INDEXING_A_ROW * len(self._rows[condition.key])
                fan_out = self.fan_out(condition, known, domains)
                rows *= min(fan_out, _TRIED_FOR_ONE) if self._wanted <= known else fan_out
                for column, arg in enumerate(condition.args):
                    if type(arg) is Variable and arg not in known and self._is_joined(arg):
                        domains[arg] = self.distinct(condition, (column,))
            cost += rows
            if not isinstance(condition, Match) and inside <= known:
                rows *= _PASS_A_TEST
            known |= inside
        return cost

    def _is_joined(self, variable: Variable) -> bool:
        return sum(variable in each.args for each in self._conditions if type(each) is Match) > 1
