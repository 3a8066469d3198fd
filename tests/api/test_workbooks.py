import sys
from datetime import date, datetime, timedelta
from decimal import Decimal

import openpyxl
import pytest

import thusly

pytestmark = pytest.mark.filterwarnings("error::thusly.RuleWarning")

RULES = """
record sale(id: text, price: decimal, day: date, count: int, paid: bool, note: optional(text)).
record trip(start: datetime, takes: duration, rate: float).
:- dynamic pair/2.
"""
HEADER = ["ID", "Price", "Day", "Count", "Paid", "Note"]
ROWS = [
    ["007", 1.234, date(2026, 3, 14), 2, True, "zoë"],
    [1008, 0.1 + 0.2, datetime(2026, 2, 1), 1500.0, False, None],
]
SALES = [
    ("007", Decimal("1.234"), date(2026, 3, 14), 2, True, "zoë"),
    ("1008", Decimal("0.3"), date(2026, 2, 1), 1500, False, None),
]


def saved(folder, merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


def read(path, name="sale", **options):
    kb = thusly.parse(RULES).start()
    kb.add_file(name, path, **options)
    return [tuple(row) for row in kb.facts(name)]


@pytest.mark.parametrize(
    "sheets",
    [
        {"One": [HEADER, *ROWS]},
        {"One": ROWS},
        {"One": [[], *([None, *row] for row in ROWS)]},
        {"One": [["Sales"], [], HEADER, ROWS[0], [], ROWS[1]], "merge": "A1:F1"},
        {"One": [["Sales"], *ROWS], "merge": "A1:F1"},
        {"Empty": [], "Notes": [["Made in March"]], "Data": [HEADER, *ROWS]},
        {"Old": [HEADER, ROWS[0]], "Sale": [HEADER, *ROWS]},
        {
            "Typed as text": [
                HEADER,
                [" 007 ", "1,234", "14/03/2026", "2", "yes", "zoe\u0308"],
                ["1008", "0,3", "01/02/2026", "1.500", 0, ""],
            ]
        },
    ],
)
def test_a_workbook_reads_the_same_however_it_is_laid_out(tmp_path, sheets):
    assert repr(read(saved(tmp_path, **sheets))) == repr(SALES)


def test_times_durations_and_untyped_cells_keep_their_values(tmp_path):
    trip = (datetime(2026, 1, 31, 14, 30), timedelta(hours=26, minutes=5), 0.125)
    pairs = [(1, date(2026, 1, 31)), (2.5, True)]
    path = saved(tmp_path, trip=[trip], pair=pairs)
    assert read(path, "trip") == [trip]
    assert repr(read(path, "pair")) == repr(pairs)


def test_a_sheet_is_named_where_several_could_be_meant(tmp_path, thusly_cli):
    path = saved(tmp_path, March=[HEADER, ROWS[0]], April=[HEADER, ROWS[1]])
    with pytest.raises(thusly.Error, match="any of the sheets `March`, `April`"):
        read(path)
    assert read(path, sheet="april") == read(f"{path}#April") == SALES[1:]
    with pytest.raises(thusly.Error, match="Did you mean `March`"):
        read(path, sheet="Marhc")
    (tmp_path / "a.rules").write_text(RULES)
    facts = f"sale={path}#April"
    result = thusly_cli(
        "ask", tmp_path / "a.rules", "--facts", facts, "-q", "sale(id: I)", "--json"
    )
    assert result.json["answers"] == [{"I": "1008"}]


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        (6, "#N/A", "holds the error `#N/A`"),
        (6, "=A1", "saved without its value"),
        (3, 46053, "format of a date"),
        (3, datetime(2026, 1, 1, 9), "no time"),
        (4, 1.5, "must be int"),
    ],
)
def test_a_bad_cell_is_placed(tmp_path, column, value, words):
    bad = [value if at == column else cell for at, cell in enumerate(ROWS[1], 1)]
    with pytest.raises(thusly.Error, match=words) as caught:
        read(saved(tmp_path, One=[HEADER, ROWS[0], bad]))
    assert (caught.value.line, caught.value.column) == (3, column)


def test_a_workbook_that_cannot_be_read_says_why(tmp_path, monkeypatch):
    path = saved(tmp_path, One=ROWS)
    (tmp_path / "a.csv").write_bytes(path.read_bytes())
    with pytest.raises(thusly.Error, match="If it is a workbook"):
        read(tmp_path / "a.csv")
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(thusly.Error, match="cannot read this workbook"):
        read(path)
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(thusly.Error, match="pip install python-calamine"):
        read(path)
