"""The context in which direct code is written: what is pending, and what runs afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeGuard

from thusly.core.terms import Pattern, Var
from thusly.prolog.codegen.emitter import Scope
from thusly.prolog.codegen.lowering import Branch, Cut, Instruction
from thusly.prolog.codegen.safepoints import Bindings, Call, DeferredChoice, Safepoint

Instructions: TypeAlias = Sequence[Instruction]


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What surrounds the instructions that are being written. `after` runs once they succeed.

    Within a branch that `joins` another, no term is delayed. Within a loop, a call cannot loop.
    """

    outputs: Sequence[Pattern]
    heights: dict[Var, int]
    pending: tuple[DeferredChoice, ...] = ()
    after: Instructions = ()
    joins: bool = False
    is_in_loop: bool = False

    def before(self, instructions: Instructions) -> Surroundings:
        return replace(self, after=[*instructions, *self.after])

    def trying(self, pending: DeferredChoice, is_loop: bool = False) -> Surroundings:
        in_loop = self.is_in_loop or is_loop
        return replace(self, pending=(*self.pending, pending), is_in_loop=in_loop)

    def safepoint(self, scope: Scope, call: Call | None = None) -> Safepoint:
        heights = dict(self.heights)
        return Safepoint(self.pending, heights, self.outputs, bindings_of(scope), call, self.after)


def is_cut(each: object) -> TypeGuard[Cut]:
    return isinstance(each, Cut) and not each.soft


def is_disjunction(each: object) -> bool:
    return isinstance(each, Branch) and each.condition is None


def bindings_of(scope: Scope) -> Bindings:
    return Bindings(dict(scope.names), dict(scope.delayed))
