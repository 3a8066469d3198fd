"""The city as text, north up: block by block where that fits, and otherwise from afar."""

from __future__ import annotations

from math import ceil
from typing import NamedTuple

from thusly.worlds.city.driving import City
from thusly.worlds.city.grid import Dblock, Position, avenue_name
from thusly.worlds.city.route import Route
from thusly.worlds.drawing import Drawing, Inked, label_step, ruler
from thusly.worlds.wording import counted

_WIDEST_BLOCK = 5
_NARROWEST_BLOCK = 2
_BOTH_WAYS = "XX"


class _Glyphs(NamedTuple):
    """The characters that a board is drawn with.

    Arrows go n, e, s, w. Roads go across, then up. Corners go by rows from the top left.
    """

    arrows: str
    closed: str
    roads: str
    driven: str
    corners: tuple[str, str, str]
    shade: str
    dot: str

    def arrow(self, direction: str) -> Inked:
        return Inked(self.arrows["nesw".index(direction)], "path")

    def closure(self, direction: str) -> Inked:
        return Inked("x" + self.closed["nesw".index(direction)], "bad")


_UNICODE = _Glyphs("▲►▼◄", "↑→↓←", "─│", "━┃", ("┌┬┐", "├┼┤", "└┴┘"), "▒", "·")
_ASCII = _Glyphs("^>v<", "^>v<", "-|", "=H", ("+++", "+++", "+++"), "#", ".")


def draw_city(
    city: City, route: Route | None = None, *, width: int = 80, unicode: bool = True
) -> Drawing:
    board = _Board(city, route, _UNICODE if unicode else _ASCII, width)
    block = min(_WIDEST_BLOCK, (width - board.margin - 2) // max(1, city.size - 1) - 1)
    return board.near(block) if block >= _NARROWEST_BLOCK else board.afar()


class _Board:
    """A city and its route, to be drawn as text."""

    def __init__(self, city: City, route: Route | None, glyphs: _Glyphs, width: int) -> None:
        self.city = city
        self.glyphs = glyphs
        self.width = width
        self.margin = len(str(city.size - 1)) + 1
        self.plan = route.plan if route else ()
        self.driven = set(self.plan)
        self.shaded = route.reachable if route else frozenset()
        # Later entries win where several fall on one character.
        self.marks = dict.fromkeys(self.shaded, Inked(glyphs.shade, "shade"))
        self.marks |= {dblock.start: glyphs.arrow(dblock.direction) for dblock in self.plan}
        self.ends: dict[Position, Inked] = {}
        self.legend: list[tuple[Inked, str]] = []
        if route:
            start, goal = Inked("S", "landmark"), Inked("G", "landmark")
            self.ends = {route.goal: goal, route.start: start}
            apart = route.start != route.goal
            self.legend += [(start, "start"), (goal, "goal")] if apart else [(start, "start, goal")]
        if self.plan:
            self.legend.append((Inked(glyphs.arrows, "path"), "route"))
        if self.shaded:
            self.legend.append((Inked(glyphs.shade * 2, "shade"), "reachable"))

    def near(self, block: int) -> Drawing:
        drawing, size = Drawing(), self.city.size
        for street in reversed(range(size)):
            row, below = [self._label(street)], [self._label("")]
            for avenue in range(size):
                row.append(self._corner(Position(street, avenue)))
                if avenue + 1 < size:
                    row += self._across(street, avenue, block)
                below += self._down(street, avenue, block)
            drawing.line(*row)
            if street:
                drawing.line(*below)
        drawing.line(ruler((self.margin + n * (block + 1), avenue_name(n)) for n in range(size)))
        if self.city.closed:
            ways = " ".join(self.glyphs.closure(direction).text for direction in "nesw")
            self.legend += [
                (Inked(ways, "bad"), "closed that way"),
                (Inked(_BOTH_WAYS, "bad"), "both ways"),
            ]
        if self.legend:
            drawing.legend(self.legend, self.width)
        return drawing

    def afar(self) -> Drawing:
        drawing, size = Drawing(), self.city.size
        across = ceil(size / max(10, self.width - self.margin - 2))
        # A character is about twice as tall as it is wide.
        up = across * 2
        marks = {
            (street // up, avenue // across): mark
            for (street, avenue), mark in (*self.marks.items(), *self.ends.items())
        }
        dot, columns = Inked(self.glyphs.dot, "faint"), ceil(size / across)
        for row in reversed(range(ceil(size / up))):
            cells = (marks.get((row, column), dot) for column in range(columns))
            drawing.line(self._label("" if row % 5 else row * up), *cells)
        labelled = range(0, columns, label_step(1, 5))
        drawing.line(ruler((self.margin + n, avenue_name(n * across)) for n in labelled))
        scale = f"{counted(up, 'street')} by {counted(across, 'avenue')}"
        drawing.legend([*self.legend, (dot, scale)], self.width)
        if self.city.closed:
            closures = counted(len(self.city.closed), "closure")
            drawing.line(
                Inked(f"Too small to show here: {closures}. --svg FILE draws every block.")
            )
        return drawing

    def _label(self, street: int | str) -> Inked:
        return Inked(f"{street} ".rjust(self.margin))

    def _corner(self, position: Position) -> Inked:
        last = self.city.size - 1
        row = 0 if position.street == last else 1 if position.street else 2
        column = 2 if position.avenue == last else 1 if position.avenue else 0
        plain = Inked(self.glyphs.corners[row][column], "faint")
        return self.ends.get(position) or self.marks.get(position, plain)

    def _across(self, street: int, avenue: int, block: int) -> list[Inked]:
        ways = Dblock(street, avenue, "e"), Dblock(street, avenue + 1, "w")
        text, ink = self._road(ways, 0)
        sign = self._closure(ways) or self._first_arrow(ways) or Inked("")
        spare = block - len(sign.text)
        return [Inked(text * (spare // 2), ink), sign, Inked(text * (spare - spare // 2), ink)]

    def _down(self, street: int, avenue: int, block: int) -> list[Inked]:
        ways = Dblock(street, avenue, "s"), Dblock(street - 1, avenue, "n")
        road, sign = self._first_arrow(ways) or self._road(ways, 1), self._closure(ways)
        if sign is None:
            return [road, Inked(" " * block)]
        # A closure stands in the road, unless the route runs the other way along it.
        marks = [road, sign] if road.ink == "path" else [sign]
        return [*marks, Inked(" " * (block - len(marks)))]

    def _road(self, ways: tuple[Dblock, Dblock], axis: int) -> Inked:
        if not self.driven.isdisjoint(ways):
            return Inked(self.glyphs.driven[axis], "path")
        if all(way.start in self.shaded for way in ways):
            return Inked(self.glyphs.shade, "shade")
        return Inked(self.glyphs.roads[axis], "faint")

    def _closure(self, ways: tuple[Dblock, Dblock]) -> Inked | None:
        closed = [way for way in ways if way in self.city.closed]
        if len(closed) == 2:
            return Inked(_BOTH_WAYS, "bad")
        return self.glyphs.closure(closed[0].direction) if closed else None

    def _first_arrow(self, ways: tuple[Dblock, Dblock]) -> Inked | None:
        """Arrows stand on corners, but the first corner shows the start."""
        if self.plan and self.plan[0] in ways:
            return self.glyphs.arrow(self.plan[0].direction)
        return None
