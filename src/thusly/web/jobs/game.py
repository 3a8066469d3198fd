"""The job that plays Wumpus World. The page sends a seed and its moves, which are replayed."""

from __future__ import annotations

import re

from thusly.web.jobs.request import BadRequest, Request
from thusly.web.jobs.wumpus import cave_json, empty_cave
from thusly.web.replies import Document, shown
from thusly.worlds.wumpus import Game

_LARGEST_SEED = 999_999
_WALK = re.compile(r"go ([0-9]{1,2}) ([0-9]{1,2})")
# The last game of this worker, with what it was played from. A move then costs one step, not all.
_latest: list[tuple[object, list[str], Game]] = []


def play(request: Request) -> Document:
    """The game after its `moves` and one more `move`, which may be `hint` or `auto`.

    Both ask the player's rules, and `auto` also does as they say.
    """
    game, move, advice = _replayed(request), request.text("move", ""), ""
    if move in ("hint", "auto"):
        action, rule, risk = game.choose(request.rulebook("player"))
        advice = f"Rule {rule}: {action}{'' if risk is None else f', at a risk of {risk:.0%}'}."
        move = " ".join(map(str, [action.functor, *action.args])) if move == "auto" else ""
    if move:
        game = _after(game, move)
    return game.to_json() | {
        "cave": cave_json(game.cave),
        "report": shown(game.report),
        "advice": shown(advice),
        "move": move,
    }


def _replayed(request: Request) -> Game:
    cave, moves = empty_cave(request), request.texts("moves")
    seed = request.number("seed", 0, _LARGEST_SEED)
    setting = cave.size, cave.glitter, seed, request.rulebook("agent"), request.rulebook("physics")
    for known, played, game in _latest:  # noqa: B007
        if known == setting and moves[: len(played)] == played:
            break
    else:
        played, game = [], Game.start(cave, seed)
    for move in moves[len(played) :]:
        game = _after(game, move)
    _latest[:] = [(setting, moves, game)]
    return game


def _after(game: Game, move: str) -> Game:
    if walk := _WALK.fullmatch(move):
        return game.go((int(walk[1]), int(walk[2])))
    if move in ("grab", "climb"):
        return game.grab() if move == "grab" else game.climb()
    if move not in ("north", "east", "south", "west"):
        raise BadRequest("a move is a heading, `go X Y`, `grab` or `climb`")
    return game.move(move)
