"""Neither the order of conditions nor a definition's being in two files changes the answers."""

from itertools import permutations

import pytest

import thusly

KNOWN = """
record u(id: int, age: optional(int), mail: optional(text)).
u(1, none, none). u(2, 7, 'Ann@x'). u(3, 0, 'bob@y').
v(1, text, ten). v(2, number, 10). numeric(2). wordy(1). o('AXB'). o('CD').
double(X, Y) :- Y is 2 * X.
odd(X) :- \\+ even(X).
even(0). even(X) :- X = 2.
"""


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ("u(_, X, _); X > 5; X \\= none", [7]),
        ("u(_, X, _); X > 5; not X = none", [7]),
        ("u(_, A, _); X is 14 / A; A > 0; A \\= none", [2]),
        ("u(_, _, M); upcase_atom(M, X); M \\== none", ["ANN@X", "BOB@Y"]),
        ("v(_, _, X); X > 5; number(X)", [10]),
        ("v(_, K, X); X > 5; K = number", [10]),
        ("v(I, _, X); X > 5; numeric(I)", [10]),
        ("v(I, _, X); X > 5; not wordy(I)", [10]),
        ("o(E); downcase_atom(E, X); sub_atom(X, _, _, _, x)", ["axb"]),
        ("numeric(A); double(A, B); double(B, C); succ(C, X)", [9]),
        ("member(X, [1, 2, 3]); odd(X)", [1, 3]),
        ("wordy(I); findall(K, v(I, K, _), L); length(L, X)", [1]),
    ],
)
def test_conditions_give_the_same_answers_in_any_order(conditions, expected):
    orders = [" and ".join(each) for each in permutations(conditions.split("; "))]
    rules = [f"p{n}(X) if {each}. if {each} then q{n}(X)." for n, each in enumerate(orders)]
    kb = thusly.parse(KNOWN + "\n".join(rules)).start()
    kb.run()
    for n, written in enumerate(orders):
        assert sorted(x for (x,) in kb.facts(f"p{n}")) == expected, written
        assert sorted(x for (x,) in kb.facts(f"q{n}")) == expected, written
        assert sorted(each["X"] for each in kb.ask(f"p{n}(X)")) == expected, written


PICK = "pick({0}, [{0}|{1}], {1}).\npick({0}, [H|{1}], [H|R]) :- pick({0}, {1}, R).\ncolour(red).\n"
PERMUTE = "perm([], []).\nperm(L, [X|P]) :- pick(X, L, R), perm(R, P).\n"


def test_the_same_definition_in_two_files_counts_once(tmp_path):
    (tmp_path / "a.pl").write_text(PICK.format("X", "T") + PERMUTE)
    (tmp_path / "b.pl").write_text(PICK.format("Item", "Rest"))
    kb = thusly.load(tmp_path / "a.pl", tmp_path / "b.pl").start()
    assert len(list(kb.ask("perm([1, 2, 3, 4], P)"))) == 24
    assert len(list(kb.ask("colour(C)"))) == 1


def test_a_multifile_predicate_keeps_the_clauses_of_both(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.pl").write_text(":- multifile hook/1. hook(X) :- X = 1.")
    assert len(list(thusly.load(tmp_path / "a.pl", tmp_path / "b.pl").start().ask("hook(X)"))) == 2


@pytest.mark.parametrize(
    "use", ["upcase_atom(M, X)", "atom_length(M, X)", "atomic_list_concat([M, a], X)", "X is M + 1"]
)
@pytest.mark.parametrize(
    "call",
    [
        lambda kb: list(kb.ask("p(X)")),
        lambda kb: list(kb.ask("p(X)", direction="forward")),
        lambda kb: kb.facts("p"),
        lambda kb: kb.run(),
    ],
)
def test_computing_with_an_empty_field_is_an_error_that_names_it(use, call):
    kb = thusly.parse(
        f"""record u(id: int, age: optional(int), mail: optional(text)). u(1, none, none).
        p(X) if u(mail: M) and {use}.
        if u(mail: M) and {use} then q(X)."""
    ).start()
    with pytest.raises(thusly.Error, match="The field `mail` of `u` is empty"):
        call(kb)
