"""On random cities, the search is replayed on the grid, and each reason is checked against it."""

import re
from random import Random

import pytest

from thusly.api.planning import STRATEGIES
from thusly.worlds.city import City, Dblock, Position, read_position

SIDE = 4
WAYS = {"north": (1, 0), "east": (0, 1), "south": (-1, 0), "west": (0, -1)}
PLACES = [Position(street, avenue) for street in range(SIDE) for avenue in range(SIDE)]


def moves(city, here, mode):
    """Where each rule that matches leads, in the rules' order."""
    sign, found = 1 if mode == "forward" else -1, {}
    for name, (north, east) in WAYS.items():
        there = Position(here.street + sign * north, here.avenue + sign * east)
        leaving = here if mode == "forward" else there
        if there.on_grid(SIDE) and Dblock(*leaving, name[0]) not in city.closed:
            found[name] = there
    return found


def distances(city, start, mode):
    far = {start: 0}
    for here in (queue := [start]):
        for there in moves(city, here, mode).values():
            if there not in far:
                far[there] = far[here] + 1
                queue.append(there)
    return far


def place(node):
    return Position(*node.state[0].args)


def check_search(city, route):
    search, mode = route.search, route.mode
    end = route.goal if mode == "forward" else route.start
    for node in search:
        children = {n.rule: place(n) for n in search if n.parent == node.id}
        is_expanded = node.outcome in ("expanded", "dead end")
        assert children == (moves(city, place(node), mode) if is_expanded else {})
        if node.outcome == "seen":
            assert any(place(n) == place(node) and n.outcome != "seen" for n in search)
        if node.outcome == "dead end":
            assert all(n.outcome == "seen" for n in search if n.parent == node.id)
    expanded = sorted((n.order, place(n)) for n in search if n.outcome in ("expanded", "dead end"))
    assert [position for _, position in expanded] == list(route.explored)
    path = [node for node in search if node.outcome == "goal"]
    assert [place(node) for node in path] == [end] * (route.status == "found")
    while path and path[0].parent is not None:
        path.insert(0, search[path[0].parent])
    assert tuple(map(place, path if mode == "forward" else path[::-1])) == route.path
    return path


def check_reason(city, route, path, number):
    cycle, node, search = route.cycles[number], path[number + 1], route.search
    leads = moves(city, cycle.current, route.mode)
    children = {n.rule: n for n in search if n.parent == path[number].id}
    assert [match.rule for match in cycle.matches] == list(leads)
    verdict, *clauses = cycle.reason.split("; ")
    fewest = distances(city, place(path[0]), route.mode)[place(path[-1])]
    if verdict in ("only match", "first match"):
        assert (len(leads) == 1) == (verdict == "only match")
        assert [each.split()[0] for each in clauses] == [*leads][: [*leads].index(cycle.fired)]
    elif found := re.fullmatch(r"on a cheapest plan, with (\d+) to go", verdict):
        assert number + int(found[1]) == fewest
    elif found := re.fullmatch(r"(?:.*fewest steps,|.*within depth) (\d+)", verdict):
        assert int(found[1]) == fewest
        for rule in [*leads][: [*leads].index(cycle.fired)]:
            rest = distances(city, leads[rule], route.mode).get(place(path[-1]), 99)
            assert number + 1 + rest > fewest
    elif found := re.fullmatch(r"least (.*), (\d+)", verdict):

        def value(n):
            guess = abs(place(n).street - route.goal.street) + abs(
                place(n).avenue - route.goal.avenue
            )
            return n.cost * ("cost" in found[1]) + guess * ("estimate" in found[1])

        frontier = [
            n
            for n in search
            if n.parent is not None
            and search[n.parent].order < node.order
            and (n.outcome == "open" or (n.order or 0) >= node.order)
        ]
        assert value(node) == int(found[2]) == min(map(value, frontier))
        lesser = [rule for rule, child in children.items() if value(child) < value(node)]
        assert [each.split()[0] for each in clauses] == lesser
    else:
        assert (route.strategy, verdict) == ("greedy", "on the first path that got through")
    for rule, fate in (clause.split(" ", 1) for clause in clauses):
        child = children[rule]
        if found := re.fullmatch(r"leads back to (.*)", fate):
            assert read_position(found[1]) == leads[rule] in map(place, path[: number + 1])
        elif found := re.fullmatch(r"leads to (.*), reached another way", fate):
            assert (read_position(found[1]), child.outcome) == (leads[rule], "seen")
        else:
            assert fate in ("was tried first", "met a dead end, and the search backed up")
            assert child.order < node.order


@pytest.mark.parametrize("mode", ["forward", "backward"])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_search_replays_to_the_plan_and_every_reason_is_true(strategy, mode):
    rules = City().rules
    for seed in range(25):
        rng = Random(seed)
        closed = [Dblock(*at, way) for at in PLACES for way in "nesw" if rng.random() < 0.3]
        city = City(SIDE, closed, rules)
        route = city.route(rng.choice(PLACES), rng.choice(PLACES), mode, strategy)
        assert mode == "backward" or route.notice is None
        path = check_search(city, route)
        for number in range(len(route.plan)):
            check_reason(city, route, path, number)
