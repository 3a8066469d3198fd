"""Evidence propagation: what the evidence forces is put into the circuit, and the rest is kept."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import fsum

from thusly.probability.compile.circuit import Circuit, ConditionalRow, through
from thusly.probability.compile.unit_propagation import Contradiction, UnitPropagation
from thusly.probability.ground.program import FALSE, TRUE


@dataclass(frozen=True, slots=True)
class Model:
    """A circuit with its queries. The worlds that fit the evidence are those
    where every constraint holds."""

    circuit: Circuit
    constraints: tuple[int, ...]
    queries: Mapping[str, int]

    def __str__(self) -> str:
        circuit = self.circuit
        nodes = circuit.cone([*self.constraints, *self.queries.values()])
        lines = []
        for variable, tests in circuit.tests_by_variable(nodes).items():
            domain = circuit.domains[variable]
            values = (f"{weight:.8g}::v{variable}({i})" for i, weight in domain.items())
            lines.append("; ".join(values) + ".")
            for node in tests:
                cases = (f"v{variable}({i})" for i in sorted(circuit.tests[node].values))
                lines.append(f"n{node} :- {'; '.join(cases)}.")
        for node in nodes:
            if node in circuit.gates:
                lines.append(f"n{node} :- {', '.join(map(_spell, circuit.gates[node]))}.")
        for number, part in enumerate(circuit.independent(self.constraints), 1):
            lines += [f"evidence({_spell(literal)}).  % part {number}" for literal in part]
        lines += [f"query({_spell(literal)}).  % {goal}" for goal, literal in self.queries.items()]
        return "\n".join(lines)


def _spell(literal: int) -> str:
    if abs(literal) == TRUE:
        return "true" if literal > 0 else "fail"
    return f"n{literal}" if literal > 0 else f"\\+n{-literal}"


def simplify(circuit: Circuit, evidence: Sequence[int], queries: Mapping[str, int]) -> Model:
    """Raises Contradiction if the evidence plainly cannot hold."""
    if not evidence:
        return Model(circuit, (), queries)
    forced = UnitPropagation(circuit, evidence)
    known, gates = forced.known, circuit.gates
    # A gate that must not hold, though none of its inputs is known to fail, is still to be met.
    unmet = [
        gates[node]
        for node, truth in known.items()
        if truth == FALSE
        and node in gates
        and not any(known.get(abs(n)) == (FALSE if n > 0 else TRUE) for n in gates[node])
    ]
    simpler = Circuit()
    image = dict(known)
    roots = [*queries.values(), *(literal for inputs in unmet for literal in inputs)]
    # What is seen of a conditional variable tells of its parents, so its table must stay.
    observed = [variable for variable in forced.left if variable in circuit.tables]
    roots += [parent for variable in observed for parent in circuit.parents[variable]]
    renamed: dict[int, int] = {}

    def carry_over(variable: int) -> int:
        if variable in circuit.tables:
            rows = _rows_given(circuit.tables[variable], image)
            renamed[variable] = simpler.add_table(circuit.domains[variable], rows)
        else:
            simpler.domains[variable] = _given(circuit.domains[variable], forced.left.get(variable))
            renamed[variable] = variable
        return renamed[variable]

    for node in circuit.cone(roots, known):
        if node in gates:
            image[node] = simpler.all_of([through(image, literal) for literal in gates[node]])
            continue
        variable, values = circuit.tests[node]
        carried = renamed[variable] if variable in renamed else carry_over(variable)
        if variable in forced.left:
            values &= forced.left[variable]
        image[node] = simpler.test(carried, values)
    constraints = {-simpler.all_of([through(image, n) for n in inputs]) for inputs in unmet}
    for variable in observed:
        carried = renamed[variable] if variable in renamed else carry_over(variable)
        constraints.add(simpler.test(carried, frozenset(forced.left[variable])))
    if FALSE in constraints:
        raise Contradiction
    return Model(
        simpler,
        tuple(sorted(constraints - {TRUE}, key=abs)),
        {goal: through(image, literal) for goal, literal in queries.items()},
    )


def _rows_given(rows: Sequence[ConditionalRow], image: dict[int, int]) -> list[ConditionalRow]:
    guards = [{through(image, literal) for literal in row.guard} - {TRUE} for row in rows]
    return [
        ConditionalRow(tuple(guard), row.weights)
        for guard, row in zip(guards, rows, strict=True)
        if FALSE not in guard
    ]


def _given(domain: dict[int, float], left: set[int] | None) -> dict[int, float]:
    if left is None:
        return domain
    total = fsum(domain[value] for value in left)
    return {value: domain[value] / total for value in sorted(left)}
