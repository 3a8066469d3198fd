"""Random productions under random changes do what the naive interpreter does."""

from collections import Counter
from contextlib import suppress
from copy import copy

import pytest
from hypothesis import given, settings, strategies

import thusly
from tests.oracle.generators import cases
from tests.oracle.interpreter import Interpreter, Refused
from tests.oracle.matching import exact, exact_rows
from thusly.core.budget import Budget

STRATEGIES = ["order", "recent", "specific"]
MOST_MATCHES = 100


def as_facts(terms):
    return [(term.functor, tuple(map(exact, term.args))) for term in terms]


def naive_reason(strategy, ranks):
    """Name each part of the ranks at which some rival first differs from the winner."""
    flat = sorted((priority, *middle, values) for priority, middle, values in ranks)
    if len(flat) < 2:
        return "only match" if flat else None
    best, *rivals = flat
    middle = {
        "order": ["first rule", "oldest facts"],
        "recent": ["most recent", "first rule", "newest facts"],
        "specific": [f"most conditions, {-best[1]}", "first rule", "oldest facts"],
    }
    words = [f"priority {-best[0]}", *middle[strategy], "least values"]
    deciding = {next(at for at, part in enumerate(each) if part != best[at]) for each in rivals}
    text = "; then ".join(words[at] for at in sorted(deciding))
    return "first match" if text == "first rule" else text


class Enough(Exception):
    pass


class Pair:
    """A knowledge base and the naive interpreter, told the same things."""

    def __init__(self, program, handlers, most_firings):
        self.most_firings = most_firings
        self.program = program
        self.kb = thusly.parse(str(program), warn=False).start()
        self.naive = Interpreter(program)
        self.actions = []
        self.has_handlers = handlers
        for production in program.productions if handlers else ():
            self.kb.on(production.action.name, self.recorder(production.action.name))

    def recorder(self, name):
        # A budget would not stop both at the same firing, as recursion and `between` spend it too.
        def record(*values):
            if len(self.actions) == self.most_firings:
                raise Enough
            self.actions.append((name, tuple(map(exact, values))))

        return record

    def change(self, change):
        try:
            change.apply_to(self.naive)
        except Refused:
            with pytest.raises(thusly.Error, match="key"):
                change.apply_to(self.kb)
        else:
            change.apply_to(self.kb)

    def run(self, strategy, trace=False):
        """Run both. False if they can be compared no further."""
        before = set(self.naive.ages)
        expected = self.naive.run(strategy, self.most_firings)
        if expected.status == "too large" or (expected.status == "limit" and not self.has_handlers):
            return False
        self.actions = []
        try:
            run = self.kb.run(strategy=strategy, trace=trace)
            status = run.status
        except thusly.Error as error:
            run, status = None, "limit" if isinstance(error.__cause__, Enough) else "refused"
            if status == "refused" and "cannot fire" not in error.message:
                raise
        if strategy == "recent" and self.naive.ambiguous:
            return False
        if self.has_handlers:
            assert self.actions == expected.actions
        assert status == expected.status
        if run:
            assert as_facts(run.actions) == expected.actions
            assert as_facts(run.added) == [fact for fact in self.naive.ages if fact not in before]
            assert set(as_facts(run.removed)) == before - self.naive.ages.keys()
        if run and trace:
            assert [set(cycle.conflict_set) for cycle in run.cycles] == expected.conflict_sets
            for cycle, ranks in zip(run.cycles, expected.ranks, strict=False):
                listed = Counter(match.rule for match in cycle.matches)
                assert listed == Counter(production.name for production, _ in ranks)
                assert cycle.reason == naive_reason(strategy, ranks.values())
        for name in self.program.told | self.program.defined:
            assert exact_rows(self.kb.facts(name)) == self.naive.facts(name)
        return True


def follow(case, random, strategy, *, handlers=True, runs=1.0, trace=False, forks=0.0, then=()):
    """Make the case's changes, and after each, with the chance `runs`, compare a run."""
    program, changes = case
    pair = Pair(program, handlers, random.choice([1, 3, 12]) if handlers else 20)
    for change in changes:
        if len(pair.naive.born) > MOST_MATCHES:
            return
        pair.change(change)
        if random.random() < forks:
            pair.kb = pair.kb.fork()
        if random.random() < runs:
            if not pair.run(strategy, trace):
                return
            strategy = random.choice(then or [strategy])


randoms = strategies.randoms(use_true_random=True)
programs = cases(productions=True) | cases(productions=True, definitions=False)


@pytest.mark.parametrize("strategy", STRATEGIES)
@settings(max_examples=30)
@given(programs, randoms)
def test_a_run_after_every_change_agrees(strategy, case, random):
    follow(case, random, strategy)


@pytest.mark.parametrize("strategy", STRATEGIES)
@settings(max_examples=30)
@given(programs, randoms)
def test_many_changes_between_runs_agree_in_forks_too(strategy, case, random):
    follow(case, random, strategy, runs=0.3, forks=0.2)


@pytest.mark.parametrize("strategy", STRATEGIES)
@settings(max_examples=30)
@given(programs, randoms)
def test_a_trace_shows_each_conflict_set_and_changes_nothing(strategy, case, random):
    follow(case, random, strategy, runs=0.5, trace=True)


@pytest.mark.parametrize("strategy", STRATEGIES)
@settings(max_examples=40)
@given(programs, randoms)
def test_rules_without_handlers_agree_although_they_may_fire_in_bulk(strategy, case, random):
    follow(case, random, strategy, runs=0.2, handlers=False)


@pytest.mark.parametrize("strategy", STRATEGIES)
@settings(max_examples=25)
@given(programs, randoms)
def test_the_shortcuts_for_large_relations_agree_on_small_ones(strategy, case, random):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("thusly.compiler.ranked_scans._FIRST_PAGE", 1)
        patch.setattr("thusly.compiler.ranked_scans._PAGE_GROWTH", 2)
        patch.setattr("thusly.compiler.ranked_scans._COPIED_WHOLE", 0)
        patch.setattr("thusly.store.relation._WORN_AFTER_REMOVALS", 0)
        patch.setattr("thusly.store.relation._WORTH_LINKING", 0)
        patch.setattr("thusly.compiler.ranked_scans._WORTH_A_JOIN", 0)
        patch.setattr("thusly.compiler.value_order._SORTED_ANEW", 0)
        patch.setattr("thusly.compiler.ranked_join_plan._MOST_LOOPS", random.choice([1, 12]))
        patch.setattr("thusly.productions.agenda.MANY_RULES", 0)
        patch.setattr("thusly.productions.code.MANY_RULES", 0)
        patch.setattr("thusly.productions.agenda._TIDY_AFTER_REMOVALS", 0)
        follow(case, random, strategy, runs=0.5)


@pytest.mark.parametrize("strategy", STRATEGIES)
@settings(max_examples=30)
@given(programs, randoms)
def test_forks_of_the_frozen_start_of_a_batch_agree(strategy, case, random):
    program, changes = case
    shared = random.randint(0, len(changes))
    start = Pair(program, False, 20)
    for change in changes[:shared]:
        start.change(change)
    start.kb._engines.freeze(Budget())
    for _ in range(2):
        pair = copy(start)
        pair.kb, pair.naive = start.kb.fork(), Interpreter(program)
        for change in changes[:shared]:
            with suppress(Refused):
                change.apply_to(pair.naive)
        for change in changes[shared:]:
            if len(pair.naive.born) > MOST_MATCHES:
                break
            pair.change(change)
            if random.random() < 0.5 and not pair.run(strategy):
                break


@settings(max_examples=30)
@given(programs, randoms, strategies.sampled_from(STRATEGIES))
def test_the_strategy_may_change_between_runs(case, random, first):
    follow(case, random, first, runs=0.5, then=["order", "specific"])
