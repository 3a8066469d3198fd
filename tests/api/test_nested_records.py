import json
import pickle
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum

import pytest

import thusly

RULES = """
record line(sku: text, price: decimal, count: int = 1, note: optional(text) = new).
record address(country: text).
record order(id: int, ship_to: address, lines: list(line), tags: list(text) = [],
    tier: one_of([basic, gold]) = basic, due: list(date) = [], hold: duration = hours(1)) key id.
total(O, Sum) if order(id: O, lines: Ls) and aggregate_all(sum(P), line(price: P) in Ls, Sum).
"""
LINE = {"sku": "a", "price": 2.5}
ORDER = {"id": 1, "ship_to": {"country": "de"}, "lines": [LINE, LINE]}
ROW = (1, ("de",), [("a", Decimal("2.5"), 1, "new")] * 2, [], "basic", [], timedelta(hours=1))


@pytest.fixture
def kb():
    return thusly.parse(RULES).start()


@dataclass
class Line:
    sku: str
    price: Decimal


@dataclass(frozen=True, slots=True)
class Address:
    country: str


class Tier(Enum):
    BASIC = "basic"


@dataclass
class Order:
    id: int
    ship_to: Address
    lines: list = field(default_factory=list)
    tier: Tier = Tier.BASIC


def as_model(order):
    pydantic = pytest.importorskip("pydantic")
    line = pydantic.create_model("Line", sku=(str, ...), price=(Decimal, ...))
    address = pydantic.create_model("Address", country=(str, ...))
    fields = {"id": (int, ...), "ship_to": (address, ...), "lines": (list[line], ...)}
    return pydantic.create_model("Order", **fields)(**order)


@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize(
    "make",
    [dict, as_model, lambda _: Order(1, Address("de"), [Line("a", Decimal("2.5"))] * 2)],
)
def test_documents_go_in_whole(kb, make, copies):
    kb.add_all("order", [make(ORDER)] * copies)
    assert kb.facts("order") == [ROW]
    assert kb.facts("total") == [(1, Decimal("5.0"))]


def test_rows_come_back_with_names_and_go_in_again(kb):
    kb.add("order", **ORDER)
    (row,) = kb.facts("order")
    assert (row.ship_to.country, row.lines[1].price) == ("de", Decimal("2.5"))
    assert pickle.loads(pickle.dumps(row)).lines[0].sku == "a"
    assert kb.holds("order(lines: Ls), L in Ls", L=row.lines[0])
    assert not kb.add("order", *row)
    kb.update("order", id=1, lines=[*row.lines, {"sku": "b", "price": 1}])
    assert kb.facts("total") == [(1, Decimal("6.0"))]
    kb.remove("order", ship_to={"country": "de"})
    assert kb.facts("total") == []


@pytest.mark.parametrize("ending", ["json", "jsonl", "csv", "tsv"])
def test_what_is_written_reads_back(kb, tmp_path, ending):
    lines = [{"sku": 'a, "b"', "price": Decimal("1.234"), "note": None}, LINE]
    more = {"tags": ["[]", "=x", ""], "due": [date(2026, 2, 1)], "hold": timedelta(-1, 0, 5)}
    kb.add_all("order", [ORDER, {**ORDER, "id": 2, "lines": lines, "tier": "gold", **more}])
    kb.write_file("order", path := tmp_path / f"orders.{ending}")
    other = kb.program.start()
    other.add_file("order", path)
    assert other.facts("order") == kb.facts("order")


def test_a_json_file_keeps_its_digits_and_may_spell_names_its_own_way(kb, tmp_path):
    path = tmp_path / "order.json"
    path.write_text('{"id": 1, "shipTo": {"Country": "de"}, "lines": [{"sku": 7, "price": 2.50}]}')
    kb.add_file("order", path)
    assert repr(kb.facts("order")[0].lines) == (
        "[line(sku='7', price=Decimal('2.50'), count=1, note='new')]"
    )


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lines": [LINE, LINE, {**LINE, "price": "x"}]}, r"`lines\[2\].price` .* must be decimal"),
        ({"lines": [{"sku": "a"}]}, r"`lines\[0\].price` of `order` is missing"),
        ({"lines": [{**LINE, "cuont": 2}]}, r"(?s)`lines\[0\].count` .*There is a `cuont`"),
        ({"lines": LINE}, r"`lines` of `order` must be list\(line\)"),
        ({"lines": [None]}, r"`lines\[0\]` of `order` must be line"),
        ({"ship_to": "de"}, "`ship_to` of `order` must be address"),
        ({"ship_to": {"country": {"a": 1}}}, "`ship_to.country` of `order` must be text"),
        ({"tags": "vip"}, r"must be list\(text\)"),
        ({"tier": "glod"}, "Did you mean `gold`"),
    ],
)
def test_a_wrong_value_names_its_path_and_adds_nothing(kb, tmp_path, from_file, change, message):
    orders = [ORDER, {**ORDER, "id": 2, **change}]
    (path := tmp_path / "orders.json").write_text(json.dumps(orders))
    with pytest.raises(thusly.Error, match=message):
        kb.add_file("order", path) if from_file else kb.add_all("order", orders)
    assert kb.facts("order") == []


def test_an_empty_cell_or_a_missing_column_takes_the_default(tmp_path):
    kb = thusly.parse("record c(id: int, tier: text = basic, limit: int = 5, x = y).").start()
    (path := tmp_path / "c.csv").write_text("id,tier\n1,\n2,gold\n")
    kb.add_file("c", path)
    kb.add("c", 3, limit=None)
    kb.add_all("c", [(4, "gold")])
    kb.tell("c(5)")
    tiers = ["basic", "gold", "basic", "gold", "basic"]
    assert kb.facts("c") == [(at, tier, 5, "y") for at, tier in enumerate(tiers, 1)]


def test_a_document_that_holds_itself_is_refused():
    kb = thusly.parse("record node(next: optional(node)).").start()
    node = {}
    node["next"] = node
    with pytest.raises(thusly.Error, match="past the limit of 100 levels"):
        kb.add_all("node", [node])
