"""Axioms: the ground rules of derived facts, as in PDDL 2.2 (Thiébaux, Hoffmann and Nebel, 2005).

No move adds or removes a derived fact. It is worked out again in each state from the other facts.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from thusly.core.budget import Budget
from thusly.planning.bits import bit_set
from thusly.planning.pacing import paced
from thusly.syntax.analysis.graphs import components


class Axiom(NamedTuple):
    """The fact `head` holds if, of the facts `tested`, just those `present` do. All are masks."""

    head: int
    tested: int
    present: int


class Axioms:
    """A packed task's axioms. `bodies` gives each derived fact's, with `~fact` for an absence."""

    def __init__(self, bodies: Mapping[int, Sequence[Sequence[int]]], budget: Budget) -> None:
        def depends_on(fact: int) -> list[int]:
            used = (max(each, ~each) for body in bodies[fact] for each in body)
            return [each for each in used if each in bodies]

        def axioms_of(facts: Sequence[int]) -> list[Axiom]:
            return [
                Axiom(
                    1 << fact,
                    bit_set(max(each, ~each) for each in body),
                    bit_set(each for each in body if each >= 0),
                )
                for fact in paced(facts, budget)
                for body in bodies[fact]
            ]

        self.facts = bit_set(bodies)
        self.count = sum(map(len, bodies.values()))
        self._bodies = bodies
        self._components = components(bodies, depends_on)
        self._passes: list[tuple[bool, list[Axiom]]] = []
        for is_cycle, run in groupby(self._components, key=lambda facts: len(facts) > 1):
            parts = list(run)
            for facts in map(sorted, parts) if is_cycle else [[fact for [fact] in parts]]:
                self._passes.append((is_cycle, axioms_of(facts)))

    def derive(self, facts: int) -> int:
        """The facts, with the derived ones worked out afresh."""
        facts &= ~self.facts
        for is_cycle, axioms in self._passes:
            while True:
                before = facts
                for head, tested, present in axioms:
                    if facts & tested == present:
                        facts |= head
                if not is_cycle or facts == before:
                    break
        return facts

    def relaxed(self, count: int, negated: int, spare: int) -> Iterator[tuple[int, int]]:
        """What the axioms need and add as operators of the delete relaxation.

        Of `count` facts, the first `negated` have a literal for their absence. A derived fact is
        absent once each of its bodies fails, and literals from `spare` on say that one does. A body
        that is on a cycle with its head is taken to fail, as a cycle alone supports nothing.
        """

        def bit(literal: int) -> int:
            return 1 << (literal if literal >= 0 else count + ~literal)

        for component in self._components:
            cycle = set(component)
            for fact in component:
                failures = 0
                for body in self._bodies[fact]:
                    yield sum(map(bit, body)), bit(fact)
                    if fact >= negated or not cycle.isdisjoint(body):
                        continue
                    if len(body) == 1:
                        failures |= bit(~body[0])
                    else:
                        yield from ((bit(~literal), 1 << spare) for literal in body)
                        failures |= 1 << spare
                        spare += 1
                if fact < negated:
                    yield failures, bit(~fact)
