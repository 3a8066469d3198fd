"""Tick: a large join with one result, beside a fact that changes a thousand times."""

from __future__ import annotations

import thusly
from benchmarks.forward.peer import Rows, as_text, environment_with, facts_of
from benchmarks.harness import Clock

SIZE, TICKS = 2_000, 1_000
FACTS: dict[str, Rows] = {
    "a": [(number,) for number in range(SIZE)],
    "b": [(number, number) for number in range(SIZE)],
    "c": [(number,) for number in range(SIZE - 1, 2 * SIZE - 1)],
    "tick": [(0,)],
}
RULES = f"""
:- dynamic a/1, b/2, c/1.
rule join:    if a(X) and b(X, Y) and c(Y) and tick(N) then seen(X, N).
rule advance: if tick(N) and N < {TICKS} and Next is N + 1 then not tick(N) and tick(Next).
"""
CLIPS_RULES = f"""
(defrule join (declare (salience 1)) (a ?x) (b ?x ?y) (c ?y) (tick ?n) => (assert (seen ?x ?n)))
(defrule advance ?tick <- (tick ?n&:(< ?n {TICKS})) => (retract ?tick) (assert (tick (+ ?n 1))))
"""


def in_thusly(clock: Clock) -> Rows:
    program = thusly.parse(RULES)
    with clock.running():
        kb = program.start()
        for name, rows in FACTS.items():
            kb.add_all(name, rows)
        kb.run()
        return list(kb.facts("seen"))


def in_clips(clock: Clock) -> Rows:
    environment = environment_with(CLIPS_RULES)
    with clock.running():
        environment.load_facts("".join(as_text(name, rows) for name, rows in FACTS.items()))
        environment.run()
        return facts_of(environment, "seen")
