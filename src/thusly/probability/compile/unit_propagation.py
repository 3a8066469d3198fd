"""What the evidence forces, without search: unit propagation on a circuit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from thusly.probability.compile.circuit import Circuit
from thusly.probability.ground.program import FALSE, TRUE


class Contradiction(Exception):
    """The evidence holds in no world."""


class UnitPropagation:
    """The consequences of some literals.

    `known` gives TRUE or FALSE for each decided node, and `left` the values not ruled out.
    Only what the evidence depends on is visited. A variable that `left` lacks has all its values.
    """

    def __init__(self, circuit: Circuit, evidence: Sequence[int]) -> None:
        self.known = {TRUE: TRUE}
        self.left: dict[int, set[int]] = {}
        self._circuit = circuit
        self._readers: dict[int, list[int]] = {}
        # For each gate, how many inputs are not known to hold; for each test, its values left.
        self._open: dict[int, int] = {}
        self._tests_of: dict[tuple[int, int], list[int]] = {}
        for node in circuit.cone(evidence):
            if node in circuit.gates:
                self._open[node] = len(circuit.gates[node])
                for literal in circuit.gates[node]:
                    self._readers.setdefault(literal, []).append(node)
            else:
                variable, values = circuit.tests[node]
                self._open[node] = len(values)
                for value in values:
                    self._tests_of.setdefault((variable, value), []).append(node)
        self._pending = list(evidence)
        while self._pending:
            self._assume(self._pending.pop())

    def _assume(self, literal: int) -> None:
        node, truth = (literal, TRUE) if literal > 0 else (-literal, FALSE)
        if node in self.known:
            if self.known[node] != truth:
                raise Contradiction
            return
        self.known[node] = truth
        if node not in self._circuit.gates:
            self._restrict(*self._circuit.tests[node], inside=literal > 0)
        elif literal > 0:
            self._pending += self._circuit.gates[node]
        elif self._open[node] <= 1:
            self._refute_last_input(node)
        for gate in self._readers.get(-literal, ()):
            self._pending.append(-gate)
        for gate in self._readers.get(literal, ()):
            self._open[gate] -= 1
            if self._open[gate] == 0:
                self._pending.append(gate)
            elif self._open[gate] == 1 and self.known.get(gate) == FALSE:
                self._refute_last_input(gate)

    def _refute_last_input(self, gate: int) -> None:
        for literal in self._circuit.gates[gate]:
            if self.known.get(abs(literal)) != (TRUE if literal > 0 else FALSE):
                self._pending.append(-literal)

    def _restrict(self, variable: int, values: frozenset[int], inside: bool) -> None:
        left = self.left.get(variable)
        if left is None:
            left = self.left[variable] = set(self._circuit.domains[variable])
        lost = left - values if inside else left & values
        if not lost:
            return
        left -= lost
        if not left:
            raise Contradiction
        for node in self._tests(variable, lost):
            self._open[node] -= 1
            if self._open[node] == 0:
                self._pending.append(-node)
        if len(left) == 1:
            self._pending += self._tests(variable, left)

    def _tests(self, variable: int, values: Iterable[int]) -> list[int]:
        return [node for value in values for node in self._tests_of.get((variable, value), ())]
