"""Adaptive mode specialisation: which calls run as direct functions, and which go back to frames.

Compiled code calls each predicate through a name for its mode. That name first counts calls, and
once they are many leads into the direct function (`codegen.direct`), whose callees are compiled
as they are reached. A function that is suspended more than its work pays for is given up.

Nothing runs directly under `max_steps`, whose count is of frames, nor while goals may be woken.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from thusly.core.errors import Error
from thusly.core.terms import Key, Term, Var, deref, key_of
from thusly.prolog.assumptions import Experience
from thusly.prolog.codegen import Mode, Target, compile_direct
from thusly.prolog.codegen.arithmetic import is_arithmetic
from thusly.prolog.codegen.direct import FLOOR, MOST_CLAUSES, SPARE_DEPTH
from thusly.prolog.codegen.emitter import Form, TooLarge
from thusly.prolog.codegen.safepoints import LeavesChoice, Mispredicted, Suspended
from thusly.prolog.deoptimisation import Activation, Rebuilding, Version, activation_of
from thusly.prolog.direct_calls import (
    NO_ROOM,
    Direct,
    builtin_function,
    entry_maker,
    refuse,
)
from thusly.prolog.direct_facts import facts_function
from thusly.prolog.frames import Frame, Step
from thusly.prolog.fuel import Fuel
from thusly.syntax.model import Clause

if TYPE_CHECKING:
    from thusly.prolog.linking import Linker

# Compiling a function takes as long as a few thousand steps. So a mode must have had many calls,
# and the machine must have taken many steps for each function that it has compiled.
_HOT_CALLS = 100
# While there are few functions, it is enough that a mode comes up again after so many steps.
_LONG_WORK = 50_000
_FEW_FUNCTIONS = 24
_STEPS_PER_FUNCTION = 6000
# The callees of a function that is running may be compiled somewhat sooner.
_FUNCTIONS_IN_ADVANCE = 30
# Credit is in direct calls. A cost is how many it takes to save the time that is lost.
_FIRST_CREDIT, _MOST_CREDIT = 2000, 20_000
_COST_OF_SUSPENDING, _COST_OF_A_FRAME = 200, 40
# A wrong guess also costs its callers their outputs, so it must be this much rarer to be kept.
_RARITY = 50
_MOST_GENERAL = 2
# How deep direct functions may nest, and the stack that is left for built-ins and the compiler.
_ROOMS = (600, 300, 100)
_ROOM_OF_A_STUB = 8
_RESERVE = 200 + SPARE_DEPTH


class _TooSoon(Suspended):
    """More functions would be compiled than the work so far pays for."""


class Specialiser:
    """One machine's direct functions, and the names by which its compiled code reaches them.

    `room` is what they start from in the running search, or 0 until that is known.
    """

    def __init__(self, linker: Linker) -> None:
        self.room = 0
        self.fuel = Fuel(linker.m)
        self.keys: dict[Step, Key] = {}
        """The predicate of each step that is made here."""
        self.resuming: set[Step] = set()
        """The steps of the choice points that hold a direct generator."""
        self.lookups: list[dict[Any, Direct]] = []
        """Tables that hold direct functions, to be emptied when one is out of date."""
        self.versions: dict[str, Version] = {}
        """All that have been compiled, by their functions' names, as any may still be running."""
        self._linker = linker
        self._m = linker.m
        self._experience = Experience(linker)
        self._determinism = self._experience.determinism
        self._bound: dict[Mode, set[int]] = {}
        self._current: dict[tuple[Mode, Step], Version] = {}
        self._linked: dict[Key, set[Mode]] = {}
        self._given_up: set[Mode] = set()
        self._credit: dict[Mode, int] = {}
        self._work = 0

    def stub(self, mode: Mode) -> Direct:
        """What a mode's name stands for until it is first called."""
        if mode.form == "step":
            return lambda frame: self._step(mode)(frame)
        return lambda *args: self.function(mode, args)(*args[:-1], args[-1] - _ROOM_OF_A_STUB)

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

    def _own_mode(self, mode: Mode, step: Step) -> Mode | None:
        """The mode as the predicate's own clauses name it, if they may be specialised."""
        target, clauses = self._linker.sources.get(step, (mode.target, ()))
        own = mode._replace(target=target)
        is_ruled_out = not self._linker.may_specialise or own.plain in self._given_up
        return None if is_ruled_out or not 0 < len(clauses) <= MOST_CLAUSES else own

    def _step(self, mode: Mode) -> Step:
        step = self._linker.step_for(mode.target)
        if self._own_mode(mode, step) is None:
            return self._link(mode, step)
        m, calls, soon = self._m, 0, self._m.inferences + _LONG_WORK

        def count(frame: Frame) -> Frame | None:
            nonlocal calls
            calls += 1
            if calls >= _HOT_CALLS or (m.inferences > soon and len(self.versions) < _FEW_FUNCTIONS):
                calls = 0
                is_due = m.inferences >= _STEPS_PER_FUNCTION * (len(self.versions) + 1)
                if is_due and m.budget.max_steps is None:
                    return self._entry(mode, frame)(frame)
            return step(frame)

        self.keys[count] = mode.key
        return self._link(mode, count)

    def _entry(self, mode: Mode, frame: Frame) -> Step:
        step = self._linker.step_for(mode.target)
        form: Form = "generator" if not mode.once and self._is_open(mode) else "function"
        inputs = [arg for at, arg in enumerate(frame[2:]) if at not in mode.outputs]
        version = self._version(mode._replace(form=form), step, inputs)
        if version is None:
            return self._link(mode, step)
        make = entry_maker(mode.target.arity, mode.outputs, form)
        entry, again = make(self._m, self, version.function, step)
        self.keys[entry] = self.keys[again] = mode.key
        self.resuming.add(again)
        return self._link(mode, entry)

    def function(self, mode: Mode, inputs: Sequence[Term]) -> Direct:
        """The direct function for a call from another one, if its inputs are like these."""
        try:
            step = self._linker.step_for(mode.target)
            if not self._linker.is_linked(mode.target):
                raise Suspended
            if mode.generality and mode.form == "generator":
                return self._widened(mode._replace(generality=0), step, inputs)
            return self._link(mode, self._function_of(mode, step, inputs))
        except (Error, RecursionError):
            # The machine makes this call again, with more stack, and reports any error.
            raise Suspended from None

    def _widened(self, mode: Mode, step: Step, inputs: Sequence[Term]) -> Direct:
        """A generator that takes these inputs too replaces the one that passed them on.

        To keep both would take each solution through one more generator.
        """
        if not self._bound.get(mode, set()) <= _bound_columns(mode, inputs):
            self._current.pop((mode, step), None)
            self.forget(mode.key)
        return self._function_of(mode, step, inputs)

    def _function_of(self, mode: Mode, step: Step, inputs: Sequence[Term]) -> Direct:
        m, linker = self._m, self._linker
        if not linker.may_specialise or (m.tracer is not None and not mode.target.system):
            return refuse
        if version := self._version(mode, step, inputs):
            return version.function
        if step in linker.indexed:
            return facts_function(m, mode, linker.indexed[step], step)
        builtin = m.code.builtin(mode.key)
        if builtin is None or (not mode.target.system and mode.key in linker.overridden):
            return refuse
        return builtin_function(m, mode, builtin)

    def _is_open(self, mode: Mode) -> bool:
        return self._determinism.is_open(mode)

    def _version(self, called: Mode, step: Step, inputs: Sequence[Term]) -> Version | None:
        linker, mode = self._linker, self._own_mode(called, step)
        if mode is None or (mode, step) in self._current:
            return mode and self._current[mode, step]
        owed = _STEPS_PER_FUNCTION * (len(self.versions) - _FUNCTIONS_IN_ADVANCE) // 2
        if self._m.inferences < owed:
            raise _TooSoon
        bound = _bound_columns(mode, inputs) if mode.generality < _MOST_GENERAL else set()
        bound = self._bound[mode] = bound & self._bound.get(mode, bound)
        try:
            self._current[mode, step] = self._compiled(mode, linker.sources[step][1], bound)
        except TooLarge:
            self._given_up.add(mode.plain)
            return None
        return self._current[mode, step]

    def generator_of(self, facts: Sequence[Clause]) -> Direct:
        """The generator of the last arguments of facts that are no predicate's own."""
        key = key_of(facts[0].head)
        mode = Mode(Target(key), (key[1] - 1,), once=False, form="generator")
        try:
            return self._compiled(mode, facts, set()).function
        except (TooLarge, RecursionError):
            raise Suspended from None

    def _compiled(self, mode: Mode, clauses: Sequence[Clause], bound: set[int]) -> Version:
        guesses = self._experience.guesses = {}
        unit = compile_direct(mode, clauses, self._linker.environment(), self._experience, bound)
        function, routine = self._linker.install(unit), unit.routines[unit.entry]
        self.versions[unit.entry] = Version(
            mode, clauses, unit.ground, function, routine, guesses, {}
        )
        return self.versions[unit.entry]

    def measure_room(self) -> int:
        is_allowed = self._m.budget.max_steps is None and self._linker.may_specialise
        self.room = FLOOR + depth if is_allowed and (depth := self._room()) else NO_ROOM
        self.fuel.fill()
        return self.room

    def _room(self) -> int:
        free = sys.getrecursionlimit() - _RESERVE
        return next((room for room in _ROOMS if _is_shallower_than(free - room)), 0)

    def resume(self, stop: Suspended, then: Frame, outputs: Sequence[Term]) -> Frame:
        """The frame to go on with, after the call with these output variables was suspended."""
        activations, entry = [], stop.__traceback__
        while entry is not None:
            if activation := activation_of(self.versions, entry.tb_frame, entry.tb_lineno):
                activations.append(activation)
            entry = entry.tb_next
        rebuilding = Rebuilding(self._m)
        frame = rebuilding.frame(activations, then, outputs)
        if isinstance(stop, Mispredicted):
            self._correct(activations[-1])
        else:
            self._charge(stop, activations[-1].version.mode, rebuilding.modes)
        if self.fuel.is_dry:
            self._m.search.end_batch()
            self.fuel.fill()
        return frame

    def _correct(self, mispredicted: Activation) -> None:
        """Have a function compiled again, without the assumption that failed."""
        version = mispredicted.version
        site = version.routine.lines[mispredicted.line]
        if site.goal is not None and is_arithmetic(site.goal):
            self._experience.not_only_integers.add(site.clause)
        self._current = {place: e for place, e in self._current.items() if e is not version}
        self.forget(version.mode.key)

    def _charge(self, stop: Suspended, innermost: Mode, modes: list[Mode]) -> None:
        """Credit the modes that were running with the work since the last charge, less its cost.

        A mode that was wrongly taken to be determinate is charged alone, and gets a second chance.
        None is to blame for running out of fuel.
        """
        earned, self._work = self.fuel.used - self._work, self.fuel.used
        if isinstance(stop, _TooSoon):
            for mode in set(modes):
                self.forget(mode.key)
            return
        if self.fuel.is_dry:
            return
        if isinstance(stop, LeavesChoice):
            culprit = (stop.args[0] if stop.args else innermost).plain
            culprit = culprit._replace(target=self._linker.static_clauses(culprit.target)[0])
            if not self._is_open(culprit):
                if not self._can_pay(culprit, earned // _RARITY, len(modes)):
                    self._learn(culprit)
                return
        for mode, frames in Counter(modes).items():
            if not self._can_pay(mode, earned, frames):
                self._given_up.add(mode)
                self.forget(mode.key)

    def _can_pay(self, mode: Mode, earned: int, frames: int) -> bool:
        credit = self._credit.get(mode, _FIRST_CREDIT) + earned
        credit -= _COST_OF_SUSPENDING + _COST_OF_A_FRAME * frames
        self._credit[mode] = min(_MOST_CREDIT, credit)
        return credit >= 0

    def _learn(self, mode: Mode) -> None:
        self._determinism.learn(mode)
        del self._credit[mode]
        self.reconsider()

    def reconsider(self) -> None:
        """Compile again whatever rests on a guess about choices that would now be different."""
        self._determinism.forget_guesses()
        for place, version in list(self._current.items()):
            if any(self._is_open(each) != guess for each, guess in version.guesses.items()):
                del self._current[place]
                self.forget(version.mode.key)


def _bound_columns(mode: Mode, inputs: Sequence[Term]) -> set[int]:
    given = zip(mode.inputs, inputs, strict=False)
    return {at for at, term in given if type(deref(term)) is not Var}


def _is_shallower_than(depth: int) -> bool:
    """Whether Python's stack holds fewer calls than this."""
    try:
        sys._getframe(depth)
    except ValueError:
        return True
    return False
