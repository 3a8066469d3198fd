"""A scan gives each row that stays once and in order, and reads little more than it gives."""

import random
from itertools import islice

import pytest

from thusly.compiler.ranked_scans import newest_first, oldest_first
from thusly.store import Relation


@pytest.mark.parametrize("by_age", [oldest_first, newest_first])
@pytest.mark.parametrize(("columns", "wanted"), [((), ()), ((1,), "a")])
def test_rows_may_come_and_go_while_a_scan_waits(by_age, columns, wanted):
    rng, relation = random.Random(1), Relation((n, "a") for n in range(3_000))
    for _ in range(3):
        before, given = list(relation), []
        leaving = rng.sample(before, 800)
        for row in by_age(relation.queue(columns, wanted)):
            given.append(row)
            if leaving:
                relation.remove(leaving.pop())
                relation.add((rng.random(), "a"))
                assert list(relation.queue(columns, wanted)) == list(relation)
        stayed = set(before) & set(relation)
        in_order = before if by_age is oldest_first else before[::-1]
        assert [row for row in given if row in stayed] == [r for r in in_order if r in stayed]


def test_a_scan_that_ends_early_does_not_copy_the_rest():
    class Counted(list):
        read = 0

        def __iter__(self):
            for row in super().__iter__():
                self.read += 1
                yield row

    bucket = Counted((n,) for n in range(20_000))
    assert list(islice(oldest_first(bucket), 100)) == bucket[:100]
    assert bucket.read < 1_000
