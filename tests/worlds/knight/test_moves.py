from itertools import pairwise, product

import pytest

import thusly
from thusly.worlds.knight import Knight, knight_rules
from thusly.worlds.rulebook import Rulebook

KNIGHT = Knight()
MODES = ("forward", "backward")
MOVES = list(zip(map(int, "1122334466778899"), map(int, "8697489317263124"), strict=True))


def is_jump(size, start, end):
    (row, column), (to_row, to_column) = divmod(start - 1, size), divmod(end - 1, size)
    return abs(row - to_row) * abs(column - to_column) == 2


def distance(size, start, goal):
    reached, moves = {start}, 0
    while goal not in reached:
        further = {to for to in range(1, size**2 + 1) for at in reached if is_jump(size, at, to)}
        if further <= reached:
            return None
        reached, moves = reached | further, moves + 1
    return moves


def by_hand(start, goal, moves):
    """The textbook's interpreter: fire the first rule that does not lead to a loop."""
    rows, path = [], [start]
    while path[-1] != goal:
        matches = [rule for rule, (at, _) in enumerate(moves, 1) if at == path[-1]]
        fired = next(rule for rule in matches if moves[rule - 1][1] not in path)
        rows.append((path[-1], tuple(matches), fired))
        path.append(moves[fired - 1][1])
    return [*rows, (goal, (), None)], path


@pytest.mark.parametrize("mode", MODES)
def test_all_81_pairs_of_squares(mode):
    for start, goal in product(range(1, 10), repeat=2):
        first, shortest = (KNIGHT.path(start, goal, mode, way) for way in ("first", "shortest"))
        if distance(3, start, goal) is None:
            assert (first.status, shortest.status, first.path) == ("impossible", "impossible", ())
            continue
        if mode == "forward":
            rows, path = by_hand(start, goal, MOVES)
        else:
            rows, path = by_hand(goal, start, [move[::-1] for move in MOVES])
            path.reverse()
        assert list(first.path) == path
        assert [(row.current, row.conflict_set, row.fired) for row in first.cycles] == rows
        assert len(shortest.path) - 1 == distance(3, start, goal)
        assert (shortest.path[0], shortest.path[-1]) == (start, goal)
        assert set(pairwise(shortest.path)) <= set(MOVES)


@pytest.mark.parametrize("mode", MODES)
def test_the_middle_square_says_why_it_is_cut_off(mode):
    assert KNIGHT.path(5, 1, mode).message == "no rule matches on square 5"
    assert KNIGHT.path(1, 5, mode).message == "no rule leads to square 5"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("size", [2, 3, 4, 8])
def test_the_general_rule_finds_shortest_paths(mode, size):
    knight = Knight(size)
    for goal in range(1, size * size + 1, 1 + size // 4):
        path = knight.path(1, goal, mode, "shortest").path
        assert (len(path) - 1 if path else None) == distance(size, 1, goal)
        assert all(is_jump(size, *jump) for jump in pairwise(path))


@pytest.mark.parametrize(
    ("size", "start"), [(1, 1), *((size, 1) for size in range(5, 21)), (5, 13), (8, 28)]
)
def test_a_tour_visits_every_square_once(size, start):
    path = Knight(size).tour(start).path
    assert path[0] == start
    assert sorted(path) == list(range(1, size * size + 1))
    assert all(is_jump(size, *jump) for jump in pairwise(path))


@pytest.mark.parametrize(
    ("size", "start"), [(2, 1), (3, 1), (3, 5), (4, 1), (4, 6), (5, 2), (9, 2)]
)
def test_where_there_is_no_tour_that_is_proved(size, start):
    assert Knight(size).tour(start).status == "impossible"


def test_it_is_the_priority_in_the_rules_that_finds_the_tour():
    text = knight_rules(tour=True).text
    plain = Rulebook(text.replace("priority Remoteness - Onward", ""), "plain.rules")
    assert Knight(8).tour(max_steps=2000).status == "found"
    assert Knight(8, plain).tour(max_steps=2000).status == "limit"


def test_a_rule_needs_no_action():
    rules = Rulebook(knight_rules().text + "rule 17: IF at(5) THEN at(2) AND NOT at(5).", "k.rules")
    assert Knight(rules=rules).path(5, 2).path == (5, 2)


def test_rules_that_the_board_cannot_show_are_refused():
    sixteen = knight_rules()
    with pytest.raises(thusly.Error, match="no `size/1`"):
        Knight(8, sixteen).path(1, 2)
    with pytest.raises(thusly.Error, match="no `unvisited/1`"):
        Knight(rules=sixteen).tour()
    with pytest.raises(thusly.Error, match="not on one square"):
        Knight(rules=Rulebook("IF at(1) THEN at(2).", "k.rules")).path(1, 2)


@pytest.mark.parametrize("square", [0, 10, -1])
def test_a_square_off_the_board_is_refused(square):
    with pytest.raises(thusly.Error, match="there is no square"):
        KNIGHT.path(1, square)
