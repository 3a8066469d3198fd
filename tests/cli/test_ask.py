"""`thusly ask` when a program goes wrong part of the way."""

import pytest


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
