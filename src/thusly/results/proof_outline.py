"""An explanation as the lines of a folded tree, which every rendering draws."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal, NamedTuple

from thusly.core.errors import Error

if TYPE_CHECKING:
    from thusly.results.proof import Explanation

SCREEN_LINES = 36
_SCREEN_LEVELS = 10
_ROWS_SHOWN = 5
_LISTS = ("aggregate", "rules", "either")
_CAUSED_BY_PROOFS = ("blocked", "removed", "aggregate")

Folding = Literal["open", "folded", "repeated", "more", "cause"]


class OutlineLine(NamedTuple):
    """A step, shown `open`, `folded`, or `repeated` from above.

    A `more` line stands for `hidden` further parts of `step`. A `cause` line shows where a folded
    failure ends, `hidden` levels further down.
    """

    level: int
    step: Explanation
    state: Folding
    last: bool
    hidden: int = 0


def outline(root: Explanation, depth: int | None, room: int = SCREEN_LINES) -> list[OutlineLine]:
    """The lines down to `depth`; without one, as many levels as fit in `room` lines."""
    if depth is not None:
        return list(lines_to(root, depth))
    for levels in range(min(root.height, _SCREEN_LEVELS), 2, -1):
        lines = list(islice(lines_to(root, levels, brief=True), room + 1))
        if len(lines) <= room:
            return lines
    return list(lines_to(root, 2, brief=True))


def lines_to(root: Explanation, depth: int, *, brief: bool = False) -> Iterator[OutlineLine]:
    """A brief tree shows only the first of many rows, and does not open what held in a failure."""
    if not isinstance(depth, int) or depth < 0:
        raise Error(f"`depth` must be a whole number, zero or more, not {depth!r}")
    opened: set[int] = set()
    causes: dict[int, tuple[Explanation, int]] = {}
    stack = [OutlineLine(0, root, "open", True)]
    while stack:
        line = stack.pop()
        level, step = line.level, line.step
        if line.state == "more":
            yield line
        elif not step.because:
            yield line._replace(state="open")
        elif id(step) in opened:
            yield line._replace(state="repeated")
        elif line.state == "folded" or level >= depth:
            yield line._replace(state="folded")
            cause, distance = _cause(step, causes)
            if brief and distance:
                yield OutlineLine(level + 1, cause, "cause", True, distance - 1)
        else:
            opened.add(id(step))
            yield line
            stack += reversed(_parts(step, level + 1, brief))


def _parts(step: Explanation, level: int, brief: bool) -> list[OutlineLine]:
    parts = step.because
    is_long = brief and len(parts) > (_ROWS_SHOWN + 1 if step.kind in _LISTS else SCREEN_LINES)
    aside = brief and not step.holds and step.kind not in _CAUSED_BY_PROOFS
    lines: list[OutlineLine] = []
    for at, part in enumerate(parts):
        # What failed in a long body is the point of showing it.
        if not is_long or at < _ROWS_SHOWN or not (part.holds or step.kind in _LISTS):
            lines.append(
                OutlineLine(level, part, "folded" if aside and part.holds else "open", False)
            )
        elif lines[-1].state == "more":
            lines[-1] = lines[-1]._replace(hidden=lines[-1].hidden + 1)
        else:
            lines.append(OutlineLine(level, step, "more", False, 1))
    lines[-1] = lines[-1]._replace(last=True)
    return lines


def _cause(step: Explanation, known: dict[int, tuple[Explanation, int]]) -> tuple[Explanation, int]:
    """The failure at the end of the nearest misses below `step`, and how far down it is."""
    path = []
    while id(step) not in known:
        failed = None if step.holds else next((p for p in step.because if not p.holds), None)
        if failed is None:
            known[id(step)] = (step, 0)
        else:
            path.append(step)
            step = failed
    cause, distance = known[id(step)]
    for distance, above in enumerate(reversed(path), known[id(step)][1] + 1):
        known[id(above)] = (cause, distance)
    return cause, distance


class Caption(NamedTuple):
    """One step of an explanation as a line: its mark, its text and a remark."""

    mark: str
    text: str
    remark: str


def captions(lines: list[OutlineLine]) -> list[Caption]:
    """What each line says. A file goes by its last name, unless two share it."""
    names = {file: PurePath(file).name for line in lines if (file := line.step.file)}
    if len(set(names.values())) < len(names):
        names = {file: file for file in names}
    return [_caption(line, names) for line in lines]


def _caption(line: OutlineLine, names: dict[str, str]) -> Caption:
    step = line.step
    if line.state == "more":
        return Caption("…", f"and {line.hidden:,} more", "")
    remarks = [step.note] if step.note else []
    if line.state == "repeated":
        remarks = ["see above"]
    elif step.file and not (step.holds and step.kind in ("test", "absent", "builtin")):
        remarks.append(f"{names[step.file]}:{step.line}")
    if line.state == "folded":
        remarks.append(f"{_levels(step.height)} folded")
    elif line.state == "cause" and line.hidden:
        remarks.append(f"{_levels(line.hidden + 1)} down")
    return Caption("✓" if step.holds else "✗", step.text, ", ".join(remarks))


def _levels(count: int) -> str:
    return "1 level" if count == 1 else f"{count:,} levels"
