"""How cost grows with facts, rules and time. The peer of each is the same work at another size."""

from __future__ import annotations

import thusly
from benchmarks.forward import orders
from benchmarks.harness import Clock, peak_megabytes


def more_orders(clock: Clock, form: str, size: int) -> float:
    """The megabytes that deciding the orders takes, beyond those of the orders as given.

    A small job compiles the rules first, as that fixed cost would hide how the rest grows.
    """
    program = thusly.parse(orders.FORMS[form])
    orders.decide(program, *orders.generate(10, 100))
    facts = orders.generate(size // 10, size)
    before = peak_megabytes()
    with clock.running():
        orders.decide(program, *facts)
    return peak_megabytes() - before


def plain_join(clock: Clock, size: int) -> float:
    """Linear work on the same orders without Thusly: what caches and dict sizes alone add."""
    customers, placed = orders.generate(size // 10, size)
    before = peak_megabytes()
    with clock.running():
        tiers = {row[0]: row[1] for row in customers}
        by_id = {row[0]: row for row in dict.fromkeys(placed)}
        dict.fromkeys((number, tiers[row[1]]) for number, row in by_id.items())
    return peak_megabytes() - before


DRAINS = {
    "all rows": "item(Id, Kind)",
    "one kind": "item(Id, Kind) and wanted(Kind)",
    "one bucket": "item(Id, 1)",
    "derived rows": "odd(Id)",
}


def drain(clock: Clock, conditions: str, strategy: str, size: int) -> int:
    """Take rows off a relation while counting them, which starts a new search at every firing."""
    kb = thusly.parse(
        f""":- dynamic item/2, wanted/1. wanted(1). count(0).
        odd(Id) if item(Id, 1).
        if {conditions} and count(N) and Next is N + 1
        then not item(Id, _) and not count(N) and count(Next).""",
        warn=False,
    ).start()
    kb.add("item", -1, 1)
    kb.run(strategy=strategy)
    with clock.running():
        kb.add_all("item", [(number, number % 2) for number in range(size)])
        return kb.run(strategy=strategy).firings


def churn(clock: Clock, rounds: int = 1_000_000) -> tuple[float, int]:
    """The megabytes gained from the first tenth of the rounds to the last, and the firings."""
    kb = thusly.parse(
        """
        :- dynamic reading/2.
        rule raise: if reading(Id, Level) and Level > 5 and not alarm(Id) then ring(Id) ; alarm(Id).
        rule clear: if alarm(Id) and not reading(Id, _) then not alarm(Id).
        """
    ).start()
    settled, firings = 0.0, 0
    with clock.running():
        for number in range(rounds):
            kb.add("reading", number, number % 10)
            firings += kb.run().firings
            kb.remove("reading", number, number % 10)
            if number == rounds // 10:
                settled = peak_megabytes()
    return peak_megabytes() - settled, firings + kb.run().firings
