"""Every explanation of a random program is replayed by an independent checker."""

from dataclasses import replace
from itertools import islice
from random import Random

import pytest

import thusly
from tests.explain.checker import Checker, Rejected, Witness
from tests.oracle.generators import Author
from tests.oracle.interpreter import Refused
from tests.oracle.matching import plain

FIRINGS = 12


def stages(seed, productions):
    """A knowledge base and its checker: at the start, after changes, and after each run."""
    program, changes = Author(Random(seed)).case(productions=productions, changes=6)
    kb, witness = thusly.parse(str(program), warn=False).start(), Witness(program)
    for count, change in enumerate([None, *changes]):
        try:
            if change:
                change.apply_to(witness)
                change.apply_to(kb)
            if productions and count % 3 == 0:
                witness.run(max_steps=kb.run(max_steps=FIRINGS).firings)
        except (Refused, thusly.Error):
            return  # A second value for a key, or a `set` of a record that is not there.
        if count % 2 == 0:
            yield kb, Checker(witness)


def explain(kb, fact):
    name, row = fact
    values = {f"V{at}": plain(value) for at, value in enumerate(row)}
    return kb.why(f"{name}({', '.join(values)})" if row else name, **values)


def absent_facts(checker, random):
    program, facts = checker.witness.program, sorted(checker.now.facts, key=repr)
    for name, arity in (program.defined | program.told).items():
        rows = [row for other, row in facts if other == name] or [(("int", 1),) * arity]
        rows += [(("int", number),) * arity for number in (0, 2)]
        for row in sorted(
            {tuple(random.choice(rows)[at] for at in range(arity)) for _ in "123"}, key=repr
        ):
            if (name, row) not in checker.now.facts:
                yield name, row


def check_everything(seed, productions):
    """The kinds of step that were checked."""
    kinds = set()
    for kb, checker in stages(seed, productions):
        for fact in checker.now.facts:
            checker.accept(proof := explain(kb, fact))
            kinds |= {(step.holds, step.kind) for step in proof.walk()}
        for fact in absent_facts(checker, Random(seed)):
            failure = explain(kb, fact)
            try:
                checker.accept_failure(failure)
            except TypeError:
                continue  # The made-up fact has text where the rule does arithmetic.
            kinds |= {(step.holds, step.kind) for step in failure.walk()}
    return kinds


def test_explanations_of_definitions_are_accepted():
    kinds = set().union(*(check_everything(seed, productions=False) for seed in range(50)))
    assert {kind for holds, kind in kinds if holds} >= {"told", "definition", "absent", "aggregate"}
    assert {kind for holds, kind in kinds if not holds} >= {"test", "blocked", "either", "missing"}


def test_explanations_of_firings_are_accepted():
    kinds = set().union(*(check_everything(seed, productions=True) for seed in range(30)))
    assert kinds >= {(True, "written"), (False, "removed"), (False, "production")}


LOOP = """
:- dynamic edge/2.
reach(X, Y) if edge(X, Y).
reach(X, Z) if reach(X, Y) and reach(Y, Z).
"""


@pytest.mark.parametrize("seed", range(12))
def test_proofs_through_cycles_rest_on_edges_that_are_still_there(seed):
    random, kb, edges = Random(seed), thusly.parse(LOOP).start(), set()
    for _ in range(25):
        edge = random.randrange(5), random.randrange(5)
        (kb.remove if edge in edges else kb.add)("edge", *edge)
        edges ^= {edge}
        for start, end in kb.facts("reach"):
            assert path_in(kb.why("reach(A, B)", A=start, B=end), edges) == (start, end)


def path_in(proof, edges):
    if proof.kind == "told":
        assert proof.goal.args in edges
        return proof.goal.args
    first, *second = (path_in(step, edges) for step in proof.because)
    assert not second or first[1] == second[0][0]
    return first[0], (second[0] if second else first)[1]


def forgeries(proof):
    """The proof with one lie in it."""
    if proof.kind in ("definition", "written", "aggregate") and proof.because:
        yield replace(proof, because=proof.because[1:])
        yield replace(proof, because=(*proof.because, proof.because[0], proof.because[0]))
    if proof.kind in ("definition", "written"):
        yield replace(proof, kind="told", because=(), line=None)
    if proof.kind == "definition":
        yield replace(proof, line=1)
    if proof.kind == "told":
        yield replace(proof, _goal="forged")
    for at, step in enumerate(proof.because):
        for forged in forgeries(step):
            yield replace(proof, because=(*proof.because[:at], forged, *proof.because[at + 1 :]))


def test_a_tampered_proof_is_rejected():
    rejected = 0
    for seed in range(25):
        for kb, checker in stages(seed, productions=seed % 2 == 1):
            if " or " in str(checker.witness.program):
                continue  # With a part dropped, a proof of one branch may be a proof of another.
            for fact in sorted(checker.now.facts, key=repr)[:8]:
                for forged in islice(forgeries(explain(kb, fact)), 12):
                    with pytest.raises(Rejected):
                        checker.accept(forged)
                    rejected += 1
    assert rejected > 200


def test_a_failure_of_a_goal_that_holds_is_rejected():
    kb, checker = next(
        stage for seed in range(9) for stage in stages(seed, False) if stage[1].now.facts
    )
    proof = explain(kb, next(iter(checker.now.facts)))
    with pytest.raises(Rejected, match="really holds"):
        checker.accept_failure(thusly.Failure("missing", proof._goal))
