"""`thusly ask`."""

from pathlib import Path

import pytest

FAMILY = Path(__file__).parents[2] / "examples" / "family.rules"


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "next.pl"
    path.write_text("p(1). p(a).\nnext(Y) :- p(X), write(X), Y is X + 1.\n")
    return path


def test_the_answers_and_output_before_an_error_are_kept_in_json(program, thusly_cli):
    result = thusly_cli("ask", program, "-q", "next(Y)", "--json")
    assert (result.status, result.json["status"], result.json["error"]["line"]) == (2, "error", 2)
    assert (result.json["answers"], result.json["output"]) == ([{"Y": 2}], "1a")


def test_an_unfinished_line_is_ended_before_an_error_is_shown(program, thusly_cli):
    result = thusly_cli("ask", program, "-q", "next(Y)")
    assert (result.status, result.out) == (2, "1\nY = 2\na\n")


@pytest.mark.parametrize("mode", ["backward", "forward"])
@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("ancestor(X, gus)", ["ann", "bob", "dan"]),
        ("cousin(fay, X)", ["dan", "eve"]),
        ("childless(X)", ["eve", "fay", "gus"]),
        ("descendants(ann, X)", [6]),
    ],
)
def test_the_family_tree_answers_in_both_modes(goal, expected, mode, thusly_cli):
    answers = thusly_cli("ask", FAMILY, "-q", goal, "--mode", mode, "--json").json["answers"]
    assert sorted(answer["X"] for answer in answers) == expected


def test_the_tree_is_written_beside_the_answers(program, thusly_cli, tmp_path):
    picture = tmp_path / "tree.svg"
    result = thusly_cli("ask", program, "-q", "p(X), !", "--tree", picture, "--json")
    assert result.json["answers"] == [{"X": 1}]
    outcomes = [node["outcome"] for node in result.json["tree"]["nodes"]]
    assert outcomes == ["resolved", "resolved", "pruned", "success"]
    assert "removed by a cut" in picture.read_text(encoding="utf-8")
    result = thusly_cli("ask", program, "-q", "p(X)", "--tree", "-", "--tree-nodes", "2", "--json")
    assert (result.json["tree"]["status"], len(result.json["answers"])) == ("limit", 2)


@pytest.mark.parametrize(
    "options", [("--tree", "tree.png"), ("--tree", "-", "--mode", "forward"), ("--tree-nodes", "3")]
)
def test_a_tree_that_cannot_be_made_is_refused_first(options, program, thusly_cli):
    result = thusly_cli("ask", program, "-q", "p(X)", "--json", *options)
    assert (result.status, "answers" in result.json) == (2, False)
