"""A circuit: acyclic formulas over variables with many values. Equal formulas share a node."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from thusly.probability.ground.program import FALSE, TRUE


class Indicator(NamedTuple):
    """An indicator node, which holds when `variable` takes one of `values`."""

    variable: int
    values: frozenset[int]


class ConditionalRow(NamedTuple):
    """A row of a conditional table: each value's chance when the literals of `guard` all hold."""

    guard: tuple[int, ...]
    weights: Mapping[int, float]


NO_HEAD = 0
"""The value of a conditional variable when none of its rows is in force."""


class Circuit:
    """A Boolean circuit over random variables.

    Each node is a test or a gate, the conjunction of literals with smaller numbers.

    `domains` gives each variable's possible values with their chances, all above zero. Variables
    are independent, but for the conditional ones in `tables`. Those take their chances from the one
    row whose guard holds, and `parents` has the nodes that their guards read.
    """

    def __init__(self) -> None:
        self.domains: dict[int, dict[int, float]] = {}
        self.tests: dict[int, Indicator] = {}
        self.gates: dict[int, tuple[int, ...]] = {}
        self.tables: dict[int, Sequence[ConditionalRow]] = {}
        self.parents: dict[int, Sequence[int]] = {}
        self._nodes: dict[Indicator | tuple[int, ...], int] = {}

    def add_table(self, values: Iterable[int], rows: Sequence[ConditionalRow]) -> int:
        """A new conditional variable. Those are numbered below zero, apart from the choices."""
        variable = -1 - len(self.tables)
        self.domains[variable] = dict.fromkeys(values, 1.0)
        self.tables[variable] = rows
        self.parents[variable] = sorted({abs(literal) for row in rows for literal in row.guard})
        return variable

    def test(self, variable: int, values: frozenset[int]) -> int:
        """The literal for `variable` being among `values`, which are all in its domain."""
        domain = self.domains[variable]
        if not values:
            return FALSE
        if len(values) == len(domain):
            return TRUE
        sign = 1
        # Of a test and its opposite, only the one with fewer values gets a node.
        excess = 2 * len(values) - len(domain)
        if excess > 0 or (excess == 0 and next(iter(domain)) not in values):
            sign, values = -1, frozenset(domain.keys() - values)
        test = Indicator(variable, values)
        node = self._nodes.get(test)
        if node is None:
            node = self._nodes[test] = len(self._nodes) + 2
            self.tests[node] = test
        return sign * node

    def all_of(self, literals: Iterable[int]) -> int:
        parts = set(literals)
        parts.discard(TRUE)
        if len(parts) > 1:
            if FALSE in parts:
                return FALSE
            tests = self.tests
            tested: dict[int, int] = {}
            for literal in parts:
                if -literal in parts:
                    return FALSE
                test = tests.get(abs(literal))
                if test is not None and tested.setdefault(test[0], literal) != literal:
                    return self.all_of(self._one_test_each(parts))
        if len(parts) < 2:
            return parts.pop() if parts else TRUE
        gate = tuple(sorted(parts, key=abs))
        node = self._nodes.get(gate)
        if node is None:
            node = self._nodes[gate] = len(self._nodes) + 2
            self.gates[node] = gate
        return node

    def any_of(self, literals: Iterable[int]) -> int:
        return -self.all_of([-literal for literal in literals])

    def _one_test_each(self, parts: Iterable[int]) -> list[int]:
        """The same conjunction, with the tests of each variable merged."""
        merged = []
        among: dict[int, frozenset[int]] = {}
        outside: dict[int, set[int]] = {}
        for literal in parts:
            if abs(literal) not in self.tests:
                merged.append(literal)
                continue
            variable, values = self.tests[abs(literal)]
            excluded = outside.setdefault(variable, set())
            if literal < 0:
                excluded |= values
            else:
                among[variable] = among.get(variable, values) & values
        for variable, excluded in outside.items():
            if variable in among:
                merged.append(self.test(variable, among[variable] - excluded))
            else:
                merged.append(-self.test(variable, frozenset(excluded)))
        return merged

    def cone(self, literals: Iterable[int], known: Container[int] = ()) -> list[int]:
        """The nodes that the literals depend on, inputs first, without entering `known` ones."""
        gates, parents = self.gates, self.parents
        found = {TRUE}
        stack = list(literals)
        while stack:
            node = abs(stack.pop())
            if node not in found and node not in known:
                found.add(node)
                if node in gates:
                    stack += gates[node]
                elif parents:
                    stack += parents.get(self.tests[node].variable, ())
        return sorted(found)[1:]

    def independent(self, literals: Sequence[int]) -> list[list[int]]:
        """The literals, none of them constant, in groups that share no variable."""
        leader: dict[int, int] = {}

        def find(node: int) -> int:
            while leader[node] != node:
                leader[node] = leader[leader[node]]
                node = leader[node]
            return node

        first_test: dict[int, int] = {}
        for node in self.cone(literals):
            if node in self.tests:
                variable = self.tests[node].variable
                leader[node] = first_test.setdefault(variable, node)
                for parent in self.parents.get(variable, ()) if leader[node] == node else ():
                    leader[find(parent)] = node
            else:
                leader[node] = node
                for literal in self.gates[node]:
                    leader[find(abs(literal))] = node
        groups: dict[int, list[int]] = {}
        for literal in literals:
            groups.setdefault(find(abs(literal)), []).append(literal)
        return list(groups.values())

    def classes(self, variable: int, tests: Sequence[int]) -> dict[tuple[int, ...], list[int]]:
        """The variable's values, grouped by which of these test nodes they pass."""
        passed: dict[int, list[int]] = {value: [] for value in self.domains[variable]}
        for node in tests:
            for value in self.tests[node].values:
                passed[value].append(node)
        groups: dict[tuple[int, ...], list[int]] = {}
        for value, nodes in passed.items():
            groups.setdefault(tuple(nodes), []).append(value)
        return groups

    def tests_by_variable(self, nodes: Iterable[int]) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for node in nodes:
            if node in self.tests:
                found.setdefault(self.tests[node].variable, []).append(node)
        return found


def through(mapping: dict[int, int], literal: int) -> int:
    """A literal's image under a mapping from nodes to literals."""
    return mapping[literal] if literal > 0 else -mapping[-literal]
