"""Looking back, forgetting, and opening a file with rules that have changed."""

import shutil
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

import thusly

RECORD = "record order(id: int, total: decimal) key id.\n"
LARGE = "large(O) if order(id: O, total: T) and T > 100.\n"
REFUND = "rule refund: if order(id: O) and large(O) then pay(O) ; paid(O).\n"
SHOP = RECORD + LARGE + REFUND


@pytest.fixture
def path(tmp_path):
    """Order 1 was refunded, 2 is too small, and 3 waits for a run."""
    with thusly.parse(SHOP).open(tmp_path / "shop.db") as kb:
        kb.add_all("order", [(1, 500), (2, 50)])
        kb.run()
        kb.add("order", 3, 700)
    return tmp_path / "shop.db"


def actions(kb):
    return [str(each) for each in kb.run().actions]


def test_a_past_decision_is_explained_under_the_rules_and_facts_of_its_time(path):
    then = datetime.now()
    with thusly.parse(SHOP.replace("100", "1000")).open(path) as kb:
        kb.remove("order", id=1)
        past = kb.as_of(then)
        assert past.why("paid(1)").to_text().endswith("500, which is > 100")
        assert past.holds("large(3)") and not kb.holds("large(3)")
        assert not kb.as_of(datetime.now()).holds("order(id: 1)")
        for change in (lambda: past.add("paid", 9), past.run, past.transaction().__enter__):
            with pytest.raises(thusly.Error, match="cannot be changed"):
                change()
        assert past.holds("assertz(paid(9))") and not past.holds("paid(9)")
        assert actions(past.fork()) == ["pay(3)"]
        with pytest.raises(thusly.Error, match="no history as early as"):
            kb.as_of(then - timedelta(days=1))
        with pytest.raises(thusly.Error, match="expected a time"):
            kb.as_of("last week")
    with pytest.raises(thusly.Error, match="needs a durable"):
        kb.fork().as_of(then)


def test_forgetting_drops_history_and_nothing_else(path):
    program = thusly.parse(SHOP)
    with program.open(path) as kb:
        early = datetime.now()
        for total in range(300):
            kb.update("order", id=2, total=Decimal(total) / 10)
        late, why = datetime.now(), kb.why("paid(1)").to_text()
        kb.add("order", 4, 1)
        kb.forget(before=late)
        with pytest.raises(thusly.Error, match="no history as early as"):
            kb.as_of(early)
        assert len(kb.as_of(late).facts("order")) == 3
        kb.add("order", 5, 1)
    with program.open(path) as kb:
        assert len(kb.facts("order")) == 5 and kb.why("paid(1)").to_text() == why
        assert actions(kb) == ["pay(3)"]


@pytest.mark.parametrize("strategy", ["order", "recent", "specific", "random"])
def test_a_rule_with_the_same_text_does_not_fire_again_and_a_new_one_fires(path, strategy):
    text = f":- strategy({strategy}).\n{RECORD}{LARGE}rule log: if paid(1) then logged ; true.\n"
    program = thusly.parse(text + REFUND.replace(" then", "\n   then"))
    program.open(path).close()
    with program.open(path) as kb:
        assert sorted(actions(kb)) == ["logged", "pay(3)"]
        assert "rule refund in firing 1" in kb.why("paid(1)").to_text()
        kb.remove("order", id=1)
        kb.add("order", 1, 500)
        assert actions(kb) == ["pay(1)"]


def test_a_rule_that_has_changed_fires_afresh(path):
    kb = thusly.parse(SHOP.replace("pay(O)", "repay(O)")).restore(path)
    assert actions(kb) == ["repay(1)", "repay(3)"]


def test_a_changed_definition_gives_a_kept_rule_its_new_matches(path):
    assert actions(thusly.parse(SHOP.replace("100", "10")).restore(path)) == ["pay(2)", "pay(3)"]


def test_new_optional_and_defaulted_fields_are_filled_in(path):
    fields = "id: int, note: optional(text), total: decimal, tier: text = basic"
    with thusly.parse(f"record order({fields}) key id.\n{LARGE}{REFUND}").open(path) as kb:
        assert kb.facts("order")[0] == (1, None, 500, "basic")
        assert actions(kb) == ["pay(3)"]
        assert "rule refund in firing 1" in kb.why("paid(1)").to_text()


def test_a_nested_record_gains_a_field_too(tmp_path):
    rest = """record cart(id: int, lines: list(line)).
        rule r: if cart(lines: Ls) and line(sku: S) in Ls then pick(S) ; true."""
    with thusly.parse("record line(sku: text).\n" + rest).open(tmp_path / "a.db") as kb:
        kb.add("cart", 1, [{"sku": "a"}])
        assert actions(kb) == ["pick(a)"]
    kb = thusly.parse("record line(sku: text, n: int = 1).\n" + rest).restore(tmp_path / "a.db")
    assert kb.facts("cart")[0].lines == [("a", 1)] and actions(kb) == []


def test_facts_and_directives_follow_the_text(tmp_path, capsys):
    with thusly.parse("rate(1). rate(2). :- write(a).").open(tmp_path / "a.db") as kb:
        kb.add("rate", 9)
    kb = thusly.parse("rate(2). rate(3). :- write(a). :- write(b).").restore(tmp_path / "a.db")
    assert kb.facts("rate") == [(2,), (9,), (3,)]
    assert capsys.readouterr().out == "ab"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("record order(id: int, total: decimal, tier: text).", "field `tier` of `order`"),
        ("record order(id: int).", "lost its field `total`"),
        ("record order(id: int, total: text).", "field `total` of `order`"),
        ("record order(id: float, total: decimal).", "field `id` of `order`"),
        ("record order(id: int, total: decimal, n: int = 1) key n.", "`order` with `n`"),
        ("other(1).", "record `order`"),
        (RECORD + ":- dynamic paid/2.", "`paid`"),
        (RECORD + "paid(X) :- order(X, _).", "`paid/1`"),
    ],
)
def test_any_other_mismatch_is_refused_by_name(path, text, named):
    before = path.read_bytes()
    with pytest.raises(thusly.Error, match=rf"shop\.db does not fit the rules.*{named}"):
        thusly.parse(text).open(path)
    assert path.read_bytes() == before


def test_a_file_of_version_1_opens(tmp_path):
    """It was made once, as `version1.rules` tells, and must never be made again."""
    here = Path(__file__).parent
    program = thusly.load(here / "version1.rules")
    with program.open(shutil.copy(here / "version1.db", tmp_path)) as kb:
        assert [tuple(each) for each in kb.facts("order")] == [
            (2, Decimal("50.00"), datetime(2026, 1, 2), timedelta(days=1), [("b", 2)]),
            (3, Decimal("700.00"), datetime(2026, 1, 3), None, []),
            (4, Decimal("900.00"), datetime(2026, 1, 4), None, []),
            (5, Decimal("800.00"), datetime(2026, 1, 5), None, []),
        ]
        assert "since removed" in kb.why("paid(1)").to_text()
        assert "rule note in firing 1" in kb.why("seen(1)").to_text()
        assert list(kb.ask("friend(X), nb_getval(rate, R)")) == [{"X": "ann", "R": 0.5}]
        assert actions(kb) == ["pay(4)", "pay(5)", "review(4)", "review(5)", "count(4)"]
