from datetime import date
from decimal import Decimal

import pytest

import thusly


@pytest.mark.parametrize(
    ("there", "asked", "words"),
    [
        (7, "7", "an integer does not match text"),
        ("7", 7, "text does not match an integer"),
        (7, 7.0, "an integer does not match a float"),
        (Decimal("1.50"), 1.5, "a decimal does not match a float"),
        (date(2024, 1, 31), "2024-01-31", "a date does not match text"),
    ],
)
@pytest.mark.parametrize("goal", ["plain(V)", "item(id: V)", "same(V)"])
def test_a_value_that_differs_only_in_type_is_pointed_out(goal, there, asked, words):
    kb = thusly.parse("""
        :- dynamic plain/1.
        record item(id, size) key id.
        same(Asked) :- plain(Found), Found == Asked.
    """).start()
    kb.add("plain", there)
    kb.add("item", there, 1)
    assert words in str(kb.why_not(goal, V=asked))


@pytest.mark.parametrize(
    "asked", [8, "nan", "1e999999999", "x" * 500, 10**5000, True, None], ids=range(7)
)
def test_any_other_value_is_just_missing(asked):
    assert thusly.parse("plain(1).").start().why_not("plain(V)", V=asked).note == "no such fact"
