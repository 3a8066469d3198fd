"""Monte Carlo estimates, for models too wide to count."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt
from random import Random
from statistics import median

from thusly.core.budget import Budget
from thusly.probability.compile.circuit import Circuit
from thusly.probability.compile.simplify import Model
from thusly.probability.ground.program import TRUE
from thusly.probability.infer.bit_parallel import Lanes, passing
from thusly.probability.infer.elimination_order import by_degree
from thusly.probability.infer.factor_graph import FactorGraph
from thusly.probability.infer.smc import ISLANDS, Particles, islands
from thusly.probability.infer.variable_elimination import Elimination
from thusly.results.odds import Odds

_FEWEST_LANES = 200 * ISLANDS
_MOST_LANES = 2_000 * ISLANDS
_NARROW_ROWS = 20_000
# The two-sided 95% points of the normal distribution, and of Student's for ISLANDS values.
_NORMAL, _STUDENT = 1.96, 2.093


def estimate(model: Model, samples: int, seed: int, budget: Budget) -> Odds:
    """Raises Contradiction if a part that is narrow enough to count has no world."""
    circuit = model.circuit
    nodes = circuit.cone([*model.constraints, *model.queries.values()])
    tests = circuit.tests_by_variable(nodes)
    narrow, wide = [], []
    for part in circuit.independent(model.constraints):
        network = FactorGraph(circuit, part)
        order = by_degree(network, budget)
        if order.rows <= _NARROW_ROWS + 32 * len(network.sizes):
            narrow.append((network, Elimination(network, order, _NARROW_ROWS * 8, budget)))
        else:
            wide.append(part)
    random = Random(seed)
    # How often each query held on each island. The first counts the island's worlds.
    hits = {literal: [0] * ISLANDS for literal in (TRUE, *model.queries.values())}
    for done in range(0, samples, _MOST_LANES):
        counted = min(_MOST_LANES, samples - done)
        lanes = Lanes(max(_FEWEST_LANES, counted + -counted % ISLANDS), random)
        holding = {TRUE: lanes.all}
        for network, elimination in narrow:
            for variable, dealt in _draw_exactly(circuit, network, elimination, lanes).items():
                holding |= passing(circuit, tests[variable], dealt)
            budget.spend(len(network.sizes))
        for part in wide:
            holding |= Particles(circuit, part, tests, lanes, budget).holding
        for node in nodes:
            budget.spend()
            if node in circuit.gates:
                holding[node] = lanes.conjunction(circuit.gates[node], holding)
            elif node not in holding:
                variable = circuit.tests[node].variable
                dealt = lanes.draw(circuit, variable, holding)
                holding |= passing(circuit, tests[variable], dealt)
        shares = [island & (1 << counted) - 1 for island in islands(lanes)]
        for literal, counts in hits.items():
            held = lanes.conjunction([literal], holding)
            for island, share in enumerate(shares):
                counts[island] += (held & share).bit_count()
    intervals = _intervals(hits, independent=not wide)
    return Odds(
        {goal: sum(hits[literal]) / samples for goal, literal in model.queries.items()},
        {goal: intervals[literal] for goal, literal in model.queries.items()},
        samples,
        seed,
    )


def _draw_exactly(
    circuit: Circuit, network: FactorGraph, elimination: Elimination, lanes: Lanes
) -> dict[int, dict[int, int]]:
    """The lanes of each value of each choice, drawn from the tables, last eliminated first."""
    masks, shifts = elimination.masks, elimination.shifts
    drawn: dict[int, dict[int, int]] = {}
    for bucket in reversed(elimination.buckets):
        variable = bucket.step.variable
        assert variable is not None
        cases: dict[int, dict[int, float]] = {}
        for row, chance in elimination.conditional(bucket).items():
            value = (row & masks[variable]) >> shifts[variable]
            cases.setdefault(row & bucket.kept, {})[value] = chance
        drawn[variable] = dict.fromkeys(range(network.sizes[variable]), 0)
        for row, weights in cases.items():
            among = lanes.all
            for other in bucket.step.others:
                among &= drawn[other][(row & masks[other]) >> shifts[other]]
            for value, share in lanes.deal(weights, among).items():
                drawn[variable][value] |= share
    dealt: dict[int, dict[int, int]] = {}
    for variable, (choice, classes) in enumerate(network.classes.items()):
        dealt[choice] = {}
        for values, among in zip(classes, drawn[variable].values(), strict=True):
            dealt[choice] |= lanes.deal({v: circuit.domains[choice][v] for v in values}, among)
    return dealt


def _intervals(hits: dict[int, list[int]], independent: bool) -> dict[int, tuple[float, float]]:
    samples = sum(hits[TRUE])
    worth = {
        literal: samples if independent else _worth(counts, hits[TRUE])
        for literal, counts in hits.items()
        if 0 < sum(counts) < samples
    }
    # Islands that never or always saw a query hold cannot disagree about it.
    usual = median(worth.values()) if worth else samples if independent else min(samples, ISLANDS)
    reach = _NORMAL if independent else _STUDENT
    intervals = {
        literal: _wilson(sum(counts) / samples, worth.get(literal, usual), reach)
        for literal, counts in hits.items()
    }
    return intervals | {TRUE: (1.0, 1.0), -TRUE: (0.0, 0.0)}


def _worth(counts: Sequence[int], sizes: Sequence[int]) -> float:
    """How many independent samples would vary as much as these islands do."""
    samples = sum(sizes)
    mean = sum(counts) / samples
    spread = sum((count - mean * size) ** 2 for count, size in zip(counts, sizes, strict=True))
    variance = spread / samples**2 * ISLANDS / (ISLANDS - 1)
    return min(samples, mean * (1 - mean) / variance) if variance else samples


def _wilson(mean: float, samples: float, reach: float) -> tuple[float, float]:
    pull = reach**2 / samples
    centre = (mean + pull / 2) / (1 + pull)
    half = sqrt(pull * (mean * (1 - mean) + pull / 4)) / (1 + pull)
    return max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half))
