"""Supports, the literals that a solution rests on, and the goals that carry them.

A support is a literal, or `&(…)` of supports.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from thusly.core.source import Span
from thusly.core.terms import (
    Boxed,
    TermOrPattern,
    Var,
    Variable,
    deref,
    key_of,
    variables,
)
from thusly.probability.ground.program import TRUE

Goal: TypeAlias = TermOrPattern
"""A pattern in a rule, or a term where the goal comes at run time."""
STEP, RULE = "$step", "$rule"
"""For explanations, a support may be `STEP(Goal, Support)` or `RULE(Site, Choice, Support)`."""


@dataclass(frozen=True, slots=True, eq=False)
class GroundingSite:
    """A place in a rule, for the recorder to key on and for errors."""

    span: Span | None
    feature: str = ""
    settled: bool = False
    """Whether all solutions of the goal there are known once it has been run."""


def site(span: Span | None, feature: str = "", settled: bool = False) -> Boxed:
    return Boxed((GroundingSite, GroundingSite(span, feature, settled)))


def conjunction(goals: Sequence[Goal]) -> Any:
    joined: Goal = goals[-1] if goals else "true"
    for goal in goals[-2::-1]:
        joined = (",", goal, joined)
    return joined


def conjuncts(body: Goal) -> list[Goal]:
    found, stack = [], [body]
    while stack:
        goal = deref(stack.pop())
        if type(goal) is tuple and key_of(goal) == (",", 2):
            stack += goal[:0:-1]
        elif goal != "true":
            found.append(goal)
    return found


def support(literals: Sequence[Goal]) -> Any:
    return ("&", *literals) if len(literals) > 1 else literals[0] if literals else TRUE


def occurrences(term: Goal) -> Counter[Any]:
    """How often each variable occurs, but for those that are a lambda's own."""
    counts: Counter[Any] = Counter()
    stack = [term]
    while stack:
        term = deref(stack.pop())
        if type(term) is tuple and key_of(term) == (">>", 2):
            own = variables(term[1])
            stack += [each for each in variables(term[2]) if each not in own]
        elif type(term) is tuple:
            stack += term[1:]
        elif type(term) in (Var, Variable):
            counts[term] += 1
    return counts
