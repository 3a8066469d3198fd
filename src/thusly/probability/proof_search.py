"""The likeliest proof of a ground atom, by depth-first branch and bound (Kimmig et al., 2011).

A proof takes one body for each atom that it needs. Its probability is that of all its choices and
negations holding together, given the evidence.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple

from thusly.core.budget import Budget
from thusly.core.errors import LimitError
from thusly.probability.compile.circuit import Circuit, through
from thusly.probability.compile.unit_propagation import UnitPropagation
from thusly.probability.ground.program import FALSE, TRUE, GroundProgram

_MOST_BRANCHES = 50_000
# Weighing a proof against evidence is a whole count, so fewer are tried.
_MOST_WEIGHED = 40
_PATIENCE = 10
"""How many times longer the search goes on while it has no proof at all."""


class GroundProof(NamedTuple):
    """The body chosen for each atom. Unless it `is_best`, the search stopped before it was sure."""

    bodies: Mapping[int, tuple[int, ...]]
    probability: float
    is_best: bool


class _Goals(NamedTuple):
    """A linked list of literals to prove. With a `body`, this entry ends its atom's proof."""

    literal: int
    body: tuple[int, ...] | None
    rest: _Goals | None


class _Partial(NamedTuple):
    """A partial proof: the goals that are left, and what it has assumed."""

    goals: _Goals | None
    proved: dict[int, tuple[int, ...] | None]
    """None for an atom whose proof is under way, and () for a choice or a negation."""
    allowed: dict[int, frozenset[int]]
    """The values that the proof leaves to each variable of the circuit."""
    bound: float
    """The product of the choices that the evidence does not bear on."""
    is_exact: bool
    """Whether `bound` is the proof's probability."""


class ProofSearch:
    """The search for a goal's likeliest proof.

    `weigh` gives the probability, given the evidence, that some literals all hold.
    """

    def __init__(
        self,
        program: GroundProgram,
        circuit: Circuit,
        formula: dict[int, int],
        evidence: Sequence[int],
        weigh: Callable[[list[int]], float],
        budget: Budget,
    ) -> None:
        self._rules, self._circuit, self._formula = program.rules, circuit, formula
        self._weigh, self._budget = weigh, budget
        self._observed = circuit.tests_by_variable(circuit.cone(evidence)).keys()
        self._forced = UnitPropagation(circuit, evidence)
        self._chances = program.chances()
        self._scores = self._viterbi_scores()

    def best(self, literal: int) -> GroundProof | None:
        best: GroundProof | None = None
        stack = [iter([_Partial(_Goals(literal, None, None), {}, {}, 1.0, True)])]
        branches = weighed = 0
        while stack:
            if best is not None and (branches > _MOST_BRANCHES or weighed > _MOST_WEIGHED):
                return best._replace(is_best=False)
            if branches > _PATIENCE * _MOST_BRANCHES or weighed > _PATIENCE * _MOST_WEIGHED:
                hint = "Ask for its odds, or why of a goal that it rests on."
                raise LimitError("too many proofs of this goal clash with the evidence", hint=hint)
            partial = next(stack[-1], None)
            self._budget.spend(1)
            branches += 1
            if partial is None:
                stack.pop()
            elif best is not None and partial.bound <= best.probability:
                continue
            elif partial.goals is not None:
                stack.append(self._extensions(partial))
            else:
                chance = partial.bound
                if not partial.is_exact:
                    chance = self._weigh([through(self._formula, n) for n in partial.proved])
                    weighed += 1
                if chance > (0 if best is None else best.probability):
                    bodies = {atom: body or () for atom, body in partial.proved.items()}
                    best = GroundProof(bodies, chance, True)
        return best

    def _extensions(self, partial: _Partial) -> Iterator[_Partial]:
        """Prove goals up to the first that has a choice of bodies, and branch there."""
        goals, proved, allowed, bound, is_exact = partial
        proved, allowed = dict(proved), dict(allowed)
        while goals is not None:
            literal, body, goals = goals
            if body is not None:
                proved[literal] = body
                continue
            if literal == TRUE or proved.get(literal) is not None:
                continue
            if literal in proved or -literal in proved:
                return
            if literal in self._rules:
                proved[literal] = None
                for each in sorted(self._rules[literal], key=self._score, reverse=True):
                    # A body is tested whole, before the work of proving its first literal.
                    narrowed = dict(allowed)
                    if not all(self._admit(part, narrowed) for part in each):
                        continue
                    rest = _Goals(literal, each, goals)
                    for part in reversed(each):
                        rest = _Goals(part, None, rest)
                    yield _Partial(rest, proved, narrowed, bound, is_exact)
                return
            proved[literal] = ()
            test = self._circuit.tests.get(abs(through(self._formula, literal)))
            if literal > 0 and (test is None or test.variable not in self._observed):
                bound *= self._chances[literal]
            else:
                is_exact = False
        yield _Partial(None, proved, allowed, bound, is_exact)

    def _admit(self, literal: int, allowed: dict[int, frozenset[int]]) -> bool:
        """Whether the literal fits the proof so far, as far as one variable shows."""
        image = through(self._formula, literal)
        test = self._circuit.tests.get(abs(image))
        if self._forced.known.get(abs(image)) == (FALSE if image > 0 else TRUE):
            return False
        if test is None:
            return True
        left = allowed.get(test.variable) or frozenset(
            self._forced.left.get(test.variable, self._circuit.domains[test.variable])
        )
        allowed[test.variable] = left & test.values if image > 0 else left - test.values
        return bool(allowed[test.variable])

    def _score(self, body: tuple[int, ...]) -> float:
        return prod(1.0 if n < 0 or n == TRUE else self._scores.get(n, 0.0) for n in body)

    def _viterbi_scores(self) -> dict[int, float]:
        """Each atom's best proof if no choice were shared, which says what to try first."""
        scores = self._scores = dict(self._chances)
        readers: dict[int, list[tuple[int, tuple[int, ...]]]] = {}
        cases = [(atom, body) for atom, bodies in self._rules.items() for body in bodies]
        for case in cases:
            for literal in case[1]:
                readers.setdefault(literal, []).append(case)
        while cases:
            self._budget.spend(len(cases))
            improved = set()
            for atom, body in cases:
                if (score := self._score(body)) > scores.get(atom, 0.0):
                    scores[atom] = score
                    improved.add(atom)
            cases = [case for atom in improved for case in readers.get(atom, ())]
        return scores
