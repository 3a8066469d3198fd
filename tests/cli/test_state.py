"""`--state FILE`."""

import pytest

RULES = """:- dynamic order/1, vip/1.
rule refund: if order(O) then pay(O) ; paid(O).
"""


@pytest.fixture
def command(thusly_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.rules").write_text(RULES)
    (tmp_path / "orders.csv").write_text("1\n2\n")
    return lambda name, *more, **typed: thusly_cli(
        name, "shop.rules", "--state", "shop.db", *more, **typed
    )


def test_each_command_goes_on_from_the_last(command, tmp_path):
    assert command("run", "--facts", "order=orders.csv", "--json").json["firings"] == 2
    assert command("run", "--facts", "order=orders.csv", "--json").json["firings"] == 0
    assert command("ask", "-q", "assertz(order(3))").out == "yes\n"
    assert "rule refund in firing 3" in command("why", "-q", "paid(3)").out
    assert (
        "pay(4)" in command("repl", input="assertz(order(4)).\nmake.\nrun.\nassertz(vip(a)).\n").out
    )
    assert command("ask", "-q", "vip(X), paid(4)").out == "X = a\n"
    assert [each.name for each in tmp_path.glob("shop.db*")] == ["shop.db"]


def test_a_bad_file_of_facts_adds_nothing(command):
    result = command("run", "--facts", "order=orders.csv", "--facts", "vip=absent.csv")
    assert result.status == 2 and "absent.csv" in result.err
    assert command("ask", "-q", "order(X)").out == "no\n"


def test_a_file_that_is_not_ours_is_refused(command, tmp_path):
    (tmp_path / "shop.db").write_text("my notes")
    result = command("run")
    assert result.status == 2 and "shop.db is not a knowledge base" in result.err
    assert (tmp_path / "shop.db").read_text() == "my notes"
