"""An explanation as a flat table of steps, which the page unfolds as it is clicked."""

from __future__ import annotations

from thusly.results.proof import Explanation
from thusly.web.replies import Document, shown

_MOST_STEPS = 3_000
_MOST_PARTS = 100
_WITHOUT_PLACE = ("test", "absent", "builtin")


def steps_json(root: Explanation) -> list[Document]:
    """The root first, and nearer steps before further ones. `because` holds places in the table."""
    steps, places, table = [root], {id(root): 0}, []
    for step in steps:
        because = []
        for part in step.because[:_MOST_PARTS]:
            if id(part) not in places:
                if len(steps) == _MOST_STEPS:
                    break
                places[id(part)] = len(steps)
                steps.append(part)
            because.append(places[id(part)])
        has_place = not (step.holds and step.kind in _WITHOUT_PLACE)
        table.append(
            {
                "holds": step.holds,
                "text": shown(step.text),
                "note": shown(step.note),
                "file": step.file if has_place else None,
                "line": step.line,
                "because": because,
                "more": len(step.because) - len(because),
            }
        )
    return table
