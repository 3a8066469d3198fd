"""From a ground program to a circuit: each atom's formula in the least model.

Atoms in a cycle must not hold each other up, so a cycle is solved, not read as equations.
"""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterable

from thusly.core.budget import Budget
from thusly.core.errors import Error
from thusly.probability.compile.circuit import Circuit, through
from thusly.probability.ground.program import FALSE, TRUE, GroundProgram
from thusly.syntax.analysis.graphs import components

_Equation = dict[frozenset[int], int]
"""A disjunction: each set of the cycle's atoms, and the literal that must hold beside them."""

_MOST_PRODUCTS = 2_000


def least_model(
    program: GroundProgram, wanted: Iterable[int], budget: Budget
) -> tuple[Circuit, dict[int, int]]:
    """A circuit, and its literal for each node that the wanted literals depend on."""
    circuit = Circuit()
    formula = {TRUE: TRUE}
    for variable, (weights, first, named) in enumerate(program.choices):
        circuit.domains[variable] = {i: weight for i, weight in enumerate(weights) if weight}
        for i in range(named):
            formula[first + i] = circuit.test(variable, frozenset((i,))) if weights[i] else FALSE
    rules = program.rules
    reads = {
        atom: [abs(n) for body in bodies for n in body if abs(n) in rules]
        for atom, bodies in rules.items()
    }
    for atoms in components([abs(n) for n in wanted if abs(n) in rules], reads.__getitem__):
        if len(atoms) == 1 and atoms[0] not in reads[atoms[0]]:
            formula[atoms[0]] = _definition(circuit, formula, rules[atoms[0]])
        else:
            equations = _equations(program, circuit, formula, sorted(atoms))
            formula |= _solve(circuit, equations, budget)
    return circuit, formula


def _definition(
    circuit: Circuit, formula: dict[int, int], bodies: Collection[tuple[int, ...]]
) -> int:
    cases = [
        through(formula, body[0])
        if len(body) == 1
        else circuit.all_of([through(formula, literal) for literal in body])
        for body in bodies
    ]
    return cases[0] if len(cases) == 1 else circuit.any_of(cases)


def _equations(
    program: GroundProgram, circuit: Circuit, formula: dict[int, int], atoms: list[int]
) -> dict[int, _Equation]:
    cycle = set(atoms)
    equations = {}
    for atom in atoms:
        cases = []
        for body, span in program.rules[atom].items():
            for literal in body:
                if -literal in cycle:
                    raise Error(
                        f"`{program.name(atom)}` depends on its own negation",
                        span,
                        "A cycle through a negation has no single meaning, so it has no odds.",
                    )
            outside = [through(formula, literal) for literal in body if literal not in cycle]
            cases.append((frozenset(cycle.intersection(body)), circuit.all_of(outside)))
        equations[atom] = _gather(circuit, atom, cases)
    return equations


def _gather(circuit: Circuit, atom: int, cases: Iterable[tuple[frozenset[int], int]]) -> _Equation:
    """An atom's equation. A case that needs the atom itself adds nothing to the least model."""
    beside: dict[frozenset[int], list[int]] = {}
    for needs, literal in cases:
        if literal != FALSE and atom not in needs:
            beside.setdefault(needs, []).append(literal)
    return {needs: circuit.any_of(literals) for needs, literals in beside.items()}


def _solve(circuit: Circuit, equations: dict[int, _Equation], budget: Budget) -> dict[int, int]:
    """Substitute the atoms away one by one, as Gauss does, least connected first.

    The circuit then has the shape of the cycle's own graph, and is narrow if that is.
    """
    users: dict[int, set[int]] = {atom: set() for atom in equations}
    for atom, equation in equations.items():
        for needed in frozenset().union(*equation):
            users[needed].add(atom)

    def cost(atom: int) -> int:
        return len(users[atom]) * len(equations[atom])

    queue = sorted((cost(atom), atom) for atom in equations)
    removed = []
    while queue:
        stated, atom = heapq.heappop(queue)
        if atom not in equations or stated != cost(atom):
            continue
        equation = equations[atom]
        # A user may have lost its need for the atom since it was noted, and been removed.
        readers = {user for user in users[atom] if user in equations}
        # Only products of several atoms multiply out; a sum of single ones stays short.
        if any(len(needs) > 1 for needs in equation) and any(
            len(equation) * len(equations[user]) > _MOST_PRODUCTS for user in readers
        ):
            break
        budget.spend(stated)
        removed.append((atom, equations.pop(atom)))
        for user in sorted(readers):
            equations[user] = _substitute(circuit, user, equations[user], atom, equation)
        needed_atoms = frozenset().union(*equation)
        for needed in needed_atoms:
            users[needed] |= readers
            users[needed] -= {atom, needed}
        for touched in needed_atoms | readers:
            heapq.heappush(queue, (cost(touched), touched))
    solution = _iterate(circuit, equations, budget)
    for atom, equation in reversed(removed):
        solution[atom] = _value(circuit, equation, solution)
    return solution


def _substitute(
    circuit: Circuit, user: int, target: _Equation, atom: int, equation: _Equation
) -> _Equation:
    cases = []
    for needs, literal in target.items():
        if atom not in needs:
            cases.append((needs, literal))
            continue
        for more, other in equation.items():
            if user not in more:
                cases.append((needs - {atom} | more, circuit.all_of((literal, other))))
    return _gather(circuit, user, cases)


def _iterate(circuit: Circuit, equations: dict[int, _Equation], budget: Budget) -> dict[int, int]:
    """Apply the equations from all false. In any world each round adds an atom or is the last."""
    solution = dict.fromkeys(equations, FALSE)
    for _ in equations:
        before = dict(solution)
        for atom, equation in equations.items():
            budget.spend(len(equation))
            solution[atom] = _value(circuit, equation, solution)
        if solution == before:
            break
    return solution


def _value(circuit: Circuit, equation: _Equation, solution: dict[int, int]) -> int:
    return circuit.any_of(
        circuit.all_of([literal, *(solution[atom] for atom in needs)])
        for needs, literal in equation.items()
    )
