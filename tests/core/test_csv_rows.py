import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import thusly
from thusly.core.sheets.csv_rows import numbered_rows


def cells(text, separator=","):
    return [row for _, row in numbered_rows("a", text, separator, exact=True)]


@given(
    st.lists(st.lists(st.text('a",;\t\r\n ', max_size=4), min_size=1, max_size=3), max_size=3),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_what_the_csv_module_writes_is_read(rows, separator, quoting):
    if quoting == csv.QUOTE_MINIMAL:
        rows = [[cell.strip() for cell in row] for row in rows]
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
    assert cells(text.getvalue(), separator) == [row for row in rows if "".join(row).strip()]


def test_quotes_and_the_spaces_inside_them_stay_as_typed():
    assert cells('1\t"Weird" Al\t5" nail', "\t") == [["1", '"Weird" Al', '5" nail']]
    assert cells('1, " x " , y \n') == [["1", " x ", "y"]]


def test_rows_know_their_lines():
    assert [line for line, _ in numbered_rows("a", 'a\r\n\r\n"b\nc"\r"d"\ne', ",")] == [1, 3, 5, 6]


def test_a_stray_quote_does_not_swallow_rows():
    with pytest.raises(thusly.Error, match=r"a:2:2: .* the next one, on line 4"):
        cells('0,bed\n1,"Deluxe desk\n2,lamp\n3,"chair"\n')
