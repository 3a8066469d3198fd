"""`thusly wumpus --play` and `--auto`: a game in a hidden cave."""

from __future__ import annotations

from functools import partial
from typing import Any

from thusly.cli import output
from thusly.cli.wumpus_prompt import ADVICE, Session
from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.worlds.rulebook import Rulebook
from thusly.worlds.wumpus import Game, Square
from thusly.worlds.wumpus.chances import rounded
from thusly.worlds.wumpus.game import NextAction

_HEADINGS = {
    "north": ("n", "up"),
    "east": ("e", "right"),
    "south": ("s", "down"),
    "west": ("w", "left"),
}
_HELP = f"""\
north, east, south, west   take one step; n, e, s and w will do
go X Y          walk there, by way of visited squares
grab            pick up the gold, if it is here
climb           leave the cave, at (1,1)
hint            what the player of --auto would do
{ADVICE}
quit"""


def _refuse_to_shoot(_: object) -> None:
    raise Error("you have no arrow in this cave", hint="Keep clear of the Wumpus: try safe 2 2.")


class GameSession(Session):
    """The advisor's prompt, where percepts come from the player's steps and are never told."""

    def begin(self, game: Game, player: Rulebook) -> None:
        self.game, self.cave, self._player = game, game.cave, player
        self.choices: list[NextAction] = []
        for name in self.TELLING:
            self._commands[name] = self._refuse
        for heading, others in _HEADINGS.items():
            self._commands |= dict.fromkeys((heading, *others), partial(self._step, heading))
        self._commands |= {
            "go": self._go,
            "move": self._go,
            "grab": lambda _: self._play(self.game.grab()),
            "climb": lambda _: self._play(self.game.climb()),
            "shoot": _refuse_to_shoot,
            "hint": lambda _: output.say(f"{_worded(self.game.choose(player))}."),
            "help": lambda _: output.say(_HELP),
        }

    @property
    def here(self) -> Square | None:
        return self.game.at if self.game.outcome == "playing" else None

    def greet(self) -> None:
        width, height = self.cave.size
        output.say(
            f"A {width}x{height} cave is hidden (--seed {self.game.seed}). "
            "Find the gold, and climb out at (1,1)."
        )
        output.say(self.game.report)

    def play_by_hand(self, *, strict: bool) -> int:
        output.say("Try: north, east, go 2 1, grab, climb, safe 2 2, why 2 2, odds, hint, help.")
        self._draw(self.heat_map())
        return self.converse(strict=strict)

    def play_by_rules(self) -> None:
        # Each square may be entered, searched and left, so a longer game is going round in circles.
        for _ in range(4 * len(self.cave.all_squares())):
            self.choices.append(choice := self.game.choose(self._player))
            output.say(f"{_worded(choice)}.")
            try:
                self._play(self.game.act(choice.action))
            except EOFError:
                return
        hint = "Each action must visit a new square, grab, or lead to climbing out."
        raise self._player.mistake("these rules go round in circles", hint)

    def to_json(self) -> dict[str, Any]:
        chosen = [
            {"action": str(action), "rule": rule, "risk": risk}
            for action, rule, risk in self.choices
        ]
        return {**super().to_json(), **self.game.to_json(), "actions": chosen}

    def _step(self, heading: str, _: Span) -> None:
        self._play(self.game.move(heading))

    def _go(self, rest: Span) -> None:
        word = rest.text.strip(" ().").lower()
        if any(word in (heading, *others) for heading, others in _HEADINGS.items()):
            self._commands[word](rest)
        else:
            self._play(self.game.go(self._square(rest)))

    def _play(self, game: Game) -> None:
        self.game = game
        if game.outcome == "playing":
            self._change(game.cave, game.report.removesuffix("."))
            return
        output.say(game.report)
        self._draw(self.heat_map())
        output.say(game.revealed())
        raise EOFError

    def _refuse(self, _: Span) -> None:
        raise Error("in a game the cave tells the advisor what you sense", hint="Type help.")


def _worded(choice: NextAction) -> str:
    risk = "" if choice.risk is None else f", at a risk of {rounded(choice.risk)}"
    return f"Rule {choice.rule}: {choice.action}{risk}"
