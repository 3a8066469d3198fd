import subprocess
import sys

from tests.conftest import ROOT
from tests.transcripts import assert_matches

EXPECTED = """
l1: approved
l2: approved
l3: refused
l4: approved
l5: refused
l6: refused
...
The income of 007 was misreported, and l6 asks for one cent less:
l1: refused
l2: refused
l5: approved
l6: approved
"""


def test_the_loans_are_decided_explained_and_revised():
    script = ROOT / "examples" / "loans" / "decide.py"
    printed = subprocess.check_output([sys.executable, "-X", "utf8", script], encoding="utf-8")
    assert_matches(printed, EXPECTED, "decide.py")
    assert "score is 713, needs >= 750" in printed
    assert "applicants.csv:3]" in printed
