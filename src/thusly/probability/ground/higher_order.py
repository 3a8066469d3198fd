"""`maplist`, `foldl`, `include` and their kin, and lambdas, unfolded one step at a time.

The library's own clauses say what each means, so grounding follows those as it would a user's.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache

from thusly.core.terms import (
    NIL,
    Compound,
    Key,
    Pattern,
    Term,
    args_of,
    arguments,
    deref,
    fold,
    key_of,
    split_list,
)
from thusly.core.thrown import domain_error
from thusly.prolog import library
from thusly.prolog.copying import copy_term
from thusly.syntax import read_program

PRIVATE = "$apply "
"""What the names of the library's private predicates start with, to keep them from a user's."""


def is_higher_order(key: Key) -> bool:
    return key[0] == ">>" or key[0].startswith(PRIVATE) or key in _library_clauses()


def unfoldings(goal: Compound) -> Sequence[tuple[Pattern, Pattern]]:
    """The head and body of each clause for the goal."""
    return _library_clauses()[key_of(goal)]


def applied_lambda(goal: Compound) -> Term:
    """The goal that `'>>'(Parameters, Body, Arguments…)` stands for, on a copy of the lambda."""
    head, given = deref(goal[1]), goal[3:]
    free, parameters = args_of(head) if key_of(head) == ("/", 2) else (NIL, head)
    copy: Compound = copy_term(("lambda", free, parameters, goal[2]))  # type: ignore[assignment]
    names, tail = split_list(copy[2])
    if tail != NIL or len(names) > len(given):
        raise domain_error("lambda_parameters", goal[:3])
    passing = ("=", ("given", copy[1], *names), ("given", free, *given[: len(names)]))
    return (",", passing, ("call", copy[3], *given[len(names) :]))


@cache
def _library_clauses() -> Mapping[Key, Sequence[tuple[Pattern, Pattern]]]:
    source = library.find(("maplist", 2))
    assert source is not None
    clauses = read_program([source]).clauses

    def renamed(node: Compound, parts: list[Pattern]) -> Compound:
        is_private = key_of(node) in clauses and library.find(key_of(node)) is None
        return (PRIVATE + node[0] if is_private else node[0], *parts)

    found: dict[Key, list[tuple[Pattern, Pattern]]] = {}
    for clause in (clause for each in clauses.values() for clause in each):
        _, head, body = fold((":-", clause.head, clause.body), arguments, lambda x: x, renamed)
        found.setdefault(key_of(head), []).append((head, body))
    return found
