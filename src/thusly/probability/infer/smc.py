"""Sequential Monte Carlo (resample-move; Gilks and Berzuini, 2001) for a wide part's constraints.

Constraints are imposed one at a time. Worlds that break one give way to copies of those that
keep it, and Metropolis moves then draw the copies apart. Copies stay on their island, so islands
are independent, and their disagreement measures the error.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from thusly.core.budget import Budget
from thusly.core.errors import LimitError
from thusly.probability.compile.circuit import Circuit
from thusly.probability.infer.bit_parallel import Lanes, passing

ISLANDS = 20
"""Lane `i` is on island `i % ISLANDS`."""

_MOST_RETRIES = 500
_MOVES = 12_000
"""About how many moves are spread over the constraints, and how many more end the run."""


class TooFewWorlds(LimitError):
    """An island lost all its worlds to one constraint."""


def islands(lanes: Lanes) -> list[int]:
    first = lanes.all // ((1 << ISLANDS) - 1)
    return [first << island for island in range(ISLANDS)]


class Particles:
    """A population of worlds that fit the constraints.

    `holding` gives the lanes where each node holds. `tests` lists each variable's test nodes.
    """

    def __init__(
        self,
        circuit: Circuit,
        constraints: Sequence[int],
        tests: Mapping[int, Sequence[int]],
        lanes: Lanes,
        budget: Budget,
    ) -> None:
        self.holding: dict[int, int] = {}
        self._circuit, self._tests, self._lanes, self._budget = circuit, tests, lanes, budget
        self._islands = islands(lanes)
        self._alive = lanes.all
        self._imposed: dict[int, int] = {}
        self._readers: dict[int, list[int]] = {}
        # For each variable drawn so far, those of each constraint that it is in.
        self._companions: dict[int, list[list[int]]] = {}
        # A variable that a table depends on cannot be drawn anew by itself.
        self._pinned = {
            circuit.tests[node].variable
            for node in circuit.cone(n for each in circuit.parents.values() for n in each)
            if node in circuit.tests
        }
        for constraint in constraints:
            self._impose(constraint, max(8, _MOVES // len(constraints)))
        self._refill(1.0)
        for _ in range(max(10, min(60, _MOVES // len(self._companions)))):
            for variable in self._companions:
                self._stir(variable, lanes.all)

    def _impose(self, constraint: int, moves: int) -> None:
        lanes = self._lanes
        variables = self._bring_in(constraint)
        if self._alive.bit_count() < lanes.count // 2:
            self._refill(0.85)
            drawn = list(self._companions)
            others = lanes.random.choices(drawn, k=min(moves, 3 * len(drawn)))
            for variable in (*others, *variables[-moves:]):
                self._stir(variable, self._alive)
        for _ in range(_MOST_RETRIES):
            survivors = self._alive & lanes.conjunction([constraint], self.holding)
            barren = sum([island for island in self._islands if not island & survivors])
            if not barren:
                self._alive = survivors
                self._imposed[abs(constraint)] = constraint
                return
            for variable in variables:
                self._stir(variable, barren & self._alive)
        raise TooFewWorlds(
            "sampling found too few worlds that fit the evidence",
            hint="It is impossible or very unlikely. More samples may find some.",
        )

    def _bring_in(self, constraint: int) -> list[int]:
        """Draw and evaluate what is new below the constraint, and give all its variables."""
        circuit = self._circuit
        nodes = circuit.cone([constraint])
        self._budget.spend(len(nodes))
        variables = list(circuit.tests_by_variable(nodes))
        for variable in variables:
            self._companions.setdefault(variable, []).append(variables)
        for node in nodes:
            if node in self.holding:
                continue
            if node in circuit.tests:
                self.holding |= self._drawn(circuit.tests[node].variable)
            else:
                self.holding[node] = self._lanes.conjunction(circuit.gates[node], self.holding)
                for literal in circuit.gates[node]:
                    self._readers.setdefault(abs(literal), []).append(node)
        return variables

    def _drawn(self, variable: int) -> dict[int, int]:
        dealt = self._lanes.draw(self._circuit, variable, self.holding)
        return passing(self._circuit, self._tests[variable], dealt)

    def _refill(self, share: float) -> None:
        """Copy living worlds into dead lanes of their island, until that share of lanes lives."""
        lanes, holding = self._lanes, self.holding
        while self._alive.bit_count() < share * lanes.count:
            self._budget.spend(len(holding))
            by = ISLANDS * lanes.random.randrange(1, lanes.count // ISLANDS)
            filled = lanes.rotated(self._alive, by) & ~self._alive
            if filled:
                for node, held in holding.items():
                    holding[node] = held ^ (held ^ lanes.rotated(held, by)) & filled
                self._alive |= filled

    def _stir(self, variable: int, among: int) -> None:
        """Draw a variable anew, then flip it with a companion, so that causes can swap."""
        if variable in self._pinned:
            return
        self._move(self._drawn(variable), among)
        lanes, domains = self._lanes, self._circuit.domains
        other = lanes.random.choice(lanes.random.choice(self._companions[variable]))
        if other == variable or len(domains[variable]) != 2 or len(domains[other]) != 2:
            return
        if other in self._pinned or not self._circuit.tables.keys().isdisjoint((variable, other)):
            return
        flipped = {}
        cases = [(1.0, among)]
        for each in (variable, other):
            # A variable with two values has one test, of the first.
            (node,), (yes, no) = self._tests[each], domains[each].values()
            held = self.holding[node]
            flipped[node] = held ^ lanes.all
            sides = ((no / yes, held), (yes / no, flipped[node]))
            cases = [(gain * more, case & side) for gain, case in cases for more, side in sides]
        self._move(flipped, sum([lanes.toss(gain, case) for gain, case in cases]))

    def _move(self, proposed: dict[int, int], among: int) -> None:
        """Take the proposal in those lanes where it breaks no constraint imposed so far."""
        holding, gates = self.holding, self._circuit.gates
        before = {node: holding[node] for node in proposed}
        stack = list(proposed)
        while stack:
            for gate in self._readers.get(stack.pop(), ()):
                if gate not in before:
                    before[gate] = holding[gate]
                    stack.append(gate)
        self._budget.spend(len(before))
        for node in sorted(before):
            if node in proposed:
                holding[node] = proposed[node]
            else:
                holding[node] = self._lanes.conjunction(gates[node], holding)
        kept = [self._imposed[node] for node in before if node in self._imposed]
        taken = among & self._lanes.conjunction(kept, holding)
        for node, held in before.items():
            holding[node] = held ^ (held ^ holding[node]) & taken
