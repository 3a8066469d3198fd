"""Wumpus World by brute force: list every cave, and keep those that fit what was told."""

import random
from collections import Counter
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

PERCEPTS = ("breeze", "stench", "glitter")
VERDICTS = ("safe", "unsafe", "deadly", "useless", "promising", "golden")


class Position(NamedTuple):
    size: tuple
    glitter: str
    told: dict


class World(NamedTuple):
    pits: frozenset
    wumpus: tuple
    gold: tuple

    def sensed(self, square, glitter):
        near = beside(square)
        shines = self.gold == square or (glitter == "adjacent" and self.gold in near)
        signs = (not near.isdisjoint(self.pits), self.wumpus in near, shines)
        return {name for name, there in zip(PERCEPTS, signs, strict=True) if there}

    def kills(self, square):
        return square in self.pits or square == self.wumpus


@cache
def beside(square):
    x, y = square
    return frozenset({(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)})


def squares_of(size):
    return list(product(range(1, size[0] + 1), range(1, size[1] + 1)))


@cache
def every_world(size):
    places = squares_of(size)[1:]
    pits = [frozenset(some) for n in range(len(places) + 1) for some in combinations(places, n)]
    return [World(*parts) for parts in product(pits, places, places)]


def fitting(position):
    worlds = every_world(position.size)
    for square, sensed in position.told.items():
        worlds = [
            world
            for world in worlds
            if not world.kills(square) and world.sensed(square, position.glitter) == sensed
        ]
    return worlds


def verdicts(position):
    """The squares that have each verdict, or None if no cave fits."""
    worlds = fitting(position)
    if not worlds:
        return None
    squares = set(squares_of(position.size))
    unsafe = {square for square in squares if any(world.kills(square) for world in worlds)}
    promising = {world.gold for world in worlds}
    return {
        "safe": squares - unsafe,
        "unsafe": unsafe,
        "deadly": {square for square in squares if all(world.kills(square) for world in worlds)},
        "useless": squares - promising,
        "promising": promising,
        "golden": promising if len(promising) == 1 else set(),
    }


def odds(position):
    """The chance of each ("pit" | "wumpus" | "gold" | "risk", square)."""
    weights, total = Counter(), 0.0
    for world in fitting(position):
        weight = (0.2 / 0.8) ** len(world.pits)
        total += weight
        events = [("pit", square) for square in world.pits]
        events += [("risk", square) for square in {*world.pits, world.wumpus}]
        for event in (*events, ("wumpus", world.wumpus), ("gold", world.gold)):
            weights[event] += weight
    return Counter({event: weight / total for event, weight in weights.items()})


def explored(size, share, rng, glitter="same"):
    """A random cave, in which `share` of the squares were visited as far as that is survivable."""
    squares = squares_of(size)
    pits = frozenset(square for square in squares[1:] if rng.random() < 0.2)
    world = World(pits, rng.choice(squares[1:]), rng.choice(squares[1:]))
    harmless = [square for square in squares if not world.kills(square)]
    visited = rng.sample(harmless, min(len(harmless), round(share * len(squares))))
    return Position(size, glitter, {square: world.sensed(square, glitter) for square in visited})


def small_positions(count, seed=1):
    """Mostly true reports of small caves. One in three has a percept wrong, and so may clash."""
    rng = random.Random(seed)
    for _ in range(count):
        size = rng.choice([(2, 2), (3, 2), (2, 3), (4, 2), (2, 4), (3, 3)])
        position = explored(size, rng.random(), rng, rng.choice(["same", "adjacent"]))
        if rng.random() < 1 / 3:
            sensed = position.told.setdefault(rng.choice(squares_of(size)), set())
            sensed ^= {rng.choice(PERCEPTS)}
        yield position
