"""The table of meta-predicates: which arguments of built-in and library predicates are goals.

Each is declared as `meta_predicate/1` would in SWI-Prolog. An argument is:

    0       a goal
    1 to 9  a closure, which is called with that many more arguments
    ^       a goal that may start with `Variable^`, and whose other variables group its answers
    //      the body of a grammar rule
    :       a clause or a head, whose predicate is read or changed
    *       something that may lead to any predicate; `inner_goals` looks closer where it can
    ?       no goal

Dependencies, the lint, named fields, the machine's modules and grounding all read this one table.
`tests/syntax/test_meta_predicates.py` fails for a predicate that calls a goal and is not in it.
"""

from __future__ import annotations

from collections.abc import Container
from typing import TypeAlias

from thusly.core.terms import Key

Specifier: TypeAlias = int | str
MetaArguments: TypeAlias = tuple[tuple[int, Specifier], ...]
"""The position (from 0) and the specifier of each argument that is not `?`."""

_CONNECTIVES = ",(0,0) ;(0,0) |(0,0) ->(0,0) *->(0,0)"
_NEGATIONS = r"\+(0) not(0) tnot(0)"
_OTHER_CONTROL = """
    call(0) once(0) ignore(0) forall(0,0) findall(?,0,?) findall(?,0,?,?) catch(0,?,0)
    setup_call_cleanup(0,0,0)
"""
_ALL_SOLUTIONS = """
    findall(?,0,?) findall(?,0,?,?) findnsols(?,?,0,?) findnsols(?,?,0,?,?) bagof(?,^,?)
    setof(?,^,?) aggregate(?,^,?) aggregate_all(?,0,?) aggregate_all(?,?,0,?)
"""
_SEQUENCES = "limit(?,0) offset(?,0) order_by(?,0) call_nth(0,?) distinct(0) distinct(?,0)"
_DATABASE = "assert(:) asserta(:) assertz(:) retract(:) retractall(:)"
_OTHERS = """
    and(0,0) or(0,0) ^(?,0) :(?,0) call_cleanup(0,0) call_with_depth_limit(0,?,?) time(0)
    assertion(0) foreach(0,0) with_output_to(?,0) apply(*,?) call_with_inference_limit(0,?,?)
    freeze(?,0) when(?,0) call_residue_vars(0,?) put_attr(?,*,?)

    maplist(1,?) maplist(2,?,?) maplist(3,?,?,?) maplist(4,?,?,?,?) maplist(5,?,?,?,?,?)
    foldl(3,?,?,?) foldl(4,?,?,?,?) foldl(5,?,?,?,?,?) scanl(3,?,?,?) convlist(2,?,?)
    include(1,?,?) exclude(1,?,?) partition(1,?,?,?) partition(2,?,?,?,?) checklist(1,?)
    sublist(1,?,?) predsort(3,?,?) max_member(2,?,?) min_member(2,?,?) map_list_to_pairs(2,?,?)
    map_assoc(1,?) map_assoc(2,?,?) maplist(6,?,?,?,?,?,?) mapargs(2,?,?) mapsubterms(2,?,?)
    call_with_time_limit(?,0) catch_with_backtrace(0,?,0) expand_term(*,?)

    phrase(//,?) phrase(//,?,?) phrase_from_file(//,?)
    format(?,*) format(?,?,*) sformat(?,?,*) ansi_format(?,?,*) debug(?,?,*)

    clause(:,?) predicate_property(:,?) current_predicate(*) current_predicate(?,:)
    assert(:,?) asserta(:,?) assertz(:,?) clause(:,?,?) nth_clause(:,?,?)
    abolish(*) abolish(*,?) listing(*)
"""


def _declared(declarations: str) -> dict[Key, MetaArguments]:
    table = {}
    for declaration in declarations.split():
        name, _, inside = declaration.removesuffix(")").partition("(")
        marks = inside.split(",")
        table[name, len(marks)] = tuple(
            (at, int(mark) if mark.isdigit() else mark)
            for at, mark in enumerate(marks)
            if mark != "?"
        )
    return table


META_PREDICATES: dict[Key, MetaArguments] = {
    **_declared(f"{_CONNECTIVES} {_NEGATIONS} {_OTHER_CONTROL} {_ALL_SOLUTIONS} {_SEQUENCES}"),
    **_declared(f"{_DATABASE} {_OTHERS}"),
    **{("call", 1 + extra): ((0, extra),) for extra in range(12)},
    **{(">>", 2 + extra): ((1, "*"),) for extra in range(7)},
}

CONNECTIVES = frozenset(_declared(_CONNECTIVES))
"""Conjunction, disjunction and if-then-else, which a cut passes through."""
NEGATIONS = frozenset(_declared(_NEGATIONS))
CONTROL = frozenset({*CONNECTIVES, *NEGATIONS, *_declared(_OTHER_CONTROL)})
"""Those whose goals the machine runs as part of the clause that holds them."""
ALL_SOLUTIONS = frozenset(_declared(_ALL_SOLUTIONS))
SEQUENCES = frozenset(_declared(_SEQUENCES))
"""Those that count, skip or sort their goal's solutions."""
DATABASE = frozenset(_declared(_DATABASE))

GOAL_ARGUMENTS: dict[Key, tuple[int, ...]] = {
    key: positions
    for key, arguments in META_PREDICATES.items()
    if (positions := tuple(at for at, specifier in arguments if specifier in (0, "^")))
}
"""The positions of the arguments that are whole goals."""


def meta_arguments(key: Key | None, own: Container[Key] = ()) -> MetaArguments:
    """The table's entry, unless the name is the program's `own`, as `limit/2` may well be."""
    return () if key is None or key in own else META_PREDICATES.get(key, ())
