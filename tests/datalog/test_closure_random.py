"""Random definitions under random changes, against the naive interpreter and resolution."""

import random
from itertools import combinations, count

import pytest

import thusly
from tests.interrupts import interrupted_at
from tests.oracle import language, matching
from tests.oracle.generators import Author
from tests.oracle.interpreter import Interpreter
from thusly.core.budget import Budget
from thusly.core.source import Source
from thusly.core.values import from_cell, to_cell
from thusly.datalog import Closure, ClosureCode, aggregates, code, delete_rederive, relations
from thusly.store import Store
from thusly.syntax import read_program


def case(seed, changes=12):
    return Author(random.Random(seed)).case(changes=changes)


def assert_same_facts(kb, naive, program):
    expected = naive.everything()
    for name in program.defined:
        found = kb.facts(name)
        rows = {row for relation, row in expected if relation == name}
        assert matching.exact_rows(found) == rows, f"{name} in\n{program}"
        assert len(found) == len(rows)


def follow(seed, ask_odds=1.0, changes=12):
    program, changes = case(seed, changes=changes)
    kb, naive = thusly.parse(str(program), warn=False).start(), Interpreter(program)
    rng = random.Random(seed)
    for change in changes:
        change.apply_to(kb)
        change.apply_to(naive)
        if rng.random() < 0.1:
            kb = kb.fork()
        if rng.random() < ask_odds:
            assert_same_facts(kb, naive, program)


def test_the_facts_are_the_naive_ones_after_every_change():
    for seed in range(120):
        follow(seed)


def test_the_facts_are_the_naive_ones_after_batches_of_changes():
    for seed in range(120, 200):
        follow(seed, ask_odds=0.25, changes=24)


def test_incremental_aggregates_guards_and_starting_again_give_the_same_facts(monkeypatch):
    # These are meant for more rows and rules than a random program has.
    monkeypatch.setattr(code, "_VALUES_FOR_AN_INDEX", 1)
    monkeypatch.setattr(relations, "WORTH_KEEPING", 1)
    monkeypatch.setattr(aggregates, "WORTH_KEEPING", 1)
    monkeypatch.setattr(delete_rederive, "_LEAST_WORK", 0)
    monkeypatch.setattr(delete_rederive, "_WORK_PER_ROW", 2)
    for seed in range(200, 280):
        follow(seed, ask_odds=0.6, changes=20)


def test_forward_and_backward_answers_are_the_same_set():
    for seed in range(300, 360):
        program, changes = case(seed, changes=6)
        kb = thusly.parse(str(program), warn=False).start()
        for batch in (changes[:3], changes[3:]):
            for change in batch:
                change.apply_to(kb)
            for name, arity in program.defined.items():
                goal = str(language.Atom(name, tuple(f"V{n}" for n in range(arity))))
                forward, backward = (
                    matching.exact_rows(each.values() for each in kb.ask(goal, direction=direction))
                    for direction in ("forward", "backward")
                )
                assert forward == backward, f"{name} in\n{program}"


class Bare:
    """A closure without the API around it, which changes like a knowledge base."""

    def __init__(self, program, code=None):
        rules = read_program([Source("random.rules", str(program))])
        self.code = code or ClosureCode(rules)
        self.store = Store()
        self.keys = list(program.defined.items())
        for fact in rules.facts:
            self.store.tell(fact.key, fact.row)
        self.closure = Closure(self.code, self.store, None)

    def add(self, name, *values):
        self.store.tell((name, len(values)), tuple(map(to_cell, values)))

    def remove(self, name, *values):
        self.store.untell((name, len(values)), tuple(map(to_cell, values)))

    def update(self):
        self.closure.update(Budget())

    def derived(self):
        return {(key, row) for key in self.keys for row in self.closure.relation(key)}

    def fed(self, seen):
        """What a follower that had seen these facts makes of the feed."""
        seen = set(seen)
        for key, (added, removed) in self.closure.take_changes().items():
            assert all((key, row) in seen for row in removed)
            assert not any((key, row) in seen for row in added)
            seen ^= {(key, row) for row in (*added, *removed)}
        return seen


def exact(key, row):
    return key[0], tuple(matching.exact(from_cell(cell)) for cell in row)


def assert_well_founded(bare, naive, program):
    stamps = {exact(*fact): bare.closure.stamp(*fact) for fact in bare.derived()}
    everything = naive.everything()
    for fact, stamp in stamps.items():
        assert (stamp is None) == (fact in naive.ages)
        if stamp is not None:
            definition = program.definitions[stamp.definition.number]
            stratum, round_ = stamp.rank
            later = {
                f for f, s in stamps.items() if s and s.rank[0] == stratum and s.rank[1] >= round_
            }
            matches = matching.matches(definition.conditions, everything - later)
            assert fact in {matching.fact_of(definition.head, each) for each in matches}, program


def test_stamps_stay_well_founded_and_the_feed_gives_the_net_changes():
    for seed in range(400, 480):
        program, changes = case(seed)
        bare, naive = Bare(program), Interpreter(program)
        bare.update()
        bare.closure.follow(bare.keys)
        seen = bare.derived()
        for number, change in enumerate(changes):
            change.apply_to(bare)
            change.apply_to(naive)
            bare.update()
            if number % 3 == 2:
                assert_well_founded(bare, naive, program)
                seen = bare.fed(seen)
                assert seen == bare.derived()


@pytest.mark.parametrize("first", [True, False], ids=["first update", "later update"])
def test_ctrl_c_at_any_moment_of_an_update_loses_nothing(first):
    cuts = 0
    for seed in range(500, 512):
        program, changes = case(seed)
        naive, warm = Interpreter(program), Bare(program)
        for change in changes:
            change.apply_to(naive)
        for moment in count(seed % 7, 37):
            bare = Bare(program, warm.code)
            if not first:
                bare.update()
                bare.closure.follow(bare.keys)
            seen = bare.derived() if not first else None
            for change in changes[:-2]:
                change.apply_to(bare)
            was_cut = interrupted_at(moment, bare.update)
            for change in changes[-2:]:
                change.apply_to(bare)
            bare.update()
            expected = {fact for fact in naive.everything() if fact[0] in program.defined}
            assert {exact(*fact) for fact in bare.derived()} == expected
            assert first or bare.fed(seen) == bare.derived()
            if not was_cut:
                break
            cuts += 1
    assert cuts > 50


def test_ctrl_c_at_any_moment_of_a_recursion_over_pairs_loses_nothing():
    program = thusly.parse(
        """
        edge(a, b). edge(b, c). edge(c, a). edge(d, e).
        path(X, Y) if edge(X, Y).
        path(X, Z) if path(X, Y) and edge(Y, Z).
        into_e(X) if edge(Y, e) and path(X, Y).
        """
    )
    for moment in count(0, 5):
        kb = program.start()
        kb.facts("path")
        kb.remove("edge", "c", "a")
        kb.add("edge", "c", "d")
        was_cut = interrupted_at(moment, lambda kb=kb: kb.facts("path"))
        assert sorted(kb.facts("path")) == list(combinations("abcde", 2))
        assert sorted(kb.facts("into_e")) == [("a",), ("b",), ("c",)]
        if not was_cut:
            break
    assert moment > 500
