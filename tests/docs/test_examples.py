"""Every example in the README and the manual is run, page by page, in a folder of its own.

A fence with a title is saved as that file. In a `console` fence each `$` line must print the lines
below it. `pycon` fences are doctests, `python` fences are run, and `prolog` fences must load.
"""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import thusly
from tests.conftest import ROOT
from tests.transcripts import assert_matches

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r'(?ms)^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$')


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_do_what_the_page_says(page, thusly_cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, title, text in FENCE.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text, encoding="utf-8")
        if language == "prolog":
            thusly.parse(text, name=title or "example.rules")
        elif language == "console":
            run_transcript(text, thusly_cli)
        elif language == "pycon":
            run_doctest(text, names, page)
        elif language == "python" and not title:
            exec(compile(text, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(
        r'\]\((?!https?:|#)([^)#]+)[^)]*\)|src="([^"]+)"', re.sub(r"`.*?`", "", prose)
    )
    assert [link for link in map("".join, targets) if not (page.parent / link).exists()] == []


def run_transcript(text, thusly_cli):
    for entry in re.split(r"(?m)^\$ ", text)[1:]:
        line, expected = re.split(r"(?<!\\)\n", entry, maxsplit=1)
        words = shlex.split(line.replace("\\\n", " "), comments=True)
        typed = None
        if words[0] == "printf":
            typed, words = words[1].replace("\\n", "\n").replace("%%", "%"), words[3:]
        if words[0] == "thusly":
            result = thusly_cli(*words[1:], input=typed)
            printed = result.err + result.out
        elif words[0] == "cat":
            printed = Path(words[1]).read_text(encoding="utf-8")
        else:
            assert words[0] == "python", f"cannot run: {line}"
            printed = subprocess.check_output([sys.executable, *words[1:]], encoding="utf-8")
        assert_matches(printed, expected, line)


def run_doctest(text, names, page):
    example = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    outcome = runner.run(example, out=report.append, clear_globs=False)
    names.update(example.globs)
    assert not outcome.failed, "".join(report)
