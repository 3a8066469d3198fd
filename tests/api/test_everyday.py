"""Everyday conditions, decimals and times, against the naive interpreter and Python's own."""

import calendar
import math
import pickle
from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from random import Random
from zoneinfo import ZoneInfo

import pytest

import thusly
from tests.oracle.everyday import EverydayAuthor
from tests.oracle.interpreter import Interpreter
from tests.oracle.matching import exact_rows

DIRECTIONS = pytest.mark.parametrize("direction", ["forward", "backward"])


def start(text, **options):
    return thusly.parse(text, warn=False, **options).start()


def rows(kb, goal, direction):
    return [tuple(answer.values()) for answer in kb.ask(goal, direction=direction)]


@pytest.mark.parametrize("seed", range(40))
def test_random_programs_agree_with_the_naive_interpreter(seed):
    program, changes = EverydayAuthor(Random(seed)).case(changes=4)
    kb, oracle = start(str(program)), Interpreter(program)
    for change in changes:
        change.apply_to(kb)
        change.apply_to(oracle)
        for name, arity in program.defined.items():
            expected = oracle.facts(name)
            goal = f"{name}({', '.join('ABC'[:arity])})" if arity else name
            assert exact_rows(kb.facts(name)) == expected, program
            assert exact_rows(rows(kb, goal, "backward")) == expected, program
    for name, arity in program.defined.items():
        goal = f"{name}({', '.join('ABC'[:arity])})" if arity else name
        assert kb.why(goal).holds == bool(oracle.facts(name)), program


PRICING = """
record price(p: decimal).
:- dynamic percent/1.
net(P, Pct, N) if price(P) and percent(Pct) and N is round(P * (1 - Pct / 100), 2).
by_clause(P, Pct, N) :- price(P), percent(Pct), N is round(P * (1 - Pct / 100), 2).
"""


@DIRECTIONS
@pytest.mark.parametrize("name", ["net", "by_clause"])
def test_a_discount_is_what_decimal_arithmetic_gives(direction, name):
    prices = [Decimal(cents).scaleb(-2) for cents in (1050, *range(50, 10_001, 350))]
    kb = start(PRICING)
    kb.add_all("price", prices)
    kb.add_all("percent", range(101))
    assert set(rows(kb, f"{name}(P, Pct, N)", direction)) == {
        (p, pct, (p * (1 - Decimal(pct) / 100)).quantize(Decimal("0.01"), ROUND_HALF_UP))
        for p in prices
        for pct in range(101)
    }


@pytest.mark.parametrize(
    "form", ["v(X) if p(P) and {}.", "v(X) :- p(P), {}.", "v(X) :- p(P), G = ({}), G."]
)
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("X is round(P * (1 - 0.07), 2)", Decimal("9.77")),
        ("X is (0.1 + 0.2) * P", Decimal("3.15")),
        ("X is P * 10 ** -1 * (1.1 ** 2)", Decimal("1.2705")),
        ("X is listed(a) * (1 - 0.07)", Decimal("9.765")),
        ("X is decimal(3) * (1 - 0.07)", Decimal("2.79")),
        ("E = P * 1, X is E * (1 - 0.07)", Decimal("9.765")),
        ("X is float(P * (1 - 0.07))", 9.765),
        ("X is float(P) * (1 - 0.07)", 10.5 * (1 - 0.07)),
        ("P =:= 35 * (0.1 + 0.2), X = yes", "yes"),
        ("X is 0.1 + 0.2 + 0", 0.1 + 0.2),
    ],
)
def test_an_expression_that_holds_a_decimal_is_decimal_throughout(form, condition, expected):
    listed = {"listed": lambda sku: Decimal("10.50")}
    kb = start(f"record p(p: decimal). p(10.50). {form.format(condition)}", functions=listed)
    for direction in ("forward", "backward"):
        assert exact_rows(rows(kb, "v(X)", direction)) == exact_rows([(expected,)])


@pytest.mark.parametrize("others", [0, 40])
@pytest.mark.parametrize("function", ["sum", "avg", "min", "max", "set"])
@pytest.mark.parametrize(
    ("old", "new"), [(math.nan, 1.0), (1.0, math.nan), (-0.0, 0.0), (0.0, -0.0)]
)
def test_an_aggregate_forgets_a_nan_or_a_signed_zero(others, function, old, new):
    rules = f"""record r(id: int, x: float) key id.
        v(V) if aggregate_all({function}(X), r(x: X), V)."""
    kb, fresh = start(rules), start(rules)
    rest = [(at, -1.0 if function == "max" else 2.0) for at in range(1, others + 1)]
    kb.add_all("r", [(0, old), *rest])
    kb.facts("v")
    kb.update("r", id=0, x=new)
    fresh.add_all("r", [(0, new), *rest])
    assert repr(kb.facts("v")) == repr(fresh.facts("v")) == repr(rows(kb, "v(V)", "backward"))


def test_a_computed_nan_is_withdrawn():
    kb = start("record r(id: int, x: float) key id. v(Y) if r(x: X) and Y is abs(X).")
    kb.add("r", 1, math.nan)
    assert math.isnan(kb.facts("v")[0][0])
    kb.update("r", id=1, x=-1.0)
    assert kb.facts("v") == [(1.0,)]


BERLIN = ZoneInfo("Europe/Berlin")


@DIRECTIONS
def test_aware_datetimes_are_instants(direction):
    kb = start("shift(H, Day) if night(A, B) and H is (B - A) / hours(1) and Day is A + hours(7).")
    begin, end = datetime(2026, 10, 25, 0, tzinfo=BERLIN), datetime(2026, 10, 25, 6, tzinfo=BERLIN)
    kb.add("night", begin, end)
    assert repr(rows(kb, "shift(H, End)", direction)) == repr([(7, end)])


@pytest.mark.parametrize("copies", [1, 10])
@pytest.mark.parametrize("declaration", ["record t(at: datetime).", ":- dynamic t/1."])
def test_the_hour_that_repeats_is_two_hours(copies, declaration):
    kb = start(f"{declaration} before(A, B) if t(A) and t(B) and A < B.")
    times = [datetime(2026, 10, 25, 2, 30, tzinfo=BERLIN, fold=fold) for fold in (0, 1)]
    kb.add_all("t", times * copies)
    assert not kb.add("t", datetime(2026, 10, 25, 1, 30, tzinfo=UTC))
    assert repr([row[0] for row in kb.facts("t")]) == repr(times)
    assert repr(kb.facts("before")) == repr([tuple(times)])
    assert kb.holds("t(T)", T=pickle.loads(pickle.dumps(times[1])))


def month_end(year, month):
    return date(year, month, calendar.monthrange(year, month)[1])


@DIRECTIONS
def test_date_functions_agree_with_python_on_month_ends_and_leap_days(direction):
    kb = start("""
        parts(D, Y, M, N, W, E) if d(D) and Y is year(D) and M is month(D) and N is day(D)
            and W is weekday(D) and E is end_of_month(D) and D =:= date(Y, M, N).
        moved(D, N, E) if d(D) and N in [-13, -12, -1, 1, 2, 12, 48] and E is add_months(D, N).
        age(A, B, N) if d(A) and month(A) =:= 2 and d(B) and A =< B and N is years_between(A, B)
            and years_between(B, A) =:= -N.""")
    ends = [month_end(year, month) for year in (2000, 2023, 2024, 2100) for month in range(1, 13)]
    days = [end + timedelta(shift) for end in ends for shift in (-1, 0, 1)]
    kb.add_all("d", days)
    assert set(rows(kb, "parts(D, Y, M, N, W, E)", direction)) == {
        (d, d.year, d.month, d.day, d.isoweekday(), month_end(d.year, d.month)) for d in days
    }
    moved = rows(kb, "moved(D, N, E)", direction)
    assert len(moved) == 7 * len(days)
    for day, months, result in moved:
        assert (result.year - day.year) * 12 + result.month - day.month == months
        assert result.day == min(day.day, month_end(result.year, result.month).day)
    assert set(rows(kb, "age(A, B, N)", direction)) == {
        (a, b, b.year - a.year - ((b.month, b.day) < (a.month, a.day)))
        for a in days
        for b in days
        if a.month == 2 and a <= b
    }


def test_equal_elements_count_in_a_goal_over_chances():
    kb = start("0.5::basket([2, 2]). total(S) :- aggregate_all(sum(X), (basket(L), X in L), S).")
    assert kb.odds("total(4)") == {"total(4)": 0.5}


def by_file(kb, name, folder):
    (path := folder / "told.csv").write_text("box,ball\n")
    kb.add_file(name, path, header=False)


@pytest.mark.parametrize("word", ["in", "contains", "starts_with", "matches"])
@pytest.mark.parametrize("asked_before", [False, True])
@pytest.mark.parametrize(
    "tell",
    [
        lambda kb, name, folder: kb.add(name, "box", "ball"),
        lambda kb, name, folder: kb.tell(f"{name}(box, ball)"),
        lambda kb, name, folder: kb.add_all(name, [("box", "ball")]),
        by_file,
    ],
)
def test_a_relation_that_is_told_later_keeps_its_name(word, asked_before, tell, tmp_path):
    program = thusly.parse(
        f"""thing(box). thing(ball). thing(b).
        has(A, B) if thing(A) and thing(B) and {word}(A, B).
        by_clause(A, B) :- thing(A), thing(B), {word}(A, B).
        rule note: if thing(B) and {word}(box, B) then noted(B).""",
        warn=False,
    )
    kb = program.start()
    if asked_before and word != "in":
        assert ("b", "b") in kb.facts("has")
        assert kb.holds("has(b, b), by_clause(b, b)")
    tell(kb, word, tmp_path)
    assert kb.facts("has") == rows(kb, "has(A, B)", "backward") == [("box", "ball")]
    assert rows(kb.fork(), "by_clause(A, B)", "backward") == [("box", "ball")]
    assert f"{word}(box, ball)  [told" in str(kb.why("has(box, ball)")).replace("asserted", "told")
    kb.run()
    assert kb.facts("noted") == [("ball",)]
    kb.remove(word, "box", "ball")
    assert kb.facts("has") == []
    assert word == "in" or program.start().holds("has(b, b)")


def test_a_relation_that_a_goal_asserts_keeps_its_name():
    kb = start("has(X) if X in [ab, box] and contains(X, a).")
    assert kb.facts("has") == [("ab",)]
    assert kb.holds("assertz(contains(box, a))")
    assert kb.facts("has") == rows(kb, "has(X)", "backward") == [("box",)]


def test_a_relation_that_is_told_no_rows_keeps_its_name():
    kb = start("has if contains(ab, a).")
    kb.add_all("contains", [])
    assert not kb.holds("has")
    assert not kb.holds("has", direction="forward")


def test_a_taken_name_is_saved_and_a_rollback_gives_it_back(tmp_path):
    kb = start("w(ab). rule r: if w(W) and contains(W, a) then seen(W). has if contains(ab, a).")
    with pytest.raises(KeyError), kb.transaction():
        kb.add("contains", "box", "ball")
        assert not kb.holds("has")
        raise KeyError
    assert kb.holds("has") and kb.facts("has")
    with kb.program.open(tmp_path / "kb.db") as lasting:
        lasting.add_all("contains", [("cd", "a")])
        lasting.add("w", "cd")
        lasting.run()
    with kb.program.open(tmp_path / "kb.db") as lasting:
        assert (lasting.facts("seen"), lasting.facts("has")) == ([("cd",)], [])
        assert lasting.run().firings == 0


def test_a_word_that_binds_a_variable_is_a_relation():
    with pytest.warns(thusly.RuleWarning, match="nothing defines `contains/2`"):
        kb = thusly.parse("inside(X) if contains(box, X).").start()
    kb.add("contains", "box", "ball")
    assert kb.facts("inside") == [("ball",)]


def test_a_name_cannot_change_its_meaning_after_a_run():
    kb = start("w(ab). rule r: if w(W) and contains(W, a) then seen(W).")
    kb.run()
    with pytest.raises(thusly.Error, match="already use `contains/2`"):
        kb.add("contains", "box", "ball")


@DIRECTIONS
def test_registered_functions_keep_their_names_and_their_arguments(direction):
    functions = {"contains": lambda a, b: a == b, "year": lambda d: 7, "shown": str}
    rules = "p(Y, S) if contains(1, 1) and Y is year(x) and S is shown(date(2026, 1, 31))."
    assert rows(start(rules, functions=functions), "p(Y, S)", direction) == [(7, "date(2026,1,31)")]
