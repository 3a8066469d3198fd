"""What the jobs that search have in common."""

from __future__ import annotations

from thusly.api.planning import STRATEGIES
from thusly.web.jobs.request import Request
from thusly.web.replies import Document, hint, shown
from thusly.worlds.city import Route
from thusly.worlds.knight import Journey
from thusly.worlds.rulebook import Rulebook

DIRECTIONS = ("forward", "backward")


def mode_and_strategy(request: Request) -> tuple[str, str]:
    return request.choice("mode", DIRECTIONS), request.choice("strategy", [*STRATEGIES])


def summary(search: Route | Journey, rules: Rulebook) -> Document:
    """How a search ended, and the lines of each rule, for the page to mark."""
    return {
        "outcome": search.status,
        "mode": search.mode,
        "headline": search.headline(),
        "message": shown(search.message),
        "hint": hint(search.hint),
        "expanded": search.expanded,
        "rules": {"text": rules.text, "lines": [[n, *lines] for n, lines in rules.lines.items()]},
    }
