"""The knight's board as an SVG picture."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from thusly.worlds.svg import BLUE, FAINT, GREEN, INK, LINE, LegendSample, Picture, Point, arrowhead

if TYPE_CHECKING:
    from thusly.worlds.knight.journey import Journey

_DARK_SQUARE = "#e9edf1"
_NUMBERED = 24
"""The smallest square that has room for a number."""


def knight_svg(journey: Journey) -> str:
    size = journey.size
    cell = min(110, max(560 // size, min(44, 1200 // size), 6))
    picture = Picture(size * cell, size * cell, journey.headline())

    def centre(square: int) -> Point:
        row, column = divmod(square - 1, size)
        return (column + 0.5) * cell, (row + 0.5) * cell

    squares = range(1, size * size + 1)
    dark = (centre(square) for square in squares if sum(divmod(square - 1, size)) % 2)
    picture.shapes((_corners(x, y, cell / 2) for x, y in dark), _DARK_SQUARE)
    middle = size * cell / 2
    picture.square(middle, middle, size * cell, "none", stroke=LINE)
    if cell >= 2 * _NUMBERED and journey.goal is not None:
        for square in squares:
            x, y = centre(square)
            left, top = x - cell / 2 + 4, y - cell / 2 + 10
            picture.text(left, top, square, max(10, cell / 8), fill=FAINT, text_anchor="start")

    points = [centre(square) for square in journey.path]
    radius = max(7, min(17, cell * 0.26))
    legend: list[tuple[LegendSample, str]] = [
        (lambda x, y: picture.badge(x, y, 10, "S", GREEN), "start")
    ]
    if points[1:]:
        picture.strokes([points], BLUE, max(1, cell / 44))
    if cell >= _NUMBERED and points[1:]:
        if journey.goal is not None:
            # Each head touches the badge that it lands on. A jump is √5 squares long.
            along = 1 - (radius + cell / 14) / (cell * 5**0.5)
            picture.shapes((arrowhead(*jump, along, cell / 7) for jump in pairwise(points)), BLUE)
        for move, point in enumerate(points[1:], 1):
            picture.badge(*point, radius, move, BLUE)
        legend.append((lambda x, y: picture.badge(x, y, 10, 1, BLUE), "move number"))
    if journey.goal is not None:
        picture.badge(*centre(journey.goal), radius, "G", INK)
        legend.append((lambda x, y: picture.badge(x, y, 10, "G", INK), "goal"))
    picture.badge(*centre(journey.start), radius, "S", GREEN)
    picture.legend(legend)
    return str(picture)


def _corners(x: float, y: float, half: float) -> list[Point]:
    return [(x - half, y - half), (x + half, y - half), (x + half, y + half), (x - half, y + half)]
