import json

import pytest

HELPERS = """
from datetime import date
from beside import RATE

print("imported")

def gross(net):
    return net * RATE

def _hidden(x):
    return x
"""
RULES = """
record item(id: int, net: int).
due(I, G) if item(I, N) and G is gross(N) and year(date(2026, 1, 1)) > 0.
rule bill: if due(I, G) then bill(I, G) ; billed(I).
item(1, 5).
0.5::lucky :- due(1, 10).
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "helpers.py").write_text(HELPERS)
    (tmp_path / "beside.py").write_text("RATE = 2")
    (tmp_path / "shop.rules").write_text(RULES)
    (tmp_path / "items.csv").write_text("id,net\n2,7\n3,8\n")


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("ask -q due(1,G)", "G = 10"),
        ("why -q due(1,10)", "gross(5)"),
        ("run", "bill(1,10)"),
        ("run --facts item=items.csv --each id --jobs 2", "bill(3,16)"),
        ("plan --goal billed(1)", "bill(1,10)"),
        ("odds -q lucky", "0.5"),
        ("check", "No problems"),
        ("repl", "G = 10"),
    ],
)
def test_every_command_takes_functions(thusly_cli, command, shown):
    name, *rest = command.split()
    result = thusly_cli(name, "shop.rules", *rest, "--functions", "helpers.py", input="due(1,G).")
    assert shown in result.out, result.err


def test_only_public_functions_are_registered_and_json_stays_clean(thusly_cli):
    goal = "X is '_hidden'(1)"
    result = thusly_cli("ask", "shop.rules", "-q", goal, "--functions", "helpers.py", "--json")
    assert json.loads(result.out)["status"] == "error"


def test_a_world_s_edited_rules_may_call_them(thusly_cli, tmp_path):
    rules = thusly_cli("knight", "--show-rules").out + "\n:- X is gross(21), print(user_error, X)."
    (tmp_path / "mine.rules").write_text(rules.replace("print(", "write("))
    result = thusly_cli("knight", "--rules", "mine.rules", "--functions", "helpers.py")
    assert "42" in result.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "bad.py: error: there is no such file"),
        ("x = 1\ndef f(:", "bad.py:2: error: this is not Python"),
        ("x = 1\nimport nowhere", "bad.py:2: error: importing it raised ModuleNotFoundError"),
        ("x = 1", "no public functions"),
        ("def f():\n    yield", "without `async` or `yield`"),
    ],
)
def test_a_bad_file_is_named(thusly_cli, tmp_path, text, message):
    if text is not None:
        (tmp_path / "bad.py").write_text(text)
    result = thusly_cli("check", "shop.rules", "--functions", "bad.py")
    assert (result.status, message in result.err) == (2, True), result.err
