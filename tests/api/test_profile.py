"""Profiles: which rules are listed, their rows, and which joins are named as scans."""

import json
import sys

import pytest

import thusly

RULES = """
n(X) if between(1, 60, X).
square(X, Y) if n(X) and n(Y) and X * Y =:= 36.
next(X, Y) if n(X) and n(Y) and Y > X and Y =< X + 1.
path(X, Y) if next(X, Y).
path(X, Z) if path(X, Y) and next(Y, Z).
rule mark: if square(X, X) then big(X) and even(X).
count(0).
count(N) :- N > 0, M is N - 1, count(M).
"""


def test_a_profile_has_the_rows_of_each_rule_and_names_only_the_scan():
    kb, tracer = thusly.parse(RULES, name="p.rules", warn=False).start(), sys.gettrace()
    with kb.profile() as profile:
        kb.facts("path")
        assert kb.holds("count(50)")
    assert sys.gettrace() is tracer
    assert {(each.rule, each.line): each.rows for each in profile.rules} == {
        ("n/1", 2): 60,
        ("square/2", 3): 9,
        ("next/2", 4): 59,
        ("path/2", 5): 59,
        ("path/2", 6): 58 * 59 // 2,
        ("count/1", 8): None,
    }
    assert {each.rule: each.scans for each in profile.rules if each.scans} == {"square/2": ["n(Y)"]}
    seconds = [each.seconds for each in profile.rules]
    assert seconds == sorted(seconds, reverse=True) and 0 < sum(seconds) <= profile.seconds
    assert "p.rules:3: square/2 had to scan all of `n(Y)`" in str(profile)


def test_a_profile_is_filled_in_when_the_budget_is_spent():
    kb = thusly.parse("n(0). n(Y) if n(X) and Y is X + 1.", warn=False).start()
    with pytest.raises(thusly.LimitError), kb.profile() as profile:
        kb.facts("n", max_steps=50)
    assert profile.rules[0].rows >= 50


def test_the_commands_give_a_profile(thusly_cli, tmp_path):
    (path := tmp_path / "p.rules").write_text(RULES)
    document = json.loads(thusly_cli("run", str(path), "--profile", "--json").out)
    assert {each["rule"]: each["rows"] for each in document["profile"]["rules"]}["rule mark"] == 2
    asked = thusly_cli("ask", str(path), "-q", "count(9)", "--profile")
    assert asked.out == "yes\n" and "count/1" in asked.err
    assert "profile" not in json.loads(thusly_cli("run", str(path), "--json").out)
