"""Built-ins and registered Python functions as steps of the machine."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from thusly.compiler.loader import load
from thusly.core.arithmetic import call_function
from thusly.core.terms import Var
from thusly.core.values import from_term
from thusly.prolog import control
from thusly.prolog.frames import Frame, Step
from thusly.prolog.protocol import Builtin, Kind

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

_NEXT_FRAME: dict[Kind, str] = {
    "deterministic": "k if function(m, {0}) else None",
    "nondeterministic": "offer(m, k, ({0}), iter(function(m, {0})))",
    "rewriting": "call(m, k, function(m, {0}))",
    "control": "function(m, k, {0})",
}


def builtin_step(m: Machine, builtin: Builtin, arity: int) -> Step:
    return _adapter(builtin.kind, arity)(m, builtin.function)


@cache
def _adapter(kind: Kind, arity: int) -> Callable[..., Step]:
    """Written out for each arity, which is three times as fast as `*map(deref, arguments)`."""
    names = [f"a{at}" for at in range(arity)]
    args = "".join(f"{name}, " for name in names)
    lines = [
        "def make(m, function):",
        " def step(frame):",
        f"  _, k, {args} = frame",
        *(f"  while type({a}) is Var and {a}.ref is not None: {a} = {a}.ref" for a in names),
        f"  return {_NEXT_FRAME[kind].format(args)}",
        " return step",
    ]
    runtime = {"Var": Var, "offer": control.offer, "call": control.call}
    make: Callable[..., Step] = load("\n".join(lines), runtime, name="built-ins")["make"]
    return make


def function_step(m: Machine, name: str, function: Callable[..., Any]) -> Step:
    def holds(frame: Frame) -> Frame | None:
        result = call_function(function, name, frame[2:], m.functions)
        return frame[1] if from_term(result) else None

    return holds
