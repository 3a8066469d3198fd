from itertools import count
from random import Random

import pytest

import thusly
from tests.interrupts import interrupted_at
from thusly.store import Store, relation

P = ("p", 3)
COLUMNS = [(0,), (1,), (0, 2)]


@pytest.fixture
def small_layers(monkeypatch):
    monkeypatch.setattr(relation, "LAYERED_FROM", 2)
    monkeypatch.setattr(relation, "SCANNED_FROM", 2)


def assert_holds(store, ages, random):
    told = store.told(P)
    assert list(told.rows.items()) == list(ages.items())
    assert (len(told), list(reversed(told))) == (len(ages), list(ages)[::-1])
    columns, some = random.choice(COLUMNS), any_row(random)
    values = tuple(some[c] for c in columns)
    expected = [row for row in ages if tuple(row[c] for c in columns) == values]
    assert list(told.search(columns, values[0] if len(values) == 1 else values)) == expected
    if random.random() < 0.3:
        bucket = told.lookup(columns, values)
        assert (list(bucket), len(bucket)) == (expected, len(expected))
        assert list(reversed(bucket)) == expected[::-1]


def any_row(random):
    return random.randrange(3), random.randrange(40), random.randrange(40)


@pytest.mark.parametrize("seed", range(12))
def test_forks_of_forks_each_see_their_own_changes_alone(seed, small_layers):
    random, store = Random(seed), Store()
    store.tell_all(P, [any_row(random) for _ in range(random.choice([5, 300, 1500]))])
    family, cursors = [(store, dict(store.told(P).rows))], []
    for _ in range(250):
        store, ages = random.choice(family)
        kind = random.random()
        if kind < 0.15:
            family.append((store.fork(), dict(ages)))
            del family[:-4]
        elif kind < 0.2:
            cursors.append((store.told(P).cursor(store.told(P)), list(ages)))
        elif kind < 0.45 and ages:
            row = random.choice(list(ages))
            assert store.untell(P, row)
            if random.random() < 0.1:
                store.put_back(P, {row: ages[row]})
            else:
                del ages[row]
        elif kind < 0.8:
            if store.tell(P, row := any_row(random)):
                ages[row] = store.version
        else:
            new = [row for row in {any_row(random): 0 for _ in range(3)} if row not in ages]
            ages.update(zip(new, count(store.version + 1)))
            assert store.tell_all(P, new) == len(new)
        if random.random() < 0.1:
            assert_holds(*random.choice(family), random)
    for each in family:
        assert_holds(*each, random)
    for cursor, rows in cursors:
        assert list(cursor.rest) == rows


def test_a_write_after_a_fork_copies_no_rows_on_either_side():
    store = Store({P: (0,)})
    store.tell_all(P, [(n, 0, 0) for n in range(5000)])
    rows, clone = store.told(P).rows, store.fork()
    clone.tell(P, (-1, 0, 0))
    store.untell(P, (7, 0, 0))
    assert clone.told(P).layer.base.rows is store.told(P).layer.base.rows is rows
    assert len(rows) == 5000


@pytest.mark.parametrize("size", [3, 12, 100])
@pytest.mark.parametrize("adds", [True, False])
def test_ctrl_c_in_a_shared_relation_harms_neither_side(size, adds, small_layers):
    before = [(n % 2, n, n) for n in range(size)]
    after = [*before, (0, -1, 0)] if adds else before[1:]
    for moment in count():
        store = Store()
        store.tell_all(P, before)
        store.told(P).index((0,))
        clone = store.fork()
        change, row = (clone.tell, after[-1]) if adds else (clone.untell, before[0])
        was_cut = interrupted_at(moment, lambda change=change, row=row: change(P, row))
        assert list(clone.told(P)) in (before, after)
        change(P, row)
        for each, rows in ((store, before), (clone, after)):
            assert list(each.told(P)) == rows
            assert list(each.told(P).lookup((0,), [0])) == [row for row in rows if row[0] == 0]
        if not was_cut:
            break


@pytest.mark.parametrize("size", [5, 100, 2000])
def test_an_open_question_sees_the_rows_that_were_there_when_it_began(size):
    kb = thusly.parse(":- dynamic(n/2).").start()
    kb.add_all("n", [(k, "a") for k in range(size)])
    everything, searched = kb.ask("n(K, _)"), kb.ask("n(K, a)")
    assert next(everything) == next(searched) == {"K": 0}
    kb.remove("n", 3, "a")
    kb.add("n", -1, "a")
    assert list(everything) == list(searched) == [{"K": k} for k in range(1, size)]
    assert [each["K"] for each in kb.ask("n(K, a)")] == [0, 1, 2, *range(4, size), -1]


def test_prolog_reads_and_changes_a_large_relation_without_copying_it():
    kb = thusly.parse(":- dynamic(n/2).").start()
    kb.add_all("n", [(k, k % 7) for k in range(2000)])
    assert kb.holds("n(9, 2), retract(n(9, X)), assertz(n(9, x)), \\+ n(9, 2), clause(n(9, x), _)")
    assert kb._engines.machine().database.find(("n", 2))._entries is None
    assert kb.holds("assertz(n(9, x)), asserta(n(9, y)), findall(V, n(9, V), [y, x, x])")
    assert kb.fork().holds("findall(V, n(9, V), [y, x, x])")


def test_a_run_goes_on_rightly_after_a_fork_between_runs_or_within_one():
    text = "rule take: if n(K) and not skip(K) then seen(K) ; not n(K)."
    kb, forks = thusly.parse(text).start(), []
    kb.add_all("n", [(k,) for k in range(600)])
    kb.add_all("skip", [(k,) for k in range(1000, 1600)])
    kb.on("seen", lambda k: k == 300 and (forks.append(kb.fork()), kb.add("skip", 301)))
    kb.run(max_steps=200)
    forks.append(kb.fork())
    kb.add("skip", 250)
    kb.run()
    assert sorted(kb.facts("n")) == [(250,), (301,)]
    assert [len(each.facts("skip")) for each in forks] == [600, 601]


def test_a_fork_knows_which_firing_wrote_each_fact_and_the_parent_not_its_later_ones():
    kb = thusly.parse("rule mark: if n(K) then seen(K) ; m(K).").start()
    kb.add_all("n", [(k,) for k in range(400)])
    kb.on("seen", lambda k: None)
    kb.run()
    clone = kb.fork()
    clone.add("n", -1)
    clone.remove("m", 7)
    clone.run()
    kb.add("n", -2)
    kb.add("m", -1)
    assert (clone.why("m(-1)").firing, clone.why("m(8)").firing) == (401, 9)
    assert (kb.why("m(-1)").kind, kb.why("m(7)").firing) == ("told", 8)


def test_a_plain_question_on_many_rows_starts_no_engine_and_answers_as_prolog_does():
    program = thusly.parse("record o(id, kind, size) key id. :- dynamic(n/2).")
    direct, by_prolog = program.start(), program.start()
    assert by_prolog.holds("true")
    for kb in (direct, by_prolog):
        kb.add_all("o", [(k, k % 3, [k % 2]) for k in range(300)])
        kb.add_all("n", [(k % 2, k) for k in range(300)])
    goals = ["o(id: 7)", "o(kind: K)", "o(kind: 1, size: S)", "o(I, _, [1])", "o(id: -1)"]
    for goal in [*goals, "n(X, _)", "n(_, _)", "n(X, X)", "n(1, _Y)", "n(1.0, Y)"]:
        assert list(direct.ask(goal)) == list(by_prolog.ask(goal))
    assert list(direct.ask("n(X, Y)", Y=5)) == [{"X": 1, "Y": 5}]
    assert direct._engines.started_machine is None
