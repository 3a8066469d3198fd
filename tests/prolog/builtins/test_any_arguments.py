"""Whatever a built-in is given, it answers, fails or raises a `thusly.Error`."""

import random
from contextlib import suppress
from itertools import islice

import pytest

import thusly
from thusly.core.writer import quote_atom
from thusly.prolog import builtins, library

ARGUMENTS = [
    *("X", "_", "a", "''", "[]", "0", "2", "-1", "1.5", "100000000000000000000", "'~w~a'"),
    *("f(X)", "a-1", "a/1", "[a,b]", "[1,2]", "[a|X]", "[X]", "[a|b]", "[f(a)]", "(a,1)"),
    *("user_output", "user_input", "atom(X)", "count", "max(X)", "true", "Cycle"),
]
# These wait, or make the other calls write a great deal.
LEFT_OUT = {"sleep", "trace"}


def prolog(text=""):
    return thusly.parse(text, name="test.pl", warn=False).start()


def test_no_arguments_crash_a_built_in(monkeypatch, rounds=12):
    monkeypatch.setattr("sys.stdin", None)
    choose, program = random.Random(1).choices, thusly.parse("", name="test.pl")
    crashes = []
    for name, arity in sorted(builtins.keys()):
        for _ in range(0 if name in LEFT_OUT else rounds if arity else 1):
            arguments = ", ".join(choose(ARGUMENTS, k=arity))
            goal = quote_atom(name) + (f"({arguments})" if arity else "")
            goal = f"Cycle = [a|Cycle], {goal}" if "Cycle" in goal else goal
            try:
                list(islice(program.start().ask(goal, max_steps=300), 3))
            except thusly.Error as error:
                assert str(error)
            except Exception as error:
                crashes.append((goal, error))
    assert not crashes


@pytest.mark.parametrize(
    "goal",
    [
        "length(_, 10000000000)",
        "functor(_, f, 10000000000)",
        "tab(10000000000)",
        "format('~10000000000c', [0'x])",
        "format('~t~10000000000|', [])",
        "format('~10000000000f', [1])",
        "X = f(X), sort([X, a], _)",
        "X = [a|X], memberchk(b, X)",
        "X = [a|X], length(X, _)",
        "X = (a, X), phrase(X, _)",
        "X = f(X), portray_clause(X)",
    ],
)
def test_what_is_too_large_or_endless_is_refused(goal):
    with pytest.raises(thusly.Error, match=r"past the limit|out of range|contains itself"):
        prolog().holds(goal)


def test_each_library_defines_what_its_header_lists():
    kb = prolog()
    for name, arity in library.keys():  # noqa: SIM118
        goal = f"functor(_Goal, {quote_atom(name)}, {arity}), catch(_Goal, error(Error, _), true)"
        with suppress(thusly.LimitError):
            for answer in islice(kb.ask(goal, max_steps=200), 1):
                assert name == "existence_error" or "existence_error" not in str(answer["Error"])
    assert not set(library.keys()) & set(builtins.keys())


def test_a_seed_repeats_every_kind_of_random_choice():
    goal = (
        "set_random(seed(7)), random(A), random_between(1, 1000, B), C is random(1000),"
        "D is random_float, numlist(1, 50, _L), random_member(E, _L), random_permutation(_L, F)"
    )
    one, other = (next(iter(prolog().ask(goal))) for _ in range(2))
    assert one == other
    assert sorted(one["F"]) == list(range(1, 51)) != one["F"]


def test_global_values_belong_to_one_knowledge_base():
    kb = prolog(":- nb_setval(n, 1).")
    assert kb.fork().holds("nb_getval(n, 1), nb_setval(n, 2)")
    assert kb.holds("nb_getval(n, 1)")


def test_an_association_list_stays_balanced_as_it_grows_and_shrinks():
    kb = prolog("""
        put(K, T0, T) :- put_assoc(K, T0, K, T).
        del(K, T0, T) :- del_assoc(K, T0, K, T).
        depth(t, 0).
        depth(t(_, _, _, L, R), D) :- depth(L, A), depth(R, B), abs(A - B) < 2, D is max(A, B) + 1.
    """)
    keys = random.Random(1).sample(range(200), 200)
    goal = "foldl(put, In, t, _A), depth(_A, _), foldl(del, Out, _A, _B), depth(_B, _)"
    assert kb.holds(
        f"{goal}, assoc_to_keys(_B, Left)", In=keys, Out=keys[::2], Left=sorted(keys[1::2])
    )
