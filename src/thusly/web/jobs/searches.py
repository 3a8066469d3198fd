"""What the jobs that search have in common."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from thusly.api.planning import STRATEGIES
from thusly.core.errors import Problem
from thusly.web.jobs.request import Request
from thusly.web.jobs.stepping import Turns, cycle_frames
from thusly.web.replies import Document, hint, problems_json, shown
from thusly.worlds.city import Route
from thusly.worlds.city.route import CityCycle
from thusly.worlds.knight import Journey
from thusly.worlds.knight.journey import KnightCycle
from thusly.worlds.rulebook import Rulebook

DIRECTIONS = ("forward", "backward")
_MOST_CYCLES = 2_000
_MOST_NODES = 3_000


def mode_and_strategy(request: Request) -> tuple[Any, str]:
    return request.choice("mode", DIRECTIONS), request.choice("strategy", [*STRATEGIES])


def summary(search: Route | Journey, rules: Rulebook) -> Document:
    """How a search ended, and the lines of each rule, for the page to mark."""
    notice = [Problem(search.notice, severity="warning")] if search.notice else []
    return {
        "notes": problems_json([*(search.warnings if isinstance(search, Route) else ()), *notice]),
        "outcome": search.status,
        "mode": search.mode,
        "headline": search.headline(),
        "message": shown(search.message),
        "hint": hint(search.hint),
        "expanded": search.expanded,
        "rules": {"text": rules.text, "lines": [[n, *lines] for n, lines in rules.lines.items()]},
    }


def board_frames(
    request: Request, search: Route | Journey, place: Callable[[tuple[Any, ...]], object]
) -> Document:
    """The plan's cycles or, if that is asked for or there is no plan, the whole search.

    Each frame is about a `node`, which has a `parent`, and a `place` from the values of its `at`.
    """
    is_straight = search.strategy == "first" and not search.backed_up
    if search.status != "found" or (request.flag("whole") and not is_straight):
        turns = Turns(search.search, _MOST_NODES, search.strategy, search.cycles)
        nodes = [
            {"parent": node.parent, "order": node.order, "outcome": node.outcome}
            | {"seen_from": turns.seen_from.get(node.id)}
            | {"place": next((place(x.args) for x in node.state if x.functor == "at"), None)}
            for node in turns.nodes
        ]
        if frames := turns.frames():
            return {"is_whole": True, "nodes": nodes, "frames": frames, "note": turns.note}
    cycles: Sequence[CityCycle | KnightCycle] = search.cycles[:_MOST_CYCLES]
    frames = [frame | {"node": at} for at, frame in enumerate(cycle_frames(cycles))]
    frames[-1]["halts"] = search.status == "found" and len(cycles) == len(search.cycles)
    nodes = [{"parent": at - 1 if at else None, "place": x.current} for at, x in enumerate(cycles)]
    return {"is_whole": False, "nodes": nodes, "frames": frames}
