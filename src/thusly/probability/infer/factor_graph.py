"""A factor graph: a piece of a circuit as small factors over numbered variables."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from math import fsum, prod
from typing import NamedTuple

from thusly.probability.compile.circuit import NO_HEAD, Circuit

_MOST_GATE_ROWS = 16


class GateInput(NamedTuple):
    """A literal of a gate.

    Holds when the variable's value is among `values`, or with `inside` false when it is not.
    """

    variable: int
    values: Container[int]
    inside: bool


class Gate(NamedTuple):
    """An AND gate. `output` is 1 when all inputs hold. With no output, they must not all hold."""

    inputs: Sequence[GateInput]
    output: int | None

    @property
    def scope(self) -> list[int]:
        variables = [each.variable for each in self.inputs]
        return variables if self.output is None else [*variables, self.output]


class Conditional(NamedTuple):
    """The conditional table of `variable`. Where no row's inputs all hold, it is `otherwise`."""

    variable: int
    parents: Sequence[int]
    rows: Sequence[tuple[Sequence[GateInput], Mapping[int, float]]]
    otherwise: Mapping[int, float]

    @property
    def scope(self) -> list[int]:
        return [*self.parents, self.variable]


class FactorGraph:
    """Gates and conditional tables over variables, of which `i` has `sizes[i]` values.

    The first variables are those of the circuit, and have `priors`, all 1 for a conditional one.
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
                self.inputs[node] = self.add_gate(self._narrowed(circuit.gates[node]))
        self.gates += [Gate(self._narrowed(literals), None) for literals in forbidden]
        self.conditionals = [
            self._conditional(circuit, choice, variable)
            for variable, choice in enumerate(self.classes)
            if choice in circuit.tables
        ]

    def _conditional(self, circuit: Circuit, choice: int, variable: int) -> Conditional:
        place = {values[0]: at for at, values in enumerate(self.classes[choice])}
        rows = [
            ([*map(self._input, guard)], {place[value]: weights[value] for value in weights})
            for guard, weights in circuit.tables[choice]
        ]
        parents = {self.inputs[node].variable for node in circuit.parents[choice]}
        otherwise = {place[NO_HEAD]: 1.0} if NO_HEAD in place else {}
        return Conditional(variable, sorted(parents), rows, otherwise)

    def _input(self, literal: int) -> GateInput:
        return self.inputs[literal] if literal > 0 else _negated(self.inputs[-literal])

    def _add_choice(self, circuit: Circuit, choice: int, tests: list[int]) -> None:
        classes = list(circuit.classes(choice, tests).items())
        if choice in circuit.tables:
            # Its values have no chances of their own by which to share a class out again.
            classes = [(passed, [value]) for passed, values in classes for value in values]
        domain = circuit.domains[choice]
        passing: dict[int, set[int]] = {node: set() for node in tests}
        for value, (passed, _) in enumerate(classes):
            for node in passed:
                passing[node].add(value)
        for node in tests:
            self.inputs[node] = GateInput(len(self.sizes), passing[node], True)
        self.sizes.append(len(classes))
        self.priors.append([fsum(map(domain.__getitem__, each)) for _, each in classes])
        self.classes[choice] = [each for _, each in classes]

    def add_gate(self, inputs: Sequence[GateInput]) -> GateInput:
        output = len(self.sizes)
        self.sizes.append(2)
        self.gates.append(Gate(inputs, output))
        return GateInput(output, (1,), True)

    def _narrowed(self, literals: Sequence[int]) -> list[GateInput]:
        """The inputs of a conjunction. A long one becomes a chain, whose tables stay small."""
        inputs = [*map(self._input, literals)]
        if len(inputs) <= 2 or (
            len(inputs) <= 4
            and prod(self.sizes[each.variable] for each in inputs) <= _MOST_GATE_ROWS
        ):
            return inputs
        chain = inputs[0]
        for following in inputs[1:-1]:
            chain = self.add_gate([chain, following])
        return [chain, inputs[-1]]

    def factors(self) -> list[Gate | Conditional]:
        return [*self.gates, *self.conditionals]

    def neighbours(self) -> list[set[int]]:
        linked: list[set[int]] = [set() for _ in self.sizes]
        for factor in self.factors():
            scope = factor.scope
            for variable in scope:
                linked[variable].update(scope)
        for variable, others in enumerate(linked):
            others.discard(variable)
        return linked


def _negated(positive: GateInput) -> GateInput:
    return GateInput(positive.variable, positive.values, False)
