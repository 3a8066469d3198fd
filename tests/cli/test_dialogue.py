"""Consultations through a pipe: `thusly ask` and the prompt."""

from pathlib import Path

import pytest

ANIMALS = Path(__file__).parents[2] / "examples" / "animals.rules"


@pytest.fixture
def guess(thusly_cli):
    def run(typed, *options):
        return thusly_cli("ask", ANIMALS, "-q", "animal(A)", *options, input=typed)

    return run


def test_json_lists_what_was_asked(guess):
    result = guess("\ufeffunknown\r\n\r\nY\r\nTawny.\r\n50\r\n", "--limit", "1", "--json")
    assert (result.status, result.json["answers"]) == (0, [{"A": "cheetah"}])
    assert [(each["goal"], each["answer"]) for each in result.json["asked"]] == [
        ("has(hair)", None),
        ("can('give milk')", True),
        ("colour(Colour)", "tawny"),
        ("weight(Kg)", 50),
    ]
    assert result.json["output"] == ""


def test_a_wrong_reply_is_explained_and_asked_again(guess):
    result = guess("maybe\nyes\ngray\ntawny\nyes\nheavy\n90\n", "--limit", "1")
    assert result.out.splitlines()[-1] == "A = lion"
    assert result.out.count("hair?") == 2
    for said in ("`maybe` is not yes, no", "Did you mean `grey`?", "`heavy` is not a number"):
        assert said in result.err


def test_back_takes_back_a_reply_and_what_followed(guess):
    result = guess("back\nyes\ntawny\n50\nback\n90\nno\n", "--json")
    assert result.json["answers"] == [{"A": "lion"}]
    assert [each["answer"] for each in result.json["asked"]] == [True, "tawny", 90, False]


def test_back_undoes_what_prolog_asserted(thusly_cli, tmp_path):
    path = tmp_path / "notes.pl"
    path.write_text(
        ":- dynamic noted/0. :- askable(a, 'A?'). :- askable(b, 'B?').\n"
        "go :- ( a -> assertz(noted) ; true ), b, \\+ noted.\n"
    )
    assert thusly_cli("ask", path, "-q", "go", input="yes\nback\nno\nyes\n").status == 0


def test_input_that_ends_names_the_question_and_the_state_keeps_the_replies(guess, tmp_path):
    options = ("--limit", "1", "--state", tmp_path / "case.db")
    result = guess("no\nyes\n", *options)
    assert result.status == 2
    assert 'the input ended with a question open: "What colour is it?"' in result.err
    result = guess("tawny\n50\n", *options)
    assert (result.status, "hair" in result.out) == (0, False)


def test_the_prompt_asks_and_remembers(thusly_cli):
    result = thusly_cli("repl", ANIMALS, input="mammal.\nno\nback\nyes\nmammal.\nlisting.\n")
    lines = result.out.splitlines()
    assert lines[2:5] == ["Does it have hair? [yes/no] yes", "true.", "true."]
    assert (result.status, "$" in result.out) == (0, False)
