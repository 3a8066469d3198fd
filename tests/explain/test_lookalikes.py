from datetime import date, datetime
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
        (datetime(2024, 1, 31, 9), "2024-01-31T09:00", "a datetime does not match text"),
        ("2024-01-31 09:00:00", datetime(2024, 1, 31, 9), "text does not match a datetime"),
        (True, "true", "a bool does not match text"),
        ("false", False, "text does not match a bool"),
        (None, "none", "an empty value does not match text"),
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


@pytest.mark.parametrize("neck", ["if", ":-"])
@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("not off(X)", True),
        ("not derived(X)", True),
        ("not member(X, [a, true])", True),
        ("X \\= true", True),
        ("not X = true", True),
        ("[X] \\== [true]", True),
        ("dif(X, true)", True),
        ("off(X)", False),
        ("derived(X)", False),
        ("headed(X)", False),
        ("member(X, [a, true])", False),
        ("f(X) = f(true)", False),
    ],
)
def test_a_condition_that_turns_on_a_type_says_so(neck, condition, holds):
    kb = thusly.parse(f"""
        record o(ok: bool). o(true). flag(X) if o(X).
        off(a). off(true). derived(true) if off(a). headed(true) :- off(a).
        p {neck} flag(X), {condition}.
    """).start()
    explanation = kb.why("p")
    assert explanation.holds == holds
    assert any("does not match" in step.note for step in explanation.walk())


def test_an_empty_value_is_found_among_many_others():
    kb = thusly.parse(":- dynamic n/1.").start()
    kb.add_all("n", [(each,) for each in [*range(500), None]])
    assert kb.why("not n(none)").note == "there is n(none), but an empty value does not match text"


def test_a_field_that_reads_as_what_is_needed_shows_both_types():
    kb = thusly.parse("record o(id, ok: bool). o(1, true). f(I, X) if o(I, X).").start()
    assert "ok is true (a bool), needs true (text)" in str(kb.why("f(1, true)"))


def test_an_absence_with_no_lookalike_has_no_note():
    assert thusly.parse("n(1). n(true).").start().why("not n(2)").note == ""
