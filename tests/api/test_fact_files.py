import csv
import json
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import thusly

PROGRAM = thusly.parse(
    """
    record sale(id: text, unit_price: decimal, day: date, count: int, paid: bool) key id.
    record note(id: int, text: optional(text), amount: optional(decimal)).
    :- dynamic edge/2.
    """
)
SALES = [
    ("007", Decimal("1234.50"), date(2026, 3, 14), 2, True),
    ("zoë", Decimal("12.50"), date(2026, 2, 1), 1500, False),
]
HEADER = "id,unit_price,day,count,paid\n"
ROWS = "007,1234.50,2026-03-14,2,true\nzoë,12.50,2026-02-01,1500,false\n"
OBJECTS = [
    '{"id": "007", "unit_price": 1234.50, "day": "2026-03-14", "count": 2, "paid": true}',
    '{"ID": "zoë", "unit_price": "12.50", "day": "2026-02-01", "count": 1500.0, "paid": false}',
]


def read(tmp_path, text, name="sale", file="a.csv", **options):
    (tmp_path / file).write_bytes(text.encode())
    kb = PROGRAM.start()
    kb.add_file(name, tmp_path / file, **options)
    return [tuple(row) for row in kb.facts(name)]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.csv", HEADER + ROWS),
        ("a.csv", ROWS),
        ("a.csv", "\ufeff" + (HEADER + ROWS).replace("\n", "\r\n")),
        ("a.csv", (HEADER + ROWS).replace(",", ";")),
        ("a.csv", "sep=|\n" + (HEADER + ROWS).replace(",", "|")),
        ("a.tsv", (HEADER + ROWS).replace(",", "\t")),
        ("a.csv", "Sales, March,,,\n\n,,,,\nID, Unit Price ,DAY,Count,Paid\n\n" + ROWS + ",,,,\n"),
        ("a.csv", HEADER + ROWS.replace("\n", "\n" + HEADER, 1)),
        (
            "a.csv",
            "paid,x,count,day,unit-price,id\n"
            "Yes,,2,14 Mar 2026,1234.50,007\nNO,y,1500,1 Feb 2026,12.50,zoë",
        ),
        (
            "a.csv",
            "id;unit_price;day;count;paid\n"
            "007;1.234,50 €;14.03.2026;2;1\nzoë;12,50 €;01.02.2026;1.500;0",
        ),
        (
            "a.csv",
            HEADER + '007,"$1,234.50",3/14/2026,2,TRUE\nzoë,$12.50,2/1/2026 0:00,"1,500",FALSE',
        ),
        ("a.json", f"[{', '.join(OBJECTS)}]"),
        ("a.json", f'{{"sales": [{", ".join(OBJECTS)}]}}'),
        ("a.jsonl", "\n\n".join(OBJECTS)),
    ],
)
def test_files_read_the_same_however_they_were_saved(tmp_path, file, text):
    assert repr(read(tmp_path, text, file=file)) == repr(SALES)


@pytest.mark.parametrize(
    ("row", "option", "choices"),
    [
        ("a;1,234;2026-01-01;1;no", "decimal", {"point": Decimal(1234), "comma": Decimal("1.234")}),
        ("a;1.234;2026-01-01;1;no", "decimal", {"point": Decimal("1.234"), "comma": Decimal(1234)}),
        ("a;1;01/02/2026;1;no", "dates", {"dmy": date(2026, 2, 1), "mdy": date(2026, 1, 2)}),
    ],
)
def test_an_ambiguous_value_names_the_option_that_settles_it(tmp_path, row, option, choices):
    text = HEADER.replace(",", ";") + row
    with pytest.raises(thusly.Error, match=f"--{option}") as caught:
        read(tmp_path, text)
    assert caught.value.line == 2
    for choice, value in choices.items():
        assert value in read(tmp_path, text, **{option: choice})[0]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (
            HEADER + ROWS + "x,abc,2026-01-01,1,no",
            4,
            "`unit_price` of `sale` must be decimal, not `abc`",
        ),
        (HEADER + ROWS + "x,,2026-01-01,1,no", 4, "optional(decimal)"),
        (HEADER + ROWS + "x,1,2026-01-01,1.5,no", 4, "`count` of `sale` must be int"),
        (HEADER + ROWS + "x,1,1/2/26,1,no", 4, "four digits"),
        (HEADER + ROWS + "x,1,2026-01-01", 4, "`count` is missing"),
        (HEADER + ROWS + "x,1,50,2026-01-01,1,no", 4, "expected 5 values, but found 6"),
        (
            HEADER + ROWS + "007,1,2026-03-14,2,true",
            4,
            "`id` '007' has `unit_price` 1234.50 already",
        ),
        (HEADER + '"x,1,2026-01-01,1,no\n' + ROWS, 2, "never closed"),
        (HEADER.replace("count", "cuont") + ROWS, 1, "Did you mean `count`?"),
    ],
)
def test_a_mistake_names_its_row_and_nothing_is_added(tmp_path, text, line, words):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    kb = PROGRAM.start()
    with pytest.raises(thusly.Error) as caught:
        kb.add_file("sale", tmp_path / "a.csv")
    assert words in str(caught.value)
    assert caught.value.line == line
    assert kb.facts("sale") == []


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("from,to\n1,2\n2,3\n", [(1, 2), (2, 3)]),
        ("1,2\n2,3\n", [(1, 2), (2, 3)]),
        ("Roads\n\nfrom;km\n007;1,5\n", [("007", 1.5)]),
    ],
)
def test_a_relation_without_a_record_reads_plain_numbers(tmp_path, text, rows):
    assert repr(read(tmp_path, text, "edge")) == repr(rows)


def test_a_first_row_that_may_be_a_header_is_not_guessed_at_in_silence(tmp_path):
    with pytest.warns(thusly.RuleWarning, match="--no-header"):
        assert read(tmp_path, "from,to\na,b\n", "edge") == [("a", "b")]
    assert read(tmp_path, "from,to\na,b\n", "edge", header=False) == [("from", "to"), ("a", "b")]


texts = st.text("ab=+-@'\",;\n é", min_size=1).filter(lambda text: text == text.strip())
notes = st.tuples(st.integers(), st.none() | texts, st.none() | st.decimals(-9999, 9999, places=3))


@pytest.mark.parametrize("ending", ["csv", "tsv", "json", "jsonl"])
@given(rows=st.lists(notes, max_size=4, unique=True))
def test_what_is_written_reads_back(tmp_path_factory, ending, rows):
    path = tmp_path_factory.getbasetemp() / f"notes.{ending}"
    first, second = PROGRAM.start(), PROGRAM.start()
    first.add_all("note", rows)
    first.write_file("note", path)
    second.add_file("note", path, decimal="point")
    assert second.facts("note") == rows


def test_text_that_a_spreadsheet_would_run_stays_text(tmp_path):
    kb = PROGRAM.start()
    kb.add_all("note", [(-1, "=1+2", Decimal("-2.50")), (2, "@x", None)])
    kb.write_file("note", tmp_path / "a.csv")
    kb.write_file("note", tmp_path / "a.json")
    assert (tmp_path / "a.csv").read_text() == "id,text,amount\n-1,'=1+2,-2.50\n2,'@x,\n"
    assert json.loads((tmp_path / "a.json").read_text())[0] == {
        "id": -1,
        "text": "=1+2",
        "amount": "-2.50",
    }


def test_a_first_row_with_empty_cells_is_not_a_title(tmp_path):
    assert read(tmp_path, "1,,\n2,x,\n", "note") == [(1, None, None), (2, "x", None)]
    assert read(tmp_path, "1,\n2,\n", "edge") == [(1, None), (2, None)]
    assert read(tmp_path, "a,\nb,1\n", "edge", header=False) == [("a", None), ("b", 1)]


@pytest.mark.parametrize(
    ("name", "text"), [("edge", "a,\n1,2\n"), ("note", "5,x,1\nid,text,amount\n1,y,2\n")]
)
def test_a_title_with_the_shape_of_a_row_is_not_dropped_in_silence(tmp_path, name, text):
    with pytest.warns(thusly.RuleWarning, match="as a title"):
        assert len(read(tmp_path, text, name)) == 1


def test_a_fraction_is_not_read_as_thousands_where_commas_part_the_values(tmp_path):
    with pytest.raises(thusly.Error, match=r"must be int, not `1\.500`"):
        read(tmp_path, "1.500,x,1\n", "note")


def test_a_stated_order_holds_for_dates_with_dots(tmp_path):
    assert read(tmp_path, "a,1,01.02.2026,1,no", dates="mdy")[0][2] == date(2026, 1, 2)


def test_a_file_without_even_a_header_is_remarked_on(tmp_path):
    assert read(tmp_path, HEADER) == []
    with pytest.warns(thusly.RuleWarning, match="is empty"):
        assert read(tmp_path, "") == []


def test_in_one_column_a_value_may_be_the_name_of_the_column(tmp_path):
    kb = thusly.parse("record label(tag: text).").start()
    (tmp_path / "a.csv").write_text("tag\nsale\ntag\n")
    with pytest.warns(thusly.RuleWarning, match="repeats the header"):
        kb.add_file("label", tmp_path / "a.csv")
    assert kb.facts("label") == [("sale",), ("tag",)]


@pytest.mark.parametrize("text", ["ann,absent\nbob,3\ncy,4\n", "n/a,n/a\n1,2\n3,4\n"])
def test_a_first_row_of_words_above_numbers_may_be_a_fact(tmp_path, text):
    with pytest.warns(thusly.RuleWarning, match="as the names of the columns"):
        assert len(read(tmp_path, text, "edge")) == 2
    assert len(read(tmp_path, text, "edge", header=False)) == 3


def test_rows_that_two_stray_quotes_join_are_remarked_on(tmp_path):
    with pytest.warns(thusly.RuleWarning, match="lines 1 to 3 as one row"):
        read(tmp_path, '1,"desk\n2,lamp\n3,nail 5"\n', "edge")


@pytest.mark.parametrize(
    ("fields", "file", "text", "line", "words"),
    [
        ("a: decimal", "a.csv", "a\n$5.00\n6\n¥700", 4, "`$5.00` and `¥700`"),
        ("a: int", "a.json", '[\n["5 €"],\n["£7"]]', 3, "`5 €` and `£7`"),
        ("a: datetime", "a.csv", "a\n2026-01-31+02:00", 2, "offset but no time"),
        ("a: date", "a.jsonl", '{"a": "20260131-0500"}', 1, "offset but no time"),
        ("a: datetime", "a.csv", "a\n31 Jan 2026 13:00 am", 2, "must be datetime"),
        ("a", "a.json", '[{"a": 1},\n{"a": 1e400}]', 2, "out of a float's range"),
        ("a", "a.json", '[{"a": [-1e-400]}]', 1, "out of a float's range"),
        ("a: float", "a.csv", "a\n1e400", 2, "out of a float's range"),
        ("a: list(float)", "a.json", '[{"a": [1e400]}]', 1, "out of a float's range"),
        ("a", "a.json", '[{"a": 1},\n{"a": 2},', 1, "never closed"),
        ("a", "a.json", '[{"a": 1}\n{"a": 2}]', 2, "expecting ','"),
        ("a", "a.json", '[{"a": 1}]\n[{"a": 2}]', 2, "more after the array"),
    ],
)
def test_a_value_that_would_be_misread_is_refused(tmp_path, fields, file, text, line, words):
    (tmp_path / file).write_text(text, encoding="utf-8")
    kb = thusly.parse(f"record r({fields}).").start()
    with pytest.raises(thusly.Error) as caught:
        kb.add_file("r", tmp_path / file)
    assert (caught.value.line, kb.facts("r")) == (line, [])
    assert words in str(caught.value)


def test_empty_quotes_are_empty_text_only_in_a_file_that_quotes_sparingly(tmp_path):
    assert read(tmp_path, 'id,text,amount\n1,"",""', "note") == [(1, "", None)]
    assert read(tmp_path, '"id","text","amount"\n"1",""," 2"', "note") == [(1, None, 2)]


def test_a_long_cell_changes_no_setting_of_the_process(tmp_path):
    limit = csv.field_size_limit()
    assert read(tmp_path, f'1,"{"x" * 200_000}"', "edge") == [(1, "x" * 200_000)]
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("separator", ",;\t")
def test_a_stray_quote_is_an_error_at_its_line(tmp_path, separator):
    text = '1,"Deluxe desk\n2,lamp\n3,"chair"'.replace(",", separator)
    with pytest.raises(thusly.Error, match=r"a\.csv:1:2: .* never closed"):
        read(tmp_path, text, "unheard_of")
