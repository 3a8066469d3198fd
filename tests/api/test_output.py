from io import StringIO

import pytest

import thusly


def test_what_rules_write_goes_to_the_given_stream(capsys):
    kb = thusly.parse("greet :- write(hello), nl.").start()
    kb.write_to(stream := StringIO())
    assert kb.holds("greet")
    assert (stream.getvalue(), capsys.readouterr().out) == ("hello\n", "")


def test_a_path_is_no_stream():
    with pytest.raises(thusly.Error, match="needs a text stream"):
        thusly.parse("").start().write_to("out.txt")


def test_halt_is_an_error_of_its_own_with_the_status():
    with pytest.raises(thusly.Halted) as caught:
        thusly.parse("").start().holds("catch(halt(4), _, true)")
    assert caught.value.code == 4
