"""The cave as an SVG picture: its verdicts, or a heat map of its risks."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from thusly.worlds.drawing import label_step
from thusly.worlds.svg import BLUE, FAINT, GOLD, GREEN, INK, LINE, PAPER, LegendSample, Picture
from thusly.worlds.wumpus.board import HEAT_MEANINGS, danger, heat, initials
from thusly.worlds.wumpus.chances import RiskMap, rounded
from thusly.worlds.wumpus.percepts import PERCEPTS, Square

if TYPE_CHECKING:
    from thusly.worlds.wumpus.cave import Cave

_WORDY = 80
"""The smallest square that has room for words."""


class _Look(NamedTuple):
    """How a square is painted."""

    fill: str
    ink: str
    letter: str = ""


_VISITED = _Look(PAPER, BLUE)
_DANGERS = {
    "safe": _Look("#d9f0df", GREEN, "o"),
    "unsafe": _Look("#f7d9a0", INK, "?"),
    "deadly": _Look("#7d1512", PAPER, "X"),
    "": _Look(LINE, INK),
}
# Each is darker than the last, so the map reads in grey too.
_HEAT = (
    _Look("#fdf3d0", INK),
    _Look("#f9d68a", INK),
    _Look("#f0a04f", INK),
    _Look("#bf4419", PAPER),
    _DANGERS["deadly"],
)


def cave_svg(cave: Cave, odds: RiskMap | None = None) -> str:
    columns, rows = cave.size
    room = 800 // max(columns, rows)
    cell = min(room, 96) if room >= _WORDY else max(18, min(room, 36))
    if odds is None:
        caption = f"Verdicts for a {columns}x{rows} cave"
    else:
        caption = f"{'Risk' if odds.exact else 'Estimated risk'} of a pit or the Wumpus"
    picture = Picture(columns * cell, rows * cell, caption, below=22)
    for square in cave.all_squares():
        x, y = (square.x - 0.5) * cell, (rows - square.y + 0.5) * cell
        _draw_square(picture, x, y, cell, cave, odds, square)
    step = label_step(cell, 26)
    for x in range(step, columns + 1, step):
        picture.text((x - 0.5) * cell, rows * cell + 14, x, 13, fill=FAINT)
    for y in range(step, rows + 1, step):
        picture.text(-8, (rows - y + 0.5) * cell, y, 13, fill=FAINT, text_anchor="end")
    picture.legend(_legend(picture, cell >= _WORDY, odds is not None))
    return str(picture)


def _draw_square(
    picture: Picture, x: float, y: float, cell: int, cave: Cave, odds: RiskMap | None, at: Square
) -> None:
    notes: list[str] = []
    if at in cave.percepts:
        look = _VISITED._replace(letter="".join(initials(cave, at)))
        title, notes = "visited", [name for name in PERCEPTS if name in cave.percepts[at]]
    elif odds:
        chances = odds.chances[at]
        title = rounded(chances.risk)
        look = _HEAT[heat(chances.risk)] if chances.risk else _DANGERS["safe"]
        if not look.letter:
            look = look._replace(letter=str(max(1, min(99, round(chances.risk * 100)))))
        named = (("pit", chances.pit), ("Wumpus", chances.wumpus), ("gold", chances.gold))
        notes = [f"{name} {rounded(chance)}" for name, chance in named if chance]
    else:
        title = danger(cave, at)
        look = _DANGERS[title]
        if at in cave.squares("promising") and at not in cave.squares("golden"):
            notes = ["promising"]
    golden = odds.chances[at].gold == 1 if odds else at in cave.squares("golden")
    if cell < _WORDY:
        _draw_letter(picture, look._replace(fill=GOLD, ink=INK) if golden else look, x, y, cell)
        if golden:
            picture.square(x, y, cell - 2, "none", stroke=INK, stroke_width=2)
        return
    picture.square(x, y, cell, look.fill, stroke=LINE if look.fill == PAPER else PAPER)
    picture.text(x, y - cell * 0.22, title, cell * 0.17, fill=look.ink, font_weight="bold")
    for number, note in enumerate(notes):
        picture.text(x, y + cell * 0.16 * number, note, cell * 0.125, fill=look.ink)
    if golden:
        picture.badge(x + cell * 0.39, y - cell * 0.39, cell * 0.1, "$", GOLD)


def _draw_letter(picture: Picture, look: _Look, x: float, y: float, cell: float = 18) -> None:
    picture.square(x, y, cell, look.fill, stroke=LINE)
    if look.letter:
        picture.text(x, y, look.letter, cell * min(0.55, 1.2 / len(look.letter)), fill=look.ink)


def _legend(picture: Picture, wordy: bool, heat_map: bool) -> list[tuple[LegendSample, str]]:
    if heat_map:
        looks = [(_DANGERS["safe"], "none"), *zip(_HEAT, HEAT_MEANINGS, strict=True)]
        looks += [] if wordy else [(_HEAT[1]._replace(letter="20"), "per cent")]
    else:
        looks = [(look, verdict) for verdict, look in _DANGERS.items() if verdict]
    if wordy:
        looks = [(look._replace(letter=""), meaning) for look, meaning in looks]
    else:
        looks.append((_VISITED._replace(letter="BS"), "visited, with Breeze, Stench, Glitter"))
    legend: list[tuple[LegendSample, str]] = [
        (partial(_draw_letter, picture, look), meaning) for look, meaning in looks
    ]
    if wordy:
        return [*legend, (lambda x, y: picture.badge(x, y, 10, "$", GOLD), "golden")]
    return [
        *legend,
        (lambda x, y: picture.square(x, y, 16, GOLD, stroke=INK, stroke_width=2), "golden"),
    ]
