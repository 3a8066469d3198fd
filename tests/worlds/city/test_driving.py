import random
from collections import deque
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import thusly
from thusly.worlds.city import City, Dblock, Position, city_rules, read_config
from thusly.worlds.rulebook import Rulebook

RULES = city_rules()
MODES = ("forward", "backward")
STEPS = {"n": (1, 0), "e": (0, 1), "s": (-1, 0), "w": (0, -1)}
NAMES = {"n": "north", "e": "east", "s": "south", "w": "west"}


@st.composite
def trips(draw):
    size = draw(st.sampled_from([1, 2, 4, 10, 10]))
    rng, share = random.Random(draw(st.integers(0, 10**6))), draw(st.sampled_from([0.1, 0.3, 0.5]))
    dblocks = product(range(size), range(size), "nesw")
    city = City(size, [Dblock(*each) for each in dblocks if rng.random() < share], RULES)
    return city, *(Position(rng.randrange(size), rng.randrange(size)) for _ in range(2))


def exits(city, street, avenue):
    for way, (north, east) in STEPS.items():
        end = (street + north, avenue + east)
        if min(end) >= 0 and max(end) < city.size and (street, avenue, way) not in city.closed:
            yield way, end


def distances(city, start):
    found, queue = {start: 0}, deque([start])
    while queue:
        here = queue.popleft()
        for _, there in exits(city, *here):
            if there not in found:
                found[there] = found[here] + 1
                queue.append(there)
    return found


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("strategy", ["shortest", "first", "greedy"])
@settings(max_examples=60)
@given(trips())
def test_plans_are_legal_and_exist_exactly_when_a_route_does(mode, strategy, trip):
    city, start, goal = trip
    route, reach = city.route(start, goal, mode, strategy), distances(city, start)
    assert route.cycles[0].current == (start if mode == "forward" else goal)
    if goal not in reach:
        assert (route.status, route.plan, route.reachable) == ("impossible", (), set(reach))
        return
    here = start
    for street, avenue, way in route.plan:
        assert (street, avenue) == here
        here = dict(exits(city, *here))[way]
    assert (route.status, here) == ("found", goal)
    if strategy == "shortest":
        assert len(route.plan) == reach[goal]

    order = 1 if mode == "forward" else -1
    assert [cycle.current for cycle in route.cycles] == list(route.path[::order])
    fired = [NAMES[dblock.direction] for dblock in route.plan[::order]]
    assert [cycle.fired for cycle in route.cycles] == [*fired, None]
    for cycle in route.cycles[:-1]:
        if mode == "forward":
            ways = {way for way, _ in exits(city, *cycle.current)}
        else:
            everywhere = product(range(city.size), repeat=2)
            ways = {
                way for at in everywhere for way, end in exits(city, *at) if end == cycle.current
            }
        assert sorted(cycle.conflict_set) == sorted(NAMES[way] for way in ways)


def test_directions_join_straight_stretches():
    city = City(closed=read_config("(3 B n) (3 C n) (3 D n)").closed)
    route = city.route(Position(3, 1), Position(4, 4))
    assert route.directions() == ["east 3 blocks on street 3", "north 1 block on avenue E"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("closures", "message"),
    [
        (
            "(0 A n) (0 B n) (0 B e) (5 E e)",
            "the start (0 A) leads to only 1 other position; "
            "the ways out, (0 A n), (0 B e) and (0 B n), are closed",
        ),
        (
            "(8 J n) (9 I e) (9 J w)",
            "the goal (9 J) can be reached from no other position; "
            "the ways in, (8 J n) and (9 I e), are closed",
        ),
    ],
)
def test_a_walled_in_end_names_its_wall(mode, closures, message):
    city = City(closed=read_config(closures).closed)
    assert city.route(Position(0, 0), Position(9, 9), mode).message == message


def test_a_spent_budget_is_not_impossible():
    assert City().route(Position(0, 0), Position(9, 9), max_steps=3).status == "limit"


def edited(old, new):
    assert old in RULES.text
    return Rulebook(RULES.text.replace(old, new), "mine.rules")


@pytest.mark.parametrize("mode", MODES)
def test_edited_rules_change_the_route(mode):
    north_on_j_only = edited("NOT closed(Street, Avenue, n)", "Avenue =:= 9")
    route = City(rules=north_on_j_only).route(Position(0, 0), Position(1, 0), mode)
    assert len(route.plan) == 19


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("action", ["fly", "drive(Street, Avenue, e)", "drive(North, Avenue, n)"])
def test_an_action_that_is_no_such_dblock_is_blamed_on_its_rule(mode, action):
    rules = edited("drive(Street, Avenue, n)", action)
    with pytest.raises(thusly.Error, match="the action") as caught:
        City(rules=rules).route(Position(0, 0), Position(1, 0), mode)
    assert (caught.value.file, caught.value.line) == ("mine.rules", rules.lines["north"][0])


@pytest.mark.parametrize("mode", MODES)
def test_closures_are_not_blamed_for_what_edited_rules_refuse(mode):
    rules = edited("next_street(Street, North)", "Street < 0 AND North is Street + 1")
    city = City(closed=read_config("(0 B e) (0 A n)").closed, rules=rules)
    message = city.route(Position(0, 0), Position(9, 9), mode).message
    assert message == "the start (0 A) leads to only 1 other position by these rules"


def test_rules_without_a_car_are_refused():
    with pytest.raises(thusly.Error, match="no `at/2`"):
        City(rules=edited("at", "car"))
    with pytest.raises(thusly.Error, match="no production"):
        City(rules=Rulebook("at(0, 0).", "mine.rules"))


def test_each_rule_knows_its_lines():
    lines = RULES.text.splitlines()
    assert list(RULES.lines) == ["north", "east", "south", "west"]
    for name, (first, last) in RULES.lines.items():
        assert lines[first - 1] == f"rule {name}:"
        assert lines[last - 1].endswith(".")
