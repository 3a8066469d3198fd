"""Recursions that add up a length or a cost, asked from either end, against the whole closure."""

from decimal import Decimal
from random import Random

import pytest

import thusly
from tests.datalog.test_demand import always  # noqa: F401

SHAPES = {
    "left": "d(X, Z, C) if d(X, Y, A) and e(Y, Z, B) and C is {}.",
    "right": "d(X, Z, C) if e(X, Y, A) and d(Y, Z, B) and C is {}.",
    "double": "d(X, Z, C) if d(X, Y, A) and d(Y, Z, B) and C is {}.",
}
TOTALS = [
    (":- table d(_, _, min).", "A + B"),
    (":- table d(_, _, min). record d(a: int, b: int, c) key (a, b).", "1 + B + A"),
    (":- table d(_, _, max).", "min(A, B)"),
    (":- table d(_, _, min).", "2 * A + B"),
    (":- table d(_, _, max).", "A + B"),
    ("", "B + A"),
    ("", "A - B"),
]
WEIGHTS = {
    "int": lambda random: random.randrange(9),
    "decimal": lambda random: Decimal(random.randrange(1, 9)) / 10,
    "float": lambda random: random.randrange(1, 9) / 10,
}


def program_of(table, shape, total):
    return thusly.parse(
        f"{table} :- dynamic e/3. d(X, Y, C) if e(X, Y, C). {shape.format(total)} aside if true."
    )


@pytest.mark.usefixtures("always")
@pytest.mark.parametrize("table, total", TOTALS)
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_a_total_is_the_same_from_either_end(shape, table, total):
    program, rows_seen = program_of(table, shape, total), 0
    may_cycle = total in ("min(A, B)", "1 + B + A")
    for kind, weight in WEIGHTS.items():
        random, kb, whole = Random(kind), program.start(), program.start()
        for turn in range(14):
            ends = random.sample(range(6), 2)
            row = (*(ends if may_cycle else sorted(ends)), weight(random))
            change = ("add", "d" if turn == 5 else "e", *row)
            if turn > 8 and turn % 2:
                change = ("remove", "e", *random.choice(kb.facts("e")))
            for each in (kb, whole):
                getattr(each, change[0])(*change[1:])
            rows = whole.facts("d")
            names = dict(zip("XYC", random.choice(rows), strict=True))
            given = {name: names[name] for name in random.choice(["X", "Y", "XY", "XC"])}
            found = {tuple(each[n] for n in "XYC") for each in kb.ask("d(X, Y, C)", **given)}
            fitting = {r for r in rows if all(r["XYC".index(n)] == v for n, v in given.items())}
            assert found == fitting, (kind, turn, given)
            rows_seen += len(found)
    assert rows_seen > 42


@pytest.mark.parametrize("table", [":- table d(_, _, min).", ""])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_a_chain_takes_steps_in_proportion_from_either_end(shape, table):
    kb = program_of(table, shape, "A + B").start()
    kb.add_all("e", [(n, n + 1, 2) for n in range(400)])
    for goal in ("d(0, Y, C)", "d(X, 400, C)"):
        assert {each["C"] for each in kb.ask(goal, max_steps=6_000)} == set(range(2, 801, 2))
    assert kb.why("d(397, 400, 6)", max_steps=6_000).holds


@pytest.mark.parametrize("goal", ["cost(N, C)", "d(0, N, C)"])
def test_questions_from_one_start_share_their_search(goal):
    kb = thusly.parse(
        f"""{TOTALS[0][0]} :- table cost(_, min). :- dynamic e/3.
        d(X, Y, C) if e(X, Y, C). {SHAPES["left"].format("A + B")}
        cost(0, 0). cost(Y, C) if cost(X, A) and e(X, Y, B) and C is A + B."""
    ).start()
    kb.add_all("e", [(n, n + 1, 2) for n in range(400)])
    assert next(kb.ask(goal, N=400))["C"] == 800
    assert next(kb.ask(goal, N=399, max_steps=20))["C"] == 798


def test_a_negative_cycle_that_leads_to_no_answer_does_no_harm():
    kb = thusly.parse(
        """:- table cost(_, min). :- dynamic e/3. aside if true.
        cost(goal, 0). cost(X, C) if e(X, Y, A) and cost(Y, B) and C is A + B."""
    ).start()
    kb.add_all("e", [(0, "goal", 5), (0, 1, 1), (1, 2, -1), (2, 1, -1)])
    assert [each["C"] for each in kb.ask("cost(0, C)", max_steps=100_000)] == [5]
