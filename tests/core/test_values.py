import pickle
from datetime import date, datetime
from decimal import Decimal
from functools import cmp_to_key

import pytest
from hypothesis import given
from hypothesis import strategies as st

import thusly
from thusly.core.cells import freeze, thaw
from thusly.core.ordering import compare, sort_key
from thusly.core.terms import Var, make_list, resolve, split_list
from thusly.core.values import Term, from_cell, from_term, to_cell
from thusly.results.values import json_text, json_value

leaves = st.sampled_from(
    [
        0,
        1,
        1.0,
        2.5,
        True,
        False,
        None,
        "",
        "a",
        "[]",
        Decimal("1.50"),
        date(2026, 1, 2),
        datetime(2026, 1, 2),
        (1, 2),
    ]
)
values = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.builds(Term, st.sampled_from("fg"), st.lists(inner, min_size=1, max_size=3))
    ),
)


def spelling(value):
    """Python's own repr, which tells 1 from 1.0 and True."""
    if isinstance(value, Term):
        return value.functor, [*map(spelling, value.args)]
    return [*map(spelling, value)] if isinstance(value, list) else repr(value)


@given(values)
def test_values_come_back_unchanged(value):
    assert spelling(from_cell(to_cell(value))) == spelling(value)


@given(values, values)
def test_cells_are_equal_only_for_the_same_value_and_type(one, other):
    assert (to_cell(one) == to_cell(other)) == (spelling(one) == spelling(other))


@given(st.lists(values))
def test_cells_and_terms_sort_alike(items):
    cells = [*map(to_cell, items)]
    by_terms = sorted(map(thaw, cells), key=cmp_to_key(compare))
    assert sorted(cells, key=sort_key) == [*map(freeze, by_terms)]


def test_the_standard_order():
    ordered = [0, 1.0, 1, 2.5, "a", "b", Term("z", [1]), Term("a", [1, 1]), Term("a", [1, 2])]
    assert [
        spelling(from_cell(each)) for each in sorted(map(to_cell, ordered[::-1]), key=sort_key)
    ] == [*map(spelling, ordered)]


def test_deep_terms_hash_compare_pickle_and_print():
    deep = 0
    for _ in range(20_000):
        deep = Term("s", [deep])
    assert pickle.loads(pickle.dumps(deep)) == deep
    assert len({deep, from_cell(to_cell(deep))}) == 1
    assert str(deep) == "s(" * 20_000 + "0" + ")" * 20_000
    assert (
        json_text(json_value(deep)) == '{"functor": "s", "args": [' * 20_000 + "0" + "]}" * 20_000
    )


def test_terms_that_share_parts_compare_and_pickle_once_for_each_part():
    def doubled(term):
        for _ in range(100):
            term = ("f", term, term)
        return freeze(term)

    assert pickle.loads(pickle.dumps(doubled(-1))) == doubled(-1)
    # Python hashes these two alike, so only their leaves tell them apart.
    assert doubled(-1) != doubled(-2)


def test_a_partial_list_is_not_a_python_list():
    assert str(from_term(make_list([1, 2], Var()))) == "[1,2|_1]"


@pytest.mark.parametrize("walk", [resolve, split_list, from_term, freeze])
def test_a_term_that_contains_itself_is_an_error(walk):
    tail = Var()
    tail.ref = make_list([1, 2, 3], tail)
    with pytest.raises(thusly.Error, match="contains itself"):
        walk(tail)
