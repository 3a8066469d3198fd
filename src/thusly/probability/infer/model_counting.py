"""Weighted model counting: the exact probability of every query."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from math import fsum

from thusly.core import limits
from thusly.core.budget import Budget
from thusly.probability.compile.circuit import Circuit
from thusly.probability.compile.simplify import Model
from thusly.probability.ground.program import TRUE
from thusly.probability.infer.factor_graph import FactorGraph
from thusly.probability.infer.variable_elimination import TooWide, eliminate

Masses = tuple[float, float]
"""The chances that a node holds and that it fails, as 1 - p would lose a small one's digits."""

_MOST_SOURCES = 64


def count(model: Model, budget: Budget) -> dict[str, float]:
    """Raises Contradiction if no world fits the evidence, and TooWide if the tables would not fit.

    A query joins the tables only where its inputs depend on each other, so that asking
    about two parts at once does not tie them together.
    """
    circuit = model.circuit
    part_of = {
        variable: ("part", number)
        for number, part in enumerate(circuit.independent(model.constraints), 1)
        for variable in circuit.tests_by_variable(circuit.cone(part))
    }
    nodes, joint = _needed(model, part_of)
    counter = _Counter(circuit, circuit.tests_by_variable(nodes).keys() & part_of.keys(), budget)
    constraints = set(model.constraints)
    for group in circuit.independent([*model.constraints, *(joint - constraints)]):
        counter.count_group(
            [literal for literal in group if literal in constraints],
            [literal for literal in group if literal in joint],
        )
    splits = counter.splits
    for node in nodes:
        if node in circuit.tests:
            splits[node] = counter.split_of_test(node)
        elif node not in joint:
            holds, fails = 1.0, 0.0
            for literal in circuit.gates[node]:
                yes, no = splits[literal] if literal > 0 else splits[-literal][::-1]
                holds, fails = holds * yes, fails + holds * no
            splits[node] = (holds, fails)
    odds = {}
    for goal, literal in model.queries.items():
        yes, no = splits[literal] if literal > 0 else splits[-literal][::-1]
        odds[goal] = min(yes, 1.0) if no else 1.0
    return odds


def _needed(model: Model, part_of: Mapping[int, Hashable]) -> tuple[list[int], set[int]]:
    """The nodes whose chances the queries need, and those among them with dependent inputs."""
    circuit = model.circuit
    # What each node depends on: parts, and variables outside them. Empty when too many to list.
    sources: dict[int, tuple[Hashable, ...]] = {}
    dependent = set()
    for node in circuit.cone(model.queries.values()):
        if node in circuit.tests:
            variable = circuit.tests[node].variable
            sources[node] = (part_of.get(variable, variable),)
            if variable in circuit.tables:
                sources[node] = ()
                dependent.add(node)
            continue
        below = [sources[abs(literal)] for literal in circuit.gates[node]]
        union = set().union(*below)
        listed = all(below)
        if not listed or len(union) < sum(map(len, below)):
            dependent.add(node)
        sources[node] = tuple(union) if listed and len(union) <= _MOST_SOURCES else ()
    nodes = circuit.cone(model.queries.values(), dependent)
    roots = [*model.queries.values(), *(n for node in nodes for n in circuit.gates.get(node, ()))]
    return nodes, dependent.intersection(map(abs, roots))


class _Counter:
    """Counts one group after another. `asked` are variables that both queries and evidence test."""

    def __init__(self, circuit: Circuit, asked: set[int], budget: Budget) -> None:
        self._asked = asked
        self.splits: dict[int, Masses] = {TRUE: (1.0, 0.0)}
        self._circuit = circuit
        self._budget = budget
        self._posteriors = dict(circuit.domains)
        self._most_rows = limits.ODDS_TABLE.value

    def count_group(self, constraints: Sequence[int], wanted: Sequence[int]) -> None:
        try:
            self._count_by_tables(constraints, wanted)
        except TooWide as wide:
            from thusly.probability.infer import sdd

            if not wide.suits_diagrams or not sdd.is_installed():
                raise
            network = FactorGraph(self._circuit, constraints, wanted)
            variables = [network.inputs[node].variable for node in wanted]
            variables += [n for n, choice in enumerate(network.classes) if choice in self._asked]
            marginals = sdd.marginals(network, variables, self._most_rows, self._budget)
            if marginals is None:
                raise
            self._note(network, wanted, marginals)

    def _count_by_tables(self, constraints: Sequence[int], wanted: Sequence[int]) -> None:
        """Queries can be too wide together and narrow alone, but alone each costs a pass."""
        most_rows = self._most_rows
        if len(wanted) < 2:
            self._count(constraints, wanted, most_rows)
            return
        with suppress(TooWide):
            self._count(constraints, wanted, most_rows // 8)
            return
        # The tests of one variable cost no more together than alone.
        tests = self._circuit.tests_by_variable(wanted)
        gates = [[node] for node in wanted if node in self._circuit.gates]
        last, *others = sorted([*tests.values(), *gates], reverse=True)
        if self._count(constraints, last, most_rows) * (len(others) + 1) > most_rows or tests:
            with suppress(TooWide):
                self._count(constraints, wanted, most_rows)
                return
        for nodes in others:
            self._count(constraints, nodes, most_rows)

    def _count(self, constraints: Sequence[int], wanted: Sequence[int], most_rows: int) -> int:
        """Note the marginals, and give the number of rows that they took."""
        network = FactorGraph(self._circuit, constraints, wanted)
        elimination = eliminate(network, most_rows, self._budget)
        rows = sum([len(bucket.table) for bucket in elimination.buckets])
        self._note(network, wanted, elimination.marginals())
        return rows

    def _note(
        self, network: FactorGraph, wanted: Sequence[int], marginals: dict[int, list[float]]
    ) -> None:
        for node in wanted:
            variable, values, _ = network.inputs[node]
            chances = list(enumerate(marginals[variable]))
            holds = fsum([chance for value, chance in chances if value in values])
            self.splits[node] = (holds, fsum([p for value, p in chances if value not in values]))
        for variable, (choice, classes) in enumerate(network.classes.items()):
            if choice not in self._asked or choice in self._circuit.tables:
                continue
            prior = self._circuit.domains[choice]
            shares = zip(classes, marginals[variable], network.priors[variable], strict=True)
            self._posteriors[choice] = {
                value: chance * (prior[value] / total)
                for values, chance, total in shares
                for value in values
            }

    def split_of_test(self, node: int) -> Masses:
        variable, values = self._circuit.tests[node]
        posterior = self._posteriors[variable]
        holds = fsum([posterior[value] for value in values])
        if holds < 0.5:
            return holds, 1.0 - holds
        return holds, fsum([posterior[value] for value in posterior.keys() - values])
