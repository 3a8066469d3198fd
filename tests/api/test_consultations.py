"""Consultations from Python: what is asked, in which order, and what becomes of the replies."""

import pickle
import time
from datetime import date
from decimal import Decimal
from itertools import product
from pathlib import Path
from random import Random

import pytest

import thusly

ANIMALS = Path(__file__).parents[2] / "examples" / "animals.rules"
HAS = ':- askable(has(X), "Does it have {X}?").\n'
CHEETAH = {"has(hair)": True, "colour(Colour)": "tawny", "weight(Kg)": 50}


def consulting(program, replies, default=False):
    """A knowledge base that replies from a dict, and the list of what it is asked."""
    if isinstance(program, str):
        program = thusly.parse(program, warn=False)
    kb, asked = program.start() if isinstance(program, thusly.Program) else program, []

    def reply(question):
        asked.append(str(question.goal))
        return replies.get(asked[-1], default)

    kb.on_ask(reply)
    return kb, asked


@pytest.fixture(scope="module")
def animals():
    return thusly.load(ANIMALS)


def test_questions_come_in_written_order_and_become_facts(animals):
    kb, asked = consulting(animals, CHEETAH)
    assert next(kb.ask("animal(A)")) == {"A": "cheetah"}
    assert asked == list(CHEETAH)
    assert (kb.facts("colour"), kb.facts("weight")) == ([("tawny",)], [(50,)])
    assert list(kb.ask("animal(A)")) == [{"A": "cheetah"}]
    assert asked == [*CHEETAH, "has(feathers)"]


def test_a_question_says_why(animals):
    question = animals.start().consult("animal(cheetah)").question
    assert (question.text, question.kind) == ("Does it have hair?", "yes_no")
    assert [line.split(",")[0] for line in question.why] == [
        "to find out whether it is a mammal",
        "to find out whether it is the cheetah",
    ]
    assert question.why[0].endswith("animals.rules:14: mammal if has(hair).")


@pytest.mark.parametrize(
    ("rules", "yes", "goal", "holds", "expected"),
    [
        ("p if has(a). p if has(b). has(b).", "", "p", True, ""),
        ("p if has(a) and has(b). p if has(a).", "a", "p", True, "a"),
        ("has(b).", "", "has(a) or has(b)", True, ""),
        ("p if has(a) and has(b). p if has(c) and has(b).", "a", "p", False, "ab"),
        ("p if (has(a) or has(b)) and has(c).", "ab", "p", False, "ac"),
        ("p if not has(a) and has(b).", "b", "p", True, "ab"),
        ("p(X) if not has(X) and q(X). q(X) if has(b) and X = a.", "b", "p(a)", True, "ab"),
        ("p if has(a). p if not has(b).", "", "p", True, "ab"),
        ("q(X) if has(X). p if q(X) and part(X). part(a). part(b).", "b", "p", True, "ab"),
        ("p if q. q if p. q if has(a). q if has(b).", "b", "p", True, "ab"),
        ("p if has(a) and 1 > 2. p if has(b).", "b", "has(c) and p", False, "c"),
        ("p :- has(a), !, has(b). p :- has(c).", "ac", "p", False, "ab"),
        ("p :- member(X, [a, b, c]), G = has(X), G.", "bc", "p", True, "ab"),
        (":- table p/0. p :- p. p :- has(a). p :- has(b).", "ab", "p", True, "a"),
        ("p if aggregate_all(count, X in [a, b, c] and has(X), 2).", "ac", "p", True, "abc"),
        (
            "r(s). e(s, a). e(a, b). e(b, s). e(b, c). e(c, d).\n"
            "r(Y) if r(X) and e(X, Y) and has(Y).",
            "ab",
            "r(X) and X = d",
            False,
            "absc",
        ),
        (
            ":- table d(_, min). e(s, a, 1). e(a, b, 1). e(s, b, 5). d(s, 0).\n"
            "d(Y, N) if d(X, M) and e(X, Y, W) and has(Y) and N is M + W.",
            "ab",
            "d(b, 2)",
            True,
            "ab",
        ),
    ],
)
def test_only_what_is_needed_is_asked(rules, yes, goal, holds, expected):
    kb, asked = consulting(HAS + rules, {f"has({each})": True for each in yes})
    assert bool(list(kb.ask(goal))) == holds
    assert asked == [f"has({each})" for each in expected]


def test_many_facts_do_not_change_the_questions():
    kb, asked = consulting(HAS + "p(X) if e(X, Y) and e(Y, Z) and has(Z).", {"has(3)": True})
    kb.add_all("e", [(n, n + 1) for n in range(500)])
    kb.add_all("has", [(-n,) for n in range(1, 200)])
    assert next(kb.ask("p(X) and e(X, _)")) == {"X": 1}
    assert not kb.holds("has(700)")
    assert asked == ["has(2)", "has(3)", "has(700)"]


def test_what_was_worked_out_before_does_not_hide_a_question(animals):
    kb = animals.start()
    assert not kb.holds("mammal")
    assert consulting(kb, CHEETAH)[0].holds("mammal")
    assert kb.holds("mammal", direction="forward")


def test_runs_plans_and_explanations_never_ask():
    text = HAS + "p if has(a). q :- has(b). rule r: if p then done. rule s: if q then done."
    kb, asked = consulting(text, {}, default=True)
    assert kb.run().firings == 0
    assert kb.plan("done").status == "impossible"
    assert not (kb.why("p") or kb.why("q") or kb.holds("p", direction="forward") or kb.facts("p"))
    kb.resolution_tree("q")
    assert asked == []
    assert "not asked" in kb.why("p").to_text()


def test_no_and_unknown_last(animals, tmp_path):
    kb, _ = consulting(animals, {"has(hair)": None})
    assert not kb.holds("mammal")
    kb.save(tmp_path / "saved.db")
    with animals.open(tmp_path / "open.db") as durable:
        assert not consulting(durable, {"has(hair)": None})[0].holds("mammal")
    changed = thusly.parse(ANIMALS.read_text() + "fish if can(swim).")
    with changed.open(tmp_path / "open.db") as durable:
        saved = animals.restore(tmp_path / "saved.db")
        for clone in (kb.fork(), pickle.loads(pickle.dumps(kb)), saved, durable):
            clone, asked = consulting(clone, {}, default=True)
            assert not clone.holds("mammal")
            assert asked == []
            assert "unknown, which counts as no" in clone.why("mammal").to_words()


def test_a_wrong_reply_is_an_error_and_earlier_ones_stay(animals):
    kb, _ = consulting(animals, {**CHEETAH, "weight(Kg)": "heavy"})
    with pytest.raises(thusly.Error, match="`heavy` is not a number"):
        kb.holds("animal(cheetah)")
    kb, asked = consulting(kb, CHEETAH)
    assert kb.holds("animal(cheetah)")
    assert asked == ["weight(Kg)"]


@pytest.mark.parametrize(
    ("rules", "line", "value"),
    [
        ("p if v(X) and X > 1.", " 2,5 ", 2.5),
        ("p if v(X) and X > 1.", "80.", 80),
        ("p if v(new_york).", "New York", "new_york"),
        ("p if v(_).", "St. Ives", "St. Ives"),
        ("record v(x: decimal). p if v(_).", "1.50", Decimal("1.50")),
        ("record v(x: date). p if v(_).", "2026-01-31", date(2026, 1, 31)),
        ("record v(x: text). p if v(_).", "007", "007"),
        ("record v(x: bool). p if v(x: false).", "no", False),
    ],
)
def test_a_typed_line_takes_the_type_that_the_rules_expect(rules, line, value):
    done = thusly.parse(':- askable(v(X), "Which?"). ' + rules).start().consult("p", [line])
    [(found,)] = done.kb.facts("v")
    assert (done.answers, found, type(found)) == ([{}], value, type(value))


def test_waiting_for_a_reply_is_not_timed():
    kb = thusly.parse(HAS + "p :- has(a), numlist(1, 9000, L), msort(L, _).").start()
    kb.on_ask(lambda question: time.sleep(1.2) or True)
    assert kb.holds("p", timeout=1)


def test_an_unbound_input_takes_the_declared_values_or_is_an_error():
    kb, asked = consulting(':- askable(has(X), "{X}?", [a, b, c]).', {"has(b)": True})
    assert next(kb.ask("has(X)")) == {"X": "b"}
    assert asked == ["has(a)", "has(b)"]
    with pytest.raises(thusly.Error, match="without a value for `X`"):
        consulting(HAS, {})[0].holds("has(X)")


def test_replies_are_replayed_up_to_the_open_question(animals):
    kb = animals.start()
    step = kb.consult("animal(A)", ["yes"], limit=1)
    assert (step.question.choices, step.answers) == (["tawny", "grey", "black"], [])
    done = kb.consult("animal(A)", [True, "Tawny", "120"], limit=1)
    assert done.to_json()["asked"][2] == {"goal": "weight(Kg)", "answer": 120}
    assert (done.question, done.answers) == (None, [{"A": "lion"}])
    assert done.kb.why("animal(lion)").reasons() == ["it is a mammal"]
    assert kb.facts("has") == []


def random_rules(random, *, is_recursive, negates=True):
    """Rules for p0 to p5 over askables. Negation points to p4 and p5, which call no others."""

    def condition(head):
        kind = random.random()
        if kind < 0.15:
            return f"({condition(head)} or {condition(head)})"
        if kind < 0.3 and negates:
            return (
                f"not p{random.choice([4, 5])}(a)"
                if head < 4
                else f"not has({random.randrange(6)})"
            )
        if kind < 0.65 and head < 4:
            callee = random.randrange(0 if is_recursive else head + 1, 6)
            return f"p{callee}({random.choice(['a', 'b', 'X', '_'])})"
        return f"has({random.randrange(6)})"

    return "".join(
        f"p{head}(X) if X = {random.choice('ab')} and "
        + " and ".join(condition(head) for _ in range(random.randint(1, 3)))
        + ".\n"
        for head in range(6)
        for _ in range(random.randint(1, 3))
    )


def as_prolog(rules):
    for word, mark in ((" if ", " :- "), (" and ", ", "), (" or ", " ; "), ("not ", "\\+ ")):
        rules = rules.replace(word, mark)
    return rules


def answers_given(program, facts, goal):
    """The oracle: the Datalog engine, which knows nothing of consultations."""
    kb = program.start()
    kb.add_all("has", [(n,) for n in facts])
    return [*kb.ask(goal, direction="forward")]


@pytest.mark.parametrize("seed", range(40))
def test_no_more_is_asked_than_prolog_asks_none_twice_and_none_once_proved(seed):
    random = Random(seed)
    rules = random_rules(random, is_recursive=False, negates=seed % 2)
    program = thusly.parse(HAS + rules, warn=False)
    # Plain Prolog, in which `has` is no askable, but notes that it was called.
    noting = ":- dynamic yes/1, called/1. has(X) :- assertz(called(X)), yes(X).\n"
    prolog = thusly.parse(noting + as_prolog(rules), name="plain.pl", warn=False)
    for goal in ("p0(a)", "p0(b)", "p1(a)", "p0(X)"):
        truths = [n for n in range(6) if random.random() < 0.6]
        kb, asked = consulting(program, {f"has({n})": True for n in truths})
        plain = prolog.start()
        plain.add_all("yes", [(n,) for n in truths])
        assert kb.holds(goal) == plain.holds(goal)
        assert len(asked) == len(set(asked))
        assert set(asked) <= {f"has({n})" for (n,) in plain.facts("called")}
        if not seed % 2 and "X" not in goal and asked:
            before = [n for n in truths if f"has({n})" in asked[:-1]]
            assert not answers_given(program, before, goal)
        count = len(asked)
        if "X" not in goal:
            list(kb.ask(goal))
            assert len(asked) == count


@pytest.mark.parametrize("seed", [*range(40), 133])
def test_recursive_rules_conclude_what_they_would_if_told_everything(seed):
    random = Random(seed)
    program = thusly.parse(HAS + random_rules(random, is_recursive=True), warn=False)
    for name, argument in product(("p0", "p1"), ("a", "X")):
        goal, truths = f"{name}({argument})", [n for n in range(6) if random.random() < 0.7]
        kb, asked = consulting(program, {f"has({n})": True for n in truths})
        assert sorted(kb.ask(goal), key=str) == answers_given(program, truths, goal)
        assert len(asked) == len(set(asked))
