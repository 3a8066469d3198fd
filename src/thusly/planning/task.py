"""A ground task, with only what the goal depends on, packed into bit sets.

A state is the set of its true literals. Bit `i` says that fact `i` holds. The first `negated` facts
each have a second bit, `len(facts) + i`, which says that it does not. So every condition is a mask.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.planning.axioms import Axioms
from thusly.planning.pacing import paced

GroundFact: TypeAlias = tuple[Key, Row]
Literals: TypeAlias = frozenset[int]
"""A fact's number says that it holds, and `~number` that it does not."""

GroundAxioms: TypeAlias = Mapping[int, Sequence[Literals]]
"""For each derived fact, the bodies of which any one makes it hold."""

ALWAYS: Literals = frozenset()
_NEVER: GroundFact = ("#never", 0), ()


class GroundMove(NamedTuple):
    """A ground action. Each of `changes` is a condition, and the literal then made true."""

    needs: Literals
    changes: Sequence[tuple[Literals, int]]
    match: Any


class Effect(NamedTuple):
    """A conditional effect, as masks."""

    when: int
    adds: int
    removes: int


class PackedMove(NamedTuple):
    """A ground action as masks. One of `effects` may add back a fact that it `removes`."""

    needs: int
    adds: int
    removes: int
    effects: tuple[Effect, ...]
    cost: int
    match: Any


@dataclass(frozen=True, slots=True)
class Task:
    """A STRIPS task with conditional effects and axioms, over bit sets."""

    facts: Sequence[GroundFact]
    negated: int
    start: int
    goals: Sequence[int]
    """Any one of them will do."""
    moves: Sequence[PackedMove]
    axioms: Axioms | None = None

    @property
    def derived(self) -> int:
        """The literals that axioms settle."""
        facts = self.axioms.facts if self.axioms else 0
        return facts | (facts & (1 << self.negated) - 1) << len(self.facts)

    @property
    def size(self) -> int:
        return len(self.facts) + self.negated

    def opposite(self, literal: int) -> int:
        count = len(self.facts)
        return literal + count if literal < count else literal - count

    def apply(self, state: int, move: PackedMove) -> int:
        adds, removes = move.adds, move.removes
        for effect in move.effects:
            if state & effect.when == effect.when:
                adds |= effect.adds
                removes |= effect.removes
        return self.completed(state & ~removes | adds)

    def completed(self, state: int) -> int:
        """The state with its derived facts and its absences made to fit its other facts."""
        count = len(self.facts)
        holding = state & (1 << count) - 1
        if self.axioms:
            holding = self.axioms.derive(holding)
        return holding | (~holding & (1 << self.negated) - 1) << count


def relevant_moves(
    moves: Sequence[GroundMove], axioms: GroundAxioms, goals: Iterable[Literals], budget: Budget
) -> tuple[list[GroundMove], set[int]]:
    """The moves that can help towards a goal, and the literals that they and the goals need."""
    makers: dict[int, list[int]] = defaultdict(list)
    guards: dict[int, set[int]] = defaultdict(set)
    for number, move in paced(enumerate(moves), budget):
        for when, literal in move.changes:
            if literal not in move.needs:
                makers[literal].append(number)
            if when:
                guards[max(literal, ~literal)] |= when
    needed = set[int]().union(*goals)
    waiting, helpful = list(needed), set[int]()
    while waiting:
        budget.spend(0)
        literal = waiting.pop()
        # A conditional change may have to be caused, or to be prevented.
        wanted = {side for each in guards.get(max(literal, ~literal), ()) for side in (each, ~each)}
        for body in axioms.get(max(literal, ~literal), ()):
            wanted.update(body if literal >= 0 else (~each for each in body))
        for number in makers.get(literal, ()):
            if number not in helpful:
                helpful.add(number)
                wanted |= moves[number].needs
        waiting += wanted - needed
        needed |= wanted
    return [moves[number] for number in sorted(helpful)], needed


def pack(
    facts: Sequence[GroundFact],
    start: Iterable[int],
    goals: Sequence[Literals],
    moves: Sequence[GroundMove],
    costs: Sequence[int],
    axioms: GroundAxioms,
    needed: set[int],
    budget: Budget,
) -> Task:
    """The task over the `needed` literals alone."""
    negated = sorted(~literal for literal in needed if literal < 0)
    kept = negated + sorted(each for each in needed if each >= 0 and ~each not in needed)
    places = {fact: place for place, fact in enumerate(kept)}
    listed = [facts[fact] for fact in kept]
    # An integer's hash wraps round. If a fact's two bits met there, all states would hash alike.
    if negated and not len(kept) % sys.hash_info.modulus.bit_length():
        listed.append(_NEVER)
    places |= {~fact: len(listed) + place for place, fact in enumerate(negated)}

    def mask(literals: Iterable[int]) -> int:
        bits = 0
        for literal in literals:
            if literal in places:
                bits |= 1 << places[literal]
        return bits

    def effect(when: Literals, made: set[int]) -> Effect:
        # Removals apply first, so a fact that is both removed and added holds.
        made = {literal for literal in made if literal >= 0 or ~literal not in made}
        return Effect(mask(when), mask(made), mask([~literal for literal in made]))

    packed = []
    for move, cost in paced(zip(moves, costs, strict=True), budget):
        changes: dict[Literals, set[int]] = defaultdict(set)
        for when, literal in move.changes:
            if literal in places or ~literal in places:
                changes[when].add(literal)
        _, adds, removes = effect(ALWAYS, changes.pop(ALWAYS, set()))
        effects = tuple(effect(when, made) for when, made in changes.items())
        packed.append(PackedMove(mask(move.needs), adds, removes, effects, cost, move.match))
    bodies = {
        places[fact]: [
            sorted(places[each] if each >= 0 else ~places[~each] for each in body)
            for body in axioms[fact]
        ]
        for fact in paced(kept, budget)
        if fact in axioms
    }
    task = Task(
        listed,
        len(negated),
        mask(start),
        [*map(mask, goals)],
        packed,
        Axioms(bodies, budget) if bodies else None,
    )
    return replace(task, start=task.completed(task.start))
