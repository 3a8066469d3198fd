"""Sort-merge band joins and their factorised results, against Prolog's nested loops."""

import random
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from itertools import count

import pytest

import thusly
from tests.datalog.test_join_plans import force_every_path
from tests.datalog.test_ranges import VALUES
from tests.interrupts import interrupted_at
from thusly.datalog import band_joins
from thusly.store import merge_join

KINDS = VALUES | {
    "decimal": lambda n, rng: Decimal(n) / rng.choice([1, 4]),
    "int and float": lambda n, rng: rng.choice([n, n / 2]),
    "huge": lambda n, rng: 2**70 + n,
    # No float tells these apart.
    "long decimal": lambda n, rng: Decimal(f"{n // 5}.{'0' * 20}{n % 5}"),
}
RULES = [
    ("A, B", "a(A, _, T, _) and a(B, _, U, _) and U > T and U =< T + 2"),
    ("B, A, A", "a(A, _, T, _) and b(B, _, U, _) and T - 1 =< U and U - T < 2"),
    ("A, T, U, near", "a(A, _, T, _) and b(_, _, U, _) and abs(U - T) < 2"),
    ("A, B, D", "a(A, _, T, _) and b(B, _, U, _) and D is U - T and D * 10 >= 3 and D < 4"),
    ("A, B", "a(A, _, T, _) and b(B, _, U, _) and D is T - U and D > 0 and D =< 3"),
    ("A, B", "a(A, _, T, _) and b(B, _, L, H) and T >= L and T < H"),
    ("A, B, L", "b(B, _, L, H) and a(A, _, T, _) and H >= T and T > L"),
    ("A, B", "a(A, K, T, _) and a(B, K, U, _) and U >= T and A \\== B"),
    ("A, B, K", "a(A, K, T, _) and b(B, K, U, _) and U < T and U - T >= -3"),
    ("A, B", "a(A, K, T, X) and b(B, K, U, X) and U >= T"),
    ("A, B", "a(A, x, T, _) and A > 2 and End is T + 3 and b(B, y, U, _) and U < End"),
    ("f(A), B", "a(A, _, T, T) and b(B, _, U, _) and U @> T"),
    ("K, B", "a(_, K, T, _) and b(B, _, U, _) and U =:= T + 1"),
    ("A, C", "a(A, _, T, _) and b(B, _, U, _) and U > T and U < T + 2 and a(C, _, _, U) and B > 3"),
    ("A, B", "a(A, _, T, _) and b(B, K, U, _) and U > T and not a(_, K, U, _)"),
]


def filled(program, value, rng, size=14):
    kb = program.start()
    for name in "ab":
        ids = range(size) if rng.random() < 0.7 else rng.choices(range(6), k=size)
        cells = ([value(rng.randrange(10), rng) for _ in range(2)] for _ in ids)
        kb.add_all(name, [(n, rng.choice("xyz"), *two) for n, two in zip(ids, cells, strict=True)])
    return kb


def by_resolution(kb, head, body):
    goal = body.replace(" and ", ", ").replace("not ", "\\+ ")
    return {repr(tuple(each["Row"])) for each in kb.ask(f"{goal}, Row = [{head}]")}


@pytest.mark.parametrize("head, body", RULES)
def test_a_merge_gives_what_resolution_does_and_then_follows_changes(head, body, monkeypatch):
    force_every_path(monkeypatch)
    monkeypatch.setattr(merge_join, "_BLOCK", 4)
    merged, merge = Counter(), band_joins.merge_join

    def counted(*args):
        pairs = merge(*args)
        merged[pairs is not None] += 1
        return pairs

    monkeypatch.setattr(band_joins, "merge_join", counted)
    program = thusly.parse(f":- dynamic a/4, b/4. r({head}) if {body}.", warn=False)
    for kind, value in KINDS.items():
        rng = random.Random(kind + body)
        kb = filled(program, value, rng)
        for side in (kb, kb, None):
            side = side or kb.fork()
            found = [repr(tuple(row)) for row in side.facts("r")]
            assert set(found) == by_resolution(side, head, body), kind
            assert len(found) == len(set(found))
            kb.remove("a", *rng.choice(kb.facts("a")))
            kb.add("b", 3, "y", value(4, rng), value(7, rng))
    assert merged[True] > 3


WINDOW = ":- dynamic ev/2. near(A, B) if ev(A, T) and ev(B, U) and U > T and U =< T + 2."


def window(size=600, text=WINDOW):
    kb = thusly.parse(text, warn=False).start()
    kb.add_all("ev", [(n, n) for n in range(size)])
    return kb


def test_pairs_are_hashed_only_when_they_are_searched():
    kb = window()
    rows = kb.facts("near")
    relation = kb._engines.closure().relation(("near", 2))
    assert len(rows) == 599 + 598 and relation.pending is not None
    assert "ev(7, 7)" in str(kb.why("near(5, 7)"))
    assert [each["B"] for each in kb.ask("near(5, B)")] == [6, 7]
    kb.add("ev", -9, -9)
    assert kb.facts("near") == rows and relation.pending is None


@pytest.mark.parametrize(
    "more, extra",
    [
        ("near(0, 9). near(0, 1).", {(0, 9)}),
        ("near(A, A) if ev(A, 3).", {(3, 3)}),
        ("near(B, A) if ev(A, T) and ev(B, U) and U > T + 598.", {(599, 0)}),
    ],
)
def test_a_merge_shares_its_relation_with_facts_and_other_rules(more, extra):
    for text in (f"{WINDOW} {more}", f"{more} {WINDOW}"):
        assert set(window(text=text).facts("near")) == set(window().facts("near")) | extra


def test_the_key_of_the_head_is_checked():
    text = f"record ev(id: int, t: int). record near(a: int, b: int) key a. {WINDOW[16:]}"
    with pytest.raises(thusly.Error, match="two values for one key"):
        window(text=text).facts("near")


@pytest.mark.parametrize("kind, value", [("int", 1), ("float", 1.0), ("decimal", Decimal(1))])
def test_the_fields_of_the_head_get_their_types(kind, value):
    first = min(window(text=f"record near(a: int, b: {kind}). {WINDOW}").facts("near"))
    assert (first.a, first.b, type(first.b)) == (0, value, type(value))


def test_rows_that_come_from_one_cell_do_not_share_a_list():
    kb = thusly.parse(WINDOW, warn=False).start()
    kb.add_all("ev", [([n], date(2026, 1, 1) + timedelta(n)) for n in range(600)])
    first, second = (row for row in kb.facts("near") if row[0] == [0])
    assert first[0] is not second[0]


@pytest.mark.parametrize("odd", ["soon", date(2026, 1, 1), None])
def test_a_value_that_cannot_be_merged_is_an_error_at_its_rule(odd):
    kb = window()
    kb.add("ev", -1, odd)
    with pytest.raises(thusly.Error, match=r"soon|date|number") as caught:
        kb.facts("near")
    assert caught.value.line == 1


def test_the_limit_on_facts_holds(monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_FACTS", "1500")
    with pytest.raises(thusly.LimitError, match="derived facts"):
        window(2_000).facts("near")


def test_a_profile_counts_the_pairs():
    kb = window()
    with kb.profile() as profile:
        rows = kb.facts("near")
    assert [(each.rows, each.scans) for each in profile.rules] == [(len(rows), [])]


def test_ctrl_c_at_any_moment_of_a_merge_or_its_hashing_loses_nothing(monkeypatch):
    force_every_path(monkeypatch)
    program = thusly.parse(WINDOW)

    def work(kb):
        kb.facts("near")
        kb.remove("ev", 1, 1)
        return set(kb.facts("near"))

    for moment in count(0, 23):
        kb = program.start()
        kb.add_all("ev", [(n, n) for n in range(4)])
        was_cut = interrupted_at(moment, lambda kb=kb: work(kb))
        assert work(kb) == {(0, 2), (2, 3)}
        if not was_cut:
            break
    assert moment > 200
