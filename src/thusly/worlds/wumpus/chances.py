"""The percepts go to the cave's physics as evidence, and each square's odds come back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from thusly.core.values import Term
from thusly.worlds.rulebook import Rulebook
from thusly.worlds.wumpus.percepts import PERCEPTS, Percepts, Size, Square


class Chances(NamedTuple):
    """One square's probabilities. `risk` is the chance of a pit or the Wumpus."""

    pit: float
    wumpus: float
    gold: float
    risk: float


@dataclass(frozen=True, slots=True)
class RiskMap:
    """The chances of every square.

    Estimates have `samples`, the `seed` that repeats them, and 95% `intervals`, low to high.
    """

    chances: Mapping[Square, Chances]
    samples: int | None = None
    seed: int | None = None
    intervals: Mapping[Square, tuple[Chances, Chances]] | None = None

    @property
    def exact(self) -> bool:
        return self.samples is None

    def square_json(self, square: Square) -> dict[str, Any]:
        document: dict[str, Any] = self.chances[square]._asdict()
        if self.intervals:
            ends = zip(Chances._fields, *self.intervals[square], strict=True)
            document["intervals"] = {name: [low, high] for name, low, high in ends}
        return document


def risk_map(
    physics: Rulebook, size: Size, glitter: str, percepts: Percepts, **options: Any
) -> RiskMap:
    """`options` are those of `KnowledgeBase.odds`."""
    physics.require(
        {("size", 2): "the cave's width and height"}
        | {(name, 2): f"which gives each square's odds of {name}" for name in Chances._fields}
        | {(name, 2): f"which says where a {name} is sensed" for name in PERCEPTS}
    )
    kb = physics.program.start()
    kb.add("size", *size)
    if glitter == "adjacent":
        physics.require({("glitter_range", 1): "which --glitter adjacent needs"})
        kb.add("glitter_range", glitter)
    # Nothing that was visited has a pit or the Wumpus, as neither is among the percepts.
    evidence = [
        (Term(name, square), "true" if name in sensed else "false")
        for square, sensed in percepts.items()
        for name in ("pit", "wumpus", *PERCEPTS)
    ]
    kb.add_all("evidence", evidence)
    odds = kb.odds(*(f"{name}(X, Y)" for name in Chances._fields), **options)
    squares = [Square(x, y) for y in range(1, size[1] + 1) for x in range(1, size[0] + 1)]

    def by_square(numbers: Mapping[str, float]) -> dict[Square, Chances]:
        return {
            square: Chances(*[numbers.get(f"{name}{square}", 0.0) for name in Chances._fields])
            for square in squares
        }

    if odds.exact:
        return RiskMap(by_square(odds.probabilities))
    low, high = (
        by_square({goal: ends[end] for goal, ends in odds.intervals.items()}) for end in (0, 1)
    )
    intervals = {square: (low[square], high[square]) for square in squares}
    return RiskMap(by_square(odds.probabilities), odds.samples, odds.seed, intervals)


def rounded(chance: float) -> str:
    """Two places, but never so that a doubt reads as a certainty."""
    if chance in (0, 1):
        return str(int(chance))
    text = f"{chance:.2f}"
    return {"0.00": "<0.01", "1.00": ">0.99"}.get(text, text)
