"""The cave's jobs. A click needs three, so that the quickest reply does not wait for the others."""

from __future__ import annotations

from thusly.core.decoding import collected_doubts
from thusly.core.errors import LimitError
from thusly.web.jobs.request import Request
from thusly.web.replies import Document, failure, problems_json, shown
from thusly.web.sizes import LARGEST_CAVE
from thusly.worlds.reading import quoted
from thusly.worlds.wumpus import PERCEPTS, Cave, Chances, Clash, Reason, saved_settings
from thusly.worlds.wumpus.board import danger

_SAMPLES = 2_000
_GROUNDS_SHOWN = 12


def square(request: Request) -> Document:
    """Whether any cave fits, and the reasons for the verdicts on the square that was clicked."""
    try:
        cave = _cave(request)
    except Clash as clash:
        return _refused(clash)
    if not request.has("square"):
        return {}
    chosen = request.row("square", int, int)
    reasons = cave.why(chosen)
    return {
        "verdicts": cave.verdicts(chosen),
        "reasons": [_reason_json(reason) for reason in reasons],
        "near": _dangers_beside(cave, *chosen),
        "grounds": sorted({each for reason in reasons for each in reason.squares}),
    }


def verdicts(request: Request) -> Document:
    """Each list has an item for every square, row by row from the bottom left."""
    cave = _cave(request)
    squares, golden, promising = cave.all_squares(), *map(cave.squares, ("golden", "promising"))
    return {
        "danger": [danger(cave, each) for each in squares],
        "gold": [
            "golden" if each in golden else "promising" if each in promising else ""
            for each in squares
        ],
    }


def risks(request: Request) -> Document:
    cave = _cave(request)
    try:
        odds = cave.odds()
    except LimitError:
        odds = cave.odds(samples=_SAMPLES, seed=0)
    columns = zip(*map(odds.chances.__getitem__, cave.all_squares()), strict=True)
    return {"samples": odds.samples, **dict(zip(Chances._fields, columns, strict=True))}


def load(request: Request) -> Document:
    with collected_doubts() as doubts:
        text, name = request.upload()
    size, glitter = saved_settings(text)
    if size and max(size) > LARGEST_CAVE:
        message = f"the cave of {quoted(name)} is larger than {LARGEST_CAVE} by {LARGEST_CAVE}"
        raise LimitError(message, hint="`thusly wumpus --percepts FILE` takes larger caves.")
    empty = empty_cave(request, size, glitter)
    try:
        cave = empty.load(text, name)
    except Clash as clash:
        return _refused(clash)
    return {"cave": cave_json(cave), "problems": problems_json([*doubts, *cave.warnings])}


def cave_json(cave: Cave) -> Document:
    percepts = [
        [*at, " ".join(percept for percept in PERCEPTS if percept in sensed)]
        for at, sensed in cave.percepts.items()
    ]
    width, height = cave.size
    return {"width": width, "height": height, "glitter": cave.glitter, "percepts": percepts}


def save(request: Request) -> Document:
    return {"text": _cave(request).to_text()}


def empty_cave(
    request: Request, size: tuple[int, int] | None = None, glitter: str | None = None
) -> Cave:
    width, height = size or (request.number(side, 2, LARGEST_CAVE) for side in ("width", "height"))
    glitter = glitter or request.choice("glitter", ("same", "adjacent"))
    agent, physics = request.rulebook("agent"), request.rulebook("physics")
    return Cave((width, height), glitter, agent, physics, timeout=request.seconds)


def _cave(request: Request) -> Cave:
    told = {(x, y): sensed.split() for x, y, sensed in request.rows("percepts", int, int, str)}
    return empty_cave(request).tell_all(told)


def _dangers_beside(cave: Cave, x: int, y: int) -> list[tuple[int, str]]:
    """Each neighbour's place in the lists of `verdicts`, and what they will hold there."""
    width, height = cave.size
    return [
        (
            (row - 1) * width + column - 1,
            next((v for v in ("deadly", "safe", "unsafe") if cave.holds(v, (column, row))), ""),
        )
        for column, row in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1))
        if 1 <= column <= width and 1 <= row <= height
    ]


def _refused(clash: Clash) -> Document:
    document: Document = failure(clash) | {"clash": clash.squares}
    if clash.reason:
        document["problems"][0]["hint"] = None
        document["reasons"] = [_reason_json(clash.reason)]
    return document


def _reason_json(reason: Reason) -> Document:
    because = [_reason_json(ground) for ground in reason.because[:_GROUNDS_SHOWN]]
    if rest := len(reason.because) - len(because):
        because.append({"text": f"… and so on for {rest:,} more.", "because": []})
    return {"text": shown(reason.text), "because": because}
