"""The limit on memory while loading. The process's growth is played by a counter."""

import sys
from dataclasses import replace
from itertools import count

import pytest

import thusly
from thusly.core import limits, memory

ROWS = range(20_000)


@pytest.fixture
def growing(monkeypatch):
    """Each look finds a megabyte more, and the limit is three."""
    monkeypatch.setenv("THUSLY_MAX_MEMORY_MB", "3")
    monkeypatch.setattr(memory, "resident_bytes", count(0, 2**20).__next__)


@pytest.mark.parametrize(
    ("file", "row"), [("a.csv", "{},1\n"), ("a.jsonl", "[{}, 1]\n"), ("a.json", "[{}, 1],")]
)
def test_a_file_of_facts_that_passes_the_limit_adds_nothing(tmp_path, growing, file, row):
    text = "".join(map(row.format, ROWS))
    (tmp_path / file).write_text(f"[{text[:-1]}]" if file == "a.json" else text)
    kb = thusly.parse(":- dynamic n/2.").start()
    with pytest.raises(thusly.LimitError, match=f"(?s)loading .*{file} .*THUSLY_MAX_MEMORY_MB"):
        kb.add_file("n", tmp_path / file)
    assert kb.facts("n") == []


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"n({at}, 'A b').\n" for at in ROWS),
        "".join(f"n({at}, X) :- m(X).\n" for at in ROWS),
        f"n(X) :- member(X, {[*ROWS] * 2}).",
    ],
    ids=["facts", "clauses", "one clause"],
)
def test_a_program_that_passes_the_limit_has_spent_its_budget(thusly_cli, tmp_path, growing, text):
    (tmp_path / "a.pl").write_text(text)
    result = thusly_cli("check", tmp_path / "a.pl")
    assert result.status == 3
    assert "THUSLY_MAX_MEMORY_MB" in result.err


@pytest.mark.parametrize("platform", [sys.platform, "darwin"])
def test_memory_is_read_as_it_is_now_and_not_at_its_peak(monkeypatch, platform):
    pytest.importorskip("psutil")
    monkeypatch.setattr(sys, "platform", platform)
    block = b"x" * (64 << 20)
    peak = memory.resident_bytes()
    del block
    assert memory.resident_bytes() < peak - (32 << 20)


def test_the_default_limit_leaves_room_for_any_file_that_is_not_too_large(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MEMORY", replace(limits.MEMORY, default=0))
    (tmp_path / "n.csv").write_text("".join(f"{n},{'x' * 200}{n}\n" for n in range(20_000)))
    assert thusly.parse(":- dynamic n/2.").start().add_file("n", tmp_path / "n.csv") == 20_000
