"""The cave's physics, against a listing of all caves and against the agent."""

from collections import Counter
from importlib.resources import files
from itertools import product
from random import Random

import pytest

import thusly
from benchmarks.odds import Cave

GOALS = ("pit(X, Y)", "wumpus(X, Y)", "gold(X, Y)", "risk(X, Y)")


def program(name):
    return thusly.parse((files("thusly.worlds.wumpus") / name).read_text("utf-8"), name=name)


@pytest.fixture(scope="module")
def physics():
    return program("physics.pl")


def cave_odds(physics, size, sensed, adjacent=False):
    kb = physics.start()
    kb.add("size", *size)
    if adjacent:
        kb.add("glitter_range", "adjacent")
    for square, percepts in sensed.items():
        for name, felt in {"risk": False, **percepts}.items():
            kb.add("evidence", thusly.Term(name, square), felt)
    return kb.odds(*GOALS)


def test_the_textbook_position(physics):
    sensed = {(1, 1): {"breeze": False}, (1, 2): {"breeze": True}, (2, 1): {"breeze": True}}
    odds = cave_odds(physics, (4, 4), sensed)
    assert [round(odds[f"pit({at})"], 2) for at in ("1,3", "2,2", "3,1")] == [0.31, 0.86, 0.31]


@pytest.mark.parametrize("adjacent", [False, True])
@pytest.mark.parametrize("size", [(2, 2), (3, 2), (2, 4), (3, 3)], ids=str)
def test_small_caves_equal_a_listing_of_every_cave(physics, size, adjacent):
    squares = list(product(range(1, size[0] + 1), range(1, size[1] + 1)))
    hiding = squares[1:]
    beside = {a: {b for b in squares if abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1} for a in squares}
    layouts = [
        {square for square, pit in zip(hiding, pits, strict=True) if pit}
        for pits in product((0, 1), repeat=len(hiding))
    ]
    caves = list(product(layouts, hiding, hiding))

    def sense(square, pits, wumpus, gold):
        return {
            "risk": square in pits or square == wumpus,
            "breeze": not pits.isdisjoint(beside[square]),
            "stench": wumpus in beside[square],
            "glitter": square == gold or (adjacent and gold in beside[square]),
        }

    random = Random(1)
    for _ in range(8):
        actual = random.choice([cave for cave in caves if len(cave[0]) <= 2])
        safe = [square for square in squares if not sense(square, *actual)["risk"]]
        sensed = {at: sense(at, *actual) for at in random.sample(safe, min(len(safe), 2))}
        weights = Counter()
        for pits, wumpus, gold in caves:
            if all(sense(at, pits, wumpus, gold) == felt for at, felt in sensed.items()):
                held = [("pit", pits), ("wumpus", [wumpus]), ("gold", [gold])]
                held.append(("risk", {*pits, wumpus}))
                goals = [f"{name}({x},{y})" for name, where in held for x, y in where]
                weights.update(dict.fromkeys(["all", *goals], 4 ** (len(hiding) - len(pits))))
        total = weights.pop("all")
        odds = cave_odds(physics, size, sensed, adjacent)
        assert {goal: chance for goal, chance in odds.items() if chance} == pytest.approx(
            {goal: weight / total for goal, weight in weights.items()}
        )


@pytest.mark.parametrize("seed", [1, 2])
def test_a_large_cave_agrees_with_the_agents_verdicts(physics, seed):
    cave = Cave(50, seed)
    sensed = {square: cave.percepts(square) for square in cave.visited}
    odds = cave_odds(physics, (50, 50), sensed)
    agent = program("agent.pl").start()
    agent.add("size", 50, 50)
    for square, percepts in sensed.items():
        for name, felt in {"visited": True, **percepts}.items():
            if felt:
                agent.add(name, *square)
    verdicts = [("safe", "risk", 0), ("deadly", "risk", 1), ("useless", "gold", 0)]
    for verdict, name, chance in [*verdicts, ("golden", "gold", 1)]:
        judged = {(each["X"], each["Y"]) for each in agent.ask(f"{verdict}(X, Y)")}
        assert judged == {
            (x, y) for x, y in cave.squares if odds.get(f"{name}({x},{y})", 0) == chance
        }
        assert judged or verdict == "golden"


def test_two_distant_stenches_are_named_as_the_clash(physics):
    sensed = {(x, 5): {"stench": x in (2, 9), "breeze": False} for x in range(1, 11)}
    with pytest.raises(thusly.Error) as caught:
        cave_odds(physics, (10, 10), sensed)
    assert caught.value.observations == ("stench(2,5)", "stench(9,5)")
