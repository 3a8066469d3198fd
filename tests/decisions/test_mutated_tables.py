"""Whatever is done to a table's text, using it gives a result or a `thusly.Error`."""

import pytest

import thusly
from tests.decisions.test_dmn import APPLICANT, RATE, RISK, V11
from tests.test_mutated_files import survives

HEADER = "decision t(c: text, w: decimal, d: date, x) gives (fee: optional(decimal) = 1) by first"
ROWS = """c | w | d | x | fee
"de", fr | [1..2.5) | >= 2026-01-31 | not(1, "a") | 4.90
not(us) | < 1, 7 | date("2026-01-01") | true | """
INLINE = (
    HEADER
    + ":\n| "
    + ROWS.replace("\n", " |\n| ")
    + " |.\ntest a: given p(1) expect t(a, 1, '2026-01-01', 2, F)."
)
DMN = f'<definitions xmlns="{V11}">{APPLICANT}{RATE}{RISK}</definitions>'


def use(path):
    program = thusly.load(path, allow_files=True, warn=False)
    program.check_tables()
    program.test(max_steps=1000)
    for name, table in program.tables.items():
        program.decision(name, dict.fromkeys(column.name for column in table.inputs)).to_json()


@pytest.mark.parametrize(
    ("name", "text"), [("t.rules", INLINE), ("t.dmn", DMN)], ids=["inline", "DMN"]
)
def test_a_mutated_program(name, text, tmp_path):
    survives(use, text, tmp_path / name)


def test_a_mutated_csv_file(tmp_path):
    (tmp_path / "t.rules").write_text(f'{HEADER} from "t.csv".')
    survives(lambda _: use(tmp_path / "t.rules"), ROWS.replace("|", ";"), tmp_path / "t.csv")
