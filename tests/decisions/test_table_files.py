import pickle
from datetime import date, datetime
from decimal import Decimal

import pytest

import thusly

HEADER = "decision t(country: text, weight: decimal) gives (fee: decimal) by first"


@pytest.fixture
def load(tmp_path):
    def load_table(content, name="t.csv", header=HEADER, sheet=""):
        if isinstance(content, str):
            (tmp_path / name).write_text(content, encoding="utf-8", newline="")
        else:
            content.save(tmp_path / name)
        (tmp_path / "t.rules").write_text(f'{header} from "{name}{sheet}".')
        return thusly.load(tmp_path / "t.rules", allow_files=True, warn=False)

    return load_table


def workbook(**sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def fees(program):
    cases = [("fr", 1), ("de", 2.5), ("de", 1500), ("us", 1)]
    found = [program.decide("t", {"country": x, "weight": y}) for x, y in cases]
    return [each and str(each["fee"].normalize()) for each in found]


@pytest.mark.parametrize(
    "text",
    [
        'country,weight,fee\n"de, fr",< 2.5,4.90\nde,[2.5..1500],9.125\n',
        "\ufeffRates 2026;;\r\n\r\nFee;Country;Weight;Note\r\n4,90 €;de, fr;< 2,5;\r\n"
        "9,125;de;[2,5..1.500];heavy\r\n;;;\r\n",
        "sep=\t\ncountry\tweight\tweight\tfee\nde,fr\t\t<2.5\t$4.90\nde\t>=2.5\t<=1,500\t9.125\n",
    ],
)
def test_a_csv_file_reads_the_same_however_it_was_saved(load, text):
    assert fees(load(text)) == ["4.9", "9.125", "9.125", None]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("country,weight,fee\nde,2-30,1\n", 2, ["`2-30`", "row 1", "`weight`", "[2..30)"]),
        ("country,weight,fee\nde,-,1\nde,fr,< 2,1\n", 3, ["expected 3 cells", "double quotes"]),
        ("country,weight,fee\nde,< 2\n", 2, ["found 2"]),
        ("country,weight,fee\nde,< 2,\n", 2, ["empty cell", "optional(decimal)"]),
        ("country;weight;fee\nde;< 1.500;1\n", 2, ["may be 1.500 or 1500"]),
        ("country;weight;fee\nde;1,5;1\n", 2, ["write `1, 5`", "`1.5`"]),
        ("country,wieght,fee\nde,1,1\n", 1, ["`weight`", "`wieght`"]),
        ("country,weight,fee\nde,[3..2],1\n", 2, ["empty"]),
        ("country,weight,fee\n*,1,1\n", 2, ["Any value is `-`"]),
        ("country,weight,fee\n", 1, ["no rows"]),
    ],
)
def test_a_mistake_names_its_place_and_its_mend(load, text, line, words):
    with pytest.raises(thusly.Error) as caught:
        load(text)
    assert (caught.value.file[-5:], caught.value.line) == ("t.csv", line)
    assert all(each in str(caught.value) for each in words), str(caught.value)


def test_a_column_that_is_not_declared_is_warned_of(load):
    [warning] = load("country,tier,weight,fee,Comments\n-,gold,-,1,x\n").warnings
    assert "no column `tier`" in warning.message


def test_a_line_of_totals_is_warned_of(load):
    assert "line of totals" in load("country,weight,fee\n-,-,1\nTotal,,1\n").warnings[0].message


def test_the_file_settles_the_order_of_day_and_month(load):
    header = "decision t(day: date) gives (rate: decimal)"
    program = load("day,rate\n[01/02/2026..28/02/2026],10%\n", header=header)
    assert program.decide("t", {"day": date(2026, 2, 1)}) == {"rate": Decimal("0.1")}
    assert program.decide("t", {"day": "2026-01-02"}) is None


def test_a_table_in_a_file_needs_permission(load, tmp_path):
    load("country,weight,fee\n-,-,1\n")
    with pytest.raises(thusly.Error, match="may not read other files"):
        thusly.load(tmp_path / "t.rules")


def test_a_workbook_gives_its_numbers_merged_cells_and_lines(load, tmp_path):
    rows = [
        ["Rates"],
        [],
        ["Country", "Weight", "Fee"],
        ["de, fr", "< 2.5", 4.9],
        [None, None, 9.125],
    ]
    book = workbook(Notes=[["read me"]], Rates=rows)
    book["Rates"].merge_cells("A4:A5")
    program = load(book, "t.xlsx")
    (tmp_path / "t.xlsx").unlink()
    for each in (program, pickle.loads(pickle.dumps(program))):
        assert fees(each) == ["4.9", "9.125", "9.125", None]
    proof = program.start().why("t(de, 3, Fee)")
    assert (proof.file.endswith("t.xlsx#Rates"), proof.line) == (True, 5)


def test_of_two_sheets_that_would_do_one_must_be_named(load):
    header = ["country", "weight", "fee"]
    book = workbook(Old=[header, ["-", "-", 1]], New=[header, ["-", "-", 2]])
    with pytest.raises(thusly.Error, match="`Old` and `New`"):
        load(book, "t.xlsx")
    assert fees(load(book, "t.xlsx", sheet="#New")) == ["2"] * 4


@pytest.mark.parametrize("cell", ["#N/A", "=A1"])
def test_a_formula_without_a_value_is_not_taken_for_any(load, cell):
    with pytest.raises(thusly.Error, match="formula has no value"):
        load(workbook(t=[["country", "weight", "fee"], [cell, "-", 1]]), "t.xlsx")


def test_a_saved_state_keeps_the_table_that_it_was_made_under(load, tmp_path):
    with load("country,weight,fee\n-,-,1\n").open(tmp_path / "kb.db") as kb:
        kb.add("seen", 1)
    then = datetime.now()
    with load("country,weight,fee\n-,-,2\n").open(tmp_path / "kb.db") as kb:
        assert [*kb.as_of(then).ask("t(de, 1, F)")] == [{"F": 1}]
        assert [*kb.ask("t(de, 1, F)")] == [{"F": 2}]
