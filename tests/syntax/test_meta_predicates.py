"""The table of meta-predicates, checked against every built-in and library predicate."""

import itertools
import shutil
import subprocess
import types

import pytest

import thusly
from thusly.core.terms import Variable, key_of
from thusly.prolog import library
from thusly.prolog.system_predicates import builtin_names, find_builtin, library_clauses
from thusly.syntax.analysis.goals import called, subgoals
from thusly.syntax.analysis.graphs import reachable
from thusly.syntax.analysis.meta_predicates import META_PREDICATES

ADD_IT = "add each to `syntax/analysis/meta_predicates.py`"
# These may steer the machine, or are rewritten to a goal, but call none that they are given.
CALL_NO_ARGUMENT = """
    ?=/2 [|]/2 between/3 consult/1 ensure_loaded/1 reconsult/1 repeat/0 use_module/1 use_module/2
    print_message/2 copy_term/3 setarg/3 nb_setarg/3 nb_linkarg/3 exists_source/1
"""


def spelt(keys):
    return sorted(f"{name}/{arity}" for name, arity in keys)


def solves(function, seen=()):
    """Whether a Python function, or one of its module that it uses, starts a nested search."""
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    used = [function.__globals__.get(name) for name in function.__code__.co_names]
    return "solve" in function.__code__.co_names or any(
        solves(each, (*seen, function))
        for each in cells + used
        if isinstance(each, types.FunctionType)
        and each not in seen
        and (each in cells or each.__module__ == function.__module__)
    )


def test_every_built_in_that_can_run_a_goal_has_an_entry():
    able = {
        key
        for key in builtin_names()
        if (builtin := find_builtin(key))
        and (builtin.kind in ("control", "rewriting") or solves(builtin.function))
    }
    assert {("tnot", 1), ("bagof", 3), ("format", 2)} <= able
    lacking = set(spelt(key for key in able - META_PREDICATES.keys() if key[1]))
    assert lacking - {"format/1"} <= set(CALL_NO_ARGUMENT.split()), ADD_IT


def calls_an_unknown_goal(key):
    clauses = library_clauses(library.find(key))

    def successors(callee):
        # A meta-predicate's entry already says what becomes of its arguments.
        if callee == key or callee not in META_PREDICATES:
            for clause in clauses.get(callee, ()):
                for goal in subgoals(clause.body):
                    yield None if type(goal) is Variable else key_of(goal)

    return None in reachable([key], successors)


def test_every_library_predicate_that_calls_an_argument_has_an_entry():
    callers = {key for key in library.keys() if calls_an_unknown_goal(key)}  # noqa: SIM118
    assert {("limit", 2), ("max_member", 3), ("predsort", 3)} <= callers
    assert not spelt(callers - META_PREDICATES.keys()), ADD_IT


def test_every_entry_is_a_predicate():
    assert spelt(META_PREDICATES.keys() - set(builtin_names())) == ["and/2", "or/2"]


@pytest.mark.skipif(not shutil.which("swipl"), reason="needs SWI-Prolog")
def test_the_goal_arguments_are_those_that_swi_prolog_declares(tmp_path):
    keys = [key for key in builtin_names() if key != (":", 2)]
    quoted = [(name.replace("\\", "\\\\"), arity) for name, arity in keys]
    script = tmp_path / "declared.pl"
    script.write_text(
        "".join(f"key('{name}', {arity}).\n" for name, arity in quoted)
        + """main :- forall(key(N, A), (functor(H, N, A),
            ( predicate_property(user:H, meta_predicate(D))
            -> forall(arg(_, D, S), format('~w ', [S])) ; true ), nl))."""
    )
    command = ["swipl", "-q", "-g", "main", "-t", "halt", script]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    differences, compared = [], 0
    for key, line in zip(keys, lines, strict=True):
        ours = {at: str(specifier) for at, specifier in META_PREDICATES.get(key, ())}
        for at, mark in enumerate(line.split()):
            if mark.isdigit() or mark in ("^", "//"):
                compared += 1
                if ours.get(at) not in (mark, "*"):
                    differences.append((key, at, mark, ours.get(at)))
    assert compared > 70
    assert not differences


FILLERS = {
    "aggregate": ["count"],
    "aggregate_all": ["count"],
    "order_by": ["[asc(1)]"],
    "with_output_to": ["atom(_)"],
    "map_assoc": ["t(k, v, <, t, t)"],
    "when": ["ground(a)"],
    ":": ["user"],
}


@pytest.mark.parametrize(
    "key",
    [
        key
        for key, arguments in META_PREDICATES.items()
        if all(specifier not in (":", "*") for _, specifier in arguments)
        and key[0] != "phrase_from_file"
    ],
    ids=str,
)
def test_a_predicate_calls_just_what_its_entry_says(key):
    name, arity = key
    first = META_PREDICATES[key][0][0]
    kb = thusly.parse(
        ":- dynamic seen/1.\n"
        + "".join(
            f"probe{'(' + ', '.join('_' * n) + ')' if n else ''} :- assertz(seen({n})).\n"
            for n in range(12)
        )
    ).start()
    places = dict(META_PREDICATES[key])
    fillers = FILLERS.get(name, ["[a, b]", "9"])
    choices = [[*fillers, "_"] if at not in places else ["true"] for at in range(arity)]
    choices[first] = ["probe"]
    for args in itertools.product(*choices):
        goal = f"'{name.replace(chr(92), chr(92) * 2)}'({', '.join(args)})"
        kb.holds(f"catch(once({goal}), _, true)", max_steps=10_000)
        if seen := kb.facts("seen"):
            expected = {arity for name, arity in called((name, *args)) if name == "probe"}
            assert {n for (n,) in seen} == expected
            return
    pytest.fail("it never called its argument")
