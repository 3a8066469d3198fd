"""Words for a search that ran out of positions: the closures around the ground it covered."""

from __future__ import annotations

from thusly.worlds.city.grid import DIRECTIONS, Dblock, Position
from thusly.worlds.wording import counted, listed

_OPPOSITE = dict(zip("nesw", "swne", strict=True))


def dead_end(
    size: int,
    closed: frozenset[Dblock],
    start: Position,
    goal: Position,
    reachable: frozenset[Position],
    approaches: frozenset[Position],
) -> str:
    """`reachable` is what the forward search covered, and `approaches` the backward one."""
    if 0 < len(approaches) < (len(reachable) or size * size):
        ways_in = [
            Dblock(*out.end, _OPPOSITE[out.direction]) for out in _ways_out(approaches, size)
        ]
        if closed.issuperset(ways_in):
            return (
                f"the goal {goal} can be reached from {_others(approaches)}{_shut(ways_in, 'in')}"
            )
    if not reachable:
        return "no chain of these rules joins them"
    reason = f"the start {start} leads to {_others(reachable)}"
    ways_out = _ways_out(reachable, size)
    # Edited rules may refuse a dblock that is open.
    walled = ways_out and closed.issuperset(ways_out)
    return reason + (_shut(ways_out, "out") if walled else " by these rules")


def _ways_out(inside: frozenset[Position], size: int) -> list[Dblock]:
    dblocks = (Dblock(*position, direction) for position in inside for direction in DIRECTIONS)
    return [dblock for dblock in dblocks if (end := dblock.end) not in inside and end.on_grid(size)]


def _others(inside: frozenset[Position]) -> str:
    others = len(inside) - 1
    return f"only {counted(others, 'other position')}" if others else "no other position"


def _shut(ways: list[Dblock], sense: str) -> str:
    noun, verb = ("way", "is") if len(ways) == 1 else ("ways", "are")
    return f"; the {noun} {sense}, {listed(sorted(ways))}, {verb} closed"
