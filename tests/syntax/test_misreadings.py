"""Expressions that are never computed, and programs that must get none of the warnings of habit."""

import re
from pathlib import Path

import pytest

import thusly
from thusly.core.functions import TYPED

ROOT = Path(__file__).parents[2]
NOT_COMPUTED = "is kept as it is written, and not computed"
OF_HABIT = re.compile(
    "kept as it is|stands for any value|no empty value|matched as it is|is a pair|does not match"
    "|not a list|no choice|always true|` is never true$|bound outside|of its own|tested before"
    "|no date|separates two|is the number|starts a comment|defines `not|which no fact"
)


def warnings_of(text, name="a.rules", **options):
    return thusly.parse(text, name=name, warn=False, **options).warnings


@pytest.mark.parametrize(
    ("rule", "mend"),
    [
        ("p(X) if n(X) and X mod 2 == 0.", "X mod 2 =:= 0"),
        ("p(X) if n(X) and X mod 2 \\= 0.", "X mod 2 =\\= 0"),
        ("p(X) if n(X) and 0 = X mod 2.", "X mod 2 =:= 0"),
        ("p(X) if n(X) and n(Y) and Y == X + 1.", "X+1 =:= Y"),
        ("p(X) if n(X) and not X * 2 = 4.", "X*2 =:= 4"),
        ("p(Y) if n(X) and Y = X * 2.", "Y is X*2"),
        ("p(Y) if n(X) and X * 2 = Y.", "Y is X*2"),
        ("p(Y) if n(X) and Y = X-1.", "Y is X-1"),
        ("p(N) if sale(G, T) and N = G - T.", "N is G-T"),
        ("p(N) if sale(G, T) and N = G / T.", "N is G/T"),
        ("p(N) if sale(G, T) and N = max(G, T).", "N is max(G,T)"),
        ("p(N) if price(G) and n(T) and N = G-T.", "N is G-T"),
        ("p(S) if n(D) and sale(D - 1, S).", "Value is D-1"),
        ("e(a-b). p(S) if n(D) and sale(D - 1, S).", "Value is D-1"),
        ("p(D) if n(D) and not n(D + 1).", "Value is D+1"),
        ("p(N) if n(D) and aggregate_all(count, sale(D - 1, _), N).", "Value is D-1"),
        ("p(G - T) if sale(G, T).", "Value is G-T"),
        ("p(at(X + 1, X)) if n(X).", "Value is X+1"),
        ("p(round(X, 2)) if n(X).", "Value is round(X,2)"),
        ("if n(X) then pay(X * 2) ; true.", "Value is X*2"),
        ("if n(X) then not n(X - 1).", "Value is X-1"),
        ("record c(id, n) key id. if c(I, N) then set c(id: I, n: N + 1).", "Value is N+1"),
        ("p(C) if t(C) and shout(C) \\= ru.", "Value is shout(C)"),
        ("p(C) if t(C) and t(shout(C)).", "Value is shout(C)"),
        ("p(C) if t(C) and t(D) and shout(C) = shout(D).", "Value is shout(C)"),
        ("p(shout(C)) if t(C).", "Value is shout(C)"),
        ("p(C) if t(C) and shout(lower(C)).", "Value is lower(C)"),
        ("p(C) if t(C) and member(lower(C), [ru, by]).", "Value is lower(C)"),
        ("p(C) if t(C) and unregistered(C) \\= ru.", "`unregistered` is registered"),
        ("p(year(D)) if day(D).", "Value is year(D)"),
        ("p(D) if day(D) and D = date(2026, 1, 31).", "Value is date(2026,1,31)"),
        ("p(X) :- n(X), X mod 2 == 0.", "X mod 2 =:= 0"),
        ("p(X, Y) :- Y = X * 2.", "Y is X*2"),
    ],
)
def test_an_expression_that_is_never_computed_is_reported_with_its_mend(rule, mend):
    known = "n(1). sale(1, 5). t('RU'). record price(p: decimal). record day(d: date). "
    (warning,) = warnings_of(known + rule, functions={"shout": str.upper})
    assert NOT_COMPUTED in warning.message
    assert mend in warning.hint


@pytest.mark.parametrize("key", TYPED, ids=str)
def test_every_function_on_text_and_dates_is_covered(key):
    call = f"{key[0]}({', '.join('X' * key[1])})"
    for rule in (f"p(X) if n(X) and {call} \\= a.", f"p(Y) if n(X) and Y = {call}."):
        assert [NOT_COMPUTED in each.message for each in warnings_of(f"n(1). {rule}")] == [True]


def test_in_prolog_only_what_cannot_be_meant_is_reported():
    assert NOT_COMPUTED in warnings_of("even(X) :- X mod 2 == 0.", "a.pl")[0].message
    assert not warnings_of("double(X, Y) :- Y = X * 2.", "a.pl")


@pytest.mark.parametrize(
    "text",
    [
        "n(1). pair(P) if n(X) and n(Y) and P = X-Y.",
        "n(1). square(X/Y) if n(X) and n(Y).",
        "t(a). pair(P) if t(X) and t(Y) and P = X - Y.",
        "t(a). counted(X-1) if t(X).",
        "t(a). named(P) if t(X) and P = X/2.",
        "e(1-2). from(X) if e(X-_).",
        "e(1-2). n(1). linked(X, Y) if n(X) and n(Y) and e(X - Y).",
        "n(1). at(X - Y) if n(X) and n(Y). row(X) if at(X - _).",
        "n(1). all(L) if aggregate_all(bag(X-Y), (n(X) and n(Y)), L).",
        "expr(x). doubled(D) if expr(E) and D = E * 2.",
        "expr(x + 1). left(A) if expr(E) and E = A + _.",
        ":- dynamic s/1, d/2. d(A * B, DA * B + A * DB) if s(A * B) and d(A, DA) and d(B, DB).",
        "n(1). v(V) if n(X) and E = X * 2 and V is E.",
        "n(1). simple(E, E). v(V) if n(X) and E = X * 2 and simple(E, V).",
        "born(a, date(1990, 1, 2)). year_of(P, Y) if born(P, date(Y, _, _)).",
        "n(1). wait(days(N)) if n(N).",
        "n(1). s(count(N)) if n(N). ok(N) if n(N) and s(count(N)).",
        "literal(-a). negative(X) if literal(-X).",
        "f(a or b). left(A) if f(A or _).",
        "u(id: 1). p(X) if u(id: X).",
        "l([a, b]). p if l(L) and L = [a, b].",
        "man(a). mortal(a) if man(a).",
        "e(1,200). e(2,300). % 10% of 1,000 on 2026-01-31\nt('007', \"2026-01-31\", 'X % 2').",
        "d(2026, 01, 05). n(0.007). n(1_000).",
        "n(1). p(X) if n(X) and % 2 ways\n  X > 0.",
        "n(1). b(2). p(X) :- n(X), not b(X).",
        "e(1, 2). n(1). lone(X) if n(X) and not e(X, Y) and not e(Y, X).",
        "o(a, 1). t(C, S) if o(C, _) and aggregate_all(sum(T), o(C, T), S).",
        "o(a, 1). best(C) if o(C, T) and aggregate_all(max(U), o(_, U), T).",
        "not(G) :- G, !, fail. not(_).",
    ],
)
def test_a_program_that_means_what_it_says_is_left_alone(text):
    assert [each.message for each in warnings_of(text)] == []


@pytest.mark.parametrize(
    ("condition", "value", "kind"),
    [
        ("u(X, true)", True, "bool"),
        ("u(X, V) and V \\= false", False, "bool"),
        ("u(X, V) and V = none", None, "optional(any)"),
    ],
)
def test_a_python_value_that_a_word_will_not_match_is_reported_when_told(condition, value, kind):
    kb = thusly.parse(f":- dynamic u/2. p(X) if {condition}.").start()
    kb.add("u", 1, "true")
    with pytest.warns(thusly.RuleWarning, match=re.escape(f"the type `{kind}`")):
        kb.add("u", 2, value)
    with pytest.warns(thusly.RuleWarning, match=f"Python's `{value}`"):
        kb.add_all("u", [(3, "a"), (4, value)])
    mended = thusly.parse(f"record u(id, v: {kind}). p(X) if {condition}.").start()
    mended.add("u", 2, value)
    assert mended.holds("p(2)") == (value is not False)


def doubts_in(paths):
    found, loaded = [], 0
    for path in paths:
        try:
            program = thusly.load(path, warn=False)
        except thusly.Error:
            continue  # Some are there to be refused.
        loaded += 1
        found += [str(each) for each in program.warnings if OF_HABIT.search(each.message)]
    return found, loaded


def test_the_examples_the_worlds_and_the_libraries_get_none_of_these_warnings():
    folders = (ROOT / "examples", ROOT / "src", ROOT / "benchmarks")
    found, loaded = doubts_in(
        path for folder in folders for end in ("rules", "pl") for path in folder.rglob(f"*.{end}")
    )
    assert found == []
    assert loaded > 30


def test_nor_do_the_outside_suites(suites):
    found, loaded = doubts_in(suites.rglob("*.pl"))
    assert found == []
    assert loaded > 50
