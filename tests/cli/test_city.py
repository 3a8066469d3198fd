import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

CLOSURES = "(7 D e) (7 D w) (4 I n) (4 I s)"
ACROSS = ("city", "--from", "0A", "--to", "9J")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("mode", ["forward", "backward"])
def test_the_json_of_a_route(thusly_cli, mode):
    Path("city.cfg").write_text("(3 B n)", encoding="utf-16")
    result = thusly_cli("city", "--from", "3B", "--to", "4C", "--mode", mode, "--trace", "--json")
    document = result.json
    assert (result.status, result.err) == (0, "")
    assert (document["status"], document["mode"]) == ("found", mode)
    assert document["plan"] == [[3, "B", "e"], [3, "C", "n"]]
    assert document["path"] == [[3, "B"], [3, "C"], [4, "C"]]
    first, _, halt = document["cycles"]
    assert first["current"] == document["path"][0 if mode == "forward" else -1]
    assert first["fired"] in first["conflict_set"]
    assert (halt["cycle"], halt["conflict_set"], halt["fired"]) == (2, [], None)


def test_without_a_file_it_says_that_it_uses_the_sample(thusly_cli):
    result = thusly_cli(*ACROSS)
    assert result.status == 0
    assert "built-in sample" in result.err
    assert thusly_cli("city", "--size", 4, "--from", "0A", "--to", "3D").status == 0


def test_the_prompt_plans_until_quit_and_asks_again_after_a_bad_answer(thusly_cli):
    Path("city.cfg").write_text(CLOSURES)
    lines = ["7D", "7 e", "", "3Z", "(4 I)", "I5", "sideways", "b", "1A", "1A", "f", "QUIT", "0A"]
    result = thusly_cli("city", input="\n".join(lines))
    assert result.status == 0
    assert [line for line in result.out.splitlines() if line.startswith("Route")] == [
        "Route from (7 D) to (7 E): 3 blocks.",
        "Route from (4 I) to (5 I): 3 blocks.",
        "Route from (1 A) to (1 A): 0 blocks.",
    ]
    assert result.out.count("Backward chaining") == 1
    assert "no avenue `Z`" in result.err
    assert "`sideways` is not a mode" in result.err


def test_the_prompt_ends_with_its_input(thusly_cli):
    assert thusly_cli("city", input="0A\n").status == 0


def test_a_closures_direction_and_the_route_can_be_read_in_plain_ascii(thusly_cli):
    Path("city.cfg").write_text("(0 A n) (0 B w) (0 B e) (0 C w) (1 B s) (1 B e) (2 A s) (1 A n)")
    result = thusly_cli("city", "--size", 3, "--from", "0A", "--to", "2C", "--ascii")
    assert result.out.split("\n\n")[1].splitlines() == [
        "2 +----->=====G",
        "  XX    H     |",
        "1 +-----^-x>--+",
        "  x^    Hxv   |",
        "0 S=x<==^-XX--+",
        "  A     B     C",
    ]


def test_with_no_route_it_shades_what_can_be_reached(thusly_cli):
    Path("city.cfg").write_text("(0 A n) (0 B n) (0 B e)")
    result = thusly_cli(*ACROSS, "--mode", "backward", "--ascii")
    assert result.status == 1
    assert result.out.startswith("No route from (0 A) to (9 J)")
    assert "0 S######-x>--+" in result.out
    assert len(result.out.splitlines()) <= 28
    assert thusly_cli(*ACROSS, "--json").json["reachable"] == [[0, "A"], [0, "B"]]


@pytest.mark.parametrize("size", [1, 13, 26, 27, 300])
def test_every_size_fits_the_terminal_and_has_a_picture(thusly_cli, size):
    from thusly.worlds.city import avenue_name

    corner = f"{size - 1}{avenue_name(size - 1)}"
    result = thusly_cli("city", "--size", size, "--from", "0A", "--to", corner, "--svg", "c.svg")
    assert f": {2 * size - 2} blocks." in result.out
    assert max(map(len, result.out.splitlines()[1:])) <= 80
    assert len(result.out.split("\n\n")[1].splitlines()) <= 52
    assert {"S", "G"} <= {element.text for element in ElementTree.parse("c.svg").iter()}


def test_a_terminal_without_unicode_gets_ascii():
    command = [sys.executable, "-m", "thusly", *ACROSS]
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    shown = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    assert b"+-----+" in shown
    assert b"\\u" not in shown


def test_an_edited_copy_of_the_rules_changes_the_answer(thusly_cli):
    rules = thusly_cli("city", "--show-rules").out
    Path("same.rules").write_text(rules)
    Path("cut.rules").write_text(
        rules[: rules.index("rule north")] + rules[rules.index("rule east") :]
    )
    assert thusly_cli(*ACROSS, "--rules", "same.rules").status == 0
    assert thusly_cli(*ACROSS, "--rules", "cut.rules", "--json").json["status"] == "impossible"


def test_an_endless_rule_ends_at_the_budget(thusly_cli):
    Path("endless.rules").write_text("IF at(S, A) AND N is S + 10 THEN at(N, A) AND NOT at(S, A).")
    result = thusly_cli(*ACROSS, "--rules", "endless.rules", "--max-steps", 500, "--json")
    assert (result.status, result.json["status"]) == (3, "limit")


def test_a_wrong_file_gives_its_place_and_no_route(thusly_cli):
    Path("bad.cfg").write_text("(3 B e)\n(3 K e)")
    result = thusly_cli(*ACROSS, "--config", "bad.cfg", "--json")
    error = result.json["error"]
    assert (result.status, error["file"], error["line"], error["column"]) == (2, "bad.cfg", 2, 4)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--from", "0A"],
        ["--json"],
        ["--from", "0A", "--to", "10A"],
        ["--size", "0"],
        ["--size", "99999999"],
        ["--config", "absent.cfg"],
        ["--rules", "absent.rules"],
        ["--from", "0A", "--to", "1A", "--svg", "no/folder.svg"],
    ],
)
def test_bad_arguments_are_refused(thusly_cli, arguments):
    result = thusly_cli("city", *arguments)
    assert result.status == 2
    assert "error:" in result.err


def test_commands_are_understood_at_any_prompt(thusly_cli):
    lines = "help\n0A\ntrace\nstrategy first\n0B\nrules\nBackward chaining\nstop\n9J\n"
    result = thusly_cli("city", input=lines)
    assert result.status == 0
    assert result.err.count("\n") == 1
    for part in (
        "strategy NAME",
        "rule east:",
        "Backward chaining, strategy first",
        "Conflict set",
    ):
        assert part in result.out
    assert "9J" not in result.out


def test_a_route_through_a_closure_gets_a_warning(thusly_cli, tmp_path):
    rules = thusly_cli("city", "--show-rules").out.replace(" AND NOT closed(Street, Avenue, e)", "")
    (tmp_path / "rash.rules").write_text(rules)
    (tmp_path / "closed.cfg").write_text("(0 A e)")
    files = ["--rules", tmp_path / "rash.rules", "--config", tmp_path / "closed.cfg"]
    result = thusly_cli("city", "--from", "0A", "--to", "0B", *files)
    assert "warning: this route drives along (0 A e), which is closed" in result.err
