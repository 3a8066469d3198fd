"""Terms as goals: control constructs, modules and clause bodies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from thusly.core.terms import (
    Compound,
    Pattern,
    Term,
    TermOrPattern,
    Var,
    Variable,
    args_of,
    deref,
    fold,
    key_of,
    refuse_cycles,
)
from thusly.core.thrown import instantiation_error, type_error
from thusly.prolog.protocol import LIBRARY, in_library
from thusly.syntax.analysis import meta_predicates

CONNECTIVES = frozenset(name for name, _ in meta_predicates.CONNECTIVES)
LIBRARY_MODULES = frozenset({LIBRARY, "apply", "assoc", "lists", "ordsets", "pairs", "yall"})

# The places of the goals in a control construct's tuple, where the functor comes first.
_GOAL_PLACES = {
    key: tuple(at + 1 for at in meta_predicates.GOAL_ARGUMENTS[key])
    for key in meta_predicates.CONTROL
}

_Body = TypeVar("_Body", Term, Pattern)


def is_connective(goal: Term) -> bool:
    return type(goal) is tuple and len(goal) == 3 and goal[0] in CONNECTIVES


def as_body(term: Term) -> Term:
    """The term as ISO converts it to a body: each unbound goal is wrapped in `call/1`."""
    has_unbound, goals = False, 0
    stack = [term]
    while stack:
        goal = deref(stack.pop())
        if type(goal) is tuple:
            if len(goal) == 3 and (goal[0] in CONNECTIVES or goal[0] == ":"):
                stack += goal[2:] if goal[0] == ":" else goal[1:]
                goals += 1
                if goals == 10_000:
                    refuse_cycles(term)
        elif type(goal) is Var:
            has_unbound = True
        elif type(goal) is not str:
            raise type_error("callable", term)
    if not has_unbound:
        return deref(term)
    body: Term = fold(
        term,
        lambda goal: goal[1:] if is_connective(goal) else None,
        lambda goal: ("call", goal) if type(unqualified(goal)) is Var else goal,
        lambda goal, parts: (goal[0], *parts),
    )
    return body


def unqualified(term: Term) -> Term:
    """The term without any `Module:` before it."""
    term, modules = deref(term), 0
    while type(term) is tuple and term[0] == ":" and len(term) == 3:
        term = deref(term[2])
        modules += 1
        if modules == 1000:
            refuse_cycles(term)
    return term


def callable_of(term: Term) -> Term:
    """The atom or compound that a head or goal must be."""
    if type(term) is tuple and term[0] != ":":
        return term
    term = unqualified(term)
    if type(term) is Var:
        raise instantiation_error()
    if type(term) is not tuple and type(term) is not str:
        raise type_error("callable", term)
    return term


def with_arguments(closure: Term, extra: tuple[Term, ...]) -> Term:
    """The goal that `call/N` makes, in the closure's module."""
    closure, bare = deref(closure), callable_of(closure)
    goal = (*bare, *extra) if type(bare) is tuple else (bare, *extra)
    return (":", args_of(closure)[0], goal) if key_of(closure) == (":", 2) else goal


def inner_goals(goal: Term) -> list[Term] | None:
    """The goals that a control construct is given."""
    if type(goal) is tuple and (places := _GOAL_PLACES.get(key_of(goal))):
        return [goal[at] for at in places]
    return None


def with_inner_goals(goal: Compound, goals: list[Term]) -> Compound:
    parts = list(goal)
    for at, inner in zip(_GOAL_PLACES[key_of(goal)], goals, strict=True):
        parts[at] = inner
    return tuple(parts)


def qualified(body: _Body) -> _Body:
    """A library's body, in which each goal that it spells out is the library's own."""

    def leaf(goal: TermOrPattern) -> TermOrPattern:
        if type(goal) is Var or type(goal) is Variable or goal == "!":
            return goal
        return goal if key_of(goal) == (":", 2) else in_library(goal)

    def rebuild(goal: Compound, goals: list[Term]) -> Term:
        goal = with_inner_goals(goal, goals)
        return goal if is_connective(goal) else in_library(goal)

    own: _Body = fold(body, inner_goals, leaf, rebuild)
    return own


def conjunction(goals: Sequence[_Body]) -> _Body | str | Compound:
    body: _Body | str | Compound = goals[-1] if goals else "true"
    for goal in goals[-2::-1]:
        body = (",", goal, body)
    return body
