"""A game of Wumpus World: a hidden cave, a player in it, and the advisor beside the player.

`game.rules` says what is sensed and who dies, and `player.rules` is a player.
"""

from __future__ import annotations

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from random import Random
from typing import Any, Literal, NamedTuple

from thusly.api import KnowledgeBase
from thusly.core.errors import Error, LimitError
from thusly.core.values import Term
from thusly.worlds.rulebook import Rulebook
from thusly.worlds.wording import counted, listed
from thusly.worlds.wumpus.cave import Cave
from thusly.worlds.wumpus.percepts import PERCEPTS, Square, check_square
from thusly.worlds.wumpus.picture import cave_svg

Outcome = Literal["playing", "won", "left", "fell", "eaten"]

ENTRANCE = Square(1, 1)
HEADINGS = {"north": (0, 1), "east": (1, 0), "south": (0, -1), "west": (-1, 0)}
_PIT_CHANCE = 0.2
_PRIZES = {"won": 1000, "fell": -1000, "eaten": -1000}
_SAMPLES = 10_000
_ENDINGS = {
    "won": "You climb out with the gold",
    "left": "You climb out without the gold",
    "fell": "You fall into a pit",
    "eaten": "The Wumpus eats you",
}


def player_rules() -> Rulebook:
    return Rulebook.built_in("wumpus", "player.rules")


@cache
def _game_rules() -> Rulebook:
    return Rulebook.built_in("wumpus", "game.rules")


class Hidden(NamedTuple):
    """What the player cannot see."""

    pits: frozenset[Square]
    wumpus: Square
    gold: Square


class NextAction(NamedTuple):
    """What a player's rules do next: the action, the rule that fired, and the risk if known."""

    action: Term
    rule: str | int | None
    risk: float | None


@dataclass(frozen=True)
class Game:
    """One moment of a game. It never changes: each action gives a new one.

    `cave` is what the advisor has been told, and `report` says what the last action did.
    """

    cave: Cave = field(repr=False)
    hidden: Hidden = field(repr=False)
    seed: int | None = None
    at: Square = ENTRANCE
    has_gold: bool = False
    outcome: Outcome = "playing"
    actions: int = 0
    searched: frozenset[Square] = field(default=frozenset(), repr=False)
    report: str = ""

    @classmethod
    def start(
        cls, cave: Cave | None = None, seed: int | None = None, hidden: Hidden | None = None
    ) -> Game:
        """A game in a cave of this size. The same `seed` hides the same things."""
        cave = cave or Cave()
        if cave.percepts:
            raise Error("a game starts in a cave of which nothing was told")
        if hidden is None:
            seed = secrets.randbelow(10**6) if seed is None else seed
            random, places = Random(seed), cave.all_squares()[1:]
            pits = frozenset(square for square in places if random.random() < _PIT_CHANCE)
            hidden = Hidden(pits, random.choice(places), random.choice(places))
        return cls(cave, hidden, seed)._arrived()

    @property
    def score(self) -> int:
        """1,000 for leaving with the gold, -1,000 for dying, and -1 for each action."""
        return _PRIZES.get(self.outcome, 0) - self.actions

    def move(self, heading: str) -> Game:
        """One step north, east, south or west. A wall stops it."""
        if heading not in HEADINGS:
            raise Error(f"`{heading}` is no direction", hint=f"They are {listed([*HEADINGS])}.")
        east, north = HEADINGS[heading]
        square = Square(self.at.x + east, self.at.y + north)
        if square not in self._distances:
            return self._after(1, report=f"You bump into the wall, and stay at {self.at}.")
        return self.go(square)

    def go(self, square: tuple[int, int]) -> Game:
        """Walk to a square by the shortest way through visited ones."""
        target = Square(*square)
        check_square(target, self.cave.size)
        if target not in self._distances:
            hint = "Go to a visited square, or to one beside a visited one."
            raise Error(f"you know no way to {target}", hint=hint)
        return self._after(self._distances[target], at=target)._arrived()

    def grab(self) -> Game:
        if self.has_gold or self.at != self.hidden.gold:
            searched = self.searched | {self.at}
            return self._after(1, searched=searched, report="There is no gold here.")
        return self._after(
            1, has_gold=True, report=f"You have the gold. The way out is at {ENTRANCE}."
        )

    def climb(self) -> Game:
        if self.at != ENTRANCE and self.outcome == "playing":
            raise Error(f"the way out is at {ENTRANCE}", hint="To walk there: go 1 1.")
        return self._after(1)._ended("won" if self.has_gold else "left")

    def choose(self, player: Rulebook | None = None) -> NextAction:
        """What a player written as rules would do now."""
        player = player or player_rules()
        new = {at: steps for at, steps in self._distances.items() if at not in self.cave.percepts}
        kb = player.program.start()
        _tell(kb, "at", [self.at])
        _tell(kb, "has_gold", [()] * self.has_gold)
        _tell(kb, "searched", self.searched)
        _tell(kb, "unvisited", [(*at, new[at]) for at in sorted(new)])
        for verdict in ("safe", "promising"):
            _tell(kb, verdict, [at for at in (self.at, *new) if self.cave.holds(verdict, at)])
        run, risks = kb.run(trace=True), {}
        if not run.actions:
            risks = self._risks()
            _tell(kb, "risk", [(*at, risks[at]) for at in (self.at, *new)])
            run = kb.run(trace=True)
        if not run.actions:
            hint = "Some rule must fire grab, go(X, Y) or climb."
            raise player.mistake(f"these rules do nothing at {self.at}", hint)
        action = run.actions[0]
        rule = next(cycle.fired for cycle in reversed(run.cycles) if cycle.fired is not None)
        match action:
            case Term("go", (int(x), int(y))) if Square(x, y) != self.at:
                return NextAction(action, rule, risks.get(Square(x, y)))
            case Term("grab" | "climb", ()):
                return NextAction(action, rule, None)
        hint = "The actions are grab, climb, and go(X, Y) to another square."
        raise player.mistake(f"`{action}` is no action at {self.at}", hint, rule)

    def act(self, action: Term) -> Game:
        """Take the action of a `NextAction`."""
        if action.functor == "go":
            return self.go((action.args[0], action.args[1]))
        return self.grab() if action.functor == "grab" else self.climb()

    def revealed(self) -> str:
        pits = listed(sorted(self.hidden.pits)) if self.hidden.pits else "none"
        _, wumpus, gold = self.hidden
        return f"The Wumpus was at {wumpus} and the gold at {gold}. Pits: {pits}."

    def to_json(self) -> dict[str, Any]:
        """What is hidden is left out until the game has ended."""
        document: dict[str, Any] = {
            "outcome": self.outcome,
            "seed": self.seed,
            "at": list(self.at),
            "has_gold": self.has_gold,
            "score": self.score,
        }
        if self.outcome != "playing":
            pits, wumpus, gold = self.hidden
            document["hidden"] = {
                "pits": [list(pit) for pit in sorted(pits)],
                "wumpus": list(wumpus),
                "gold": list(gold),
            }
        return document

    def _repr_svg_(self) -> str:
        return cave_svg(self.cave)

    def _after(self, actions: int, **changes: Any) -> Game:
        if self.outcome != "playing":
            raise Error("the game has ended")
        return replace(self, actions=self.actions + actions, **changes)

    def _arrived(self) -> Game:
        for (fate,) in self._umpire.facts("fate"):
            return self._ended(fate)
        sensed = [name for name in PERCEPTS if (name,) in self._umpire.facts("sensed")]
        cave = self.cave if self.at in self.cave.percepts else self.cave.tell(self.at, sensed)
        report = f"You are at {self.at}, and sense {listed(sensed) or 'nothing'}."
        return replace(self, cave=cave, report=report)

    def _ended(self, outcome: Outcome) -> Game:
        ended = replace(self, outcome=outcome)
        after = f"after {counted(ended.actions, 'action')}. Score: {ended.score:,}."
        return replace(ended, report=f"{_ENDINGS[outcome]} at {self.at}, {after}")

    def _risks(self) -> dict[Square, float]:
        try:
            odds = self.cave.odds()
        except LimitError:
            odds = self.cave.odds(samples=_SAMPLES, seed=self.seed or 0)
        # Rounded, so that equal risks are equal whatever order they were summed in.
        return {at: round(float(chances.risk), 9) for at, chances in odds.chances.items()}

    @cached_property
    def _umpire(self) -> KnowledgeBase:
        kb = _game_rules().program.start()
        kb.add("size", *self.cave.size)
        kb.add("glitter_range", self.cave.glitter)
        kb.add("wumpus", *self.hidden.wumpus)
        kb.add("gold", *self.hidden.gold)
        kb.add("at", *self.at)
        _tell(kb, "pit", self.hidden.pits)
        _tell(kb, "visited", self.cave.percepts)
        return kb

    @cached_property
    def _distances(self) -> dict[Square, int]:
        return {Square(x, y): steps for x, y, steps in self._umpire.facts("distance")}


def _tell(kb: KnowledgeBase, name: str, rows: Iterable[tuple[object, ...]]) -> None:
    for row in rows:
        kb.add(name, *row)
