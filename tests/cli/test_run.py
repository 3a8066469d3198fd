from concurrent import futures

import pytest

from thusly.cli.cases import executor_for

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
