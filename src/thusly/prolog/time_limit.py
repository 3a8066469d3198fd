"""`call_with_time_limit/2`: a goal's first solution, unless finding it takes too long.

It sets the machine's `alarm`, which a search looks at between batches of steps.
"""

from __future__ import annotations

from time import monotonic
from typing import TYPE_CHECKING

from thusly.core.arithmetic import number_term
from thusly.core.terms import Term, Var
from thusly.prolog.builtins.arguments import value_of
from thusly.prolog.protocol import Registry, in_library

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()


@table.rewriting("call_with_time_limit")
def call_with_time_limit(m: Machine, seconds: Term, goal: Term) -> Term:
    if value_of(m, ("float", seconds)) <= 0:
        return in_library(("throw", "time_limit_exceeded"))
    outer = Var()
    start, stop = in_library(("$set_alarm", seconds, outer)), in_library(("$reset_alarm", outer))
    return in_library(("setup_call_cleanup", start, ("once", (":", "user", goal)), stop))


@table.deterministic("$set_alarm")
def set_alarm(m: Machine, seconds: Term, outer: Term) -> bool:
    before, end = m.alarm, monotonic() + value_of(m, ("float", seconds))
    m.alarm = end if before is None else min(before, end)
    return m.unify(outer, "none" if before is None else number_term(before))


@table.deterministic("$reset_alarm")
def reset_alarm(m: Machine, outer: Term) -> bool:
    m.alarm = None if outer == "none" else value_of(m, outer)
    return True
