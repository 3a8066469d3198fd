import pytest
from hypothesis import given
from hypothesis import strategies as st

import thusly
from thusly.worlds.city import (
    Dblock,
    Position,
    avenue_name,
    read_config,
    read_position,
    write_config,
)

TWO = {Dblock(3, 1, "e"), Dblock(4, 8, "n")}


@pytest.mark.parametrize(
    "text",
    [
        "(3 B e) (4 I n)",
        "(3 b E)(4 i N)",
        "(3, B, e), (4,I,n),",
        "\ufeff(3 B e)\r\n\r\n(4 I n)\r\n",
        "(3 B e)\r(4 I n)",
        "# roadworks (1 A n)\n(3 B e) ; until May\n% (2 A n)\n; (2 B n)\n(4 I n)",
        "(3 B e) (4 I n) (3 B e)",
        "( 3\tB\u00a0east )\n(4\n I # why\n north)",
        '"(3 B e)","(4I n)"\n,,\n',
        "(03 B e) (4.0 I n)",
    ],
)
def test_every_spelling_gives_the_same_closures(text):
    assert read_config(text) == (TWO, ())


@pytest.mark.parametrize("text", ["", "\n\n", "# nothing today"])
def test_an_empty_file_is_an_open_city(text):
    assert read_config(text) == (frozenset(), ())


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("(3 B e)\n  (10 B e)", 2, 4, "no street `10`"),
        ("(-1 B e)", 1, 2, "no street `-1`"),
        ("(3 K e)", 1, 4, "no avenue `K`"),
        ("(3 É e)", 1, 4, "no avenue `É`"),
        ("(3 B x)", 1, 6, "no direction `x`"),
        ("(B 3 e)", 1, 2, "street comes before"),
        ("(3 B)", 1, 1, "has 2"),
        ("(3 B e n)", 1, 1, "has 4"),
        ("()", 1, 1, "has 0"),
        ("(3 B e (4 I n)", 1, 1, "no `)`"),
        ("(3 B e) (4 I", 1, 9, "no `)`"),
        ("(3 B e) 4 I n)", 1, 9, "no `(`"),
        ("(3 B e))", 1, 8, "no `(`"),
        ("3 B e\n(4 I n)", 1, 1, "not a dblock"),
        ("(3 B e)\nand so on", 2, 1, "not a dblock"),
        ("hello", 1, 1, "not a dblock"),
        (f"({'9' * 5000} B e)", 1, 2, "no street"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_has_its_place_and_cause(text, line, column, cause):
    with pytest.raises(thusly.Error) as caught:
        read_config(text, "my.cfg")
    error = caught.value
    assert (error.file, error.line, error.column) == ("my.cfg", line, column)
    assert cause in error.message


def test_all_mistakes_are_reported_together():
    with pytest.raises(thusly.Error) as caught:
        read_config("(3 K e)\n(3 B e)\n(3 B x)")
    assert [problem.line for problem in caught.value.problems] == [1, 3]


def test_semicolons_inside_a_dblock_are_named_as_the_cause():
    with pytest.raises(thusly.Error, match="`;` starts a comment"):
        read_config("(3;B;e)")


@pytest.mark.parametrize(
    ("text", "closed", "doubt"),
    [
        ("(9 A n)", {Dblock(9, 0, "n")}, "off the grid"),
        ("Closed blocks (May 2024)\n\n(3 B e) (4 I n)", TWO, "title"),
        ("(3 B e); (4 I n)", {Dblock(3, 1, "e")}, "stay open"),
    ],
)
def test_nothing_is_skipped_in_silence(text, closed, doubt):
    config = read_config(text)
    assert config.closed == closed
    assert [doubt in warning.message for warning in config.warnings] == [True]


@given(
    st.sets(st.builds(Dblock, st.integers(0, 799), st.integers(0, 799), st.sampled_from("nesw")))
)
def test_what_is_written_reads_back(closed):
    assert read_config(write_config(closed), size=800).closed == closed


@given(st.text('()0319BIKenx ,;#\n"-.é', max_size=30))
def test_any_text_gives_closures_or_an_error_with_a_place(text):
    try:
        closed = read_config(text).closed
    except thusly.Error as error:
        assert error.line
        assert error.column
    else:
        assert len(closed) <= text.count("(")


def test_avenues_go_on_after_z():
    assert list(map(avenue_name, [0, 25, 26, 27, 299, 702])) == ["A", "Z", "AA", "AB", "KN", "AAA"]


@pytest.mark.parametrize("text", ["3B", "3 b", "(3 B)", "B3", " b 3 ", "3,B", "(3, b)"])
def test_every_spelling_of_a_position(text):
    assert read_position(text) == Position(3, 1)


@pytest.mark.parametrize("text", ["", "3", "B", "10A", "3K", "3 B e", "-1A", "33", "٣B"])
def test_what_is_no_position_is_refused(text):
    with pytest.raises(thusly.Error):
        read_position(text)


@pytest.mark.parametrize(
    "text",
    ["((0 A e) (0 B e))", "'(\n (0 A e) ; one\n (0 B e)\n)\n", "[(0, 'A', 'e'), (0, 'B', 'e')]"],
)
def test_a_list_of_tuples_is_its_dblocks(text):
    assert read_config(text) == read_config("(0 A e) (0 B e)")
