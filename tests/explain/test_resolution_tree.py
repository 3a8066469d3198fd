"""Resolution trees, against the answers of `ask` and against trees worked out on paper."""

import json
from random import Random
from xml.etree import ElementTree

import pytest

import thusly
from tests.explain.test_prolog import prolog, random_program

CUTS = """
    t(X) :- p(X).
    t(d).
    p(X) :- q(X), !, r(X).
    p(c).
    q(a). q(b). r(a). r(b).
"""


def rows(tree):
    return [(n.parent, n.head, n.bindings, n.goals, n.outcome, n.cut_by) for n in tree.nodes]


def test_a_cut_removes_the_choices_up_to_its_clause():
    tree = prolog(CUTS).resolution_tree("t(X)")
    assert tree.status == "complete"
    assert rows(tree) == [
        (None, None, {}, ("t(X)",), "resolved", None),
        (0, "t(X)", {}, ("p(X)",), "resolved", None),
        (1, "p(X)", {}, ("q(X)", "!", "r(X)"), "resolved", None),
        (2, "q(a)", {"X": "a"}, ("!", "r(a)"), "resolved", None),
        (2, "q(b)", {}, (), "pruned", 3),
        (1, "p(c)", {}, (), "pruned", 3),
        (3, None, {}, ("r(a)",), "resolved", None),
        (6, "r(a)", {}, (), "success", None),
        (0, "t(d)", {"X": "d"}, (), "success", None),
    ]
    assert [(n.clause, n.line) for n in tree.nodes if n.head == "p(c)"] == [(2, 5)]


def test_a_clause_that_would_not_match_is_not_said_to_be_cut():
    tree = prolog("p(f(X)) :- !, X = 1. p(f(2)). p(f(1)).").resolution_tree("p(f(1))")
    assert [node.clause for node in tree.nodes if node.outcome == "pruned"] == [3]


@pytest.mark.parametrize("seed", range(25))
def test_the_successes_are_the_answers_in_order(seed):
    kb = prolog("\n".join(random_program(Random(seed))[0]))
    tree = kb.resolution_tree("q(A, B)", max_nodes=1500)
    found = [node.answer for node in tree.nodes if node.outcome == "success"]
    answers = [answer for answer, _ in zip(kb.ask("q(A, B)"), [*found, None], strict=False)]
    assert found == (answers if tree.status == "complete" else answers[: len(found)])
    parents = {node.parent for node in tree.nodes}
    for node in tree.nodes:
        assert node.parent is None or node.parent < node.id
        assert (node.id in parents) == (node.outcome == "resolved")


def test_variables_are_renamed_apart_and_constraints_are_shown():
    kb = prolog("nat(0). nat(s(N)) :- nat(N).")
    tree = kb.resolution_tree("dif(X, 0), nat(X)", limit=1)
    assert tree.nodes[1].constraints == ("dif(X, 0)",)
    assert tree.nodes[2].bindings == {"X": "s(N_1)"}
    assert (tree.status, tree.nodes[-1].outcome) == ("limit", "open")


def test_what_a_constraint_binds_outside_the_goal_is_shown():
    kb = prolog(":- use_module(library(clpfd)).")
    tree = kb.resolution_tree("X #= Y + 1, Y = 2")
    assert [node.bindings for node in tree.nodes if node.bindings] == [{"Y": "2", "X": "3"}]


def test_an_endless_tree_is_cut_and_says_so():
    kb = prolog("left(X) :- left(X). left(a). spin :- findall(_, repeat, _).")
    tree = kb.resolution_tree("left(X)", max_nodes=100)
    assert tree.status == "limit"
    assert all("Stopped at 100 nodes" in each for each in (str(tree), tree.to_svg(), tree.to_dot()))
    assert not [node for node in tree.nodes if node.outcome in ("failure", "success")]
    assert "budget" in kb.resolution_tree("spin", max_steps=1000).message


def test_an_error_ends_the_tree_and_nothing_is_changed(capsys):
    kb = prolog(":- dynamic seen/1. p :- assertz(seen(1)), write(hello), _ is foo + 1.")
    tree = kb.resolution_tree("p")
    assert (tree.status, tree.nodes[-1].outcome) == ("error", "error")
    assert (kb.facts("seen"), capsys.readouterr().out) == ([], "")


def test_a_huge_or_cyclic_term_is_abridged():
    tree = prolog("").resolution_tree("numlist(1, 100000, L), X = f(X), true, length(L, _)")
    assert max(len(goal) for node in tree.nodes for goal in node.goals) < 300


def test_a_tree_draws_the_numbers_that_the_next_question_does():
    kb = prolog("")
    [*_, end] = kb.resolution_tree("X is random(1000000)").nodes
    assert end.answer == {"X": str(next(kb.ask("X is random(1000000)"))["X"])}


def test_a_tree_is_saved_by_its_ending(tmp_path):
    tree = prolog("p('<b>\"').").resolution_tree("p(X)")
    for ending in ("svg", "dot", "txt", "json"):
        tree.save(tmp_path / f"tree.{ending}")
    assert "<b>" in "".join(ElementTree.parse(tmp_path / "tree.svg").getroot().itertext())
    assert json.loads((tmp_path / "tree.json").read_text()) == tree.to_json()
    with pytest.raises(thusly.Error, match="cannot be written"):
        tree.save(tmp_path / "tree.png")


def test_a_question_in_the_rule_language_shows_no_private_names():
    kb = thusly.parse("big(X) if later(X).", warn=False).start()
    kb.add("later", 2)
    text = str(kb.resolution_tree("later(X) and aggregate_all(count, big(_), N)"))
    assert "X = 2, N = 1" in text
    assert "$" not in text
