"""What a direct function calls in place of another: facts, dynamic predicates, built-ins, `call/N`.

These are steps of the machine. One is run on the spot, in the hope that it leaves no choice. If it
does, or raises an error, its bindings are undone and the caller is suspended, to call it again.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from thusly.compiler.loader import load
from thusly.core.terms import Compound, CyclicTermError, Key, Term, Var, deref, key_of
from thusly.core.thrown import PrologError
from thusly.prolog import dynamic
from thusly.prolog.codegen import Mode, Target
from thusly.prolog.codegen.emitter import Form
from thusly.prolog.codegen.safepoints import LeavesChoice, Suspended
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
_RAISED: Frame = (fail, None, "raised")
_MOST_RETRIES = 64
_LOOK_EVERY = 256
# Passing `*args` nests a call of C as well, and threads and browsers have little stack for those.
_ROOM_OF_A_CLOSURE = 8
_SINGLE_STEPS = frozenset({("between", 3), ("clause", 2), ("retract", 1)})
_RUNTIME = {
    "Var": Var,
    "new": object.__new__,
    "Suspended": Suspended,
    "SOLVED": _SOLVED,
    "RAISED": _RAISED,
    "ERRORS": (PrologError, CyclicTermError),
}


def refuse(*args: object) -> NoReturn:
    """The direct function of a predicate that has none."""
    raise Suspended


def builtin_function(m: Machine, mode: Mode, builtin: Builtin) -> Direct:
    """A built-in as a direct function, if it can be undone or is sure to be done in one step."""
    key = mode.key
    if key[0] == "call" and mode.form == "function" and 0 not in mode.outputs:
        closures = _Closures(m, mode)
        return _closure_caller(key[1], mode.outputs)(closures, closures.find)
    if key == ("retract", 1) and mode.form == "function" and not mode.once:
        builtin = Builtin("control", dynamic.retract_only)
    is_pure = builtin.kind == "deterministic" and not has_effects(key)
    if not (is_pure or builtin.kind == "nondeterministic" or key in _SINGLE_STEPS):
        return refuse
    function = step_function(m, mode, builtin_step(m, builtin, key[1]))
    if key == ("between", 3) and mode.form == "generator" and mode.outputs == (2,):
        return partial(_between, m, function)
    if mode.form == "function" and (shortcut := _SHORTCUTS.get((key, mode.outputs))):
        return partial(shortcut, function)
    if key == ("retract", 1) and mode.form == "function" and not mode.outputs:
        return _retracting(m, function)
    if key == ("clause", 2) and mode.form == "generator" and mode.outputs == (1,):
        return _Reflections(m, function).bodies
    return function


def _length(general: Direct, items: Term, room: int) -> Any:
    rest: Any = items
    for count in range(_LOOK_EVERY):
        while type(rest) is Var and rest.ref is not None:
            rest = rest.ref
        match rest:
            case "[|]", _, rest:
                pass
            case "[]":
                return count
            case _:
                break
    return general(items, room)


def _concatenation(general: Direct, front: Term, back: Term, room: int) -> Any:
    front, back = deref(front), deref(back)
    if type(front) is str and type(back) is str and len(front) + len(back) < _LOOK_EVERY:
        return front + back
    return general(front, back, room)


_SHORTCUTS: dict[tuple[Key, tuple[int, ...]], Direct] = {
    (("length", 2), (1,)): _length,
    (("atom_concat", 3), (2,)): _concatenation,
}
"""Built-ins that may have many solutions, in the modes in which they mostly have one."""


def _retracting(m: Machine, general: Direct) -> Direct:
    def retract(clause: Term, room: int) -> Any:
        found = dynamic.retract_row(m, clause)
        return general(clause, room) if found is None else found or None

    return retract


class _Reflections:
    """`clause/2` for a meta-interpreter: predicates' clauses as direct generators."""

    def __init__(self, m: Machine, general: Direct) -> None:
        self._m = m
        self._names = m.linker.namespace
        self._general = general
        self._kept: dict[tuple[str, int], Direct] = {}

    def outdate(self) -> None:
        self._kept.clear()

    def bodies(self, head: Term, room: int) -> Any:
        while type(head) is Var and head.ref is not None:
            head = head.ref
        if type(head) is tuple and self._m.reader is None:
            generator = self._kept.get((head[0], len(head))) or self._find(head)
            if generator:
                for _ in self._names["fuel"]:
                    return generator(*head[1:], room)
        return self._general(head, room)

    def _find(self, head: Compound) -> Direct | None:
        m = self._m
        predicate = m.database.predicates.get(key_of(head))
        if predicate is None or predicate.reflection is None:
            return None
        if not predicate.dynamic:
            # Whether its clauses may be read depends on a flag, so it is not kept.
            return None if m.flags.get("iso") else predicate.reflection.generator()
        if generator := predicate.reflection.generator():
            predicate.note_reader(self)
            self._kept[head[0], len(head)] = generator
        return generator


def _between(m: Machine, general: Direct, low: Term, high: Term, room: int) -> Iterator[Any]:
    first, last = deref(low), deref(high)
    if type(first) is int and type(last) is int:
        for _ in m.linker.namespace["fuel"]:
            return _count(m, first, last)
    solutions: Iterator[Any] = general(low, high, room)
    return solutions


def _count(m: Machine, first: int, last: int) -> Generator[Any, bool | None, None]:
    """Like any generator here, it undoes its caller's bindings, unless it is told they are."""
    trail = m.trail
    mark = len(trail)
    for start in range(first, last + 1, _LOOK_EVERY):
        if start > first:
            m.budget.spend(_LOOK_EVERY)
        for number in range(start, min(start + _LOOK_EVERY, last + 1)):
            if (yield number < last, number):
                mark = len(trail)
            while len(trail) > mark:
                trail.pop().ref = None


def step_function(m: Machine, mode: Mode, step: Step) -> Direct:
    """For a generator the step must be done at once, each time, and leave one choice at most."""
    if mode.form == "generator":
        return _step_generator(mode.key[1], mode.outputs)(m, step)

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
                frame = _RAISED
        is_last = len(choices) == height
        del choices[height:]
        if frame is _SOLVED and (is_last or mode.once):
            return True
        if frame is None and is_last:
            return False
        m.undo(mark)
        raise LeavesChoice(mode) if frame is _SOLVED or frame is FAILING else Suspended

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
        "  except ERRORS: frame = RAISED",
        "  if frame is not SOLVED or len(choices) != height:",
        "   if frame is None and len(choices) == height: return None",
        "   if not settle(frame, height, mark): return None",
        f"  return {values or True}",
        " return call",
    )


@cache
def _step_generator(arity: int, outputs: tuple[int, ...]) -> Callable[..., Direct]:
    """The generator keeps the step's choice to itself. It is sent True if the trail is unwound."""
    inputs = "".join(f"a{at}, " for at in range(arity) if at not in outputs)
    values = "".join(f", a{at} if a{at}.ref is None else a{at}.ref" for at in outputs)
    return _maker(
        "def make(m, step):",
        f" def solutions({inputs}room):",
        "  for _ in m.linker.namespace['fuel']: break",
        "  else: raise Suspended",
        *(f"  a{at} = new(Var); a{at}.ref = None" for at in outputs),
        "  trail = m.trail; mark = len(trail); height = len(m.choices); turns = 0",
        f"  found = step((step, SOLVED, {''.join(f'a{at}, ' for at in range(arity))}))",
        "  while len(m.choices) > height:",
        "   _, frame, state = m.choices.pop()",
        f"   if found is not None and (yield (True{values})):",
        "    mark = len(trail)",
        "   while len(trail) > mark: trail.pop().ref = None",
        "   turns += 1",
        f"   if not turns % {_LOOK_EVERY}: m.budget.spend({_LOOK_EVERY})",
        "   height = len(m.choices)",
        "   found = frame[0](frame, state) if state else frame[0](frame)",
        f"  if found is not None: yield (False{values})",
        " return solutions",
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
        called = Mode(Target(key, system), outputs, mode.once, "function")

        def first_call(*args: Any) -> Any:
            function = self[wanted] = self._m.linker.specialiser.function(called, args)
            return function(*args[:-1], args[-1] - _ROOM_OF_A_CLOSURE)

        return first_call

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
def entry_maker(arity: int, outputs: tuple[int, ...], form: Form) -> Callable[..., Any]:
    """Makes the step by which frames call a direct function, and that which resumes a generator."""
    inputs = "".join(f"a{at}, " for at in range(arity) if at not in outputs)
    variables = "".join(f"a{at}, " for at in outputs)
    values = ", ".join(f"a{at}.ref" for at in outputs)
    trailing = "".join(f"m.trail.append(a{at}); " for at in outputs)
    suspended = f"  except Suspended as stop: return specialiser.resume(stop, k, ({variables}))"
    if form == "function":
        calling = [
            f"  try: found = function({inputs}room)",
            suspended,
            "  if found is None: return None",
            f"  {values or '_'} = found; {trailing}return k",
        ]
    else:
        calling = [f"  return again((again, k, function({inputs}room), {variables}))"]
    return _maker(
        "def make(m, specialiser, function, step):",
        " def again(frame):",
        f"  _, k, solutions, {variables} = frame",
        "  try:",
        f"   for {', '.join(['more', *(f'a{at}.ref' for at in outputs)])} in solutions:",
        "    if more: m.choices.append((len(m.trail), frame, 0))",
        f"    {trailing}return k",
        suspended,
        " def enter(frame):",
        "  room = specialiser.room or specialiser.measure_room()",
        f"  if room == {NO_ROOM}: return step(frame)",
        f"  _, k, {''.join(f'a{at}, ' for at in range(arity))} = frame",
        *calling,
        " return enter, again",
    )


def _maker(*lines: str) -> Callable[..., Direct]:
    make: Callable[..., Direct] = load("\n".join(lines), _RUNTIME, name="direct calls")["make"]
    return make
