"""Ordered indexes on intervals, against a filter over all rows."""

import random
from operator import itemgetter

import pytest

from thusly.store import Relation, sorted_runs
from thusly.store.ordered import Ordering


@pytest.mark.parametrize("width", [100, 4])
def test_an_index_on_intervals_follows_changes_and_copies(width, monkeypatch):
    monkeypatch.setattr(sorted_runs, "TIES_SCANNED", 1)
    ordering = Ordering("span", (), itemgetter(0), itemgetter(1))
    for seed, size in enumerate([20, 60, 400, 400]):
        rng = random.Random(seed)

        def interval(rng=rng):
            low = rng.randrange(width)
            return low, low + rng.randrange(rng.choice([3, 60])), rng.randrange(200 // width)

        sides = [Relation(interval() for _ in range(size))]
        for turn in range(500):
            relation = rng.choice(sides)
            if turn % 200 == 199:
                sides.append(relation.copy())
            elif rng.random() < 0.5 and relation.rows:
                relation.remove(rng.choice(list(relation)))
            elif (row := interval()) not in relation:
                relation.add(row)
            start, end, _ = interval()
            rows, is_exact = relation.ordered(ordering).find((), ">", start, "=<", end)
            found = [row for row in rows if is_exact or (row[1] > start and row[0] <= end)]
            assert sorted(found) == sorted(r for r in relation if r[1] > start and r[0] <= end)
        assert is_exact or size == 20


def test_a_row_is_removed_without_a_look_at_all_that_tie_with_it():
    looks = []

    class Name(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            looks.append(other)
            return str.__eq__(self, other)

    rows = [(Name(n), 0.5) for n in range(1_000)]
    relation, key = Relation(rows), itemgetter(1)
    index = relation.ordered(Ordering("tier", (), key, key))
    for size, row in enumerate(random.Random(1).sample(rows, 100)):
        assert len(list(index.find((), ">", 0.0, "", None)[0])) == 1_000 - size
        relation.remove(row)
    assert len(looks) < 300
