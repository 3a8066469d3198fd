"""Values and containers from the rest of Python's world, as they meet typed fields."""

import copy
import enum
import json
import sqlite3
import uuid
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace

import pytest

import thusly

PROGRAM = thusly.parse(
    """
    record order(id: int, tier: text, total: decimal, paid: optional(date)) key id.
    record reading(value: float).
    :- dynamic value/1, pair/2.
    0.5::late(O) :- order(id: O).
    """
)
ROW = (1, "gold", Decimal(500), None)


class Tier(enum.Enum):
    GOLD = "gold"


class Number(enum.IntEnum):
    ONE = 1


@pytest.fixture
def kb():
    return PROGRAM.start()


def from_sqlite():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    rows = database.execute("select 500 as total, 'gold' as tier, 1 as id").fetchall()
    database.close()
    return rows


def indexed_frame():
    frame = pytest.importorskip("pandas").DataFrame({"id": [1], "tier": ["gold"], "total": [500]})
    return frame.set_index("id")


@pytest.mark.parametrize(
    "rows",
    [
        lambda: [(Number.ONE, Tier.GOLD, 500, float("nan"))],
        lambda: [SimpleNamespace(total=500, id=1, tier="gold")],
        from_sqlite,
        indexed_frame,
    ],
)
def test_rows_take_the_types_of_their_fields(kb, rows):
    kb.add_all("order", rows())
    assert repr([*map(tuple, kb.facts("order"))]) == repr([ROW])


def test_two_columns_of_one_name_are_refused(kb):
    frame = pytest.importorskip("pandas").DataFrame([[1, 2]], columns=["a", "a"])
    with pytest.raises(thusly.Error, match="2 columns are named `a`"):
        kb.add_all("pair", frame)


@pytest.mark.parametrize("direction", ["backward", "forward"])
def test_a_keyword_takes_the_type_of_its_field(kb, direction):
    kb.add("order", 1, "gold", 500, date(2026, 1, 2))
    given = {"T": 500, "D": "2026-01-02", "R": Tier.GOLD, "direction": direction}
    assert kb.holds("order(total: T, paid: D, tier: R)", **given)
    assert not kb.holds("not order(total: T, paid: D, tier: R)", **given)
    with pytest.raises(thusly.Error, match="`id` of `order` must be int, not '1'"):
        kb.holds("order(id: O)", O="1", direction=direction)


def test_keywords_bind_the_variables_of_odds(kb):
    kb.add_all("order", [ROW, (2, "gold", 7, None)])
    assert kb.odds("late(O)", O=2) == {"late(2)": 0.5}
    assert [*kb.odds("late(O) and order(id: O, total: T)", T=7).values()] == [0.5]
    with pytest.raises(thusly.Error, match="no variable `X`"):
        kb.odds("late(O)", X=2)


@pytest.mark.parametrize("count", [1, 20])
def test_nan_is_one_value_that_can_be_removed(kb, count):
    assert kb.add_all("reading", [(float("nan"),) for _ in range(count)]) == 1
    assert kb.remove("reading", float("nan"))


def test_numpy_values_become_pythons_own_wherever_they_stand():
    numpy = pytest.importorskip("numpy")
    rules = ":- dynamic value/1. next(Y) if Y is half(5) + 1."
    kb = thusly.parse(rules, functions={"half": lambda n: numpy.float64(n / 2)}).start()
    moment, span = numpy.datetime64("2026-01-02", "ns"), numpy.timedelta64(10**9, "ns")
    kb.add("value", [numpy.int64(1), moment, span, numpy.array([2])])
    assert repr(kb.facts("value")) == repr([([1, datetime(2026, 1, 2), timedelta(0, 1), [2]],)])
    assert kb.facts("next") == [(3.5,)]


def test_other_objects_are_written_as_their_text(kb, tmp_path):
    key = uuid.UUID(int=1)
    kb.add("pair", key, Tier.GOLD)
    kb.write_file("pair", tmp_path / "a.csv")
    kb.write_file("pair", tmp_path / "a.json")
    assert (tmp_path / "a.csv").read_text() == f"{key},gold\n"
    assert json.loads((tmp_path / "a.json").read_text()) == [[str(key), "gold"]]


@pytest.mark.parametrize("make_copy", [copy.copy, copy.deepcopy])
def test_a_copy_is_a_fork(kb, make_copy):
    make_copy(kb).add("value", 1)
    assert kb.facts("value") == []


def test_answers_print_and_give_json_without_being_used_up(kb):
    kb.add_all("value", [1, Decimal("2.5")])
    answers = kb.ask("value(X)")
    assert str(answers) == "X = 1\nX = 2.5"
    assert answers.to_json() == {"status": "complete", "answers": [{"X": 1}, {"X": "2.5"}]}
    assert len(list(answers)) == 2
    assert str(kb.ask("between(1, inf, X)")).endswith("…")


def test_a_dict_given_to_add_is_told_how(kb):
    with pytest.raises(thusly.Error, match="as keywords"):
        kb.add("order", {"id": 1, "tier": "gold", "total": 5})


async def later():
    return False


@pytest.mark.parametrize(
    "call",
    [
        lambda kb: kb.add("order", 1, "gold", float("inf"), None),
        lambda kb: kb.add_file("order", None),
        lambda kb: kb.write_file("order", 3),
        lambda kb: kb.on([], print),
        lambda kb: thusly.parse("a.", functions=[len]),
        lambda kb: thusly.parse("a.", functions={"later": later}),
    ],
)
def test_a_wrong_argument_is_an_error_of_ours(kb, call):
    with pytest.raises(thusly.Error):
        call(kb)
