import pytest
from hypothesis import given
from hypothesis import strategies as st

import thusly
from thusly.worlds.wumpus import PERCEPTS, read_size, saved_settings
from thusly.worlds.wumpus.percepts import read_percepts, write_percepts

TOLD = {(1, 1): set(), (2, 1): {"breeze", "stench"}}


def read(text, size=(4, 4)):
    return read_percepts(text, "cave.txt", size)


@pytest.mark.parametrize(
    "text",
    [
        "1 1\n2 1 breeze stench",
        "\ufeff1 1\r\n\r\n2 1 STENCH Breeze\r\n",
        "1,1,\n2,1,breeze,stench\n,,\n",
        "1;1;;\n;;;\n2;1;breeze;stench",
        "1\t1\n 2\t1\tbreeze\tstench ",
        'X,Y,Percepts\n"1","1",""\n"2","1","breeze stench"',
        "(1, 1): nothing\n(2, 1): breeze and stench.",
        "# the first walk\n1 1 % calm\n; then east\n;2 2\n2 1 b s # both",
        "tell 1 1\ntell 2 1 breeze stench",
        "1.0 1.0\n2 1 breeze stench\n2 1 stench breeze",
    ],
)
def test_every_spelling_gives_the_same_percepts(text):
    file = read(text)
    assert (file.percepts, file.warnings) == (TOLD, ())


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("My cave, week 3\n1 1\n2 1 breeze stench", "title"),
        ("1 1\n2 1 glitter\n2 1 breeze stench", "replaces what line 2 told"),
    ],
)
def test_nothing_is_skipped_in_silence(text, doubt):
    file = read(text)
    assert file.percepts == TOLD
    assert [doubt in warning.message for warning in file.warnings] == [True]


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("1 1\n2 1 breez", 2, 5, "Did you mean `breeze`?"),
        ("1 1\n 5 1", 2, 2, "outside the 4x4 cave"),
        ("0 1", 1, 1, "outside"),
        ("2", 1, 1, "two numbers"),
        ("2 breeze", 1, 3, "not a square's number"),
        ("2.5 1", 1, 1, "not a square's number"),
        ("breeze 2 1\n1 1", 1, 1, "not a square's number"),
        ("two one breeze\n1 1", 1, 1, "not a square's number"),
        ("x,y\nNaN,1\n2,1", 2, 1, "not a square's number"),
        ("1 1 2 1", 1, 5, "not a percept"),
        ("hello there", 1, 1, "not a square's number"),
    ],
)
def test_a_mistake_has_its_place_and_cause(text, line, column, cause):
    with pytest.raises(thusly.Error) as caught:
        read(text)
    error = caught.value
    assert (error.file, error.line, error.column) == ("cave.txt", line, column)
    assert cause in str(error)


@given(
    st.dictionaries(
        st.tuples(st.integers(1, 6), st.integers(1, 4)), st.frozensets(st.sampled_from(PERCEPTS))
    ),
    st.sampled_from(["same", "adjacent"]),
)
def test_what_is_written_reads_back(percepts, glitter):
    text = write_percepts(percepts, (6, 4), glitter)
    assert saved_settings(text) == ((6, 4), glitter)
    assert read(text, (6, 4)).percepts == percepts


@given(st.lists(st.sampled_from([*"1259 ,;#\n(-.x", "breeze", "tell", "é"])).map("".join))
def test_any_text_gives_percepts_or_an_error_with_a_place(text):
    try:
        percepts = read(text).percepts
    except thusly.Error as error:
        assert error.line
        assert error.column
    else:
        assert all(1 <= x <= 4 and 1 <= y <= 4 for x, y in percepts)


def test_sizes():
    assert [read_size(text) for text in ("4", "6x4", "6 X 4", "6×4")] == [(4, 4), *[(6, 4)] * 3]
    for text in ("1", "4x1", "", "big", "4x", "-3", "100000"):
        with pytest.raises(thusly.Error):
            read_size(text)
