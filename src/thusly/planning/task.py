"""A ground task, with only what the goal depends on, packed into bit sets.

A state is the set of its true literals. Bit `i` says that fact `i` holds. The first `negated` facts
each have a second bit, `len(facts) + i`, which says that it does not. So every condition is a mask.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.planning.bits import bit_set

GroundFact: TypeAlias = tuple[Key, Row]
Literals: TypeAlias = frozenset[int]
"""A fact's number says that it holds, and `~number` that it does not."""

ALWAYS: Literals = frozenset()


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


class Move(NamedTuple):
    """A ground action as masks. One of `effects` may add back a fact that it `removes`."""

    needs: int
    adds: int
    removes: int
    effects: tuple[Effect, ...]
    cost: int
    match: Any


@dataclass(frozen=True, slots=True)
class Task:
    """A STRIPS task with conditional effects, over bit sets."""

    facts: Sequence[GroundFact]
    negated: int
    start: int
    goals: Sequence[int]
    """Any one of them will do."""
    moves: Sequence[Move]

    @property
    def size(self) -> int:
        return len(self.facts) + self.negated

    def opposite(self, literal: int) -> int:
        count = len(self.facts)
        return literal + count if literal < count else literal - count

    def apply(self, state: int, move: Move) -> int:
        adds, removes = move.adds, move.removes
        for effect in move.effects:
            if state & effect.when == effect.when:
                adds |= effect.adds
                removes |= effect.removes
        count = len(self.facts)
        holding = (state & ~removes | adds) & (1 << count) - 1
        return holding | (~holding & (1 << self.negated) - 1) << count


def relevant_moves(
    moves: Sequence[GroundMove], goals: Iterable[Literals]
) -> tuple[list[GroundMove], set[int]]:
    """The moves that can help towards a goal, and the literals that they and the goals need."""
    makers: dict[int, list[int]] = defaultdict(list)
    guards: dict[int, set[int]] = defaultdict(set)
    for number, move in enumerate(moves):
        for when, literal in move.changes:
            if literal not in move.needs:
                makers[literal].append(number)
            if when:
                guards[max(literal, ~literal)] |= when
    needed = set[int]().union(*goals)
    waiting, helpful = list(needed), set[int]()
    while waiting:
        literal = waiting.pop()
        # A conditional change may have to be caused, or to be prevented.
        wanted = {side for each in guards.get(max(literal, ~literal), ()) for side in (each, ~each)}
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
    needed: set[int],
) -> Task:
    """The task over the `needed` literals alone."""
    negated = sorted(~literal for literal in needed if literal < 0)
    kept = negated + sorted(each for each in needed if each >= 0 and ~each not in needed)
    places = {fact: place for place, fact in enumerate(kept)}
    places |= {~fact: len(kept) + place for place, fact in enumerate(negated)}

    def mask(literals: Iterable[int]) -> int:
        return bit_set(places[literal] for literal in literals if literal in places)

    def effect(when: Literals, made: set[int]) -> Effect:
        # Removals apply first, so a fact that is both removed and added holds.
        made = {literal for literal in made if literal >= 0 or ~literal not in made}
        return Effect(mask(when), mask(made), mask(~literal for literal in made))

    packed = []
    for move, cost in zip(moves, costs, strict=True):
        changes: dict[Literals, set[int]] = defaultdict(set)
        for when, literal in move.changes:
            if max(literal, ~literal) in places:
                changes[when].add(literal)
        _, adds, removes = effect(ALWAYS, changes.pop(ALWAYS, set()))
        effects = tuple(effect(when, made) for when, made in changes.items())
        packed.append(Move(mask(move.needs), adds, removes, effects, cost, move.match))
    holding = set(start)
    first = mask(fact if fact in holding else ~fact for fact in kept)
    return Task([facts[fact] for fact in kept], len(negated), first, [*map(mask, goals)], packed)
