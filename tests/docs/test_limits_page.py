import re

from tests.conftest import ROOT
from thusly.core import limits


def test_the_page_states_every_limit():
    page = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    stated = {name: default for default, name in re.findall(r"\| ([\d,]+) \| `(\w+)` \|", page)}
    real = [each for each in vars(limits).values() if isinstance(each, limits.Limit)]
    assert stated == {each.variable: f"{each.default:,}" for each in real}
