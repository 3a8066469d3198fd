"""Bit-parallel sampling: each world has one bit of an integer, its lane, so one `&` serves all."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from random import Random

from thusly.probability.compile.circuit import NO_HEAD, Circuit


class Lanes:
    """A number of worlds side by side, and the random draws that tell them apart."""

    def __init__(self, count: int, random: Random) -> None:
        self.count = count
        self.all = (1 << count) - 1
        self.random = random

    def toss(self, chance: float, among: int) -> int:
        """Each of the lanes with that chance: a random number is compared to it digit by digit."""
        if chance >= 1:
            return among
        heads = 0
        while among and chance:
            decided = self.random.getrandbits(self.count) & among
            among ^= decided
            chance *= 2
            if chance >= 1:
                chance -= 1
                heads |= decided
        return heads

    def deal(self, weights: Mapping[int, float], among: int) -> dict[int, int]:
        """The lanes, shared out among values in proportion to their weights."""
        rests = list(accumulate(reversed(list(weights.values()))))
        dealt = {}
        for value, weight in weights.items():
            rest = rests.pop()
            dealt[value] = self.toss(weight / rest, among) if weight else 0
            among ^= dealt[value]
        return dealt

    def draw(self, circuit: Circuit, variable: int, holding: Mapping[int, int]) -> dict[int, int]:
        """The lanes of each of a variable's values, given those where its parents' nodes hold."""
        if variable not in circuit.tables:
            return self.deal(circuit.domains[variable], self.all)
        dealt, uncovered = dict.fromkeys([NO_HEAD, *circuit.domains[variable]], 0), self.all
        for guard, weights in circuit.tables[variable]:
            if among := self.conjunction(guard, holding):
                uncovered &= ~among
                for value, share in self.deal(weights, among).items():
                    dealt[value] |= share
        dealt[NO_HEAD] |= uncovered
        return dealt

    def rotated(self, lanes: int, by: int) -> int:
        return (lanes << by & self.all) | lanes >> (self.count - by)

    def conjunction(self, literals: Iterable[int], holding: Mapping[int, int]) -> int:
        """The lanes where all literals hold, given those where each node does."""
        lanes = self.all
        for literal in literals:
            lanes &= holding[literal] if literal > 0 else holding[-literal] ^ self.all
        return lanes


def passing(circuit: Circuit, tests: Sequence[int], dealt: Mapping[int, int]) -> dict[int, int]:
    """The lanes where each test holds, given those of each value of its variable."""
    return {node: sum([dealt[value] for value in circuit.tests[node].values]) for node in tests}
