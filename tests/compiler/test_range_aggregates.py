"""Aggregates over ranges, against the same aggregates over every value in the range."""

import random
from datetime import date, timedelta
from decimal import Decimal

import pytest

import thusly
from tests.datalog.test_join_plans import force_every_path
from thusly.compiler import emitter, range_aggregates

AMOUNTS = {
    "int": lambda rng: rng.randrange(-9, 9),
    "float": lambda rng: rng.uniform(-1, 1) * 10 ** rng.randrange(-20, 20),
    "decimal": lambda rng: Decimal(rng.randrange(-99, 99)).scaleb(-rng.randrange(3)),
    "int and float": lambda rng: rng.choice([1, 2**60 + 1, 0.1, 1.0]),
    "all": lambda rng: rng.choice([3, 3, 3, 0.1, Decimal("0.25")]),
}
KEYS = (
    lambda n: n,
    lambda n: n / 2 if n % 2 else n // 2,
    lambda n: date(2026, 1, 1) + timedelta(n),
)
RANGES = [
    "v(_, _, U, X) and U =< T",
    "v(_, G, U, X) and U > T",
    "v(I, _, U, X) and U > T - 9 and U < T + 9 and I mod 3 > 0",
    "v(J, _, U, X) and U >= T and J \\== A",
    "v(I, _, U, X) and (U < T or (U = T and I =< A))",
]


def facts_after_each_change(program, amount, key):
    rng, kb = random.Random(1), program.start()
    rows = [(n, n % 2, key(rng.randrange(30)), amount(rng)) for n in range(26)]
    kb.add_all("v", rows[:-1])
    found = [kb.facts("r")]
    kb.add("v", *rows[-1])
    kb.remove("v", *rows[0])
    return [sorted(map(repr, each)) for each in (*found, kb.facts("r"))]


@pytest.mark.parametrize("inside", RANGES)
@pytest.mark.parametrize("function", ["count", "sum(X)", "avg(X)", "min(X * 2)", "max(U)"])
def test_a_summary_gives_the_very_same_value(function, inside, monkeypatch):
    force_every_path(monkeypatch)
    text = f":- dynamic v/4. r(A, R) if v(A, G, T, _) and aggregate_all({function}, ({inside}), R)."
    cases = [(amount, KEYS[at % 3]) for at, amount in enumerate(AMOUNTS.values())]
    served, cells = [], range_aggregates.RangeSummary.cells

    def noted(*given):
        served.append(cells(*given))
        return served[-1]

    monkeypatch.setattr(range_aggregates.RangeSummary, "cells", noted)
    program = thusly.parse(text, warn=False)
    summarised = [facts_after_each_change(program, *case) for case in cases]
    assert any(served) == ("J" not in inside)
    monkeypatch.setattr(emitter, "range_of", lambda *_: None)
    program = thusly.parse(text, warn=False)
    assert summarised == [facts_after_each_change(program, *case) for case in cases]


def test_a_value_that_cannot_be_summed_is_named():
    kb = thusly.parse(
        ":- dynamic v/2. r(T, S) if v(T, _) and aggregate_all(sum(X), (v(U, X) and U > T), S)."
    ).start()
    kb.add_all("v", [(n, "lots" if n == 150 else n) for n in range(300)])
    with pytest.raises(thusly.Error, match="X = lots"):
        kb.facts("r")
