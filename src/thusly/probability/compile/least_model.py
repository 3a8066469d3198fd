"""The least model as a circuit: the formula of each atom of a ground program.

Atoms in a cycle must not hold each other up, so a cycle is solved, not read as equations.
"""

from __future__ import annotations

import heapq
from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence

from thusly.core.budget import Budget
from thusly.core.errors import Error
from thusly.probability.compile.circuit import Circuit, through
from thusly.probability.compile.conditional_tables import ConditionalTables, Family
from thusly.probability.ground.program import FALSE, TRUE, GroundProgram
from thusly.syntax.analysis.graphs import components

_Equation = dict[frozenset[int], int]
"""A disjunction: each set of the cycle's atoms, and the literal that must hold beside them."""

_MOST_PRODUCTS = 2_000


def least_model(
    program: GroundProgram, wanted: Collection[int], budget: Budget, with_tables: bool
) -> tuple[Circuit, dict[int, int]]:
    """A circuit, and its literal for each node that the wanted literals depend on."""
    circuit = Circuit()
    formula = _Formulas(program, circuit)
    rules = program.rules
    reads = {
        atom: [abs(n) for body in bodies for n in body if abs(n) in rules]
        for atom, bodies in rules.items()
    }

    def in_order(atoms: Iterable[int]) -> Iterable[Sequence[int]]:
        return components(atoms, lambda atom: [n for n in reads[atom] if n not in formula])

    def define(atoms: Sequence[int]) -> None:
        if len(atoms) == 1 and atoms[0] not in reads[atoms[0]]:
            formula[atoms[0]] = _definition(circuit, formula, rules[atoms[0]])
        else:
            equations = _equations(program, circuit, formula, sorted(atoms))
            formula.update(_solve(circuit, equations, budget))

    ordered = list(components([abs(n) for n in wanted if abs(n) in rules], reads.__getitem__))
    needed = [atom for atoms in ordered for atom in atoms]
    if with_tables and (tables := ConditionalTables(program, needed, wanted)):
        for acyclic, atoms in _levels(tables.families(needed), reads):
            budget.spend(len(atoms))
            tables.add(circuit, formula, acyclic)
            for each in list(in_order([atom for atom in atoms if atom not in formula])):
                define(each)
    else:
        for each in ordered:
            define(each)
    return circuit, formula


class _Formulas(dict[int, int]):
    """The circuit's literal for each node. A choice enters the circuit when it is first read."""

    def __init__(self, program: GroundProgram, circuit: Circuit) -> None:
        super().__init__({TRUE: TRUE})
        self._circuit, self._choices = circuit, program.choices
        self._firsts = [choice.first for choice in program.choices]

    def __missing__(self, node: int) -> int:
        variable = bisect_right(self._firsts, node) - 1
        weights, first, named = self._choices[variable]
        self._circuit.domains[variable] = {i: weight for i, weight in enumerate(weights) if weight}
        for i in range(named):
            self[first + i] = self._circuit.test(variable, frozenset((i,))) if weights[i] else FALSE
        return self[node]


def _levels(
    family_of: dict[int, Family], reads: dict[int, list[int]]
) -> list[tuple[list[Family], list[int]]]:
    """The atoms in levels that each read earlier ones, with the families that are on no cycle."""
    below = {
        family[0]: {family_of[read][0] for atom in family for read in reads[atom]}
        for family in set(family_of.values())
    }
    level_of: dict[int, int] = {}
    levels: list[tuple[list[Family], list[int]]] = []
    for leaders in components(sorted(below), below.__getitem__):
        level = 1 + max([level_of.get(n, -1) for each in leaders for n in below[each]], default=-1)
        level_of |= dict.fromkeys(leaders, level)
        if level == len(levels):
            levels.append(([], []))
        acyclic, atoms = levels[level]
        atoms += [atom for each in leaders for atom in family_of[each]]
        if len(leaders) == 1 and leaders[0] not in below[leaders[0]]:
            acyclic.append(family_of[leaders[0]])
    return levels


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
