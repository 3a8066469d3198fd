"""The INRIA conformance suite for ISO Prolog, read from where it is kept."""

import io
from itertools import islice

import thusly
from thusly.core.budget import Budget
from thusly.core.files import read_source
from thusly.core.terms import Var, instantiate, resolve, split_list
from thusly.core.thrown import PrologError
from thusly.core.writer import write_term
from thusly.prolog.copying import variant_key
from thusly.syntax.parser import Parser

# The suite expects its driver's `run_tests/1` to exist.
PROGRAM = """
:- set_prolog_flag(iso, true).
:- set_prolog_flag(double_quotes, codes).
:- op(20, xfx, <--).
run_tests(_).
"""

# docs/prolog.md gives the reason for each.
DIFFERENT = {
    ("atom_codes", "atom_codes(A,[105,115,1000])"),
    ("number_codes", "number_codes(A,[49,50,1000])"),
    ("bagof", "set_prolog_flag(unknown,warning),bagof(X,(Y^(X=1;Y=1);X=3),S)"),
    ("setof", "set_prolog_flag(unknown,warning),setof(X,(Y^(X=1;Y=1);X=3),S)"),
    ("functor-bis", "functor(foo(a,b,c),X,Y)"),
    ("functor-bis", "functor(foo(a),foo,2)"),
    ("functor-bis", "functor([_|_],'.',2)"),
    ("functor-bis", "functor(X,foo,a)"),
    ("sub_atom", "sub_atom(ab,Before,Length,After,Sub_atom)"),
}


def passes(machine, goal, expected):
    # The expected answers name the goal's variables, so they are looked at with each solution.
    is_listed = type(expected) is tuple and expected[0] == "[|]"
    answers = split_list(expected)[0] if is_listed else []
    matched = []
    try:
        for _ in islice(machine.solve(goal, Budget(100_000)), 20):
            matched.append([holds(answer) for answer in answers])
    except PrologError as error:
        ball = resolve(error.term)
        if type(ball) is not tuple or ball[0] != "error":
            return expected == "system_error"
        return is_instance(ball[1], resolve(expected))
    if not is_listed:
        return expected == ("success" if matched else "failure")
    return len(matched) == len(answers) and all(row[at] for at, row in enumerate(matched))


def holds(answer):
    """Whether each `Variable <-- Value` is so, up to the names of unbound variables."""
    pairs = split_list(answer)[0]
    found, wanted = (("all", *[pair[side] for pair in pairs]) for side in (1, 2))
    return variant_key(found) == variant_key(wanted)


def is_instance(term, general):
    if type(general) is tuple and type(term) is tuple:
        return len(term) == len(general) and all(map(is_instance, term, general))
    return type(general) is Var or term == general


def outcomes(folder):
    program = thusly.parse(PROGRAM, name="driver.pl")
    for path in sorted(folder.iterdir()):
        machine = program.start()._engines.machine()
        machine.streams.attach(output=io.StringIO())
        parser = Parser(read_source(path), machine.operators, machine.flags)
        while node := parser.read():
            goal, expected = split_list(instantiate(node.term, {}))[0]
            machine.flags["unknown"] = "error"
            name = write_term(node.args[0].term, quoted=True)
            yield path.name, name, passes(machine, goal, expected)


def test_the_iso_cases_pass_but_for_those_that_the_manual_lists(suites):
    results = list(outcomes(suites / "iso"))
    assert len(results) == 436
    assert {(file, goal) for file, goal, passed in results if not passed} == DIFFERENT
    assert len(results) - len(DIFFERENT) >= 420
