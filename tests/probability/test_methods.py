"""The methods kept for wide models, made to run on small ones whose odds are known."""

from importlib.util import find_spec

import pytest

from tests.probability.test_random_programs import possible_models, start
from thusly.probability.compile import least_model
from thusly.probability.infer import (
    elimination_order,
    model_counting,
    sampling,
    variable_elimination,
)


def assert_right_on(seeds, within=1e-12, **options):
    for model, expected in possible_models(seeds):
        assert dict(start(model).odds(**options)) == pytest.approx(expected, abs=within), str(model)


def test_a_sweep(monkeypatch):
    monkeypatch.setattr(
        variable_elimination,
        "by_degree",
        lambda network, budget: elimination_order.by_frontier(network),
    )
    assert_right_on(range(700, 740))


def test_decimal_weights(monkeypatch):
    monkeypatch.setattr(variable_elimination, "_SMALLEST", 2)
    assert_right_on(range(740, 760))


def test_iterating_a_cycle(monkeypatch):
    monkeypatch.setattr(least_model, "_solve", lambda *arguments: least_model._iterate(*arguments))
    assert_right_on(range(760, 800))


def test_a_population(monkeypatch):
    monkeypatch.setattr(sampling, "_NARROW_ROWS", -(10**9))
    assert_right_on(range(800, 825), within=0.05, samples=4000, seed=1)


@pytest.mark.skipif(not find_spec("pysdd"), reason="the `sdd` extra is not installed")
def test_decision_diagrams(monkeypatch):
    def too_wide(*arguments):
        wide = variable_elimination.TooWide()
        wide.suits_diagrams = True
        raise wide

    kb = start(
        """0.2::die(1); 0.3::die(2); 0.5::die(3). 0.4::a. 0.1::b.
           seen :- die(1) ; die(2), a ; b, a. both :- seen, a ; die(3), b.
           evidence(seen). query(die(_)). query(a). query(b). query(both)."""
    )
    by_tables = dict(kb.odds())
    monkeypatch.setattr(model_counting, "eliminate", too_wide)
    assert dict(kb.odds()) == pytest.approx(by_tables)
