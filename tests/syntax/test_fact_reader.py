"""The quick reader of facts reads what the parser reads, or leaves the statement to it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import thusly
from thusly.core.cells import freeze
from thusly.core.operators import Operators
from thusly.core.source import Source
from thusly.syntax.fact_reader import FactReader
from thusly.syntax.parser import Parser

PLAIN = ["a", "b_1", "é", "東京", "7", "-3", "1.5", "-0.0", "2.5e-3", "[]", "'A b'", '"x"', "mod"]
PLAIN += ["'it''s'", r"'a\n\x41\'", "'a,b'", "'f(x'", "'%'", "'a. b'", "''", "007"]
ODD = ["X", "_", "É", "0'a", "0x1F", "1_000", "1e5", "1.0Inf", "1.0e999", "`a`", "{}", "{a}", "+"]
ODD += [
    "table",
    "not",
    "'\\q'",
    "'",
    "(",
    ")",
    "[",
    "]",
    "|",
    ",",
    ".",
    "% c\n",
    "/* c */",
    "",
    "!",
]
OPERATORS = [
    "-",
    "+",
    "*",
    "/",
    "^",
    "**",
    "=",
    ":",
    "<",
    "::",
    "->",
    ":-",
    "==>",
    " mod ",
    "- ",
    "#",
]
SPACE = st.sampled_from(["", "", " ", "\n  ", " % it's (a). b\n"])


def terms(leaves):
    def larger(inner):
        items = st.tuples(st.lists(inner, min_size=1, max_size=3), SPACE)
        items = items.map(lambda each: f",{each[1]}".join(each[0]))
        shapes = ["f({})", "[{}]", "({})", "'g h'({})", "'.'({})", "table({})", "-({})", '"q"({})']
        return st.one_of(
            st.builds(str.format, st.sampled_from(shapes[:2] * 3 + shapes), items),
            st.tuples(
                inner, SPACE, st.sampled_from(OPERATORS[:8] * 2 + OPERATORS), SPACE, inner
            ).map("".join),
        )

    return st.recursive(st.sampled_from(leaves), larger, max_leaves=8)


def parser_of(text, flags, rule_syntax):
    operators = Operators.standard()
    operators.declare(500, "xfy", "==>")
    operators.declare(200, "xf", "#")
    return Parser(Source("facts.pl", text), operators, flags, rule_syntax)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(terms(PLAIN) | terms(PLAIN * 4 + ODD), min_size=1, max_size=3),
    st.sampled_from([{}, {}, {"double_quotes": "codes"}]),
    st.booleans(),
)
def test_both_readers_agree(arguments, flags, rule_syntax):
    text = "".join(f"p({each}).\n" for each in arguments) + f"q({', '.join(arguments)})."
    quick, general = (parser_of(text, flags, rule_syntax) for _ in range(2))
    for key, row, span in FactReader(quick).read(10) or ():
        node = general.read()
        assert (key, row) == (node.key, freeze(node.term).args)
        assert (span.start, span.end) == (node.start, general.offset)
    assert quick.offset == general.offset


@pytest.mark.parametrize(
    "argument", [*PLAIN, "f(g(1), [a, 'B'])", "[k = 1.5, a-1, b - -1]", "(1, 2)", "a-b-c*2^3^4"]
)
def test_common_data_is_read_quickly(argument):
    assert len(FactReader(parser_of(f"p({argument}, x).", {}, False)).read(10)) == 1


def test_a_mistake_far_down_has_its_place():
    text = "".join(f"p({n}, [a, f('x')]).\n" for n in range(5000)) + "p(1, [a, f(x]).\np(2, b)."
    with pytest.raises(thusly.Error) as caught:
        thusly.parse(text, name="big.pl")
    assert [(each.file, each.line, each.column) for each in caught.value.problems] == [
        ("big.pl", 5001, 13)
    ]


def test_a_proof_cites_the_line_of_a_fact_far_down():
    text = "".join(f"p({n}, f([{n}])).\nr({n}).\n" for n in range(3000)) + "q(X) :- p(X, _), r(X)."
    proof = str(thusly.parse(text, name="big.pl").start().why("q(2999)"))
    assert "big.pl:5999" in proof
    assert "big.pl:6000" in proof


FIELDS = ["int", "float", "decimal", "number", "text", "bool", "date", "any", "list(int)"]
FIELDS += ["optional(text)", "optional(any)", "one_of(a, none)"]
VALUES = [
    "a",
    "7",
    "1",
    "12.50",
    "2.0",
    "1.5e3",
    "none",
    "'none'",
    "true",
    "'2026-01-31'",
    "[]",
    "'7'",
]


@pytest.mark.parametrize("field", FIELDS)
def test_a_record_gets_the_same_value_or_error_from_both_readers(field):
    def outcome(fact):
        try:
            kb = thusly.parse(f"record r(x: {field}).\n{fact}", warn=False).start()
        except thusly.Error as error:
            return error.message, error.line, error.column
        return repr(kb.facts("r"))

    for value in VALUES:
        # A block comment sends a fact to the parser.
        assert outcome(f"r({value}).") == outcome(f"r({value}/**/).")
