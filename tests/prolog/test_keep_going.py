"""`keep_going` reports what is broken, and loads the rest."""

import pickle

import pytest

import thusly
from tests.prolog.prolog import answers

BROKEN = r"""
p(1).
p('old \z\q escape').
:- use_module(library(nonesuch)).
p(2) :- true,, true.
:- unheard_of(1).
(a, b).
p(3).
:- assertz(started).
"""


def test_the_rest_is_loaded_and_each_mistake_has_its_line(capsys):
    with pytest.warns(thusly.RuleWarning) as caught:
        program = thusly.parse(BROKEN, name="old.pl", keep_going=True)
    assert {3, 4, 5, 7} <= {int(str(each.message).split(":")[1]) for each in caught}
    for each in (program, pickle.loads(pickle.dumps(program))):
        assert answers(each.start(), "p(X), started") == ["1", "3"]
        assert "old.pl:6:1: warning: " in capsys.readouterr().err


@pytest.mark.parametrize("text", [BROKEN, ":- unheard_of(1).\np(1)."])
def test_the_default_is_strict_and_names_the_option(text, thusly_cli, tmp_path):
    path = tmp_path / "old.pl"
    path.write_text(text)
    strict = thusly_cli("ask", path, "-q", "p(1)")
    assert (strict.status, "--keep-going" in strict.err) == (2, True)
    lenient = thusly_cli("ask", path, "-q", "p(1)", "--keep-going")
    assert (lenient.status, lenient.out) == (0, "yes\n")


def test_a_consulted_file_keeps_going_too(tmp_path):
    path = tmp_path / "old.pl"
    path.write_text(BROKEN)
    kb = thusly.parse("", name="a.pl", allow_files=True, keep_going=True).start()
    assert kb.holds("consult(File), p(3), started", File=str(path))


def test_a_spent_budget_still_stops_the_start():
    program = thusly.parse(":- repeat, fail.", name="a.pl", keep_going=True)
    with pytest.raises(thusly.LimitError):
        program.start(max_steps=1000)
