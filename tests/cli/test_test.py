import csv
import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

import thusly
from tests.conftest import required_program

UNIT = """
len([], 0).
len([_|T], N) :- len(T, M), N is M + 1.
whole(X) :- \\+ integer(X), throw(error(type_error(integer, X), _)).
never(a) :- !, fail.
unused(X) :- len(X, _).
helper(outer).
:- dynamic seen/1.
:- begin_tests(u, [setup(assertz(user:seen(0)))]).
helper(inner).
test(ok_plain) :- len([a], 1).
test(ok_true, [true(N =:= 2), nondet]) :- len([a, b], N).
test(ok_all, all(X == [1, 2])) :- member(X, [1, 2]).
test(ok_set, set(X == [2, 1])) :- member(X, [1, 2, 1]).
test(ok_error, error(type_error(integer, _))) :- whole(a).
test(ok_throws, throws(oops)) :- throw(oops).
test(ok_fail, fail) :- never(a).
test(ok_forall, [forall(member(L-N, [[a]-1, []-0])), true(M == N)]) :- len(L, M).
test(ok_setup, [setup((X = 1, assertz(user:seen(X)))), cleanup(retract(user:seen(X)))]) :-
    seen(1), seen(0).
test(ok_cleaned, fail) :- seen(1).
test(ok_local, all(X == [inner])) :- helper(X).
test(skip_blocked, blocked(later)) :- fail.
test(skip_condition, condition(fail)) :- fail.
test(bad_plain) :- len([a], 2).
test(bad_true, N == 3) :- len([a], N).
test(bad_first_answer, [true(X == 2), nondet]) :- member(X, [1, 2]).
test(bad_all, all(X == [2, 1])) :- member(X, [1, 2]).
test(bad_set, set(X == [1])) :- member(X, [1, 2]).
test(bad_error, error(instantiation_error)) :- whole(a).
test(bad_throws, throws(oops)) :- true.
test(bad_fail, fail) :- true.
test(bad_forall, forall(member(X, [1, 2]))) :- X < 2.
test(bad_thrown) :- whole(a).
test(bad_assertion) :- assertion(1 == 2).
:- end_tests(u).
"""


def test_plunit_options_have_their_meanings():
    report = thusly.parse(UNIT, name="u.pl").test(coverage=True)
    results = (*report.tests, *report.skipped)
    assert len(results) == UNIT.count("\ntest(")
    for result in results:
        expected = {"passed": "ok", "skipped": "skip"}.get(result.status, "bad")
        assert result.name.startswith(f"u: {expected}_"), result.details
    assert [each.line for each in report.uncovered] == [6]


def test_the_same_tests_fail_in_swi_prolog(tmp_path):
    (path := tmp_path / "u.pl").write_text(UNIT)
    command = [required_program("SWI-Prolog", "swipl"), "-g", "run_tests", "-t", "halt", path]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=60, input="")
    failed = set(re.findall(r"test (?:u:)?((?:bad|ok)_\w+)", printed.stderr + printed.stdout))
    assert failed == {each.name[3:] for each in thusly.load(path).test().tests if not each.passed}


def test_a_test_that_loops_or_halts_stops_no_other():
    text = """loop :- loop.
        test loops: expect loop.  test halts: expect halt.  test reads: expect read(end_of_file)."""
    report = thusly.parse(text).test(max_steps=10_000)
    assert [each.status for each in report.tests] == ["limit", "halted", "passed"]


def test_json_and_junit_hold_each_test(thusly_cli, tmp_path):
    (path := tmp_path / "t.rules").write_text(
        'p(1).\nq(X) if p(X).\ntest "<a> & \\e": expect write(x) and p(2).\ntest b: expect p(1).'
    )
    result = thusly_cli("test", path, "--json", "--coverage", "--junit", tmp_path / "out.xml")
    document = json.loads(result.out)
    assert (result.status, document["passed"], document["failed"]) == (1, 1, 1)
    assert document["tests"][1] == {"name": "b", "passed": True, "file": str(path), "line": 4}
    assert [each["line"] for each in document["uncovered"]] == [2]
    cases = ElementTree.parse(tmp_path / "out.xml").findall("testsuite/testcase")
    assert [(each.get("name"), len(each)) for each in cases] == [("<a> & \\x1b", 1), ("b", 0)]


@pytest.fixture
def course(tmp_path):
    (tmp_path / "tests.rules").write_text(
        "test one: given parent(a, b) expect child(b, a).\n"
        "test two: given parent(a, b) expect not child(a, b).\n"
    )
    (tmp_path / "in" / "team").mkdir(parents=True)
    return tmp_path


def test_each_submission_gets_its_own_row_of_marks(thusly_cli, course):
    right = "child(C, P) if parent(P, C)."
    submissions = {
        "=wrong.rules": "child(C, P) if parent(C, P). test own: expect true.",
        "broken.rules": "child(C, P) if",
        "halts.pl": ":- halt.",
        "loops.pl": "child(b, a).\nchild(X, Y) :- child(X, Y).",
        "team/a.rules": ":- consult(b).",
        "team/b.rules": right,
        "writes.rules": f"{right} :- open('{course / 'made.txt'}', write, _).",
    }
    for name, text in submissions.items():
        (course / "in" / name).write_text(text)
    out = course / "marks.csv"
    options = "--mark", course / "in", "--out", out, "--max-steps", "10000", "--json"
    result = thusly_cli("test", course / "tests.rules", *options)
    marks = json.loads(result.out)["marks"]
    assert [(x["submission"], x["passed"], x["failed"], bool(x["problem"])) for x in marks] == [
        ("=wrong.rules", 0, 2, False),
        ("broken.rules", 0, 2, True),
        ("halts.pl", 0, 2, True),
        ("loops.pl", 1, 1, True),
        ("team", 2, 0, False),
        ("writes.rules", 0, 2, True),
    ]
    assert result.status == 1
    assert not (course / "made.txt").exists()
    rows = [*csv.reader(out.read_text().splitlines())]
    assert rows[:2] == [
        ["submission", "passed", "failed", "problem"],
        ["'=wrong.rules", "0", "2", ""],
    ]


def test_a_submission_that_never_looks_at_the_clock_is_stopped(course, monkeypatch):
    monkeypatch.setattr("multiprocessing.connection.Connection.poll", lambda self, seconds: False)
    [mark] = thusly.mark(course / "in", course / "tests.rules").marks
    assert (mark.passed, mark.failed, "was stopped" in mark.problem) == (0, 2, True)


def test_tests_that_hold_their_own_solution_are_refused(course):
    (course / "solution.rules").write_text("child(C, P) if parent(P, C).")
    with pytest.raises(thusly.Error, match="pass without any submission"):
        thusly.mark(course / "in", course / "tests.rules", course / "solution.rules")
