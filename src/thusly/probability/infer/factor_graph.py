"""A piece of a circuit as small factors over numbered variables."""

from __future__ import annotations

from collections.abc import Container, Sequence
from math import fsum, prod
from typing import NamedTuple

from thusly.probability.compile.circuit import Circuit

_MOST_GATE_ROWS = 16


class GateInput(NamedTuple):
    """Holds when the variable's value is among `values`, or with `inside` false when it is not."""

    variable: int
    values: Container[int]
    inside: bool


class Gate(NamedTuple):
    """`output` is 1 when all inputs hold. With no output, they must not all hold."""

    inputs: Sequence[GateInput]
    output: int | None

    @property
    def scope(self) -> list[int]:
        variables = [each.variable for each in self.inputs]
        return variables if self.output is None else [*variables, self.output]


class FactorGraph:
    """Variable `i` has `sizes[i]` values. The first variables are choices, and have `priors`.

    Values of a choice that no test here tells apart count as one: `classes` says which.
    """

    def __init__(
        self, circuit: Circuit, constraints: Sequence[int], wanted: Sequence[int] = ()
    ) -> None:
        self.sizes: list[int] = []
        self.priors: list[list[float]] = []
        self.classes: dict[int, list[list[int]]] = {}
        self.gates: list[Gate] = []
        self.inputs: dict[int, GateInput] = {}
        forbidden = [circuit.gates.get(-literal, (-literal,)) for literal in constraints]
        nodes = circuit.cone([*wanted, *(literal for each in forbidden for literal in each)])
        for choice, tests in circuit.tests_by_variable(nodes).items():
            self._add_choice(circuit, choice, tests)
        for node in nodes:
            if node in circuit.gates:
                self.inputs[node] = self._add_gate(self._narrowed(circuit.gates[node]))
        self.gates += [Gate(self._narrowed(literals), None) for literals in forbidden]

    def _add_choice(self, circuit: Circuit, choice: int, tests: list[int]) -> None:
        classes = circuit.classes(choice, tests)
        domain = circuit.domains[choice]
        passing: dict[int, set[int]] = {node: set() for node in tests}
        for value, passed in enumerate(classes):
            for node in passed:
                passing[node].add(value)
        for node in tests:
            self.inputs[node] = GateInput(len(self.sizes), passing[node], True)
        self.sizes.append(len(classes))
        self.priors.append([fsum(map(domain.__getitem__, each)) for each in classes.values()])
        self.classes[choice] = list(classes.values())

    def _add_gate(self, inputs: Sequence[GateInput]) -> GateInput:
        output = len(self.sizes)
        self.sizes.append(2)
        self.gates.append(Gate(inputs, output))
        return GateInput(output, (1,), True)

    def _narrowed(self, literals: Sequence[int]) -> list[GateInput]:
        """The inputs of a conjunction. A long one becomes a chain, whose tables stay small."""
        inputs = [self.inputs[n] if n > 0 else _negated(self.inputs[-n]) for n in literals]
        if len(inputs) <= 2 or (
            len(inputs) <= 4
            and prod(self.sizes[each.variable] for each in inputs) <= _MOST_GATE_ROWS
        ):
            return inputs
        chain = inputs[0]
        for following in inputs[1:-1]:
            chain = self._add_gate([chain, following])
        return [chain, inputs[-1]]

    def neighbours(self) -> list[set[int]]:
        linked: list[set[int]] = [set() for _ in self.sizes]
        for gate in self.gates:
            scope = gate.scope
            for variable in scope:
                linked[variable].update(scope)
        for variable, others in enumerate(linked):
            others.discard(variable)
        return linked


def _negated(positive: GateInput) -> GateInput:
    return GateInput(positive.variable, positive.values, False)
