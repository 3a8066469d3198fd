"""A knowledge base that is stopped at random does what one that never stops does."""

import pickle
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings, strategies

import thusly
from tests.oracle.generators import cases
from tests.oracle.matching import exact_rows

STRATEGIES = ["order", "recent", "specific", "random"]
randoms = strategies.randoms(use_true_random=True)
# Shrinking a failure would write thousands of files.
few = settings(max_examples=10, phases=[Phase.generate])
programs = cases(productions=True) | cases(productions=True, definitions=False)


class Enough(Exception):
    pass


class Subject:
    """A knowledge base whose handlers stop a run after so many firings."""

    def __init__(self, source, most, path=None):
        self.source, self.most, self.path = source, most, path
        self.program = thusly.parse(str(source), warn=False)
        self.use(self.program.start())

    def use(self, kb):
        self.kb = kb
        for production in self.source.productions if self.most else ():
            kb.on(production.action.name, self.recorder(production.action.name))

    def recorder(self, name):
        def record(*values):
            if len(self.actions) == self.most:
                raise Enough
            self.actions.append(thusly.Term(name, values))

        return record

    def change(self, change):
        with suppress(thusly.Error):
            change.apply_to(self.kb)

    def run(self, strategy, seed):
        self.actions = []
        try:
            run = self.kb.run(strategy=strategy, seed=seed, max_steps=3000)
        except thusly.Error as error:
            return self.actions, error.message
        # Steps are also spent on deriving, which a restart does again.
        return None if run.status == "limit" else (run.actions, run.status)

    def facts(self):
        return {name: exact_rows(self.kb.facts(name)) for name in self.names()}

    def names(self):
        return sorted(self.source.told | self.source.defined)

    def explanations(self):
        goals = [production.name for production in self.program.productions]
        for name in self.names():
            goals += sorted(str(thusly.Term(name, row)) for row in self.kb.facts(name))[:3]
        return [(self.kb.why(goal).to_text(), self.kb.why_not(goal).to_text()) for goal in goals]


def save_and_restore(subject, _):
    subject.kb.save(subject.path)
    subject.use(subject.program.restore(subject.path))


def pickle_and_unpickle(subject, _):
    subject.use(pickle.loads(pickle.dumps(subject.kb)))


def close_and_open(subject, _):
    subject.kb.close()
    subject.use(subject.program.open(subject.path))


def try_and_roll_back(subject, attempt):
    with suppress(Enough), subject.kb.transaction():
        attempt()
        raise Enough


def follow(case, random, strategy, stops, *, durable=False):
    source, changes = case
    most = random.choice([None, 1, 3, 12])
    with tempfile.TemporaryDirectory() as folder:
        steady, stopped = Subject(source, most), Subject(source, most, Path(folder, "kb.db"))

        def attempt():
            for change in random.sample(changes, min(3, len(changes))):
                stopped.change(change)
                if random.random() < 0.3:
                    stopped.run(strategy, 0)

        def perhaps_stop():
            if random.random() < 0.4:
                random.choice(stops)(stopped, attempt)

        if durable:
            stopped.use(stopped.program.open(stopped.path))
        try:
            for seed, change in enumerate(changes):
                steady.change(change)
                stopped.change(change)
                perhaps_stop()
                if random.random() < 0.5:
                    if (expected := steady.run(strategy, seed)) is None:
                        return
                    if (found := stopped.run(strategy, seed)) is None:
                        return
                    assert found == expected
                    perhaps_stop()
                    assert stopped.facts() == steady.facts()
            assert stopped.facts() == steady.facts()
            assert stopped.explanations() == steady.explanations()
        finally:
            stopped.kb.close()


@pytest.mark.parametrize("strategy", STRATEGIES)
@few
@given(programs, randoms)
def test_saving_and_pickling_change_nothing(strategy, case, random):
    follow(case, random, strategy, [save_and_restore, pickle_and_unpickle])


@pytest.mark.parametrize("strategy", STRATEGIES)
@few
@given(programs, randoms, strategies.booleans())
def test_a_durable_one_goes_on_where_it_was_closed(strategy, case, random, checkpoints):
    with pytest.MonkeyPatch.context() as patch:
        if checkpoints:
            patch.setattr("thusly.api.storage.journal._LEAST_BETWEEN_CHECKPOINTS", 0)
        stops = [close_and_open, close_and_open, try_and_roll_back]
        follow(case, random, strategy, stops, durable=True)


@pytest.mark.parametrize("strategy", STRATEGIES)
@few
@given(programs, randoms)
def test_a_transaction_that_is_rolled_back_leaves_no_trace(strategy, case, random):
    follow(case, random, strategy, [try_and_roll_back])


@settings(max_examples=30)
@given(programs, randoms)
def test_what_a_watch_reports_adds_up_to_the_relation(case, random):
    source, changes = case
    subject = Subject(source, 5)
    sums = subject.facts()

    def watcher(name):
        def add_up(added, removed):
            added, removed = exact_rows(added), exact_rows(removed)
            assert added or removed
            assert sums[name].isdisjoint(added) and sums[name] >= removed
            sums[name] = sums[name] - removed | added
            heard.append(name)

        return add_up

    for name in subject.names():
        subject.kb.watch(name, watcher(name))
    for change in changes:
        heard = []
        if random.random() < 0.3:
            with suppress(Enough), subject.kb.transaction():
                subject.change(change)
                subject.run("order", None)
                assert not heard
                if random.random() < 0.5:
                    raise Enough
        else:
            subject.change(change)
        assert len(heard) == len(set(heard))
        assert sums == subject.facts()
