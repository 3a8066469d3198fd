from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.interrupts import interrupted_at
from thusly.core.values import to_cell
from thusly.store import KeyClash, Relation, Store

P = ("p", 3)
COLUMNS = [(0,), (1,), (0, 2)]
rows = st.tuples(*[st.integers(0, 2)] * 3)


def assert_indexes_agree(relation):
    for columns in COLUMNS:
        expected = {}
        for row in relation:
            expected.setdefault(tuple(row[c] for c in columns), []).append(row)
        assert len(relation.index(columns)) == len(expected)
        for values, found in expected.items():
            assert list(relation.lookup(columns, values)) == found


@given(
    st.lists(st.tuples(st.sampled_from(["tell", "untell", "batch"]), st.lists(rows, max_size=4)))
)
def test_a_relation_is_a_set_in_order_of_age_and_its_indexes_follow_it(changes):
    store, model = Store(), []
    for kind, batch in changes:
        if kind == "batch":
            new = [row for row in dict.fromkeys(batch) if row not in model]
            assert store.tell_all(P, batch) == len(new)
            model += new
        for row in batch if kind != "batch" else ():
            was_there = row in model
            if kind == "tell":
                assert store.tell(P, row) != was_there
                model += [] if was_there else [row]
            else:
                assert store.untell(P, row) == was_there
                model = [other for other in model if other != row]
        relation = store.told(P)
        assert list(relation) == model == sorted(model, key=relation.age)
        assert len(set(map(relation.age, model))) == len(model)
        assert_indexes_agree(relation)


def test_one_and_one_point_zero_and_true_are_three_facts():
    store = Store()
    assert store.tell_all(("v", 1), [(to_cell(value),) for value in (1, 1.0, True, 1)]) == 3


def test_a_second_value_for_a_key_is_refused_with_both_rows():
    store = Store({P: (0,)})
    store.tell(P, (1, 2, 3))
    assert not store.tell(P, (1, 2, 3))
    with pytest.raises(KeyClash) as raised:
        store.tell(P, (1, 2, 4))
    assert (raised.value.row, raised.value.other) == ((1, 2, 4), (1, 2, 3))


@pytest.mark.parametrize("last", [(1, 0, 0), (2, 9, 9)])
def test_a_batch_that_clashes_with_the_store_or_itself_adds_nothing(last):
    store = Store({P: (0,)})
    store.tell(P, (1, 2, 3))
    with pytest.raises(KeyClash) as raised:
        store.tell_all(P, [(2, 0, 0), (3, 0, 0), last])
    assert raised.value.row == last
    assert list(store.told(P)) == [(1, 2, 3)]


def test_watchers_hear_of_their_relation_or_of_all():
    store, early, own, late = Store(), [], [], []
    store.watch(None, lambda *change: early.append(change))
    store.watch(P, lambda *change: own.append(change))
    store.watch(None, lambda *change: late.append(change))
    store.tell_all(P, [(0, 0, 0), (1, 1, 1)])
    store.tell(P, (0, 0, 0))
    store.untell(P, (0, 0, 0))
    store.tell(("q", 0), ())
    assert own == [(P, (0, 0, 0), True), (P, (1, 1, 1), True), (P, (0, 0, 0), False)]
    assert early == late == [*own, (("q", 0), (), True)]


def test_a_fork_keeps_ages_and_keys_and_sees_no_later_change():
    store = Store({P: (0,)})
    store.tell_all(P, [(0, 0, 0), (1, 1, 1)])
    clone = store.fork()
    clone.untell(P, (0, 0, 0))
    store.tell(P, (2, 2, 2))
    assert list(store.told(P)) == [(0, 0, 0), (1, 1, 1), (2, 2, 2)]
    assert clone.told(P).rows == {(1, 1, 1): store.told(P).age((1, 1, 1))}
    with pytest.raises(KeyClash):
        clone.tell(P, (1, 5, 5))


def test_a_search_uses_an_index_that_is_there_and_makes_one_only_after_many_scans():
    relation = Relation([(n // 2, n % 2, n) for n in range(1000)])
    assert list(relation.search((0, 1), (3, 1))) == [(3, 1, 7)]
    assert list(relation.search((0, 1, 2), (1, 1, 3))) == [(1, 1, 3)]
    assert not relation._indexes
    relation.index((0,))
    for _ in range(20):
        assert list(relation.search((0, 1), (3, 0))) == [(3, 0, 6)]
        assert list(relation.search((2,), 5)) == [(2, 1, 5)]
    assert list(relation._indexes) == [(0,), (2,)]


@pytest.mark.parametrize(
    "change, after",
    [
        (lambda store: store.tell(P, (0, 1, 2)), {(0, 0, 0), (0, 0, 1), (0, 1, 2)}),
        (lambda store: store.untell(P, (0, 0, 0)), {(0, 0, 1)}),
        (
            lambda store: store.tell_all(P, [(1, 1, 1), (0, 1, 2)]),
            {(0, 0, 0), (0, 0, 1), (0, 1, 2), (1, 1, 1)},
        ),
    ],
)
def test_ctrl_c_at_any_moment_leaves_a_change_whole_or_undone(change, after):
    before = {(0, 0, 0), (0, 0, 1)}
    for moment in count():
        store, heard = Store(), set(before)
        store.tell_all(P, sorted(before))
        assert_indexes_agree(store.told(P))
        store.watch(P, lambda _, row, added, s=heard: (s.add if added else s.discard)(row))
        was_cut = interrupted_at(moment, lambda store=store: change(store))
        assert set(store.told(P)) == heard
        assert heard in (before, after)
        assert_indexes_agree(store.told(P))
        if not was_cut:
            break
    assert moment > 10
    assert heard == after
