"""What a file holds, and what is refused."""

import enum
import math
import pickle
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import pytest

import thusly

SHOP = """
record order(id: int, total: decimal, note) key id.
large(O) if order(id: O, total: T) and T > 100.
rule refund: if large(O) then pay(O) ; paid(O).
"""
BERLIN = ZoneInfo("Europe/Berlin")
VALUES = [
    *(0, -(10**5000), 1.0, math.inf, True, None, "", "[]", "nan", "\ud800\x00é", b"\xff", 1j),
    *(Decimal("1.50"), Fraction(1, 3), date(2026, 1, 2), time(1, 2), uuid.UUID(int=5)),
    *(datetime(2026, 1, 2, 3), datetime(2026, 1, 2, 3, tzinfo=UTC), timedelta(-1, 2, 3)),
    datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=BERLIN),
    *((1, ("a", 2.5)), frozenset([1]), [], [1, [2.0, "x"]], thusly.Term("f", [Decimal(1)])),
    list(range(5_000)),
]


class Colour(enum.Enum):
    red = 1


@pytest.fixture
def path(tmp_path):
    return tmp_path / "shop.db"


@pytest.fixture
def shop():
    return thusly.parse(SHOP)


def saved(kb, path):
    kb.save(path)
    return kb.program.restore(path)


def described(value):
    return type(value), value, getattr(value, "tzinfo", None), getattr(value, "fold", None)


@pytest.mark.parametrize("how", ["checkpoint", "journal"])
def test_every_value_comes_back_with_its_type(path, how):
    program = thusly.parse("")
    with program.start() if how == "checkpoint" else program.open(path) as kb:
        kb.add_all("mixed", [(value,) for value in VALUES])
        for at, value in enumerate([*VALUES, math.nan, Decimal("NaN")]):
            kb.add_all(f"v{at}", [(1, value), (2, value)])
        if how == "checkpoint":
            kb.save(path)
    again = program.restore(path)
    assert [described(*row) for row in again.facts("mixed")] == [*map(described, VALUES)]
    assert str(again.facts("mixed")[12][0]) == "1.50"
    for at, value in enumerate([*VALUES, math.nan, Decimal("NaN")]):
        assert again.remove(f"v{at}", 2, value)


def test_nested_records_and_lines_of_files_are_kept(path, tmp_path):
    program = thusly.parse("record line(sku: text, n: int). record cart(id, lines: list(line)).")
    kb = program.start()
    kb.add("cart", id=1, lines=[{"sku": "a", "n": 2}])
    (tmp_path / "lines.csv").write_text("sku,n\nb,1\n\nc,2\n")
    kb.add_file("line", tmp_path / "lines.csv")
    again = saved(kb, path)
    assert again.facts("cart")[0].lines[0].n == 2
    assert "lines.csv:4" in again.why("line(c, 2)").to_text()


@pytest.mark.parametrize("durable", [False, True])
def test_what_prolog_holds_is_kept(path, durable):
    program = thusly.parse(":- dynamic p/1, q/1, r/1.\np(1).\np(X) :- q(X).\nr(0).", name="a.pl")
    goals = [
        "asserta(p(0)), assertz((p(X) :- X = f(Y, Y))), retract(p(1))",
        "assertz(q(2)), assertz(q(2)), asserta(q(3)), abolish(r/1)",
        "nb_setval(v, g(A, A)), flag(n, _, 4), recordz(k, t), gensym(s, _)",
        "op(700, xfx, likes), set_prolog_flag(double_quotes, codes), set_random(seed(3))",
        "assertz(gone(1)), retract(gone(1))",
    ]
    steady, kb = program.start(), program.open(path) if durable else program.start()
    for goal in goals:
        assert steady.holds(goal) and kb.holds(goal)
    kb.close() if durable else kb.save(path)
    again = program.restore(path)
    for goal in [
        "p(X)",
        "nb_getval(v, X), flag(n, N, N), recorded(k, T), gensym(s, S)",
        'X = (a likes "b"), R is random(1000000)',
        "gone(X)",
        "catch(r(X), error(E, _), true)",
    ]:
        assert list(again.ask(goal)) == list(steady.ask(goal))
    assert again.why("p(3)").to_text() == steady.why("p(3)").to_text()


def test_a_refund_is_not_paid_again_and_directives_are_not_run_again(path, capsys):
    program, paid = thusly.parse(SHOP + ":- initialization(write(hello))."), []
    for order in (1, 2):
        with program.open(path) as kb:
            kb.on("pay", paid.append)
            kb.add("order", order, 500, "x")
            kb.run()
    assert paid == [1, 2]
    assert capsys.readouterr().out == "hello"
    assert [each.name for each in path.parent.iterdir()] == ["shop.db"]


@pytest.mark.parametrize("derived_by", ["large(X) if n(X).", "large(X) :- n(X)."])
@pytest.mark.parametrize("count", [3, 50])
def test_changes_since_the_last_run_are_matched_after_a_restart(
    path, derived_by, count, monkeypatch
):
    monkeypatch.setattr("thusly.productions.replica._CHANGES_REPLAYED", 10)
    program = thusly.parse(f":- dynamic n/1.\n{derived_by}\nrule r: if large(X) then go(X) ; true.")
    with program.open(path) as kb:
        kb.add("n", -1)
        assert kb.run().firings == 1
        kb.add_all("n", [(each,) for each in range(count)])
        copy = pickle.loads(pickle.dumps(kb))
    assert copy.run().firings == program.restore(path).run().firings == count


def test_a_pickle_holds_values_that_a_file_cannot(shop, path):
    kb = shop.start()
    kb.add("order", 1, 5, Colour.red)
    assert pickle.loads(pickle.dumps(kb)).facts("order")[0].note is Colour.red
    with pytest.raises(thusly.Error, match="field `note` of `order` cannot be stored"):
        kb.save(path)
    assert not list(path.parent.iterdir())


def test_a_value_that_cannot_be_stored_is_refused_when_it_is_added(shop, path):
    with shop.open(path) as kb, kb.transaction():
        kb.add("order", 1, 5, "fine")
        for add in (
            lambda: kb.add("order", 2, 5, [Colour.red]),
            lambda: kb.add_all("order", [(2, 5, "fine"), (3, 5, Colour.red)]),
            lambda: kb.update("order", id=1, note=Colour.red),
        ):
            with pytest.raises(thusly.Error, match=r"field `note` of `order`.*Colour"):
                add()
    assert kb.facts("order") == shop.restore(path).facts("order") == [(1, 5, "fine")]


def test_a_firing_that_cannot_be_stored_is_taken_back(path):
    text = ":- dynamic n/1.\nrule r: if n(X) and C is colour(X) then painted(C)."
    with thusly.parse(text, functions={"colour": Colour}).open(path) as kb:
        kb.add("n", 1)
        with pytest.raises(thusly.Error, match="value 1 of `painted/1` cannot be stored"):
            kb.run()
        assert kb.facts("painted") == [] and kb.remove("n", 1)


def altered(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


SPOILERS = {
    "text": (lambda p: p.write_text("id,total\n1,2\n" * 20), "not a knowledge base"),
    "foreign": (lambda p: (p.unlink(), altered(p, "CREATE TABLE t(a)")), "not a knowledge base"),
    "newer": (lambda p: altered(p, "PRAGMA user_version = 2"), "format version 2"),
    "cut": (lambda p: p.write_bytes(p.read_bytes()[:6000]), "damaged"),
    "flipped": (lambda p: p.write_bytes(p.read_bytes().replace(b"501", b"901")), "damaged"),
    "name": (lambda p: p.write_bytes(p.read_bytes().replace(b"NULL", b"N\xd5LL")), "damaged"),
    "no entry": (lambda p: altered(p, "DELETE FROM journal WHERE entry = 2"), "damaged"),
    "no part": (lambda p: altered(p, "DELETE FROM checkpoints WHERE part = 2"), "damaged"),
    "no table": (lambda p: altered(p, "DROP TABLE journal"), "damaged"),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_a_bad_file_is_refused_by_name_and_left_untouched(shop, path, spoiler):
    with shop.open(path) as kb:
        kb.add("order", 1, 501, "x")
        kb.add("order", 2, 502, "x")
    spoil, cause = SPOILERS[spoiler]
    spoil(path)
    before = path.read_bytes()
    overwrites = [kb.save] if spoiler in ("text", "foreign", "newer") else []
    for use in (shop.open, shop.restore, *overwrites):
        with pytest.raises(thusly.Error, match=rf"shop\.db.* {cause}"):
            use(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_bad_path_is_named(shop, tmp_path):
    for use, name, cause in [
        (shop.restore, "absent.db", "there is no file"),
        (shop.open, "absent/a.db", "there is no folder"),
        (shop.open, ".", "is a folder"),
    ]:
        with pytest.raises(thusly.Error, match=cause):
            use(tmp_path / name)
    shop.open(tmp_path / "a ?#%é.db").close()
    assert [each.name for each in tmp_path.iterdir()] == ["a ?#%é.db"]


def test_there_is_one_writer_and_any_number_of_readers(shop, path):
    with shop.open(path) as kb:
        kb.add("order", 1, 5, "x")
        for write in (shop.open, kb.save):
            with pytest.raises(thusly.Error, match="open for writing already"):
                write(path)
        assert len(shop.restore(path).facts("order")) == 1
        kb.fork().add("order", 2, 5, "only in the fork")
    with pytest.raises(thusly.Error, match="is closed"):
        kb.add("order", 3, 5, "x")
    shop.open(path).add("order", 4, 5, "dropped without being closed")
    assert [each.id for each in shop.open(path).facts("order")] == [1, 4]


def test_a_full_disk_fails_the_call_and_leaves_the_state_before_it(shop, path):
    with shop.open(path) as kb:
        heard = []
        kb.watch("large", lambda added, removed: heard.extend(added))
        kb.add("order", 1, 500, "x")
        connection = kb._observers.journal.database._connection
        connection.execute("PRAGMA max_page_count = 1")
        with pytest.raises(thusly.Error, match=r"shop\.db cannot be written.*full"):
            kb.add("order", 2, 500, "x" * 50_000)
        with pytest.raises(thusly.Error, match="full"), kb.transaction():
            kb.remove("order", id=1)
            kb.add("order", 2, 500, "x" * 50_000)
        assert kb.facts("large") == shop.restore(path).facts("large") == [(1,)]
        connection.execute("PRAGMA max_page_count = 100000")
        kb.add("order", 3, 500, "x")
        assert kb.run().firings == 2
    assert heard == shop.restore(path).facts("paid") == [(1,), (3,)]


def test_asking_and_runs_that_find_nothing_write_nothing(shop, path):
    def entries():
        with closing(sqlite3.connect(path)) as connection:
            return connection.execute("SELECT count(*) FROM journal").fetchone()

    with shop.open(path) as kb:
        kb.add("order", 1, 500, "x")
        kb.run()
        before = entries()
        assert kb.holds("G = large(1), call(G)") and kb.why("paid(1)") and not kb.run().firings
        assert entries() == before


def test_a_told_relation_keeps_the_name_that_it_took_from_a_built_in(path):
    program, heard = thusly.parse(":- dynamic box/1.\nfull(B) if box(B) and contains(B, b)."), []
    with program.open(path) as kb:
        kb.watch("full", lambda added, removed: heard.append((added, removed)))
        kb.add("box", "big")
        kb.add("contains", "tin", "b")
        kb.add("box", "tin")
        copies = [program.restore(path), pickle.loads(pickle.dumps(kb))]
    assert heard == [([("big",)], []), ([], [("big",)]), ([("tin",)], [])]
    assert [each.facts("full") for each in copies] == [[("tin",)]] * 2
