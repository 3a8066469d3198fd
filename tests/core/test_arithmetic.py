from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from thusly.core.arithmetic import COMPARISONS, ISO_FUNCTIONS, evaluate
from thusly.core.operators import Operators
from thusly.core.source import Source
from thusly.core.terms import Variable, instantiate
from thusly.core.thrown import PrologError
from thusly.core.values import to_term
from thusly.syntax.parser import Parser


def expression(text, **values):
    pattern = Parser(Source("<test>", f"{text} ."), Operators.standard(), {}).read().term
    return instantiate(pattern, {Variable(name): to_term(each) for name, each in values.items()})


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("X * 0.1", {"X": Decimal("12.50")}, Decimal("1.250")),
        ("X / 4 + 1", {"X": Decimal("1.00")}, Decimal("1.25")),
        ("round(X)", {"X": Decimal("-2.5")}, -3),
        ("round(X, 2)", {"X": Decimal("-2.345")}, Decimal("-2.35")),
        ("round(X, 2)", {"X": Decimal(3)}, Decimal("3.00")),
        ("round(X, 2)", {"X": Decimal("-0.001")}, Decimal("0.00")),
        ("round(X, 2)", {"X": Decimal(10**40)}, Decimal(f"{10**40}.00")),
        ("round(X, -2)", {"X": Decimal("1250.5")}, Decimal(1300)),
        ("round(2.675, 2)", {}, 2.68),
        ("round(0.5, 10 ^ 30)", {}, 0.5),
        ("round(1250, -2)", {}, 1300),
        ("decimal(3) * 0.1", {}, Decimal("0.3")),
        ("max(3, X) * 0.1", {"X": Decimal(1)}, Decimal("0.3")),
        ("max(inf, X)", {"X": Decimal(1)}, float("inf")),
        ("X - Y", {"X": date(2024, 3, 1), "Y": date(2024, 2, 1)}, 29),
        ("X + 30", {"X": date(2024, 2, 1)}, date(2024, 3, 2)),
        ("X - Y", {"X": datetime(2024, 1, 2, 12), "Y": date(2024, 1, 1)}, 1.5),
        ("max(X, Y)", {"X": date(2024, 3, 1), "Y": date(2025, 2, 1)}, date(2025, 2, 1)),
        ("inf + 1", {}, float("inf")),
        ("log(2, 8) + log2(8)", {}, 6.0),
        ("-1 ^ (10 ^ 30)", {}, 1),
    ],
)
def test_values_keep_their_type(text, values, expected):
    result = evaluate(expression(text, **values))
    assert repr(result) == repr(expected)


@pytest.mark.parametrize(
    ("text", "values", "words"),
    [
        ("9^(9^(9^9))", {}, "past the limit of 1,000,000 digits"),
        ("1 << (1 << 70)", {}, "past the limit"),
        ("(1 << 3000000) * (1 << 3000000)", {}, "past the limit"),
        ("10^400 + 1.0", {}, "too large for a float"),
        ("gold + 1", {}, "found the text `gold`"),
        ("X + 1", {"X": True}, "expected a number, but found `true`"),
        ("X + 1", {}, "unbound"),
        ("sqr(2)", {}, "Did you mean `sqrt`"),
        ("X / 0", {"X": Decimal(1)}, "division by zero"),
        ("X * 2", {"X": date(2024, 1, 1)}, "expected a number"),
        ("X + 10^9", {"X": date(2024, 1, 1)}, "date out of range"),
        ("X - Y", {"X": datetime(2024, 1, 1), "Y": datetime(2024, 1, 1, tzinfo=UTC)}, "time zone"),
    ],
)
def test_mistakes_are_told_in_words(text, values, words):
    with pytest.raises(PrologError, match=words):
        evaluate(expression(text, **values))


def test_a_float_compares_with_a_decimal_as_its_shortest_spelling():
    assert COMPARISONS["=:="](0.1, Decimal("0.1"))


def test_text_is_not_compared_as_a_number():
    with pytest.raises(PrologError, match="found the text `a`"):
        COMPARISONS["<"]("a", "b")


def test_the_iso_flag_makes_division_and_powers_floats():
    results = [evaluate(expression(text), table=ISO_FUNCTIONS) for text in ("4/2", "2**2", "2^2")]
    assert list(map(repr, results)) == ["2.0", "4.0", "4"]


def test_a_deep_expression_is_evaluated():
    term = 0
    for _ in range(20_000):
        term = ("+", term, 1)
    assert evaluate(term) == 20_000


def test_a_registered_function_gets_arithmetic_evaluated_and_data_as_it_is():
    functions = {"shown": lambda *values: repr(values)}
    assert evaluate(expression("shown(1 + 2, a - 1, [b])"), functions) == "(3, a-1, ['b'])"
