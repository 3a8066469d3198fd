"""Elimination orders: least degree, least fill, weighted least fill, and a moving frontier."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass
from math import inf, log2
from typing import Literal, NamedTuple

from thusly.core.budget import Budget
from thusly.probability.infer.factor_graph import Conditional, FactorGraph, Gate

_EASY_ROWS = 4_096
_WORTH_REFINING = 40
_HOPELESS_WIDTH = 60
_MOST_LIVE = 2_000
_LATER = 1 << 62


class EliminationStep(NamedTuple):
    """A bucket: `factors`, the prior of `variable` and the messages sent here, summed to `others`.

    The sum is a message to the step numbered `parent`. Each variable has one step of its own.
    """

    variable: int | None
    others: Collection[int]
    factors: Sequence[Gate | Conditional]
    parent: int | None


@dataclass(frozen=True, slots=True)
class Order:
    """An elimination order, and what it is expected to cost.

    `placing` lists each variable with all earlier ones that it shares a table with.
    `width` is the most yes-or-no variables' worth that one table spans, and `rows` bounds the
    size of all tables. Gates rule many rows out, so `likely_rows` counts the choices alone.
    """

    steps: list[EliminationStep]
    placing: list[tuple[int, Collection[int]]]
    width: float = inf
    rows: float = inf
    likely_rows: float = inf
    lookahead: int = 0
    """How many more tables as large as the last there must be room for."""


def by_degree(network: FactorGraph, budget: Budget, last: Container[int] = ()) -> Order:
    """Eliminate by least degree. If that is wide, least fill is worth its cost.

    The variables in `last` wait for all the others.
    """
    orders = [_greedy(network, budget, "degree", last)]
    if orders[0].width < _WORTH_REFINING and orders[0].rows > _EASY_ROWS + 500 * len(network.sizes):
        orders.append(_greedy(network, budget, "fill", last))
        if network.conditionals:
            orders.append(_greedy(network, budget, "weighted fill", last))
    return min(orders, key=lambda each: each.rows)


def _greedy(
    network: FactorGraph,
    budget: Budget,
    measure: Literal["degree", "fill", "weighted fill"],
    last: Container[int],
) -> Order:
    by_fill, sizes = measure != "degree", network.sizes
    linked = network.neighbours()
    bits = [log2(size) for size in network.sizes]
    choices = len(network.priors)

    def score(variable: int) -> int:
        return cost(variable) + (_LATER if variable in last else 0)

    def cost(variable: int) -> int:
        others = linked[variable]
        if not by_fill or len(others) > _HOPELESS_WIDTH:
            return len(others) ** 3
        if measure == "weighted fill":
            return sum([sizes[a] * sizes[b] for a in others for b in others - linked[a] if a < b])
        missing = sum([len(others - linked[other]) for other in others]) - len(others)
        return missing * _HOPELESS_WIDTH // 2 + len(others) if missing else 0

    scores = [score(variable) for variable in range(len(linked))]
    queue = sorted(zip(scores, range(len(linked)), strict=True))
    turns: dict[int, int] = {}
    width = rows = likely_rows = 0.0
    while queue:
        stated, variable = heapq.heappop(queue)
        if stated != scores[variable]:
            continue
        scores[variable] = -1
        others = linked[variable]
        spanned = bits[variable] + sum([bits[other] for other in others])
        width = max(width, spanned)
        if width > _HOPELESS_WIDTH:
            return Order([], [], width)
        rows += 2**spanned
        if spanned > 8:
            budget.spend(0)
            likely_rows += 2 ** sum([bits[n] for n in (variable, *others) if n < choices])
        turns[variable] = len(turns)
        for other in others:
            linked[other] |= others
            linked[other].discard(other)
            linked[other].discard(variable)
        for other in _rescored(linked, others) if by_fill else others:
            if scores[other] != (new := score(other)):
                scores[other] = new
                heapq.heappush(queue, (new, other))
    factors: list[list[Gate | Conditional]] = [[] for _ in turns]
    for factor in network.factors():
        factors[min(map(turns.__getitem__, factor.scope))].append(factor)
    steps = [
        EliminationStep(
            variable,
            linked[variable],
            factors[turn],
            min(map(turns.__getitem__, linked[variable]), default=None),
        )
        for variable, turn in turns.items()
    ]
    return Order(steps, [(n, linked[n]) for n in reversed(turns)], width, rows, likely_rows)


def _rescored(linked: list[set[int]], joined: set[int]) -> Iterable[int]:
    """The variables whose fill may have changed. A hub's neighbours are too many to visit."""
    around = set().union(*(linked[n] for n in joined if len(linked[n]) <= _HOPELESS_WIDTH))
    return joined | {n for n in around - joined if len(linked[n] & joined) > 1}


def by_frontier(network: FactorGraph) -> Order:
    """One table that moves from inputs to outputs, and holds only rows that some world gives.

    However many variables it spans, it stays small where they exclude each other, as the states
    of a Markov chain or the results of a count do. A gate adds no rows, so each goes in at once.
    """
    if network.conditionals:
        return Order([], [])
    readers: dict[int, list[int]] = {}
    for number, gate in enumerate(network.gates):
        for each in gate.inputs:
            readers.setdefault(each.variable, []).append(number)
    missing = [len(gate.inputs) for gate in network.gates]
    unread = Counter({variable: len(gates) for variable, gates in readers.items()})
    live: set[int] = set()
    steps: list[EliminationStep] = []
    placing: list[tuple[int, Collection[int]]] = []
    for choice in [variable for variable in readers if variable < len(network.priors)]:
        ready: list[tuple[int | None, list[Gate]]] = [(choice, [])]
        while ready:
            variable, gates = ready.pop()
            if variable is not None:
                placing.append((variable, steps[-1].others if steps else ()))
                live.update([variable] if unread[variable] else [])
                for number in readers.get(variable, ()):
                    missing[number] -= 1
                    if not missing[number]:
                        ready.append((network.gates[number].output, [network.gates[number]]))
            for each in gates[0].inputs if gates else ():
                unread[each.variable] -= 1
                if not unread[each.variable]:
                    live.remove(each.variable)
            if len(live) > _MOST_LIVE:
                return Order([], [])
            steps.append(
                EliminationStep(variable, tuple(live), gates, len(steps) + 1 if live else None)
            )
    return Order(steps, placing, likely_rows=0, lookahead=24)
