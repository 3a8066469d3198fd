"""`between` written ahead of the fact that binds its variable."""

from decimal import Decimal

import pytest

import thusly

RULES = """
:- dynamic price/1, paid/2, band/2, edge/2, cell/2.
copied(T) if price(T).
spent(U, S) if paid(U, _) and aggregate_all(sum(T), paid(U, T), S).
relayed(S) if spent(U, S) and paid(U, _).
reach(A, B) if edge(A, B).
reach(A, C) if reach(A, B) and edge(B, C).
band(100, 200).
"""
BODIES = [
    "between(100, 200, T) and price(T)",
    "between(100, 200, T) and band(_, _) and T > 0 and price(T)",
    "band(L, H) and between(L, H, T) and price(T)",
    "between(100, 200, T) and copied(T)",
    "between(100, 200, T) and spent(_, T)",
    "between(100, 200, T) and relayed(T)",
    "spent(_, T) and between(100, 200, T)",
]


def started(rules, value, others):
    kb = thusly.parse(rules + RULES, warn=False).start()
    values = [*range(1000, 1000 + others), value]
    kb.add_all("price", [(each,) for each in values])
    kb.add_all("paid", enumerate(values))
    return kb


@pytest.mark.parametrize("others", [0, 200])
@pytest.mark.parametrize("body", BODIES)
def test_a_fraction_is_refused_and_a_whole_number_found(body, others):
    for direction, fraction in ("forward", Decimal("150.00")), ("backward", 150.5):
        for rules, goal in (f"mid(T) if {body}.", "mid(T)"), ("", body):
            found = started(rules, 150, others).ask(goal, direction=direction)
            assert [each["T"] for each in found] == [150]
            with pytest.raises(thusly.Error, match="expected an integer"):
                list(started(rules, fraction, others).ask(goal, direction=direction))


@pytest.mark.parametrize("body", BODIES)
def test_a_production_refuses_a_fraction(body):
    with pytest.raises(thusly.Error, match="expected an integer"):
        started(f"rule r: if {body} then seen(T).", 150.5, 0).run()


@pytest.mark.parametrize("others", [0, 200])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_it_still_guards_and_passes_over_text(direction, others):
    kb = started("share(S) if between(1, 5, T) and S is 8 // T and price(T).", 2, others)
    kb.add_all("price", [(0,), ("free",)])
    assert list(kb.ask("share(S)", direction=direction)) == [{"S": 4}]
    assert list(kb.ask("between(1, 5, T) and price(T)", direction=direction)) == [{"T": 2}]


def test_it_still_restricts_a_recursion():
    kb = started("near(B) if between(1, 2, A) and reach(A, B).", 1, 0)
    kb.add_all("edge", [(at, at + 1) for at in range(500)])
    assert len(list(kb.ask("near(B)", max_steps=5_000))) == 499
