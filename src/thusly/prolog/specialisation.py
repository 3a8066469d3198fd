"""Adaptive mode specialisation: which calls run as direct functions, and which go back to frames.

Compiled code calls each predicate through a name for its mode. That name first counts calls, and
once they are many leads into the direct function (`codegen.direct`), whose callees are compiled
as they are reached. A function that is suspended more than its work pays for is given up.

Nothing runs directly under `max_steps`, whose count is of frames, nor while goals may be woken.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from operator import length_hint
from typing import TYPE_CHECKING, Any

from thusly.core.errors import Error
from thusly.core.terms import Key
from thusly.prolog.codegen import Mode, compile_direct
from thusly.prolog.codegen.direct import SPARE_DEPTH
from thusly.prolog.codegen.lowering import TooLarge, ground_parts
from thusly.prolog.codegen.safepoints import Suspended
from thusly.prolog.deoptimisation import Activation, Rebuilding, Version
from thusly.prolog.direct_calls import (
    NO_ROOM,
    Direct,
    builtin_function,
    entry_maker,
    refuse,
    step_function,
)
from thusly.prolog.frames import Frame, Step
from thusly.syntax.model import Clause

if TYPE_CHECKING:
    from thusly.prolog.linking import Linker

# Compiling a function takes as long as a few thousand steps. So a mode must have had many calls,
# and the machine must have taken many steps for each function that it has compiled.
_HOT_CALLS = 100
_STEPS_PER_FUNCTION = 2500
_MOST_CLAUSES = 128
# Credit is in direct calls. The costs are set high, so that a function that stays is a clear gain.
_FIRST_CREDIT, _MOST_CREDIT = 1000, 5000
_COST_OF_SUSPENDING, _COST_OF_A_FRAME = 200, 20
# How deep direct functions may nest, and the stack that is left for built-ins and the compiler.
_ROOMS = (600, 300, 100)
_RESERVE = 200 + SPARE_DEPTH


class Specialiser:
    """One machine's direct functions, and the names by which its compiled code reaches them.

    `room` is how deep they may nest in the running search, or 0 until that is known.
    """

    def __init__(self, linker: Linker) -> None:
        self.room = 0
        self.keys: dict[Step, Key] = {}
        """The predicate of each step that is made here."""
        self.lookups: list[dict[Any, Direct]] = []
        """Tables that hold direct functions, to be emptied when one is out of date."""
        self.versions: dict[str, Version] = {}
        self._linker = linker
        self._m = linker.m
        self._linked: dict[Key, set[Mode]] = {}
        self._given_up: set[Mode] = set()
        self._work = 0

    def stub(self, mode: Mode) -> Direct:
        """What a mode's name stands for until it is first called."""
        if mode.direct:
            return lambda *args: self.function(mode)(*args[:-1], args[-1] - 4)
        return lambda frame: self._step(mode)(frame)

    def forget(self, key: Key) -> None:
        for mode in self._linked.pop(key, ()):
            self._linker.name(mode, self.stub(mode))
        for lookup in self.lookups:
            lookup.clear()

    def forget_all(self) -> None:
        for key in list(self._linked):
            self.forget(key)

    def _link(self, mode: Mode, function: Direct) -> Direct:
        # An unknown predicate is looked for again at each call.
        if self._linker.is_linked(mode.target):
            self._linked.setdefault(mode.key, set()).add(mode)
            self._linker.name(mode, function)
        return function

    def _source(self, mode: Mode, step: Step) -> tuple[Mode, Sequence[Clause]] | None:
        """The mode as the predicate's own clauses name it, and those, if it may be specialised."""
        target, clauses = self._linker.sources.get(step, (mode.target, ()))
        own = Mode(target, mode.outputs, mode.once)
        if not 0 < len(clauses) <= _MOST_CLAUSES or self._linker.waking or own in self._given_up:
            return None
        return own, clauses

    def _step(self, mode: Mode) -> Step:
        step = self._linker.step_for(mode.target)
        if self._source(mode, step) is None:
            return self._link(mode, step)
        m, calls = self._m, 0

        def count(frame: Frame) -> Frame | None:
            nonlocal calls
            calls += 1
            if calls >= _HOT_CALLS:
                calls = 0
                is_due = m.inferences >= _STEPS_PER_FUNCTION * (len(self.versions) + 1)
                if is_due and m.budget.max_steps is None:
                    return self._entry(mode)(frame)
            return step(frame)

        self.keys[count] = mode.key
        return self._link(mode, count)

    def _entry(self, mode: Mode) -> Step:
        step = self._linker.step_for(mode.target)
        source = self._source(mode, step)
        version = source and self._version(*source)
        if version is None:
            return self._link(mode, step)
        make = entry_maker(mode.key[1], mode.outputs)
        entry = make(self._m, self, version.function, step, mode.outputs)
        self.keys[entry] = mode.key
        return self._link(mode, entry)

    def function(self, mode: Mode) -> Direct:
        """The direct function for a call from another one."""
        try:
            step = self._linker.step_for(mode.target)
            if not self._linker.is_linked(mode.target):
                raise Suspended
            return self._link(mode, self._function_of(mode, step))
        except (Error, RecursionError):
            # The machine makes this call again, with more stack, and reports any error.
            raise Suspended from None

    def _function_of(self, mode: Mode, step: Step) -> Direct:
        m, linker = self._m, self._linker
        if linker.waking or (m.tracer is not None and not mode.target.system):
            return refuse
        if source := self._source(mode, step):
            version = self._version(*source)
            return refuse if version is None else version.function
        if step in linker.indexed:
            return step_function(m, mode, step)
        builtin = m.code.builtin(mode.key)
        if builtin is None or (not mode.target.system and mode.key in linker.overridden):
            return refuse
        # A closure that is a new variable is an error, which the machine reports.
        is_unbound = mode.key[0] == "call" and 0 in mode.outputs
        return refuse if is_unbound else builtin_function(m, mode, builtin)

    def _version(self, mode: Mode, clauses: Sequence[Clause]) -> Version | None:
        try:
            function = self._linker.step_made(
                (mode, tuple(clauses)), partial(compile_direct, mode, clauses)
            )
        except TooLarge:
            self._given_up.add(mode)
            return None
        if function.__name__ not in self.versions:
            ground = ground_parts([part for each in clauses for part in (each.head, each.body)])
            version = self.versions[function.__name__] = Version(mode, clauses, ground, function)
            version.credit = _FIRST_CREDIT
        return self.versions[function.__name__]

    def measure_room(self) -> int:
        is_allowed = self._m.budget.max_steps is None and not self._linker.waking
        self.room = self._room() if is_allowed else NO_ROOM
        return self.room

    def _room(self) -> int:
        free = sys.getrecursionlimit() - _RESERVE
        return next((room for room in _ROOMS if _is_shallower_than(free - room)), NO_ROOM)

    def resume(self, stop: Suspended, frame: Frame, outputs: Sequence[int]) -> Frame:
        """The frame to go on with, after the direct function that `frame` called was suspended."""
        activations, search = list(self._activations(stop)), self._m.search
        if activations[-1].point.is_obstacle:
            self._charge([each.version for each in activations])
        if not length_hint(search.fuel):
            search.end_batch()
        return Rebuilding(self._m, activations).frame(frame[1], [frame[2 + at] for at in outputs])

    def _activations(self, stop: Suspended) -> Iterator[Activation]:
        entry = stop.__traceback__
        while entry is not None:
            name, line = entry.tb_frame.f_code.co_name, entry.tb_lineno
            if name in self.versions:
                routine = self._linker.routines[name]
                point, site = routine.safepoints[line], routine.lines[line]
                yield Activation(self.versions[name], line, point, site, entry.tb_frame.f_locals)
            entry = entry.tb_next

    def _charge(self, versions: list[Version]) -> None:
        """Credit each function with the work since the last suspension, less the cost of this."""
        work = self._m.search.direct_calls()
        earned, self._work = work - self._work if work >= self._work else work, work
        for version, frames in Counter(versions).items():
            cost = _COST_OF_SUSPENDING + _COST_OF_A_FRAME * frames
            version.credit = min(_MOST_CREDIT, version.credit + earned - cost)
            if version.credit < 0:
                self._given_up.add(version.mode)
                self.forget(version.mode.key)


def _is_shallower_than(depth: int) -> bool:
    """Whether Python's stack holds fewer calls than this."""
    try:
        sys._getframe(depth)
    except ValueError:
        return True
    return False
