"""The most probable explanation, by variable elimination with max in place of sum (Dechter, 1999).

A world is told apart by which heads of chances hold in it. Whatever those leave open, such as
which of two causes gave one effect, is summed out first, as in marginal MAP.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from thusly.core import limits
from thusly.core.budget import Budget
from thusly.probability.compile.circuit import Circuit
from thusly.probability.compile.simplify import Model
from thusly.probability.ground.program import TRUE
from thusly.probability.infer.elimination_order import by_degree
from thusly.probability.infer.factor_graph import FactorGraph
from thusly.probability.infer.variable_elimination import Elimination, TooWide, eliminate


def most_probable_world(model: Model, budget: Budget) -> tuple[list[str], float]:
    """The queries that hold in it, and the logarithm of its probability given the evidence."""
    heads = {abs(literal) for literal in model.queries.values()} - {TRUE}
    constraints = set(model.constraints)
    holds, log_chance = {TRUE: True}, 0.0
    for group in model.circuit.independent(sorted(constraints | heads)):
        observed = [literal for literal in group if literal in constraints]
        wanted = [literal for literal in group if literal in heads]
        found, gain = _best(model.circuit, observed, wanted, budget)
        holds |= found
        log_chance += gain
    world = [goal for goal, n in model.queries.items() if holds[abs(n)] == (n > 0)]
    return world, min(log_chance, 0.0)


def _best(
    circuit: Circuit, constraints: Sequence[int], heads: Sequence[int], budget: Budget
) -> tuple[dict[int, bool], float]:
    most_rows = limits.ODDS_TABLE.value
    network = FactorGraph(circuit, constraints, heads)
    maximised = _settled_by(network, heads)
    order = by_degree(network, budget, last=maximised)
    try:
        elimination = Elimination(network, order, most_rows, budget, maximised)
    except TooWide as wide:
        wide.width = order.width
        raise
    log_chance = elimination.log_weight()
    if constraints:
        log_chance -= eliminate(FactorGraph(circuit, constraints), most_rows, budget).log_weight()
    values = elimination.best_values()
    inputs = {node: network.inputs[node] for node in heads}
    return {node: values[each.variable] in each.values for node, each in inputs.items()}, log_chance


def _settled_by(network: FactorGraph, heads: Sequence[int]) -> Collection[int]:
    """Variables that stand one to one for the heads' truth, and the gates that follow from them."""
    tests: dict[int, list[int]] = {}
    for node in heads:
        tests.setdefault(network.inputs[node].variable, []).append(node)
    settled = set()
    for variable, nodes in tests.items():
        cases = {
            frozenset(node for node in nodes if value in network.inputs[node].values)
            for value in range(network.sizes[variable])
        }
        if len(cases) == network.sizes[variable]:
            settled.add(variable)
        else:
            for node in nodes:
                network.inputs[node] = network.add_gate([network.inputs[node]])
                settled.add(network.inputs[node].variable)
    for gate in network.gates:
        if gate.output is not None and all(each.variable in settled for each in gate.inputs):
            settled.add(gate.output)
    return settled
