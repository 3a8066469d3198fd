import re

import pytest

from scripts.world_reports import DOCS, PAGES, fresh_files
from thusly.worlds.city import city_rules
from thusly.worlds.knight import knight_rules
from thusly.worlds.wumpus import agent_rules, physics_rules


@pytest.mark.parametrize("page", PAGES)
def test_transcripts_and_pictures_are_what_the_commands_give(page):
    files = fresh_files(page)
    for path, content in files.items():
        assert path.read_text(encoding="utf-8") == content, "run scripts/world_reports.py"
    shown = re.findall(r"images/[\w-]+\.svg", files.pop(DOCS / page))
    assert {DOCS / name for name in shown} == set(files) != set()


@pytest.mark.parametrize("page", PAGES)
def test_quoted_rules_are_in_the_rule_files(page):
    books = city_rules(), knight_rules(), knight_rules(8), knight_rules(tour=True)
    lines = {
        line for book in (*books, agent_rules(), physics_rules()) for line in book.text.splitlines()
    }
    lines.update((DOCS.parent / "examples/romania.rules").read_text(encoding="utf-8").splitlines())
    text = (DOCS / page).read_text(encoding="utf-8")
    quoted = "".join(re.findall(r"^```prolog\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert quoted
    assert set(quoted.splitlines()) <= lines
