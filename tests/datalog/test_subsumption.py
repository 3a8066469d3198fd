"""Recursion through `min` and `max`, against the naive interpreter and Floyd-Warshall."""

from dataclasses import replace
from decimal import Decimal
from itertools import count, product
from random import Random

import pytest

import thusly
from tests.interrupts import interrupted_at
from tests.oracle import matching
from tests.oracle.generators import Author
from tests.oracle.interpreter import Interpreter
from tests.oracle.language import Atom, Change, Definition, Program, Var
from thusly.datalog import best_first
from thusly.store import relation

HEAD = ":- dynamic e/3. :- table d(_, _, min). d(X, Y, W) if e(X, Y, W). "
CHEAPEST = {
    "left": "d(X, Y, D) if d(X, Z, A) and e(Z, Y, B) and D is A + B.",
    "right": "d(X, Y, D) if e(X, Z, A) and d(Z, Y, B) and D is A + B.",
    "double": "d(X, Y, D) if d(X, Z, A) and d(Z, Y, B) and D is A + B.",
    "mutual": "s(X, Y, D) if d(X, Z, A) and e(Z, Y, B) and D is A + B. d(X, Y, D) if s(X, Y, D).",
    "bottleneck": "d(X, Y, D) if d(X, Z, A) and e(Z, Y, B) and D is max(A, B).",
    "least edge": "d(X, Y, D) if d(X, Z, A) and e(Z, Y, B) and D is min(A, B).",
}
NODES = range(5)


def best_paths(edges, extend):
    best = {}
    for x, y, weight in edges:
        best[x, y] = min(weight, best.get((x, y), weight))
    for _, z, x, y in product(range(2), NODES, NODES, NODES):
        if (x, z) in best and (z, y) in best:
            value = extend(best[x, z], best[z, y])
            best[x, y] = min(value, best.get((x, y), value))
    return {(*pair, value) for pair, value in best.items()}


def as_clauses(text):
    return text.replace(" if ", " :- ").replace(" and ", ", ")


def answers(kb, goal, **options):
    return sorted(tuple(each.values()) for each in kb.ask(goal, **options))


@pytest.mark.parametrize("waste", [3, -1], ids=["in rounds", "best first"])
@pytest.mark.parametrize("shape", CHEAPEST)
def test_best_paths_round_cycles_follow_changes_in_every_engine(shape, waste, monkeypatch):
    monkeypatch.setattr(best_first, "_BETTERED_FOR_EACH_ROW", waste)
    monkeypatch.setattr(relation, "LAYERED_FROM", 2)
    text, random, edges = HEAD + CHEAPEST[shape], Random(shape), set()
    program = thusly.parse(text + " aside if true.")
    kbs = [program.start(), program.start(), thusly.parse(as_clauses(text)).start()]
    extend = {"bottleneck": max, "least edge": min}.get(shape, int.__add__)
    for step in range(30):
        is_added = len(edges) < random.randrange(14)
        edge = (random.choice(NODES), random.choice(NODES), random.randrange(6))
        edge = edge if is_added or not edges else random.choice(sorted(edges))
        (edges.add if is_added else edges.discard)(edge)
        kbs = [kb.fork() if step % 7 == 0 else kb for kb in kbs]
        for kb in kbs:
            (kb.add if is_added else kb.remove)("e", *edge)
        expected, (whole, *asked) = best_paths(edges, extend), kbs
        assert set(whole.facts("d")) == expected
        if shape == "mutual":
            steps = {(x, y, a + b) for x, z, a in expected for w, y, b in edges if z == w}
            assert set(whole.facts("s")) == steps
        start = random.choice(NODES)
        for kb in asked:
            assert answers(kb, f"d({start}, Y, D)") == sorted(
                r[1:] for r in expected if r[0] == start
            )
        for x, y, value in random.sample(sorted(expected), min(1, len(expected))):
            for kb in kbs:
                assert not kb.holds(f"d({x}, {y}, {value + 1})")
                proof = kb.why(f"d({x}, {y}, {value})")
                assert proof.holds
                if shape != "least edge":
                    assert "earlier" not in {each.kind for each in proof.walk()}


def assert_follows_the_naive_interpreter(program, changes):
    compiled, naive = thusly.parse(str(program), warn=False), Interpreter(program)
    whole, asked = compiled.start(), compiled.start()
    for change in changes:
        for each in (whole, asked, naive):
            change.apply_to(each)
        facts = naive.everything()
        for name, arity in program.defined.items():
            rows = {row for other, row in facts if other == name}
            assert matching.exact_rows(whole.facts(name)) == rows, program
            goal = str(Atom(name, tuple(f"V{at}" for at in range(arity))))
            assert matching.exact_rows(each.values() for each in asked.ask(goal)) == rows, program


def test_a_mode_in_a_random_program_gives_the_naive_facts():
    tried = 0
    for seed in range(60):
        random = Random(seed)
        program, changes = Author(random).case(changes=5)
        name, arity = random.choice(sorted(program.defined.items()))
        rules = [each for each in program.definitions if each.head.name == name]
        peers = {each.head.name for each in program.definitions if each.level == rules[0].level}
        # A random recursion may make a worse row from a better one, and then has no one meaning.
        if arity and not any(peer in str(each.conditions) for each in rules for peer in peers):
            mode = name, random.randrange(arity), random.choice([min, max])
            assert_follows_the_naive_interpreter(replace(program, modes=(mode,)), changes)
            tried += 1
    assert tried > 10


@pytest.mark.parametrize("choose", [min, max])
def test_labels_that_spread_round_cycles_give_the_naive_facts(choose):
    x, y, label = map(Var, "XYL")
    edge, spread = (Atom("e", (x, y)),), (Atom("c", (x, label)), Atom("e", (x, y)))
    rules = (
        Definition(Atom("c", (x, x)), edge, edge),
        Definition(Atom("c", (y, label)), spread, spread),
    )
    program, random = Program({"e": 2}, {"c": 2}, (), rules, modes=(("c", 1, choose),)), Random(1)
    edges = [Atom("e", (random.randrange(6), random.randrange(6))) for _ in range(12)]
    changes = [Change(random.random() < 0.6, random.choice(edges)) for _ in range(80)]
    assert_follows_the_naive_interpreter(program, changes)


@pytest.mark.parametrize("spell", [str, as_clauses])
def test_a_proof_is_the_best_path_and_a_worse_value_is_explained(spell):
    facts = " e(a, b, 1). e(b, c, 1). e(a, c, 5). e(c, a, 1)."
    kb = thusly.parse(spell(HEAD + CHEAPEST["left"]) + facts).start()
    told = [each.text for each in kb.why("d(a, c, D)").walk() if each.text.startswith("e(")]
    assert told == ["e(a, b, 1)", "e(b, c, 1)"]
    failure = kb.why_not("d(a, c, 5)")
    assert not failure.holds
    assert "d(a, c, 2)" in str(failure)


def test_max_keeps_the_greatest_of_told_and_derived_rows_for_productions_too():
    text = """:- dynamic bid/2. :- table top(_, max). top(Lot, P) if bid(Lot, P).
        rule sell: if top(Lot, P) then sold(Lot, P) ; seen(Lot)."""
    kb = thusly.parse(text).start()
    kb.add_all("bid", [("vase", 3), ("vase", 8)])
    kb.add("top", "vase", 5)
    assert [str(each) for each in kb.run().actions] == ["sold(vase,8)"]
    kb.remove("bid", "vase", 8)
    assert [str(each) for each in kb.run().actions] == ["sold(vase,5)"]


def test_prolog_has_first_last_and_lattice():
    text = """:- table f(_, first), l(_, last), p(_, _, lattice(shorter/3)).
        f(k, X) :- member(X, [2, 1, 3]).  l(k, X) :- member(X, [2, 3, 1]).
        shorter(A, B, C) :- length(A, M), length(B, N), (M =< N -> C = A ; C = B).
        p(X, Y, [X, Y]) :- e(X, Y).  p(X, Y, [X|P]) :- e(X, Z), p(Z, Y, P).
        e(a, b). e(b, c). e(c, a). e(c, d). e(b, d)."""
    kb = thusly.parse(text).start()
    assert answers(kb, "f(k, F), l(k, L), p(a, d, P)") == [(2, 1, ["a", "b", "d"])]


@pytest.mark.parametrize(
    "text, complaint",
    [
        (":- table d(_, sum).", "`sum` is not provided"),
        (":- table d(_, mni).", "`mni` is not provided"),
        (":- table d(_, first). d(X, 1) if e(X). e(1).", "one `min` or one `max`"),
        (":- table e(min). d(X) if e(X). e(1).", "is told"),
    ],
)
def test_a_mode_that_cannot_be_kept_is_refused_by_name(text, complaint):
    with pytest.raises(thusly.Error, match=complaint):
        thusly.parse(text)


@pytest.mark.parametrize("spell", [str, as_clauses])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_negative_cycle_stops_at_the_budget(spell, direction):
    kb = thusly.parse(spell(HEAD + CHEAPEST["left"]) + " e(a, b, 1). e(b, a, -2).").start()
    with pytest.raises(thusly.LimitError):
        kb.holds("d(a, b, D)", direction=direction, max_steps=2_000)


def test_an_update_that_was_cut_short_leaves_the_next_one_right():
    program = thusly.parse(HEAD + CHEAPEST["left"] + " e(0, 1, 5). e(1, 2, 1). e(2, 0, 1).")
    expected = best_paths({(0, 1, 2), (1, 2, 1)}, int.__add__)
    for moment in count(step=41):
        kb = program.start()
        kb.facts("d")
        kb.add("e", 0, 1, 2)
        kb.remove("e", 2, 0, 1)
        was_cut = interrupted_at(moment, lambda kb=kb: kb.facts("d"))
        assert set(kb.facts("d")) == expected
        if not was_cut:
            break


def test_a_table_of_clauses_survives_a_change_that_it_did_not_read():
    text = ":- dynamic e/2. :- table p/2. p(X, Y) :- e(X, Y). p(X, Y) :- p(X, Z), e(Z, Y)."
    kb = thusly.parse(text).start()
    kb.add_all("e", [(n, n + 1) for n in range(500)])
    assert kb.holds("p(0, Y), Y > 499")
    kb.add("e", -1, -2)
    assert kb.holds("p(0, Y)", max_steps=50)
    kb.add("e", 500, -1)
    assert kb.holds("p(0, Y), Y == -2")


@pytest.mark.parametrize("direction", ["backward", "forward"])
@pytest.mark.parametrize(("mode", "unit"), [("min", 1), ("min", Decimal("0.5")), ("max", -1)])
def test_dear_short_cuts_do_not_make_a_long_path_quadratic(mode, unit, direction):
    kb = thusly.parse(HEAD.replace("min", mode) + CHEAPEST["left"]).start()
    kb.add_all("e", [(at, at + by, by * by * unit) for at in range(600) for by in (1, 2)])
    found = answers(kb, "d(0, Y, D)", direction=direction, max_steps=10_000)
    assert found[:600] == [(at, at * unit) for at in range(1, 601)]


def test_negative_costs_do_not_make_best_first_exponential(monkeypatch):
    monkeypatch.setattr(best_first, "_BETTERED_FOR_EACH_ROW", -1)
    kb = thusly.parse(HEAD + CHEAPEST["left"]).start()
    for at in range(50):
        toll = 2 ** (50 - at)
        kb.add_all("e", [(at, at + 1, 0), (at, ~at, 2 * toll), (~at, at + 1, -3 * toll)])
    assert answers(kb, "d(0, 50, D)", max_steps=20_000) == [(2 - 2**51,)]


def test_why_not_tells_a_best_value_of_another_type_from_a_better_one():
    kb = thusly.parse(HEAD + CHEAPEST["left"]).start()
    kb.add("e", "a", "b", Decimal("3.00"))
    assert kb.why_not("d(a, b, 3)").note.endswith("but a decimal does not match an integer")
    assert kb.why_not("d(a, b, 4)").note == "only the least is kept, which is d(a, b, 3.00)"


def test_a_latest_time_compared_with_text_says_how_to_write_a_time():
    kb = thusly.parse(
        "record seen(at: datetime). seen('2026-01-31T10:00'). "
        ":- table latest(max). latest(T) if seen(T)."
    ).start()
    with pytest.raises(thusly.Error) as caught:
        kb.holds("latest(T) and T > '2026-01-31T09:00'")
    assert "`date(2026, 1, 31) + hours(9)`" in caught.value.hint
    assert kb.holds("latest(T) and T > date(2026, 1, 31) + hours(9)")
