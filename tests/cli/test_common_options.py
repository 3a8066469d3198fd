"""What every command does alike, on any system."""

import os
import subprocess
import sys

import pytest
import typer

from thusly.cli.main import application
from thusly.core.files import is_same_file


def test_every_command_takes_an_encoding():
    for command in typer.main.get_command(application()).commands.values():
        assert any("--encoding" in option.opts for option in command.params), command.name


def test_the_encoding_settles_a_table_beside_rules_in_utf_8(thusly_cli, tmp_path):
    (tmp_path / "a.rules").write_text("record n(id, name). ivan(I) if n(I, 'Иван').", "utf-8")
    (tmp_path / "n.csv").write_text("id,name\n1,Иван\n", "cp1251")
    ask = ["ask", tmp_path / "a.rules", "--facts", f"n={tmp_path}/n.csv", "-q", "ivan(1)"]
    guessed, stated = thusly_cli(*ask), thusly_cli(*ask, "--encoding", "cp1251")
    assert (guessed.status, stated.status, stated.err) == (1, 0, "")
    assert "n.csv:2:3: warning: this file is not Unicode" in guessed.err


def test_wildcards_are_expanded_where_the_shell_did_not(thusly_cli, tmp_path):
    (folder := tmp_path / "[1]").mkdir()
    (folder / "b.rules").write_text("n(2).")
    (folder / "a.rules").write_text("n(1).")
    result = thusly_cli("ask", folder / "*.rules", "-q", "n(X)", "--json")
    assert result.json["answers"] == [{"X": 1}, {"X": 2}]
    assert "*.pl: error: cannot read" in thusly_cli("check", folder / "*.pl").err


def test_out_does_not_overwrite_an_input_by_another_name(thusly_cli, tmp_path):
    (rules := tmp_path / "a.rules").write_text(text := "at(a). rule go: if at(a) then at(b).")
    os.link(rules, tmp_path / "other.rules")
    result = thusly_cli("plan", rules, "--goal", "at(b)", "--out", tmp_path / "other.rules")
    assert (result.status, rules.read_text()) == (2, text)
    assert "which is being read" in result.err


@pytest.mark.parametrize(("platform", "is_same"), [("darwin", True), ("linux", False)])
def test_new_files_whose_names_differ_in_case_may_be_one(monkeypatch, platform, is_same):
    monkeypatch.setattr(sys, "platform", platform)
    assert is_same_file("Absent.csv", "absent.csv") == is_same


def test_a_proof_is_readable_in_a_code_page_that_lacks_its_symbols(tmp_path):
    (tmp_path / "a.rules").write_text("p(zoë). q(b). r(X) if p(X) and q(X).", "utf-8")
    command = [sys.executable, "-m", "thusly", "why", tmp_path / "a.rules", "-q", "r(zoë)"]
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    shown = subprocess.run(command, env=environment, capture_output=True, encoding="cp1252").stdout
    assert shown.startswith("x r(zoë)")
    assert "`- " in shown and "\\u" not in shown
