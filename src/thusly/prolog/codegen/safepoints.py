"""Safepoints: what a direct function's locals mean at each line where it may be suspended."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from thusly.core.terms import Pattern, Var

if TYPE_CHECKING:
    from thusly.prolog.codegen.emitter import Mode
    from thusly.prolog.codegen.lowering import CallGoal, Instruction


class Suspended(Exception):
    """A direct function cannot go on, so the calls on Python's stack must become frames."""


class LeavesChoice(Suspended):
    """A call that was taken to be determinate is not. A foreign one gives its mode as argument."""


class Mispredicted(Suspended):
    """Arithmetic has met something other than an integer, or a clause in line is out of date."""


def front_of(column: int) -> str:
    """The local with the items that go before an output (see `list_building`)."""
    return f"front{column}"


class Bindings(NamedTuple):
    """A clause's variables at one point: those in locals, and those whose terms are not built."""

    names: Mapping[Any, str]
    delayed: Mapping[Any, Pattern]


class LaterClauses(NamedTuple):
    """The clauses from the one numbered `start`."""

    start: int


class OtherBranch(NamedTuple):
    """The instructions that run if a branch fails."""

    instructions: Sequence[Instruction]
    bindings: Bindings


class MoreSolutions(NamedTuple):
    """The solutions that a direct function has yet to try.

    Those of the generator in a local, each of which `rest` follows.
    """

    local: str
    call: CallGoal
    mode: Mode
    rest: Sequence[Instruction]
    bindings: Bindings


class DeferredChoice(NamedTuple):
    """A choice point that a direct function has put off making.

    `mark` is the local with the trail's length, if anything may have been bound since. A generator
    has its own. `flag` is the local that says whether the alternative is real, unless it always is.
    """

    alternative: LaterClauses | OtherBranch | MoreSolutions
    mark: str
    flag: str | None = None


Call: TypeAlias = "tuple[CallGoal, Mode]"


class Safepoint(NamedTuple):
    """A line of a direct function, and the state of the Prolog machine that it stands for.

    `pending` is oldest first, and `heights` says how many of those each cut would keep. `outputs`
    are the terms that the function is to give. The line may be a `call`; then `rest` runs.
    """

    pending: Sequence[DeferredChoice]
    heights: Mapping[Var, int]
    outputs: Sequence[Pattern]
    bindings: Bindings
    call: Call | None
    rest: Sequence[Instruction]

    @property
    def is_last_call(self) -> bool:
        """Whether frames would have left the clause by the time that the callee runs."""
        if self.call is None or self.rest:
            return False
        return not self.call[0].is_builtin or self.call[1].key[0] == "call"
