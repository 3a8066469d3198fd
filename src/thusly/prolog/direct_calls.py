"""What a direct function calls in place of another: facts, dynamic predicates, built-ins, `call/N`.

These are steps of the machine. One is run on the spot, in the hope that it leaves no choice. If it
does, or raises an error, its bindings are undone and the caller is suspended, to call it again.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from thusly.compiler.loader import load
from thusly.core.terms import CyclicTermError, Key, Term, Var, deref
from thusly.core.thrown import PrologError
from thusly.prolog import dynamic
from thusly.prolog.codegen import Mode, Target
from thusly.prolog.codegen.safepoints import Suspended
from thusly.prolog.foreign import builtin_step
from thusly.prolog.frames import FAILING, Frame, Step, fail
from thusly.prolog.goals import LIBRARY_MODULES
from thusly.prolog.protocol import Builtin
from thusly.prolog.system_predicates import has_effects

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

Direct: TypeAlias = Callable[..., Any]
"""Takes a mode's inputs and the room on the stack. Gives its outputs, True if none, or None."""

NO_ROOM = -1000
_SOLVED: Frame = (fail, None, "solved")
_MOST_RETRIES = 64
# Passing `*args` nests a call of C as well, and threads and browsers have little stack for those.
_ROOM_OF_A_CLOSURE = 8
_SINGLE_STEPS = frozenset({("between", 3), ("clause", 2), ("retract", 1)})
_RUNTIME = {
    "Var": Var,
    "new": object.__new__,
    "Suspended": Suspended,
    "SOLVED": _SOLVED,
    "FAILING": FAILING,
    "ERRORS": (PrologError, CyclicTermError),
}


def refuse(*args: object) -> NoReturn:
    """The direct function of a predicate that has none."""
    raise Suspended


def builtin_function(m: Machine, mode: Mode, builtin: Builtin) -> Direct:
    """A built-in as a direct function, if it can be undone or is sure to be done in one step."""
    key = mode.key
    if key[0] == "call":
        closures = _Closures(m, mode)
        return _closure_caller(key[1], mode.outputs)(closures, closures.find)
    if key == ("retract", 1) and not mode.once:
        builtin = Builtin("control", dynamic.retract_only)
    is_pure = builtin.kind == "deterministic" and not has_effects(key)
    if is_pure or builtin.kind == "nondeterministic" or key in _SINGLE_STEPS:
        return step_function(m, mode, builtin_step(m, builtin, key[1]))
    return refuse


def step_function(m: Machine, mode: Mode, step: Step) -> Direct:
    def settle(frame: Frame | None, height: int, mark: int) -> bool:
        """Whether there is a solution, when the first try has left a choice or work to do."""
        choices = m.choices
        for _ in range(_MOST_RETRIES):
            if frame is not None or len(choices) == height:
                break
            length, retried, state = choices.pop()
            m.undo(length)
            try:
                frame = retried[0](retried, state) if state else retried[0](retried)
            except (PrologError, CyclicTermError):
                frame = FAILING
        is_last = len(choices) == height
        del choices[height:]
        if frame is _SOLVED and (is_last or mode.once):
            return True
        if frame is None and is_last:
            return False
        m.undo(mark)
        raise Suspended

    return _step_caller(mode.key[1], mode.outputs)(m, step, settle)


@cache
def _step_caller(arity: int, outputs: tuple[int, ...]) -> Callable[..., Direct]:
    inputs = "".join(f"a{at}, " for at in range(arity) if at not in outputs)
    values = ", ".join(f"a{at} if a{at}.ref is None else a{at}.ref" for at in outputs)
    return _maker(
        "def make(m, step, settle):",
        f" def call({inputs}room):",
        *(f"  a{at} = new(Var); a{at}.ref = None" for at in outputs),
        "  choices = m.choices; height = len(choices); mark = len(m.trail)",
        f"  try: frame = step((step, SOLVED, {''.join(f'a{at}, ' for at in range(arity))}))",
        "  except ERRORS: frame = FAILING",
        "  if frame is not SOLVED or len(choices) != height:",
        "   if frame is None and len(choices) == height: return None",
        "   if not settle(frame, height, mark): return None",
        f"  return {values or True}",
        " return call",
    )


class _Closures(dict[Any, Direct]):
    """The direct functions that `call/N` in one mode has called, by name and count of arguments."""

    def __init__(self, m: Machine, mode: Mode) -> None:
        self._m = m
        self._mode = mode
        m.linker.specialiser.lookups.append(self)

    def __missing__(self, wanted: tuple[str, int, bool]) -> Direct:
        (name, given, system), mode = wanted, self._mode
        key: Key = (name, given + mode.key[1] - 1)
        outputs = tuple([at + given - 1 for at in mode.outputs])
        called = Mode(Target(key, system), outputs, mode.once, direct=True)
        function = self._m.linker.specialiser.function(called)
        self[wanted] = function
        return function

    def find(self, closure: Term) -> tuple[Direct, tuple[Term, ...]]:
        """The function of any closure, and the arguments that it holds."""
        closure, system = deref(closure), False
        if type(closure) is tuple and closure[0] == ":" and len(closure) == 3:
            module = deref(closure[1])
            closure, system = deref(closure[2]), type(module) is str and module in LIBRARY_MODULES
        if type(closure) is str:
            return self[closure, 0, system], ()
        if type(closure) is tuple and closure[0] != ":":
            return self[closure[0], len(closure) - 1, system], closure[1:]
        raise Suspended


@cache
def _closure_caller(arity: int, outputs: tuple[int, ...]) -> Callable[..., Direct]:
    extra = "".join(f"a{at}, " for at in range(1, arity) if at not in outputs)
    return _maker(
        "def make(functions, find):",
        f" def call(closure, {extra}room):",
        f"  if type(closure) is str: return functions[closure, 0, False]({extra}room - 1)",
        "  function, held = find(closure)",
        f"  if len(held) == 1: return function(held[0], {extra}room - 1)",
        f"  if len(held) == 2: return function(held[0], held[1], {extra}room - 1)",
        f"  return function(*held, {extra}room - {_ROOM_OF_A_CLOSURE})",
        " return call",
    )


@cache
def entry_maker(arity: int, outputs: tuple[int, ...]) -> Callable[..., Step]:
    """Makes the step by which frames call a direct function."""
    inputs = "".join(f"a{at}, " for at in range(arity) if at not in outputs)
    binding = [f"  {', '.join(f'a{at}.ref' for at in outputs)} = found"] if outputs else []
    return _maker(
        "def make(m, specialiser, function, step, outputs):",
        " def enter(frame):",
        "  room = specialiser.room or specialiser.measure_room()",
        f"  if room == {NO_ROOM}: return step(frame)",
        f"  _, k, {''.join(f'a{at}, ' for at in range(arity))} = frame",
        f"  try: found = function({inputs}room)",
        "  except Suspended as stop: return specialiser.resume(stop, frame, outputs)",
        "  if found is None: return None",
        *binding,
        *(f"  m.trail.append(a{at})" for at in outputs),
        "  return k",
        " return enter",
    )


def _maker(*lines: str) -> Callable[..., Direct]:
    make: Callable[..., Direct] = load("\n".join(lines), _RUNTIME, name="direct calls")["make"]
    return make
