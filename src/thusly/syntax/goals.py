"""The goals inside a Prolog goal, and what a goal can reach."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from thusly.core.terms import Key, Pattern, Variable, key_of
from thusly.syntax.model import Clause

GOAL_ARGUMENTS: dict[Key, tuple[int, ...]] = {
    **{(name, 2): (0, 1) for name in (",", ";", "|", "->", "*->", "forall", "and", "or")},
    **{(name, 1): (0,) for name in ("\\+", "not", "call", "once", "ignore", "time")},
    **{(name, 3): (1,) for name in ("findall", "bagof", "setof", "aggregate_all")},
    ("findall", 4): (1,),
    ("catch", 3): (0, 2),
    ("setup_call_cleanup", 3): (0, 1, 2),
    ("^", 2): (1,),
    (":", 2): (1,),
}
"""For each control construct, which arguments are goals."""

DATABASE = frozenset(
    (name, 1) for name in ("assert", "asserta", "assertz", "retract", "retractall")
)
_CALLERS_OF_CLOSURES = {
    *("call", "apply", "maplist", "foldl", "include", "exclude", "partition", "predsort", ">>"),
    *("phrase", "clause", "convlist", "with_output_to", "limit", "aggregate", "findnsols"),
    *("abolish", "listing"),
}


def called(goal: Pattern) -> Iterator[Key | None]:
    """The predicates that a goal calls or changes, with None for a goal known only at run time."""
    stack = [goal]
    while stack:
        goal = stack.pop()
        if type(goal) is Variable:
            yield None
        elif type(goal) in (str, tuple):
            key = key_of(goal)
            yield key
            if key in GOAL_ARGUMENTS:
                stack += [goal[position + 1] for position in GOAL_ARGUMENTS[key]]
            elif key in DATABASE:
                stack.append(goal[1])
            elif key[0] in _CALLERS_OF_CLOSURES or key == (":-", 2):
                yield None


def reach(keys: Iterable[Key | None], clauses: Mapping[Key, Iterable[Clause]]) -> set[Key | None]:
    """The keys, and all that their clauses call, however indirectly."""
    found = set(keys)
    waiting = list(found)
    while waiting:
        key = waiting.pop()
        for clause in clauses.get(key, ()) if key else ():
            new = set(called(clause.body)) - found
            found |= new
            waiting += new
    return found
