import ast

import pytest


@pytest.fixture
def check(thusly_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(text, *options):
        (tmp_path / "a.rules").write_text(text)
        return thusly_cli("check", "a.rules", *options)

    return invoke


def test_a_sound_program_has_no_problems(check):
    assert check("n(1).").out == "No problems found.\n"
    assert check("n(1).", "--json").json == {"problems": []}


def test_warnings_exit_with_0(check):
    result = check("n(1).\np(X) if m(X).", "--json")
    (problem,) = result.json["problems"]
    assert result.status == 0
    assert problem.items() >= {"severity": "warning", "line": 2, "column": 9}.items()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("n(1). p(X, Y) if n(X).", "`Y`"),
        ("n(1). p(X) if n(X) and not p(X).", "p/1 -> p/1"),
        ("p(", "full stop"),
    ],
)
def test_errors_exit_with_2(check, text, words):
    result = check(text, "--json")
    assert (result.status, result.json["problems"][0]["severity"]) == (2, "error")
    assert words in result.json["problems"][0]["message"]


def test_a_relation_that_a_file_will_fill_is_not_unknown(check):
    assert check("p(X) if m(X).", "--facts", "m=m.csv", "--json").json == {"problems": []}


def test_nothing_is_run(check):
    assert check(":- writeln(hello).").out == "No problems found.\n"


def test_show_code_prints_python(check):
    code = check("n(1). p(X) if n(X). q(X) :- p(X). if p(X) then r(X).", "--show-code").out
    assert sum(isinstance(node, ast.FunctionDef) for node in ast.walk(ast.parse(code))) >= 3
