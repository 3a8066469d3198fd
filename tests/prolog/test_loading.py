"""What directives do to the clauses around them, and what files do to each other."""

import subprocess

import pytest

import thusly
from tests.prolog.prolog import answers, start

CLEANED = [
    (":- abolish(at/1). :- dynamic at/1. at(home).", "[home]"),
    (":- abolish(at/1). :- dynamic at/1.", "[]"),
    (":- abolish(at, 1). :- dynamic at/1. at(home). at(X) :- X = 1.", "[home,1]"),
    (":- dynamic at/1. at(old). :- abolish(at/1). :- dynamic at/1. at(home).", "[home]"),
    (":- dynamic at/1. :- maplist(retractall, [at(_)]). at(home).", "[home]"),
    (":- maplist(retractall, [at(_)]). at(home).", "[home]"),
    (":- maplist(abolish, [at/1]). :- dynamic at/1. at(home).", "[home]"),
    (":- dynamic at/1. clear(G) :- retractall(G). :- clear(at(_)). at(home).", "[home]"),
    ("clear(G) :- retractall(G). :- clear(at(_)). at(home).", "[home]"),
    (":- retractall(at(_)). at(home).", "[home]"),
    (":- retractall(at(_)), retractall(has(_)). at(home).", "[home]"),
    (":- dynamic at/1. at(old). :- retractall(user:at(_)). at(home).", "[home]"),
    (":- dynamic at/1. :- foreach(true, retractall(at(_))). at(home).", "[home]"),
    (":- dynamic at/1. state(at(_)). :- forall(state(G), retractall(G)). at(home).", "[home]"),
    (":- dynamic at/1. :- atom_concat(a, t, N), functor(G, N, 1), retractall(G). at(a).", "[a]"),
    (":- dynamic at/1. :- maplist(assertz, [at(first)]). at(home).", "[first,home]"),
    (":- dynamic at/1. at(home). :- maplist(retractall, [at(_)]).", "[]"),
    (":- dynamic at/1. :- initialization(retractall(at(_))). at(home).", "[]"),
    (":- dynamic at/1. :- initialization(assertz(at(first)), now). at(home).", "[first,home]"),
    (":- dynamic at/1. :- reset. reset :- retractall(at(_)). at(home).", "[home]"),
]
SHOW = "findall(_X, at(_X), L), predicate_property(at(_), dynamic)"


@pytest.mark.parametrize(("text", "left"), CLEANED)
def test_a_directive_changes_only_the_clauses_above_it(text, left, tmp_path):
    assert answers(start(text), SHOW) == [left]
    (path := tmp_path / "game.pl").write_text(text)
    assert answers(start("", allow_files=True), f"consult('{path}'), {SHOW}") == [left]


@pytest.mark.parametrize(("text", "left"), CLEANED)
def test_swi_prolog_leaves_the_same_clauses(text, left, tmp_path, swipl):
    (path := tmp_path / "game.pl").write_text(text)
    command = [swipl, "-q", "-g", f"{SHOW}, print(L)", "-t", "halt", path]
    assert subprocess.run(command, capture_output=True, text=True, check=False).stdout == left


@pytest.mark.parametrize(
    "clean_up", ["abolish(at/1)", "retractall(at(_))", "retract(at(_)), fail ; true"]
)
def test_a_rule_files_facts_outlive_a_clean_up_above_them(clean_up):
    kb = thusly.parse(f"at(old). :- {clean_up}. at(home). here(X) if at(X).").start()
    assert kb.facts("here") == [("home",)]


def test_a_consulted_files_facts_outlive_a_clean_up_by_the_running_program(tmp_path):
    (path := tmp_path / "level.pl").write_text(":- dynamic at/1. :- reset. at(home).")
    kb = start(":- dynamic at/1. reset :- retractall(at(_)).", allow_files=True)
    assert answers(kb, f"consult('{path}'), {SHOW}") == ["[home]"]


@pytest.mark.parametrize("ending", ["run_tests", "initialization(run_tests)"])
def test_unit_tests_are_passed_over_with_the_directive_that_runs_them(ending):
    kb = start(f"q(1). :- begin_tests(a). test(a) :- q(2). :- end_tests(a). :- {ending}.")
    assert answers(kb, "q(X)") == ["1"]


def test_a_directive_cannot_change_the_static_clauses_above_it():
    with pytest.raises(thusly.Error, match="is static"):
        start("at(old). :- retractall(at(_)). at(home).")


@pytest.mark.parametrize(
    "text",
    [
        ":- retractall(edge(_, _)). edge(a, b).",
        ":- abolish(edge/2). :- dynamic edge/2. edge(a, b).",
        ":- dynamic at/1, edge/2. :- maplist(retractall, [at(_)]). edge(a, b).",
        ":- dynamic edge/2. :- initialization(maplist(edge, [a], _)). edge(a, b).",
    ],
)
def test_facts_that_no_directive_can_harm_are_not_asserted_one_by_one(text):
    assert len(thusly.parse(text, name="test.pl", warn=False)._code.rules.facts) == 1


@pytest.mark.parametrize(
    ("first", "second", "clashes"),
    [
        ("aux(X) :- X = 1.", "aux(X) :- X = 2.", True),
        ("aux(1). a(X) :- aux(X).", "aux(2). b(X) :- aux(X).", True),
        (":- module(one, []). aux(1).", ":- module(two, []). aux(2).", True),
        ("aux(1). a(X) :- aux(X).", "aux(2).", False),
        ("aux(X) :- X = 1.", "aux(2).", False),
        (":- dynamic aux/1. aux(X) :- X = 1.", "aux(X) :- X = 2.", False),
        (":- multifile aux/1. aux(X) :- X = 1.", "aux(X) :- X = 2.", False),
        (":- include(two). aux(X) :- X = 1.", "aux(X) :- X = 2.", False),
    ],
)
def test_two_files_share_a_predicate_with_a_warning_if_each_has_its_own(
    first, second, clashes, tmp_path
):
    (tmp_path / "one.pl").write_text(first)
    (tmp_path / "two.pl").write_text(second)
    (tmp_path / "both.pl").write_text(":- [one, two].")
    program = thusly.load(tmp_path / "both.pl", allow_files=True, warn=False)
    assert sorted(answers(program.start(), "aux(X)")) == ["1", "2"]
    assert ["`aux/1` is defined at" in each.message for each in program.warnings] == [
        True
    ] * clashes


def test_a_grammar_reads_a_file_only_with_leave(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "n.txt").write_text("42\n")
    goal = "phrase_from_file((integer(N), blanks), 'n.txt')"
    assert answers(start("", allow_files=True), goal) == ["42"]
    with pytest.raises(thusly.Error, match="allow_files"):
        start("").holds(goal)


def test_reconsult_replaces_what_the_file_gave(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "more.pl").write_text("p(1).")
    assert answers(start("", allow_files=True), "[more], reconsult(more), p(X)") == ["1"]
