"""Bayesian networks written as annotated disjunctions."""

import pytest

import thusly
from tests.probability.networks import random_network
from thusly.probability.infer import sampling


def start(text):
    return thusly.parse(f":- unknown(fail).\n{text}", name="network.pl").start()


def marginals(network):
    return [p for node in range(len(network.sizes)) for p in network.marginal(node)]


@pytest.mark.parametrize("style", ["fractions", "sparse", "generic"])
@pytest.mark.parametrize("zeros", [0.0, 0.5])
def test_networks_agree_with_plain_variable_elimination(style, zeros):
    for seed in range(6):
        network = random_network(seed, 9, zeros=zeros)
        found = start(network.text(style)).odds()
        assert list(found.values()) == pytest.approx(marginals(network), abs=1e-12)


def test_a_network_costs_what_its_treewidth_says(monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_ODDS_ROWS", "20000")
    network = random_network(3, 12, values=(8, 8), width=2)
    assert start(network.text()).odds()["x0(0)"] == pytest.approx(network.marginal(0)[0])


def test_the_likeliest_world_of_a_network_is_its_most_probable_explanation():
    for seed in range(12):
        network = random_network(seed, 6, zeros=seed % 2 / 3)
        joint = network.joint()
        found = start(network.text("sparse" if seed % 4 == 0 else "fractions")).likeliest()
        values = tuple(int(head[3]) for head in found.world)
        assert joint[values] == pytest.approx(max(joint.values()))
        assert found.probability == pytest.approx(joint[values] / sum(joint.values()))


@pytest.mark.parametrize("narrow_rows", [20_000, -(10**9)])
def test_estimates_of_a_network_are_near(monkeypatch, narrow_rows):
    monkeypatch.setattr(sampling, "_NARROW_ROWS", narrow_rows)
    for seed in range(3):
        network = random_network(seed, 9)
        found = start(network.text()).odds(samples=20_000, seed=1)
        assert list(found.values()) == pytest.approx(marginals(network), abs=0.04)


def test_a_network_that_is_really_too_wide_offers_estimates(monkeypatch):
    monkeypatch.setenv("THUSLY_MAX_ODDS_ROWS", "1000")
    network = random_network(1, 60, values=(3, 3), width=25)
    network.evidence = dict.fromkeys(range(45, 60), 0)
    kb = start(network.text())
    with pytest.raises(thusly.LimitError, match="too wide") as caught:
        kb.odds()
    assert "--samples" in caught.value.hint
    assert not kb.odds(samples=1000, seed=1).exact


def test_yes_or_no_nodes_may_be_written_with_negation_or_with_a_fact_for_each_row():
    kb = start(
        r"""0.3::a. 0.6::b. either :- a ; b. 0.9::p. 0.2::q.
            c :- either, p. c :- \+ either, q.
            0.8::d :- c, a. 0.5::d :- c, \+ a. 0.1::d :- \+ c."""
    )
    d = 0.27 * 0.8 + (0.42 * 0.9 + 0.28 * 0.2) * 0.5 + (0.72 * 0.1 + 0.28 * 0.8) * 0.1
    assert kb.odds("d")["d"] == pytest.approx(d)
    assert kb.odds("a", evidence="d")["a"] == pytest.approx((0.27 * 0.8 + 0.03 * 0.1) / d)


def test_a_row_that_passes_one_by_rounding_is_scaled_with_a_warning():
    program = thusly.parse("; ".join(f"0.1666667::die({n})" for n in range(6)) + ".", name="d.pl")
    assert "sum to 1.0000002" in program.warnings[0].message
    assert program.start().odds("die(0)")["die(0)"] == pytest.approx(1 / 6, abs=1e-15)
    with pytest.raises(thusly.Error, match=r"sum to 1\.02"):
        thusly.parse("0.34::a; 0.34::b; 0.34::c.")


def test_why_finds_a_proof_among_a_networks_many():
    network = random_network(1, 30, width=4)
    hidden = next(node for node in reversed(range(30)) if node not in network.evidence)
    proof = start(network.text()).why(f"x{hidden}(0)", timeout=60)
    assert float(proof.note.split()[1][:-1]) == pytest.approx(network.marginal(hidden)[0])
    values = {(int(step.name[1:]), step.goal.args[0]) for step in proof.walk()}
    assert len(dict(values)) == len(values)
    assert all(network.evidence.get(node, value) == value for node, value in values)
