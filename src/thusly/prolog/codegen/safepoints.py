"""Safepoints: what a direct function's locals mean at each line where it may be suspended."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from thusly.core.terms import Pattern, Var
from thusly.prolog.codegen.emitter import Mode
from thusly.prolog.codegen.lowering import CallGoal, Instruction


class Suspended(Exception):
    """A direct function cannot go on, so the calls on Python's stack must become frames."""


class Bindings(NamedTuple):
    """A clause's variables at one point: those in locals, and those whose terms are not built."""

    names: Mapping[Any, str]
    delayed: Mapping[Any, Pattern]


class LaterClauses(NamedTuple):
    """The clauses from `start` are yet to be tried, with the trail as long as the local `mark`."""

    mark: str
    start: int


class OtherBranch(NamedTuple):
    """These instructions are still to be tried, with the trail as long as the local `mark`."""

    mark: str
    instructions: Sequence[Instruction]
    bindings: Bindings


class Safepoint(NamedTuple):
    """A line of a direct function, and the state of the Prolog machine that it stands for.

    `pending` are the choice points that the function has put off making, oldest first, and
    `heights` says how many of them each cut would keep. `outputs` are the terms that it is to
    return. If the line is a `call`, it is made in `mode`.
    `rest` runs next. The function stops here because of its own clauses if it `is_obstacle`.
    """

    pending: Sequence[LaterClauses | OtherBranch]
    heights: Mapping[Var, int]
    outputs: Sequence[Pattern]
    bindings: Bindings
    call: CallGoal | None
    mode: Mode | None
    rest: Sequence[Instruction]
    is_obstacle: bool
