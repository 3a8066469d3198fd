"""The context in which direct code is written: what is pending, and what runs afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias, TypeGuard

from thusly.core.terms import Pattern, Var
from thusly.prolog.codegen.emitter import Mode, Scope, Target
from thusly.prolog.codegen.heads import LoweredClause
from thusly.prolog.codegen.lowering import Branch, Cut, Instruction
from thusly.prolog.codegen.safepoints import Bindings, Call, DeferredChoice, Safepoint
from thusly.syntax.model import Clause

Instructions: TypeAlias = Sequence[Instruction]


class Assumptions(Protocol):
    """What a direct function may take for granted. It is suspended if that proves wrong."""

    def is_open(self, mode: Mode) -> bool:
        """Whether a call may well leave a choice."""

    def has_only_integers(self, clause: Clause | None) -> bool:
        """Whether the clause's arithmetic has met nothing else so far."""

    def is_static(self, target: Target) -> bool:
        """Whether the predicate's clauses are sure to stay the same while it runs."""

    def sole_clause(self, target: Target) -> tuple[LoweredClause, object] | None:
        """A static predicate's clause, if it has just one, and the step that it is linked to."""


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

    def safepoint_before(self, each: Instruction, scope: Scope) -> Safepoint:
        """The safepoint from which frames run this instruction, and then what comes after."""
        return self.before([each]).safepoint(scope)


def is_cut(each: object) -> TypeGuard[Cut]:
    return isinstance(each, Cut) and not each.soft


def is_disjunction(each: object) -> bool:
    return isinstance(each, Branch) and each.condition is None


def bindings_of(scope: Scope) -> Bindings:
    return Bindings(dict(scope.names), dict(scope.delayed))
