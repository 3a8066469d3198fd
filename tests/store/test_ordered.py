"""Ordered indexes on intervals, against a filter over all rows."""

import random
from operator import itemgetter

from thusly.store import Relation
from thusly.store.ordered import Ordering


def test_an_index_on_intervals_follows_changes_and_copies():
    ordering = Ordering("span", (), itemgetter(0), itemgetter(1))
    for seed, size in enumerate([20, 60, 400, 400]):
        rng = random.Random(seed)

        def interval(rng=rng):
            low = rng.randrange(100)
            return low, low + rng.randrange(rng.choice([3, 60])), rng.randrange(2)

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
