"""Whole programs write what they write in SWI-Prolog."""

import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples" / "prolog"
PROGRAMS = [
    *((path, "") for path in sorted(EXAMPLES.glob("*.pl"))),
    (EXAMPLES / "expert.pl", "why.\nyes.\nmaybe.\nno.\nyes.\n"),
    (EXAMPLES / "expert.pl", "no. yes.\n\n% on two lines\nno\n.\n"),
    (Path(__file__).with_name("goals.pl"), ""),
    (Path(__file__).with_name("course.pl"), ""),
]


@pytest.mark.parametrize(("path", "typed"), PROGRAMS, ids=[path.stem for path, _ in PROGRAMS])
def test_a_program_writes_what_it_writes_in_swi_prolog(path, typed, swipl, thusly_cli):
    peer = subprocess.run(
        [swipl, "-q", "-g", "prompt(_, ''), main", "-t", "halt", path],
        input=typed,
        capture_output=True,
        text=True,
        check=True,
    )
    ours = thusly_cli("ask", path, "-q", "main", "--json", input=typed)
    assert ours.status == 0
    assert peer.stdout
    assert ours.json["output"].splitlines() == peer.stdout.splitlines()
