"""Random programs with meta-calls and awkward values, against the naive interpreter."""

import random

import pytest

import thusly
from tests.oracle.interpreter import Interpreter
from tests.oracle.language import Atom
from tests.oracle.matching import exact, exact_rows
from tests.oracle.wider import WiderAuthor, for_the_interpreter


def started(seed, **options):
    author = WiderAuthor(random.Random(seed), effects=frozenset({"wildcard"}))
    program, changes = author.case(changes=6, **options)
    text = author.text(program)
    return program, changes, text, thusly.parse(text, warn=False).start(), Interpreter(program)


@pytest.mark.parametrize("seed", range(40))
def test_definitions_follow_changes_forward_and_backward(seed):
    program, changes, text, kb, naive = started(seed)
    for number, change in enumerate(changes, 1):
        change.apply_to(kb)
        for_the_interpreter(change).apply_to(naive)
        if number >= 16 and number % 3 == 1:
            expected = naive.everything()
            for name, arity in program.defined.items():
                rows = {row for relation, row in expected if relation == name}
                goal = str(Atom(name, tuple(f"V{at}" for at in range(arity))))
                assert exact_rows(kb.facts(name)) == rows, f"{name} in\n{text}"
                assert exact_rows(a.values() for a in kb.ask(goal)) == rows, f"{name} in\n{text}"


@pytest.mark.parametrize("seed", range(40))
def test_productions_see_changes_behind_prolog_goals(seed):
    _, changes, text, kb, naive = started(seed, definitions=seed % 2 == 0, productions=True)
    for change in changes:
        change.apply_to(kb)
        change.apply_to(naive)
        expected = naive.run(max_steps=12)
        if expected.status != "complete":
            return
        actions = [(each.functor, tuple(map(exact, each.args))) for each in kb.run().actions]
        assert actions == expected.actions, text
