import subprocess
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import thusly
from thusly.core.operators import Operators
from thusly.core.ordering import compare
from thusly.core.source import Source
from thusly.core.terms import CyclicTermError, Var, Variable, make_list
from thusly.core.values import box
from thusly.core.writer import write_term
from thusly.syntax.parser import Parser

OPERATORS = Operators.standard()
for declaration in [
    (200, "xf", "done"),
    (500, "yf", "!!"),
    (700, "xfx", "is a"),
    (900, "fy", "not"),
    (500, "fy", "~"),
    (500, "xfy", "++"),
]:
    OPERATORS.declare(*declaration)
NAMES = [
    *("a", "B", "", " ", "[]", "{}", "!", ".", "/*", "é", "it's", "\\", "\n", "0", "_"),
    *("-", "+", "*", "^", "=", ":-", ",", "|", ";", "->", "\\+", "mod", "dynamic", ":"),
    *("done", "!!", "is a", "not", "~", "++"),
]


def read(text, operators=None):
    return Parser(Source("<test>", f"{text} ."), operators or Operators.standard(), {}).read().term


def terms(names, leaves):
    functors = st.sampled_from([name for name in names if name != "."])
    return st.recursive(
        st.sampled_from(names) | st.integers(-2, 2) | leaves,
        lambda inner: (
            st.tuples(functors, inner)
            | st.tuples(functors, inner, inner)
            | st.builds(make_list, st.lists(inner, max_size=2), st.just("[]") | inner)
        ),
        max_leaves=8,
    )


@settings(max_examples=600)
@given(
    terms(
        NAMES,
        st.text(max_size=3) | st.integers() | st.floats().map(box) | st.just(Variable("X")),
    ),
    st.booleans(),
)
def test_what_writeq_writes_reads_back_the_same(term, spacing):
    text = write_term(term, quoted=True, operators=OPERATORS, spacing=spacing)
    assert compare(read(text, OPERATORS), term) == 0, text


SPELLINGS = [
    ("-(1)", ("-", 1), "- 1"),
    ("- 1", ("-", 1), "- 1"),
    ("-1", -1, "-1"),
    ("+(1)", ("+", 1), "+1"),
    ("-(-(1))", ("-", ("-", 1)), "- - 1"),
    ("-(-1)", ("-", -1), "- -1"),
    ("1 - -2", ("-", 1, -2), "1- -2"),
    ("-(a) + b", ("+", ("-", "a"), "b"), "-a+b"),
    ("-(a + b)", ("-", ("+", "a", "b")), "- (a+b)"),
    ("[(a :- b)]", make_list([(":-", "a", "b")]), "[(a:-b)]"),
    ("-(1)^2", ("^", ("-", 1), 2), "(- 1)^2"),
    ("- (-)", ("-", "-"), "- (-)"),
    ("\\+ (a, b)", ("\\+", (",", "a", "b")), "\\+ (a,b)"),
    ("1 - (2 - 3)", ("-", 1, ("-", 2, 3)), "1-(2-3)"),
    ("f(x) mod [b]", ("mod", ("f", "x"), make_list(["b"])), "f(x)mod[b]"),
    ("a mod (b, c)", ("mod", "a", (",", "b", "c")), "a mod (b,c)"),
    ("f(',', '|', ;)", ("f", ",", "|", ";"), "f(',','|',;)"),
    ("'{}'(x)", ("{}", "x"), "{x}"),
    ("'a\\nb\\'c'", "a\nb'c", "'a\\nb\\'c'"),
    ("1.0e10", box(1e10), "10000000000.0"),
    ("1.0e100", box(1e100), "1.0e+100"),
]


@pytest.mark.parametrize(("text", "term", "written"), SPELLINGS)
def test_signs_and_operators_are_read_and_written_rightly(text, term, written):
    assert read(text) == term
    assert write_term(term, quoted=True) == written
    assert read(written) == term


def test_swi_prolog_writes_those_terms_alike(swipl):
    echo = "repeat, read(T), (T == end_of_file -> ! ; writeq(T), nl, fail)"
    texts = "".join(f"{text} .\n" for text, _, _ in SPELLINGS)
    done = subprocess.run(
        [swipl, "-q", "-g", f"prompt(_, ''), {echo}", "-t", "halt"],
        input=texts,
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines() == [written for _, _, written in SPELLINGS]


def test_python_values_are_shown_readably():
    values = [Decimal("12.50"), date(2024, 1, 5), None, True, 0.1]
    assert thusly.show(values) == "[12.50,'2024-01-05',none,true,0.1]"


def test_deep_terms_and_long_integers_are_written():
    term = "z"
    for _ in range(20_000):
        term = ("s", term)
    assert write_term(term) == "s(" * 20_000 + "z" + ")" * 20_000
    assert write_term(-(10**9000)) == "-1" + "0" * 9000
    assert read(write_term(7**20_000)) == 7**20_000


def test_a_cyclic_term_is_an_error():
    variable = Var()
    variable.ref = make_list([1], variable)
    with pytest.raises(CyclicTermError):
        write_term(variable)


def test_a_term_whose_text_would_be_endless_is_refused():
    term = "a"
    for _ in range(100):
        term = ("f", term, term)
    with pytest.raises(thusly.Error, match="past the limit"):
        write_term(term)
