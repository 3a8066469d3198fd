"""The cave as text, with (1,1) at the bottom left: its verdicts, or a heat map of its risks."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from thusly.worlds.drawing import Drawing, Ink, Inked, boxed, label_step, ruler
from thusly.worlds.wumpus.chances import RiskMap, rounded
from thusly.worlds.wumpus.percepts import PERCEPTS, Square

if TYPE_CHECKING:
    from thusly.worlds.wumpus.cave import Cave

_CELL = 7
_PLAYER = Inked("@", "gold")
_MOST_BOXED_ROWS = 10
_HEAT = (0.1, 0.25, 0.5, 1)
"""A risk below each of these gets the shade of that place."""
HEAT_MEANINGS = (*(f"under {bound:g}" for bound in _HEAT), "certain")
_DANGERS: dict[str, tuple[str, Ink]] = {
    "safe": ("o", "good"),
    "unsafe": ("?", "doubt"),
    "deadly": ("X", "bad"),
}


def danger(cave: Cave, square: Square) -> str:
    """The square's strongest verdict on danger, or nothing if an edited agent gives none."""
    return next((v for v in ("deadly", "safe", "unsafe") if square in cave.squares(v)), "")


def heat(risk: float) -> int:
    """From 0 for the coolest shade to 4 for certain death."""
    return sum(risk >= bound for bound in _HEAT)


def initials(cave: Cave, square: Square) -> list[str]:
    return [name[0].upper() for name in PERCEPTS if name in cave.percepts[square]]


def draw_cave(
    cave: Cave,
    odds: RiskMap | None = None,
    *,
    width: int = 80,
    unicode: bool = True,
    player: Square | None = None,
) -> Drawing:
    """In a game, the `player` is marked too."""
    columns, rows = cave.size
    margin = len(str(rows)) + 1
    you = [] if player is None else [(_PLAYER, "you")]
    shades = "·░▒▓█" if unicode else ".:+#@"
    if rows <= _MOST_BOXED_ROWS and margin + columns * (_CELL + 1) < width:
        if odds:
            drawing = _boxed(
                cave, margin, unicode, lambda at: _heat_cell(cave, odds, at, shades), player
            )
            drawing.legend([*you, *_heat_legend(shades)], width)
        else:
            drawing = _boxed(cave, margin, unicode, lambda at: _verdict_cell(cave, at), player)
            drawing.legend([*you, *_verdict_legend()], width)
        return drawing
    if margin + columns > width:
        drawing = Drawing()
        drawing.line(Inked("The cave is too wide to show here. --svg FILE draws it."))
        return drawing
    gap = 1 if margin + 2 * columns <= width else 0
    if odds:
        drawing = _packed(
            cave, margin, gap, lambda at: _PLAYER if at == player else _heat_letter(cave, odds, at)
        )
        drawing.legend([*you, *_HEAT_LETTERS], width)
    else:
        drawing = _packed(
            cave, margin, gap, lambda at: _PLAYER if at == player else _verdict_letter(cave, at)
        )
        drawing.legend([*you, *_VERDICT_LETTERS], width)
    return drawing


def _boxed(
    cave: Cave,
    margin: int,
    unicode: bool,
    cell: Callable[[Square], list[Inked]],
    player: Square | None,
) -> Drawing:
    def marks(square: Square) -> list[Inked]:
        top, below = cell(square)
        return [
            top,
            below._replace(text=f"@ {below.text}".strip(), ink="gold")
            if square == player
            else below,
        ]

    columns, rows = range(1, cave.size[0] + 1), range(cave.size[1], 0, -1)
    cells = ((str(y), [marks(Square(x, y)) for x in columns]) for y in rows)
    drawing = boxed(cells, _CELL, margin, unicode)
    drawing.line(ruler((margin + x * (_CELL + 1) - _CELL // 2 - 1, str(x)) for x in columns))
    return drawing


def _packed(cave: Cave, margin: int, gap: int, letter: Callable[[Square], Inked]) -> Drawing:
    drawing, columns = Drawing(), range(1, cave.size[0] + 1)
    for y in range(cave.size[1], 0, -1):
        letters = (letter(Square(x, y)) for x in columns)
        drawing.line(
            Inked(f"{y} ".rjust(margin)), *(Inked(c + " " * gap, ink) for c, ink in letters)
        )
    step = label_step(1 + gap, 5)
    labelled = (x for x in columns if x == 1 or x % step == 0)
    drawing.line(ruler((margin + (x - 1) * (1 + gap), str(x)) for x in labelled))
    return drawing


def _verdict_cell(cave: Cave, square: Square) -> list[Inked]:
    if square in cave.squares("golden"):
        gold = Inked("GOLD", "gold")
    else:
        gold = Inked("gold?" if square in cave.squares("promising") else "", "faint")
    if square in cave.percepts:
        return [_visited(cave, square), gold]
    verdict = danger(cave, square)
    ink = _DANGERS[verdict][1] if verdict else "plain"
    return [Inked(verdict.upper() if verdict == "deadly" else verdict, ink), gold]


def _visited(cave: Cave, square: Square) -> Inked:
    return Inked(f"[{' '.join(initials(cave, square)) or ' '}]", "path")


def _verdict_legend() -> list[tuple[Inked, str]]:
    return [
        (Inked("[ ]", "path"), "visited, with Breeze, Stench, Glitter"),
        (Inked("gold?", "faint"), "promising"),
        (Inked("GOLD", "gold"), "golden"),
    ]


def _heat_cell(cave: Cave, odds: RiskMap, square: Square, shades: str) -> list[Inked]:
    if square in cave.percepts:
        return [_visited(cave, square), Inked("")]
    risk = odds.chances[square].risk
    ink = _heat_ink(risk)
    return [Inked(rounded(risk), ink), Inked(shades[heat(risk)] * _CELL if risk else "", ink)]


def _heat_ink(risk: float) -> Ink:
    return "good" if risk == 0 else "doubt" if risk < 0.5 else "bad"


def _heat_legend(shades: str) -> list[tuple[Inked, str]]:
    return [
        (Inked("0.20"), "risk of a pit or the Wumpus"),
        (Inked("[ ]", "path"), "visited, with Breeze, Stench, Glitter"),
        *(
            (Inked(shade * 2, _heat_ink(least)), meaning)
            for shade, least, meaning in zip(shades, (0.01, *_HEAT), HEAT_MEANINGS, strict=True)
        ),
    ]


def _verdict_letter(cave: Cave, square: Square) -> Inked:
    verdict = danger(cave, square)
    if square in cave.squares("golden") and verdict == "safe":
        return Inked("$", "gold")
    if square in cave.percepts:
        sensed = initials(cave, square)
        return Inked("*" if sensed[1:] else sensed[0], "path") if sensed else Inked(".", "faint")
    return Inked(*_DANGERS[verdict]) if verdict else Inked(" ")


def _heat_letter(cave: Cave, odds: RiskMap, square: Square) -> Inked:
    if square in cave.percepts:
        return Inked(".", "faint")
    risk = odds.chances[square].risk
    # The nudge keeps a risk of 0.2 that was computed as 0.19999… in its own tenth.
    tenths = min(9, int(risk * 10 + 1e-9))
    return Inked("o" if risk == 0 else "X" if risk == 1 else str(tenths), _heat_ink(risk))


_VERDICT_LETTERS = [
    *((Inked(*look), verdict) for verdict, look in _DANGERS.items()),
    (Inked("$", "gold"), "safe and golden"),
    (Inked(".", "faint"), "visited"),
    (Inked("B S G", "path"), "visited, with Breeze, Stench, Glitter"),
    (Inked("*", "path"), "several of those"),
]
_HEAT_LETTERS = [
    (Inked("0-9", "doubt"), "risk of a pit or the Wumpus, in tenths"),
    (Inked("o", "good"), "none"),
    (Inked("X", "bad"), "certain"),
    (Inked(".", "faint"), "visited"),
]
