import pytest

import thusly


def warnings_of(tmp_path, kind, *rows, header="x"):
    lines = [f"{header},fee", *(f"{row},1" for row in rows)]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    (tmp_path / "t.rules").write_text(
        f'decision t(x: {kind}) gives (fee: int) by first from "t.csv".'
    )
    return thusly.load(tmp_path / "t.rules", allow_files=True, warn=False).warnings_given(())


@pytest.mark.parametrize(
    ("kind", "cell", "mend"),
    [
        *[("text", x, "write `-`") for x in ("any", "Other", "Rest of world")],
        *[("text", x, "`a, b`") for x in ("de or fr", "DE/FR", "DE; FR", "DE\nFR", "DE FR")],
        *[("text", x, "`a, b`") for x in ("[DE, FR]", "in (DE, FR)")],
        *[("text", x, "`not(a, b)`") for x in ("not DE", "all except de", "not in (DE, FR)")],
        ("text", "DE*", "`starts_with`"),
        ("decimal", "> 2, < 5", "range"),
        ("datetime", "[2026-01-01..2026-01-31]", "`< 2026-02-01`"),
        ("datetime", "> 2026-01-31", "`>= 2026-02-01`"),
    ],
)
def test_a_cell_that_seldom_means_what_it_says_is_warned_of_once(tmp_path, kind, cell, mend):
    (warning,) = warnings_of(tmp_path, kind, f'"{cell}"', f'"{cell}"')
    assert warning.line == 2
    assert mend in warning.hint


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        *[("text", x) for x in ("'any'", "'DE/FR'", "N/A", "not started", "5*", "not(DE, FR)")],
        *[("text", x) for x in ("Bosnia and Herzegovina", "text/plain", "Korea (South), Japan")],
        ("one_of([other, gold])", "other"),
        ("decimal", "< 2, > 5"),
        ("date", "<= 2026-01-31"),
        ("datetime", "[2026-01-01..2026-02-01)"),
        ("datetime", "<= 2026-01-31T00:00"),
    ],
)
def test_a_plain_cell_gets_no_warning(tmp_path, kind, cell):
    assert not warnings_of(tmp_path, kind, f'"{cell}"')


def test_other_is_a_value_in_a_column_that_has_a_catch_all(tmp_path):
    assert not warnings_of(tmp_path, "text", "other", "-")


def test_bare_ends_in_two_columns_are_warned_of(tmp_path):
    (warning,) = warnings_of(tmp_path, "int", ">= 0,< 2", "2,5", "7,7", header="x,x")
    assert (warning.line, "never fits" in warning.message) == (3, True)
