"""A board as lines of text. Every mark can be read as it is; its ink only adds colour."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

Ink = Literal["plain", "faint", "path", "landmark", "shade", "good", "doubt", "bad", "gold"]


class Inked(NamedTuple):
    """A piece of text in one colour."""

    text: str
    ink: Ink = "plain"


class Drawing:
    """A board as lines of coloured text."""

    def __init__(self) -> None:
        self.lines: list[list[Inked]] = []

    def line(self, *marks: Inked) -> None:
        self.lines.append(list(marks))

    def legend(self, entries: Iterable[tuple[Inked, str]], width: int) -> None:
        """Say what each mark means, on as few lines as `width` allows."""
        self.line()
        used = width
        for mark, meaning in entries:
            length = len(mark.text) + 1 + len(meaning)
            if used + 3 + length > width:
                self.line()
                used = 0
            gap = "   " if used else ""
            self.lines[-1] += [Inked(gap), mark, Inked(f" {meaning}")]
            used += len(gap) + length

    def __str__(self) -> str:
        return "\n".join("".join(mark.text for mark in line).rstrip() for line in self.lines)


def boxed(
    rows: Iterable[tuple[str, list[list[Inked]]]], cell_width: int, margin: int, unicode: bool
) -> Drawing:
    """A ruled grid. Each row is its label and its cells, and each cell is a mark for each line."""
    across, down, top, middle, bottom = (
        ("─", "│", "┌┬┐", "├┼┤", "└┴┘") if unicode else ("-", "|", "+++", "+++", "+++")
    )
    drawing = Drawing()
    wall = Inked(down, "faint")

    def rule(corners: str, columns: int) -> None:
        inside = corners[1].join([across * cell_width] * columns)
        drawing.line(Inked(" " * margin), Inked(corners[0] + inside + corners[2], "faint"))

    columns = 0
    for label, cells in rows:
        rule(middle if columns else top, len(cells))
        columns = len(cells)
        for number, marks in enumerate(zip(*cells, strict=True)):
            drawing.line(Inked(f"{'' if number else label} ".rjust(margin)[:margin]), wall)
            for text, ink in marks:
                drawing.lines[-1] += [Inked(f"{text:^{cell_width}}", ink), wall]
    rule(bottom, columns)
    return drawing


def label_step(cell_size: float, room: float) -> int:
    """Every how many cells a label that needs `room` fits: 1, 2, 5, 10, 20, 50 and so on."""
    steps: Iterable[int] = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
    return next(step for step in steps if step * cell_size >= room)


def ruler(labels: Iterable[tuple[int, str]]) -> Inked:
    """Labels on one line, each at its column."""
    text = ""
    for column, label in labels:
        text = text.ljust(column) + label
    return Inked(text)
