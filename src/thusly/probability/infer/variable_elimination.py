"""Variable elimination (Zhang and Poole, 1994), with one backward pass that gives every marginal.

A table maps a row to its weight, and leaves out rows of weight zero. A row is an integer in
which each variable has its own bits, so joining rows is `|` and dropping a variable is `&`.
"""

from __future__ import annotations

import decimal
from collections.abc import Callable, Container
from contextlib import suppress
from math import fsum, prod
from typing import Any, NamedTuple

from thusly.core.budget import Budget
from thusly.probability.compile.unit_propagation import Contradiction
from thusly.probability.infer.elimination_order import (
    EliminationStep,
    Order,
    by_degree,
    by_frontier,
)
from thusly.probability.infer.factor_graph import Conditional, FactorGraph, Gate

Factor = dict[int, Any]

# The product of two weights above this is still a float of full precision.
_SMALLEST = 1e-140
_ROWS_FOR_EACH_VARIABLE = 64
_EASY_ROWS = 20_000


class TooWide(Exception):
    """The tables would not fit. `width` is that of the best order by degree, when it is known."""

    width = 0.0
    suits_diagrams = False
    """Whether the width comes from gates, which diagrams may fold away, and not from choices."""


class _Underflow(Exception):
    """The signal that a product is too small for a float."""


class Bucket(NamedTuple):
    """The product of a step's factors and messages, and `message`, its sum down to `kept` bits."""

    step: EliminationStep
    kept: int
    table: Factor
    message: Factor


class Elimination:
    """The forward pass. Raises Contradiction if no world fits, and TooWide past `most_rows`."""

    def __init__(
        self,
        network: FactorGraph,
        order: Order,
        most_rows: int,
        budget: Budget,
        maximised: Container[int] = (),
    ) -> None:
        self._maximised = maximised
        self._network = network
        self._order = order
        self._budget = budget
        self._most_rows = most_rows + _ROWS_FOR_EACH_VARIABLE * len(network.sizes)
        if order.likely_rows > self._most_rows:
            raise TooWide
        self._place_variables()
        try:
            self._eliminate(float)
        except _Underflow:
            # Scaling would not do: two rows of one table can be further apart than floats reach.
            with _vast_range():
                self._eliminate(decimal.Decimal)

    def _place_variables(self) -> None:
        """Variables that never share a table may share bits, which keeps rows short."""
        sizes = self._network.sizes
        self.shifts = [0] * len(sizes)
        self.masks = [0] * len(sizes)
        for variable, others in self._order.placing:
            taken = sum([self.masks[other] for other in others])
            mask, shift = (1 << (sizes[variable] - 1).bit_length()) - 1, 0
            while taken & mask << shift:
                shift += 1
            self.shifts[variable], self.masks[variable] = shift, mask << shift

    def _eliminate(self, number: Callable[[float], Any]) -> None:
        masks, network = self.masks, self._network
        conditional = {each.variable for each in network.conditionals}
        self._rows_left = self._most_rows
        messages: dict[int | None, list[tuple[int, Factor]]] = {}
        self.buckets: list[Bucket] = []
        for turn, step in enumerate(self._order.steps):
            factors = messages.pop(turn, [])
            if (
                step.variable is not None
                and step.variable < len(network.priors)
                and step.variable not in conditional
            ):
                shift, weights = self.shifts[step.variable], network.priors[step.variable]
                prior = {value << shift: number(weight) for value, weight in enumerate(weights)}
                factors.append((masks[step.variable], prior))
            for factor in step.factors:
                scope = sum([masks[variable] for variable in factor.scope])
                if type(factor) is Conditional:
                    factors.append((scope, self._conditional_table(factor, number)))
                elif type(factor) is Gate:
                    factors.append((scope, self._gate_table(factor, number(1))))
            table = self._product(factors, watch=number is float)
            if not table:
                raise Contradiction
            kept = sum([masks[other] for other in step.others])
            message = (_maxed if step.variable in self._maximised else summed)(table, kept)
            messages.setdefault(step.parent, []).append((kept, message))
            self.buckets.append(Bucket(step, kept, table, message))
            self._rows_left -= len(table)
            # A frontier whose tables have grown this far has many more like them to come.
            if self._rows_left < len(table) * self._order.lookahead:
                raise TooWide
            self._budget.spend(len(table))

    def _gate_table(self, gate: Gate, one: Any) -> Factor:
        sizes = self._network.sizes
        holding, failing = [0], list[int]()
        for variable, values, inside in gate.inputs:
            if (len(holding) + len(failing)) * sizes[variable] > self._rows_left:
                raise TooWide
            shift = self.shifts[variable]
            yes = [v << shift for v in range(sizes[variable]) if (v in values) == inside]
            no = [v << shift for v in range(sizes[variable]) if (v in values) != inside]
            failing = [row | v for v in yes + no for row in failing]
            failing += [row | v for v in no for row in holding]
            holding = [row | v for v in yes for row in holding]
        if gate.output is not None:
            failing += [row | self.masks[gate.output] for row in holding]
        if len(failing) > _ROWS_FOR_EACH_VARIABLE:
            self._rows_left -= len(failing)
        return dict.fromkeys(failing, one)

    def _conditional_table(
        self, conditional: Conditional, number: Callable[[float], Any]
    ) -> Factor:
        sizes, shifts = self._network.sizes, self.shifts
        variable, parents, rows, otherwise = conditional
        if prod([sizes[parent] for parent in parents]) > self._rows_left:
            raise TooWide
        table: Factor = {}
        covered: set[int] = set()
        for inputs, weights in (*rows, ((), otherwise)) if otherwise else rows:
            allowed = {parent: [*range(sizes[parent])] for parent in parents}
            for parent, values, inside in inputs:
                allowed[parent] = [v for v in allowed[parent] if (v in values) == inside]
            cells = [0]
            for parent, each in allowed.items():
                cells = [cell | v << shifts[parent] for v in each for cell in cells]
            cells = [cell for cell in cells if cell not in covered]
            covered.update(cells)
            for value, weight in weights.items():
                own, chance = value << shifts[variable], number(weight)
                for cell in cells:
                    table[cell | own] = chance
        return table

    def _product(self, factors: list[tuple[int, Factor]], watch: bool) -> Factor:
        # Large and narrow tables first: the others then mostly filter and weigh their rows.
        factors.sort(key=lambda factor: -factor[0].bit_count())
        covered, table = factors[0]
        for mask, other in factors[1:]:
            if (
                watch
                and min(min(table.values(), default=1), min(other.values(), default=1)) < _SMALLEST
            ):
                raise _Underflow
            if mask & ~covered:
                table = self._join(table, other, mask & covered)
                covered |= mask
            else:
                table = {
                    row: weight * other[row & mask]
                    for row, weight in table.items()
                    if row & mask in other
                }
        return table

    def _join(self, left: Factor, right: Factor, shared: int) -> Factor:
        index: dict[int, list[tuple[int, Any]]] = {}
        for item in right.items():
            index.setdefault(item[0] & shared, []).append(item)
        if (
            len(left) * len(right) > self._rows_left
            and sum(len(index.get(row & shared, ())) for row in left) > self._rows_left
        ):
            raise TooWide
        return {
            row | other: weight * factor
            for row, weight in left.items()
            for other, factor in index.get(row & shared, ())
        }

    def conditional(self, bucket: Bucket) -> dict[int, float]:
        """For each row, its chance given the kept variables and the evidence."""
        message, kept = bucket.message, bucket.kept
        if type(next(iter(message.values()))) is float:
            return {row: weight / message[row & kept] for row, weight in bucket.table.items()}
        with _vast_range():
            return {row: float(w / message[row & kept]) for row, w in bucket.table.items()}

    def log_weight(self) -> float:
        """The logarithm of what is left when every variable is eliminated."""
        ends = [bucket.message[0] for bucket in self.buckets if bucket.step.parent is None]
        with _vast_range():
            return fsum(float(decimal.Decimal(each).ln()) for each in ends)

    def best_values(self) -> dict[int, int]:
        """The values of the maximised variables that give that weight."""
        values: dict[int, int] = {}
        for step, _, table, _ in reversed(self.buckets):
            if step.variable is not None and step.variable in self._maximised:
                given = sum([values[other] << self.shifts[other] for other in step.others])
                shift = self.shifts[step.variable]
                values[step.variable] = max(
                    range(self._network.sizes[step.variable]),
                    key=lambda value: table.get(given | value << shift, 0),
                )
        return values

    def marginals(self) -> dict[int, list[float]]:
        """The backward pass, which uses the buckets up: the chance of each variable's values."""
        found = {}
        beliefs: dict[int | None, Factor] = {None: {0: 1.0}}
        sums: dict[tuple[int | None, int], Factor] = {}
        while self.buckets:
            bucket = self.buckets.pop()
            variable, parent, kept = bucket.step.variable, bucket.step.parent, bucket.kept
            above = sums.get((parent, kept))
            if above is None:
                above = sums[parent, kept] = summed(beliefs[parent], kept)
            belief = beliefs[len(self.buckets)] = {
                row: chance * above[row & kept]
                for row, chance in self.conditional(bucket).items()
                if row & kept in above
            }
            self._budget.spend(0)
            if variable is None:
                continue
            chances = found[variable] = [0.0] * self._network.sizes[variable]
            for row, chance in summed(belief, self.masks[variable]).items():
                chances[row >> self.shifts[variable]] = chance
        return found


def eliminate(network: FactorGraph, most_rows: int, budget: Budget) -> Elimination:
    """The forward pass in whichever order fits."""
    order = by_degree(network, budget)
    tries = [(order, most_rows)]
    if order.rows > min(most_rows, _EASY_ROWS + 200 * len(network.sizes)):
        frontier = by_frontier(network)
        tries = [(frontier, most_rows // 16), (order, most_rows), (frontier, most_rows)]
    for each, rows in tries:
        with suppress(TooWide):
            return Elimination(network, each, rows, budget)
    wide = TooWide()
    wide.width, wide.suits_diagrams = (
        order.width,
        order.likely_rows <= most_rows and not network.conditionals,
    )
    raise wide


def summed(table: Factor, kept: int) -> Factor:
    """The table with every variable outside the bits `kept` summed out."""
    sums: Factor = {}
    for row, weight in table.items():
        row &= kept
        if row in sums:
            sums[row] += weight
        else:
            sums[row] = weight
    return sums


def _maxed(table: Factor, kept: int) -> Factor:
    """As `summed`, but with the greatest weight in place of the sum."""
    best: Factor = {}
    for row, weight in table.items():
        if weight > best.get(row & kept, 0):
            best[row & kept] = weight
    return best


def _vast_range() -> Any:
    context = decimal.Context(prec=19, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
    return decimal.localcontext(context)
