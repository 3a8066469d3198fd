"""Conditions of every kind and size, compiled and run."""

import re
from decimal import Decimal
from itertools import product

import pytest

import thusly


def start(text, **options):
    return thusly.parse(text, name="test.rules", warn=False, **options).start()


def found(text, **options):
    return {tuple(row) for row in start(text, **options).facts("r")}


@pytest.mark.parametrize(
    "rule, expected",
    [
        ("r(X) if X > 1 and Y is X + 1 and n(Y) and n(X).", {(2,)}),
        ("r(X) if e(X, X).", {(3,)}),
        ("r(X) if not e(X, _) and n(X).", {(2,)}),
        ("r(X) if n(X) and not (e(X, Y) and not e(Y, Y)).", {(2,), (3,)}),
        ("r(X) if n(X) and (X < 2 or e(X, X)).", {(1,), (3,)}),
        ("r(X, Y) if (e(X, Y) or e(Y, X)) and X @> Y.", {(2, 1)}),
        ("r(A) if t(f(A, g(A))).", {(1,)}),
        ("r(A, B) if t(T) and f(A, B) = T and B \\= g(A).", {(2, thusly.Term("g", [3]))}),
        ("r(X) if n(X) and t(f(X, g(3))).", {(2,)}),
        ("r(X) if n(N) and between(N + 1, 3, X).", {(2,), (3,)}),
        ("r(X) if n(X) and between(2, inf, X).", {(2,), (3,)}),
        ("r(X) if n(X) and 4 is X * X.", {(2,)}),
        ("r(X) if n(X) and 4.0 is X * X.", set()),
        ("r(X) if n(X) and X =:= 2.0.", {(2,)}),
        (
            "r(A, B, C) if n(X) and X > 2 and A is -7 // X and B is -7 mod X and C is -7 rem X.",
            {(-2, 2, -1)},
        ),
        ("r(N) if aggregate_all(count, e(X, X), N).", {(1,)}),
        ("r(X, N) if n(X) and aggregate_all(count, e(_, X), N).", {(1, 0), (2, 1), (3, 1)}),
        ("r(S) if aggregate_all(sum(X), (n(X) or e(_, X)), S).", {(11,)}),
        ("r(M) if aggregate_all(max(X), (n(X), X > 5), M).", set()),
        ("r(L) if atom_length(A, L) and word(A).", {(5,)}),
        ("r(A) if (atom(A) or number(A)) and word(A).", {("hello",)}),
        ("r(X) if member(X, [3, 4, 3]) and not n(X).", {(4,)}),
        ("r(N) if aggregate_all(count, member(_, [3, 4, 3]), N).", {(2,)}),
        ("r(N) if findall(X, n(X), L) and length(L, N).", {(3,)}),
        ("r(yes) if not (length(_, N) and N > 3).", set()),
    ],
)
def test_each_kind_of_condition_in_any_order(rule, expected):
    facts = "n(1). n(2). n(3). e(1, 2). e(3, 3). t(f(1, g(1))). t(f(2, g(3))). t(f). word(hello)."
    assert found(f"{facts}\n{rule}") == expected


def test_a_float_that_meets_a_decimal_keeps_it_exact():
    kb = start(":- dynamic price/1. r(T) if price(P) and P >= 0.1 and T is P * 0.1 + 1.")
    kb.add_all("price", [(Decimal("0.1"),), (Decimal("0.09"),)])
    assert list(kb.facts("r")) == [(Decimal("1.01"),)]


def test_registered_functions_give_values_of_any_kind():
    functions = {"tier": lambda total: ["gold"] if total > 5 else None, "twice": lambda n: 2 * n}
    kb = start("n(3). r(T) if n(X) and T is tier(twice(X) + 0).", functions=functions)
    assert list(kb.facts("r")) == [(["gold"],)]


@pytest.mark.parametrize("length", [12, 13, 25, 60, 300])
def test_a_join_may_have_more_loops_than_python_nests(length):
    chain = " and ".join(f"e(X{n}, X{n + 1}) and X{n} \\== 99" for n in range(length))
    kb = start(f"e(0, 1). e(1, 2). e(2, 0). r(X0, X{length}) if {chain}.")
    assert set(kb.facts("r")) == {(n, (n + length) % 3) for n in range(3)}
    if length <= 25:
        kb.remove("e", 2, 0)
        kb.add("e", 2, 2)
        assert set(kb.facts("r")) == {(0, 2), (1, 2), (2, 2)}


def test_long_joins_work_inside_not_or_and_aggregates():
    chain = " and ".join(f"e(X{n}, X{n + 1})" for n in range(30))
    text = f"""e(0, 1). e(1, 0). e(2, 3). n(0). n(2).
        r(none, X0) if n(X0) and not ({chain}).
        r(count, N) if aggregate_all(count, ({chain}), N).
        r(either, X30) if n(X30) or ({chain}).
    """
    assert found(text) == {("none", 2), ("count", 2), *(("either", n) for n in range(3))}


def test_a_rule_may_begin_with_two_hundred_tests():
    assert found("p. r(1) if " + " and ".join(f"p and {n} >= 0" for n in range(100)) + ".") == {
        (1,)
    }


def test_forty_ors_do_not_multiply():
    tests = " and ".join(f"(a(X, {n}) or b(X, _) or X == z)" for n in range(40))
    kb = start(f":- dynamic a/2. n(x). n(y). b(x, 1). b(x, 2). r(X) if n(X) and {tests}.")
    assert list(kb.facts("r")) == [("x",)]
    kb.add_all("a", [("y", n) for n in range(40)])
    assert set(kb.facts("r")) == {("x",), ("y",)}


def test_forty_ors_that_bind_do_not_repeat_their_matches():
    steps = " and ".join(f"(e(X{n}, X{n + 1}) or f(X{n}, X{n + 1}))" for n in range(40))
    assert found(f"e(a, a). f(a, a). r(X0, X40) if {steps}.") == {("a", "a")}


@pytest.mark.parametrize("shape", ["not (p(X) and {})", "(q(X) or (p(X) and {}))"])
def test_conditions_may_nest_deeply(shape):
    condition = "p(X)"
    for _ in range(30):
        condition = shape.format(condition)
    kb = start(f":- dynamic q/1. n(1). p(1). r(X) if n(X) and {condition}.")
    assert list(kb.facts("r")) == [(1,)]
    kb.add_all("n", [(2,)])
    kb.add("p", 2)
    assert set(kb.facts("r")) == {(1,), (2,)}


def test_a_list_of_two_hundred_thousand_items_is_matched_and_built():
    items = list(range(200_000))
    kb = start(":- dynamic l/1. r([x | T]) if l([0 | T]) and l(L) and L \\== T.")
    kb.add("l", items)
    assert list(kb.facts("r")) == [(["x", *items[1:]],)]


def test_a_rule_may_hold_a_long_list_with_variables_and_a_long_sum():
    items = ", ".join(map(str, range(3000)))
    text = f"""l([{items}, a, a]). l([{items}, a, b]).
        r([X, {items}], S) if l([{items}, X, X]) and One = 1 and S is One{" + One" * 2000}.
    """
    assert list(start(text).facts("r")) == [(["a", *range(3000)], 2001)]


def test_text_from_the_rules_never_enters_the_code():
    text = "'evil\"'('\\n__import__(x)', Secret) if 'p)'(Secret, 'a''b') and Secret \\== '\"\"\"'."
    program = thusly.parse(f"'p)'(1, 'a''b').\n{text}", warn=False)
    assert list(program.start().facts('evil"')) == [("\n__import__(x)", 1)]
    code = re.sub("#.*", "", program.code())
    assert "def definition_1" in code
    assert not re.search("evil|import|Secret|'|\"", code)
    compile(program.code(), "listing", "exec")


@pytest.mark.parametrize(
    "condition, cause",
    [
        ("Y is 1 / (X - 1)", "zero"),
        ("X > word", "word"),
        ("between(1, 2.5, Y)", "integer"),
        ("broken(X)", "KeyError"),
        ("not (n(Z) and Z > word)", "word"),
        ("aggregate_all(sum(Z / 0), n(Z), _)", "zero"),
        ("atom_length(_, X)", "instantiat|value"),
        ("copy_term(_, Y) and Y \\== a", "left `Y`"),
    ],
)
def test_an_error_while_matching_names_the_conditions_line(condition, cause):
    kb = start(f"n(1).\nr(X) if n(X)\n  and {condition}.", functions={"broken": lambda x: {}[x]})
    with pytest.raises(thusly.Error, match=cause) as raised:
        kb.facts("r")
    assert (raised.value.file, raised.value.line) == ("test.rules", 3)


def test_inline_integer_arithmetic_agrees_with_prolog():
    expressions = ["X + Y", "X - -3", "-X * 2", "X * Y", "X // Y", "X mod Y", "X mod -3", "X rem Y"]
    expressions += ["abs(X) - min(X, Y)", "max(X, Y) / 2", "X ** 2", "X * 2 ** 70"]
    facts = "".join(f"p({x}, {y}). " for x, y in product([-7, 0, 5, 2**65], [-2, 3]))
    for expression in expressions:
        kb = start(f"{facts} r(X, Y, Z) if p(X, Y) and Z is {expression}.")
        expected = [tuple(each.values()) for each in kb.ask(f"p(X, Y), Z is {expression}")]
        assert list(map(repr, kb.facts("r"))) == list(map(repr, expected))


@pytest.mark.parametrize(
    "rule",
    [
        "mean(Id, M) if sold(Id, Sum, Count, _) and M is Sum / Count.",
        "odd(Id) if sold(Id, Sum, Count, _) and not (other(X) and X > Sum / Count).",
        "mean(Id, M) if sold(Id, Sum, Count, _) and (M = 1 or M is Sum / Count).",
        "if sold(Id, Sum, Count, _) and Sum / Count > 9 then large(Id).",
    ],
)
def test_an_error_in_arithmetic_names_the_values_that_caused_it(rule):
    kb = thusly.parse(f"sold(a, 6, 2, x). sold('B 2', 5, 0, x). other(1). {rule}").start()
    with pytest.raises(thusly.Error, match="division by zero") as caught:
        kb.run()
    assert caught.value.hint.replace(", X = 1", "") == "Here Id = 'B 2', Sum = 5, Count = 0."
