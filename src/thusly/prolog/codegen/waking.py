"""Instructions that let the machine run woken goals wherever a variable may have been bound.

Compiled code runs a clause's head, its tests and its cut in one step, and a goal that `freeze`
delayed must run between them. So when a machine first delays a goal, each of its compiled functions
is replaced by a waking version that takes the same frame, and ends its step after each binding.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from thusly.core.terms import Var
from thusly.prolog.codegen.emitter import Target
from thusly.prolog.codegen.lowering import (
    Branch,
    CallGoal,
    Collect,
    Cut,
    Deliver,
    Fail,
    Instruction,
    Jump,
    MarkChoices,
    NegatedTests,
    OnceTests,
    may_bind,
)
from thusly.prolog.frames import Site


def with_wake_points(
    instructions: Sequence[Instruction], site: Site, after_head: bool = False
) -> list[Instruction]:
    """The same instructions, with a call of `true` after each one that may wake a goal."""
    point = CallGoal("true", Target(("true", 0), system=True), site, is_builtin=True)

    def inner(part: Sequence[Instruction]) -> list[Instruction]:
        return with_wake_points(part, site)

    result: list[Instruction] = [point] if after_head else []
    for each in instructions:
        ends_the_step = isinstance(each, Jump) or (
            isinstance(each, CallGoal) and not each.is_builtin
        )
        if ends_the_step and result and result[-1] is point:
            result.pop()
        match each:
            case Branch():
                condition = None if each.condition is None else inner(each.condition)
                result.append(Branch(condition, inner(each.then), inner(each.otherwise), each.soft))
            case Collect():
                result.append(replace(each, goals=inner(each.goals)))
            case NegatedTests() if may_bind(each):
                result.append(Branch(inner(each.tests), [Fail()], []))
            case OnceTests():
                height = Var()
                result += [MarkChoices(height), *inner(each.tests), Cut(height)]
            case _:
                result += [each, point] if isinstance(each, Deliver) or may_bind(each) else [each]
    return result
