"""The city's jobs: a route as frames to play, and `city.cfg`."""

from __future__ import annotations

from thusly.core.decoding import collected_doubts
from thusly.core.values import Term
from thusly.web.jobs.request import BadRequest, Request
from thusly.web.jobs.searches import board_frames, mode_and_strategy, summary
from thusly.web.replies import Document, problems_json
from thusly.web.sizes import CITY_SIDE
from thusly.worlds.city import City, Dblock, Position, read_config, write_config

_MOST_EXPLORED = 5_000


def route(request: Request) -> Document:
    rules = request.rulebook("rules")
    start, goal = (Position(*request.row(end, int, int)) for end in ("start", "goal"))
    closed = _closed(request)
    found = City(CITY_SIDE, closed, rules).route(
        start, goal, *mode_and_strategy(request), timeout=request.seconds
    )
    document = summary(found, rules) | board_frames(request, found, _position)
    if not document["is_whole"]:
        document["explored"] = explored = list(dict.fromkeys(found.explored[:_MOST_EXPLORED]))
        _add_spread(document, explored)
    return document | {
        "directions": found.directions()[:_MOST_EXPLORED],
        "facts": _fixed_facts(closed),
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


def _position(values: tuple[object, ...]) -> Position | None:
    match values:
        case (int(street), int(avenue)) if Position(street, avenue).on_grid(CITY_SIDE):
            return Position(street, avenue)
    return None


def _add_spread(route: Document, explored: list[Position]) -> None:
    """Give each cycle the number of positions that were explored when the search came to it."""
    turns = {position: turn for turn, position in enumerate(explored, 1)}
    spread = 0
    for frame, node in zip(route["frames"], route["nodes"], strict=True):
        frame["spread"] = spread = max(spread, turns.get(node["place"], len(explored)))
    route["frames"][-1]["spread"] = len(explored)
