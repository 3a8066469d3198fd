"""The city's jobs: a route as frames to play, and `city.cfg`."""

from __future__ import annotations

from thusly.core.decoding import collected_doubts
from thusly.core.values import Term
from thusly.web.jobs.request import BadRequest, Request
from thusly.web.jobs.searches import mode_and_strategy, summary
from thusly.web.replies import Document, problems_json
from thusly.web.sizes import CITY_SIDE
from thusly.worlds.city import City, Dblock, Position, Route, read_config, write_config

_MOST_EXPLORED = 5_000
_FRAMES_OF_A_FAILURE = 20


def route(request: Request) -> Document:
    rules = request.rulebook("rules")
    start, goal = (Position(*request.row(end, int, int)) for end in ("start", "goal"))
    closed = _closed(request)
    found = City(CITY_SIDE, closed, rules).route(
        start, goal, *mode_and_strategy(request), timeout=request.seconds
    )
    explored = list(dict.fromkeys(found.explored[:_MOST_EXPLORED]))
    return summary(found, rules) | {
        "plan": found.plan[:_MOST_EXPLORED],
        "directions": found.directions()[:_MOST_EXPLORED],
        "dblocks": [str(dblock) for dblock in found.plan[:_MOST_EXPLORED]],
        "facts": _fixed_facts(closed),
        "explored": explored,
        "frames": _frames(found, explored),
    }


def load(request: Request) -> Document:
    with collected_doubts() as doubts:
        closed, warnings = read_config(*request.upload(), CITY_SIDE)
    return {"closed": sorted(closed), "problems": problems_json([*doubts, *warnings])}


def save(request: Request) -> Document:
    return {"text": write_config(_closed(request))}


def _closed(request: Request) -> list[Dblock]:
    closed = [Dblock(*row) for row in request.rows("closed", int, int, str)]
    for dblock in closed:
        if dblock.direction not in ("n", "e", "s", "w") or not dblock.start.on_grid(CITY_SIDE):
            raise BadRequest("`closed` must hold dblocks of the city")
    return closed


def _fixed_facts(closed: list[Dblock]) -> list[str]:
    """What the city tells its rules, apart from where the car is."""
    facts = [Term("closed", tuple(dblock)) for dblock in sorted(closed)]
    for name in ("next_street", "next_avenue"):
        facts += [Term(name, (road, road + 1)) for road in range(CITY_SIDE - 1)]
    return [*map(str, facts)]


def _frames(found: Route, explored: list[Position]) -> list[Document]:
    """Each cycle, with how many positions had been explored when the search came to it."""
    turns = {position: turn for turn, position in enumerate(explored, 1)}
    frames: list[Document] = []
    spread = 0
    for cycle in found.cycles[:_MOST_EXPLORED]:
        spread = max(spread, turns.get(cycle.current, len(explored)))
        frames.append(
            cycle.to_json()
            | {"current": cycle.current, "label": str(cycle.current), "spread": spread}
            | {"fact": str(Term("at", tuple(cycle.current)))}
        )
    if found.status == "found":
        frames[-1]["spread"] = len(explored)
    else:
        # With no plan there are no more cycles, but the search can still be watched to its end.
        stride = len(explored) // _FRAMES_OF_A_FAILURE + 1
        frames += [{"spread": count} for count in range(len(explored), spread, -stride)][::-1]
    return frames
