"""Residual goals: the constraints still pending on a term, to show with it or to copy with it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from thusly.core.terms import (
    CONS,
    NIL,
    Term,
    Var,
    args_of,
    make_list,
    resolve,
    split_list,
    variables,
)
from thusly.prolog.constraints.attributes import AttributeKind, Attributes, Constrained
from thusly.prolog.constraints.user_defined import UserAttribute
from thusly.prolog.copying import copy_term, sharing_ground_parts
from thusly.prolog.goals import conjunction
from thusly.prolog.protocol import Registry, in_library

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()


class Residual(NamedTuple):
    """A pending constraint on a `variable`, and the solver that can post its `goal` again."""

    kind: AttributeKind
    variable: Var
    goal: Term


def residuals(store: Attributes | None, term: Term) -> list[Residual]:
    """The constraints on the term's variables, and on the variables in those, and so on."""
    if store is None or not store.held:
        return []
    found: list[Residual] = []
    reached: list[Var] = variables(term)
    known, seen = set(reached), set[Any]()
    for variable in reached:
        for kind, value in store.held.get(variable, {}).items():
            for goal in kind.residual_goals(store, variable, value, seen):
                found.append(Residual(kind, variable, goal))
                more = [each for each in variables(goal) if each not in known]
                known.update(more)
                reached += more
    return found


def shown_goals(m: Machine, term: Term) -> list[Term]:
    """The residual goals as users see them, after the program's `attribute_goals//1`."""
    pending = residuals(m.search.attributes, term)
    hooks = [
        each.kind.hook(m, "attribute_goals", 3) if type(each.kind) is UserAttribute else None
        for each in pending
    ]
    if not any(hooks):
        return [each.goal for each in pending]
    # One search runs all the hooks, as one may take away attributes that it has spoken for.
    tails: list[Term] = [*[Var() for _ in pending], NIL]
    goals = []
    for each, hook, start, end in zip(pending, hooks, tails, tails[1:], strict=False):
        goal = in_library(("=", start, (CONS, each.goal, end)))
        if hook is not None:
            has_it = in_library(("get_attr", *args_of(each.goal)[:2], Var()))
            own = (";", ("->", (hook, each.variable, start, end), "true"), goal)
            goal = (";", ("->", has_it, own), in_library(("=", start, end)))
        goals.append(goal)
    found = [resolve(tails[0]) for _ in m.solve(in_library(("once", conjunction(goals))), m.budget)]
    return split_list(found[0])[0] if found else []


def copy_out(store: Attributes | None, term: Term) -> Term | Constrained:
    """A copy that outlives backtracking."""
    if not (pending := residuals(store, term)):
        return copy_term(term)
    return Constrained(term, [(each.kind, each.goal) for each in pending]).renamed()


def copy_in(m: Machine, copies: Iterable[Term | Constrained]) -> list[Term]:
    """The terms that `copy_out` made, with their constraints in force."""
    terms: list[Term] = []
    for copy in copies:
        if isinstance(copy, Constrained):
            copy.post(m)
            copy = copy.term
        terms.append(copy)
    return terms


@table.deterministic("copy_term")
def copy_with_goals(m: Machine, term: Term, copy: Term, goals: Term) -> bool:
    return m.unify(("", copy, goals), copy_term(("", term, make_list(shown_goals(m, term)))))


@table.deterministic("copy_term_nat")
def copy_without_attributes(m: Machine, term: Term, copy: Term) -> bool:
    made = copy_term(term)
    return m.unify(copy, sharing_ground_parts(term, made) if m.database.copies_terms else made)


@table.deterministic("term_attvars")
def term_attvars(m: Machine, term: Term, found: Term) -> bool:
    store = m.search.attributes
    reached = variables(("", term, *[each.goal for each in residuals(store, term)]))
    return m.unify(found, make_list([v for v in reached if store and store.is_constrained(v)]))
