"""Conditional probability tables: the rows of a Bayesian network's node, as one variable.

Each row is written as a chance of its own, whose body names the parents' values. Only one row is
in force in any world, so one variable that depends on the parents can stand for them all. Its
values are the sets of atoms that a row can make true. Without this, the atoms of one node are
unrelated yes-or-no variables, and a network is far wider than its treewidth.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from thusly.probability.compile.circuit import NO_HEAD, Circuit, ConditionalRow, through
from thusly.probability.ground.program import FALSE, TRUE, Choice, GroundProgram

Guard = frozenset[int]
"""The literals of a body beside its choice, which say when a row is in force."""
Family = tuple[int, ...]
"""Atoms that are alternatives of the same rows."""

# A few rows over many parents are a decision tree, and are smaller as gates.
_CELLS_FOR_EACH_ROW = 64


class _CandidateRow(NamedTuple):
    """A row of a table that is being found: when it applies, and what it may give."""

    guard: tuple[int, ...]
    """As literals of the circuit."""
    outcomes: list[tuple[frozenset[int], float, int | None]]
    """The atoms that each alternative makes true, its chance, and its node if it has one."""


class _CandidateTable(NamedTuple):
    """Atoms and rows that may turn out to be one conditional table."""

    atoms: list[int]
    rows: list[_CandidateRow]


class ConditionalTables:
    """Finds the tables among the rules of `atoms`. `wanted` literals are read from outside them."""

    def __init__(self, program: GroundProgram, atoms: Iterable[int], wanted: Iterable[int]) -> None:
        self._rules = program.rules
        choice_of = {
            node: choice
            for choice in program.choices
            for node in range(choice.first, choice.first + choice.named)
        }
        guards: dict[int, Guard] = {}
        shared = {choice_of[abs(n)].first for n in wanted if abs(n) in choice_of}
        bodies = [(atom, body) for atom in atoms for body in self._rules[atom]]
        for _, body in bodies:
            for literal in body:
                choice = choice_of.get(abs(literal))
                if choice is not None and choice.first not in shared:
                    guard = frozenset(body) - {literal}
                    if literal < 0 or not guard or guards.setdefault(choice.first, guard) != guard:
                        shared.add(choice.first)
        # For each row, its choice and the atoms that each of its nodes makes true.
        self._heads: dict[int, tuple[Choice, Guard, dict[int, set[int]]]] = {}
        self._row_of: dict[tuple[int, ...], int] = {}
        for atom, body in bodies if len(guards.keys() - shared) else ():
            own = [n for n in body if n in choice_of and choice_of[n].first not in shared]
            if len(own) == 1 or (own and own[-1] == body[-1]):
                choice = choice_of[own[-1]]
                row = self._heads.setdefault(choice.first, (choice, guards[choice.first], {}))
                row[2].setdefault(own[-1], set()).add(atom)
                self._row_of[body] = choice.first
        # A choice that is a row in one body and part of a guard in another is a parent.
        for _, body in bodies if self._heads else ():
            for literal in body:
                choice = choice_of.get(literal)
                if choice is not None and self._row_of.get(body) != choice.first:
                    self._heads.pop(choice.first, None)

    def __bool__(self) -> bool:
        return bool(self._heads)

    def families(self, atoms: Iterable[int]) -> dict[int, Family]:
        """Each atom's family. One that shares no row is a family by itself."""
        groups = {atom: {atom} for atom in atoms}
        for _, _, heads in self._heads.values():
            first, *others = [atom for each in heads.values() for atom in each]
            for atom in others:
                if atom not in groups[first]:
                    groups[first] |= groups[atom]
                    groups |= dict.fromkeys(groups[atom], groups[first])
        frozen = {id(group): tuple(sorted(group)) for group in groups.values()}
        return {atom: frozen[id(group)] for atom, group in groups.items()}

    def add(self, circuit: Circuit, formula: dict[int, int], families: Iterable[Family]) -> None:
        """Give `formula` the atoms of those families that are tables. None reads another.

        Where a table has zeros, its atoms may share no row, so families with the same parents
        are first tried as one.
        """
        by_parents: dict[frozenset[tuple[bool, int]], list[_CandidateTable]] = {}
        for family in families:
            rows = self._rows(family, formula)
            parents = frozenset(_parent(circuit, n) for row in rows for n in row.guard)
            by_parents.setdefault(parents, []).append(_CandidateTable(list(family), rows))
        for siblings in by_parents.values():
            together = _CandidateTable(
                [atom for each in siblings for atom in each.atoms],
                [row for each in siblings for row in each.rows],
            )
            if not _add_table(circuit, formula, together) and len(siblings) > 1:
                for each in siblings:
                    _add_table(circuit, formula, each)

    def _rows(self, family: Family, formula: dict[int, int]) -> list[_CandidateRow]:
        chosen: dict[int, None] = {}
        certain: dict[Guard, set[int]] = {}
        for atom in family:
            for body in self._rules[atom]:
                if (first := self._row_of.get(body)) in self._heads:
                    chosen[first or 0] = None
                else:
                    certain.setdefault(frozenset(body), set()).add(atom)
        written: list[tuple[Guard, list[tuple[frozenset[int], float, int | None]]]] = [
            (guard, [(frozenset(atoms), 1.0, None)]) for guard, atoms in certain.items()
        ]
        for choice, guard, heads in map(self._heads.__getitem__, chosen):
            nodes = [*range(choice.first, choice.first + choice.named), None]
            outcomes = [
                (frozenset(heads.get(node or 0, ())), weight, node)
                for node, weight in zip(nodes, choice.weights, strict=False)
            ]
            written.append((guard, outcomes))
        rows = []
        for guard, outcomes in written:
            literals = {through(formula, literal) for literal in guard} - {TRUE}
            if FALSE not in literals:
                rows.append(_CandidateRow(tuple(sorted(literals)), outcomes))
        return rows


def _parent(circuit: Circuit, literal: int) -> tuple[bool, int]:
    """The variable that a literal tests, or else its gate, which counts as one of two values."""
    test = circuit.tests.get(abs(literal))
    return (False, abs(literal)) if test is None else (True, test.variable)


def _add_table(circuit: Circuit, formula: dict[int, int], candidate: _CandidateTable) -> bool:
    atoms, rows = candidate
    by_chance = any(node for row in rows for _, _, node in row.outcomes)
    # Gates serve a lone rule, or a lone atom without chances, and evidence passes through them.
    if (len(atoms) < 2 and (len(rows) < 2 or not by_chance)) or (len(rows) < 2 and not by_chance):
        return False
    covers = _coverage(circuit, [row.guard for row in rows])
    if covers is None:
        return False
    values: dict[frozenset[int], int] = {frozenset(): NO_HEAD}
    table = []
    for guard, outcomes in rows:
        weights: dict[int, float] = {}
        for heads, weight, _ in outcomes:
            if weight:
                value = values.setdefault(heads, len(values))
                weights[value] = weights.get(value, 0.0) + weight
        table.append(ConditionalRow(guard, weights))
    domain = {value for row in table for value in row.weights} | (set() if covers else {NO_HEAD})
    variable = circuit.add_table(sorted(domain), table)
    holding: dict[int, set[int]] = {atom: set() for atom in atoms}
    for heads, value in values.items():
        for atom in heads:
            holding[atom].add(value)
    for atom, among in holding.items():
        formula[atom] = circuit.test(variable, frozenset(among))
    for row in rows:
        for heads, weight, node in row.outcomes:
            # A row's node is only ever read beside its guard, where the two agree.
            if node is not None:
                formula[node] = (
                    circuit.test(variable, frozenset([values[heads]])) if weight else FALSE
                )
    return True


def _coverage(circuit: Circuit, guards: Sequence[tuple[int, ...]]) -> bool | None:
    """Whether some guard always holds. None if two can hold at once, or the cells are too many."""
    nodes = {abs(literal) for guard in guards for literal in guard}
    # Each parent's cases, each as the nodes that hold in it.
    cases: dict[tuple[bool, int], Sequence[Collection[int]]] = {
        (False, node): [(), (node,)] for node in nodes - circuit.tests.keys()
    }
    for variable, tests in circuit.tests_by_variable(nodes).items():
        cases[True, variable] = list(circuit.classes(variable, tests))
    cells = prod(map(len, cases.values()))
    if cells > _CELLS_FOR_EACH_ROW * len(guards):
        return None
    passing = {
        sign * node: _passing(cases[_parent(circuit, node)], node, sign > 0)
        for node in nodes
        for sign in (1, -1)
    }
    every: Mapping[tuple[bool, int], frozenset[int]] = {
        parent: frozenset(range(len(each))) for parent, each in cases.items()
    }
    covered: set[tuple[int, ...]] = set()
    for guard in guards:
        allowed = dict(every)
        for literal in guard:
            allowed[_parent(circuit, literal)] &= passing[literal]
        for cell in product(*allowed.values()):
            if cell in covered:
                return None
            covered.add(cell)
    return len(covered) == cells


def _passing(cases: Sequence[Collection[int]], node: int, holds: bool) -> frozenset[int]:
    return frozenset(at for at, nodes in enumerate(cases) if (node in nodes) == holds)
