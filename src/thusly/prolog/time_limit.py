"""`call_with_time_limit/2`: a goal's first solution, unless finding it takes too long."""

from __future__ import annotations

from time import monotonic
from typing import TYPE_CHECKING

from thusly.core.errors import LimitError
from thusly.core.terms import Term
from thusly.core.thrown import PrologError
from thusly.prolog.builtins.arguments import value_of
from thusly.prolog.protocol import Registry

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()


@table.deterministic("call_with_time_limit")
def call_with_time_limit(m: Machine, seconds: Term, goal: Term) -> bool:
    """The goal runs under the caller's budget, whose deadline is brought forward meanwhile."""
    budget, end = m.budget, monotonic() + value_of(m, ("float", seconds))
    outer, solution = budget.deadline, None
    budget.deadline = end if outer is None else min(outer, end)
    timeout, budget.timeout = budget.timeout, budget.timeout or 0
    try:
        budget.spend(0)
        for _ in m.solve(("once", goal), budget):
            solution = m.copy_out(goal)
    except LimitError:
        if end < monotonic() and (outer is None or end < outer):
            raise PrologError("time_limit_exceeded") from None
        raise
    finally:
        budget.deadline, budget.timeout = outer, timeout
    return solution is not None and m.unify(goal, m.copy_in([solution])[0])
