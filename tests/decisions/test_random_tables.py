import random
import re
from datetime import date
from decimal import Decimal

import pytest

import thusly
from tests.decisions.reference import POLICIES, Clash, RandomTable
from thusly.syntax.decisions import index

LISTING = ("collect", "rule_order", "output_order")


def tables(policy, count, size=None):
    return [RandomTable.of(random.Random(f"{policy}{seed}"), policy, size) for seed in range(count)]


def assert_decides_alike(table):
    program = thusly.parse(table.text, warn=False)
    for point in table.points():
        inputs = dict(zip(table.names, point, strict=True))
        try:
            expected = [{"out": out} for out in table.outputs(point)]
        except Clash:
            with pytest.raises(thusly.Error, match="both fit"):
                program.decide("t", inputs)
            continue
        expected = expected if table.policy in LISTING else next(iter(expected), None)
        assert program.decide("t", inputs) == expected, (table.text, point)
        assert [row.number for row in program.decision("t", inputs).rows] == table.winners(point)


@pytest.mark.parametrize("policy", POLICIES)
def test_decide_agrees_with_the_reference(policy):
    for table in tables(policy, 15):
        assert_decides_alike(table)


@pytest.mark.parametrize("policy", ["first", "collect", "any"])
def test_a_table_of_several_blocks_decides_and_checks_alike(policy, monkeypatch):
    monkeypatch.setattr(index, "_ROWS_IN_A_BLOCK", 2)
    for table in tables(policy, 6, size=10):
        assert_decides_alike(table)
        assert_findings_are_exact(table)


@pytest.mark.parametrize("policy", POLICIES)
def test_rules_agree_with_the_reference_forward_backward_and_in_productions(policy):
    for table in tables(policy, 2):
        args = ", ".join(name.upper() for name in table.names)
        kb = thusly.parse(
            f"""{table.text}
            gives(N, Out) if case(N, {args}) and t({args}, Out).
            if case(N, {args}) and t({args}, Out) then fired(N, Out).""",
            warn=False,
        ).start()
        kb.add_all("case", [(-1, *next(table.points()))])
        kb.remove("case", -1, *next(table.points()))
        expected = set()
        for number, point in enumerate(table.points()):
            try:
                expected |= {(number, out) for out in table.outputs(point)}
            except Clash:
                continue
            kb.add("case", number, *point)
        for direction in ("backward", "forward"):
            answers = kb.ask("gives(N, Out)", direction=direction)
            assert {(each["N"], each["Out"]) for each in answers} == expected
        kb.run()
        assert set(kb.facts("fired")) == expected


def example_of(table, problem):
    shown = re.search(r"\((i0: .*)\)$", problem.message)[1]
    texts = [part.split(": ")[1].strip("'") for part in re.split(r", (?=i\d)", shown)]
    readers = {"decimal": Decimal, "date": date.fromisoformat, "bool": "true".__eq__}
    return [
        None if text == "none" else int(text) if "int" in kind else readers.get(kind, str)(text)
        for text, kind in zip(texts, table.types, strict=True)
    ]


def assert_findings_are_exact(table):
    overlaps, losers, gaps = set(), set(), []
    for problem in thusly.parse(table.text, warn=False).check_tables():
        rows = [*map(int, re.findall(r"row (\d+)", problem.message))]
        if "overlaps row" in problem.message:
            assert set(rows) <= set(table.fitting(example_of(table, problem)))
            overlaps.add(frozenset(rows))
        elif "never win" in problem.message:
            losers.add(rows[0])
            if rows[1:]:
                assert table.winners(example_of(table, problem)) == rows[1:]
        elif "has a gap" in problem.message:
            gaps.append(example_of(table, problem))
    fits = [table.fitting(point) for point in table.points()]
    assert not any(map(table.fitting, gaps)), table.text
    assert bool(gaps) == ([] in fits), table.text
    clashing = {
        frozenset((one, other))
        for rows in fits
        for one in rows
        for other in rows
        if one < other
        if table.policy == "unique"
        or (table.policy == "any" and table.output(one) != table.output(other))
    }
    assert overlaps == clashing, table.text
    winners = fits if table.policy in ("unique", "any") else map(table.winners, table.points())
    assert losers == set(range(1, len(table.rows) + 1)).difference(*winners), table.text


@pytest.mark.parametrize("policy", POLICIES)
def test_check_finds_just_the_real_overlaps_losers_and_gaps(policy):
    for table in tables(policy, 25):
        assert_findings_are_exact(table)


def test_a_check_that_is_too_long_says_so(monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_TABLE_CHECK", "1")
    [table] = tables("first", 1, size=10)
    messages = [each.message for each in thusly.parse(table.text).check_tables()]
    assert any("past the limit" in message for message in messages)
