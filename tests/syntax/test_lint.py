from pathlib import Path

import pytest

import thusly

ROOT = Path(__file__).parents[2]


def warnings_of(text, name="a.rules", **options):
    return thusly.parse(text, name=name, warn=False, **options).warnings


@pytest.mark.parametrize(
    ("text", "word", "message", "hint"),
    [
        (
            "customer(1). ok(C) if custmer(C).",
            "custmer",
            "nothing defines `custmer/1`",
            "customer/1",
        ),
        ("p(X) :- lenght(X, 1).", "lenght", "nothing defines `lenght/2`", "length/2"),
        ("age(a, 1). p(X) if age(X).", "age(X", "nothing defines `age/1`", "age/2"),
        ("p(L) :- findall(X, (true ; \\+ gone(X)), L).", "gone", "`gone/1`", "dynamic gone/1"),
        ("twice(1, 2). p(L) :- maplist(twise, L, _).", "twise", "`twise/2`", "twice/2"),
        ("p(X) :- X is sqroot(2).", "sqroot", "not an arithmetic function", "sqrt/1"),
        ("n(1). p(X) if n(X) and X > limit.", "limit", "where a number is needed", "capital"),
        ("parent(a). parnet(b). p(X) if parent(X).", "parnet", "no rule reads", "parent/1"),
        ("age(a, 1). age(b). p(X) if age(X, _).", "age(b", "no rule reads `age/1`", "age/2"),
        ("seen(1). if seen(X) then not sean(X).", "sean", "no rule reads", "seen/1"),
        ("n(1). good(X) if n(X). godo(X) if n(X). p if good(_).", "godo", "no rule", "good/1"),
        ("n(1). p(Name) :- n(Nmae).", "Name", "`Name`, `Nmae` occur only once", "Nmae"),
        ("e(1, 2). p(X) if e(X, Y).", "Y", "`Y` occurs only once", "_Y"),
        ("n(1). rule r: if n(X) then halt.", "X", "`X` occurs only once", "_X"),
        ("n(1). p(X) if n(X) and X > 5 and 3 >= X.", "3 >=", "contradicts `X > 5`", None),
        ("n(1). p(X) if n(X) and X >= 5 and X < 5.0.", "X < 5", "can never hold", None),
        ("n(1). p(X) if n(X) and X = a and X = b.", "X = b", "contradicts", None),
        ("n(1). p(X) if n(X) and X \\= X.", "X \\=", "is never true", None),
        ("n(1). p(X) if n(X) and (1 > 2 or 2 > 3).", "1 > 2", "is never true", None),
        ("n(1). rule r: if n(X) and not n(X) then halt.", "not n", "`r` can never fire", None),
        ("n(1). p(X) if n(X) and not n(_).", "not n", "also forbids it", None),
        ("record o(id, s) key id. p(I) if o(I, a) and o(I, b).", "o(I, b", "same key", None),
        ("n(1). t(X, gold) if n(X). p(X) if t(X, glod).", "t(X, glod", "no definition", None),
        ("e(1, 2). r(Y) if r(X) and e(X, Y).", "r(Y", "nowhere to start", "base case"),
        ("n(1). if n(X) then not n(X) and n(X).", "n(X).", "both adds and removes", "stays"),
        ("at(a). if at(X) then not att(X) and at(b).", "att", "nothing adds or reads", "at/1"),
        ("at(a). if at(X) then not here(X).", "here", "nothing adds or reads", "dynamic here/1"),
        ("on(a). if on(a) then on(green). if on(gren) then halt.", "gren", "value", "`green`"),
        ("b(1). a(O) if b(O). if a(O) then not a(O).", "not a", "nothing to remove", "rests on"),
        (
            "record a(k, s) key k. a(1, x) if true. if true then forall(a(K, x), set a(K, y)).",
            "set a",
            "nothing to set",
            "dynamic a/2",
        ),
        ("place(a). :- goal(plaec(b)).", "plaec", "nothing defines", "place/1"),
        ("0.3::rain. evidence(rian).", "rian", "nothing defines", "rain/0"),
        ("0.3::wet(1). query(wett(_)).", "wett", "nothing defines", "wet/1"),
        (
            "e(1, 2). path(X, Y) :- e(X, Y). paht(X, Z) :- e(X, Y), path(Y, Z).",
            "paht",
            "no",
            "path",
        ),
        ("jion([], L, L). join([H|T], L, [H|R]) :- join(T, L, R).", "jion", "no rule", "join/3"),
        ("f(N, F) :- F is N * G, M is N - 1, f(M, G).", "G", "no value yet", "in order"),
        ("n(1). p(X) if n(X) and X = 1 and X > 4.", "X > 4", "contradicts `X = 1`", None),
        ("p(X) if between(5, 1, X).", "between", "is never true", None),
    ],
)
def test_a_doubt_is_reported_at_its_place(text, word, message, hint):
    (problem,) = warnings_of(text)
    assert problem.severity == "warning"
    assert text[problem.column - 1 :].lstrip("(").startswith(word)
    assert message in problem.message
    assert hint is None or hint in problem.hint


@pytest.mark.parametrize(
    "text",
    [
        "p(X) :- assertz(seen(X)), seen(X).",
        "learn(Fact) :- assertz(Fact). p :- weather(sunny).",
        "s --> [a], t, {true}. t --> []. p(L) :- phrase(s, L), phrase((s, t), L).",
        "p(L, M) :- maplist([X, Y]>>(Y is X + 1), L, M).",
        "p(_Unused, _).",
        "0.3::rain. 0.5::coin(X). wet :- rain, coin(1). query(coin(X)). evidence(wet, true).",
        "step1(a). step2(b). max_x(1). max_y(1). p(X) :- step1(X), max_x(X).",
        "male(a). female(b). cat(a). bat(b). p(X) :- male(X), cat(X).",
        "likes(a, b). lives(a, c). lives(b, c). p(X) :- likes(X, _).",
        "p(X) :- (X > 0 -> Y = 1 ; Y = 2), Z is Y + 1, Z > X.",
        "show(X) :- write(X). shop(X) :- nl, write(X). go :- show(1).",
        "p(X) :- X is pi * max(1, e).",
        ":- set_prolog_flag(unknown, fail). p :- q.",
    ],
)
def test_ordinary_prolog_raises_no_alarm(text):
    assert warnings_of(text, "a.pl") == ()


@pytest.mark.parametrize(
    "text",
    [
        "n(1). p(X) if n(X) and X >= 5 and X =< 5.",
        "n(1). p(X) if n(X) and (X > 5 or X < 3).",
        "e(1, 2). p(X) if e(X, Y) and not e(Y, X).",
        "e(1, 2). p(X) if e(X, _) and not e(Z, Z).",
        "e(1, 2). r(1). r(Y) if r(X) and e(X, Y).",
        "record o(id, total). p(I) if o(id: I, total < 5).",
        "n(1). rule r priority X: if n(X) then halt.",
        "at(a). road(a, b). if at(A) and road(A, B) then not at(A) and at(B).",
        "at(rooma). door(rooma, roomb). if at(A) and door(A, B) then at(B). :- goal(at(roomb)).",
        "b(1). a(2). a(O) if b(O). if a(O) then not a(O).",
        "b(1). a(O) if b(O). if b(O) then a(2) and not a(O).",
        ":- dynamic a/1. b(1). a(O) if b(O). if a(O) then not a(O).",
        "job(new). if job(urgent) then halt.",
        ":- dynamic todo/1. done(1). if done(X) then not todo(X).",
        "n(1). p(X) if n(X) and distance(X, home) < 5.",
    ],
)
def test_sound_rules_raise_no_alarm(text):
    assert warnings_of(text, functions={"distance": max}) == ()


@pytest.mark.parametrize(
    "path",
    sorted(path for path in (ROOT / "examples").rglob("*") if path.suffix in (".rules", ".pl")),
    ids=lambda path: path.name,
)
def test_the_examples_have_no_warnings(path):
    assert thusly.load(path, allow_files=True, warn=False).warnings == ()


def test_loading_issues_the_same_warnings():
    with pytest.warns(UserWarning, match="`Y` occurs only once"):
        thusly.parse("e(1, 2). p(X) if e(X, Y).")


def test_a_defined_relation_that_will_be_told_may_be_removed_from():
    program = thusly.parse("b(1). a(X) if b(X). rule r: if a(X) then not a(X).", warn=False)
    assert "nothing to remove" in program.warnings[0].message
    assert program.warnings_given(["a"]) == ()
