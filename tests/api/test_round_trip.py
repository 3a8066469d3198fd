"""Whatever is written to a file of facts reads back as the same facts."""

import json
import math
import warnings
from datetime import UTC, date, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import thusly

ENDINGS = ["csv", "tsv", "json", "jsonl"]
AWKWARD = [
    *("", " ", " x ", "007", "1,5", "1.234", "none", "true", "[]", "nan", "1.0Inf", "v", "sep=;"),
    *("=1+2", "'=1", "'", "'null", "'\"a\"'", "zoe\u0308", "\u212b", "\0", "\ufeff", "\ud800"),
    *('"Weird" Al', "a\r\nb", "a;b|c", "\x1a", "\u00a0x"),
]
TEXTS = st.sampled_from(AWKWARD) | st.text("ab1=-'\",;|\t\r\n é\u0308", max_size=5)
INTS = st.integers() | st.integers(0, 10**120)
FLOATS = st.floats() | st.sampled_from([1.234, -12.125, 0.1, 1e22, 5e-324])
DECIMALS = (
    st.decimals(-999, 999, places=3)
    | st.decimals(allow_nan=False)
    | st.sampled_from([*map(Decimal, ["2", "1.50", "1E+3", "1.234E+9", "NaN", "-Infinity"])])
)
ZONES = st.sampled_from([UTC, timezone(timedelta(minutes=-210)), ZoneInfo("Europe/Berlin"), None])
SIMPLE = {
    "text": TEXTS,
    "int": INTS,
    "float": FLOATS,
    "decimal": DECIMALS,
    "number": INTS | FLOATS | DECIMALS,
    "bool": st.booleans(),
    "date": st.dates(),
    "datetime": st.datetimes(timezones=ZONES),
    "duration": st.timedeltas(),
    "one_of([a, 'B c'])": st.sampled_from(["a", "B c"]),
    "one_of([1, 2])": st.sampled_from([1, 2]),
}
PART = ", ".join(f"f{at}: {kind}" for at, kind in enumerate(SIMPLE))
TYPES = {
    **SIMPLE,
    **{f"optional({kind})": st.none() | values for kind, values in SIMPLE.items()},
    **{f"list({kind})": st.lists(values, max_size=2) for kind, values in SIMPLE.items()},
    "text = basic": TEXTS,
    "optional(int) = 3": st.none() | INTS,
    "list(optional(text))": st.lists(st.none() | TEXTS, max_size=2),
    "optional(list(list(int)))": st.none() | st.lists(st.lists(INTS, max_size=2), max_size=2),
    "part": st.tuples(*SIMPLE.values()),
    "list(part)": st.lists(st.tuples(*SIMPLE.values()), max_size=2),
}


def assert_reads_back(program, rows, path):
    first, second = program.start(), program.start()
    first.add_all("row", rows)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        first.write_file("row", path)
        second.add_file("row", path)
    # The knowledge base is the judge of sameness: to Python, 1 equals 1.0, and NaN nothing.
    assert len(second.facts("row")) == len(first.facts("row")), path.read_text("utf-8")
    assert second.add_all("row", rows) == 0, path.read_text("utf-8")


@pytest.mark.parametrize("kind", TYPES)
def test_each_type_reads_back_in_every_format(tmp_path, kind):
    alone = thusly.parse(f"record part({PART}). record row(v: {kind}).")
    paired = thusly.parse(f"record part({PART}). record row(v: {kind}, w: {kind}).")

    @settings(max_examples=12)
    @given(st.lists(st.tuples(TYPES[kind], TYPES[kind]), max_size=3))
    def check(rows):
        for ending in ENDINGS:
            assert_reads_back(alone, [row[:1] for row in rows], tmp_path / f"a.{ending}")
            assert_reads_back(paired, rows, tmp_path / f"a.{ending}")

    check()


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("kind", ["text", "optional(text)", "text = basic", "list(text)"])
def test_awkward_text_reads_back(tmp_path, kind, ending):
    values = [[text] for text in AWKWARD] if "list" in kind else AWKWARD
    for fields, more in (
        ("", ()),
        (", w: optional(text)", ("w",)),
        (", w: optional(int)", (None,)),
    ):
        program = thusly.parse(f"record row(v: {kind}{fields}).")
        assert_reads_back(program, [(each, *more) for each in values], tmp_path / f"a.{ending}")


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("value", [1.234, math.inf, -math.inf, math.nan, None, " x ", "zoe\u0308"])
def test_plain_values_read_back_without_a_record(tmp_path, value, ending):
    assert_reads_back(thusly.parse(":- dynamic row/2."), [(1, value)], tmp_path / f"a.{ending}")


@pytest.mark.parametrize("value", ["12", "", date(2026, 1, 31), Decimal("1.10"), [1]])
def test_told_values_that_need_a_type_to_read_back_are_named(tmp_path, value):
    kb = thusly.parse(":- dynamic row/2.").start()
    kb.add("row", 1, value)
    with pytest.warns(thusly.RuleWarning, match="will not read back"):
        kb.write_file("row", tmp_path / "a.csv")


def test_our_json_can_be_given_to_add_all(tmp_path):
    program = thusly.parse("record row(a: decimal, b: float, c: duration, d: list(decimal)).")
    rows = [(Decimal("19.90"), math.inf, timedelta(-1, 5), [Decimal("1E+3")])]
    first, second = program.start(), program.start()
    first.add_all("row", rows)
    first.write_file("row", tmp_path / "a.json")
    second.add_all("row", json.loads((tmp_path / "a.json").read_text()))
    assert repr(second.facts("row")) == repr(first.facts("row"))


VERSION_1 = {
    "csv": 't,o,n,d\r\n\'=1+2,,1.5,1:30:00\r\n\'90s,"a,""b""",2,"\'-1 day, 0:00:00"\r\n',
    "tsv": 't\to\tn\td\r\n\'=1+2\t\t1.5\t1:30:00\r\n\'90s\t"a,""b"""\t2\t\'-1 day, 0:00:00\r\n',
    "jsonl": '{"t": "=1+2", "o": null, "n": 1.5, "d": "1:30:00"}\n'
    '{"t": "\'90s", "o": "a,\\"b\\"", "n": "2", "d": "-1 day, 0:00:00"}\n',
}


@pytest.mark.parametrize("ending", VERSION_1)
def test_files_of_version_1_read_as_they_did(tmp_path, ending):
    (path := tmp_path / f"a.{ending}").write_bytes(VERSION_1[ending].encode())
    kb = thusly.parse("record row(t: text, o: optional(text), n: number, d: text).").start()
    kb.add_file("row", path)
    expected = [("=1+2", None, Decimal("1.5"), "1:30:00"), ("'90s", 'a,"b"', 2, "-1 day, 0:00:00")]
    assert repr([*map(tuple, kb.facts("row"))]) == repr(expected)
