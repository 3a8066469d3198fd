import pickle
import subprocess
import sys
from collections import namedtuple
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

import pytest

import thusly

ORDERS = """
record order(id: int, total: decimal, placed: date, note: optional(text)) key id.
:- dynamic blocked/1, value/1.
large(O) if order(id: O, total >= 100) and not blocked(O).
"""
FIELDS = ("id", "total", "placed", "note")
ROWS = [
    (1, Decimal("100.10"), date(2026, 1, 2), "gift"),
    (2, Decimal("5.00"), date(2026, 1, 3), None),
]
DICTS = [dict(zip(FIELDS, row, strict=True)) for row in ROWS]


@pytest.fixture
def kb():
    return thusly.parse(ORDERS).start()


@dataclass
class Order:
    note: str | None
    placed: date
    total: Decimal
    id: int


def models():
    pydantic = pytest.importorskip("pydantic")
    model = pydantic.create_model(
        "Order", total=(Decimal, ...), id=(int, ...), placed=(date, ...), note=(str | None, ...)
    )
    return [model(**each) for each in DICTS]


def pandas_frame():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(DICTS)
    return frame.assign(placed=pandas.to_datetime(frame.placed), extra=1)


@pytest.mark.parametrize(
    "rows",
    [
        lambda: ROWS,
        lambda: (list(row) for row in ROWS),
        lambda: DICTS,
        lambda: [Order(**each) for each in DICTS],
        lambda: [namedtuple("Row", FIELDS[::-1])(**each) for each in DICTS],
        models,
        pandas_frame,
        lambda: pytest.importorskip("polars").DataFrame(DICTS),
    ],
)
def test_rows_come_from_any_ordinary_container(kb, rows):
    assert kb.add_all("order", rows()) == 2
    assert repr([tuple(row) for row in kb.facts("order")]) == repr(ROWS)
    assert kb.facts("order")[0].total == Decimal("100.10")
    assert kb.facts("large") == [(1,)]


def test_many_rows_are_typed_as_few_are(kb):
    rows = [(number, number, "2026-01-02", None if number % 2 else "[]") for number in range(50)]
    one_by_one = kb.fork()
    for row in rows:
        one_by_one.add("order", *row)
    with pytest.raises(thusly.Error, match="row 51 of `order`: field `id`"):
        kb.add_all("order", [*rows, (1.5, 1, "2026-01-02", None)])
    kb.add_all("order", rows)
    assert repr(kb.facts("order")) == repr(one_by_one.facts("order"))


def test_values_come_back_unchanged_and_alike_ones_stay_apart(kb):
    values = [1, 1.0, True, Decimal(1), None, "[]", [], [1, ["a"]], (1, 2), datetime(2026, 1, 2, 3)]
    kb.add_all("value", [(value,) for value in values])
    assert repr([row[0] for row in kb.facts("value")]) == repr(values)
    assert repr([answer["X"] for answer in kb.ask("value(X)")]) == repr(values)
    assert kb.remove("value", 1.0)
    assert [kb.holds("value(X)", X=value) for value in values[:3]] == [True, False, True]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (
            lambda kb: kb.add_all("order", [ROWS[1], (3, "x", date.today(), None)]),
            "row 2 of `order`: field `total`",
        ),
        (lambda kb: kb.add_all("order", [ROWS[1], {"id": 3, "totl": 1}]), "Did you mean `total`?"),
        (lambda kb: kb.add_all("order", [ROWS[1], (3, 1)]), "row 2 of `order`: expected 4 values"),
        (
            lambda kb: kb.add_all("order", [ROWS[1], (1, 7, date.today(), None)]),
            "row 2 of `order`: the `order` with `id` 1",
        ),
        (
            lambda kb: kb.add("order", id=True, total=1, placed=date.today()),
            "`id` of `order` must be int",
        ),
        (lambda kb: kb.add("order", id=3, total=1), "`placed` of `order` is missing"),
        (lambda kb: kb.add("order", id=3, totl=1), "Did you mean `total`?"),
        (lambda kb: kb.add("ordr", id=3), "Did you mean `order`?"),
        (lambda kb: kb.add("blokced", 1), "Did you mean `blocked`?"),
        (lambda kb: kb.add("blocked", 1, 2), "takes 1 values, not 2"),
        (lambda kb: kb.add("blocked", {}), "not hashable"),
        (lambda kb: kb.add("blocked(1)"), "use `tell`"),
        (lambda kb: kb.tell("blocked(1). blocked(X)"), "without variables"),
        (lambda kb: kb.tell("blocked(1). order(id: 1, total: 2, placed: '2026-01-01')"), "already"),
        (lambda kb: kb.facts("lage"), "Did you mean `large`?"),
        (lambda kb: kb.remove("blockd", 1), "Did you mean `blocked/1`?"),
        (lambda kb: kb.update("order", id=9, total=1), "no `order` with the key 9"),
        (lambda kb: kb.holds("lage(1)"), "Did you mean `large/1`?"),
        (lambda kb: kb.holds("lage(1)", direction="forward"), "Did you mean `large/1`?"),
        (lambda kb: kb.holds("large(Order)", Ordr=1), "Did you mean `Order`?"),
        (lambda kb: kb.holds("large(1)", direction="back"), "no direction `back`"),
        (lambda kb: kb.run(strategy="recnt"), "Did you mean `recent`?"),
        (lambda kb: kb.on("notify", print), "no rule has the action"),
    ],
)
def test_a_bad_call_says_why_and_changes_nothing(kb, call, words):
    kb.add("order", *ROWS[0])
    with pytest.raises(thusly.Error) as caught:
        call(kb)
    assert words in str(caught.value)
    assert (kb.facts("order"), kb.facts("blocked")) == (ROWS[:1], [])


def test_a_correction_withdraws_conclusions_but_not_in_the_original(kb):
    kb.add_all("order", ROWS)
    assert kb.facts("large") == [(1,)]
    trial = kb.fork()
    trial.update("order", id=1, total=99)
    trial.update("order", id=2, total=100)
    assert (trial.facts("large"), kb.facts("large")) == ([(2,)], [(1,)])
    assert trial.remove("order", id=2)
    assert trial.facts("large") == []


@pytest.mark.parametrize("direction", ["backward", "forward"])
def test_a_relation_that_nothing_declares_is_unknown_until_it_is_told(direction):
    with pytest.warns(thusly.RuleWarning, match="edge/2"):
        kb = thusly.parse("linked(X) if edge(X, _).").start()
    with pytest.raises(thusly.Error, match="nothing defines `edge/2`"):
        kb.holds("linked(a)", direction=direction)
    kb.add("edge", "a", "b")
    assert kb.holds("linked(a)", direction=direction)
    kb.remove("edge", "a", "b")
    assert not kb.holds("linked(a)", direction=direction)


def test_answers_are_lazy_and_false_when_there_are_none(kb):
    assert next(kb.ask("between(1, inf, X)")) == {"X": 1}
    assert not kb.ask("large(_)")


@pytest.mark.parametrize("direction", ["backward", "forward"])
def test_registered_functions_work_in_arithmetic_and_as_conditions(direction):
    rules = "n(1). n(2). n(4). half(N, H) if n(N) and even(N) and H is halve(N)."
    functions = {"even": lambda n: n % 2 == 0, "halve": lambda n: n // 2}
    answers = (
        thusly.parse(rules, functions=functions).start().ask("half(N, H)", direction=direction)
    )
    assert list(answers) == [{"N": 2, "H": 1}, {"N": 4, "H": 2}]


def test_programs_rows_and_errors_can_be_pickled(kb):
    copy = pickle.loads(pickle.dumps(kb.program)).start()
    copy.add_all("order", ROWS)
    assert pickle.loads(pickle.dumps(copy.facts("order")))[0].note == "gift"
    with pytest.raises(thusly.Error) as caught:
        thusly.parse("a(.\nb).")
    assert pickle.loads(pickle.dumps(caught.value)).problems == caught.value.problems


@dataclass
class Scaled:
    factor: int

    def __call__(self, number):
        return number * self.factor


def test_a_program_is_read_once_however_often_it_is_unpickled(kb):
    pickled = pickle.dumps(kb.program)
    assert pickle.loads(pickled) is pickle.loads(pickled)
    for factor in (2, 3):
        program = thusly.parse("n(N) if N is scaled(5).", functions={"scaled": Scaled(factor)})
        assert pickle.loads(pickle.dumps(program)).start().facts("n") == [(5 * factor,)]


def test_a_program_reads_other_files_only_when_allowed(tmp_path):
    (tmp_path / "main.pl").write_text(":- [facts].\nq(X) :- p(X).")
    (tmp_path / "facts.pl").write_text("p(1).")
    with pytest.raises(thusly.Error, match="allow_files"):
        thusly.load(tmp_path / "main.pl")
    pickled = pickle.dumps(thusly.load(tmp_path / "main.pl", allow_files=True))
    (tmp_path / "facts.pl").unlink()
    assert pickle.loads(pickled).start().holds("q(1)")


def test_using_the_library_loads_no_terminal_or_web_library():
    script = "import sys, thusly; thusly.parse('a.').start().holds('a'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "thusly.api" in loaded
    assert loaded.isdisjoint({"typer", "rich", "prompt_toolkit", "pygments", "starlette", "pandas"})
