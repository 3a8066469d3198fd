"""The city as an SVG picture, north up."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from thusly.worlds.city.grid import Position, avenue_name
from thusly.worlds.drawing import label_step
from thusly.worlds.svg import (
    BLUE,
    FAINT,
    GREEN,
    INK,
    LINE,
    RED,
    LegendSample,
    Picture,
    Point,
    arrowhead,
)

if TYPE_CHECKING:
    from thusly.worlds.city.driving import City
    from thusly.worlds.city.route import Route

_SHADE = "#cfe0f7"
_PALE_RED = "#dd8b85"
_FULL_BLOCK = 56
_FINE_BLOCK = 20
"""Below this size of block, marks are made simpler and the route bolder than its scale."""


def city_svg(city: City | Route, route: Route | None = None) -> str:
    size = city.size
    block = max(4, min(_FULL_BLOCK, 1200 // size))
    side = (size - 1) * block
    caption = f"{route.headline()} ({route.mode})" if route else f"A city of {size} by {size}"
    picture = Picture(side, side, caption, above=16, below=34)
    legend: list[tuple[LegendSample, str]] = []

    def point(position: Position) -> Point:
        return position.avenue * block, side - position.street * block

    if route and route.reachable:
        runs = ((point(west), point(east)) for west, east in _runs(route.reachable))
        picture.shapes((_band(west, east, block / 2, side) for west, east in runs), _SHADE)
        legend.append((lambda x, y: picture.square(x, y, 18, _SHADE), "reachable"))
    _draw_grid(picture, size, block)
    closed = [(point(d.start), point(d.end)) for d in sorted(city.closed) if d.end.on_grid(size)]
    if closed:
        _draw_closures(picture, closed, block)
        meaning = "closed in the direction shown"
        legend.append((lambda x, y: _closure_sample(picture, x, y, block), meaning))
    if route:
        if route.plan:
            _draw_route(picture, [point(position) for position in route.path], block)
            legend.insert(0, (lambda x, y: _route_sample(picture, x, y), "route"))
        picture.badge(*point(route.goal), 12, "G", INK)
        picture.badge(*point(route.start), 12, "S", GREEN)
        legend[:0] = [
            (lambda x, y: picture.badge(x, y, 10, "S", GREEN), "start"),
            (lambda x, y: picture.badge(x, y, 10, "G", INK), "goal"),
        ]
    picture.legend(legend)
    return str(picture)


def _draw_grid(picture: Picture, size: int, block: int) -> None:
    side = (size - 1) * block
    step = label_step(block, 28)
    ruled = range(0, size, 1 if block >= _FINE_BLOCK / 2 else step)
    offsets = [n * block for n in sorted({*ruled, size - 1})]
    streets = [[(0, side - offset), (side, side - offset)] for offset in offsets]
    avenues = [[(offset, 0), (offset, side)] for offset in offsets]
    picture.strokes([*streets, *avenues], LINE, max(1, block / 16))
    for n in range(0, size, step):
        picture.text(-20, side - n * block, n, 13, fill=FAINT, text_anchor="end")
        picture.text(n * block, side + 26, avenue_name(n), 13, fill=FAINT)


def _draw_closures(picture: Picture, closed: list[tuple[Point, Point]], block: float) -> None:
    """An arrow that runs into a barrier, in the right-hand lane so that both ways can show."""
    if block < _FINE_BLOCK:
        picture.shapes(
            (arrowhead(start, end, 0.3, block * 0.45) for start, end in closed), _PALE_RED
        )
        return
    lines, heads = [], []
    for start, end in closed:
        tail, tip = _beside(start, end, 0.3, 0.17), _beside(start, end, 0.66, 0.17)
        barrier = [_beside(start, end, 0.7, 0.06), _beside(start, end, 0.7, 0.28)]
        lines += [[tail, _beside(start, end, 0.55, 0.17)], barrier]
        heads.append(arrowhead(tail, tip, 0.78, block * 0.16))
    picture.strokes(lines, RED, block / 22)
    picture.shapes(heads, RED)


def _draw_route(picture: Picture, points: list[Point], block: float) -> None:
    picture.strokes([points], BLUE, max(3.5, block / 12))
    every = 1 if block >= _FINE_BLOCK else int(80 // block)
    blocks = list(pairwise(points))[every // 2 :: every]
    picture.shapes((arrowhead(*ends, 0.5, max(12, block / 4)) for ends in blocks), BLUE)


def _route_sample(picture: Picture, x: float, y: float) -> None:
    _draw_route(picture, [(x - 10, y), (x + 10, y)], _FINE_BLOCK)


def _closure_sample(picture: Picture, x: float, y: float, block: int) -> None:
    if block < _FINE_BLOCK:
        picture.shapes([arrowhead((x - 1, y), (x + 1, y), 0.5, 9)], _PALE_RED)
    else:
        _draw_closures(picture, [((x - 25, y - 8.5), (x + 25, y - 8.5))], 50)


def _beside(start: Point, end: Point, along: float, right: float) -> Point:
    dx, dy = end[0] - start[0], end[1] - start[1]
    return start[0] + dx * along - dy * right, start[1] + dy * along + dx * right


def _runs(positions: Iterable[Position]) -> Iterator[tuple[Position, Position]]:
    """The west and east end of each unbroken run along a street."""
    ranked = enumerate(sorted(positions))
    for _, members in groupby(ranked, lambda pair: (pair[1].street, pair[1].avenue - pair[0])):
        run = [position for _, position in members]
        yield run[0], run[-1]


def _band(west: Point, east: Point, reach: float, side: float) -> list[Point]:
    """The area around a run, which keeps clear of the labels at the grid's edges."""
    left, right, top, bottom = (
        max(-14, min(side + 14, edge))
        for edge in (west[0] - reach, east[0] + reach, west[1] - reach, west[1] + reach)
    )
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
