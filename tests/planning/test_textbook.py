"""Each textbook strategy against a plain implementation on lists of paths."""

from itertools import count
from random import Random

import pytest

import thusly

PROGRAM = thusly.parse("""
    :- dynamic at/1, road/4, guess/2.
    rule drive cost Km: if at(A) and road(A, N, B, Km) then go(N) ; at(B) and not at(A).
    :- heuristic(H, at(A) and guess(A, H)).
""")


def random_graph(rng):
    """Loops, parallel roads, free roads and ties are all common. Guesses are often inconsistent."""
    towns = range(rng.randint(2, 8))
    numbers = range(rng.randint(0, 3 * len(towns)))
    roads = [(rng.choice(towns), n, rng.choice(towns), rng.randint(0, 6)) for n in numbers]
    return roads, {town: rng.randint(0, 12) for town in towns}


def longer(path, roads):
    """A path is its towns and its cost. The rule's first variable is the cost, so that leads."""
    towns, cost = path
    ranked = sorted(roads, key=lambda road: (road[3], road[1]))
    return [([*towns, b], cost + km) for a, _, b, km in ranked if a == towns[-1]]


def graph_search(roads, start, goal, rank, reopens=False, is_stack=False):
    frontier, closed, taken = [([start], 0)], {}, []
    while frontier:
        path = min(frontier, key=rank)
        frontier.remove(path)
        town = path[0][-1]
        if town in closed and not (reopens and path[1] < closed[town]):
            continue
        taken.append(path)
        if town == goal:
            break
        closed[town] = path[1]
        frontier = longer(path, roads) + frontier if is_stack else frontier + longer(path, roads)
    return taken


def deepening(roads, start, goal):
    taken = []

    def visit(path, depth):
        taken.append(path)
        if path[0][-1] == goal:
            return "found"
        if not depth:
            return "cut off"
        outcome = "failed"
        for child in longer(path, roads):
            if child[0][-1] not in path[0]:
                if (below := visit(child, depth - 1)) == "found":
                    return below
                outcome = below if below == "cut off" else outcome
        return outcome

    next(depth for depth in count() if visit(([start], 0), depth) != "cut off")
    return taken


def reference(strategy, roads, guesses, start, goal):
    if strategy == "ids":
        return deepening(roads, start, goal)
    rank = {
        "bfs": lambda path: 0,
        "dfs": lambda path: 0,
        "ucs": lambda path: path[1],
        "astar": lambda path: path[1] + guesses[path[0][-1]],
        "best": lambda path: guesses[path[0][-1]],
    }[strategy]
    return graph_search(roads, start, goal, rank, strategy == "astar", strategy == "dfs")


def taken_paths(plan):
    def towns(node):
        before = [] if node.parent is None else towns(plan.search[node.parent])
        return [*before, node.state[0].args[0]]

    taken = sorted((n for n in plan.search if n.order is not None), key=lambda n: n.order)
    assert [node.order for node in taken] == list(range(len(taken)))
    return [(towns(node), node.cost) for node in taken]


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("strategy", ["bfs", "dfs", "ids", "ucs", "astar", "best"])
def test_nodes_are_taken_in_the_order_of_the_reference(strategy, direction):
    for seed in range(120 if direction == "forward" else 25):
        roads, guesses = random_graph(Random(seed))
        kb, ends = PROGRAM.start(), (0, max(guesses))
        kb.add_all("road", roads)
        kb.add_all("guess", list(guesses.items()))
        kb.add("at", 0)
        plan = kb.plan(f"at({ends[1]})", strategy=strategy, direction=direction)
        if direction == "backward":
            # Matches go by cost, then by the town that the road leaves, then by its number.
            roads = [(b, (a, n), a, km) for a, n, b, km in roads]
            guesses, ends = dict.fromkeys(guesses, 0), ends[::-1]
        expected = reference(strategy, roads, guesses, *ends)
        assert taken_paths(plan) == expected, seed
        towns, cost = expected[-1]
        assert plan.cost == (cost if towns[-1] == ends[1] else None), seed


def test_astar_reopens_a_state_that_it_reaches_more_cheaply():
    kb = PROGRAM.start()
    kb.add_all("road", [("s", 1, "a", 1), ("s", 2, "b", 3), ("a", 3, "b", 1), ("b", 4, "g", 5)])
    kb.tell("at(s). guess(s, 0). guess(a, 6). guess(b, 0). guess(g, 0).")
    plan = kb.plan("at(g)", strategy="astar")
    assert [state[0].args[0] for state in plan.explored] == ["s", "b", "a", "b"]
    assert (plan.cost, plan.notice) == (7, None)


@pytest.mark.parametrize("strategy", ["bfs", "dfs", "ids", "ucs", "astar", "best"])
def test_an_endless_search_stops_at_the_budget_and_at_the_limit(strategy, monkeypatch):
    kb = thusly.parse("n(0). if n(X) and Y is X + 1 then n(Y) and not n(X).").start()
    plan = kb.plan("n(-1)", strategy=strategy, max_steps=20)
    assert plan.status == "limit"
    assert sum(node.outcome == "expanded" for node in plan.search) == plan.expanded > 10
    monkeypatch.setenv("THUSLY_MAX_STATES", "500")
    assert "THUSLY_MAX_STATES" in kb.plan("n(-1)", strategy=strategy).hint
