"""The knight's job: a path or a tour, with its cycles."""

from __future__ import annotations

from thusly.web.jobs.request import Request
from thusly.web.jobs.searches import mode_and_strategy, summary
from thusly.web.replies import Document
from thusly.web.sizes import LARGEST_BOARD
from thusly.worlds.knight import Knight

_MOST_CYCLES = 2_000


def journey(request: Request) -> Document:
    rules = request.rulebook("rules")
    size = request.number("size", 1, LARGEST_BOARD)
    knight, start = Knight(size, rules), request.number("start", 1, size * size)
    if request.flag("tour"):
        found = knight.tour(start, timeout=request.seconds)
    else:
        goal = request.number("goal", 1, size * size)
        found = knight.path(start, goal, *mode_and_strategy(request), timeout=request.seconds)
    frames = [cycle.to_json() for cycle in found.cycles[:_MOST_CYCLES]]
    return summary(found, rules) | {"frames": frames}
