"""The knight's job: a path or a tour, with its cycles."""

from __future__ import annotations

from thusly.web.jobs.request import Request
from thusly.web.jobs.searches import board_frames, mode_and_strategy, summary
from thusly.web.replies import Document
from thusly.web.sizes import LARGEST_BOARD
from thusly.worlds.knight import Knight


def journey(request: Request) -> Document:
    rules = request.rulebook("rules")
    size = request.number("size", 1, LARGEST_BOARD)
    knight, start = Knight(size, rules), request.number("start", 1, size * size)
    if request.flag("tour"):
        found = knight.tour(start, timeout=request.seconds)
    else:
        goal = request.number("goal", 1, size * size)
        found = knight.path(start, goal, *mode_and_strategy(request), timeout=request.seconds)

    def square(values: tuple[object, ...]) -> object:
        return values[0] if len(values) == 1 and values[0] in range(1, size * size + 1) else None

    return summary(found, rules) | board_frames(request, found, square)
