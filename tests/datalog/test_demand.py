"""Questions under demand: the naive interpreter's answers, at the cost of what they touch."""

from itertools import count
from random import Random

import pytest

import thusly
from tests.explain import test_random_programs as explained
from tests.interrupts import interrupted_at
from tests.oracle import language, matching
from tests.oracle.generators import Author
from tests.oracle.interpreter import Interpreter
from thusly.api import demand as policy
from thusly.datalog import aggregates, demand, relations
from thusly.datalog.demand_code import DemandCode
from thusly.store import relation

RECURSIONS = {
    "left": "p(X, Y) if p(X, Z) and e(Z, Y).",
    "right": "p(X, Y) if e(X, Z) and p(Z, Y).",
    "right, turned": "p(X, Y) if p(Z, Y) and e(X, Z).",
    "both": "p(X, Y) if e(X, Z) and p(Z, Y). p(X, Y) if e(Z, Y) and p(X, Z).",
    "double": "p(X, Y) if p(X, Z) and p(Z, Y).",
    "mutual and right": "q(X, Y) if p(X, Y). p(X, Y) if e(X, Z) and q(Z, Y).",
    "defined step": "s(X, Y) if e(X, Y) and not shut(Y). p(X, Y) if s(X, Z) and p(Z, Y).",
}
OTHERS = {
    "same generation": "p(X, Y) if e(A, X) and p(A, B) and e(B, Y).",
    "mutual": "q(X, Y) if e(X, Z) and p(Z, Y). p(X, Y) if q(X, Z) and e(Z, Y).",
    "mutual with exits": "q(X, X) if shut(X). q(X, Y) if e(Z, X) and p(Z, Y)."
    " p(X, Y) if e(X, Z) and q(Z, Y). q(1, 2).",
    "double with a middle": "p(X, Y) if p(W, Y) and e(Z, W) and p(X, Z) and not shut(Z).",
    "double with a test on an end": "p(X, Y) if p(X, Z) and p(Z, Y) and X < Y.",
    "right with a test on the end": "p(X, Y) if e(X, Z) and p(Z, Y) and not shut(Y).",
    "either way": "p(X, Y) if (e(X, Z) or e(Z, X)) and p(Z, Y).",
    "negated in cycle": "r(X) if e(X, X) or shut(X). p(X, Y) if p(X, Z) and e(Z, Y) and not r(Y).",
}
BASE = ":- dynamic e/2, shut/1. p(X, Y) if e(X, Y). "


@pytest.fixture
def always(monkeypatch):
    monkeypatch.setattr(policy, "DEMANDED_FROM", 0)
    monkeypatch.setattr(DemandCode, "is_bulky", staticmethod(lambda conditions: True))
    monkeypatch.setattr(relation, "LAYERED_FROM", 2)
    monkeypatch.setattr(relations, "WORTH_DEFERRING", 1)
    monkeypatch.setattr(relations, "WORTH_KEEPING", 1)
    monkeypatch.setattr(aggregates, "WORTH_KEEPING", 1)
    monkeypatch.setattr(demand, "_SLACK", 1)
    monkeypatch.setattr(demand, "_FIRST_CAP", 0.25)


def assert_answers(kb, name, arity, rows, random, note):
    """Ask with some columns bound, to the values of a row or to those of several."""
    bound = [at for at in range(arity) if random.random() < 0.6] if rows else []
    some = random.choice(rows) if rows else ()
    given = {at: (some if random.random() < 0.7 else random.choice(rows))[at] for at in bound}
    expected = {row for row in rows if all(row[at] == given[at] for at in bound)}
    goal = str(language.Atom(name, tuple(f"V{at}" for at in range(arity))))
    goal += random.choice(["", " and true"])
    values = {f"V{at}": matching.plain(value) for at, value in given.items()}
    answers = list(kb.ask(goal, direction=random.choice(["forward", "backward"]), **values))
    assert matching.exact_rows(each.values() for each in answers) == expected, (goal, values, note)
    assert len(answers) == len(expected)


def test_random_programs_give_the_naive_answers_under_changes_and_forks(always):
    demanded = 0
    for seed in range(30):
        random = Random(seed)
        program, changes = Author(random).case(changes=8)
        # With a definition that nothing asks for, no question needs the whole closure.
        kb = thusly.parse(f"{program}\naside if true.", warn=False).start()
        naive = Interpreter(program)
        for change in changes:
            change.apply_to(kb)
            change.apply_to(naive)
            if random.random() < 0.2:
                kb = kb.fork()
            facts = sorted(naive.everything(), key=repr)
            for name, arity in program.defined.items():
                rows = [row for other, row in facts if other == name]
                assert_answers(kb, name, arity, rows, random, program)
        demanded += bool(kb._engines.demand()._closures) and not kb._engines.closure().is_derived
    assert demanded > 25


def test_explanations_under_demand_are_accepted(always):
    kinds = set().union(*(explained.check_everything(seed, False) for seed in range(500, 508)))
    assert {(True, "definition"), (True, "absent")} <= kinds


@pytest.mark.parametrize("rules", (RECURSIONS | OTHERS).values(), ids=RECURSIONS | OTHERS)
def test_each_shape_of_recursion_agrees_with_the_whole_closure(rules, always):
    program, random = thusly.parse(BASE + rules + " aside if true."), Random(rules)
    kb, whole = program.start(), program.start()
    for _ in range(60):
        name = random.choice(["e"] * 6 + ["p", "shut"])
        row = [random.randrange(7) for _ in range(1 if name == "shut" else 2)]
        change = random.choice(["add", "add", "remove"])
        for each in (kb, whole):
            getattr(each, change)(name, *row)
        rows = sorted(matching.exact_rows(whole.facts("p")))
        assert_answers(kb, "p", 2, rows, random, rules)
        if rows:
            x, y = map(matching.plain, random.choice(rows))
            assert {step.kind for step in kb.why(f"p({x}, {y})").walk()}.isdisjoint({"earlier"})


def chain(rules, size):
    kb = thusly.parse(BASE + rules).start()
    kb.add_all("e", [(n, n + 1) for n in range(size)])
    return kb


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("rules", RECURSIONS.values(), ids=RECURSIONS)
def test_a_chain_takes_steps_in_proportion_from_either_end(rules, direction):
    kb, options = chain(rules, 400), {"direction": direction, "max_steps": 4_000}
    assert len(list(kb.ask("p(0, Y)", **options))) == 400
    assert len(list(kb.ask("p(X, 400)", **options))) == 400
    assert kb.holds("p(0, 400)", **options)
    kb.add("e", -1, -2)
    assert kb.holds("p(0, Y)", direction=direction, max_steps=20)


@pytest.mark.parametrize("rules", RECURSIONS.values(), ids=RECURSIONS)
def test_why_and_why_not_derive_only_what_is_near(rules):
    kb = thusly.parse(BASE + rules).start()
    kb.add_all("e", [(n, n + 1) for n in range(1000, 3000)] + [(1, 2), (2, 3), (3, 4)])
    assert kb.why("p(1, 4)", max_steps=500).holds
    assert not kb.why_not("p(4, 1)", max_steps=500).holds


@pytest.mark.parametrize("rules", RECURSIONS.values(), ids=RECURSIONS)
def test_what_one_node_cannot_reach_takes_steps_in_proportion(rules):
    kb = chain(f"{rules} apart(Y) if e(Y, _) and not p(5, Y).", 400)
    assert len(list(kb.ask("apart(Y)", max_steps=8_000))) == 6
    assert len(list(kb.ask("e(X, _) and not p(X, 395)", max_steps=8_000))) == 5


def test_why_not_does_not_try_every_path_from_every_node():
    assert not chain(RECURSIONS["double"], 300).why_not("p(7, 3)", max_steps=80_000).holds


def test_many_values_asked_of_a_function_are_not_each_followed_to_its_end():
    text = """:- dynamic up/2, top/1, wanted/1.
        root(X, X) if top(X). root(X, R) if up(X, P) and root(P, R).
        shown(X, R) if wanted(X) and root(X, R)."""
    kb = thusly.parse(text).start()
    kb.add_all("up", [(n + 1, n) for n in range(1500)])
    kb.add_all("wanted", [(n,) for n in range(1500)])
    kb.add("top", 0)
    assert len(list(kb.ask("shown(X, 0)", max_steps=60_000))) == 1500
    assert len(list(kb.ask("shown(X, R)", max_steps=60_000))) == 1500


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_an_error_is_raised_for_the_questions_that_reach_it_alone(direction):
    kb = chain("p(X, Y) if p(X, Z) and e(Z, W) and Y is W + 0.", 200)
    assert kb.holds("p(0, 200)", direction=direction)
    kb.add("e", 100, "text")
    assert kb.holds("p(150, 200)", direction=direction)
    with pytest.raises(thusly.Error, match="text"):
        list(kb.ask("p(0, Y)", direction=direction))


def test_a_table_over_a_definition_and_an_asserted_rule_are_both_followed():
    kb = chain(RECURSIONS["left"] + " :- table t/1. t(Y) :- p(199, Y).", 200)
    assert len(list(kb.ask("t(Y)"))) == 1
    kb.add("e", 200, 201)
    assert len(list(kb.ask("t(Y)"))) == 2
    assert kb.holds("assertz((e(201, Y) :- Y = far)), p(199, far)")


def test_answers_still_to_come_are_those_of_the_facts_when_it_was_asked():
    kb = chain(RECURSIONS["left"], 200)
    single, joined = kb.ask("p(0, Y)"), kb.ask("p(0, Y) and e(Y, Z) and Z > 1")
    next(single), next(joined)
    kb.remove("e", 50, 51)
    assert len(list(kb.ask("p(0, Y)"))) == 50
    assert (len(list(single)), len(list(joined))) == (199, 198)


def test_a_question_that_was_cut_short_leaves_the_next_one_right(always):
    program = thusly.parse(BASE + RECURSIONS["right"] + " e(0, 1). e(1, 2).")
    for moment in count(step=23):
        kb = program.start()
        assert kb.holds("p(0, 2)")

        def work(kb=kb):
            kb.add("e", 2, 3)
            list(kb.ask("p(0, Y)"))

        was_cut = interrupted_at(moment, work)
        kb.add("e", 2, 3)
        assert sorted(each["Y"] for each in kb.ask("p(0, Y)")) == [1, 2, 3]
        if not was_cut:
            break


def test_an_endless_recursion_stops_at_the_budget_and_names_its_rule():
    kb = chain("p(X, Y) if p(X, Z) and Y is Z + 1.", 200)
    with pytest.raises(thusly.LimitError, match="`p/2`"):
        kb.holds("p(0, Y)", max_steps=1000)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_what_was_derived_inside_a_transaction_goes_with_it(direction):
    kb = chain(RECURSIONS["right"], 300)
    with pytest.raises(KeyError), kb.transaction():
        kb.remove("e", 10, 11)
        kb.add("e", 3, -1)
        assert len(list(kb.ask("p(0, Y)", direction=direction))) == 11
        raise KeyError
    assert sorted(each["Y"] for each in kb.ask("p(0, Y)", direction=direction)) == [*range(1, 301)]


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("function, of", [("sum(V)", sum), ("count", len), ("max(V)", max)])
def test_a_running_total_that_passes_demand_on_is_right_in_every_fork(function, of, direction):
    text = f""":- dynamic v/1, w/2. named(S, N) if w(S, N).
        shown(S, N) if aggregate_all({function}, v(V), S) and named(S, N). aside if true."""
    kb, values = thusly.parse(text).start(), list(range(600))
    kb.add_all("v", [(n,) for n in values])
    kb.add_all("w", [(of(list(range(size))), size) for size in range(600, 606)])
    for size in range(600, 605):
        for each, expected in ((kb, size), (fork := kb.fork(), size + 1)):
            if each is fork:
                fork.add("v", size)
            assert [found["N"] for found in each.ask("shown(S, N)", direction=direction)] == [
                expected
            ]
        kb.add("v", size)
