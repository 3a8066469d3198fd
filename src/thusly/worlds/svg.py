"""A board as an SVG picture, with no script, style sheet or id, so that any page can hold it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from thusly.results.markup import escape

INK = "#1f2933"
FAINT = "#66727f"
LINE = "#ccd3da"
PAPER = "#ffffff"
BLUE = "#1c5fc4"
RED = "#c0271d"
GREEN = "#1b7340"
GOLD = "#f2b705"

_MARGIN = 48
_LEGEND_ROW = 26
_LETTER_WIDTH = 7.2

Point = tuple[float, float]
LegendSample = Callable[[float, float], None]
"""Draws a legend's sample around a point."""


class Picture:
    """A board of the given size, with its top left at (0, 0), between a caption and a legend.

    `above` and `below` keep room for marks and labels that stand outside the board.
    """

    def __init__(
        self, width: float, height: float, caption: str, above: int = 0, below: int = 0
    ) -> None:
        self._width = max(width, len(caption) * _LETTER_WIDTH * 1.15, 320)
        self._top = -above - 44
        self._bottom = height + below + _LEGEND_ROW
        self._caption = caption
        self._elements: list[str] = []
        self.text(0, self._top + 24, caption, 15, text_anchor="start", font_weight="bold")

    def add(self, tag: str, content: str | None = None, /, **attributes: object) -> None:
        listed = "".join(
            f' {name.replace("_", "-")}="{escape(_brief(value))}"'
            for name, value in attributes.items()
        )
        ending = "/>" if content is None else f">{escape(content)}</{tag}>"
        self._elements.append(f"<{tag}{listed}{ending}")

    def text(self, x: float, y: float, text: object, size: float, **attributes: object) -> None:
        """Text that is centred on a point."""
        # Not every viewer knows `dominant-baseline`.
        self.add("text", str(text), x=x, y=y + size * 0.35, font_size=size, **attributes)

    def square(self, x: float, y: float, side: float, fill: str, **attributes: object) -> None:
        """A square that is centred on a point."""
        left, top = x - side / 2, y - side / 2
        self.add("rect", x=left, y=top, width=side, height=side, fill=fill, **attributes)

    def badge(self, x: float, y: float, radius: float, label: object, fill: str) -> None:
        self.add("circle", cx=x, cy=y, r=radius, fill=fill, stroke=PAPER, stroke_width=radius / 8)
        size = radius * min(1.15, 2.5 / len(str(label)))
        self.text(x, y, label, size, fill=INK if fill == GOLD else PAPER, font_weight="bold")

    def strokes(self, lines: Iterable[Sequence[Point]], colour: str, width: float) -> None:
        if outline := _outline(lines, ""):
            self.add("path", d=outline, fill="none", stroke=colour, stroke_width=width)

    def shapes(self, polygons: Iterable[Sequence[Point]], colour: str) -> None:
        if outline := _outline(polygons, "z"):
            self.add("path", d=outline, fill=colour)

    def legend(self, entries: Iterable[tuple[LegendSample, str]]) -> None:
        x = 0.0
        for sample, meaning in entries:
            length = 30 + len(meaning) * _LETTER_WIDTH
            if x and x + length > self._width:
                x = 0
                self._bottom += _LEGEND_ROW
            sample(x + 11, self._bottom)
            self.text(x + 28, self._bottom, meaning, 13, text_anchor="start")
            x += length + 18

    def __str__(self) -> str:
        left, top = -_MARGIN, self._top
        width, height = round(self._width + 2 * _MARGIN), round(self._bottom + _LEGEND_ROW - top)
        size = f'width="{width}" height="{height}"'
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} '
                f'viewBox="{left} {top} {width} {height}" font-family="sans-serif" '
                f'text-anchor="middle" fill="{INK}" '
                'stroke-linecap="round" stroke-linejoin="round">',
                f"<title>{escape(self._caption)}</title>",
                f'<rect x="{left}" y="{top}" {size} fill="{PAPER}"/>',
                *self._elements,
                "</svg>\n",
            ]
        )


def arrowhead(start: Point, end: Point, along: float, length: float) -> list[Point]:
    """A triangle that points from `start` to `end`, centred a fraction `along` the way."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    x, y = start[0] + dx * along, start[1] + dy * along
    scale = length / 2 / (dx * dx + dy * dy) ** 0.5
    dx, dy = dx * scale, dy * scale
    return [(x + dx, y + dy), (x - dx - dy, y - dy + dx), (x - dx + dy, y - dy - dx)]


def _outline(lines: Iterable[Sequence[Point]], ending: str) -> str:
    return "".join(
        f"M{' '.join(f'{_brief(x)},{_brief(y)}' for x, y in line)}{ending}" for line in lines
    )


def _brief(value: object) -> str:
    return f"{value:.1f}".removesuffix(".0") if isinstance(value, float) else str(value)
