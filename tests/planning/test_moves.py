from collections import deque

import pytest

import thusly
from tests.conftest import ROOT


def example(name):
    return thusly.load(ROOT / "examples" / f"{name}.rules").start()


@pytest.mark.parametrize(
    ("name", "goal"),
    [("missionaries", "near(0, 0, 0)"), ("monkey", "has(bananas)"), ("jugs", "jug(large, 2)")],
)
def test_a_search_written_with_moves_finds_what_bfs_finds(name, goal):
    frontier, seen = deque([(example(name), ())]), set()
    while not frontier[0][0].holds(goal):
        kb, steps = frontier.popleft()
        for move in kb.moves():
            if move.state not in seen:
                seen.add(move.state)
                frontier.append((move.apply(), (*steps, move.step)))
    assert frontier[0][1] == example(name).plan(strategy="bfs").steps


def test_a_move_applies_to_the_facts_that_it_was_listed_from_and_changes_none():
    kb = example("romania")
    moves = kb.moves()
    assert [(move.rule, str(move.step), move.cost) for move in moves] == [
        ("drive", "go(zerind)", 75), ("drive", "go(timisoara)", 118), ("drive", "go(sibiu)", 140)
    ]  # fmt: skip
    kb.add("at", "lugoj")
    assert list(moves[2].apply().facts("at")) == [("sibiu",)]
    assert sorted(kb.facts("at")) == [("arad",), ("lugoj",)]


def test_a_comparison_has_each_strategys_own_figures():
    kb = example("eight_puzzle")
    rows = kb.compare("bfs, ids,astar")
    assert rows == kb.compare(["bfs", "ids", "astar"])
    for row in rows:
        plan = kb.plan(strategy=row.strategy)
        assert row[1:5] == ("found", 5, 5, plan.expanded)
    assert rows[2].expanded < rows[0].expanded < rows[1].expanded
    assert rows[1].frontier < rows[0].frontier
    assert [row.status for row in kb.compare("bfs,astar", max_steps=10)] == ["limit", "found"]


def test_the_frontier_is_the_most_nodes_that_waited_at_once():
    kb = thusly.parse("""n(1). digit(0). digit(1).
        if n(X) and X < 8 and digit(D) and Y is 2 * X + D then n(Y) and not n(X).
    """).start()
    rows = kb.compare("bfs,ucs,shortest,dfs,first,ids", "n(0)")
    assert [row.frontier for row in rows] == [8, 8, 8, 4, 4, 4]


@pytest.mark.parametrize(("names", "words"), [("bfs,astr", "astar"), ("", "no strategies")])
def test_bad_names_are_refused(names, words):
    with pytest.raises(thusly.Error, match=words):
        example("romania").compare(names)
