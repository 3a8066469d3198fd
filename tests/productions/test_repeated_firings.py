"""A rule that fires many times in a row, beside others that its firings may wake."""

import random
from itertools import count

import pytest

import thusly
from tests.interrupts import interrupted_at

DECLARED = ":- dynamic edge/2, link/2, go/0, stop/1.\n"
COPY = "rule copy: if go and edge(X, Y) and not link(X, _) then copy(X, Y) ; link(X, Y).\n"
PROGRAMS = [
    COPY,
    COPY + "rule back priority 1: if link(X, Y) and link(Y, _) then back(X) ; not go.",
    "rule end: if link(X, Y) and stop(Y) then end(X) ; not go.\n" + COPY,
    "rule end: if link(X, 3) then end(X) ; halt.\n" + COPY,
    "rule end: if link(X, _) and link(5, 5) then end(X) ; not go.\n" + COPY,
    "rule end: if far(X) then end(X) ; not go. far(X) if link(X, Y) and Y > 9.\n" + COPY,
    COPY + "rule on: if link(X, Y) and edge(Y, Z) and not stop(Z) then on(X, Z) ; link(X, Z).",
    "rule both: if go and edge(X, Y) and not link(Y, X) then both(X, Y) ; link(X, Y).",
    "rule high priority Y: if go and edge(X, Y) and not link(X, _) then high(X) ; link(X, Y).",
]


def started(program, seed, edges=25):
    rng, kb = random.Random(seed), program.start()
    kb.add_all("edge", [(rng.randrange(12), rng.randrange(12)) for _ in range(edges)])
    kb.add("stop", rng.randrange(12))
    kb.add("go")
    return kb


def story(kb, **options):
    told = []
    for edge in [(5, 5), (20, 3), (21, 20)]:
        run = kb.run(**options)
        links = kb.facts("link")
        told += [run.status, run.firings, run.actions, run.added, run.removed, links]
        told += [str(kb.why(f"link({x}, {y})")) for x, y in links[-2:]]
        kb.add("edge", *edge)
    return told


@pytest.mark.parametrize("strategy", ["order", "recent", "random"])
@pytest.mark.parametrize("text", PROGRAMS)
def test_a_trace_changes_nothing(text, strategy):
    program = thusly.parse(DECLARED + text, warn=False)
    for seed, max_steps in enumerate([None, None, None, 4, 7]):
        options = {"strategy": strategy, "seed": seed, "max_steps": max_steps}
        singly = story(started(program, seed), trace=True, **options)
        assert story(started(program, seed), **options) == singly


def test_an_error_keeps_the_firings_before_it():
    kb = thusly.parse(
        ":- dynamic n/1. record m(value: int). rule copy: if n(X) and not m(9) then m(X)."
    ).start()
    kb.add_all("n", [(1,), (2,), (3,), (4,), ("five",), (6,)])
    with pytest.raises(thusly.Error, match="`copy` cannot fire"):
        kb.run()
    assert kb.facts("m") == [(1,), (2,), (3,), (4,)]


def test_ctrl_c_anywhere_loses_no_firing():
    program = thusly.parse(
        DECLARED + COPY + "rule end: if link(X, Y) and stop(Y) then ended(X).", warn=False
    )

    def start():
        kb = program.start()
        kb.add_all("edge", [(n, n) for n in range(5)])
        kb.tell("stop(3). go.")
        return kb

    start().run(strategy="recent")
    for moment in count(0, 2):
        kb = start()
        if not interrupted_at(moment, lambda kb=kb: kb.run(strategy="recent")):
            break
        kb.run(strategy="recent")
        assert kb.facts("link") == [(n, n) for n in reversed(range(5))]
        assert kb.facts("ended") == [(3,)]
        assert "copy" in str(kb.why("link(2, 2)"))
    assert moment > 100
