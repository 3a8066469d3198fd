"""An explanation as a tree of text, and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from thusly.core.source import printable
from thusly.results.proof_outline import Caption, captions, lines_to, outline
from thusly.results.proof_terms import spell_as_written

if TYPE_CHECKING:
    from thusly.results.proof import Explanation

_INDENTS = 24
_JSON_LEVELS = 100
# Python's own JSON reader and writer recurse, twice for each level.
_JSON_MOST_LEVELS = 300


def branches(root: Explanation, depth: int | None) -> Iterator[tuple[str, Caption]]:
    """Each line's branches and caption, safe for a terminal."""
    lines = outline(root, depth)
    rails: list[str] = []
    for line, caption in zip(lines, captions(lines), strict=True):
        del rails[max(0, line.level - 1) :]
        indent = "".join(rails[:_INDENTS])
        if len(rails) > _INDENTS:
            indent += f"({line.level}) "
        if line.level:
            indent += "└─ " if line.last else "├─ "
            rails.append("   " if line.last else "│  ")
        yield indent, Caption(*(printable(part).replace("\n", "\\n") for part in caption))


def text_of(root: Explanation, depth: int | None) -> str:
    return "\n".join(
        f"{indent}{mark} {text}" + (f"  [{remark}]" if remark else "")
        for indent, (mark, text, remark) in branches(root, depth)
    )


def json_of(root: Explanation, depth: int | None) -> dict[str, Any]:
    """Nested steps. A repeated step has `see`, the `id` of the place where it is given in full."""
    if depth is None:
        depth = _JSON_LEVELS
    elif isinstance(depth, int):
        depth = min(depth, _JSON_MOST_LEVELS)
    path: list[dict[str, Any]] = []
    given: dict[int, dict[str, Any]] = {}
    shared = 0
    for line in lines_to(root, depth):
        entry = _entry(line.step)
        if line.state == "repeated":
            first = given[id(line.step)]
            if "id" not in first:
                first["id"] = shared = shared + 1
            entry["see"] = first["id"]
        elif line.state == "folded":
            entry["folded"] = line.step.height
        else:
            given[id(line.step)] = entry
        del path[line.level :]
        if path:
            path[-1]["because"].append(entry)
        path.append(entry)
    return path[0]


def _entry(step: Explanation) -> dict[str, Any]:
    entry = {
        "goal": spell_as_written(step._goal),
        "holds": step.holds,
        "file": step.file,
        "line": step.line,
        "kind": step.kind,
        "text": step.text,
        "note": step.note,
        "rule": step.rule,
    }
    if step.firing is not None:
        entry["firing"] = step.firing
    return {**entry, "because": []}
