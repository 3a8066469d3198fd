import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

import thusly

SHIPPING = """\
decision shipping(country: text = de, weight: decimal) gives (fee: decimal = 19) by first:
  | country | weight    | fee  |
  | de, fr  | < 0.1     | 4.90 |
  | de      | [0.1..30] | 9.90 |
  | -       | < 30      | 12   |.
"""


@pytest.mark.parametrize(
    ("inputs", "fee"),
    [
        ({"country": "de", "weight": 0.1}, "9.90"),
        ({"country": "fr", "weight": Decimal("0.09"), "more": 1}, "4.90"),
        ({"weight": 30}, "9.90"),
        ({"country": "us", "weight": float("inf")}, "19"),
    ],
)
def test_numbers_of_any_type_compare_exactly_and_defaults_fill_in(inputs, fee):
    assert str(thusly.parse(SHIPPING).decide("shipping", inputs)["fee"]) == fee


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"weight": "x"}, "`weight` of `shipping` must be decimal, not 'x'"),
        ({"weight": True}, "must be decimal, not True"),
        ({"weight": None}, "optional"),
        ({"weight": float("nan")}, "must be decimal, not nan"),
        ({"weight": Decimal("NaN")}, "`weight` of `shipping`"),
        ({"weight": [1]}, "must be decimal"),
        ({"weight": 1, "contry": "fr"}, "There is a `contry`"),
        (defaultdict(int), "`weight` of `shipping` is missing"),
        ([1], "the inputs are a mapping"),
    ],
)
def test_a_wrong_input_is_named(inputs, words):
    with pytest.raises(thusly.Error, match=words):
        thusly.parse(SHIPPING).decide("shipping", inputs)


def test_times_and_durations_have_ranges():
    program = thusly.parse("""decision t(at: datetime, wait: duration) gives (late: bool):
        | at                     | wait                    | late |
        | >= 2026-01-01T00:00Z   | (minutes(5)..hours(2)]  | yes  |.""")
    at = datetime(2026, 1, 1, tzinfo=UTC)
    assert program.decide("t", {"at": at, "wait": timedelta(hours=2)}) == {"late": True}
    assert program.decide("t", {"at": at, "wait": timedelta(minutes=5)}) is None
    with pytest.raises(thusly.Error, match="time zone"):
        program.decide("t", {"at": at.replace(tzinfo=None), "wait": timedelta()})


def test_a_table_and_a_decision_are_plain_data():
    program = thusly.parse(SHIPPING, name="s.rules")
    table = program.tables["shipping"]
    assert [(column.name, column.type) for column in table.outputs] == [("fee", "decimal")]
    assert table.rows[1] == thusly.TableRow(
        2, ("de", "[0.1..30]"), (Decimal("9.90"),), "s.rules", 4
    )
    decision = program.decision("shipping", {"weight": 1})
    assert (decision.rows, decision.fitting) == (table.rows[1:2], table.rows[1:])
    assert json.loads(json.dumps(decision.to_json()))["rows"] == table.to_json()["rows"][1:2]


def test_what_a_table_gives_follows_changes_of_facts():
    kb = thusly.parse(
        SHIPPING + "fee(P, F) if parcel(P, W) and shipping(weight: W, fee: F)."
    ).start()
    kb.add_all("parcel", [(number, 1) for number in range(200)])
    assert [*kb.ask("fee(7, F)")] == [{"F": Decimal("9.90")}]
    assert len(kb.facts("fee")) == 200
    kb.remove("parcel", 7, 1)
    kb.add("parcel", 7, 31)
    assert (7, 19) in kb.facts("fee")
    assert len(kb.facts("fee")) == 200


def test_plans_and_odds_read_tables():
    text = """decision step(at: int) gives (to: int) by collect:
        | at  | to |
        | < 2 | 2  |
        | 2   | 5  |."""
    moves = "at(0). rule go: if at(A) and step(A, B) then go(B) ; not at(A) and at(B)."
    for direction in ("forward", "backward"):
        plan = thusly.parse(text + "\n" + moves).start().plan("at(5)", direction=direction)
        assert [*map(str, plan.steps)] == ["go(2)", "go(5)"]
    kb = thusly.parse(text + "\n0.3::at(2). 0.5::at(0). far if at(A) and step(A, 5).").start()
    assert "0.3" in str(kb.odds("far"))
