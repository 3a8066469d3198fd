from xml.etree import ElementTree

import pytest

from tests.conftest import ROOT

ROMANIA = ROOT / "examples" / "romania.rules"
COMMANDS = [["plan", ROMANIA], ["city", "--from", "0A", "--to", "1C"], ["knight"]]
each_command = pytest.mark.parametrize("command", COMMANDS, ids=lambda words: words[0])


@each_command
def test_the_search_as_json_and_as_pictures(thusly_cli, command, tmp_path):
    assert "search" not in thusly_cli(*command, "--trace", "--json").json
    options = ["--strategy", "ucs", "--search", "--trace", "--json"]
    document = thusly_cli(*command, *options, "--tree", tmp_path / "t.svg").json
    root, *nodes = document["search"]
    assert root | {"state": None} == {
        "id": 0, "parent": None, "state": None, "rule": None, "step": None,
        "cost": 0, "estimate": None, "order": 0, "outcome": "expanded",
    }  # fmt: skip
    assert [node["outcome"] for node in nodes].count("goal") == 1
    assert document["cycles"][0]["reason"].startswith("least cost so far")
    assert document["cycles"][0]["matches"][0]["step"] == nodes[0]["step"]
    assert "Uniform-cost search" in ElementTree.parse(tmp_path / "t.svg").getroot().itertext()
    thusly_cli(*command, "--tree", tmp_path / "t.dot", "--nodes", 3)
    assert "Cut to" in (tmp_path / "t.dot").read_text(encoding="utf-8")


@each_command
def test_compare_prints_a_row_for_each_strategy(thusly_cli, command):
    rows = thusly_cli(*command, "--compare", "bfs,ids,ucs", "--json").json["comparison"]
    assert [row["strategy"] for row in rows] == ["bfs", "ids", "ucs"]
    assert list(rows[0]) == ["strategy", "status", "cost", "steps", "expanded", "frontier"]
    lines = thusly_cli(*command, "--compare", "bfs,ids,ucs").out.splitlines()
    assert [line.split() for line in lines[1:]] == [[*map(str, row.values())] for row in rows]


@each_command
@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--tree", "t.png"], ".svg"),
        (["--compare", "bfs,astr"], "astar"),
        (["--compare", "bfs", "--search"], "cannot be used together"),
    ],
)
def test_bad_options_are_refused(thusly_cli, command, options, words):
    result = thusly_cli(*command, *options)
    assert (result.status, result.out) == (2, "")
    assert words in result.err


def test_a_trace_shows_north_meet_a_dead_end_before_east_fires(thusly_cli, tmp_path):
    (tmp_path / "c.cfg").write_text("(2 A n) (2 A e) (1 A e)")
    options = ["--config", tmp_path / "c.cfg", "--strategy", "first", "--trace", "--ascii"]
    text = thusly_cli("city", "--from", "0A", "--to", "0B", *options).out
    parts = ["backed up", "[1] north -> (1 A)", "[2] north -> (2 A)  (dead end)", "[3] east ->"]
    assert sorted(parts, key=text.index) == parts


def test_a_knight_with_no_path_shows_the_search_that_proved_it(thusly_cli):
    text = thusly_cli("knight", "--from", 1, "--to", 5).out
    assert all(f"[{turn}]" in text for turn in range(8))


def test_the_knights_competing_matches_and_reasons(thusly_cli):
    assert "move(1,11), move(1,18)" in thusly_cli("knight", "--size", 8).out
    cycles = thusly_cli("knight", "--mode", "backward", "--json").json["cycles"]
    assert cycles[1]["reason"] == "first match; rule 4 leads back to 2"
