from concurrent import futures

import pytest

from thusly.cli.executors import executor_for

RULES = """
record person(name: text).
:- write(start).
rule greet: if person(N) then greeted(N).
loud(N) :- write(N).
heard(N) if person(N) and loud(N).
"""


@pytest.fixture
def run(thusly_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.rules").write_text(RULES)
    (tmp_path / "a.csv").write_text("name\nann\nbob\n")
    return lambda *more: thusly_cli("run", "a.rules", "--facts", "person=a.csv", *more)


@pytest.mark.parametrize("each", [(), ("--each", "name")])
@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--show", "greted"), "Did you mean `greeted`?"),
        (("--out", "greeted=no/b.csv"), "There is no folder `no`"),
        (("--out", "greeted=b.csv", "--out", "person=b.csv"), "both `greeted` and `person`"),
    ],
)
def test_a_bad_name_or_path_is_refused_once_and_before_the_run(run, each, options, words):
    result = run(*each, *options)
    assert result.status == 2
    assert result.err.count(words) == 1
    assert "ann" not in result.out


def test_a_record_named_with_its_arity_keeps_its_header(run, tmp_path):
    run("--out", "person/1=b.csv")
    assert (tmp_path / "b.csv").read_text() == "name\nann\nbob\n"


@pytest.mark.parametrize("jobs", [1, 2])
def test_what_cases_write_comes_in_their_order(run, jobs):
    result = run("--each", "name", "--jobs", jobs, "--show", "heard", "--json")
    assert result.json["output"] == "startannbob"


def test_no_more_processes_start_than_can_have_work(monkeypatch):
    monkeypatch.setattr(futures, "ProcessPoolExecutor", futures.ThreadPoolExecutor, raising=False)
    with executor_for(100_000, None) as pool:
        assert pool._max_workers == 32


ORDERS = "id,customer,n\n1,ann,1\n1,ann,2\n"


@pytest.mark.parametrize(("rows", "out"), [(ORDERS, "old.csv"), (f"{ORDERS}2,bob,1\n", "in.csv")])
def test_failed_cases_cost_no_file_its_rows(thusly_cli, tmp_path, monkeypatch, rows, out):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.rules").write_text("record order(id: int, customer: text, n: int) key id.")
    for name in ("in.csv", "old.csv"):
        (tmp_path / name).write_text(rows)
    options = "--facts", "order=in.csv", "--each", "customer", "--out", f"order={out}"
    result = thusly_cli("run", "a.rules", *options)
    assert (result.status, (tmp_path / out).read_text()) == (2, rows)
    assert f"{out} was not written" in result.err


def test_cases_that_each_change_a_shared_table_are_pointed_out(thusly_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.rules").write_text("""
        record order(id: int, n: int). record stock(item: text, left: int) key item.
        if order(Id, N) and stock(a, Left) and Rest is Left - N
        then not order(Id, N) and set stock(item: a, left: Rest).
    """)
    (tmp_path / "order.csv").write_text("id,n\n1,1\n2,2\n")
    (tmp_path / "stock.csv").write_text("item,left\na,10\n")
    facts = "--facts", "order=order.csv", "--facts", "stock=stock.csv"
    result = thusly_cli("run", "a.rules", *facts, "--each", "id", "--show", "stock")
    assert "each case changed a copy of `stock`" in result.err
