"""Warnings about values that look alike, and that their types keep from matching."""

import pytest

import thusly
from thusly.syntax.lint import type_flow

RECORD = """record o(id: int, day: date, at: datetime, ok: bool, note: optional(text),
    total: decimal, rate: float, zip: text) key id.
"""


def warnings_of(text, record=RECORD):
    return thusly.parse(record + text, warn=False).warnings


@pytest.mark.parametrize(
    ("text", "place", "stray", "mend"),
    [
        (
            "off('2026-01-01'). p if o(day: D) and not off(D).",
            "off(D)",
            "the date from field `day` of `o` never equals the text `'2026-01-01'` (<text>:3)",
            "`record off(day: date)`",
        ),
        ("off(uk, '2026-01-01'). p if off(uk, D) and o(day: D).", "o(day", "text", "(arg1, day"),
        ("record off(on). off('2026-01-01'). p if o(day: D), off(D).", "off(D", "text", "on: date"),
        ("p if o(day: D) and not member(D, [x, '2026-01-01']).", "member", "text", "listed(day"),
        ("p if o(at: T) and memberchk(T, ['2026-01-01T10:00']).", "memberchk", "text", "datetime"),
        ("f(X) if o(ok: X). p if f(true).", "f(true)", "text `true`", "record f(ok: bool)"),
        ("p if g(false). g(Y) if f(X) and X = Y. f(X) if o(ok: X).", "g(false", "text", "g(ok"),
        ("f(X) if o(note: X). p if f(X) and X \\= none.", "X \\=", "`none`", "optional(text)"),
        ("f(X) if o(day: X). p if f(X) and X @< '2026-01-01'.", "X @<", "text", "f(day: date)"),
        ("if o(ok: X) then f(X). if f(true) then halt.", "f(true)", "text", "f(ok: bool)"),
        ("if true then forall(o(ok: X), f(X)). if true then not f(true).", "not f", "text", "f("),
        ("f(X) if o(ok: X) or o(id: 1, ok: X). p if f(true).", "f(true", "text", "f(ok"),
        ("f(true) if o(id: 1). p if o(ok: X) and f(X).", "f(X)", "text", "f(ok: bool)"),
        ("price(1.5). p if o(total: T) and price(T).", "price(T", "float `1.5`", "=:="),
        ("p if o(rate: R) and member(R, [0.5, 1]).", "member", "integer `1`", "=:="),
        ("p if o(total: T) and U is T * 2 and U = 3.", "U = 3", "integer `3`", "=:="),
        ("p if o(total: T) and U is max(0, T) and U = 0.", "U = 0", "integer `0`", "=:="),
        ("s(S) if aggregate_all(sum(T), o(total: T), S). p if s(1.5).", "s(1.5", "float", "s("),
        ("m(M) if aggregate_all(max(T), o(total: T), M). p if m(2).", "m(2", "integer", "m("),
        ("near(12345). p if o(zip: Z) and near(Z).", "near(Z", "integer", "near(zip: text)"),
        ("record h(d: text). p if o(day: D) and h(D).", "h(D)", "field `d` of `h`", "same type"),
    ],
)
def test_a_lookalike_is_pointed_out_where_it_is_met(text, place, stray, mend):
    (warning,) = warnings_of(text)
    assert text[warning.column - 1 :].startswith(place)
    assert stray in warning.message
    assert mend in warning.hint


@pytest.mark.parametrize(
    "text",
    [
        "record off(day: date). off('2026-01-01'). p if o(day: D) and not off(D).",
        "record f(ok: bool). f(X) if o(ok: X). p if f(true).",
        "record f(day: date). raw('2026-01-01'). f(D) if raw(D). p if o(day: D) and f(D).",
        "record f(day: date). raw('2026-01-01'). if raw(D) then not f(D).",
        "p if o(ok: X, note: N, day: D) and X = true and N \\= none and D \\= '2026-01-01'.",
        ":- dynamic off/1. p if o(day: D) and not off(D).",
        "f(X) if o(ok: X). f(true) if o(id: 1). p if f(true).",
        ":- dynamic raw/1. f(X) if o(ok: X) or raw(X). p if f(true).",
        "g(X) :- X = true. f(X) if o(ok: X). f(X) if g(X). p if f(true).",
        "f(X) if o(zip: X). p if f(true) or f(none) or f('2026-01-01').",
        "f(X) if o(note: X). p if f('none').",
        "f(X) if o(total: X). p if f(X) and (X =:= 1.5 or X @< 2).",
        "set(proxy, none). set(mode, fast). p if o(note: N) and set(mode, N).",
        "set(tries, 3). set(rate, 0.5). p if o(rate: R) and set(rate, R).",
        "node(1). node(a). p if o(zip: Z) and node(Z).",
        "s(S) if aggregate_all(sum(T), o(total: T), S). p if s(0). q if s(S) and o(total: S).",
        "record n(v: number). p if o(total: T) and n(T).",
        "off('2026-13-45'). p if o(day: D) and not off(D).",
    ],
)
def test_values_that_can_match_raise_no_alarm(text):
    assert warnings_of(text) == ()


@pytest.mark.parametrize(("record", "most"), [(RECORD, 300), ("record o(id, day). ", 0)])
def test_the_check_reads_few_facts_and_none_without_types(record, most, monkeypatch):
    read, written = [], type_flow.written
    monkeypatch.setattr(type_flow, "written", lambda *args: read.append(args) or written(*args))
    facts = " ".join(f"n({number})." for number in range(3_000))
    assert warnings_of(f"{facts} p if o(id: I) and n(I).", record) == ()
    assert len(read) <= most


def test_the_zero_that_starts_a_running_maximum_is_no_mistake():
    assert not warnings_of("""best(0). winner(I) if best(B) and o(id: I, total: B).
        if o(total: T) and best(B) and T > B then not best(B) and best(T).""")
