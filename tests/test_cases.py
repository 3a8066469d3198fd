"""Runs the files in `cases/`, so that adding a case of the language needs no Python.

=== what the case shows            (ending in `(prolog)` for a .pl program)
the program
?- goal                            `thusly ask`; or any command, as `$ run --show total`
what it prints, messages first     (a line `...` stands for any lines)
"""

import re
import shlex
from pathlib import Path

import pytest

from tests.transcripts import assert_matches

CASES = [
    pytest.param(*case.split("\n", 1), id=f"{path.stem}: {case.splitlines()[0]}")
    for path in sorted((Path(__file__).parent / "cases").glob("*.cases"))
    for case in re.split(r"(?m)^=== ", path.read_text(encoding="utf-8"))[1:]
]


@pytest.mark.parametrize(("title", "case"), CASES)
def test_case(title, case, thusly_cli, tmp_path, monkeypatch):
    program, *questions = re.split(r"(?m)^(?=\?- |\$ )", case)
    assert questions, "a case must ask something"
    name = "case.pl" if title.endswith("(prolog)") else "case.rules"
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(program, encoding="utf-8")
    for question in questions:
        line, _, expected = question.partition("\n")
        command, *rest = ["ask", "-q", line[3:]] if line[0] == "?" else shlex.split(line[2:])
        result = thusly_cli(command, name, *rest)
        assert_matches(result.err + result.out, expected, line)
