"""The pieces that the other engines build on."""

import pytest

from thusly.compiler.loader import load, locate
from thusly.compiler.matcher import evaluator, matcher
from thusly.core.budget import Budget
from thusly.core.errors import Error
from thusly.core.source import Source, Span
from thusly.core.terms import Variable
from thusly.store import Relation
from thusly.syntax import read_program
from thusly.syntax.analysis.ordering import order

X, Y, Z = map(Variable, "XYZ")
EDGE = ("e", 2)


def rule(conditions):
    text = f":- dynamic e/2, p/1. goal(_) :- true. r if {conditions}."
    rules = read_program([Source("test.rules", text)])
    return rules, rules.definitions["r", 0][0].conditions


@pytest.mark.parametrize(
    "written, ordered",
    [
        ("X > 1, not p(Y), e(X, Z), e(Z, Y)", "e(X, Z), X > 1, e(Z, Y), not p(Y)"),
        ("e(X, Y), p(Y), X > 1", "e(X, Y), p(Y), X > 1"),
        ("goal(X), p(X)", "p(X), goal(X)"),
        ("goal(X), p(Y)", "goal(X), p(Y)"),
    ],
)
def test_conditions_wait_for_their_variables_and_otherwise_keep_their_order(written, ordered):
    _, conditions = rule(written)
    assert ", ".join(each.span.text for each in order(conditions)) == ordered


def test_a_matcher_takes_given_values_and_seeds():
    rules, conditions = rule("e(X, Y) and e(Y, Z)")
    relations = {EDGE: Relation([(1, 2), (2, 3), (3, 4)])}
    given = matcher(rules, conditions, [Z], [X])
    assert list(given(relations, None, Budget(), 4)) == [(2,)]
    seeded = matcher(rules, conditions, [], [X, Z], seed=conditions[1])
    assert list(seeded(relations, None, Budget(), [(2, 9), (7, 7)])) == [(1, 9)]


def test_relations_may_change_under_a_matcher_with_snapshots():
    rules, conditions = rule("e(X, Y)")
    edges = Relation([(1, 2), (2, 3)])
    for x, y in matcher(rules, conditions, [], [X, Y], snapshot=True)(
        {EDGE: edges}, None, Budget()
    ):
        edges.add((y, x))
    assert list(edges) == [(1, 2), (2, 3), (2, 1), (3, 2)]


def test_an_evaluator_computes_with_bound_values():
    rules, _ = rule("e(X, Y)")
    assert evaluator(rules, ("-", X, ("*", Y, 2)), [X, Y])(10, 3) == 4


def test_an_error_is_led_back_through_the_line_map():
    source = Source("test.rules", "one.\ntwo.")
    spans = {2: Span(source, 0, 3), 3: Span(source, 5, 8)}
    namespace = load("def f():\n    pass\n    raise K0", {"K0": Error("no")}, spans)
    with pytest.raises(Error) as raised:
        namespace["f"]()
    locate(raised.value)
    assert (raised.value.file, raised.value.line) == ("test.rules", 2)
