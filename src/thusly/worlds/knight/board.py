"""The knight's board as text: each square's number, and when the knight stands on it."""

from __future__ import annotations

from thusly.worlds.drawing import Drawing, Inked, boxed
from thusly.worlds.knight.journey import Journey


def draw_knight(journey: Journey, *, width: int = 80, unicode: bool = True) -> Drawing:
    size = journey.size
    digits = len(str(size * size))
    moves = {square: move for move, square in enumerate(journey.path)}
    rows = [range(first, first + size) for first in range(1, size * size + 1, size)]
    cell_width = max(7, digits + 5)
    if journey.goal is not None and size * (cell_width + 1) < width:
        cells = (
            ("", [[Inked(str(square)), _note(journey, square, moves)] for square in row])
            for row in rows
        )
        return boxed(cells, cell_width, 0, unicode)

    drawing = Drawing()
    if size * (digits + 1) - 1 > width:
        drawing.line(Inked("The board is too wide to show here. --svg FILE draws it."))
        return drawing
    blank = Inked("·" if unicode else ".", "faint")
    marks = {square: Inked(str(move), "path") for square, move in moves.items()}
    legend = [(Inked("S", "landmark"), "start")]
    if journey.path[2:]:
        legend.append((Inked("1, 2, ...", "path"), "move number"))
    if journey.goal is not None:
        marks[journey.goal] = Inked("G", "landmark")
        legend.append((marks[journey.goal], "goal"))
    marks[journey.start] = legend[0][0]
    for row in rows:
        drawing.line()
        for column, square in enumerate(row):
            text, ink = marks.get(square, blank)
            drawing.lines[-1].append(Inked(text.rjust(digits + bool(column)), ink))
    drawing.legend(legend, width)
    return drawing


def _note(journey: Journey, square: int, moves: dict[int, int]) -> Inked:
    if square == journey.start:
        return Inked("start", "landmark")
    if square == journey.goal:
        return Inked("goal", "landmark")
    return Inked(f"move {moves[square]}" if square in moves else "", "path")
