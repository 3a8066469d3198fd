import re
from xml.etree import ElementTree

import pytest

TABLE = [
    (0, 1, 2, [1, 2], 1),
    (1, 8, 2, [13, 14], 13),
    (2, 3, 2, [5, 6], 5),
    (3, 4, 2, [7, 8], 7),
    (4, 9, 2, [15, 16], 15),
    (5, 2, 2, [], None),
]


def test_plain_knight_prints_the_table_of_cycles(thusly_cli):
    result = thusly_cli("knight")
    assert result.status == 0
    assert [re.split(r"\s{2,}", row) for row in result.out.split("\n\n")[1].splitlines()] == [
        ["Cycle", "Current", "Goal", "Conflict set", "Fired"],
        ["0", "1", "2", "1, 2", "1"],
        ["1", "8", "2", "13, 14", "13"],
        ["2", "3", "2", "5, 6", "5"],
        ["3", "4", "2", "7, 8", "7"],
        ["4", "9", "2", "15, 16", "15"],
        ["5", "2", "2", "halt"],
    ]


def test_the_json_of_the_same_table(thusly_cli):
    document = thusly_cli("knight", "--from", 1, "--to", 2, "--json").json
    names = ("cycle", "current", "goal", "conflict_set", "fired")
    assert (document["status"], document["path"]) == ("found", [1, 8, 3, 4, 9, 2])
    assert document["cycles"] == [dict(zip(names, row, strict=True)) for row in TABLE]


def test_backward_fires_from_the_goal(thusly_cli):
    document = thusly_cli("knight", "--mode", "backward", "--json").json
    assert [cycle["fired"] for cycle in document["cycles"]] == [11, 10, 2, None]
    assert document["path"] == [1, 6, 7, 2]


def test_square_5(thusly_cli):
    result = thusly_cli("knight", "--from", 5)
    assert result.status == 1
    assert "no rule matches on square 5" in result.out
    assert thusly_cli("knight", "--to", 5, "--json").json["status"] == "impossible"
    assert thusly_cli("knight", "--from", 5, "--to", 5, "--json").json["path"] == [5]


def test_without_rule_1_the_knight_goes_the_other_way(thusly_cli, tmp_path):
    copy = tmp_path / "mine.rules"
    copy.write_text(re.sub(r"rule 1:.*\n", "", thusly_cli("knight", "--show-rules").out))
    document = thusly_cli("knight", "--rules", copy, "--json").json
    assert document["path"] == [1, 6, 7, 2]
    assert [cycle["fired"] for cycle in document["cycles"]] == [2, 10, 11, None]


def test_a_tours_board_and_picture_number_every_move(thusly_cli, tmp_path):
    picture = tmp_path / "tour.svg"
    result = thusly_cli("knight", "--size", 8, "--tour", "--svg", picture)
    moves = {"S", *map(str, range(1, 64))}
    assert set(result.out.split("\n\n")[0].split()) == moves
    assert moves <= {element.text for element in ElementTree.parse(picture).iter()}


@pytest.mark.parametrize("size", [3, 4])
def test_a_board_with_no_tour(thusly_cli, size):
    result = thusly_cli("knight", "--size", size, "--tour", "--json")
    assert (result.status, result.json["status"], result.json["path"]) == (1, "impossible", [])


@pytest.mark.parametrize(
    "arguments",
    [["--to", 10], ["--size", 0], ["--tour", "--to", 2], ["--tour", "--mode", "backward"]],
)
def test_bad_arguments_are_refused(thusly_cli, arguments):
    result = thusly_cli("knight", *arguments, "--json")
    assert (result.status, result.json["status"]) == (2, "error")
